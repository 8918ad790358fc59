"""SPIR-V's constants, and the values that only look like constants."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, IntegerType, TensorType, VectorType, i1
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import OpFactory
from ....ir.attributes import attribute_type, bit_width, dense_attr, dense_bits, float_bits
from ....ir.models import OpModel, required
from ....ir.models.literals import element_of
from ....ir.semantics import MAX_LANES
from ..common.families import total
from .types import array_of


def _leaves(value: Attribute, element: Attribute) -> Sequence[int | None]:
    """The bits of each scalar in nested arrays, with None for whatever is not an `element`."""
    if isinstance(value, ArrayAttr):
        return [bits for item in value.data for bits in _leaves(item, element)]
    type = attribute_type(value)
    if type is None or element_of(type) != element:
        return [None]
    if isinstance(type, VectorType | TensorType):
        bits, count = list(dense_bits(value) or [None]), prod(type.get_shape())
        return bits * count if len(bits) == 1 and count <= MAX_LANES else bits
    if isinstance(value, IntegerAttr):
        return [value.value.data % (1 << (bit_width(type) or 0))]
    return [float_bits(value)]


def _value(op: Operation) -> Attribute:
    """An array may be written nested or flat. Either becomes a `dense` of its own shape."""
    value, element = required(op, "value"), op.results[0].type
    shape: list[int] = []
    while array := array_of(element):
        shape.append(array[0])
        element = array[1]
    if not shape:
        return value
    if isinstance(element, VectorType):
        shape, element = [*shape, *element.get_shape()], element.element_type
    if not 0 < prod(shape) <= MAX_LANES:
        return value
    leaves = _leaves(value, element)
    bits = [leaf for leaf in leaves if leaf is not None]
    is_whole = len(bits) == len(leaves) == prod(shape)
    return dense_attr(TensorType(element, shape), bits) if is_whole else value


def can_hold(type: Attribute) -> bool:
    if isinstance(type, VectorType):
        has_length = tuple(type.get_shape()) in ((2,), (3,), (4,), (8,), (16,))
        return has_length and not any(type.get_scalable_dims()) and can_hold(type.element_type)
    if isinstance(type, IntegerType):
        return type == i1 or type.width.data in (8, 16, 32, 64)
    return type.name in ("f16", "bf16", "f32", "f64")


def materialize(build: OpFactory, value: Attribute, type: Attribute) -> Operation | None:
    if attribute_type(value) != type or not can_hold(type):
        return None
    return build.create("spirv.Constant", (), (type,), {"value": value})


OPS = [
    OpModel("spirv.Constant", constant=_value),
    # Each use of Undef sees some value, so it is neither poison nor any one constant.
    *total("spirv", "Undef", freezes=True),
    # A specialization constant gets its value when the pipeline is made.
    *total("spirv", "mlir.referenceof"),
]
