"""The tosa dialect, after the TOSA 1.0 specification.

Where a REQUIRE of the specification fails, the result is poison to a proof. MLIR's lowering gives
it a value that programs may rely on, so there an op is neither folded nor speculated, and the term
under the poison, from which analyses draw their facts, is that value. Ops that the specification
defines only to within a tolerance have no meaning.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import IndexType, IntegerAttr, Signedness, TensorType
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import OpFactory
from ....ir.algebra import BOOL, Term, apply, constant, select
from ....ir.algebra.sorts import FLOAT_SORTS
from ....ir.attributes import (
    attribute_text,
    attribute_type,
    bit_width,
    dense_attr,
    dense_bits,
    float_bits,
)
from ....ir.models import Dialect, OpModel
from ....ir.semantics import Scope, Unsupported
from ..common.families import (
    LaneMeaning,
    apply_lane,
    booleans_only,
    constant_op,
    effects_only,
    elementwise,
    is_set,
    signedness_of,
    total_if_static,
)
from ..common.scalars import exactly, magnitude, saturate
from ..common.shaped import sliced_splat
from .edits import rejects_nan, rejects_shift, rejects_zero_point

_partial = partial(effects_only, "tosa")
_quantized = partial(_partial, rejects=rejects_zero_point)
_total = partial(total_if_static, "tosa")


def _signed_only(at: Scope) -> Iterable[str]:
    types = (*at.signature.operand_types, *at.signature.result_types)
    if any(signedness_of(type) is Signedness.UNSIGNED for type in types):
        raise Unsupported("unsigned elements")
    return ()


def _ops(**meanings: LaneMeaning) -> list[OpModel]:
    def kept_where_poison(meaning: LaneMeaning) -> LaneMeaning:
        def function(at: Scope, *terms: Term) -> Term:
            result = apply_lane(at, meaning, *terms)
            at.keep_if(at.poison)
            return result

        return function

    kept = {name: kept_where_poison(meaning) for name, meaning in meanings.items()}
    return elementwise("tosa", _signed_only, poison_only=True, **kept)


def _by_sort(on_integers: LaneMeaning, on_floats: LaneMeaning) -> Callable[..., Term]:
    return lambda at, x, *rest: apply_lane(
        at, on_floats if x.sort.is_float else on_integers, x, *rest
    )


def _without_overflow(name: str) -> LaneMeaning:
    def meaning(at: Scope, x: Term, y: Term) -> Term:
        # With the primitive's `nsw`, analyses would rule out the wrapped result.
        result = at.primitive(name, x, y)
        exact = at.primitive(name, x.sext(x.width + 1), y.sext(x.width + 1))
        at.poison_if(exact.ne(result.sext(x.width + 1)))
        return result

    return meaning


def _multiply_integers(at: Scope, x: Term, y: Term, shift: Term) -> Term:
    width = at.sort.width
    wide = 2 * max(width, 32) + 2  # Enough for the product, its rounding and its sign.
    amount = shift.zext(wide)
    scaled = (x.sext(wide) * y.sext(wide) + amount.like(1).shl(amount).lshr(1)).ashr(amount)
    result = scaled.trunc(width)
    may_shift = x.width == width == 32
    at.poison_if(shift.ne(0) & (shift.ugt(63) | result.sext(wide).ne(scaled) | (not may_shift)))
    return select(shift.eq(0), x.sext(width) * y.sext(width), result)


def _multiply_floats(at: Scope, x: Term, y: Term, shift: Term) -> Term:
    at.poison_if(shift.ne(0))
    return x * y


def _shift_right(at: Scope, x: Term, amount: Term) -> Term:
    shifted = at.primitive("ashr", x, amount)
    if not is_set(at.properties.get("round")):
        return shifted
    return shifted + select(amount.eq(0), 0, x.lshr(amount - 1) & 1)


def _absolute(at: Scope, x: Term) -> Term:
    at.poison_if(x.eq(x.sort.sign_bit))
    return magnitude(x)


def _negate_integer(at: Scope, x: Term, input_zero: Term, output_zero: Term) -> Term:
    if x.width != 8:
        at.poison_if(input_zero.ne(0) | output_zero.ne(0))
    if x.width >= 32:
        # The specification negates in 32 bits, where only narrower elements cannot overflow.
        at.poison_if(x.eq(x.sort.sign_bit))
    wide = x.width + 2
    result = saturate(input_zero.sext(wide) - x.sext(wide) + output_zero.sext(wide), x.width)
    # The lowering negates in 64 bits at most, where this wraps before it could saturate.
    return at.vague_if(at.poison, result) if x.width >= 63 else result


def _negate_float(at: Scope, x: Term, input_zero: Term, output_zero: Term) -> Term:
    at.poison_if(~(input_zero.feq(0) & output_zero.feq(0)))
    return -x


def _float_extremum(name: str) -> LaneMeaning:
    def meaning(at: Scope, x: Term, y: Term) -> Term:
        result = at.primitive(name, x, y)
        mode = at.properties.get("nan_mode")
        if mode is None or "IGNORE" not in attribute_text(mode):
            return result
        return select(x.is_nan(), y, select(y.is_nan(), x, result))

    return meaning


_maximum = _by_sort("smax", _float_extremum("fmaximum"))
_minimum = _by_sort("smin", _float_extremum("fminimum"))


def _limit(at: Scope, key: str) -> Term:
    value = at.properties.get(key)
    type = at.signature.result_types[0]
    if value is None or not isinstance(type, TensorType):
        raise Unsupported("a clamp without limits")
    bits = value.value.data if isinstance(value, IntegerAttr) else float_bits(value)
    if bits is None or attribute_type(value) != type.element_type:
        raise Unsupported("a limit of another type")
    return constant(bits, at.sort)


def _clamp(at: Scope, x: Term) -> Term:
    least, most = _limit(at, "min_val"), _limit(at, "max_val")
    if signedness_of(at.signature.result_types[0]) is Signedness.UNSIGNED:
        return x.umax(least).umin(most)
    return _minimum(at, _maximum(at, x, least), most)


def _cast_integer(at: Scope, x: Term) -> Term:
    if at.sort is BOOL:
        return x.ne(0)
    if at.sort.is_float:
        return at.primitive("uitofp" if x.sort is BOOL else "sitofp", x)
    return x.resize(at.sort.width, signed=x.sort is not BOOL)


def _cast_float(at: Scope, x: Term) -> Term:
    if at.sort is BOOL:
        return ~x.feq(0)
    if at.sort.is_float:
        return x if at.sort is x.sort else at.primitive("fconvert", x)
    at.poison_if(x.is_nan())
    whole, limit = x.fnearest(), at.sort.sign_bit
    inside = select(whole.fgt(-limit), apply("fptosi", at.sort, whole), limit)
    return select(whole.flt(limit), inside, limit - 1)


def _reciprocal_of_splat(
    op: Operation, operands: Sequence[Attribute | None]
) -> list[Attribute] | None:
    """The correctly rounded quotient is within the tolerance, and is what MLIR's lowering gives."""
    type, (operand,) = op.results[0].type, operands
    if operand is None or not isinstance(type, TensorType) or attribute_type(operand) != type:
        return None
    sort, bits = FLOAT_SORTS.get(type.element_type.name), dense_bits(operand)
    if sort is None or bits is None or len(bits) != 1:
        return None
    x = constant(bits[0], sort)
    return [dense_attr(type, [x.like(1).fdiv(x).bits or 0])]


