"""Selects."""

from xdsl.ir import Operation

from ...ir.adapter.nodes import operands_of
from ...ir.semantics import Unsupported
from . import (
    Bool,
    Rewrite,
    Rewriter,
    Type,
    Value,
    booleans,
    integers,
    literal,
    op,
    pattern,
    rule,
)
from .common import numbers


@rule(types=numbers)
def decided_select(p: Bool, x: Value, y: Value):
    """A select with equal arms, or on a constant, is one of its arms."""
    yield Rewrite(op.select(p, x, x), x)
    yield Rewrite(op.select(True, x, y), x)
    yield Rewrite(op.select(False, x, y), y)


@rule(types=numbers)
def select_on_negation(p: Bool, x: Value, y: Value):
    """`select(not p, x, y)` is `select(p, y, x)`."""
    return Rewrite(op.select(op.xor(p, True), x, y), op.select(p, y, x))


@rule(types=numbers)
def nested_select(p: Bool, x: Value, y: Value, z: Value):
    """In an arm of a select on `p`, another select on `p` is decided."""
    yield Rewrite(op.select(p, op.select(p, x, y), z), op.select(p, x, z))
    yield Rewrite(op.select(p, x, op.select(p, y, z)), op.select(p, x, z))


@rule(types=integers)
def select_on_equality(x: Value, y: Value):
    """`select(x == y, x, y)` is `y`, and `select(x != y, x, y)` is `x`."""
    yield Rewrite(op.select(op.eq(x, y), x, y), y)
    yield Rewrite(op.select(op.ne(x, y), x, y), x)


@rule(types=booleans)
def select_of_booleans(p: Value):
    """`select(p, true, false)` is `p`, and `select(p, false, true)` is `not p`."""
    yield Rewrite(op.select(p, True, False), p)
    yield Rewrite(op.select(p, False, True), op.xor(p, True))


@rule(types=integers)
def select_one_or_zero(p: Bool, wide: Type):
    """`select(p, 1, 0)` extends `p`."""
    return Rewrite(op.select(p, literal(1, wide), literal(0, wide)), op.zext(p, to=wide))


@pattern("arith.select", "llvm.select", "spirv.Select")
def select_of_any_type(select: Operation, rewriter: Rewriter) -> bool:
    """A select of any type gives one arm if the other is the same, is poison or is never chosen."""
    if rewriter.models.of(select) is None:
        return False
    condition, if_true, if_false = operands_of(select)
    bits = rewriter.splat_bits(condition)
    if if_true is if_false or bits == 1:
        chosen = if_true
    elif bits == 0 or _is_poison(if_true.owner, rewriter):
        chosen = if_false
    elif _is_poison(if_false.owner, rewriter):
        chosen = if_true
    else:
        return False
    if chosen.owner is select or chosen.type != select.results[0].type:
        return False
    rewriter.editor.replace(select, [chosen])
    return True


def _is_poison(owner: object, rewriter: Rewriter) -> bool:
    if not isinstance(owner, Operation) or operands_of(owner):
        return False
    model = rewriter.models.of(owner)
    try:
        return model is not None and rewriter.models.constant(owner, model) is None
    except Unsupported:
        return False
