"""From buffers to locations: the descriptor of each buffer within its object, as sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.algebra import Term, constant, substitute
from ....ir.memory import DataLayout, Descriptor, Strided, strided_of, trace_view
from ....ir.memory.types import element_size_of
from ....ir.models import Expression, Models, View
from ...domains.combinators import show_item
from .indices import NARROWEST, Indices, sum_of
from .locations import AccessPath, Location, Span, Spans, Window, across, in_each_layout
from .objects import UnderlyingObject
from .sums import ONE, ZERO, Atom, Sum

_FAR = 1 << (NARROWEST - 2)
"""Offsets that are smaller than this differ on every target."""
_MAX_TERMS = 64
"""Sizes whose product would have more are taken as unknown numbers."""


class Fields(NamedTuple):
    """Those of a `Descriptor`."""

    terms: tuple[Sum, ...]
    element_size: int

    @property
    def sizes(self) -> tuple[Sum, ...]:
        return self.terms[2 : 1 + len(self.terms) // 2]

    @property
    def strides(self) -> tuple[Sum, ...]:
        return self.terms[1 + len(self.terms) // 2 :]

    def address(self, indices: Sequence[Sum] = ()) -> Sum:
        sums: Any = self.terms, indices
        return cast(Sum, Descriptor.of_terms(sums[0], self.element_size).address(sums[1]))

    def bounds(self, indices: Sequence[Sum | None]) -> Span:
        """The bytes that are reached as each index that is None runs through its dimension."""
        low = high = 0
        for index, size, stride in zip(indices, self.sizes, self.strides, strict=True):
            if index is None:
                if size.terms or stride.terms or size.constant <= 0:
                    return Span(ZERO, None)
                reach = (size.constant - 1) * stride.constant
                low, high = low + min(reach, 0), high + max(reach, 0)
        start = self.address([index or ZERO for index in indices])
        return Span(start.plus(Sum(low), self.element_size), (high - low + 1) * self.element_size)

    @property
    def is_row_major(self) -> bool:
        dense = ONE
        for size, stride in zip(self.sizes[::-1], self.strides[::-1], strict=True):
            if size != ONE and stride != dense:
                return False
            dense = dense.times(size)
        return True

    @property
    def is_injective(self) -> bool:
        if any(x.terms for x in (*self.sizes, *self.strides)):
            return self.is_row_major
        reach = 0
        steps = zip(self.strides, self.sizes, strict=True)
        for stride, size in sorted((abs(x.constant), n.constant) for x, n in steps):
            if size > 1 and stride <= reach:
                return False
            reach += stride * max(size - 1, 0)
        return True


def _row_major(sizes: Sequence[Sum]) -> list[Sum]:
    strides = [ONE]
    for size in sizes[:0:-1]:
        strides.append(strides[-1].times(size))
    return strides[: len(sizes)][::-1]


class Place:
    """Where a buffer lies."""

    def __init__(
        self, underlying: UnderlyingObject, buffer: SSAValue, fields: tuple[Fields, ...] | None
    ) -> None:
        self.underlying, self.buffer = underlying, buffer
        self.fields = fields
        """None if the buffer is unranked or not strided."""
        self.is_pointer = self.is_origin = False

    @cached_property
    def values(self) -> frozenset[SSAValue]:
        if self.fields is None:
            return frozenset((self.buffer,))
        return _values(term for each in self.fields for term in each.terms)

    @cached_property
    def window(self) -> Window | None:
        if self.is_pointer:
            return None
        name = str(self.underlying) if self.is_origin else show_item(self.buffer)
        return Window(name, bool(self.fields and all(x.is_injective for x in self.fields)))


def _values(sums: Iterable[Sum]) -> frozenset[SSAValue]:
    return frozenset(value for each in sums if each.terms for value in each.values())


class Places:
    """Makes each place and each location once."""

    def __init__(self, models: Models, layouts: Sequence[DataLayout], indices: Indices) -> None:
        self._models, self.layouts, self._indices = models, layouts, indices
        self._memos: dict[Hashable, Any] = {}
        self._paths: dict[Hashable, AccessPath] = {}
        self._types: dict[Attribute, int] = {}

    def _once(self, key: Hashable, make: Callable[..., Any], *arguments: Any) -> Any:
        if key not in self._memos:
            self._memos[key] = make(*arguments), arguments
        return self._memos[key][0]

    def _type(self, type: Attribute) -> tuple[int, Strided | None, tuple[int, ...], bool]:
        """Its number, and as a buffer's type its static fields, its element's sizes, and whether
        it is a pointer."""

        def describe(type: Attribute) -> Any:
            buffer = self._models.buffer(type)
            return (
                self._types.setdefault(type, len(self._types)),
                strided_of(self._models, type),
                across(lambda layout: element_size_of(layout, type), self.layouts),
                buffer is None or buffer.pointee is not None,
            )

        return self._once(id(type), describe, type)

    def sizes_of(self, type: Attribute) -> tuple[tuple[int, int] | None, ...]:
        """The bytes that a value takes, without and with its padding."""

        def sizes(type: Attribute, layout: DataLayout) -> tuple[int, int] | None:
            found = layout.placement(type)
            return (found.stored, found.size) if found and found.stored else None

        return self._once(("sizes", id(type)), across, partial(sizes, type), self.layouts)

    def origin(
        self, underlying: UnderlyingObject, buffer: SSAValue, sizes: Sequence[SSAValue] = ()
    ) -> Place:
        """That of the buffer from which offsets in an object are counted."""
        given = [*map(self._indices.bounded, sizes)]
        if math.prod(len(size.terms) + bool(size.constant) or 1 for size in given) > _MAX_TERMS:
            given = []
        place = self._unknown(underlying, buffer, ZERO, given)
        place.is_origin = True
        return place

    def somewhere(self, underlying: UnderlyingObject, buffer: SSAValue) -> Place:
        """That of a view which is not understood."""
        return self._unknown(underlying, buffer, None, [])

    def reshaped(self, source: Place, buffer: SSAValue) -> Place:
        """That of `buffer`, which has the elements of `source` at other sizes."""
        place = self.somewhere(source.underlying, buffer)
        if not (source.fields and place.fields):
            return place

        def moved(old: Fields, new: Fields) -> Fields:
            return new._replace(terms=(old.address(), *new.terms[1:]))

        is_from_start = source.fields[0].terms[1] == ZERO == place.fields[0].terms[1]
        fields = across(moved, source.fields, place.fields)
        return self._place(source.underlying, buffer, fields) if is_from_start else place

    def _unknown(
        self, underlying: UnderlyingObject, buffer: SSAValue, base: Sum | None, given: list[Sum]
    ) -> Place:
        _, strided, element_sizes, _ = self._type(buffer.type)
        if strided is None:
            return self._place(underlying, buffer, None)

        def field(static: int | None, *name: object) -> Sum:
            if static is None:
                return self._indices.atom((id(buffer), *name), (buffer,))
            return Sum(static)

        sizes = [
            given.pop(0) if size is None and given else field(size, "size", dimension)
            for dimension, size in enumerate(strided.sizes)
        ]
        strides = [field(x, "stride", dimension) for dimension, x in enumerate(strided.strides)]
        terms = (
            base or field(None, "base"),
            field(strided.offset, "offset"),
            *sizes,
            *(_row_major(sizes) if strided.is_row_major else strides),
        )
        return self._place(underlying, buffer, tuple(Fields(terms, x) for x in element_sizes))

    def _place(
        self, underlying: UnderlyingObject, buffer: SSAValue, fields: tuple[Fields, ...] | None
    ) -> Place:
        is_pointer = self._type(buffer.type)[3]
        element = None if is_pointer else self._type(self._element_type(buffer))[0]
        key = (underlying, fields or id(buffer), element)
        place = self._once(key, Place, underlying, buffer, fields)
        place.is_pointer = is_pointer
        return place

    def _element_type(self, buffer: SSAValue) -> Attribute:
        found = self._models.buffer(buffer.type)
        assert found is not None
        return found.element_type

    def view(self, source: Place, op: Operation, view: View) -> Place:
        result, fields = op.results[0], source.fields
        _, claimed, element_sizes, is_pointer = self._type(result.type)
        is_alike = fields and fields[0].element_size == element_sizes[0]
        if view.is_cast and is_pointer == source.is_pointer:
            if fields is None and claimed is None:
                return source
            if fields and is_alike and (not claimed or len(claimed.sizes) == len(fields[0].sizes)):
                return source
        found = fields and self._keeps_sizes(view.buffer, result) and self._mapped(fields, op, view)
        if not found:
            return self.somewhere(source.underlying, result)
        return self._place(source.underlying, result, found)

    def _keeps_sizes(self, source: SSAValue, result: SSAValue) -> bool:
        """False where elements of no known size would be compared with others."""
        before, after = (self._models.buffer(x.type) for x in (source, result))
        if not (before and after) or after.pointee or before.element_type == after.element_type:
            return True
        return all(self.sizes_of(x.element_type)[0] for x in (before, after))

    def _mapped(
        self, fields: tuple[Fields, ...], op: Operation, view: View
    ) -> tuple[Fields, ...] | None:
        traces = self._traces(op, view, len(fields[0].sizes))
        if traces is None:
            return None
        values = view.mapping.inputs if view.mapping else view.indices
        is_pointer = self._type(view.buffer.type)[3]
        read = self._indices.exact if is_pointer and view.mapping else self._indices.bounded
        inputs = tuple(map(read, values))
        found = across(lambda trace, source: trace.apply(source, inputs), traces, fields)
        if None in found:
            return None
        further = {each[1] for each in found if each}
        for value, number in zip(op.results[1:], further.pop() if len(further) == 1 else ()):  # noqa: B905
            self._indices.define(value, number)
        return across(lambda each: each[0], found)

    def _traces(self, op: Operation, view: View, rank: int) -> tuple[_Trace, ...] | None:
        def trace(layout: DataLayout) -> _Trace | None:
            found = trace_view(layout, op, view, rank)
            if found is None:
                return None
            variables = tuple(lane.value for lane in found.formula.inputs[1:])
            return _Trace(variables, tuple(found.formula.outputs), found.rank, found.element_size)

        def traces() -> Any:
            found = across(trace, self.layouts)
            return None if None in found else found

        models = self._models
        function, inputs, arguments = view.mapping or Expression(
            None,  # pyright: ignore[reportArgumentType]
            view.indices,
            tuple(map(models.constant_bits, view.indices)),
        )
        types = [x.type for x in (view.buffer, *inputs, *op.results)]
        key = (_Trace, *self.layouts, function, arguments, rank, *map(id, types))
        return models.remembered(key, traces, types)

    def _location(
        self,
        underlying: UnderlyingObject,
        key: Hashable,
        values: frozenset[SSAValue],
        offsets: tuple[int, ...] = (),
    ) -> Location:
        if isinstance(underlying.origin, SSAValue):
            values |= {underlying.origin}
        key = (underlying, key, values)
        if key not in self._paths:
            self._paths[key] = AccessPath(len(self._paths), underlying, values)
        return Location(self._paths[key], offsets)

    def anywhere(self, underlying: UnderlyingObject) -> Location:
        return self._once(underlying, self._location, underlying, None, frozenset())

    def run(self, underlying: UnderlyingObject, spans: Spans) -> Location:
        """These bytes."""

        def make() -> Location:
            location = self._location(underlying, spans, _values(x.start for x in spans))
            location.spans = spans
            return location

        return self._once((underlying, "run", spans), make)

    def widened(self, location: Location, varies: Callable[[SSAValue], bool]) -> Location:
        """A location that has all that this one names, however some values vary."""
        if not any(map(varies, location.path.values)):
            return location
        bounds = location.bounds
        if bounds and bounds[0].size and not any(map(varies, _values(x.start for x in bounds))):
            return self.run(location.underlying, bounds)
        return self.anywhere(location.underlying)

    def bytes_at(self, place: Place, length: SSAValue | int) -> Location:
        size = length if isinstance(length, int) else self._indices.bits(length)
        if place.fields is None or size is None or size < 0:
            return self.anywhere(place.underlying)
        return self.run(place.underlying, across(lambda x: Span(x.address(), size), place.fields))

    def elements(self, place: Place) -> Location:
        """All that a memref names. From a pointer, any part of its object can be reached."""
        if place.is_pointer:
            return self.anywhere(place.underlying)

        def make() -> Location:
            location = self._location(place.underlying, place, place.values)
            location.window = place.window
            if place.fields:
                location.bounds = across(lambda x: x.bounds([None] * len(x.sizes)), place.fields)
                sizes = self.sizes_of(self._element_type(place.buffer))
                is_padded = any(size and size[0] != size[1] for size in sizes)
                is_dense = all(x.is_row_major for x in place.fields) and not is_padded
                if is_dense and location.bounds[0].size:
                    location.spans = location.bounds
            return location

        return self._once(place, make)

    def cell(self, place: Place, indices: tuple[Sum, ...] | None, type: Attribute) -> Location:
        """The value of `type` at `indices`."""
        if indices is None or (place.fields and len(indices) != len(place.fields[0].sizes)):
            return self.anywhere(place.underlying)
        key = (place, indices, self._type(type)[0])
        return self._once(key, self._cell, place, indices, type)

    def _cell(self, place: Place, indices: tuple[Sum, ...], type: Attribute) -> Location:
        fields, window = place.fields, place.window
        values, sizes = place.values | _values(indices), self.sizes_of(type)
        buffer = None if place.is_pointer else self._models.buffer(place.buffer.type)
        if buffer and buffer.element_type != type:
            window = None
        elif buffer and fields and None in sizes:
            sizes = across(lambda x: (x.element_size,) * 2, fields)
        if fields is None:
            location = self._location(place.underlying, (place, indices, type), values)
            location.type, location.window, location.indices = type, window, indices
            return location
        starts = across(lambda x: x.address(indices), fields)
        offsets = tuple(index.constant for index in indices)
        is_dynamic = any(stride.terms for stride in fields[0].strides)
        if window and window.is_injective and is_dynamic and max(map(abs, offsets)) < _FAR:
            key = (place, *(index.terms for index in indices))
            location = self._location(place.underlying, key, values, offsets)
            location.spans, location.type = across(_span, starts, sizes), type
            location.has_dynamic_strides = True
        else:
            location = self._value_at(place.underlying, starts, sizes, type, values)
        if window:
            location.window, location.indices = window, indices
            if starts[0].terms:
                fixed = [None if index.terms else index for index in indices]
                location.bounds = across(lambda x: x.bounds(fixed), fields)
        return location

    def _value_at(
        self,
        underlying: UnderlyingObject,
        starts: tuple[Sum, ...],
        sizes: tuple[tuple[int, int] | None, ...],
        type: Attribute,
        values: frozenset[SSAValue],
    ) -> Location:
        """Its path is that of the values which would be in one array with it."""
        position = 0
        if sizes[0] and None not in sizes and abs(starts[0].constant) < _FAR:
            position = starts[0].constant // sizes[0][1]
        rows = in_each_layout(starts, sizes)
        first = [(x.terms, x.constant - position * (size[1] if size else 0)) for x, size in rows]
        location = self._location(underlying, (self._type(type)[0], *first), values, (position,))
        location.spans, location.type = across(_span, starts, sizes), type
        return location

    def moved(
        self, location: Location, underlying: UnderlyingObject, starts: tuple[Sum, ...]
    ) -> Location:
        """What has the size and the type of `location`, and begins at `starts` in an object."""
        type, spans = location.type, location.spans
        assert spans is not None
        if type is None:
            return self.run(underlying, across(lambda x, y: Span(x, y.size), starts, spans))
        arguments = (underlying, starts, self.sizes_of(type), type, _values(starts))
        return self._once((underlying, starts, self._type(type)[0]), self._value_at, *arguments)

    def given(self, location: Location, number_of: Callable[[Atom], int | None]) -> Location | None:
        """The same location, named with the numbers that some atoms are. None if none is known."""
        if location.spans is None:
            return None
        starts = across(lambda span: span.start.given(number_of), location.spans)
        is_new = starts[0] != location.spans[0].start
        return self.moved(location, location.underlying, starts) if is_new else None


def _span(start: Sum, sizes: tuple[int, int] | None) -> Span:
    return Span(start, sizes and sizes[0])


class _Trace(NamedTuple):
    """A view in one layout, without its UB and its poison."""

    variables: tuple[Term, ...]
    outputs: tuple[Term, ...]
    rank: int
    element_size: int

    def apply(self, source: Fields, inputs: Sequence[Sum]) -> tuple[Fields, tuple[Sum, ...]] | None:
        """The result's fields, and the further results."""
        given = dict(zip(self.variables, (*source.terms, *inputs), strict=True))

        def leaf(term: Term) -> Sum | None:
            if term in given:
                return given[term]
            known = {x: constant(y.constant, x.sort) for x, y in given.items() if not y.terms}
            (term,) = substitute([term], known)
            return None if term.bits is None else sum_of(term, NARROWEST, leaf)

        found: list[Any] = [sum_of(output, NARROWEST, leaf) for output in self.outputs]
        if None in found:
            return None
        count = 2 + 2 * self.rank
        return Fields(tuple(found[:count]), self.element_size), tuple(found[count:])
