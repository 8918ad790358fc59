"""MLIR 22's bufferization dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("bufferization.alloc_tensor", "dynamic_sizes* copy? size_hint?", "result",
        "memory_space? operandSegmentSizes"),
    OpSpec("bufferization.clone", "input", "output"),
    OpSpec("bufferization.dealloc", "memrefs* conditions* retained*", "updatedConditions*",
        "operandSegmentSizes"),
    OpSpec("bufferization.dealloc_tensor", "tensor"),
    OpSpec("bufferization.materialize_in_destination", "source dest", "result?",
        "restrict? writable?"),
    OpSpec("bufferization.to_buffer", "tensor", "buffer", "read_only?", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("bufferization.to_tensor", "buffer", "result", "restrict? writable?", reads="buffer"),
]
# fmt: on
