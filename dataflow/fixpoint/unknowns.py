"""Numbered facts that only grow, until they are narrowed.

A fact is at a *head* when its growth sends the solver back in its order. Every cycle of
dependencies has one, in loops, irreducible flow and recursion alike, and there facts are widened.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NoReturn

from .lattice import Operations
from .worklist import Worklist


class Effort:
    """What all the unknowns of one analysis share."""

    def __init__(self, operations: Operations, delay: int, changes: int) -> None:
        self.operations = operations
        self.delay = delay
        """How many trips round a cycle may make a fact grow before it is widened."""
        self.changes_left = changes


class Unknowns(ABC):
    step = -1
    """The one being visited."""
    widened: frozenset[int] | set[int] = frozenset()

    def __init__(self, count: int, effort: Effort, worklist: Worklist, member: int) -> None:
        self.facts: list[Any] = [None] * count
        self.join = effort.operations.join
        self.worklist = worklist
        self.readers: dict[int, dict[tuple[Unknowns, int], None]] = {}
        """The steps, of any analysis, that have subscribed to a fact."""
        self._effort, self._member = effort, member
        self._trips: dict[int, tuple[int, int]] = {}
        """For each fact at a head, on how many trips it has grown, and the last of them."""

    @abstractmethod
    def dependents(self, number: int) -> Sequence[int]:
        """The steps to visit again when a fact has grown, the hindmost first."""

    @abstractmethod
    def diverge(self, number: int, trips: int) -> NoReturn:
        """Give up on a fact that keeps growing."""
        raise NotImplementedError

    def wake(self, step: int) -> None:
        self.worklist.add(step * self.worklist.members + self._member)

    def wake_from(self, writer: Unknowns, step: int) -> None:
        """A fact of `writer` has changed, to which `step` has subscribed."""
        self.wake(step)

    def subscribe(self, number: int, reader: Unknowns, step: int) -> Any:
        self.readers.setdefault(number, {})[reader, step] = None
        return self.facts[number]

    def merge(self, number: int, fact: Any, is_head: bool = False) -> None:
        """Join `fact` into the one at `number`, and wake what depends on it if it grew."""
        old = self.facts[number]
        if old is not None:
            if fact is old:
                return
            fact = self.join(old, fact)
            if fact is old or fact == old:
                return
            steps = self.dependents(number)
            if is_head or self._sends_back(number, steps):
                fact = self._at_head(number, old, fact)
            self._effort.changes_left -= 1
            if self._effort.changes_left < 0 and number in self._trips:
                self.diverge(number, self._trips[number][0])
            for step in steps:
                self.wake(step)
        self.facts[number] = fact
        if number in self.readers:
            self.notify(number)

    def notify(self, number: int) -> None:
        for reader, step in self.readers[number]:
            reader.wake_from(self, step)

    def _sends_back(self, number: int, steps: Sequence[int]) -> bool:
        worklist, now = self.worklist, self.step
        if steps and (steps[0] - now) * worklist.direction <= 0:
            return True
        return number in self.readers and any(
            reader.worklist is not worklist or (step - now) * worklist.direction <= 0
            for reader, step in self.readers[number]
        )

    def _at_head(self, number: int, old: Any, new: Any) -> Any:
        trips, last = self._trips.get(number, (0, None))
        # Many back edges may each add to it on one trip.
        trips += last != self.worklist.trip
        self._trips[number] = trips, self.worklist.trip
        if trips <= self._effort.delay:
            return new
        widened = self._effort.operations.widen(old, new)
        if widened is not new:
            if not isinstance(self.widened, set):
                self.widened = set()
            self.widened.add(number)
        return widened

    def shrink(self, number: int, fact: Any) -> bool:
        """Take a fact recomputed from sound ones, and so sound itself, if it is more precise."""
        old, operations = self.facts[number], self._effort.operations
        if fact is None or old is None or fact is old or operations.grow(old, fact) is not old:
            return False
        if operations.narrow and number in self.widened:
            fact = operations.narrow(old, fact)
        if fact == old or self.join(fact, old) is fact:
            return False
        self._effort.changes_left -= 1
        self.facts[number] = fact
        return True
