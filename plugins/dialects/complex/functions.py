"""The elementary functions of a complex number, by the host's functions of a real one.

No standard rounds them. The formulas are chosen to round as MLIR's lowering does, so that a run
prints what compiled code prints.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan

from ....ir.algebra import Term, apply, host_call, select
from ..common.scalars import is_finite, is_infinite, with_sign_of
from .arithmetic import Complex, choose, modulus, or_else


def _real(name: str) -> Callable[..., Term]:
    return lambda *terms: host_call(name, terms[0].sort, *terms)


_exp, _expm1, _log, _log1p = map(_real, ("exp", "expm1", "log", "log1p"))
_sin, _cos, _pow, _atan2 = map(_real, ("sin", "cos", "pow", "atan2"))


def _angle(z: Complex) -> Term:
    return _atan2(z.im, z.re)


def _unit(angle: Term) -> Complex:
    return Complex(_cos(angle), _sin(angle))


def _real_where(condition: Term, z: Complex) -> Complex:
    return Complex(z.re, select(condition, 0, z.im))


def _norm_by_greater_side(z: Complex) -> Term:
    greater, lesser = z.sides
    return lesser.fdiv(greater) * lesser.fdiv(greater) + 1


def exp(z: Complex) -> Complex:
    size, root, unit = _exp(z.re), _exp(z.re * 0.5), _unit(z.im)
    # A part may be finite though the size is not.
    result = choose(size.feq(inf), unit.scaled(root).scaled(root), unit.scaled(size))
    return _real_where(z.im.feq(0), result)


def expm1(z: Complex) -> Complex:
    growth, half = _expm1(z.re), _sin(z.im * 0.5)
    result = Complex(growth * _cos(z.im) - half * half * 2, (growth + 1) * _sin(z.im))
    return _real_where(z.im.feq(0), result)


def log(z: Complex) -> Complex:
    return Complex(_log(modulus(z)), _angle(z))


def log1p(z: Complex) -> Complex:
    w = Complex(z.re + 1, z.im)
    greater, lesser = w.sides
    ratio, excess = lesser.fdiv(greater), select(w.re.fgt(z.im.fabs()), z.re, greater - 1)
    return Complex(or_else(_log1p(ratio * ratio) * 0.5 + _log1p(excess), lesser), _angle(w))


def _halves(x: Term) -> tuple[Term, Term]:
    """Their sum is `cosh(x)`, and their difference `sinh(x)`."""
    return _exp(x) * 0.5, x.like(0.5).fdiv(_exp(x))


def sin(z: Complex) -> Complex:
    up, down = _halves(z.im)
    return Complex((up + down) * _sin(z.re), (up - down) * _cos(z.re))


def cos(z: Complex) -> Complex:
    up, down = _halves(z.im)
    return Complex((up + down) * _cos(z.re), (down - up) * _sin(z.re))


def tanh(z: Complex) -> Complex:
    up, down, (cosine, sine) = _expm1(z.re * 2), _expm1(z.re * -2), _unit(z.im)
    result = Complex(up - down, cosine * sine * 4).over(up + down + cosine * cosine * 4)
    real = select((up + down).feq(inf), with_sign_of(z.re.like(1), z.re), result.re)
    real = select(sine.is_nan() & ~is_infinite(z.re), nan, real)
    return _real_where(z.im.feq(0) | (sine.is_nan() & is_infinite(z.re)), Complex(real, result.im))


def tan(z: Complex) -> Complex:
    turned = tanh(Complex(-z.im, z.re))
    return Complex(turned.im, -turned.re)


def sqrt(z: Complex) -> Complex:
    (greater, lesser), unit = z.sides, _unit(_angle(z) * 0.5)
    size = or_else(greater.fsqrt() * _pow(_norm_by_greater_side(z), z.re.like(0.25)), lesser)
    real, imaginary = _real_where(unit.im.feq(0) & ~size.is_nan(), unit.scaled(size))
    is_upright, is_far_left = is_infinite(z.im), z.re.feq(-inf)
    real = select(is_upright | z.re.feq(inf), inf, select(is_far_left & is_finite(z.im), 0, real))
    imaginary = select(is_upright | is_far_left, with_sign_of(z.re.like(inf), z.im), imaginary)
    return choose(size.feq(0), z.like(0), Complex(real, imaginary))


def rsqrt(z: Complex) -> Complex:
    far, near, rest = (x.like(1).fdiv(x.fsqrt()) for x in (*z.sides, _norm_by_greater_side(z)))
    result = _unit(_angle(z) * -0.5).scaled(or_else(far * rest.fsqrt(), near))
    is_vast = is_infinite(z.re) | (is_infinite(z.im) & z.re.is_nan())
    zero = Complex(*(with_sign_of(x.like(0), x) for x in (z.re, -z.im)))
    return choose(z.is_at(0), z.like(inf, nan), choose(is_vast, zero, result))


def power(z: Complex, w: Complex) -> Complex:
    size, angle = modulus(z), _angle(z)
    result = _unit(w.re * angle + w.im * _log(size)).scaled(_pow(size, w.re) * _exp(-w.im * angle))
    is_positive, is_negative = (w.im.feq(0) & x for x in (w.re.fgt(0), w.re.flt(0)))
    for condition, real in (
        ((z.is_at(0) & is_positive) | (z.is_at(inf) & is_negative), 0),
        (z.is_at(inf) & is_positive, inf),
        (z.is_at(1) | w.is_at(0), 1),
    ):
        result = choose(condition, z.like(real), result)
    return result


def integer_power(z: Complex, n: Term) -> Complex:
    return power(z, Complex(apply("sitofp", z.re.sort, n), z.re.like(0)))
