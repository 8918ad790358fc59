"""Reading a constant at another type, or in part, as a load from memory that holds it would."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.ir import Attribute

from ....ir.algebra import Sort, constant
from ....ir.memory import DataLayout
from ....ir.semantics import Data

_MAX_BYTES = 256


class Image(NamedTuple):
    """A constant of any type."""

    type: Attribute
    bits_at: Callable[[Sequence[int], int], int | None]
    """The bits of one scalar in it, given its path and its place among those of nested arrays."""


def _scalar_at(
    layout: DataLayout, type: Attribute, offset: int
) -> tuple[Attribute, list[int], int, int] | None:
    """The scalar that a byte is in: its type, its path, its row-major place, and the byte's."""
    path, place = list[int](), 0
    while (whole := layout.placement(type)) and 0 <= offset < whole.stored:
        if whole.element is None and not whole.members:
            return type, path, place, offset
        if whole.element is not None:
            index = offset // whole.stride if whole.stride else -1
        else:
            index = bisect_right(whole.members, offset, key=lambda member: member[0]) - 1
        if (member := whole.member(index)) is None:
            return None
        path.append(index)
        place = place * (whole.length or len(whole.members)) + index
        offset, type = offset - member[0], member[1]
    return None


def _sort_of(layout: DataLayout, type: Attribute) -> Sort | None:
    lanes = layout.models.layout(type)
    return lanes.sort if lanes and lanes.is_scalar else None


def _fills_its_bytes(layout: DataLayout, type: Attribute, sort: Sort) -> bool:
    placement = layout.placement(type)
    return placement is not None and sort.width == 8 * placement.stored


def _byte(layout: DataLayout, image: Image, offset: int) -> int | None:
    found = _scalar_at(layout, image.type, offset)
    if found is None:
        return None
    type, path, place, within = found
    sort, bits = _sort_of(layout, type), image.bits_at(path, place)
    if sort is None or bits is None or not _fills_its_bytes(layout, type, sort):
        return None
    # A NaN may stand for one that arithmetic made, whose bits are open.
    if sort.is_float and constant(bits, sort).is_nan().bits:
        return None
    return bits >> 8 * (sort.width // 8 - 1 - within if layout.is_big_endian else within) & 0xFF


def _scalar(layout: DataLayout, image: Image, offset: int, type: Attribute) -> int | None:
    found = _scalar_at(layout, image.type, offset)
    if found and (found[0], found[3]) == (type, 0):
        return image.bits_at(found[1], found[2])
    return from_bytes(layout, type, lambda at: _byte(layout, image, offset + at))


def from_bytes(
    layout: DataLayout, type: Attribute, byte: Callable[[int], int | None]
) -> int | None:
    """The bits of a scalar that has these bytes."""
    sort = _sort_of(layout, type)
    if sort is None or sort.width > 8 * _MAX_BYTES or not _fills_its_bytes(layout, type, sort):
        return None
    found = [x for x in map(byte, range(sort.width // 8)) if x is not None]
    if len(found) < sort.width // 8:
        return None
    return int.from_bytes(bytes(found), "big" if layout.is_big_endian else "little")


def read(layout: DataLayout, image: Image, offset: int, type: Attribute) -> Data:
    """What a load of a scalar, or of a short vector, gives at `offset`. None if it is not known."""
    lanes, whole = layout.models.layout(type), layout.placement(type)
    if lanes is None or whole is None or lanes.is_scalar:
        return _scalar(layout, image, offset, type)
    if len(lanes.shape) != 1 or not (whole.element and whole.stride) or whole.size > _MAX_BYTES:
        return None
    places = range(offset, offset + whole.length * whole.stride, whole.stride)
    found = [_scalar(layout, image, place, whole.element) for place in places]
    return None if None in found else lanes.normalize(found)


def image_of(type: Attribute, data: Data) -> Image:
    """For a scalar, a vector or an array. The members of a struct have no row-major place."""
    lanes = data if isinstance(data, tuple) else (data,)
    return Image(type, lambda path, place: lanes[place if len(lanes) > 1 else 0])
