"""Facts as text beside the IR, the form that reports and `// want` comments share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from ..ir.adapter.nodes import blocks_of, walk
from ..ir.errors import Position
from ..ir.text import position_in_source
from .call_strings import Case, cases
from .dense.points import PointFacts
from .explanation.reason import cases_words, value_name
from .results import Facts, ValueFacts

UNREACHABLE = "unreachable"


class Entry(NamedTuple):
    anchor: Operation | Block
    subject: SSAValue | str
    """A value, or a word such as "after"."""
    fact: Any
    text: str
    cases: Sequence[Case] = ()
    """If the contexts of its function differ on it, what each says."""

    @property
    def in_full(self) -> str:
        return f"{self.text} ({cases_words(self.cases)})" if self.cases else self.text

    @property
    def name(self) -> str:
        return self.subject if isinstance(self.subject, str) else value_name(self.subject)

    @property
    def position(self) -> Position | None:
        """Where the entry is in the file that was read."""
        own = position_in_source(self.anchor if isinstance(self.subject, str) else self.subject)
        owner = self.anchor.parent_op() if isinstance(self.anchor, Block) else None
        return own or (owner and position_in_source(owner))


def entries_at(facts: Facts[Any], anchor: Operation | Block, part: Any = None) -> list[Entry]:
    """`part` has the facts of some contexts, to give in place of the joined ones."""
    within = () if part is None else (part,)
    entries = [
        Entry(anchor, x, fact, UNREACHABLE if fact is None else facts.text(anchor, fact, *within))
        for x, fact in facts.labels(anchor, *within)
    ]
    if part is not None or not entries or not isinstance(facts, ValueFacts | PointFacts):
        return entries
    graph = facts.calls.graph_of(anchor)
    if len(facts.contexts(graph)) < 2:
        return entries
    each = {x.facts: entries_at(facts, anchor, x.facts) for x in facts.contexts(graph)}
    return [
        entry._replace(cases=cases(facts, graph, lambda part, at=at: each[part][at].text))
        for at, entry in enumerate(entries)
    ]


def all_entries(facts: Facts[Any]) -> Iterator[Entry]:
    for op in walk(facts.calls.root):
        yield from entries_at(facts, op)
        for region in op.regions:
            for block in blocks_of(region):
                yield from entries_at(facts, block)
