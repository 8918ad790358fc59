"""Deep copies of ops, made without recursion, and names that keep copied symbols apart."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from .adapter.links import set_name_hint
from .adapter.nodes import blocks_of, operands_of, ops_of, successors_of, walk
from .symbols import symbol_name
from .text.positions import inherit_position, note


def copy_of(root: Operation, mapping: dict[Any, Any]) -> Operation:
    """A copy that is in no block. It uses what `mapping` gives for a value or block from outside,
    and `mapping` gains the copy of each op, block and value."""
    ops = list(walk(root))
    for op in ops:
        regions = [Region([_empty_like(x, mapping) for x in blocks_of(r)]) for r in op.regions]
        # Its class may say more than its name does, as that it is of another version.
        copy = mapping[op] = object.__new__(type(op))
        Operation.__init__(
            copy,
            result_types=op.result_types,
            properties=dict(op.properties),
            attributes=dict(op.attributes),
            regions=regions,
        )
        inherit_position(copy, op)
        for result, new in zip(op.results, copy.results, strict=True):
            _pair(result, new, mapping)
        if op is not root:
            mapping[op.parent].add_op(copy)
    # A use may come before its definition in the text.
    for op in ops:
        mapping[op].operands = [mapping.get(x, x) for x in operands_of(op)]
        mapping[op].successors = [mapping.get(x, x) for x in successors_of(op)]
    return mapping[root]


def _empty_like(block: Block, mapping: dict[Any, Any]) -> Block:
    copy = Block(arg_types=block.arg_types)
    _pair(block, copy, mapping)
    note(copy, "_location", getattr(block, "_location", None))
    for argument, new in zip(block.args, copy.args, strict=True):
        _pair(argument, new, mapping)
        new.location = argument.location
    return copy


def _pair(old: SSAValue | Block, new: SSAValue | Block, mapping: dict[Any, Any]) -> None:
    """The user's spelling stays with the original. From the hint the writer makes a fresh name."""
    mapping[old] = new
    set_name_hint(new, old.name_hint)


class SymbolNames:
    """The names that are or were taken, in each block into which a symbol has been cloned."""

    def __init__(self) -> None:
        self._taken: dict[Block | None, dict[str | None, int]] = {}
        """With each name, the next suffix to try for it."""
        self._last: Operation | None = None
        """The last clone, which its maker may have renamed through xDSL's own API."""

    def notice(self, op: Operation) -> None:
        if op.parent in self._taken:
            self._taken[op.parent].setdefault(symbol_name(op), 0)

    def set_apart(self, op: Operation, block: Block) -> None:
        """Rename an op that is about to enter `block`, if a symbol there has its name."""
        if (stem := symbol_name(op)) is None:
            return
        if self._last is not None:
            self.notice(self._last)
        self._last = op
        if block not in self._taken:
            self._taken[block] = dict.fromkeys(map(symbol_name, ops_of(block)), 0)
        taken, name = self._taken[block], stem
        while name in taken:
            name = f"{stem}_{taken[stem]}"
            taken[stem] += 1
        holder = op.properties if "sym_name" in op.properties else op.attributes
        holder["sym_name"] = StringAttr(name)
