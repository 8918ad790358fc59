"""Meanings that take vectors, tensors, arrays and structs apart, and put them together."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...ir.algebra import Term, all_of, constant, int_sort
from ...ir.semantics import (
    MAX_LANES,
    Aggregate,
    Lane,
    Lanes,
    Layout,
    Scope,
    Unsupported,
    layout_of,
    select_lane,
    struct_layout,
)
from .patterns import listed_integers

_MAX_STRUCTS_IN_ARRAY = 256


def array_layout(element: Layout | None, count: int) -> Layout | None:
    if element is None or element.size < 0:
        return None
    if not element.members:
        return layout_of(element.sort, (count, *element.shape))
    return record_layout([element] * count) if count <= _MAX_STRUCTS_IN_ARRAY else None


def record_layout(members: Sequence[Layout | None]) -> Layout | None:
    known = [member for member in members if member is not None and member.size > 0]
    if not known or len(known) != len(members):
        return None
    return struct_layout(known) if sum(member.size for member in known) <= MAX_LANES else None


def listed(lanes: Lanes) -> list[Lane]:
    """Every lane, even of a splat."""
    if len(lanes) > MAX_LANES:
        raise Unsupported(f"more than {MAX_LANES} elements")
    return lanes[:]


def concatenate(at: Scope, *parts: Lanes) -> Sequence[Lane]:
    lanes = [lane for part in parts for lane in listed(part)]
    if len(lanes) not in (1, at.signature.results[0].size):
        raise Unsupported("parts that do not fill the result")
    return lanes


def same_lanes(at: Scope, source: Lanes, *sizes: Lanes) -> Sequence[Lane]:
    """A change of shape alone, or a splat of a scalar."""
    return source


def _locate(layout: Layout, path: Sequence[int]) -> slice:
    """The lanes of the part that `path` leads to."""
    start = 0
    for index in path:
        if not 0 <= index < (len(layout.members) or layout.shape[0]):
            raise Unsupported("a position outside the composite")
        if layout.members:
            start += sum(member.size for member in layout.members[:index])
            layout = layout.members[index]
        else:
            layout = layout_of(layout.sort, layout.shape[1:] or None)
            start += index * layout.size
    return slice(start, start + layout.size)


def extract_part(key: str) -> Aggregate:
    """The part at the position that the property `key` lists. A dynamic one is unsupported."""

    def meaning(at: Scope, whole: Lanes, *dynamic: Lanes) -> Sequence[Lane]:
        part = _locate(whole.layout, listed_integers(at.properties.get(key)))
        return whole if whole.is_splat else whole[part]

    return Aggregate(meaning)


def insert_part(key: str, *, part_first: bool) -> Aggregate:
    def meaning(at: Scope, first: Lanes, second: Lanes, *dynamic: Lanes) -> Sequence[Lane]:
        part, whole = (first, second) if part_first else (second, first)
        lanes = listed(whole)
        lanes[_locate(whole.layout, listed_integers(at.properties.get(key)))] = listed(part)
        return lanes

    return Aggregate(meaning)


def shuffle(key: str) -> Aggregate:
    """The lanes of two vectors that the property `key` lists, in which -1 is poison."""

    def meaning(at: Scope, first: Lanes, second: Lanes) -> Sequence[Lane]:
        lanes = [*listed(first), *listed(second), Lane.of(None, at.sort)]
        chosen = listed_integers(at.properties.get(key))
        if not all(-1 <= index < len(lanes) - 1 for index in chosen):
            raise Unsupported("a position outside the vectors")
        return [lanes[index] for index in chosen]

    return Aggregate(meaning)


def position_in(layout: Layout, indices: Sequence[Lanes], *, signed: bool) -> tuple[Term, Term]:
    """The row-major position of scalar `indices`, and whether one is poison or out of bounds."""
    if len(indices) != len(layout.shape):
        raise Unsupported("the wrong number of indices")
    width = max([64, *(index.layout.sort.width for index in indices)])
    position, valid = constant(0, int_sort(width)), []
    for (lane, *_), extent in zip(indices, layout.shape, strict=True):
        index = lane.value.resize(width, signed=signed)
        valid.append(~lane.poison & index.ult(extent))
        position = position * extent + index
    return position, ~all_of(valid)


def replace_lane(whole: Lanes, position: Term, element: Lanes) -> Sequence[Lane]:
    return [select_lane(position.eq(i), element[0], lane) for i, lane in enumerate(listed(whole))]


def in_pairs(function: Callable[[Scope, Term, Term], Sequence[Term]]) -> Aggregate:
    """A struct whose two members are the two results of `function`, lane by lane."""

    def meaning(at: Scope, left: Lanes, right: Lanes) -> Sequence[Lane]:
        if len(left) != len(right):
            raise Unsupported("operands of different sizes")
        rows = [
            [Lane(value, x.poison | y.poison) for value in function(at, x.value, y.value)]
            for x, y in zip(listed(left), listed(right), strict=True)
        ]
        return [row[member] for member in (0, 1) for row in rows]

    return Aggregate(meaning)
