"""MLIR 22's index dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("index.add", "lhs rhs", "result", traits="commutative speculatable",
        effects=Effect.NONE),
    OpSpec("index.and", "lhs rhs", "result", traits="commutative speculatable",
        effects=Effect.NONE),
    OpSpec("index.bool.constant", "", "result", "value", traits="constant speculatable",
        effects=Effect.NONE),
    OpSpec("index.casts", "input", "output", traits="speculatable", effects=Effect.NONE),
    OpSpec("index.castu", "input", "output", traits="speculatable", effects=Effect.NONE),
    OpSpec("index.ceildivs", "lhs rhs", "result", effects=Effect.NONE),
    OpSpec("index.ceildivu", "lhs rhs", "result", effects=Effect.NONE),
    OpSpec("index.cmp", "lhs rhs", "result", "pred", traits="speculatable", effects=Effect.NONE),
    OpSpec("index.constant", "", "result", "value", traits="constant speculatable",
        effects=Effect.NONE),
    OpSpec("index.divs", "lhs rhs", "result", effects=Effect.NONE),
    OpSpec("index.divu", "lhs rhs", "result", effects=Effect.NONE),
    OpSpec("index.floordivs", "lhs rhs", "result", effects=Effect.NONE),
    OpSpec("index.maxs", "lhs rhs", "result", traits="commutative speculatable",
        effects=Effect.NONE),
    OpSpec("index.maxu", "lhs rhs", "result", traits="commutative speculatable",
        effects=Effect.NONE),
    OpSpec("index.mins", "lhs rhs", "result", traits="commutative speculatable",
        effects=Effect.NONE),
    OpSpec("index.minu", "lhs rhs", "result", traits="commutative speculatable",
        effects=Effect.NONE),
    OpSpec("index.mul", "lhs rhs", "result", traits="commutative speculatable",
        effects=Effect.NONE),
    OpSpec("index.or", "lhs rhs", "result", traits="commutative speculatable", effects=Effect.NONE),
    OpSpec("index.rems", "lhs rhs", "result", effects=Effect.NONE),
    OpSpec("index.remu", "lhs rhs", "result", effects=Effect.NONE),
    OpSpec("index.shl", "lhs rhs", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("index.shrs", "lhs rhs", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("index.shru", "lhs rhs", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("index.sizeof", "", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("index.sub", "lhs rhs", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("index.xor", "lhs rhs", "result", traits="commutative speculatable",
        effects=Effect.NONE),
]
# fmt: on
