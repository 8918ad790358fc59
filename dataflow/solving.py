"""Solving one analysis, or several together, over the call graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from .contexts import Context, linked_contexts
from .declarations import check_facts
from .fixpoint.frames import Equations, Frame, Frames, Record, Rows
from .graph.flow import FlowGraph
from .graph.pi_nodes import refined
from .propagation import Propagation
from .results import Facts, FunctionFacts
from .run import Run
from .together import Together

if TYPE_CHECKING:
    from .manager import AnalysisManager


class _Kept(NamedTuple):
    """What one function leaves for the next state of the IR."""

    basis: Sequence[object]
    """All that its equations rest on."""
    records: Sequence[Record]
    parts: Sequence[FunctionFacts]


class Solving:
    """The `Program` of the fixpoint solver."""

    def __init__(
        self, manager: AnalysisManager, runs: Sequence[Run], required: Sequence[Facts[Any]]
    ) -> None:
        """`required` has the results of all else that the runs read."""
        # At each step a sparse analysis goes first, since a dense one may read its results there.
        self._runs = runs = sorted(runs, key=lambda x: (x.kind == "dense") * x.direction)
        self._manager, self._calls, self._required = manager, manager.calls, required
        self._is_local = all(x.analysis.is_local or not x.analysis.may_see_ir for x in runs)
        self._is_recorded = self._is_local and manager.is_resumable
        self._kept: dict[FlowGraph, _Kept] = manager.kept(*(run.analysis for run in runs))
        self._bases: dict[FlowGraph, Sequence[object]] = {}
        self._contexts = next(filter(None, (run.analysis.context for run in runs)), None)
        self._sees_callees = any(run.sees_callees for run in runs)
        self._heeds_addresses = any(run.heeds_addresses for run in runs)
        self._counts = Counter(run.direction for run in runs)
        self._rows = [Rows(run.operations) for run in runs]
        rows = self._rows[0] if len(runs) == 1 else Rows(self._rows)
        self._frames = Frames(self, rows, self._contexts, is_recorded=self._is_recorded)
        for run in runs:
            run.partners = {id(each.analysis): each for each in runs}
            run.frames = None if self._is_local else {}

    def solve(self) -> list[Facts[Any]]:
        calls, runs = self._calls, self._runs
        if any(run.follows_calls for run in runs):
            roots = filter(calls.has_unknown_callers, calls.graphs)
        else:
            roots = (x for x in calls.graphs if runs[0].reached[x].live[x.entry.number])
        live = self._frames.solve(roots)
        solutions: dict[FlowGraph, list[Any]] = {graph: [] for graph in calls.graphs}
        for frame in live:
            solutions[frame.function].append(frame.solution)
        parts = {graph: self._parts(graph, found) for graph, found in solutions.items()}
        for graph, found in parts.items() if self._is_recorded else ():
            records = [Record(x.trace, x.solution) for x in self._frames.of.get(graph, ())]
            self._kept[graph] = _Kept(self._bases.get(graph, ()), records, found)
        results = [run.results({x: y[at] for x, y in parts.items()}) for at, run in enumerate(runs)]
        for at, (run, facts) in enumerate(zip(runs, results, strict=True)):
            facts.visits = run.visits
            check_facts(facts)
            if self._contexts:
                facts.all_contexts = self._contexts_of(live, at)
            run.release()
        self._frames.release()
        return results

    def _contexts_of(self, live: Sequence[Frame[FlowGraph]], at: int) -> list[Context[Any]]:
        is_alone = len(self._runs) == 1
        return linked_contexts(live, [x.solution if is_alone else x.solution[at] for x in live])

    def _parts(self, graph: FlowGraph, solutions: list[Any]) -> Sequence[FunctionFacts]:
        """For each run, its facts joined over all contexts. They are those of the last state of
        the IR themselves if they are no different, so that what rests on them is kept too."""
        runs, kept = self._runs, self._kept.get(graph)
        if len(runs) == len(solutions) == 1 and kept is None:
            return solutions
        columns = [solutions] if len(runs) == 1 else list(zip(*solutions, strict=True))
        parts = [
            run.joined(columns[at]) if solutions else run.nothing(graph)
            for at, run in enumerate(runs)
        ]
        if kept is None:
            return parts
        pairs = zip(kept.parts, parts, self._rows, strict=True)
        return [
            old if old is new or old.is_like(new, rows.same) else new for old, new, rows in pairs
        ]

    def callee(self, function: FlowGraph, port: int) -> FlowGraph:
        return self._calls.callee(function.calls[port])

    def call(self, function: FlowGraph, port: int) -> object:
        return function.calls[port]

    def rank(self, function: FlowGraph) -> int:
        return self._calls.order[function]

    def closes_cycle(self, function: FlowGraph) -> bool:
        return function in self._cyclic

    @cached_property
    def _cyclic(self) -> set[FlowGraph]:
        calls = self._calls
        return {calls.callee(x) for y in calls.graphs for x in y.calls if calls.is_recursive(x)}

    def records(self, function: FlowGraph) -> Sequence[Record]:
        if function not in self._bases:
            self._bases[function] = self._basis(function)
        kept = self._kept.get(function)
        return kept.records if kept and kept.basis == self._bases[function] else ()

    def _basis(self, function: FlowGraph) -> Sequence[object]:
        reached = self._runs[0].reached.get(function)
        graphs = [function, *map(self._calls.callee, function.calls if self._sees_callees else ())]
        parts = [x.parts[y] if isinstance(x, Facts) else x for x in self._required for y in graphs]
        is_taken = self._heeds_addresses and self._calls.is_address_taken(function)
        return reached and reached.live, reached and reached.open, graphs, parts, is_taken

    def equations(self, frame: Frame[FlowGraph]) -> Equations:
        plain, runs = frame.function, self._runs
        if len(runs) == 1:
            graph = runs[0].preferred(plain)
            members = [runs[0].propagation(graph, graph.worklist(runs[0].direction), 0)]
        else:
            # Those that go one way share a graph, so that they can go in step.
            pi_nodes, counters = any(x.pi_nodes for x in runs), any(x.counters for x in runs)
            graphs = {1: refined(plain, pi_nodes=pi_nodes, counters=counters), -1: plain}
            lists = {x: graphs[x].worklist(x, count) for x, count in self._counts.items()}
            members = [
                run.propagation(graphs[run.direction], lists[run.direction], earlier)
                for at, run in enumerate(runs)
                for earlier in [sum(x.direction == run.direction for x in runs[:at])]
            ]
        for member in () if self._is_local else members:
            self._expose(member, frame)
        return members[0] if len(runs) == 1 else Together(members)

    def _expose(self, member: Propagation, frame: Frame[FlowGraph]) -> None:
        """Let other frames read this one."""
        run, function = member.run, frame.function
        assert run.frames is not None
        run.frames.setdefault(function, []).append(member)
        member.alert = partial(self._frames.alert, frame)
        for reader, step in run.watchers.get(function, ()):
            reader.wake(step)
            if reader.alert:
                reader.alert()
