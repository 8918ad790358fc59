"""Noticing edits that did not go through the editor, as those through xDSL's own API do not."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from operator import attrgetter, is_

from xdsl.ir import Block, Operation, Region

from .adapter.nodes import block_fields, blocks_of, op_fields, ops_of, region_fields, type_of
from .models import Models
from .revision import Changes

_flat = chain.from_iterable
_named = attrgetter("properties", "attributes")


class Imprint:
    """Every object that an analysis could read of the IR, function by function."""

    def __init__(self, root: Operation, models: Models) -> None:
        self._root, self._models = root, models
        self._take()

    def _take(self) -> None:
        self._bodies = [_Body(None, [self._root], self._models)]
        for body in self._bodies:
            self._bodies += [_Body(function, [], self._models) for function in body.functions]

    def update(self) -> Changes | None:
        """Follow the IR, and say where it has changed, or None if not only inside functions."""
        changes = Changes(set(), set())
        for position, body in enumerate(self._bodies):
            if body.is_intact():
                continue
            function = None if body.functions else body.function
            new = function and _Body(function, [], self._models)
            if function is None or new is None or new.functions:
                self._take()
                return None
            self._bodies[position] = new
            changes.places.add(function.regions[0])
        return changes


class _Body:
    """What is in one function, or outside all, but not in the functions there.

    An edit changes a field of something that was there before, so checking needs no walk.
    """

    def __init__(self, function: Operation | None, ops: list[Operation], models: Models) -> None:
        self.function, self.functions = function, list[Operation]()
        self._ops, self._regions, self._blocks = ops, list[Region](), list[Block]()
        if function is not None:
            self._open(function)
        for op in ops:
            if op.regions and (model := models.of(op)) and model.function:
                self.functions.append(op)
            elif op.regions:
                self._open(op)
        self._values = [*_flat(op.results for op in ops), *_flat(x.args for x in self._blocks)]
        self._tables = list(_flat(map(_named, ops)))
        self._sizes = list(map(len, self._tables))
        self._filled = list(filter(None, self._tables))
        self._seen = list(self._fields())

    def _open(self, op: Operation) -> None:
        self._regions += op.regions
        for block in _flat(map(blocks_of, op.regions)):
            self._blocks.append(block)
            self._ops += ops_of(block)

    def _fields(self) -> Iterator[object]:
        """Attributes, types and the sequences in these fields are immutable."""
        return chain(
            _flat(map(op_fields, self._ops)),
            _flat(map(block_fields, self._blocks)),
            _flat(map(region_fields, self._regions)),
            map(type_of, self._values),
            _flat(self._filled),
            _flat(map(dict.values, self._filled)),
        )

    def is_intact(self) -> bool:
        # Equality would take 0.0 for -0.0.
        is_same_size = list(map(len, self._tables)) == self._sizes
        return is_same_size and all(map(is_, self._fields(), self._seen))
