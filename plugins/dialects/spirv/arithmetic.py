"""SPIR-V's ops on values: arithmetic, bits, comparisons, casts and composites.

SPIR-V makes no poison. Where its specification says that the resulting *value* is undefined, the
result is arbitrary, and where it says that *behavior* is undefined, that is UB.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property
from ....ir.algebra import BOOL, FALSE, Term, any_of, int_sort, select
from ....ir.attributes import bit_width
from ....ir.models import OpModel, at_least, keywords_of
from ....ir.models.literals import element_of
from ....ir.semantics import (
    Aggregate,
    Data,
    Elementwise,
    Lane,
    Lanes,
    Scope,
    Semantics,
    Signature,
    Unsupported,
    primitive,
)
from ..common.composites import (
    construct_op,
    element_ops,
    extract_op,
    in_pairs,
    insert_op,
    listed,
    shuffle,
)
from ..common.families import (
    FlagReader,
    LaneMeaning,
    Like,
    apply_lane,
    booleans_only,
    convergent,
    elementwise,
    fast_math,
    primitives_of,
    total,
)
from ..common.scalars import (
    ROUNDINGS,
    count_ones,
    exactly,
    is_finite,
    is_infinite,
    join_fields,
    magnitude,
    reverse_bits,
    with_sign_of,
)

_Binary = Callable[[Term, Term], Term]

# MLIR keeps decorations in the attribute dictionary.
_NO_WRAP = {"no_signed_wrap": "nsw", "no_unsigned_wrap": "nuw"}
_WRAPPING = " ".join([*_NO_WRAP, "relaxed_precision"])
_FLOATING = "fp_fast_math_mode fp_rounding_mode saturated_conversion relaxed_precision"
_fast_math = fast_math("fp_fast_math_mode")


def _decorations(at: Scope) -> Iterable[str]:
    if "saturated_conversion" in at.properties:
        raise Unsupported("a saturated conversion")
    if keywords_of(at.properties.get("fp_rounding_mode")) - {"RTE"}:
        raise Unsupported("a directed rounding mode")
    if "relaxed_precision" in at.properties:
        at.unprovable = "relaxed_precision"
    _fast_math(at)
    return [flag for name, flag in _NO_WRAP.items() if name in at.properties]


def _no_booleans(at: Scope) -> Iterable[str]:
    if at.signature.operands[0].sort is BOOL:
        raise Unsupported("booleans, which are not integers in SPIR-V")
    return _decorations(at)


def _without_poison(meaning: LaneMeaning) -> LaneMeaning:
    """A primitive's poison comes of a broken decoration or a cast out of range, and both are UB."""

    def function(at: Scope, *terms: Term) -> Term:
        result = apply_lane(at, meaning, *terms)
        if (broken := at.withdraw_poison()) is not FALSE:
            # A poison operand may be refined to one that does not fit.
            at.ub_if(at.inherited_poison, "an operand is poison, so the result may not fit")
            at.ub_if(broken, "the result does not fit its type")
        return result

    return Like(primitives_of(meaning), function)


def _ops(
    prefix: str, decorations: str, flags: FlagReader, /, **meanings: LaneMeaning
) -> list[OpModel]:
    strict = {name: _without_poison(meaning) for name, meaning in meanings.items()}
    return elementwise(prefix, flags, decorations, poison_only=False, **strict)


_logical = partial(_ops, "spirv", "", booleans_only)
_integers = partial(_ops, "spirv", "relaxed_precision", _no_booleans)
_wrapping = partial(_ops, "spirv", _WRAPPING, _no_booleans)
float_ops = partial(_ops, "spirv", _FLOATING, _no_booleans)
glsl_ops = partial(_ops, "spirv.GL", _FLOATING, _no_booleans)
opencl_ops = partial(_ops, "spirv.CL", _FLOATING, _no_booleans)


def _negate(at: Scope, x: Term) -> Term:
    return at.primitive("sub", x.like(0), x, flags=at.flags)


def _absolute(at: Scope, x: Term) -> Term:
    at.poison_if_flag("nsw", x.eq(x.sort.sign_bit))
    return magnitude(x)


def _signed_modulo(at: Scope, x: Term, y: Term) -> Term:
    remainder = at.primitive("srem", x, y)
    return select(remainder.ne(0) & (remainder ^ y).slt(0), remainder + y, remainder)