def _materialize(build: OpFactory, value: Attribute, type: Attribute) -> Operation | None:
    written = attribute_type(value)
    if not isinstance(written, TensorType):
        return None
    is_index = isinstance(written.element_type, IndexType)
    if is_index and attribute_text(type).startswith("!tosa.shape<"):
        return build.create("tosa.const_shape", (), (type,), {"values": value})
    if written != type or is_index or not bit_width(written.element_type):
        return None
    if min(written.get_shape(), default=1) < 1:
        return None
    return build.create("tosa.const", (), (type,), {"values": value})


_OPS = [
    constant_op("tosa.const", "values"),
    constant_op("tosa.const_shape", "values"),
    *elementwise("tosa", identity=lambda at, x: x),
    *elementwise("tosa", select="select"),
    *elementwise("tosa", booleans_only, logical_not=exactly(Term.__invert__)),
    *elementwise("tosa", booleans_only, logical_and="and", logical_or="or", logical_xor="xor"),
    *_ops(bitwise_not=exactly(Term.__invert__)),
    *_ops(bitwise_and="and", bitwise_or="or", bitwise_xor="xor"),
    *_ops(logical_left_shift="shl", logical_right_shift="lshr", intdiv="sdiv"),
    *_ops(arithmetic_right_shift=_shift_right),
    *_ops(add=_by_sort(_without_overflow("add"), "fadd")),
    *_ops(sub=_by_sort(_without_overflow("sub"), "fsub")),
    replace(*_ops(mul=_by_sort(_multiply_integers, _multiply_floats)), rejects=rejects_shift),
    replace(*_ops(negate=_by_sort(_negate_integer, _negate_float)), rejects=rejects_zero_point),
    *_ops(abs=_by_sort(_absolute, exactly(Term.fabs)), clz=exactly(Term.clz)),
    *_ops(floor=exactly(Term.ffloor), ceil=exactly(Term.fceil)),
    replace(*_ops(cast=_by_sort(_cast_integer, _cast_float)), rejects=rejects_nan),
    *_ops(maximum=_maximum, minimum=_minimum),
    *elementwise("tosa", clamp=_clamp),
    *_ops(equal=_by_sort("eq", "foeq"), greater=_by_sort("sgt", "fogt")),
    *_ops(greater_equal=_by_sort("sge", "foge")),
    *_total("cos erf exp log rsqrt sigmoid sin tanh"),
    *_total("reciprocal", fold=_reciprocal_of_splat),
    *_total("reshape tile", fold=sliced_splat),
    *_total("pad"),
    *_total("transpose", fold=sliced_splat),
    *_total("concat reverse reduce_all reduce_any argmax reduce_max reduce_min max_pool2d"),
    # Each of these has a REQUIRE on the values of its operands.
    *_quantized("matmul avg_pool2d conv2d conv3d depthwise_conv2d transpose_conv2d rescale"),
]

DIALECT = Dialect("tosa", _OPS, materialize=_materialize)
