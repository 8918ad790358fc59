"""Vector types as lists of dimensions, each a size and whether it is scalable."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, BoolAttr, VectorType
from xdsl.ir import Attribute

Dimension = tuple[int, bool]


def dimensions_of(type: Attribute) -> list[Dimension]:
    """A scalar has none."""
    if not isinstance(type, VectorType):
        return []
    return list(zip(type.get_shape(), type.get_scalable_dims(), strict=True))


def vector_of(element: Attribute, dimensions: Sequence[Dimension]) -> Attribute:
    scalable = ArrayAttr(BoolAttr.from_bool(each) for _, each in dimensions)
    return VectorType(element, [size for size, _ in dimensions], scalable)
