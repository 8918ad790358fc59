"""MLIR 22's amx dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("amx.tile_load", "base indices* stride?", "res", "operandSegmentSizes",
        effects=Effect.WRITE | Effect.OBSERVABLE, reads="base"),
    OpSpec("amx.tile_mulf", "lhs rhs acc", "res", traits="speculatable", effects=Effect.NONE),
    OpSpec("amx.tile_muli", "lhs rhs acc", "res", "isZextLhs? isZextRhs?", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("amx.tile_store", "base indices* val stride?", "", "operandSegmentSizes", writes="base"),
    OpSpec("amx.tile_zero", "", "res", effects=Effect.WRITE | Effect.OBSERVABLE),
]
# fmt: on
