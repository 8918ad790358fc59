"""The order in which a dense analysis visits segments, and when it goes round loops again.

Settling each inner loop anew for every change to an outer one would cost the square of the depth,
and so would letting a change leave only one loop a round. So a change goes back to a header at
once, and on out of the loop, but where it would enter code that has been visited it waits for the
next *round*, which comes when the outermost loop has been left.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from ..graph.flow import Segment


class Rounds:
    """A *time* is twice a segment's position in the order; a round's is odd."""

    def __init__(
        self, order: Sequence[Segment], sources: Callable[[Segment], Iterable[Segment]]
    ) -> None:
        self.order = order
        self.times = {segment: 2 * position for position, segment in enumerate(order)}
        self.rounds: dict[Segment, int] = {}
        """For each segment in a loop, the time just past the outermost loop around it. Where the
        order interleaves loops with other code, all that their back edges span counts as one."""
        self._visited: dict[int, set[Segment]] = {}
        nest: list[Segment] = []
        last = -1
        for segment, time in self.times.items():
            last = max([last, *(self.times.get(source, -1) for source in sources(segment))])
            if time <= last:
                nest.append(segment)
            if time == last:
                self.rounds.update(dict.fromkeys(nest, last + 1))
                nest.clear()

    def visit(self, segment: Segment) -> None:
        if segment in self.rounds:
            self._visited.setdefault(self.rounds[segment], set()).add(segment)

    def begin(self, next_round: int) -> None:
        self._visited.pop(next_round, None)

    def must_wait(self, source: Segment, segment: Segment, *, is_wide: bool) -> bool:
        """Whether a state that comes from `source` waits. A wide join has many ways in."""
        is_visited = segment in self._visited.get(self.rounds.get(segment, -1), ())
        return is_visited and (is_wide or self.times[source] < self.times[segment])
