"""LLVM's instructions and intrinsics on values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import IntegerAttr

from ....ir.algebra import Term, select
from ....ir.models import OpModel, keywords_of
from ....ir.semantics import (
    FLOAT_PREDICATES,
    INTEGER_PREDICATES,
    Aggregate,
    Elementwise,
    Scope,
)
from ..common.composites import element_access, extract_part, in_pairs, insert_part, shuffle
from ..common.families import (
    LaneMeaning,
    comparison,
    elementwise,
    fast_math,
    is_set,
    total,
    unit_flag,
)
from ..common.scalars import (
    ROUNDINGS,
    copy_sign,
    count_ones,
    exactly,
    magnitude,
    reverse_bits,
    reverse_bytes,
    saturate,
)

_Binary = Callable[[Term, Term], Term]

_fast_math = fast_math("fastmathFlags")
_ops = partial(elementwise, "llvm")
_intrinsics = partial(elementwise, "llvm.intr")


def _overflow(at: Scope) -> Iterable[str]:
    flags = at.properties.get("overflowFlags")
    if not isinstance(flags, IntegerAttr):
        return keywords_of(flags)  # As xDSL's own parser gives them on a truncation.
    return [flag for flag, bit in (("nsw", 1), ("nuw", 2)) if flags.value.data & bit]


def _poison_at(
    key: str, value: Callable[[Term], int], function: Callable[..., Term]
) -> LaneMeaning:
    """`function`, which the boolean property `key` makes poison for one operand."""

    def meaning(at: Scope, x: Term) -> Term:
        if is_set(at.properties.get(key)):
            at.poison_if(x.eq(value(x)))
        return function(x)

    return meaning


_absolute = _poison_at("is_int_min_poison", lambda x: x.sort.sign_bit, magnitude)
_zero_count = partial(_poison_at, "is_zero_poison", lambda x: 0)


def _signed_saturating(function: _Binary) -> LaneMeaning:
    return lambda at, x, y: saturate(function(x.sext(x.width + 1), y.sext(x.width + 1)), x.width)


def _funnel_shift(*, left: bool) -> LaneMeaning:
    def meaning(at: Scope, high: Term, low: Term, amount: Term) -> Term:
        width = high.width
        whole = high.zext(2 * width).shl(width) | low.zext(2 * width)
        amount = amount.zext(2 * width).urem(width)
        return whole.lshr(width - amount if left else amount).trunc(width)

    return meaning


def _three_way(less: _Binary) -> LaneMeaning:
    return lambda at, x, y: less(y, x).zext(at.sort.width) - less(x, y).zext(at.sort.width)


def _with_overflow(name: str, function: _Binary) -> list[OpModel]:
    def model(prefix: str, extend: Callable[[Term, int], Term]) -> OpModel:
        def meaning(at: Scope, x: Term, y: Term) -> Sequence[Term]:
            wide, result = 2 * x.width, function(x, y)
            return result, function(extend(x, wide), extend(y, wide)).ne(extend(result, wide))

        return OpModel(f"llvm.intr.{prefix}{name}.with.overflow", 2, 1, meaning=in_pairs(meaning))

    return [model("s", Term.sext), model("u", Term.zext)]


def _op(name: str, operands: int, meaning: Aggregate | Elementwise, keys: str = "") -> OpModel:
    return OpModel(f"llvm.{name}", operands, 1, properties=keys.split(), meaning=meaning)


_extract_element, _insert_element = element_access(signed=False)
_exact = unit_flag("isExact", "exact")
_SATURATING = {
    "sadd.sat": _signed_saturating(Term.__add__),
    "ssub.sat": _signed_saturating(Term.__sub__),
    "uadd.sat": exactly(lambda x, y: select((x + y).ult(x), -1, x + y)),
    "usub.sat": exactly(lambda x, y: x.umax(y) - y),
}
_INEXACT = "acos asin atan cos cosh exp exp10 exp2 log log10 log2 sin sinh tan tanh"
_REDUCTIONS = "add and mul or smax smin umax umin xor"

# These also take pointers, on which they have no meaning but are still safe.
_SAFE = [
    _op("icmp", 2, comparison(INTEGER_PREDICATES), "predicate"),
    *_ops(3, "fastmathFlags", _fast_math, select="select"),
    *_ops(1, bitcast="bitcast"),
    _op("extractvalue", 1, extract_part("position"), "position"),
    _op("insertvalue", 2, insert_part("position", part_first=False), "position"),
    _op("extractelement", 2, _extract_element),
    _op("insertelement", 3, _insert_element),
    _op("shufflevector", 2, shuffle("mask"), "mask"),
]

OPS = [
    *(replace(model, speculatable=True) for model in _SAFE),
    *_ops(2, "overflowFlags", _overflow, add="add", sub="sub", mul="mul", shl="shl"),
    *_ops(2, "isExact", _exact, udiv="udiv", sdiv="sdiv", lshr="lshr", ashr="ashr"),
    *_ops(2, urem="urem", srem="srem", and_="and", xor="xor"),
    *_ops(2, "isDisjoint", unit_flag("isDisjoint", "disjoint"), or_="or"),
    *_ops(1, "overflowFlags", _overflow, trunc="trunc"),
    *_ops(1, "nonNeg", unit_flag("nonNeg", "nneg"), zext="zext", uitofp="uitofp"),
    *_ops(1, sext="sext", sitofp="sitofp", fptosi="fptosi", fptoui="fptoui"),
    *_ops(1, fpext="fconvert", fptrunc="fconvert"),
    *_ops(1, "fastmathFlags", _fast_math, fneg="fneg"),
    *_ops(2, "fastmathFlags", _fast_math, fadd="fadd", fsub="fsub", fmul="fmul"),
    *_ops(2, "fastmathFlags", _fast_math, fdiv="fdiv", frem="frem"),
    # MLIR numbers the predicates of both comparisons as arith does, and not as LLVM itself.
    _op("fcmp", 2, comparison(FLOAT_PREDICATES, _fast_math), "predicate fastmathFlags"),
    *_intrinsics(2, smax="smax", smin="smin", umax="umax", umin="umin", **_SATURATING),
    *_intrinsics(2, scmp=_three_way(Term.slt), ucmp=_three_way(Term.ult)),
    *_intrinsics(1, "is_int_min_poison", abs=_absolute),
    *_intrinsics(1, "is_zero_poison", ctlz=_zero_count(Term.clz), cttz=_zero_count(Term.ctz)),
    *_intrinsics(1, ctpop=exactly(count_ones), bitreverse=exactly(reverse_bits)),
    *_intrinsics(1, bswap=exactly(reverse_bytes)),
    *_intrinsics(3, fshl=_funnel_shift(left=True), fshr=_funnel_shift(left=False)),
    *_with_overflow("add", Term.__add__),
    *_with_overflow("sub", Term.__sub__),
    *_with_overflow("mul", Term.__mul__),
    *_intrinsics(1, "fastmathFlags", _fast_math, fabs=exactly(Term.fabs), **ROUNDINGS),
    *_intrinsics(1, "fastmathFlags", _fast_math, sqrt=exactly(Term.fsqrt)),
    *_intrinsics(2, "fastmathFlags", _fast_math, minimum="fminimum", maximum="fmaximum"),
    *_intrinsics(2, "fastmathFlags", _fast_math, minnum="fminnum", maxnum="fmaxnum"),
    *_intrinsics(2, "fastmathFlags", _fast_math, copysign=copy_sign),
    *total("llvm.intr", f"{_INEXACT} nearbyint rint", 1, "fastmathFlags"),
    *total("llvm.intr", "atan2 ldexp pow powi", 2, "fastmathFlags"),
    *total("llvm.intr", "fma fmuladd", 3, "fastmathFlags"),
    *total("llvm.intr", "expect", 2),
    *total("llvm.intr.vector.reduce", _REDUCTIONS, 1),
    *total("llvm.intr.vector.reduce", "fadd fmul", 2, "fastmathFlags"),
    *total("llvm.intr.vector.reduce", "fmax fmaximum fmin fminimum", 1, "fastmathFlags"),
]