def _float_divide(at: Scope, x: Term, y: Term) -> Term:
    at.arbitrary_if(y.feq(0))
    return x.fdiv(y)


def _float_remainder(at: Scope, x: Term, y: Term) -> Term:
    at.arbitrary_if(y.feq(0))
    return x.frem(y)


def _float_modulo(at: Scope, x: Term, y: Term) -> Term:
    remainder = _float_remainder(at, x, y)
    opposed = remainder.flt(0).ne(y.flt(0))
    return select(
        remainder.feq(0), with_sign_of(remainder, y), select(opposed, remainder + y, remainder)
    )


def _shift(name: str) -> LaneMeaning:
    def meaning(at: Scope, x: Term, amount: Term) -> Term:
        result = at.primitive(name, x, amount.resize(x.width, signed=False), flags=at.flags)
        too_far = amount.zext(max(amount.width, x.width)).ugt(x.width - 1)
        at.arbitrary_if(too_far)
        overflows = at.withdraw_poison() & ~too_far
        if at.flags:
            at.poison_if(overflows)
        return result

    return Like(name, meaning)


def _width_of(op: Operation) -> int:
    return bit_width(element_of(op.results[0].type)) or 1


def _within_width(op: Operation, operands: Sequence[Data]) -> Sequence[Data]:
    """Machines take an amount modulo the width. A decorated shift must not overflow by that."""
    (x, amount), width = operands, _width_of(op)
    may_wrap = all(get_property(op, key) is None for key in _NO_WRAP)

    def settled(bits: int | None) -> int | None:
        return bits if bits is None or bits < width else bits % width if may_wrap else 0

    return x, tuple(map(settled, amount)) if isinstance(amount, tuple) else settled(amount)


def _within_base(op: Operation, operands: Sequence[Data]) -> Sequence[Data]:
    """A bit field that lies outside its base becomes its lowest bit."""
    *values, offset, count = operands
    if sum(x for x in (offset, count) if isinstance(x, int)) <= _width_of(op):
        return operands
    return *values, None if offset is None else 0, None if count is None else 1


def _bit_field(at: Scope, base: Term, offset: Term, count: Term) -> tuple[Term, Term, Term]:
    """The offset and the count at the width of `base`, and that many low bits."""
    wide = max(base.width, offset.width, count.width) + 1
    at.arbitrary_if((offset.zext(wide) + count.zext(wide)).ugt(base.width))
    offset, count = (x.resize(base.width, signed=False) for x in (offset, count))
    return offset, count, select(count.eq(base.width), -1, base.like(1).shl(count) - 1)


def _insert_field(at: Scope, base: Term, field: Term, offset: Term, count: Term) -> Term:
    offset, count, low = _bit_field(at, base, offset, count)
    inserted = (base & ~low.shl(offset)) | (field & low).shl(offset)
    return select(count.eq(0), base, inserted)


def _extract_unsigned(at: Scope, base: Term, offset: Term, count: Term) -> Term:
    offset, _, low = _bit_field(at, base, offset, count)
    return base.lshr(offset) & low


def _extract_signed(at: Scope, base: Term, offset: Term, count: Term) -> Term:
    offset, count, _ = _bit_field(at, base, offset, count)
    return select(count.eq(0), 0, base.shl(base.width - offset - count).ashr(base.width - count))


def _convert(extension: str) -> LaneMeaning:
    def meaning(at: Scope, x: Term) -> Term:
        if at.sort is BOOL:
            raise Unsupported("a conversion to a boolean")
        return at.primitive("trunc" if at.sort.width < x.width else extension, x)

    return Like(f"{extension} trunc", meaning)


def _to_integer(name: str) -> LaneMeaning:
    def meaning(at: Scope, x: Term) -> Term:
        if "fp_rounding_mode" in at.properties:
            raise Unsupported("a rounding mode other than toward zero")
        return at.primitive(name, x)

    return Like(name, meaning)


def _clamp(less: _Binary, least: _Binary, most: _Binary) -> LaneMeaning:
    def meaning(at: Scope, x: Term, low: Term, high: Term) -> Term:
        at.arbitrary_if(less(high, low))
        return least(most(x, low), high)

    return meaning


