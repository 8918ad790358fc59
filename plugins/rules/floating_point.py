"""Floats. Each rule holds for signed zeros, infinities and NaNs, and ignores fast-math ops."""

from math import inf

from ...ir.semantics import FLOAT_PREDICATES
from . import Const, Rewrite, Value, floats, op, rule
from .common import inverse

COMPARISONS = FLOAT_PREDICATES[1:-1]


@rule(types=floats)
def neutral_float(x: Value):
    """`x + -0.0`, `x - 0.0`, `x * 1.0` and `x / 1.0` are `x`."""
    for name, neutral in (("fadd", -0.0), ("fsub", 0.0), ("fmul", 1.0), ("fdiv", 1.0)):
        yield Rewrite(op[name](x, neutral), x)


@rule(types=floats)
def negate_twice(x: Value):
    """`--x` is `x`."""
    return Rewrite(op.fneg(op.fneg(x)), x)


@rule(types=floats)
def cancel_negations(x: Value, y: Value):
    """`-x * -y` is `x * y`, and `-x / -y` is `x / y`."""
    for name in ("fmul", "fdiv"):
        yield Rewrite(op[name](op.fneg(x), op.fneg(y)), op[name](x, y))


@rule(types=floats)
def neutral_float_extremum(x: Value, c: Const):
    """A minimum or maximum with itself, or with what can never be chosen, goes."""
    for name in ("fminimum", "fmaximum", "fminnum", "fmaxnum"):
        yield Rewrite(op[name](x, x), x)
    for name, limit in (("fminimum", inf), ("fmaximum", -inf)):
        yield Rewrite(op[name](x, limit), x)
    for name in ("fminnum", "fmaxnum"):
        yield Rewrite(op[name](x, c), x, when=c.is_nan())


@rule(types=floats)
def compare_with_nan(x: Value, c: Const):
    """An ordered comparison with a NaN is false, and an unordered one is true."""
    for name in COMPARISONS:
        yield Rewrite(op[name](x, c), name[1] == "u", when=c.is_nan())
        yield Rewrite(op[name](c, x), name[1] == "u", when=c.is_nan())


@rule(types=floats)
def invert_float_comparison(x: Value, y: Value):
    """The negation of an ordered comparison is the inverse unordered one, and the other way."""
    for name in COMPARISONS:
        yield Rewrite(op.xor(op[name](x, y), True), op[inverse(name)](x, y))
