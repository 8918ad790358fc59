"""The math dialect. Only ops whose result IEEE 754 fixes have a meaning.

`ipowi` is not total: zero to a negative power divides by zero.
"""

from __future__ import annotations

from functools import partial

from ....ir.algebra import Term
from ....ir.models import Dialect
from ..common.families import elementwise, fast_math, total, total_if_static
from ..common.scalars import (
    ROUNDINGS,
    copy_sign,
    count_ones,
    exactly,
    is_finite,
    is_infinite,
    magnitude,
)

_ops = partial(elementwise, "math")
_floats = partial(_ops, fast_math("fastmath"))
_INEXACT = (
    "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 "
    "log log10 log1p log2 rsqrt sin sinh tan tanh"
)

_OPS = [
    *_ops(absi=exactly(magnitude), ctpop=exactly(count_ones)),
    *_ops(ctlz=exactly(Term.clz), cttz=exactly(Term.ctz)),
    *_floats(absf=exactly(Term.fabs), sqrt=exactly(Term.fsqrt), **ROUNDINGS),
    *_floats(isnan=exactly(Term.is_nan), isinf=exactly(is_infinite), isfinite=exactly(is_finite)),
    *_ops(fast_math("fastmath"), copysign=copy_sign),
    *total("math", f"{_INEXACT} isnormal"),
    *total("math", "sincos"),
    *total_if_static("math", "atan2 fpowi powf clampf fma"),
]

DIALECT = Dialect("math", _OPS, is_settled=True)
