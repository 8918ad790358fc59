"""Globals that always hold their initial value: constant ones, and private unwritten ones."""

from __future__ import annotations

import math
from functools import cached_property

from xdsl.ir import Operation

from ....ir.attributes import attribute_type, dense_bits
from ....ir.models import AddressOf, Global
from ....ir.models.literals import literal_of
from ....ir.semantics import Unsupported
from ....ir.symbols import Symbols, references_of, visibility_of
from ...domains.constants import Constant
from .aliases import Aliases
from .contents import Content
from .locations import Kind, Location, UnderlyingObject


class FixedGlobals:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases, self._models = aliases, aliases.models
        self._definitions: dict[UnderlyingObject, Global | None] = {}

    def content(self, location: Location) -> Content | None:
        """What a load of `location` always gives, if it is of such a global."""
        underlying, type = location.underlying, location.path.type
        if underlying.kind is not Kind.GLOBAL or type is None:
            return None
        if underlying not in self._definitions:
            self._definitions[underlying] = self._fixed_definition(underlying)
        found, layout = self._definitions[underlying], self._models.layout(type)
        if found is None or found.initial is None or layout is None:
            return None
        buffer = self._models.buffer(found.type)
        if buffer is None:
            if found.element_type != type or location.offsets:
                return None
            try:
                return Content(
                    None, Constant(literal_of(self._models, found.initial, type), layout)
                )
            except Unsupported:
                return None
        lanes, shape = dense_bits(found.initial), buffer.shape
        written = getattr(attribute_type(found.initial), "element_type", None)
        if not lanes or shape is None or not (type == buffer.element_type == written):
            return None
        if len(lanes) == 1:
            return Content(None, Constant(lanes[0], layout))
        if not (location.is_fixed and underlying.is_plain and len(lanes) == math.prod(shape)):
            return None
        if len(shape) != len(location.offsets):
            return None
        position = 0
        for offset, extent in zip(location.offsets, shape, strict=True):
            if not 0 <= offset < extent:
                return None
            position = position * extent + offset
        return Content(None, Constant(lanes[position], layout))

    def _fixed_definition(self, underlying: UnderlyingObject) -> Global | None:
        op = underlying.origin
        assert isinstance(op, Operation)
        model = self._models.of(op)
        found = model and model.action and model.action(op)
        is_fixed = underlying.is_constant or self._is_never_written(underlying, op)
        return found if is_fixed and isinstance(found, Global) else None

    def _is_never_written(self, underlying: UnderlyingObject, op: Operation) -> bool:
        accesses = self._aliases.accesses
        written = (accesses[id(each)].writes for each in underlying.accesses)
        return (
            visibility_of(op) == "private"
            and id(op) in self._aliases.graph.node_of
            and underlying.is_contained
            and not any(location and location.underlying is underlying for location in written)
            and id(op) not in self._otherwise_named
        )

    @cached_property
    def _otherwise_named(self) -> set[int]:
        """By `id`, the symbols that an op may name other than to take an address that we follow."""
        symbols, accesses = Symbols(self._models), self._aliases.accesses
        named: set[int] = set()
        for node in self._aliases.graph.nodes():
            op, access = node.op, accesses.get(id(node.op))
            paths = references_of(op)
            if access is not None and isinstance(access.action, AddressOf):
                paths = [path for path in paths if path != access.action.symbol]
            named.update(id(each) for path in paths for each in symbols.candidates(op, path))
        return named
