"""SPIR-V's extended instructions on scalars that are no primitives, and conversions of bf16.

OpenCL keeps C's special values. Vulkan only bounds the error, even at those, so its elementary
functions have no exact case.
"""

from __future__ import annotations

from collections.abc import Callable

from ....ir.algebra import BF16, Term, int_sort, select
from ....ir.semantics import Scope
from ..common.elementary import elementary
from ..common.families import LaneMeaning
from ..common.scalars import (
    converted,
    exactly,
    fused_multiply_add,
    is_finite,
    is_same,
    multiply_add,
    round_half_away,
)
from .arithmetic import float_ops, glsl_ops, opencl_ops

_OPENCL = "acos acosh asin asinh atan atan2 atanh cos cosh erf exp log pow rsqrt sin sinh tan tanh"
_GLSL = "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Exp Exp2 Log Log2 Pow Sin Sinh Tan Tanh"


def _roughly(function: Callable[..., Term]) -> LaneMeaning:
    return lambda at, *operands: at.inexact(function(*operands))


def _from_library(name: str) -> LaneMeaning:
    return lambda at, *operands: at.library(name, *operands)


def _square_root(at: Scope, x: Term) -> Term:
    return at.inexact(x.fsqrt(), [(~(x.fgt(0) & is_finite(x)), x.fsqrt())])


def _extremum(name: str) -> Callable[..., Term]:
    def meaning(at: Scope, x: Term, y: Term) -> Term:
        # Either operand may then be the result.
        at.unspecified_if(x.is_nan() | y.is_nan())
        return at.primitive(name, x, y)

    return meaning


_minimum, _maximum = _extremum("fminnum"), _extremum("fmaxnum")


def _clamp(at: Scope, x: Term, low: Term, high: Term) -> Term:
    at.arbitrary_if(low.fgt(high))
    return _minimum(at, _maximum(at, x, low), high)


def _float_sign(at: Scope, x: Term) -> Term:
    # A NaN may give any of the results, and -0.0 either zero.
    at.unspecified_if(x.is_nan() | is_same(x, x.like(-0.0)))
    return select(x.fgt(0), 1, select(x.flt(0), -1, x.like(0)))


def _round(at: Scope, x: Term) -> Term:
    """A tie may go either way."""
    at.unspecified_if((x - x.ftrunc()).fabs().feq(0.5))
    return round_half_away(x)


def _to_bf16(at: Scope, x: Term) -> Term:
    at.unspecified_if(x.is_nan())
    return converted(x, BF16).bitcast(int_sort(16))


def _from_bf16(at: Scope, x: Term) -> Term:
    return converted(x.bitcast(BF16), at.sort)


OPS = [
    *opencl_ops(sqrt=_square_root, fma=fused_multiply_add, **elementary(_OPENCL)),
    *opencl_ops(fmax="fmaxnum", fmin="fminnum", mix=_roughly(lambda x, y, a: x + (y - x) * a)),
    *glsl_ops(**{name: _from_library(name.lower()) for name in _GLSL.split()}),
    *glsl_ops(Sqrt=_roughly(Term.fsqrt), InverseSqrt=_roughly(lambda x: x.like(1).fdiv(x.fsqrt()))),
    *glsl_ops(Fma=multiply_add, FMix=_roughly(lambda x, y, a: x * (1 - a) + y * a)),
    *glsl_ops(FMin=_minimum, FMax=_maximum, FClamp=_clamp, FSign=_float_sign, Round=_round),
    *glsl_ops(Fract=exactly(lambda x: x - x.ffloor()), SSign=exactly(lambda x: x.smin(1).smax(-1))),
    *glsl_ops(FindILsb=exactly(lambda x: select(x.eq(0), -1, x.ctz()))),
    *glsl_ops(FindUMsb=exactly(Term.log2), FindSMsb=exactly(lambda x: x.smax(~x).log2())),
    *float_ops(**{"INTEL.ConvertFToBF16": _to_bf16, "INTEL.ConvertBF16ToF": _from_bf16}),
]
