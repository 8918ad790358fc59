"""MLIR 22's tensor dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Array, Flag, Integer, IntegerArray, element_type

# fmt: off
SPECS = [
    OpSpec("tensor.bitcast", "source", "dest", traits="speculatable", effects=Effect.NONE,
        form="%source attr-dict : type(source) to type(dest)"),
    OpSpec("tensor.cast", "source", "dest", traits="speculatable", effects=Effect.NONE,
        form="%source attr-dict : type(source) to type(dest)"),
    OpSpec("tensor.collapse_shape", "src", "result", "reassociation", traits="speculatable",
        effects=Effect.NONE,
        form="%src $reassociation attr-dict : type(src) into type(result)",
        codecs={"reassociation": Array()}),
    OpSpec("tensor.concat", "inputs*", "result", "dim", traits="speculatable",
        effects=Effect.NONE,
        form="dim($dim) %inputs* attr-dict : signature(inputs -> result)",
        codecs={"dim": Integer("i64")}),
    OpSpec("tensor.dim", "source index", "result", effects=Effect.NONE,
        form="attr-dict %source, %index : type(source)",
        types={"index": "index", "result": "index"}),
    OpSpec("tensor.empty", "dynamicSizes*", "result", traits="speculatable",
        effects=Effect.NONE,
        form="(%dynamicSizes*) attr-dict : type(result)", types={"dynamicSizes": "index"}),
    OpSpec("tensor.expand_shape", "src output_shape*", "result",
        "reassociation static_output_shape", traits="speculatable", effects=Effect.NONE,
        form="%src $reassociation output_shape index-list(output_shape, "
        "static_output_shape) attr-dict : type(src) into type(result)",
        codecs={"reassociation": Array()}, types={"output_shape": "index"}),
    OpSpec("tensor.extract", "tensor indices*", "result", traits="speculatable",
        effects=Effect.NONE,
        form="%tensor[%indices*] attr-dict : type(tensor)",
        types={"indices": "index", "result": (element_type, "tensor")}),
    OpSpec("tensor.extract_slice", "source offsets* sizes* strides*", "result",
        "static_offsets static_sizes static_strides operandSegmentSizes", traits="speculatable",
        effects=Effect.NONE,
        form="%source``index-list(offsets, static_offsets) index-list(sizes, "
        "static_sizes) index-list(strides, static_strides) attr-dict : "
        "type(source) to type(result)",
        types={"offsets": "index", "sizes": "index", "strides": "index"}),
    OpSpec("tensor.from_elements", "elements*", "result", traits="speculatable",
        effects=Effect.NONE,
        form="%elements* attr-dict : type(result)", types={"elements": (element_type, "result")}),
    OpSpec("tensor.gather", "source indices", "result", "gather_dims unique?",
        traits="speculatable", effects=Effect.NONE,
        form="%source[%indices] gather_dims($gather_dims) {$unique} attr-dict : "
        "signature(source, indices -> result)",
        codecs={"gather_dims": IntegerArray("i64"), "unique": Flag("unique")}),
    OpSpec("tensor.generate", "dynamicExtents*", "result", regions="body",
        traits="recursive-effects",
        form="%dynamicExtents* single-block(tensor.yield) attr-dict : type(result)",
        types={"dynamicExtents": "index"}),
    OpSpec("tensor.insert", "scalar dest indices*", "result", traits="speculatable",
        effects=Effect.NONE,
        form="%scalar into %dest[%indices*] attr-dict : type(dest, result)",
        types={"scalar": (element_type, "dest"), "indices": "index"}),
    OpSpec("tensor.insert_slice", "source dest offsets* sizes* strides*", "result",
        "static_offsets static_sizes static_strides operandSegmentSizes", traits="speculatable",
        effects=Effect.NONE,
        form="%source into %dest``index-list(offsets, static_offsets) index-list(sizes, "
        "static_sizes) index-list(strides, static_strides) attr-dict : "
        "type(source) into type(dest, result)",
        types={"offsets": "index", "sizes": "index", "strides": "index"}),
    OpSpec("tensor.pad", "source low* high*", "result",
        "static_low static_high nofold? operandSegmentSizes", regions="region",
        traits="speculatable", effects=Effect.NONE,
        form="%source {$nofold} low``index-list(low, static_low) high``index-list(high, "
        "static_high) single-block(tensor.yield) attr-dict : type(source) to "
        "type(result)",
        codecs={"nofold": Flag("nofold")}, types={"low": "index", "high": "index"}),
    OpSpec("tensor.parallel_insert_slice", "source dest offsets* sizes* strides*", "",
        "static_offsets static_sizes static_strides operandSegmentSizes",
        form="%source into %dest``index-list(offsets, static_offsets) index-list(sizes, "
        "static_sizes) index-list(strides, static_strides) attr-dict : "
        "type(source) into type(dest)",
        types={"offsets": "index", "sizes": "index", "strides": "index"}),
    OpSpec("tensor.rank", "tensor", "result", traits="speculatable", effects=Effect.NONE,
        form="%tensor attr-dict : type(tensor)", types={"result": "index"}),
    OpSpec("tensor.reshape", "source shape", "result", traits="speculatable",
        effects=Effect.NONE,
        form="%source(%shape) attr-dict : signature(source, shape -> result)"),
    OpSpec("tensor.scatter", "source dest indices", "result", "scatter_dims unique?",
        traits="speculatable", effects=Effect.NONE,
        form="%source into %dest[%indices] scatter_dims($scatter_dims) {$unique} "
        "attr-dict : signature(source, dest, indices -> result)",
        codecs={"scatter_dims": IntegerArray("i64"), "unique": Flag("unique")}),
    OpSpec("tensor.splat", "input dynamicSizes*", "aggregate", traits="speculatable",
        effects=Effect.NONE,
        form="%input{[%dynamicSizes*]} attr-dict : type(aggregate)",
        types={"input": (element_type, "aggregate"), "dynamicSizes": "index"}),
    OpSpec("tensor.yield", "value", traits="placed speculatable terminator",
        effects=Effect.NONE,
        form="%value attr-dict : type(value)"),
]
# fmt: on
