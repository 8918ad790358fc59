"""LLVM's intrinsics for C's <math.h>, beyond those that are primitives or plain roundings."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from ....ir.algebra import Term, any_of, host_call, int_sort, select
from ....ir.models import OpModel, integer_of
from ....ir.semantics import Aggregate, Elementwise, Lane, Lanes, Scope
from ..common.composites import in_pairs
from ..common.elementary import elementary, sine_and_cosine
from ..common.families import LaneMeaning, elementwise, fast_math
from ..common.powers import float_power
from ..common.scalars import (
    exactly,
    fused_multiply_add,
    is_finite,
    is_infinite,
    is_negative,
    is_normal,
    multiply_add,
    round_half_away,
)

_intrinsics = partial(elementwise, "llvm.intr")
_floats = partial(_intrinsics, fast_math("fastmathFlags"))
_ELEMENTARY = "acos asin atan atan2 cos cosh exp exp10 exp2 log log10 log2 pow sin sinh tan tanh"


def _to_integer(rounding: Callable[[Term], Term]) -> LaneMeaning:
    def meaning(at: Scope, x: Term) -> Term:
        result = at.primitive("fptosi", rounding(x))
        at.arbitrary_if(is_outside := at.withdraw_poison())
        return select(is_outside, at.sort.sign_bit, result)

    return meaning


def _scaled(x: float, exponent: int) -> float:
    try:
        return math.ldexp(x, exponent)
    except OverflowError:
        return math.copysign(math.inf, x)


def _load_exponent(at: Scope, x: Term, exponent: Term) -> Term:
    """Exact, unless the result leaves the normal numbers, where the mode of floats decides it."""
    result = host_call(_scaled, x.sort, x, exponent)
    return at.inexact(
        result, [(is_normal(result) | exponent.eq(0) | x.feq(0) | ~is_finite(x), result)]
    )


def _is_of_class(at: Scope, x: Term) -> Term:
    """The mask has a bit for each kind of NaN, then for each class from -inf up to inf."""
    mask = integer_of(at.properties.get("bit"))
    is_subnormal = is_finite(x) & ~is_normal(x) & ~x.feq(0)
    sizes = [x.feq(0), is_subnormal, is_normal(x), is_infinite(x)]
    is_quiet = x.bitcast(int_sort(x.width)).bit(x.sort.precision - 2)
    if mask & 1 != mask >> 1 & 1:
        # This NaN may stand for one that arithmetic made.
        at.keep_if(x.is_nan())
    classes = [x.is_nan() & ~is_quiet, x.is_nan() & is_quiet]
    classes += [size & is_negative(x) for size in reversed(sizes)]
    classes += [size & ~is_negative(x) for size in sizes]
    return any_of(each for bit, each in enumerate(classes) if mask >> bit & 1)


def _both_of_angle(at: Scope, x: Lanes) -> Sequence[Lane]:
    return in_pairs(lambda at, x, _: sine_and_cosine(at, x)).function(at, x, x)


def _expected(at: Scope, value: Term, hint: Term) -> Term:
    at.inherited_poison = at.is_poison(value)
    return value


_nearest = exactly(Term.fnearest)

OPS = [
    *_floats(fma=fused_multiply_add, fmuladd=multiply_add, **elementary(_ELEMENTARY)),
    *_floats(powi=float_power, ldexp=_load_exponent, rint=_nearest, nearbyint=_nearest),
    *_intrinsics(**dict.fromkeys(("lrint", "llrint"), _to_integer(Term.fnearest))),
    *_intrinsics(**dict.fromkeys(("lround", "llround"), _to_integer(round_half_away))),
    OpModel("llvm.intr.is.fpclass", meaning=Elementwise(_is_of_class)),
    *_intrinsics(**dict.fromkeys(("expect", "expect.with.probability"), _expected)),
    OpModel("llvm.intr.sincos", meaning=Aggregate(_both_of_angle)),
]
