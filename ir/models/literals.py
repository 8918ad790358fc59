"""Between a constant's attribute and its bits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    ComplexType,
    IndexType,
    IntegerAttr,
    IntegerType,
    TensorType,
    VectorType,
)
from xdsl.ir import Attribute

from ..algebra import BOOL, Sort, int_sort
from ..attributes import (
    attribute_type,
    dense_attr,
    dense_bits,
    float_attr,
    float_bits,
    integer_attr,
)
from ..semantics import MAX_LANES, Data, Layout, Unsupported

if TYPE_CHECKING:
    from .table import Models

Literal: TypeAlias = "Data | Attribute"
"""A constant: its bits where we can compute with it, else the attribute as it came."""


def element_of(type: Attribute) -> Attribute:
    return type.element_type if isinstance(type, VectorType | TensorType) else type


def literal_of(models: Models, value: Attribute | None, type: Attribute) -> Literal:
    """The constant `value` as a value of `type`. Raises `Unsupported` if it is not one."""
    if value is None:
        return None
    layout, written_type = models.layout(type), attribute_type(value)
    if layout is None:
        return value
    if isinstance(value, ArrayAttr) and layout.members:
        return _members_of(models, value.data, layout)
    written = layout if written_type is type else written_type and models.layout(written_type)
    if isinstance(value, IntegerAttr) and layout.is_scalar and not layout.sort.is_float:
        # LLVM's constants may be written at another width, and only a boolean is zero-extended.
        is_boolean = written is not None and written.sort is BOOL
        return value.value.data & (1 if is_boolean else layout.sort.mask)
    if written is not layout:
        raise Unsupported("a constant whose attribute has another type")
    if layout.is_scalar:
        bits = float_bits(value)
        return value if bits is None else bits
    lanes = dense_bits(value)
    if lanes is None or len(lanes) > MAX_LANES or layout.size < 0:
        return value
    return layout.normalize(tuple(dense_lanes(value, layout.sort) or ()) if layout.size else ())


def dense_lanes(value: Attribute, sort: Sort) -> Sequence[int] | None:
    """`dense_bits`, with each index in the width of `sort`, though an attribute holds 64 bits."""
    lanes, type = dense_bits(value), attribute_type(value)
    if lanes and sort.width != 64 and type and isinstance(element_of(type), IndexType):
        return _Indices(lanes, sort.mask)
    return lanes


class _Indices(Sequence[int]):
    """Each is converted as it is read, so that a large constant is not copied."""

    def __init__(self, lanes: Sequence[int], mask: int) -> None:
        self._lanes, self._mask = lanes, mask

    def __len__(self) -> int:
        return len(self._lanes)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return _Indices(self._lanes[at], self._mask)
        return int_sort(64).signed(self._lanes[at]) & self._mask


def _members_of(models: Models, values: Sequence[Attribute], layout: Layout) -> Data:
    """A complex number, or a struct of scalars, which is written as the list of its members."""
    types = list(map(attribute_type, values))
    if [type and models.layout(type) for type in types] != list(layout.members):
        raise Unsupported("a constant whose attribute has another type")
    lanes = [literal_of(models, *x) for x in zip(values, filter(None, types), strict=True)]
    if not all(isinstance(bits, int) for bits in lanes):
        raise Unsupported("a constant whose members are not scalars")
    return layout.normalize(cast("list[int]", lanes))


def attribute_of(literal: Literal, layout: Layout | None, type: Attribute) -> Attribute | None:
    """The attribute for `literal`, or None if it is poison or no builtin attribute can hold it."""
    if literal is None or isinstance(literal, Attribute):
        return literal
    if layout is not None and layout.size < 0:
        return None
    if layout is not None and layout.sort.width > 64 and isinstance(element_of(type), IndexType):
        # An attribute holds 64 bits of an index, which are then extended by their sign.
        lanes = literal if isinstance(literal, tuple) else (literal,)
        if any(x is None or not -(1 << 63) <= layout.sort.signed(x) < 1 << 63 for x in lanes):
            return None
        low = tuple((x or 0) % (1 << 64) for x in lanes)
        literal = low if isinstance(literal, tuple) else low[0]
    if isinstance(literal, int):
        is_float = layout is not None and layout.sort.is_float
        return float_attr(literal, type) if is_float else integer_attr(literal, type)
    if isinstance(type, ComplexType) and layout is not None and None not in literal:
        parts = (attribute_of(x, layout.members[0], type.element_type) for x in literal)
        real, *imaginary = cast("list[Attribute]", list(parts))
        return ArrayAttr([real, *(imaginary or [real])])
    is_shaped = isinstance(type, VectorType | TensorType)
    if layout is not None and not (is_shaped or layout.members or layout.sort.is_float):
        # A dialect's own array of integers is written as a tensor with the same lanes.
        type = TensorType(IntegerType(layout.sort.width), layout.shape)
    if None in literal or not isinstance(type, VectorType | TensorType):
        return None
    return dense_attr(type, cast("tuple[int, ...]", literal))
