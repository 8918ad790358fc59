"""The type `!tosa.shape<N>`, which holds N indices, and the ops that compute with it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import IndexType, IntegerAttr, TensorType
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import get_property
from ....ir.algebra import Term, int_sort, select
from ....ir.attributes import attribute_text, attribute_type, bit_width, dense_attr, dense_bits
from ....ir.models import Models, integer_of, required
from ....ir.models.literals import element_of
from ....ir.semantics import Layout, Scope, Unsupported, layout_of
from ....ir.spaces import Array, SpaceScope
from ..common.scalars import exactly
from ..common.slices import as_stated, concatenated
from .lanes import requiring, without_overflow

_SHAPE = re.compile(r"!tosa\.shape<\s*(\d{1,4})\s*>").fullmatch


def length_of(type: Attribute) -> int | None:
    """None for any type but a shape."""
    found = _SHAPE(attribute_text(type))
    return found and int(found[1])


def lay_out(models: Models, type: Attribute) -> Layout | None:
    length = length_of(type)
    return None if length is None else layout_of(models.index_sort, [length])


def numbers_in(value: Attribute, length: int) -> list[int] | None:
    """The signed integers in a dense attribute that should have `length` of them."""
    bits, type = dense_bits(value), attribute_type(value)
    if bits is None or type is None or len(bits) not in (1, length):
        return None
    sort = int_sort(bit_width(element_of(type)) or 64)
    return list(map(sort.signed, bits)) * (length if len(bits) == 1 else 1)


def shape_attribute(numbers: list[int]) -> Attribute:
    return dense_attr(TensorType(IndexType(), [len(numbers)]), [x % (1 << 64) for x in numbers])


def constant_shape(op: Operation) -> Attribute:
    """MLIR lets an empty shape be written with one element."""
    value = required(op, "values")
    return shape_attribute([]) if length_of(op.results[0].type) == 0 else value


def entries(at: SpaceScope, shape: Array, length: int | None = None) -> tuple[Term, ...]:
    """The indices in a shape, of which there must be `length`."""
    (count,) = shape.extents
    if count.bits is None or length not in (None, count.bits):
        raise Unsupported("a shape of another length")
    return at.indices([shape[position] for position in range(count.bits)])


def axis_of(at: SpaceScope, tensor: Array) -> int:
    axis = integer_of(at.properties.get("axis"))
    if not 0 <= axis < tensor.rank:
        raise Unsupported("an axis that is not one of the operand's")
    return axis


def dim(at: SpaceScope, tensor: Array) -> Array:
    return at.filled([1], tensor.extents[axis_of(at, tensor)])


def static_dim(op: Operation, operands: Sequence[Attribute | None]) -> list[Attribute] | None:
    """Folds `dim` of a tensor of which only the type is known."""
    type, axis = op.operand_types[0], get_property(op, "axis")
    if not isinstance(type, TensorType) or not isinstance(axis, IntegerAttr):
        return None
    extent = dict(enumerate(type.get_shape())).get(axis.value.data, -1)
    return [shape_attribute([extent])] if extent >= 0 else None


def concat_shape(at: SpaceScope, *parts: Array) -> Array:
    return concatenated(at, parts, 0) if parts else at.filled([0], at.index(0))


def slice_shape(at: SpaceScope, shape: Array, start: Array, size: Array) -> Array:
    (first,), (count,), (length,) = entries(at, start, 1), entries(at, size, 1), shape.extents
    (count,) = as_stated(at, [count])
    at.ub_if(first.slt(0) | count.sle(0) | first.sgt(length - count), "the slice is out of bounds")
    return at.generate([count], lambda position: shape[first + position])


def _division(primitive: str) -> Any:
    def meaning(at: Scope, x: Term, y: Term) -> Term:
        at.poison_if(x.slt(0) | y.sle(0))
        return at.primitive(primitive, x, y)

    return meaning


def _power_of_two(at: Scope, x: Term) -> Term:
    at.poison_if(x.uge(x.width - 1))
    return x.like(1).shl(x)


def _floor_of_logarithm(at: Scope, x: Term) -> Term:
    at.poison_if(x.sle(0))
    return x.like(x.width - 1) - x.clz()


def _ceiling_of_logarithm(at: Scope, x: Term) -> Term:
    floor = _floor_of_logarithm(at, x)
    return select(x.is_power_of_two(), floor, floor + 1)


def _by_entry(meaning: Any) -> Callable[..., Array]:
    def space(at: SpaceScope, *shapes: Array) -> Array:
        length = at.agree(*(extent for shape in shapes for extent in shape.extents))
        return at.generate(
            [length], lambda i: at.apply(requiring(meaning), *(x[i] for x in shapes))
        )

    return space


_LANES: dict[str, Any] = {
    **{f"{name}_shape": without_overflow(name) for name in ("add", "sub", "mul")},
    "div_floor_shape": _division("udiv"),
    "div_ceil_shape": _division("ceil_udiv"),
    "mod_shape": _division("urem"),
    "max_shape": exactly(Term.smax),
    "min_shape": exactly(Term.smin),
    "exp2_shape": _power_of_two,
    "log2_floor_shape": _floor_of_logarithm,
    "log2_ceil_shape": _ceiling_of_logarithm,
}
ARITHMETIC = {name: _by_entry(meaning) for name, meaning in _LANES.items()}
