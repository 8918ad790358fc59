"""The engine that all four kinds of analysis share: a worklist over numbered facts that only grow.

Steps run in the order of the flow graph. Every cycle of dependencies changes some fact again and
again, so counting changes finds where to widen, in recursion and irreducible loops alike. After
the fixpoint, recomputing facts from their sources wins back some of what widening gave up.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any, NoReturn

from xdsl.ir import Attribute, Operation, SSAValue

from ...ir.adapter.nodes import op_name
from ...ir.errors import KildallError
from ...ir.text import position_of, source_name
from ..analysis import Analysis, AnalysisRef, hides_top
from ..graph.flow import Edge, FlowGraph, Node
from .lattice import absorbing

if TYPE_CHECKING:
    from ..manager import AnalysisManager
    from ..results import Facts

_GROWTHS_ALONG_AN_EDGE = 2
"""Widen when one edge makes a fact grow more often than this."""
_GROWTHS_AT_AN_OP = 16
"""The same for an op's result, which is on a cycle with no edge in a graph region, or between
analyses. It is higher because results also follow each widening upstream."""
_GROWTHS_IN_ALL = 64
"""The same over all edges. A function's callers, or the states of a state machine, may each add
one value, and everything downstream would be visited again for each."""
_NARROWING_PASSES = 4
_LEAST_BUDGET = 10_000


class AnalysisError(KildallError):
    """An analysis raised or did not converge. A partial result would be unsound."""


class Propagation(ABC):
    """One analysis on its way to a fixpoint."""

    direction = 1
    """Steps run in this order: -1 runs the last first."""

    def __init__(
        self, analysis: Analysis[Any], manager: AnalysisManager, graph: FlowGraph, value_count: int
    ) -> None:
        self.analysis = analysis
        self.manager = manager
        self.graph = graph
        self.facts: list[Any] = [None] * value_count
        self.step = 0
        """The step being visited."""
        self.visits = 0
        self.widened: set[int] = set()
        self.readers: dict[int, dict[tuple[Propagation, int], None]] = {}
        """The steps, of any analysis, that have subscribed to a fact."""
        self._heap: list[int] = []
        self._queued = bytearray(len(graph.steps))
        self._growths: Counter[tuple[int, int]] = Counter()
        self._total_growths: dict[int, int] = {}
        self._changes_left = _LEAST_BUDGET + analysis.budget * value_count
        self._unknowns: dict[int, tuple[Attribute | None, Any]] = {}
        lattice = analysis.lattice
        self.hides_top = hides_top(analysis)
        self.join = absorbing(lattice.join) if self.hides_top else lattice.join
        self.widen = absorbing(lattice.widen) if self.hides_top else lattice.widen

    @abstractmethod
    def start(self) -> None:
        """Schedule the first steps."""

    @abstractmethod
    def visit(self, step: int) -> None: ...

    @abstractmethod
    def transfer(self, node: Node, inputs: list[Any]) -> list[Any]:
        """The outputs of a node's transfer function, whatever the facts are now."""

    @abstractmethod
    def dependents(self, number: int) -> Iterable[int]:
        """The steps to visit again when a fact has grown."""

    @abstractmethod
    def recompute(self) -> bool:
        """One pass of narrowing, through `shrink`. Says whether another may gain more."""

    @abstractmethod
    def results(self) -> Facts: ...

    def settle(self) -> None:
        """At a fixpoint, give up on what is still waiting. This may schedule more steps."""
        return

    def summary(self, call: Node, step: int) -> Any:
        raise TypeError("only a dense analysis has call summaries")

    @property
    def is_busy(self) -> bool:
        return bool(self._heap)

    def schedule(self, step: int) -> None:
        if not self._queued[step]:
            self._queued[step] = True
            heappush(self._heap, step * self.direction)

    def drain(self) -> None:
        heap, queued, visit = self._heap, self._queued, self.visit
        while heap:
            self.step = step = abs(heappop(heap))
            queued[step] = False
            self.visits += 1
            visit(step)

    def narrow(self) -> None:
        for _ in range(_NARROWING_PASSES if self.widened else 0):
            if not self.recompute():
                break

    def merge(self, number: int, fact: Any, edge: Edge | None = None) -> None:
        """Join `fact` into the one at `number`, and wake what depends on it if it grew."""
        old = self.facts[number]
        if old is not None:
            if fact is old:
                return
            fact = self.join(old, fact)
            if fact is old or fact == old:
                return
            source = (number, edge.number if edge else -1)
            growths = self._growths[source] = self._growths.get(source, 0) + 1
            total = self._total_growths[number] = self._total_growths.get(number, 0) + 1
            limit = _GROWTHS_ALONG_AN_EDGE if edge else _GROWTHS_AT_AN_OP
            if growths > limit or total > _GROWTHS_IN_ALL:
                joined, fact = fact, self.widen(old, fact)
                if fact is not joined:
                    self.widened.add(number)
            self._changes_left -= 1
            if self._changes_left < 0:
                self._diverge()
            for step in self.dependents(number):
                self.schedule(step)
        self.facts[number] = fact
        if number in self.readers:
            for run, step in self.readers[number]:
                run.schedule(step)

    def shrink(self, number: int, fact: Any) -> bool:
        """Take a fact recomputed from sound ones, and so sound itself, if it is more precise."""
        old = self.facts[number]
        if fact is None or old is None or fact == old or self.join(old, fact) != old:
            return False
        self.facts[number] = fact
        return True

    def subscribe(self, number: int, reader: Propagation, step: int) -> Any:
        self.readers.setdefault(number, {})[reader, step] = None
        return self.facts[number]

    def read(self, analysis: AnalysisRef, value: SSAValue, step: int) -> Any:
        other = self.manager.propagation(analysis, self.analysis)
        if other is None:
            return self.finished(analysis)[value]
        return other.subscribe(other.number_of(value), self, step)

    def number_of(self, value: SSAValue) -> int:
        return self.graph.value_numbers[id(value)]

    def finished(self, analysis: AnalysisRef) -> Any:
        return self.manager.required(analysis, self.analysis)

    def unknown(self, type: Attribute | None) -> Any:
        if id(type) not in self._unknowns:
            layout = None if type is None else self.graph.models.layout(type)
            sort = layout.sort if layout and not layout.members else None
            self._unknowns[id(type)] = type, self.analysis.unknown(sort)
        return self._unknowns[id(type)][1]

    def subject(self, number: int) -> tuple[str, Operation]:
        """What a fact is about, and an op to point at."""
        value = self.graph.values[number]
        name = value and source_name(value)
        return name or "a value", self.graph.op_at(max(self.graph.definers[number], 0))

    def _diverge(self) -> NoReturn:
        (number, _), count = self._growths.most_common(1)[0]
        name, op = self.subject(number)
        raise AnalysisError(
            f"{self.manager.describe(self.analysis)} does not converge: its fact for {name} at "
            f"'{op_name(op)}' grew {count} times; give its lattice a `widen` or raise `budget`",
            position_of(op),
        )
