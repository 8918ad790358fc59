"""Symbols: which op a name means, seen from some other op."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from xdsl.ir import Operation

from .adapter.nodes import blocks_of, get_property, ops_of
from .attributes import symbol_references
from .models import Models, string_of


def symbol_name(op: Operation) -> str | None:
    return string_of(get_property(op, "sym_name"))


def visibility_of(op: Operation) -> Literal["public", "nested", "private"]:
    written = string_of(get_property(op, "sym_visibility"))
    return written if written == "nested" or written == "private" else "public"


def is_hidden_function(op: Operation, root: Operation, models: Models) -> bool:
    """Whether `op` is a function that nothing outside `root` can name."""
    model = models.of(op) if op.regions and op is not root else None
    if model is None or model.function is None or (table := op.parent_op()) is None:
        return False
    return hides(table, model.function(op).visibility, root, models)


def hides(table: Operation, visibility: str, root: Operation, models: Models) -> bool:
    """Whether nothing outside `root` can name a symbol of this visibility in `table`."""
    around = models.of(table)
    is_whole_program = visibility == "nested" and root.parent is None and symbol_name(root) is None
    is_hidden = visibility == "private" or is_whole_program
    return is_hidden and around is not None and around.symbol_table


def references_of(op: Operation) -> list[tuple[str, ...]]:
    """Every symbol that the op's properties and attributes name."""
    paths: list[tuple[str, ...]] = []
    for attribute in (*op.properties.values(), *op.attributes.values()):
        paths += symbol_references(attribute)
    return paths


class Symbols:
    """Looks symbols up, indexing each table once. It does not follow later edits.

    An op with no model may or may not be a symbol table, so under one a name can have several
    candidates.
    """

    def __init__(self, models: Models) -> None:
        self._models = models
        self._tables: dict[int, tuple[Operation, dict[str, Operation]]] = {}
        self._scopes: dict[int, tuple[Operation, Sequence[Operation]]] = {}

    def members(self, table: Operation) -> dict[str, Operation]:
        """The symbols directly inside `table`."""
        if id(table) not in self._tables:
            named = (
                (symbol_name(op), op)
                for region in table.regions
                for block in blocks_of(region)
                for op in ops_of(block)
            )
            self._tables[id(table)] = table, {name: op for name, op in named if name is not None}
        return self._tables[id(table)][1]

    def _scope(self, op: Operation | None) -> Sequence[Operation]:
        """The possible tables from `op` outwards, up to the first that surely is one."""
        unindexed: list[Operation] = []
        while op is not None and id(op) not in self._scopes:
            unindexed.append(op)
            op = op.parent_op()
        tables = () if op is None else self._scopes[id(op)][1]
        for inner in reversed(unindexed):
            model = self._models.of(inner)
            if model is None:
                tables = (inner, *tables) if self.members(inner) else tables
            elif model.symbol_table:
                tables = (inner,)
            self._scopes[id(inner)] = inner, tables
        return tables

    def _follow(self, tables: Iterable[Operation], path: Sequence[str]) -> Iterator[Operation]:
        for table in tables:
            found: Operation | None = table
            for name in path:
                found = None if found is None else self.members(found).get(name)
            if found is not None:
                yield found

    def resolve(self, user: Operation, path: Sequence[str]) -> Operation | None:
        """The op that `path` surely means in `user`."""
        found = list(self._follow(self._scope(user.parent_op()), path))
        return found[0] if len(found) == 1 else None

    def candidates(self, user: Operation, path: Sequence[str]) -> list[Operation]:
        """Every op that `path` may mean in an attribute of `user`, which may be a table itself."""
        tables = [*self._scope(user.parent_op()), *([user] if user.regions else [])]
        return list(self._follow(tables, path))
