"""From how early an op is certain to run, which is as far as it may move if it can trap.

Nothing on the way may be observable or fail to end, since a trap ahead of it would show.
"""

from __future__ import annotations

from heapq import heappop, heappush

from ...dataflow.graph import EdgeKind, Node, Segment, is_dispatch
from ...ir.models import Effect
from ...lattices.analyses.memory.aliases import FunctionAliases


class MustExecute:
    def __init__(self, aliases: FunctionAliases) -> None:
        self._scopes, self._purities = aliases.scopes, aliases.purities
        self._models, self._open = aliases.models, aliases.open
        self._barriers: dict[Segment, int] = {}
        """The step of the first op in a segment past which nothing is certain."""
        self._onward: dict[Segment, Segment | None] = {}
        """The next segment that is certain to begin once a segment has ended."""
        self._heads: dict[Segment, Segment] = {}
        """The highest enclosing segment from whose start a segment is certain to begin."""
        self._entered: set[Segment] = set()
        """The segments that are certain to begin once their parent has ended."""
        for segment in reversed(aliases.graph.segments):
            barrier = next(filter(self._is_barrier, segment.nodes), None)
            if barrier is not None:
                self._barriers[segment] = barrier.step
            self._onward[segment] = self._next_certain(segment)
        for segment in self._scopes.order:
            parent = self._scopes.parent[segment.number]
            self._heads[segment] = segment
            if parent and (self._onward[parent] is segment or self.ways(parent) == [segment]):
                self._entered.add(segment)
                if parent not in self._barriers:
                    self._heads[segment] = self._heads[parent]

    def _is_barrier(self, node: Node) -> bool:
        purity = self._purities[node.op]
        return purity.may_not_terminate or bool(
            purity.effects and purity.effects & Effect.OBSERVABLE
        )

    def ways(self, segment: Segment) -> list[Segment]:
        """Where a segment may jump, with nothing observable in between; empty if not known."""
        exit = segment.exit
        if exit is not None and self._models.effects(exit.op, exit.model) & Effect.OBSERVABLE:
            return []
        if any(edge.kind is not EdgeKind.JUMP for edge in segment.edges):
            return []
        return list(dict.fromkeys(e.target for e in segment.edges if self._open[e.number]))

    def _next_certain(self, segment: Segment) -> Segment | None:
        exit = segment.exit
        if is_dispatch(segment) or (segment.following and exit and not self._is_barrier(exit)):
            return segment.following
        frontier = {way.start: way for way in self.ways(segment)}
        starts = sorted(frontier)
        if not starts or starts[0] <= segment.start:
            return None
        while len(starts) > 1:
            earliest = frontier[heappop(starts)]
            onward = self._onward[earliest]
            if onward is None or earliest in self._barriers:
                return None
            if onward.start not in frontier:
                frontier[onward.start] = onward
                heappush(starts, onward.start)
        return frontier[starts[0]]

    def head(self, segment: Segment, step: int) -> Segment | None:
        """The highest segment from whose start a step of `segment` is certain to be reached."""
        return self._heads[segment] if step <= self._barriers.get(segment, step) else None

    def least_depth(self, segment: Segment, step: int) -> int:
        """The depth of the highest segment from whose end the step is certain to be reached."""
        head, depth = self.head(segment, step), self._scopes.depth
        if head is None:
            return depth[segment.number]
        return depth[head.number] - (head in self._entered)