def _regroup(at: Scope, source: Lanes) -> Sequence[Lane]:
    """The same bits in lanes of another width. Lower lanes hold the less significant bits."""
    lanes, have, want = listed(source), source.layout.sort.width, at.sort.width
    if len(lanes) * have != at.signature.results[0].size * want:
        raise Unsupported("a bitcast between sizes")
    whole = join_fields([lane.value.bitcast(int_sort(have)) for lane in lanes])
    results = [
        Lane(
            whole.lshr(start).trunc(want).bitcast(at.sort),
            any_of(lane.poison for lane in lanes[start // have : (start + want - 1) // have + 1]),
        )
        for start in range(0, whole.width, want)
    ]
    at.keep_if(any_of(x.value.is_nan() for x in (*lanes, *results) if x.value.sort.is_float))
    return results


@dataclass(frozen=True)
class _Bitcast(Elementwise):
    """Elementwise only where the number of lanes stays the same."""

    def at(self, signature: Signature) -> Semantics:
        if signature.operands[0].size == signature.results[0].size:
            return super().at(signature)
        return Aggregate(_regroup).at(signature)


def _dot(at: Scope, left: Lanes, right: Lanes) -> Sequence[Lane]:
    if at.properties or left.layout.size != right.layout.size:
        raise Unsupported("a decorated product, or operands of different sizes")
    products = [x.value * y.value for x, y in zip(listed(left), listed(right), strict=True)]
    # The order of the sum, and whether it is fused, are left open: neither matters if it is exact.
    at.unspecified_if(~_sums_exactly([lane.value for lane in (*left, *right)], products))
    poison = any_of(lane.poison for lane in (*left, *right))
    return [Lane(sum(products[1:], products[0]), poison)]


def _sums_exactly(factors: Sequence[Term], products: Sequence[Term]) -> Term:
    """Whether the factors are integers so small that no product or partial sum is rounded."""
    bound = sum((product.fabs() for product in products[1:]), products[0].fabs())
    fractional = any_of(~factor.ftrunc().feq(factor) for factor in factors)
    return ~fractional & bound.flt(1 << bound.sort.precision) & bound.fgt(0)


def _aggregate(name: str, meaning: Aggregate, **fields: Any) -> OpModel:
    return OpModel(f"spirv.{name}", meaning=meaning, **fields)


def _with_carry(at: Scope, x: Term, y: Term) -> Sequence[Term]:
    return x + y, (x + y).ult(x).zext(x.width)


def _with_borrow(at: Scope, x: Term, y: Term) -> Sequence[Term]:
    return x - y, x.ult(y).zext(x.width)


def _extended(name: str) -> Aggregate:
    return in_pairs(lambda at, x, y: at.primitive(name, x, y))


_RELATIONS = {
    "LessThan": "lt",
    "LessThanEqual": "le",
    "GreaterThan": "gt",
    "GreaterThanEqual": "ge",
}
_FLOAT_RELATIONS = {**_RELATIONS, "Equal": "eq", "NotEqual": "ne"}

_floor, _ceil, _nearest = (ROUNDINGS[name] for name in ("floor", "ceil", "roundeven"))
_SHIFTS = [
    *_wrapping(ShiftLeftLogical=_shift("shl")),
    *_integers(ShiftRightLogical=_shift("lshr"), ShiftRightArithmetic=_shift("ashr")),
]
_BIT_FIELDS = [
    *_integers(BitFieldSExtract=_extract_signed, BitFieldUExtract=_extract_unsigned),
    *_integers(BitFieldInsert=_insert_field),
]

OPS = [
    *_wrapping(IAdd="add", ISub="sub", IMul="mul"),
    *_wrapping(SNegate=_negate, **{"GL.SAbs": _absolute, "CL.s_abs": _absolute}),
    *_integers(UDiv="udiv", UMod="urem", SDiv="sdiv", SRem="srem", SMod=_signed_modulo),
    _aggregate("IAddCarry", in_pairs(_with_carry)),
    _aggregate("ISubBorrow", in_pairs(_with_borrow)),
    _aggregate("SMulExtended", _extended("smul_extended")),
    _aggregate("UMulExtended", _extended("umul_extended")),
    *_integers(BitwiseAnd="and", BitwiseOr="or", BitwiseXor="xor"),
    *(replace(model, settles=_within_width) for model in _SHIFTS),
    *_integers(Not=exactly(Term.__invert__)),
    *_logical(LogicalNot=exactly(Term.__invert__)),
    *_integers(BitCount=exactly(count_ones), BitReverse=exactly(reverse_bits)),
    *(replace(model, settles=_within_base) for model in _BIT_FIELDS),
    *_logical(LogicalAnd="and", LogicalOr="or", LogicalEqual="eq", LogicalNotEqual="ne"),
    *_integers(IEqual="eq", INotEqual="ne"),
    *_integers(**{f"S{name}": f"s{suffix}" for name, suffix in _RELATIONS.items()}),
    *_integers(**{f"U{name}": f"u{suffix}" for name, suffix in _RELATIONS.items()}),
    *float_ops(FNegate="fneg"),
    *float_ops(FAdd="fadd", FSub="fsub", FMul="fmul"),
    # This is not the primitive, since its operands cannot trade places.
    *float_ops(VectorTimesScalar=exactly(Term.__mul__)),
    *float_ops(
        FDiv=Like("fdiv", _float_divide), FRem=Like("frem", _float_remainder), FMod=_float_modulo
    ),
    _aggregate("Dot", Aggregate(_dot), properties=_FLOATING.split()),
    *float_ops(**{f"FOrd{name}": f"fo{suffix}" for name, suffix in _FLOAT_RELATIONS.items()}),
    *float_ops(**{f"FUnord{name}": f"fu{suffix}" for name, suffix in _FLOAT_RELATIONS.items()}),
    *float_ops(Ordered="ford", Unordered="funo"),
    *float_ops(IsNan=exactly(Term.is_nan), IsInf=exactly(is_infinite)),
    *float_ops(IsFinite=exactly(is_finite)),
    *_ops("spirv", _FLOATING, _decorations, Select="select"),
    *float_ops(SConvert=_convert("sext"), UConvert=_convert("zext"), FConvert="fconvert"),
    *float_ops(ConvertSToF="sitofp", ConvertUToF="uitofp"),
    *float_ops(ConvertFToS=_to_integer("fptosi"), ConvertFToU=_to_integer("fptoui")),
    OpModel("spirv.Bitcast", meaning=_Bitcast(**vars(primitive("bitcast")))),
    construct_op("spirv.CompositeConstruct", operands=at_least(1)),
    extract_op("spirv.CompositeExtract", "indices"),
    insert_op("spirv.CompositeInsert", "indices", member_first=True),
    _aggregate("VectorShuffle", shuffle("components", has_poison=False)),
    *element_ops(
        "spirv.VectorExtractDynamic", "spirv.VectorInsertDynamic", signed=True, has_poison=False
    ),
    *glsl_ops(FAbs=exactly(Term.fabs), Floor=_floor, Ceil=_ceil, RoundEven=_nearest),
    *glsl_ops(SMax="smax", SMin="smin", UMax="umax", UMin="umin"),
    *glsl_ops(SClamp=_clamp(Term.slt, Term.smin, Term.smax)),
    *glsl_ops(UClamp=_clamp(Term.ult, Term.umin, Term.umax)),
    *opencl_ops(fabs=exactly(Term.fabs), floor=_floor, ceil=_ceil),
    *opencl_ops(rint=_nearest, round=ROUNDINGS["round"]),
    *opencl_ops(s_max="smax", s_min="smin", u_max="umax", u_min="umin"),
    *total("spirv", "Transpose INTEL.RoundFToTF32"),
    *total("spirv", "MatrixTimesMatrix MatrixTimesScalar MatrixTimesVector VectorTimesMatrix"),
    *total("spirv.GL", "Length Cross Distance Reflect"),
    *convergent("spirv", "GroupBroadcast GroupFAdd GroupFMax GroupFMin GroupIAdd GroupSMax"),
    *convergent("spirv", "GroupSMin GroupUMax GroupUMin KHR.GroupFMul KHR.GroupIMul"),
    *convergent(
        "spirv", "GroupNonUniformBroadcast GroupNonUniformRotateKHR GroupNonUniformShuffle"
    ),
    *convergent("spirv", "GroupNonUniformShuffleDown GroupNonUniformShuffleUp"),
    *convergent("spirv", "GroupNonUniformShuffleXor KHR.CooperativeMatrixMulAdd"),
]
