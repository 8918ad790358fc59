"""Integer arithmetic."""

from . import Const, Rewrite, Value, integers, known, literal, op, rule
from .common import greatest, least, machine_integers


@rule(types=integers)
def neutral_operand(x: Value):
    """`x + 0`, `x - 0`, `x * 1`, and `x / 1` with any rounding, are `x`."""
    for name in ("add", "sub"):
        yield Rewrite(op[name](x, 0), x)
    for name in ("mul", "udiv", "sdiv", "ceil_udiv", "ceil_sdiv", "floor_sdiv"):
        yield Rewrite(op[name](x, 1), x)


@rule(types=integers)
def constant_to_the_right(x: Value, y: Value):
    """A commutative op takes its constant second."""
    for name in ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"):
        source = op[name](x, y).as_written()
        flags = {flag: source.has(flag) for flag in ("nsw", "nuw", "disjoint")}
        yield Rewrite(source, op[name](y, x, **flags), when=x.is_constant() & ~y.is_constant())


@rule(types=integers)
def cancel_add_and_sub(x: Value, y: Value):
    """`(x + y) - y` and `(x - y) + y` are `x`, `x - (x - y)` is `y`, and `(x - y) - x` is `-y`."""
    yield Rewrite(op.sub(op.add(x, y), y), x)
    yield Rewrite(op.add(op.sub(x, y), y), x)
    yield Rewrite(op.sub(x, op.sub(x, y)), y)
    yield Rewrite(op.sub(op.sub(x, y), x), op.sub(0, y))
    yield Rewrite(op.sub(x, op.add(x, y)), op.sub(0, y))


@rule(types=machine_integers)
def add_constants_keeping_flags(x: Value, a: Const, b: Const):
    """`(x + a) + b` is `x + (a + b)`. It keeps the flags of both, `nsw` only if `a + b` fits."""
    inner = op.add(x, a)
    outer = op.add(inner, b)
    fits = ((a + b) ^ a).sge(0) | (a ^ b).slt(0)
    nsw, nuw = (inner.has(flag) & outer.has(flag) for flag in ("nsw", "nuw"))
    return Rewrite(outer, op.add(x, a + b, nsw=nsw & fits, nuw=nuw))


@rule(types=integers)
def add_and_subtract_constants(x: Value, a: Const, b: Const):
    """Two additions or subtractions of constants become one, without flags."""
    yield Rewrite(op.add(op.add(x, a), b), op.add(x, a + b))
    yield Rewrite(op.add(op.sub(x, a), b), op.add(x, b - a))
    yield Rewrite(op.add(op.sub(a, x), b), op.sub(a + b, x))
    yield Rewrite(op.sub(op.add(x, a), b), op.add(x, a - b))
    yield Rewrite(op.sub(b, op.add(x, a)), op.sub(b - a, x))
    yield Rewrite(op.sub(op.sub(x, a), b), op.sub(x, a + b))
    yield Rewrite(op.sub(op.sub(a, x), b), op.sub(a - b, x))
    yield Rewrite(op.sub(b, op.sub(x, a)), op.sub(a + b, x))
    yield Rewrite(op.sub(b, op.sub(a, x)), op.add(x, b - a))


@rule(types=integers)
def multiply_constants(x: Value, a: Const, b: Const):
    """`(x * a) * b` is `x * (a * b)`."""
    return Rewrite(op.mul(op.mul(x, a), b), op.mul(x, a * b))


@rule(types=machine_integers)
def add_negation(x: Value, y: Value):
    """`x + -y` is `x - y`, and `x - -y` is `x + y`, where `-y` is `0 - y` or `y * -1`."""
    for negation in (op.sub(0, y), op.mul(y, -1)):
        yield Rewrite(op.add(x, negation), op.sub(x, y))
        yield Rewrite(op.sub(x, negation), op.add(x, y))


