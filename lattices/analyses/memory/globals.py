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
from ..constant import Constant
from .aliases import Aliases
from .cells import Cell, Kind, Root
from .contents import Content


class FixedGlobals:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases, self._models = aliases, aliases.models
        self._definitions: dict[Root, Global | None] = {}

    def content(self, cell: Cell) -> Content | None:
        """What a load of `cell` always gives, if it is of such a global."""
        root, type = cell.root, cell.family.type
        if root.kind is not Kind.GLOBAL or type is None:
            return None
        if root not in self._definitions:
            self._definitions[root] = self._fixed_definition(root)
        found, layout = self._definitions[root], self._models.layout(type)
        if found is None or found.initial is None or layout is None:
            return None
        buffer = self._models.buffer(found.type)
        if buffer is None:
            if found.element_type != type or cell.offsets:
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
        if not (cell.is_fixed and root.is_plain and len(lanes) == math.prod(shape)):
            return None
        if len(shape) != len(cell.offsets):
            return None
        position = 0
        for offset, extent in zip(cell.offsets, shape, strict=True):
            if not 0 <= offset < extent:
                return None
            position = position * extent + offset
        return Content(None, Constant(lanes[position], layout))

    def _fixed_definition(self, root: Root) -> Global | None:
        op = root.origin
        assert isinstance(op, Operation)
        model = self._models.of(op)
        found = model and model.action and model.action(op)
        is_fixed = root.is_constant or self._is_never_written(root, op)
        return found if is_fixed and isinstance(found, Global) else None

    def _is_never_written(self, root: Root, op: Operation) -> bool:
        accesses = self._aliases.accesses
        written = (accesses[id(each)].writes for each in root.accesses)
        return (
            visibility_of(op) == "private"
            and id(op) in self._aliases.graph.node_of
            and root.is_contained
            and not any(cell and cell.root is root for cell in written)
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
