"""Facts as text beside the IR, the form that reports and `// want` comments share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from ..ir.adapter.nodes import blocks_of, walk
from ..ir.errors import Position
from ..ir.text import position_in_source
from .explanation.reason import value_name
from .results import Facts

UNREACHABLE = "unreachable"


class Entry(NamedTuple):
    anchor: Operation | Block
    subject: SSAValue | str
    """A value, or a word such as "after"."""
    fact: Any
    text: str

    @property
    def name(self) -> str:
        return self.subject if isinstance(self.subject, str) else value_name(self.subject)

    @property
    def position(self) -> Position | None:
        """Where the entry is in the file that was read."""
        own = position_in_source(self.anchor if isinstance(self.subject, str) else self.subject)
        owner = self.anchor.parent_op() if isinstance(self.anchor, Block) else None
        return own or (owner and position_in_source(owner))


def entries_at(facts: Facts[Any], anchor: Operation | Block) -> list[Entry]:
    return [
        Entry(anchor, subject, fact, UNREACHABLE if fact is None else facts.text(anchor, fact))
        for subject, fact in facts.labels(anchor)
    ]


def all_entries(facts: Facts[Any]) -> Iterator[Entry]:
    for op in walk(facts.calls.root):
        yield from entries_at(facts, op)
        for region in op.regions:
            for block in blocks_of(region):
                yield from entries_at(facts, block)
