"""The loops of any directed graph, and how they nest.

A *header* is the target of an edge that goes back in the graph's order. Its loop is all that
reaches it without passing an earlier vertex, which covers irreducible loops too. After Havlak,
"Nesting of reducible and irreducible loops" (1997).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic

from .dominance import Vertex


class Loops(Generic[Vertex]):
    """A loop is named by its header."""

    def __init__(
        self, order: Sequence[Vertex], predecessors: Callable[[Vertex], Iterable[Vertex]]
    ) -> None:
        """`order` is a reverse postorder. Predecessors that are not in it are ignored."""
        self.rank = rank = {vertex: position for position, vertex in enumerate(order)}
        self.innermost: dict[Vertex, Vertex] = {}
        """The smallest loop that holds each vertex that is in one."""
        self.outer: dict[Vertex, Vertex] = {}
        """The loop around each loop that is in one."""
        self.entrances: dict[Vertex, list[Vertex]] = {}
        """For each loop, inner ones first, the earlier vertices that jump into it."""
        self._predecessors = predecessors
        self._members: dict[Vertex, list[Vertex]] = {}
        """Of each loop, the vertices and the loops that are directly in it."""
        self._merged: dict[Vertex, Vertex] = {}
        for vertex in reversed(order):
            if any(rank.get(source, -1) >= rank[vertex] for source in predecessors(vertex)):
                self._collect(vertex)

    def sources(self, vertex: Vertex) -> list[Vertex]:
        return [source for source in self._predecessors(vertex) if source in self.rank]

    def around(self, vertex: Vertex) -> Iterator[Vertex]:
        """The loops that hold `vertex`, innermost first."""
        loop = self.innermost.get(vertex)
        while loop is not None:
            yield loop
            loop = self.outer.get(loop)

    def body(self, header: Vertex) -> list[Vertex]:
        """All the vertices of a loop, in the graph's order."""
        found = [header]
        for vertex in found:
            found += self._members.get(vertex, ())
        return sorted(found, key=self.rank.__getitem__)

    def weak_topological_order(self) -> list[Vertex]:
        """The graph's order, but with each loop in one piece. After Bourdoncle, "Efficient chaotic
        iteration strategies with widenings" (1993)."""
        found: list[Vertex] = []
        pending = [vertex for vertex in reversed(self.rank) if vertex not in self._merged]
        while pending:
            found.append(vertex := pending.pop())
            pending += sorted(self._members.get(vertex, ()), key=self.rank.__getitem__)[::-1]
        return found

    def _collect(self, header: Vertex) -> None:
        self.innermost[header] = header
        members = self._members[header] = []
        entrances: dict[Vertex, None] = {}
        pending = self.sources(header)
        while pending:
            source = pending.pop()
            if self.rank[source] < self.rank[header]:
                entrances[source] = None
            elif (member := self._outermost(source)) != header:
                self._merged[member] = header
                members.append(member)
                if member in self.entrances:
                    self.outer[member] = header
                    pending += self.entrances[member]
                else:
                    self.innermost[member] = header
                    pending += self.sources(member)
        self.entrances[header] = list(entrances)

    def _outermost(self, vertex: Vertex) -> Vertex:
        """The largest loop found so far that holds `vertex`, or else `vertex`."""
        merged = self._merged
        while vertex in merged:
            above = merged[vertex]
            merged[vertex] = vertex = merged.get(above, above)
        return vertex
