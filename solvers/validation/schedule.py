"""The order in which a function's segments are run symbolically, and what is live at each.

Each trip of a loop ends before the next begins, and the loop before anything after it, so that
paths meet as early as they can. Any order would be correct, which covers irreducible loops.
"""

from __future__ import annotations

from collections import defaultdict

from ...dataflow.graph import Edge, EdgeKind, FlowGraph, Segment
from ...ir.dominance import reverse_postorder
from ...ir.loops import Loops
from .limits import Budget

_FOLLOWED = (EdgeKind.JUMP, EdgeKind.CALL)


def _successors(segment: Segment) -> list[Segment]:
    return [edge.target for edge in segment.edges if edge.kind in _FOLLOWED]


def _predecessors(segment: Segment) -> list[Segment]:
    return [edge.source for edge in segment.incoming if edge.kind in _FOLLOWED]


class Schedule:
    def __init__(self, function: FlowGraph, budget: Budget) -> None:
        order = reverse_postorder([function.entry], _successors)
        self._nest = nest = Loops(order, _predecessors)
        self.ranks = nest.rank
        self.loops: dict[Segment, tuple[int, ...]] = {}
        """The ranks of the heads of the loops around each segment, outermost first."""
        self.live: dict[Segment, list[int]] = defaultdict(list)
        """The values that a segment needs besides its parameters."""
        for segment, rank in self.ranks.items():
            budget.spend()
            is_head = segment in nest.entrances
            around = (nest.outer if is_head else nest.innermost).get(segment)
            self.loops[segment] = (self.loops[around] if around else ()) + (rank,) * is_head
        self._mark_live(budget)

    def is_back_edge(self, edge: Edge) -> bool:
        return self.ranks[edge.target] <= self.ranks[edge.source]

    def priority(self, segment: Segment, *, again: bool) -> tuple[int, ...]:
        """The key to sort by. With `again`, of a loop's head that waits for the trip to end."""
        return (*self.loops[segment], len(self.ranks) if again else self.ranks[segment])

    def _mark_live(self, budget: Budget) -> None:
        definers: dict[int, Segment] = {}
        users: dict[int, list[Segment]] = defaultdict(list)
        for segment in self.ranks:
            defined, used = [*segment.parameters, *segment.computed], [*segment.inputs]
            for node in segment.nodes:
                defined += node.results
                used += node.operands
            used += segment.call.arguments if segment.call else ()
            for edge in segment.edges:
                used += edge.values
            definers |= dict.fromkeys(defined, segment)
            for number in used:
                users[number].append(segment)
        for number, pending in users.items():
            budget.spend()
            seen = {definers.get(number)}
            while pending:
                segment = pending.pop()
                if segment not in seen:
                    seen.add(segment)
                    self.live[segment].append(number)
                    pending += self._nest.sources(segment)
