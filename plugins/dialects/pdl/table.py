"""MLIR 22's pdl dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("pdl.apply_native_constraint", "args*", "results*", "name isNegated?", traits="placed"),
    OpSpec("pdl.apply_native_rewrite", "args*", "results*", "name", traits="placed"),
    OpSpec("pdl.attribute", "valueType?", "attr", "value?"),
    OpSpec("pdl.erase", "opValue", traits="placed"),
    OpSpec("pdl.operand", "valueType?", "value", traits="placed"),
    OpSpec("pdl.operands", "valueType?", "value", traits="placed"),
    OpSpec("pdl.operation", "operandValues* attributeValues* typeValues*", "op",
        "opName? attributeValueNames operandSegmentSizes"),
    OpSpec("pdl.pattern", "", "", "benefit sym_name?", regions="bodyRegion",
        traits="isolated symbol"),
    OpSpec("pdl.range", "arguments*", "result", traits="placed speculatable", effects=Effect.NONE),
    OpSpec("pdl.replace", "opValue replOperation? replValues*", "", "operandSegmentSizes",
        traits="placed"),
    OpSpec("pdl.result", "parent", "val", "index", traits="speculatable", effects=Effect.NONE),
    OpSpec("pdl.results", "parent", "val", "index?", traits="speculatable", effects=Effect.NONE),
    OpSpec("pdl.rewrite", "root? externalArgs*", "", "name? operandSegmentSizes",
        regions="bodyRegion", traits="placed terminator"),
    OpSpec("pdl.type", "", "result", "constantType?"),
    OpSpec("pdl.types", "", "result", "constantTypes?"),
]
# fmt: on
