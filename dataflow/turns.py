"""The order in which a dense analysis visits segments, and when it goes round loops again.

Settling each inner loop anew for every change to an outer one would cost the square of the depth,
and so would letting a change leave only one loop a round. So a change goes back to a header at
once, and on out of the loop, but where it would enter code that has been visited it waits for the
next *turn*, which comes when the outermost loop has been left.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from .graph import Segment


class Turns:
    """A *time* is twice a segment's position in the order; a turn's is odd."""

    def __init__(
        self, order: Sequence[Segment], sources: Callable[[Segment], Iterable[Segment]]
    ) -> None:
        self.order = order
        self.times = {segment: 2 * position for position, segment in enumerate(order)}
        self.turns: dict[Segment, int] = {}
        """For each segment in a loop, the time just past the outermost loop around it."""
        self._visited: dict[int, set[Segment]] = {}
        nest: list[Segment] = []
        last = -1
        for segment, time in self.times.items():
            last = max([last, *(self.times.get(source, -1) for source in sources(segment))])
            if time <= last:
                nest.append(segment)
            if time == last:
                self.turns.update(dict.fromkeys(nest, last + 1))
                nest.clear()

    def visit(self, segment: Segment) -> None:
        if segment in self.turns:
            self._visited.setdefault(self.turns[segment], set()).add(segment)

    def begin(self, turn: int) -> None:
        self._visited.pop(turn, None)

    def must_wait(self, source: Segment, segment: Segment, *, is_crowded: bool) -> bool:
        """Whether a state that comes from `source` waits. A crowded segment has many ways in."""
        is_visited = segment in self._visited.get(self.turns.get(segment, -1), ())
        return is_visited and (is_crowded or self.times[source] < self.times[segment])
