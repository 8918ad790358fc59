"""Where things were in the user's file, and what the user called them.

Each op and block argument that we read gets a location object of its own, which also notes its
source and offset. A position therefore follows its location through clones and rewrites.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import FileLineColLoc, StringAttr, UnknownLoc
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ..adapter.links import set_name_hint
from ..adapter.nodes import get_property, op_name
from ..attributes.opaque import Alias
from ..attributes.scanner import Source
from ..errors import Position

note = object.__setattr__
"""Add a field to an object of xDSL's, even a frozen one."""


class FileData(NamedTuple):
    """What a file holds besides its ops. It is noted on the module's location."""

    source: Source | None
    leading_aliases: Sequence[Alias] = ()
    trailing_aliases: Sequence[Alias] = ()
    resources: Sequence[str] = ()
    notes: Sequence[tuple[str, Position]] = ()


def file_data(module: Operation) -> FileData:
    return getattr(module.location, "_file", None) or FileData(None)


def notes_on(module: Operation) -> Sequence[tuple[str, Position]]:
    """For each op that is shaped as in another version of MLIR: a message, and its first place."""
    return file_data(module).notes


def was_read(op: Operation) -> bool:
    """Whether `op` is a module that our reader made, or a clone of one."""
    return hasattr(op.location, "_file")


def located(source: Source, offset: int) -> Any:
    """An unknown location, as MLIR sees it, that notes a place in `source`."""
    location = object.__new__(UnknownLoc)
    note(location, "_source", source)
    note(location, "_offset", offset)
    return location


def set_name(named: SSAValue | Block, spelling: str) -> None:
    """Record the user's spelling, sigil included, and the name hint that xDSL would take."""
    note(named, "_spelling", spelling)
    if not spelling[1].isdigit():
        hint = spelling[1:].partition("#")[0]
        stem, _, suffix = hint.rpartition("_")
        set_name_hint(named, stem if stem and suffix.isdigit() else hint)


def source_name(named: SSAValue | Block) -> str | None:
    """The user's own spelling, such as `%x`, `%0`, `%r#1` or `^bb1`."""
    return getattr(named, "_spelling", None)


def source_text(module: Operation) -> str | None:
    """The text that `module` was read from, with plain line feeds."""
    source = file_data(module).source
    return source.text if source else None


def _location_of(node: Operation | Block | SSAValue) -> Any:
    if isinstance(node, OpResult):
        return node.op.location
    if not isinstance(node, Block):
        return node.location if isinstance(node, Operation | BlockArgument) else None
    location = getattr(node, "_location", None)
    if location is None and node.prev_block is None and (owner := node.parent_op()):
        return owner.location  # An entry block that the text only implies.
    return location


def position_in_source(node: Operation | Block | SSAValue) -> Position | None:
    """Where `node` is in the file that we read. After mlir-opt, a `loc(...)` hides that."""
    location = _location_of(node)
    source: Source | None = getattr(location, "_source", None)
    return source and source.position(location._offset)


def position_of(node: Operation | Block | SSAValue) -> Position | None:
    """Where `node` is in the file that we read, or else where its location says it is."""
    position = position_in_source(node)
    if position is None and isinstance(location := _location_of(node), FileLineColLoc):
        return Position(location.filename.data, location.line.data, location.column.data)
    return position


def op_label(op: Operation) -> str:
    """An op as a fact names it: by its symbol, or else by its name and line."""
    if isinstance(symbol := get_property(op, "sym_name"), StringAttr):
        return f"@{symbol.data}"
    return f"{op_name(op)}:{position.line}" if (position := position_of(op)) else op_name(op)


def inherit_position(new: Operation, old: Operation) -> None:
    """Give `new` the position and the location of `old`."""
    new.location = old.location
