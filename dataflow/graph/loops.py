"""The loops of the flow graph, whether regions or branches make them, and how they nest.

A *header* is the target of an edge that goes back in the graph's order. Its loop is all that
reaches it without passing an earlier segment, which covers irreducible loops too. After Havlak,
"Nesting of reducible and irreducible loops" (1997).
"""

from __future__ import annotations

from collections.abc import Iterator

from .flow import Segment
from .scopes import Scopes


class Loops:
    """A loop is named by its header. Lists are by segment number."""

    def __init__(self, scopes: Scopes) -> None:
        count = len(scopes.rank)
        self.innermost: list[Segment | None] = [None] * count
        """The smallest loop that holds each segment."""
        self.outer: dict[Segment, Segment] = {}
        """The loop around each loop that is in one."""
        self.entrances: dict[Segment, list[Segment]] = {}
        """For each loop, inner ones first, the earlier segments that jump into it."""
        self._scopes = scopes
        self._merged: dict[Segment, Segment] = {}
        for segment in reversed(scopes.graph.segments):
            if any(source.start >= segment.start for source in self.sources(segment)):
                self._collect(segment)

    def sources(self, segment: Segment) -> list[Segment]:
        """The segments that jump to `segment` within a function."""
        root = self._scopes.root
        return [e.source for e in segment.incoming if e.is_local and root[e.source.number]]

    def around(self, segment: Segment) -> Iterator[Segment]:
        """The loops that hold `segment`, innermost first."""
        loop = self.innermost[segment.number]
        while loop is not None:
            yield loop
            loop = self.outer.get(loop)

    def _collect(self, header: Segment) -> None:
        self.innermost[header.number] = header
        entrances: dict[Segment, None] = {}
        pending = self.sources(header)
        while pending:
            source = pending.pop()
            if source.start < header.start:
                entrances[source] = None
            elif (member := self._outermost(source)) is not header:
                self._merged[member] = header
                if member in self.entrances:
                    self.outer[member] = header
                    pending += self.entrances[member]
                else:
                    self.innermost[member.number] = header
                    pending += self.sources(member)
        self.entrances[header] = list(entrances)

    def _outermost(self, segment: Segment) -> Segment:
        """The largest loop found so far that holds `segment`, or else `segment`."""
        merged = self._merged
        while segment in merged:
            above = merged[segment]
            merged[segment] = segment = merged.get(above, above)
        return segment
