"""The order in which a function's segments are run symbolically, and what is live at each.

Each trip of a loop ends before the next begins, and the loop before anything after it, so that
paths meet as early as they can. Any order would be correct, which covers irreducible loops.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ...dataflow.graph.flow import Edge, EdgeKind, FunctionGraph, Segment
from ...ir.dominance import reverse_postorder
from .limits import Budget

_FOLLOWED = (EdgeKind.JUMP, EdgeKind.OVER_CALL)


def _successors(segment: Segment) -> list[Segment]:
    return [edge.target for edge in segment.edges if edge.kind in _FOLLOWED]


class Schedule:
    def __init__(self, function: FunctionGraph, budget: Budget) -> None:
        order = reverse_postorder([function.entry], _successors)
        self.ranks = {segment: rank for rank, segment in enumerate(order)}
        self.loops: dict[Segment, tuple[int, ...]] = dict.fromkeys(order, ())
        """The ranks of the heads of the loops around each segment, outermost first."""
        self.live: dict[Segment, list[int]] = defaultdict(list)
        """The values that a segment needs besides its parameters."""
        for head in order:
            budget.spend()
            self._mark_loop(head)
        self._mark_live(budget)

    def is_back_edge(self, edge: Edge) -> bool:
        return self.ranks[edge.target] <= self.ranks[edge.source]

    def priority(self, segment: Segment, *, again: bool) -> tuple[int, ...]:
        """The key to sort by. With `again`, of a loop's head that waits for the trip to end."""
        return (*self.loops[segment], len(self.ranks) if again else self.ranks[segment])

    def _predecessors(self, segment: Segment) -> Iterator[Segment]:
        for edge in segment.incoming:
            if edge.kind in _FOLLOWED and edge.source in self.ranks:
                yield edge.source

    def _mark_loop(self, head: Segment) -> None:
        rank = self.ranks[head]
        pending = [tail for tail in self._predecessors(head) if self.ranks[tail] >= rank]
        body: set[Segment] = set()
        while pending:
            segment = pending.pop()
            if segment not in body and self.ranks[segment] >= rank:
                body.add(segment)
                pending += self._predecessors(segment) if segment is not head else ()
        for segment in body and body | {head}:
            self.loops[segment] += (rank,)

    def _mark_live(self, budget: Budget) -> None:
        definers: dict[int, Segment] = {}
        users: dict[int, list[Segment]] = defaultdict(list)
        for segment in self.ranks:
            defined, used = [*segment.parameters, *segment.computed], [*segment.inputs]
            for node in segment.nodes:
                defined += node.results
                used += node.operands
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
                    pending += self._predecessors(segment)
