"""The equations of one analysis in one frame, which is a function in a context."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from operator import is_
from typing import TYPE_CHECKING, Any, NoReturn

from xdsl.ir import Operation

from ..ir.adapter.nodes import op_name
from ..ir.errors import KildallError
from ..ir.text import position_of, source_name
from .fixpoint.frames import CALLERS, Inbox, Phase, Reply, Row
from .fixpoint.unknowns import Unknowns
from .fixpoint.worklist import Worklist
from .graph.flow import CallSite, FlowGraph, Node

if TYPE_CHECKING:
    from collections.abc import Callable

    from .results import FunctionFacts
    from .run import Run

_NARROWING_PASSES = 4
"""For a lattice with no `narrow`, which may never settle."""


class AnalysisError(KildallError):
    """An analysis raised or did not converge. A partial result would be unsound."""


class Propagation(Unknowns):
    is_root = is_started = False
    entered: Row | None = None
    """What its callers last passed."""
    alert: Callable[[], None] | None = None
    """Asks for the frame to be solved again, if other frames may give it work."""
    _given: Row | None = None

    def __init__(
        self, run: Run, graph: FlowGraph, count: int, worklist: Worklist, member: int
    ) -> None:
        super().__init__(count, run.effort, worklist, member)
        run.effort.changes_left += run.analysis.budget * count
        self.run, self.graph = run, graph
        self.returned: dict[int, Row] = {}
        """What each call last gave back, by its number."""
        self.outbox: dict[int, Row] = {}

    def start(self) -> None:
        """What it does before it hears from any caller."""

    @abstractmethod
    def from_outside(self) -> Row:
        """What unknown callers pass."""

    @abstractmethod
    def enter(self, row: Row, is_head: bool) -> None: ...

    @abstractmethod
    def resume(self, call: CallSite, row: Row, is_head: bool) -> None:
        """A call has given something back."""

    @abstractmethod
    def visit(self, step: int) -> None: ...

    @abstractmethod
    def output(self) -> Row | None:
        """What it gives back to its callers, once there is something."""

    @property
    def is_waiting(self) -> bool:
        return False

    def settle(self) -> None:
        """At the fixpoint, give up on what is still waiting. This may wake more steps."""

    def loosen(self, ports: Iterable[int]) -> None:
        """Narrowing begins or goes on, with less from these ports."""

    @abstractmethod
    def recompute(self) -> bool:
        """One pass of narrowing, through `shrink`. Says whether another may gain more."""

    @abstractmethod
    def transfer(self, node: Node, inputs: list[Any]) -> list[Any]:
        """The outputs of a node's transfer function, whatever the facts are now."""

    @abstractmethod
    def solution(self) -> FunctionFacts: ...

    def restore(self, part: Any) -> None:
        self.facts[: len(part.facts)] = part.facts
        self.is_root = self.run.manager.calls.has_unknown_callers(self.graph)

    def summary(self, call: Node) -> Any:
        raise TypeError("only a dense analysis has call summaries")

    def solve(self, phase: Phase, inbox: Inbox) -> Reply:
        self.run.frame = self
        try:
            self.receive(phase, inbox)
            self.run.visits += self.worklist.drain(self.visit)
        except Exception as error:
            self.blame(error)
        return self.reply()

    def receive(self, phase: Phase, inbox: Inbox) -> None:
        self.step = -1 if self.worklist.direction > 0 else len(self.graph.steps)
        if not self.is_started:
            self.is_started = True
            self.start()
        grows = phase != "narrow"
        for port, (row, is_head) in inbox.items():
            if port >= 0:
                self.returned[port] = row
                if grows:
                    self.resume(self.graph.calls[port], row, is_head)
            elif port == CALLERS:
                self.entered = row
                if grows:
                    self.enter(row, is_head)
            else:
                self.is_root = True
                self.enter(self.from_outside(), False)
        if phase == "settle":
            self.settle()
        elif not grows:
            self._narrow(inbox)

    def _narrow(self, ports: Iterable[int]) -> None:
        self.loosen(ports)
        passes, effort = 1, self.run.effort
        while self.recompute() and effort.changes_left > 0:
            passes += 1
            if passes > _NARROWING_PASSES and not effort.operations.narrow:
                break

    def reply(self) -> Reply:
        outbox, self.outbox, row = self.outbox, {}, self.output()
        if row is not None and (self._given is None or not all(map(is_, row, self._given))):
            outbox[CALLERS] = self._given = row
        return outbox, self.is_waiting, bool(self.widened)

    def read(self, number: int, reader: Propagation) -> Any:
        return self.subscribe(number, reader, reader.step)

    def wake_from(self, writer: Unknowns, step: int) -> None:
        self.wake(step)
        if self.alert is not None and self.run.frame is not self:
            self.alert()

    @property
    def culprit(self) -> Operation:
        """The op that it is at."""
        is_inside = 0 <= self.step < len(self.graph.steps)
        return self.graph.op_at(self.step) if is_inside else self.graph.op

    def blame(self, error: Exception) -> NoReturn:
        self.run.manager.blame(self.run.analysis, self.culprit, error)

    def subject(self, number: int) -> tuple[str, Operation]:
        """What a fact is about, and an op to point at."""
        graph = self.graph
        if number >= graph.value_count:
            return "a branch", self.culprit
        name = (value := graph.values[number]) and source_name(value)
        return name or "a value", graph.op_at(max(graph.definers[number], 0))

    def diverge(self, number: int, trips: int) -> NoReturn:
        (name, op), run = self.subject(number), self.run
        raise AnalysisError(
            f"{run.manager.describe(run.analysis)} does not converge: its fact for {name} at "
            f"'{op_name(op)}' grew {trips} times; give its lattice a `widen` or raise `budget`",
            position_of(op),
        )
