"""MLIR 22's irdl dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Flag, Integer, String

# fmt: off
SPECS = [
    OpSpec("irdl.all_of", "args*", "output", traits="placed",
        form="(%args*) attr-dict", types={"args": "!irdl.attribute", "output": "!irdl.attribute"}),
    OpSpec("irdl.any", "", "output", traits="placed",
        form="attr-dict", types={"output": "!irdl.attribute"}),
    OpSpec("irdl.any_of", "args*", "output", traits="placed",
        form="(%args*) attr-dict", types={"args": "!irdl.attribute", "output": "!irdl.attribute"}),
    OpSpec("irdl.attribute", "", "", "sym_name", regions="body", traits="placed symbol"),
    OpSpec("irdl.attributes", "attributeValues*", "", "attributeValueNames", traits="placed"),
    OpSpec("irdl.base", "", "output", "base_ref? base_name?", traits="placed",
        form="{@base_ref} {$base_name} attr-dict", codecs={"base_name": String()},
        types={"output": "!irdl.attribute"}),
    OpSpec("irdl.c_pred", "", "output", "pred",
        form="$pred attr-dict", codecs={"pred": String()}, types={"output": "!irdl.attribute"}),
    OpSpec("irdl.dialect", "", "", "sym_name", regions="body",
        traits="isolated symbol symbol-table"),
    OpSpec("irdl.is", "", "output", "expected", traits="placed speculatable",
        effects=Effect.NONE,
        form="$expected attr-dict", types={"output": "!irdl.attribute"}),
    OpSpec("irdl.operands", "args*", "", "names variadicity", traits="placed"),
    OpSpec("irdl.operation", "", "", "sym_name", regions="body", traits="placed symbol"),
    OpSpec("irdl.parameters", "args*", "", "names", traits="placed"),
    OpSpec("irdl.parametric", "args*", "output", "base_type", traits="placed speculatable",
        effects=Effect.NONE,
        form="@base_type<%args*> attr-dict",
        types={"args": "!irdl.attribute", "output": "!irdl.attribute"}),
    OpSpec("irdl.region", "entryBlockArgs*", "output", "numberOfBlocks? constrainedArguments?",
        traits="placed",
        form="{(%entryBlockArgs*)$constrainedArguments} {with size $numberOfBlocks} "
        "attr-dict",
        codecs={"constrainedArguments": Flag(), "numberOfBlocks": Integer("i32")},
        types={"entryBlockArgs": "!irdl.attribute", "output": "!irdl.region"}),
    OpSpec("irdl.regions", "args*", "", "names", traits="placed"),
    OpSpec("irdl.results", "args*", "", "names variadicity", traits="placed"),
    OpSpec("irdl.type", "", "", "sym_name", regions="body", traits="placed symbol"),
]
# fmt: on
