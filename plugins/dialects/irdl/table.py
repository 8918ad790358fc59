"""MLIR 22's irdl dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("irdl.all_of", "args*", "output", traits="placed"),
    OpSpec("irdl.any", "", "output", traits="placed"),
    OpSpec("irdl.any_of", "args*", "output", traits="placed"),
    OpSpec("irdl.attribute", "", "", "sym_name", regions="body", traits="placed symbol"),
    OpSpec("irdl.attributes", "attributeValues*", "", "attributeValueNames", traits="placed"),
    OpSpec("irdl.base", "", "output", "base_ref? base_name?", traits="placed"),
    OpSpec("irdl.c_pred", "", "output", "pred"),
    OpSpec("irdl.dialect", "", "", "sym_name", regions="body",
        traits="isolated symbol symbol-table"),
    OpSpec("irdl.is", "", "output", "expected", traits="placed speculatable", effects=Effect.NONE),
    OpSpec("irdl.operands", "args*", "", "names variadicity", traits="placed"),
    OpSpec("irdl.operation", "", "", "sym_name", regions="body", traits="placed symbol"),
    OpSpec("irdl.parameters", "args*", "", "names", traits="placed"),
    OpSpec("irdl.parametric", "args*", "output", "base_type", traits="placed speculatable",
        effects=Effect.NONE),
    OpSpec("irdl.region", "entryBlockArgs*", "output", "numberOfBlocks? constrainedArguments?",
        traits="placed"),
    OpSpec("irdl.regions", "args*", "", "names", traits="placed"),
    OpSpec("irdl.results", "args*", "", "names variadicity", traits="placed"),
    OpSpec("irdl.type", "", "", "sym_name", regions="body", traits="placed symbol"),
]
# fmt: on
