"""The elementary functions, which no standard rounds, as meanings of one lane.

The exact cases are the special values of C's Annex F, less those that MLIR's lowering to LLVM
changes; and whole powers and their inverses, as `pow(2, 3)` and `log2(8)`, which any library gives
whose error is below one unit in the last place. Those of `cbrt` and `log10` are often less careful.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan
from typing import Any

from ....ir.algebra import F64, Term, apply, int_sort, select
from ....ir.algebra.host import HostFunction, c_function
from ....ir.semantics import Scope
from ....ir.semantics.scope import Cases
from .powers import exact_power
from .scalars import is_finite, is_infinite, is_negative, with_sign_of

_Special = Callable[[Term], Cases]


def _unary(function: HostFunction, *special: _Special) -> Callable[[Scope, Term], Term]:
    def meaning(at: Scope, x: Term) -> Term:
        cases = [case for each in special for case in each(x)]
        return at.library(function, x, exact=[(x.is_nan(), nan), *cases])

    return meaning


def _at(number: float, result: float) -> _Special:
    return lambda x: [(x.feq(number), result)]


def _odd_at(number: float, result: float) -> _Special:
    return lambda x: [(x.fabs().feq(number), with_sign_of(x.like(result), x))]


def _domain(least: float, greatest: float = inf) -> _Special:
    return lambda x: [(x.flt(least) | x.fgt(greatest), nan)]


def _positive_zero(x: Term) -> Cases:
    """MLIR lowers `expm1` to `exp(x) - 1` and `log1p` to `log(1 + x)`, which lose the sign."""
    return [(x.feq(0) & ~is_negative(x), 0)]


def _periodic(x: Term) -> Cases:
    return [(is_infinite(x), nan)]


def _whole_logarithm(x: Term) -> list[tuple[Term, Term]]:
    """For a normal power of two."""
    fraction, bits = x.sort.precision - 1, x.bitcast(int_sort(x.width))
    exponent, bias = bits.lshr(fraction), (1 << (x.width - fraction - 2)) - 1
    is_power = exponent.shl(fraction).eq(bits) & x.fgt(0) & is_finite(x)
    return [(is_power, apply("sitofp", x.sort, exponent - bias))]


def _is_signalling(x: Term) -> Term:
    return x.is_nan() & ~x.bitcast(int_sort(x.width)).bit(x.sort.precision - 2)


def _is_integer(x: Term) -> Term:
    return x.ftrunc().feq(x)


def power(at: Scope, x: Term, y: Term) -> Term:
    is_one = y.feq(0) | x.feq(1) | (x.feq(-1) & is_infinite(y))
    is_extreme = x.feq(0) | is_infinite(x) | is_infinite(y)
    extreme = select(x.fabs().fgt(1).eq(y.fgt(0)), x.like(inf), 0)
    is_odd = is_finite(y) & y.frem(2).fabs().feq(1)
    is_number = ~x.is_nan() & ~y.is_nan()
    exact = [
        # Libraries differ on whether a signalling NaN is ignored, as a quiet one is.
        (is_one & ~_is_signalling(x) & ~_is_signalling(y), 1),
        (is_number & is_extreme, select(is_odd, with_sign_of(extreme, x), extreme)),
        (~is_one & (~is_number | (x.flt(0) & ~_is_integer(y))), nan),
        *exact_power(x, y),
    ]
    return at.library("pow", x, y, exact=exact)


def angle(at: Scope, y: Term, x: Term) -> Term:
    is_zero = (y.feq(0) & ~is_negative(x)) | (is_finite(y) & x.feq(inf))
    exact = [(x.is_nan() | y.is_nan(), nan), (is_zero, with_sign_of(y.like(0), y))]
    return at.library("atan2", y, x, exact=exact)


def reciprocal_root(at: Scope, x: Term) -> Term:
    result = x.like(1).fdiv(x.fsqrt())
    ((is_power, logarithm),) = _whole_logarithm(x)
    is_exact = ~(x.fgt(0) & is_finite(x)) | (is_power & logarithm.frem(2).feq(0))
    return at.inexact(result, [(is_exact, result)])


_ZEROS, _INFINITIES = _odd_at(0, 0), _odd_at(inf, inf)
_EXPONENTIAL = (_at(0, 1), _at(-inf, 0), _at(inf, inf))
_LOGARITHM = (_at(1, 0), _at(0, -inf), _at(inf, inf), _domain(0))
_SPECIAL_VALUES: dict[str, tuple[_Special, ...]] = {
    "acos": (_at(1, 0), _domain(-1, 1)),
    "acosh": (_at(1, 0), _at(inf, inf), _domain(1)),
    "asin": (_ZEROS, _domain(-1, 1)),
    "asinh": (_ZEROS, _INFINITIES),
    "atan": (_ZEROS,),
    "atanh": (_ZEROS, _odd_at(1, inf), _domain(-1, 1)),
    "cbrt": (_ZEROS, _INFINITIES),
    "cos": (_at(0, 1), _periodic),
    "cosh": (_at(0, 1), _at(-inf, inf), _at(inf, inf)),
    "erf": (_ZEROS, _odd_at(inf, 1)),
    "erfc": (_at(-inf, 2), _at(inf, 0)),
    "exp": _EXPONENTIAL,
    "exp2": (*_EXPONENTIAL, lambda x: exact_power(x.like(2), x)),
    "expm1": (_positive_zero, _at(-inf, -1), _at(inf, inf)),
    "log": _LOGARITHM,
    "log10": _LOGARITHM,
    "log1p": (_positive_zero, _at(-1, -inf), _at(inf, inf), _domain(-1)),
    "log2": (*_LOGARITHM, _whole_logarithm),
    "sin": (_ZEROS, _periodic),
    "sinh": (_ZEROS, _INFINITIES),
    "tan": (_ZEROS, _periodic),
    "tanh": (_ZEROS, _odd_at(inf, 1)),
}

ELEMENTARY: dict[str, Callable[..., Term]] = {
    **{name: _unary(name, *special) for name, special in _SPECIAL_VALUES.items()},
    # Not every C library has this one.
    "exp10": _unary(lambda x: c_function("pow", F64, 2)(10, x), *_EXPONENTIAL),
    "atan2": angle,
    "pow": power,
    "rsqrt": reciprocal_root,
}
"""By the names that C gives them."""


def sine_and_cosine(at: Scope, x: Term) -> tuple[Term, Term]:
    return ELEMENTARY["sin"](at, x), ELEMENTARY["cos"](at, x)


def elementary(names: str) -> dict[str, Any]:
    return {name: ELEMENTARY[name] for name in names.split()}
