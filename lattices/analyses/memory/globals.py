"""Globals that always hold their initial value: constant ones, and private unwritten ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue

from ....dataflow import Facts
from ....dataflow.graph import FlowGraph
from ....ir.adapter.nodes import operands_of
from ....ir.attributes import attribute_type
from ....ir.models import AddressOf, Global, Models
from ....ir.models.literals import dense_lanes, literal_of
from ....ir.models.parts import Insert, Repeated, Zero, members_of
from ....ir.semantics import Unsupported
from ....ir.symbols import visibility_of
from ...domains.constants import Constant
from .aliases import Aliases, FunctionAliases
from .cells import Content
from .images import Image, image_of
from .locations import Location, across
from .objects import Kind, UnderlyingObject
from .places import Places
from .reading import read_image


class FixedGlobals:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases, self._models = aliases, aliases.calls.models
        self._definitions: dict[Operation, Global | None] = {}
        self._chains: dict[int, tuple[dict[tuple[int, ...], tuple[int, SSAValue]], SSAValue]] = {}

    def content(self, location: Location) -> Content | None:
        """What a load of `location` always gives, if it is of such a global."""
        underlying, type, spans = location.underlying, location.type, location.spans
        if underlying.kind is not Kind.GLOBAL or type is None or spans is None:
            return None
        found, layout = self.definition(underlying), self._models.layout(type)
        places = self._aliases.of(underlying.graph).places
        if found is None or layout is None:
            return None
        starts = across(lambda span: span.start.number, spans)
        if found.initial is not None and found.element_type == type and starts == (0,):
            try:
                return Content(
                    None, Constant(literal_of(self._models, found.initial, type), layout)
                )
            except Unsupported:
                return None
        buffer = self._models.buffer(found.type)
        if buffer is not None:
            return self._of_buffer(found, places, location) if buffer.is_plain else None
        if found.element_type is None:
            return None
        whole = found.contents if found.initial is None else found.initial
        image = Image(found.element_type, lambda at, _: self._bits(whole, found.element_type, at))
        return None if None in starts else read_image(places, image, starts, location)

    def _of_buffer(self, found: Global, places: Places, location: Location) -> Content | None:
        """The elements of a memref lie as those of an array do."""
        models, type = self._models, location.type
        buffer = models.buffer(found.type)
        assert buffer is not None and location.spans is not None and type is not None
        element, initial = models.layout(buffer.element_type), found.initial
        if element is None or initial is None:
            return None
        lanes = dense_lanes(initial, element.sort)
        written = getattr(attribute_type(initial), "element_type", None)
        if not lanes or buffer.shape is None or written != buffer.element_type:
            return None
        sizes, count = places.sizes_of(buffer.element_type), math.prod(buffer.shape)
        if None in sizes or len(lanes) not in (1, count):
            return None

        def position(span: Any, size: tuple[int, int]) -> tuple[int, int] | None:
            start = span.start
            if len(lanes) == 1 and start.alignment(1 << 16) % size[1] == 0:
                return 0, start.constant % size[1]
            is_inside = not start.terms and 0 <= start.constant < count * size[1]
            return divmod(start.constant, size[1]) if is_inside else None

        (first, *others) = across(position, location.spans, sizes)
        if first is None or others:
            return None
        image = image_of(buffer.element_type, lanes[first[0] if len(lanes) > 1 else 0])
        return read_image(places, image, first[1:], location)

    def _bits(self, whole: Any, type: Any, path: Sequence[int]) -> int | None:
        """Those of one scalar of an initial value."""
        models = self._models
        if isinstance(whole, Region):
            last = whole.first_block.last_op if whole.first_block else None
            if last is None or whole.first_block is not whole.last_block or not operands_of(last):
                return None
            value, path = self._member(operands_of(last)[0], tuple(path))
            model = models.of(value.op) if isinstance(value, OpResult) else None
            if model is None or not isinstance(value, OpResult):
                return None
            if model.part and isinstance(model.part(value.op), Zero):
                return 0
            try:
                whole, type = model.constant and model.constant(value.op), value.type
            except Unsupported:
                return None
        return None if whole is None else _bits_in(models, whole, type, path)

    def _member(self, value: SSAValue, path: tuple[int, ...]) -> tuple[SSAValue, tuple[int, ...]]:
        """The value that gives the scalar at `path` of another, and its path there."""
        while path:
            inserted, base = self._chain(value)
            prefixes = (path[:length] for length in range(1, len(path) + 1))
            found = [(*inserted[prefix], len(prefix)) for prefix in prefixes if prefix in inserted]
            if not found:
                return base, path
            _, value, length = min(found, key=lambda each: each[0])
            path = path[length:]
        return value, path

    def _chain(
        self, value: SSAValue
    ) -> tuple[dict[tuple[int, ...], tuple[int, SSAValue]], SSAValue]:
        """By path, the last member that was inserted there and how long ago; and into what."""
        if (key := id(value)) not in self._chains:
            inserted: dict[Any, tuple[int, SSAValue]] = {}
            seen: set[int] = set()
            while isinstance(value, OpResult) and id(value) not in seen:
                seen.add(id(value))
                model = self._models.of(value.op)
                part = model and model.part and model.part(value.op)
                if not isinstance(part, Insert) or not all(type(x) is int for x in part.path):
                    break
                inserted.setdefault(part.path, (len(seen), part.member))
                value = part.whole
            self._chains[key] = inserted, value
        return self._chains[key]

    def by_function(self) -> Facts[Any]:
        """For each function, all that the answers about its globals rest on."""
        aliases, top = self._aliases, self._aliases.calls.top

        def basis(graph: FlowGraph) -> list[object]:
            objects = aliases.of(graph).derived(_named_globals) if graph.references else ()
            # A region that gives an initial value is part of what lies outside functions.
            return [(x, x and x.contents and top) for x in map(self.definition, objects)]

        return Facts(aliases.analysis, aliases.manager, {x: basis(x) for x in aliases.calls.graphs})

    def definition(self, underlying: UnderlyingObject) -> Global | None:
        """That of a global which always holds its initial value."""
        op = underlying.origin
        assert isinstance(op, Operation)
        if op not in self._definitions:
            found = self._models.action(op)
            is_fixed = isinstance(found, Global) and (
                found.is_constant or self._is_unwritten(op, found)
            )
            self._definitions[op] = found if is_fixed and isinstance(found, Global) else None
        return self._definitions[op]

    def _is_unwritten(self, op: Operation, found: Global) -> bool:
        is_hidden = found.is_internal or visibility_of(op) == "private"
        return is_hidden and op in self._aliases.calls and op not in self._maybe_written

    @cached_property
    def _maybe_written(self) -> set[Operation]:
        found: set[Operation] = set()
        for graph in self._aliases.calls.graphs:
            if graph.references:
                found.update(self._aliases.of(graph).derived(_maybe_written))
        return found


def _named_globals(aliases: FunctionAliases) -> list[UnderlyingObject]:
    return [each for each in aliases.objects if each.kind is Kind.GLOBAL and each.accesses]


def _maybe_written(aliases: FunctionAliases) -> set[Operation]:
    """The symbols that a function writes, lets escape, or names other than to take an address that
    we follow."""
    accesses, found = aliases.accesses, set[Operation]()
    for op, path in aliases.graph.references:
        action = access.action if (access := accesses.get(id(op))) else None
        if not (isinstance(action, AddressOf) and path == action.symbol):
            found.update(aliases.symbols.candidates(op, path))
    for underlying in aliases.objects:
        if isinstance(underlying.origin, Operation):
            written = (x for each in underlying.accesses for x in accesses[id(each)].writes)
            if not underlying.is_contained or any(x.underlying is underlying for x in written):
                found.add(underlying.origin)
    return found


def _bits_in(models: Models, whole: Any, type: Attribute, path: Sequence[int]) -> int | None:
    """The scalar at `path` in a string, in dense elements, or in a scalar's attribute."""
    place, count = 0, 1
    for index in path:
        members = members_of(models, type)
        if not isinstance(members, Repeated):
            return None
        place, count, type = place * len(members) + index, count * len(members), members[index]
    layout = models.layout(type)
    if layout is None or not layout.is_scalar:
        return None
    if isinstance(whole, bytes):
        return whole[place] if len(whole) == count and layout.sort.width == 8 else None
    if not path:
        with suppress(Unsupported):
            literal = literal_of(models, whole, type)
            return literal if isinstance(literal, int) else None
        return None
    lanes = dense_lanes(whole, layout.sort)
    if not lanes or getattr(attribute_type(whole), "element_type", None) != type:
        return None
    return lanes[0] if len(lanes) == 1 else lanes[place] if len(lanes) == count else None