@rule(types=machine_integers)
def divide_product(x: Value, y: Value):
    """`(x * y) / y` is `x`, if the product does not wrap."""
    yield Rewrite(op.udiv(op.mul(x, y, nuw=True), y), x)
    yield Rewrite(op.sdiv(op.mul(x, y, nsw=True), y), x)


@rule(types=machine_integers)
def divide_by_itself(x: Value):
    """`x / x` is 1, and `x % x` is 0."""
    for name, result in (("udiv", 1), ("sdiv", 1), ("urem", 0), ("srem", 0)):
        yield Rewrite(op[name](x, x), result)


@rule(types=machine_integers)
def division_by_power_of_two(x: Value, c: Const):
    """An unsigned or a flooring division by a power of two is a shift, and a remainder a mask."""
    is_power = c.is_power_of_two()
    yield Rewrite(op.udiv(x, c), op.lshr(x, c.log2()), when=is_power)
    yield Rewrite(op.urem(x, c), op.and_(x, c - 1), when=is_power)
    yield Rewrite(op.floor_sdiv(x, c), op.ashr(x, c.log2()), when=is_power & c.sgt(0))


@rule(types=machine_integers)
def signed_division_by_power_of_two(x: Value, c: Const):
    """So is a signed division or remainder, if the dividend is known not to be negative."""
    when = c.is_power_of_two() & c.sgt(0) & known(x.sge(0))
    yield Rewrite(op.sdiv(x, c), op.lshr(x, c.log2()), when=when)
    yield Rewrite(op.srem(x, c), op.and_(x, c - 1), when=when)


@rule(types=machine_integers)
def remainder_of_small_value(x: Value, c: Const):
    """`x % c` is `x`, if that is known to be from 0 to `c - 1`."""
    yield Rewrite(op.urem(x, c), x, when=known(x.ult(c)))
    yield Rewrite(op.srem(x, c), x, when=c.sgt(0) & known(x.ult(c)))


@rule(types=integers)
def neutral_extremum(x: Value):
    """A minimum or maximum of `x` with itself, or with the far limit of its type, is `x`."""
    limits = {"smin": greatest(x), "smax": least(x), "umin": -1, "umax": 0}
    for name, limit in limits.items():
        yield Rewrite(op[name](x, limit), x)
        yield Rewrite(op[name](x, x), x)


@rule(types=machine_integers)
def nested_extremum(x: Value, y: Value, a: Const, b: Const):
    """`min(min(x, y), y)` is `min(x, y)`, and constants combine. Likewise for `max`."""
    for name in ("smin", "smax", "umin", "umax"):
        inner = op[name](x, y)
        yield Rewrite(op[name](inner, y), inner)
        yield Rewrite(op[name](op[name](x, a), b), op[name](x, getattr(a, name)(b)))


@rule(types=integers)
def known_extremum(x: Value, y: Value):
    """A minimum or maximum of values whose order is known is one of them."""
    for name, order in (("smin", "sle"), ("smax", "sge"), ("umin", "ule"), ("umax", "uge")):
        yield Rewrite(op[name](x, y), x, when=known(getattr(x, order)(y)))


@rule(types=integers)
def extended_op_with_unused_result(x: Value, y: Value):
    """An extended addition or multiplication is a plain one, if only its low half is used."""
    yield Rewrite(op.uadd_extended(x, y), [op.add(x, y), None])
    for name in ("smul_extended", "umul_extended"):
        yield Rewrite(op[name](x, y), [op.mul(x, y), None])


@rule(types=integers)
def extended_op_with_neutral_operand(x: Value):
    """Adding 0 has no carry, and the high half of a product with 1 only extends `x`."""
    yield Rewrite(op.uadd_extended(x, 0), [x, literal(0, "i1")])
    yield Rewrite(op.umul_extended(x, 1), [x, 0])
    yield Rewrite(op.smul_extended(x, 1), [x, op.ashr(x, x.width - 1)], when=x.width > 1)
