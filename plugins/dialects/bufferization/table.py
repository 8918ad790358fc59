"""MLIR 22's bufferization dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Flag

# fmt: off
SPECS = [
    OpSpec("bufferization.alloc_tensor", "dynamic_sizes* copy? size_hint?", "result",
        "memory_space? operandSegmentSizes"),
    OpSpec("bufferization.clone", "input", "output",
        form="%input attr-dict : type(input) to type(output)"),
    OpSpec("bufferization.dealloc", "memrefs* conditions* retained*", "updatedConditions*",
        "operandSegmentSizes"),
    OpSpec("bufferization.dealloc_tensor", "tensor",
        form="%tensor attr-dict : type(tensor)"),
    OpSpec("bufferization.materialize_in_destination", "source dest", "result?",
        "restrict? writable?",
        form="%source in {$restrict} {$writable} %dest attr-dict : signature(source, "
        "dest -> result?)",
        codecs={"restrict": Flag("restrict"), "writable": Flag("writable")}),
    OpSpec("bufferization.to_buffer", "tensor", "buffer", "read_only?", traits="speculatable",
        effects=Effect.NONE,
        form="%tensor {$read_only} attr-dict : type(tensor) to type(buffer)",
        codecs={"read_only": Flag("read_only")}),
    OpSpec("bufferization.to_tensor", "buffer", "result", "restrict? writable?",
        reads="buffer",
        form="%buffer {$restrict} {$writable} attr-dict : type(buffer) to type(result)",
        codecs={"restrict": Flag("restrict"), "writable": Flag("writable")}),
]
# fmt: on
