"""Integer comparisons."""

from ...ir.semantics import INTEGER_PREDICATES
from . import Const, Rewrite, Type, Value, booleans, common_integers, integers, op, rule
from .common import inverse, machine_integers, mirrored


@rule(types=integers)
def compare_constant_second(x: Value, y: Value):
    """A comparison takes its constant second."""
    for name in INTEGER_PREDICATES:
        source = op[name](x, y).as_written()
        yield Rewrite(source, op[mirrored(name)](y, x), when=x.is_constant() & ~y.is_constant())


@rule(types=booleans)
def compare_boolean(p: Value):
    """`p == true` and `p != false` are `p`."""
    yield Rewrite(op.eq(p, True), p)
    yield Rewrite(op.ne(p, False), p)


@rule(types=integers)
def invert_comparison(x: Value, y: Value):
    """The negation of a comparison is the inverse comparison."""
    for name in INTEGER_PREDICATES:
        yield Rewrite(op.xor(op[name](x, y), True), op[inverse(name)](x, y))


@rule(types=integers)
def compare_difference_with_zero(x: Value, y: Value):
    """`x - y == 0` and `x ^ y == 0` are `x == y`, and likewise for `!=`."""
    for name in ("eq", "ne"):
        for difference in (op.sub(x, y), op.xor(x, y)):
            yield Rewrite(op[name](difference, 0), op[name](x, y))


@rule(types=machine_integers)
def compare_sum_with_constant(x: Value, a: Const, b: Const):
    """`x + a == b` is `x == b - a`, and likewise for `!=`, if nothing else uses the sum."""
    total = op.add(x, a)
    for name in ("eq", "ne"):
        yield Rewrite(op[name](total, b), op[name](x, b - a), when=total.has_one_use())


@rule(types=common_integers, wide=common_integers)
def compare_extensions(x: Value, y: Value, wide: Type):
    """Values that are extended alike are compared as they were."""
    for name in INTEGER_PREDICATES:
        unsigned = name.replace("s", "u")
        yield Rewrite(op[name](op.sext(x, to=wide), op.sext(y, to=wide)), op[name](x, y))
        yield Rewrite(op[name](op.zext(x, to=wide), op.zext(y, to=wide)), op[unsigned](x, y))


@rule(types=booleans, wide=integers)
def compare_extended_boolean(p: Value, wide: Type):
    """An extended `p` differs from 0 just where `p` holds."""
    for extend in (op.zext, op.sext):
        yield Rewrite(op.ne(extend(p, to=wide), 0), p)
