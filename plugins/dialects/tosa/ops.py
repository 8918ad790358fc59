"""The tosa dialect, after the TOSA 1.0 specification.

Where a REQUIRE of the specification fails, the result is poison to a proof. MLIR's lowering gives
it a value that programs may rely on, so there an op is neither folded nor speculated, and the term
under the poison, from which analyses draw their facts, is that value. Ops that the specification
defines only to within a tolerance are folded only where they are exact.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from xdsl.dialects.builtin import IndexType, IntegerAttr, Signedness, TensorType
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import OpFactory
from ....ir.algebra import BOOL, TRUE, Term, apply, constant, select
from ....ir.attributes import attribute_type, bit_width, float_bits
from ....ir.models import Dialect, Effect, OpModel
from ....ir.semantics import Scope, Structured, Unsupported
from ..common.elementary import ELEMENTARY, elementary
from ..common.families import (
    LaneMeaning,
    booleans_only,
    constant_op,
    elementwise,
    has_static_types,
    is_set,
    signedness_of,
)
from ..common.scalars import exactly, is_finite, magnitude, saturate
from . import movement, quantization, reductions, resizing, shapes, windows
from .edits import (
    rejects_misfit,
    rejects_nan,
    rejects_rescale_zero_point,
    rejects_shift,
    rejects_zero_point,
)
from .lanes import by_sort, kept_where_poison, maximum, minimum, refuse_unsigned, without_overflow


def _signed_only(at: Scope) -> Iterable[str]:
    refuse_unsigned((*at.signature.operand_types, *at.signature.result_types))
    return ()


def _ops(**meanings: LaneMeaning) -> list[OpModel]:
    kept = {name: kept_where_poison(meaning) for name, meaning in meanings.items()}
    return elementwise("tosa", _signed_only, poison_only=True, **kept)


def _space(name: str, function: Callable[..., Any], **fields: Any) -> OpModel:
    meaning = Structured(function)
    return OpModel(f"tosa.{name}", meaning=meaning, effects=Effect.NONE, varies=True, **fields)


def _spaces(module: Any, names: str, **fields: Any) -> list[OpModel]:
    return [_space(name, getattr(module, name), **fields) for name in names.split()]


def _shaped_by_operands(module: Any, names: str, **fields: Any) -> list[OpModel]:
    """Ops whose result's extents are worked out from the elements of their later operands."""
    functions = {name: getattr(module, name) for name in names.split()}
    return [_space(x, y, rejects=rejects_misfit(y), **fields) for x, y in functions.items()]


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
    return minimum(at, maximum(at, x, least), most)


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


def _reciprocal(at: Scope, x: Term) -> Term:
    """The correctly rounded quotient is within the tolerance, and is what MLIR's lowering gives."""
    quotient = x.like(1).fdiv(x)
    return at.inexact(quotient, [(TRUE, quotient)])


def _sigmoid(at: Scope, x: Term) -> Term:
    return x.like(1).fdiv(ELEMENTARY["exp"](at, -x) + 1)


def _power(at: Scope, x: Term, y: Term) -> Term:
    at.poison_if(~is_finite(x) | ~is_finite(y) | x.flt(0) | (x.feq(0) & ~y.fgt(0)))
    return ELEMENTARY["pow"](at, x, y)


def _materialize(build: OpFactory, value: Attribute, type: Attribute) -> Operation | None:
    written = attribute_type(value)
    if not isinstance(written, TensorType):
        return None
    if (length := shapes.length_of(type)) is not None:
        if (numbers := shapes.numbers_in(value, length)) is None:
            return None
        values = shapes.shape_attribute(numbers)
        return build.create("tosa.const_shape", (), (type,), {"values": values})
    is_index = isinstance(written.element_type, IndexType)
    if written != type or is_index or not bit_width(written.element_type):
        return None
    if min(written.get_shape(), default=1) < 1:
        return None
    return build.create("tosa.const", (), (type,), {"values": value})


_INEXACT = _ops(
    **elementary("cos erf exp log rsqrt sin tanh"), sigmoid=_sigmoid, reciprocal=_reciprocal
)

_OPS = [
    constant_op("tosa.const", "values"),
    OpModel("tosa.const_shape", constant=shapes.constant_shape),
    *elementwise("tosa", identity=lambda at, x: x),
    *elementwise("tosa", select="select"),
    *elementwise("tosa", booleans_only, logical_not=exactly(Term.__invert__)),
    *elementwise("tosa", booleans_only, logical_and="and", logical_or="or", logical_xor="xor"),
    *_ops(bitwise_not=exactly(Term.__invert__)),
    *_ops(bitwise_and="and", bitwise_or="or", bitwise_xor="xor"),
    *_ops(logical_left_shift="shl", logical_right_shift="lshr", intdiv="sdiv"),
    *_ops(arithmetic_right_shift=_shift_right),
    *_ops(add=by_sort(without_overflow("add"), "fadd")),
    *_ops(sub=by_sort(without_overflow("sub"), "fsub")),
    replace(*_ops(mul=by_sort(_multiply_integers, _multiply_floats)), rejects=rejects_shift),
    replace(*_ops(negate=by_sort(_negate_integer, _negate_float)), rejects=rejects_zero_point),
    *_ops(abs=by_sort(_absolute, exactly(Term.fabs)), clz=exactly(Term.clz)),
    *_ops(floor=exactly(Term.ffloor), ceil=exactly(Term.fceil)),
    replace(*_ops(cast=by_sort(_cast_integer, _cast_float)), rejects=rejects_nan),
    *_ops(maximum=maximum, minimum=minimum),
    *elementwise("tosa", clamp=_clamp),
    *_ops(equal=by_sort("eq", "foeq"), greater=by_sort("sgt", "fogt")),
    *_ops(greater_equal=by_sort("sge", "foge")),
    *(replace(model, speculatable_if=has_static_types) for model in _INEXACT),
    *_ops(pow=_power),
    *(_space(name, function) for name, function in shapes.ARITHMETIC.items()),
    *_spaces(shapes, "dim", fold=shapes.static_dim),
    *_spaces(shapes, "concat_shape"),
    *_shaped_by_operands(shapes, "slice_shape"),
    *_shaped_by_operands(movement, "reshape tile", speculatable_if=has_static_types),
    *_shaped_by_operands(movement, "slice"),
    *_shaped_by_operands(resizing, "resize"),
    *_spaces(movement, "transpose concat pad reverse", speculatable_if=has_static_types),
    *_spaces(reductions, "reduce_all reduce_any argmax", speculatable_if=has_static_types),
    *_spaces(reductions, "reduce_max reduce_min", speculatable_if=has_static_types),
    *_spaces(windows, "max_pool2d", speculatable_if=has_static_types),
    # Each of these may have a REQUIRE on the values of its operands.
    *_spaces(movement, "gather scatter"),
    *_spaces(reductions, "reduce_sum reduce_product"),
    *_spaces(windows, "matmul avg_pool2d", rejects=rejects_zero_point),
    *_spaces(windows, "depthwise_conv2d transpose_conv2d", rejects=rejects_zero_point),
    *(_space(name, windows.convolve, rejects=rejects_zero_point) for name in ("conv2d", "conv3d")),
    *_spaces(quantization, "table"),
    *_spaces(quantization, "rescale", rejects=rejects_rescale_zero_point),
    replace(*_ops(apply_scale=quantization.apply_scale), varies=True),
]

DIALECT = Dialect("tosa", _OPS, materialize=_materialize, layout=shapes.lay_out)
