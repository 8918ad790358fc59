"""The steps that are still to be visited, in a weak topological order or its reverse.

The visits go one way. A step that is behind waits for the end of the smallest component that it
shares with the step which woke it, so a loop settles before what follows it, and each trip round
sees all that the last one changed.
"""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush

from .order import Component, WeakOrder

_BEFORE_ALL = -(1 << 62)


class Worklist:
    """Several `members` may share it, and then take turns at each step. A *ticket* names a step
    and a member. Its key in the heap is even, and that of a component's end is odd."""

    __slots__ = (
        "_behind",
        "_heap",
        "_now",
        "_order",
        "_queued",
        "direction",
        "members",
        "round",
        "trip",
    )

    def __init__(
        self, count: int, order: Callable[[], WeakOrder], direction: int, members: int = 1
    ) -> None:
        """`order` is asked for only if a step is woken from ahead, which most never are."""
        self.direction, self.members = direction, members
        self.trip = self.round = 0
        """They go up whenever a component is begun again: any, or an outermost one."""
        self._order = order
        self._heap: list[int] = []
        self._queued = bytearray(count * members)
        self._behind: dict[int, tuple[Component, list[int]]] = {}
        """By the key of a component's end, the keys that wait for it."""
        self._now = _BEFORE_ALL

    def __bool__(self) -> bool:
        return bool(self._heap)

    def add(self, ticket: int) -> None:
        if not self._queued[ticket]:
            self._queued[ticket] = True
            key = 2 * ticket * self.direction
            if key > self._now:
                heappush(self._heap, key)
            else:
                first, last = sorted((ticket // self.members, abs(self._now) // 2 // self.members))
                self._defer(key, self._order().innermost(first, last))

    def postpone(self, ticket: int) -> None:
        """Add a ticket for the next round, if its step is in a component."""
        component = self._order().outermost(ticket // self.members)
        if component is None:
            self.add(ticket)
        elif not self._queued[ticket]:
            self._queued[ticket] = True
            self._defer(2 * ticket * self.direction, component)

    def _defer(self, key: int, component: Component) -> None:
        last = (component.last + 1) * self.members - 1
        end = 2 * (last if self.direction > 0 else -component.first * self.members) + 1
        if end not in self._behind:
            self._behind[end] = component, []
            heappush(self._heap, end)
        elif component.last - component.first > len(range(*self._behind[end][0])):
            self._behind[end] = component, self._behind[end][1]
        self._behind[end][1].append(key)

    def drain(self, visit: Callable[[int], None]) -> int:
        """Visit tickets until there are none, and say how many there were."""
        heap, queued, count = self._heap, self._queued, 0
        while heap:
            key = heappop(heap)
            if key & 1:
                component, keys = self._behind.pop(key)
                self.trip += 1
                self.round += self._order().outermost(component.first) == component
                for key in keys:
                    heappush(heap, key)
            else:
                self._now, ticket = key, abs(key) >> 1
                queued[ticket] = False
                count += 1
                visit(ticket)
        self._now = _BEFORE_ALL
        self.trip, self.round = self.trip + 1, self.round + 1
        return count
