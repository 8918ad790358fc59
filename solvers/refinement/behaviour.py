"""All that one function may do, in terms of the inputs that both sides share."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from xdsl.ir import Operation

from ...ir.algebra import FALSE, TRUE, Term, constant, select
from ...ir.semantics import Lanes
from .memory import Memory, Moment
from .paths import Path, State
from .values import CLOCK, Pointer, Value
from .world import World


class Event(NamedTuple):
    """A point at which the outside world looks: a call, a print, a failed assertion or the exit."""

    label: Hashable
    happens: Term
    clock: Term
    """The number of events before it."""
    values: Sequence[Value]
    moment: Moment
    sees_memory: bool


class Behaviour:
    """Filled in as the function runs. On every path, that is in the order of time."""

    def __init__(self, world: World) -> None:
        self.memory = Memory(world)
        self.ub = FALSE
        self.exceeds = FALSE
        """Where the run was cut short by the bound."""
        self.running = TRUE
        """Where no event has stopped the program yet."""
        self.events: list[Event] = []
        self.total = constant(0, CLOCK)
        """The number of events, the exit included."""
        self.doubts: list[tuple[Term, Operation, str]] = []
        """Where the interpreter would follow only one of the possible runs, or none, and why."""
        self.frozen: list[tuple[Term, Lanes]] = []
        """The result of each freeze, with where it is run."""
        self.private_globals: list[Operation] = []
        """Globals that can change, and that the other side does not define alike."""
        self.unknown_ops: dict[str, None] = {}
        self.has_any_index_width = False

    def reaches(self, path: Path, condition: Term = TRUE) -> Term:
        return condition if condition is FALSE else path.guard & self.running & condition

    def ub_if(self, path: Path, condition: Term) -> None:
        if condition is not FALSE:
            self.ub |= self.reaches(path, condition)

    def doubt_if(self, path: Path, condition: Term, op: Operation, reason: str) -> None:
        if condition is not FALSE:
            self.doubts.append((self.reaches(path, condition), op, reason))

    def emit(
        self,
        state: State,
        label: Hashable,
        values: Sequence[Value] = (),
        *,
        condition: Term = TRUE,
        sees_memory: bool = False,
    ) -> None:
        happens = self.reaches(state.path, condition)
        for position, value in enumerate(values):
            for holds, window in value.choices if isinstance(value, Pointer) else ():
                self.memory.escape(state.path.guard & holds, window.block, state.clock, position)
                sees_memory = True
        moment = self.memory.now(state.path)
        self.events.append(Event(label, happens, state.clock, values, moment, sees_memory))
        self.total = select(happens, state.clock + 1, self.total)

    def stop_if(self, path: Path, condition: Term) -> None:
        self.running &= ~(path.guard & condition)
