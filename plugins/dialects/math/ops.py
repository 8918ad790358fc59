"""The math dialect."""

from __future__ import annotations

from functools import partial

from ....ir.algebra import Term
from ....ir.models import Dialect
from ....ir.semantics import Scope
from ..common.elementary import elementary, power, sine_and_cosine
from ..common.families import elementwise, fast_math
from ..common.powers import float_power, integer_power
from ..common.scalars import (
    ROUNDINGS,
    copy_sign,
    count_ones,
    exactly,
    fused_multiply_add,
    is_finite,
    is_infinite,
    is_normal,
    is_same,
    magnitude,
)

_ops = partial(elementwise, "math")
_floats = partial(_ops, fast_math("fastmath"))
_ELEMENTARY = (
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 "
    "log log10 log1p log2 rsqrt sin sinh tan tanh"
)


def _clamp(at: Scope, x: Term, low: Term, high: Term) -> Term:
    """MLIR 22 describes and lowers this with the two bounds in each other's places. A run does the
    same, but passes know only the results that a true clamp would give too."""
    lowered = at.primitive("fmaximum", at.primitive("fminimum", x, low), high)
    intended = at.primitive("fmaximum", at.primitive("fminimum", x, high), low)
    return at.inexact(lowered, [(is_same(lowered, intended), lowered)])


_OPS = [
    *_ops(absi=exactly(magnitude), ctpop=exactly(count_ones), ipowi=integer_power),
    *_ops(ctlz=exactly(Term.clz), cttz=exactly(Term.ctz)),
    *_floats(absf=exactly(Term.fabs), sqrt=exactly(Term.fsqrt), **ROUNDINGS),
    *_floats(isnan=exactly(Term.is_nan), isinf=exactly(is_infinite)),
    *_floats(isfinite=exactly(is_finite), isnormal=exactly(is_normal)),
    *_floats(copysign=copy_sign, fma=fused_multiply_add, clampf=_clamp),
    *_floats(powf=power, fpowi=float_power, sincos=sine_and_cosine, **elementary(_ELEMENTARY)),
]

DIALECT = Dialect("math", _OPS, is_settled=True)
