"""MLIR 22's amx dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Flag

# fmt: off
SPECS = [
    OpSpec("amx.tile_load", "base indices* stride?", "res", "operandSegmentSizes",
        effects=Effect.WRITE | Effect.OBSERVABLE, reads="base",
        form="%base[%indices*]{, %stride?} attr-dict : type(base) into type(res)",
        types={"indices": "index", "stride": "index"}),
    OpSpec("amx.tile_mulf", "lhs rhs acc", "res", traits="speculatable", effects=Effect.NONE,
        form="%lhs, %rhs, %acc attr-dict : type(lhs), type(rhs), type(acc, res)"),
    OpSpec("amx.tile_muli", "lhs rhs acc", "res", "isZextLhs? isZextRhs?",
        traits="speculatable", effects=Effect.NONE,
        form="%lhs {$isZextLhs}, %rhs {$isZextRhs}, %acc attr-dict : type(lhs), "
        "type(rhs), type(acc, res)",
        codecs={"isZextLhs": Flag("zext"), "isZextRhs": Flag("zext")}),
    OpSpec("amx.tile_store", "base indices* val stride?", "", "operandSegmentSizes",
        writes="base",
        form="%base[%indices*], %val{, %stride?} attr-dict : type(base), type(val)",
        types={"indices": "index", "stride": "index"}),
    OpSpec("amx.tile_zero", "", "res", effects=Effect.WRITE | Effect.OBSERVABLE,
        form="attr-dict : type(res)"),
]
# fmt: on
