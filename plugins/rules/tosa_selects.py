"""TOSA's `select`. No rule fires where it would change the type of a broadcast result."""

from . import Bool, Rewrite, Value, floats, integers, rule, tosa

_NUMBERS = integers | floats


@rule(types=_NUMBERS)
def tosa_select_equal_arms(p: Bool, x: Value):
    """`select(p, x, x)` is `x`."""
    return Rewrite(tosa.select(p, x, x), x)


@rule(types=_NUMBERS)
def tosa_select_on_constant(x: Value, y: Value):
    """A select whose predicate is all true, or all false, is one of its arms."""
    yield Rewrite(tosa.select(True, x, y), x)
    yield Rewrite(tosa.select(False, x, y), y)


@rule(types=_NUMBERS)
def tosa_select_on_negation(p: Bool, x: Value, y: Value):
    """`select(logical_not(p), x, y)` becomes `select(p, y, x)`, in place."""
    return Rewrite(tosa.select(tosa.logical_not(p), x, y), tosa.select(p, y, x))
