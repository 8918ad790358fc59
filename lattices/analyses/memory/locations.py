"""Locations: the bytes of an underlying object that an access names, and how two of them lie.

What depends on the data layout is a tuple with an entry for each plausible one, or with one entry
if they agree. A conclusion is drawn only if it holds in all of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from xdsl.ir import Attribute, SSAValue

from .indices import NARROWEST
from .objects import UnderlyingObject
from .sums import Sum

_Item = TypeVar("_Item")
_WRAP = 1 << NARROWEST


def in_each_layout(*columns: Sequence[Any]) -> Iterable[tuple[Any, ...]]:
    count = max(map(len, columns))
    return zip(*(x if len(x) == count else (x[0],) * count for x in columns), strict=True)


def across(function: Callable[..., _Item], *columns: Sequence[Any]) -> tuple[_Item, ...]:
    """`function` of the entries for each layout."""
    if sum(map(len, columns)) == len(columns):
        return (function(*next(zip(*columns, strict=True))),)
    found = [function(*row) for row in in_each_layout(*columns)]
    return (found[0],) if found.count(found[0]) == len(found) else tuple(found)


class Span(NamedTuple):
    start: Sum
    """The bytes from the origin of the object."""
    size: int | None


Spans = tuple[Span, ...]


class AccessPath:
    """Its locations differ only by constant offsets, so any two are the same or are disjoint."""

    __slots__ = ("number", "underlying", "values")

    def __init__(
        self, number: int, underlying: UnderlyingObject, values: frozenset[SSAValue]
    ) -> None:
        self.number = number
        self.underlying = underlying
        self.values = values
        """The SSA values that say which memory this is."""


class Window(NamedTuple):
    """The elements that a memref names. Buffers with equal descriptors have the same one."""

    name: str
    is_injective: bool
    """Whether different indices surely name different elements."""


class Location:
    """One value in memory, a run of bytes, the elements of a buffer, or any part of an object."""

    def __init__(self, path: AccessPath, offsets: tuple[int, ...] = ()) -> None:
        self.path, self.offsets = path, offsets
        self.underlying = path.underlying
        self.spans: Spans | None = None
        """Its bytes, if they lie side by side."""
        self.type: Attribute | None = None
        """What is loaded or stored there, if it is one value."""
        # What follows is true only where the access runs, since it rests on indices in bounds.
        self.window: Window | None = None
        self.indices: tuple[Sum, ...] | None = None
        """Into `window`. None for all its elements."""
        self.bounds: Spans | None = None
        """Bytes that it lies within, whatever its indices."""
        self.has_dynamic_strides = False
        """Its offsets are indices, so only those in bounds are apart from others on its path."""

    @property
    def is_anywhere(self) -> bool:
        """Whether it stands for any part of its object."""
        return self.spans is None and self.window is None

    @property
    def is_fixed(self) -> bool:
        """Whether it is at constant offsets in its object."""
        return self.spans is not None and not any(span.start.terms for span in self.spans)

    @cached_property
    def bare(self) -> Location:
        """The same bytes, with nothing that rests on how they were named."""
        if self.spans is None or (self.window is None and self.bounds is None):
            return self
        other = copy(self)
        other.window = other.indices = other.bounds = None
        return other

    def __str__(self) -> str:
        if self.window is not None:
            shown = "*" if self.indices is None else ", ".join(map(str, self.indices))
            return f"{self.window.name}[{shown}]"
        if self.spans is None:
            return f"{self.underlying}[*]"
        start = self.spans[0].start
        return f"{self.underlying}[{f'byte {start}' if any(start) else ''}]"


def _are_apart(first: Spans | None, second: Spans | None) -> bool:
    if first is None or second is None:
        return False
    for (start, size), (other_start, other_size) in in_each_layout(first, second):
        if size is None or other_size is None:
            return False
        distance = other_start.minus(start)
        period = distance.alignment(_WRAP)
        if size and other_size and not size <= distance.constant % period <= period - other_size:
            return False
    return True


def are_disjoint(a: Location, b: Location) -> bool:
    """Whether two locations of one object surely share no byte."""
    if a.path is b.path:
        return a.offsets != b.offsets
    if _are_apart(a.spans, b.spans):
        return True
    if a.window is b.window and a.window and a.window.is_injective and a.indices and b.indices:
        distances = map(Sum.minus, a.indices, b.indices)
        if any(x.constant % x.alignment(_WRAP) for x in distances):
            return True
    return (
        _are_apart(a.bounds, b.bounds)
        or _are_apart(a.bounds, b.spans)
        or _are_apart(a.spans, b.bounds)
    )


def needs_bounds(a: Location, b: Location) -> bool:
    """Whether two disjoint locations might overlap, were the first one's indices out of bounds."""
    is_apart = _are_apart(a.spans, b.spans) or _are_apart(a.spans, b.bounds)
    return a.type is not None and not is_apart


def are_same(a: Location, b: Location) -> bool:
    """Whether two locations of one object are surely the same bytes."""
    if a.is_anywhere or b.is_anywhere:
        return False
    if a.path is b.path:
        return a.offsets == b.offsets
    if a.spans is None or a.spans != b.spans:
        return False
    return a.spans[0].size is not None or (a.type is not None and a.type == b.type)


def offsets_in(outer: Spans | None, inner: Spans | None) -> tuple[int, ...] | None:
    """How far into `outer` the other begins, if it surely lies within it at a constant offset."""
    if outer is None or inner is None:
        return None
    found: list[int] = []
    for (start, size), (inner_start, inner_size) in in_each_layout(outer, inner):
        offset = inner_start.constant - start.constant
        if size is None or inner_size is None or start.terms != inner_start.terms:
            return None
        if not 0 <= offset <= size - inner_size:
            return None
        found.append(offset)
    return tuple(found)


def covers(outer: Location, inner: Location) -> bool:
    """Whether each byte of `inner` is surely one of `outer`, a location of the same object."""
    if outer.is_anywhere or are_same(outer, inner):
        return True
    if outer.window is not None and outer.window is inner.window and outer.indices is None:
        return True
    if offsets_in(outer.spans, inner.spans) or offsets_in(outer.spans, inner.bounds):
        return True
    sizes = outer.underlying.sizes
    return bool(sizes and offsets_in(outer.spans, tuple(Span(Sum(0), size) for size in sizes)))
