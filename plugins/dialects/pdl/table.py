"""MLIR 22's pdl dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Array, Integer, String, SymbolName, Type

# fmt: off
SPECS = [
    OpSpec("pdl.apply_native_constraint", "args*", "results*", "name isNegated?",
        defaults={"isNegated": "false"}, traits="placed",
        form="$name(%args* : type(args)) {: type(results*)} attr-dict", codecs={"name": String()}),
    OpSpec("pdl.apply_native_rewrite", "args*", "results*", "name", traits="placed",
        form="$name{(%args* : type(args))} {: type(results*)} attr-dict",
        codecs={"name": String()}),
    OpSpec("pdl.attribute", "valueType?", "attr", "value?",
        form="{: %valueType?} {= $value} attr-dict-with-keyword",
        types={"valueType": "!pdl.type", "attr": "!pdl.attribute"}),
    OpSpec("pdl.erase", "opValue", traits="placed",
        form="%opValue attr-dict", types={"opValue": "!pdl.operation"}),
    OpSpec("pdl.operand", "valueType?", "value", traits="placed",
        form="{: %valueType?} attr-dict", types={"valueType": "!pdl.type", "value": "!pdl.value"}),
    OpSpec("pdl.operands", "valueType?", "value", traits="placed",
        form="{: %valueType?} attr-dict",
        types={"valueType": "!pdl.range<type>", "value": "!pdl.range<value>"}),
    OpSpec("pdl.operation", "operandValues* attributeValues* typeValues*", "op",
        "opName? attributeValueNames operandSegmentSizes"),
    OpSpec("pdl.pattern", "", "", "benefit sym_name?", regions="bodyRegion",
        traits="isolated symbol",
        form="{$sym_name} : benefit($benefit) attr-dict-with-keyword single-block",
        codecs={"sym_name": SymbolName(), "benefit": Integer("i16")}),
    OpSpec("pdl.range", "arguments*", "result", traits="placed speculatable",
        effects=Effect.NONE),
    OpSpec("pdl.replace", "opValue replOperation? replValues*", "", "operandSegmentSizes",
        traits="placed",
        form="%opValue with{(%replValues* : type(replValues))} {%replOperation?} "
        "attr-dict",
        types={"opValue": "!pdl.operation", "replOperation": "!pdl.operation"}),
    OpSpec("pdl.result", "parent", "val", "index", traits="speculatable", effects=Effect.NONE,
        form="$index of %parent attr-dict", codecs={"index": Integer("i32")},
        types={"parent": "!pdl.operation", "val": "!pdl.value"}),
    OpSpec("pdl.results", "parent", "val", "index?", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("pdl.rewrite", "root? externalArgs*", "", "name? operandSegmentSizes",
        regions="bodyRegion", traits="placed terminator",
        form="{%root?} {with $name{(%externalArgs* : type(externalArgs))}} "
        "{single-block} attr-dict-with-keyword",
        codecs={"name": String()}, types={"root": "!pdl.operation"}),
    OpSpec("pdl.type", "", "result", "constantType?",
        form="attr-dict {: $constantType}", codecs={"constantType": Type()},
        types={"result": "!pdl.type"}),
    OpSpec("pdl.types", "", "result", "constantTypes?",
        form="attr-dict {: $constantTypes}", codecs={"constantTypes": Array()},
        types={"result": "!pdl.range<type>"}),
]
# fmt: on
