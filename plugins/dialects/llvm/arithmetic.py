"""LLVM's instructions and intrinsics on values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import IntegerAttr

from ....ir.algebra import Term, select
from ....ir.models import OpModel, keywords_of
from ....ir.semantics import FLOAT_PREDICATES, INTEGER_PREDICATES, Aggregate, Elementwise, Scope
from ..common.composites import element_ops, extract_op, in_pairs, insert_op, shuffle
from ..common.families import (
    LaneMeaning,
    comparison,
    elementwise,
    fast_math,
    is_set,
    opaque,
    total,
    unit_flag,
    unrepeatable,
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
from .memory import same_place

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

        return OpModel(f"llvm.intr.{prefix}{name}.with.overflow", meaning=in_pairs(meaning))

    return [model("s", Term.sext), model("u", Term.zext)]


def _op(name: str, meaning: Aggregate | Elementwise) -> OpModel:
    return OpModel(f"llvm.{name}", meaning=meaning)


_exact = unit_flag("isExact", "exact")
_SATURATING = {
    "sadd.sat": _signed_saturating(Term.__add__),
    "ssub.sat": _signed_saturating(Term.__sub__),
    "uadd.sat": exactly(lambda x, y: select((x + y).ult(x), -1, x + y)),
    "usub.sat": exactly(lambda x, y: x.umax(y) - y),
}
_REDUCTIONS = "add and mul or smax smin umax umin xor"

# These also take pointers, on which they have no meaning but are still safe.
_SAFE = [
    _op("icmp", comparison(INTEGER_PREDICATES)),
    *_ops(_fast_math, select="select"),
    *_ops(bitcast="bitcast"),
    extract_op("llvm.extractvalue", "position"),
    insert_op("llvm.insertvalue", "position", member_first=False),
    *element_ops("llvm.extractelement", "llvm.insertelement", signed=False),
    _op("shufflevector", shuffle("mask")),
]

OPS = [
    *(replace(model, speculatable=True) for model in _SAFE),
    *_ops(_overflow, add="add", sub="sub", mul="mul", shl="shl"),
    *_ops(_exact, udiv="udiv", sdiv="sdiv", lshr="lshr", ashr="ashr"),
    *_ops(urem="urem", srem="srem", and_="and", xor="xor"),
    *_ops(unit_flag("isDisjoint", "disjoint"), or_="or"),
    *_ops(_overflow, trunc="trunc"),
    *_ops(unit_flag("nonNeg", "nneg"), zext="zext", uitofp="uitofp"),
    *_ops(sext="sext", sitofp="sitofp", fptosi="fptosi", fptoui="fptoui"),
    *_ops(fpext="fconvert", fptrunc="fconvert"),
    *_ops(_fast_math, fneg="fneg"),
    *_ops(_fast_math, fadd="fadd", fsub="fsub", fmul="fmul"),
    *_ops(_fast_math, fdiv="fdiv", frem="frem"),
    # MLIR numbers the predicates of both comparisons as arith does, and not as LLVM itself.
    _op("fcmp", comparison(FLOAT_PREDICATES, _fast_math)),
    *_intrinsics(smax="smax", smin="smin", umax="umax", umin="umin", **_SATURATING),
    *_intrinsics(scmp=_three_way(Term.slt), ucmp=_three_way(Term.ult)),
    *_intrinsics(abs=_absolute),
    *_intrinsics(ctlz=_zero_count(Term.clz), cttz=_zero_count(Term.ctz)),
    *_intrinsics(ctpop=exactly(count_ones), bitreverse=exactly(reverse_bits)),
    *_intrinsics(bswap=exactly(reverse_bytes)),
    *_intrinsics(fshl=_funnel_shift(left=True), fshr=_funnel_shift(left=False)),
    *_with_overflow("add", Term.__add__),
    *_with_overflow("sub", Term.__sub__),
    *_with_overflow("mul", Term.__mul__),
    *_intrinsics(_fast_math, fabs=exactly(Term.fabs), **ROUNDINGS),
    *_intrinsics(_fast_math, sqrt=exactly(Term.fsqrt)),
    *_intrinsics(_fast_math, minimum="fminimum", maximum="fmaximum"),
    *_intrinsics(_fast_math, minnum="fminnum", maxnum="fmaxnum"),
    *_intrinsics(_fast_math, copysign=copy_sign),
    *total("llvm.intr.vector.reduce", _REDUCTIONS),
    *total("llvm.intr.vector.reduce", "fadd fmul fmax fmaximum fmin fminimum"),
    # MLIR calls these pure, but they read the rounding mode and raise exceptions.
    *opaque("llvm.intr.experimental.constrained", "fpext fptrunc sitofp uitofp"),
    # A coroutine may resume on another thread.
    *unrepeatable("llvm.intr", "threadlocal.address", action=same_place, varies=True),
]
