"""Dense analyses: a state at each point of a function, going forwards or backwards.

States are kept only where segments meet, and those between are replayed when asked for. Each
function is solved on its own; a call is an op like any other, and may read its callee's summary.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.ir import Operation, SSAValue

from ...ir.dominance import reverse_postorder
from ..analysis import EVERY_OP, Analysis, Site
from ..fixpoint.lattice import TOP, Fact, join_all
from ..fixpoint.worklist import Propagation
from ..graph.flow import Edge, EdgeKind, Node, Segment
from ..graph.scopes import is_dispatch
from .points import PointFacts
from .rounds import Rounds

if TYPE_CHECKING:
    from ..manager import AnalysisManager

_FEW_EDGES = 4
_Arrivals = dict[Segment, tuple[Edge, list[Any]]]
"""States that are yet to be joined, with the edge that the first came along."""


class Passage(NamedTuple):
    """One jump of control flow, for the few analyses whose states mention SSA values."""

    reads: Sequence[SSAValue]
    """The values that steer it, and those that it forwards."""
    defines: Sequence[SSAValue]
    """The block arguments or results that it gives new values."""
    sources: Sequence[SSAValue | None]
    """For each of `defines`, the value forwarded to it, where that is known."""


class _Dense(Analysis[Fact]):
    def boundary(self, function: Operation) -> Fact:
        """The state in which a function starts, going forwards, or ends, going backwards."""
        return self.unknown(None)

    def cross(self, state: Fact, passage: Passage) -> Fact:
        """The state on the far side of a jump."""
        return state

    def about(self, state: Fact, value: SSAValue) -> str:
        """What `state` says that concerns `value`. Explanations look for where this changed."""
        return f"the state is {self.show(state)}"


class DenseForward(_Dense[Fact]):
    """Transfer functions take the state before an op and give the state after it.

    One is looked for by the op's name, then for every op. With none, an op without effects leaves
    the state as it is, and any other makes it unknown. Control flow needs none.
    """

    def propagation(self, manager: AnalysisManager) -> DensePropagation:
        return DensePropagation(self, manager, direction=1)


class DenseBackward(_Dense[Fact]):
    """As `DenseForward`, but from the state after an op to the state before it."""

    def propagation(self, manager: AnalysisManager) -> DensePropagation:
        return DensePropagation(self, manager, direction=-1)


class DensePropagation(Propagation):
    """The fact at a segment's number is the state in which the analysis arrives there."""

    analysis: _Dense[Any]

    def __init__(self, analysis: _Dense[Any], manager: AnalysisManager, direction: int) -> None:
        graph = manager.graph
        super().__init__(analysis, manager, graph, len(graph.segments))
        self.direction = direction
        self.reachability = manager.reachability()
        self._by_number = sorted(graph.segments, key=lambda segment: segment.number)
        self._order = [s for s in graph.segments if self.reachability.live[s.number]]
        if direction < 0:
            # The text backwards would put a loop's body before the header that feeds it.
            ends = [segment for segment in self._order if not self.edges(segment, 1)]
            self._order = reverse_postorder(ends + self._order[::-1], self._latest_sources_first)
        self._bound: dict[int, Callable[[Any], Any]] = {}
        self._crosses = analysis.overrides("cross")
        self._boundaries: dict[int, Any] = {}
        self._unseeded = iter(self._order)
        self._rounds = Rounds(self._order, self._sources)
        self._wide_joins: _Arrivals = {}
        """What has reached each segment with many ways in, since its last visit."""
        self._postponed: dict[int, _Arrivals] = {}

    def number_of(self, value: SSAValue) -> int:
        raise TypeError("a dense analysis has states, not facts about values")

    def subject(self, number: int) -> tuple[str, Operation]:
        return "the state", self.graph.op_at(self._by_number[number].start)

    def edges(self, segment: Segment, direction: int) -> list[tuple[Edge, Segment]]:
        """The open local edges at one end of a segment, each with the segment at its other end."""
        edges = segment.edges if direction > 0 else segment.incoming
        # The edge over a call is open even if the callee never returns.
        _, live, is_open = self.reachability
        usable = [e for e in edges if is_open[e.number] and live[e.target.number] and e.is_local]
        return [(edge, edge.target if direction > 0 else edge.source) for edge in usable]

    def _sources(self, segment: Segment) -> list[Segment]:
        return [source for _, source in self.edges(segment, -self.direction)]

    def _latest_sources_first(self, segment: Segment) -> list[Segment]:
        return sorted((source for _, source in self.edges(segment, -1)), key=lambda s: -s.start)

    def start(self) -> None:
        for segment in self._order:
            function = segment.function
            is_entry = function is not None and segment is function.entry
            if (is_entry and self.direction > 0) or not self.edges(segment, -self.direction):
                op = function.op if function else self.graph.root
                self._boundaries[segment.number] = self.analysis.boundary(op)
                self._arrive(segment, self._boundaries[segment.number], None)
        for segment in self.graph.unordered if self.direction > 0 else ():
            if self.reachability.live[segment.number]:
                self._boundaries[segment.number] = self.analysis.unknown(None)
                self._arrive(segment, self._boundaries[segment.number], None)

    def settle(self) -> None:
        # A loop that never ends is not reached from any exit, yet has states.
        for segment in self._unseeded:
            if self.facts[segment.number] is None:
                bottom = self.analysis.lattice.bottom if self.direction < 0 else None
                state = self.analysis.unknown(None) if bottom is None else bottom
                self._boundaries[segment.number] = state
                self._arrive(segment, state, None)
                return

    def _arrive(self, segment: Segment, state: Any, edge: Edge | None) -> None:
        if self.facts[segment.number] is None:
            self.schedule(segment.start)
        self.merge(segment.number, state, edge)

    def dependents(self, number: int) -> Iterable[int]:
        return (self._by_number[number].start,)

    def schedule(self, step: int) -> None:
        segment = self.graph.steps[step]
        assert isinstance(segment, Segment)
        if segment in self._rounds.times:
            super().schedule(self._priority(self._rounds.times[segment]))

    def _priority(self, time: int) -> int:
        """What the engine is given in place of a step, so that it follows our order."""
        return time if self.direction > 0 else len(self.graph.steps) - 1 - time

    def visit(self, step: int) -> None:
        time = self._priority(step)
        segment = self._rounds.order[time // 2]
        self.step = segment.start
        if time % 2:
            self._rounds.begin(time)
            for waiting, (edge, states) in self._postponed.pop(time).items():
                self._arrive(waiting, join_all(self.join, states), edge)
            return
        self._rounds.visit(segment)
        if segment in self._wide_joins:
            edge, states = self._wide_joins.pop(segment)
            self.merge(segment.number, join_all(self.join, states), edge)
        state = self.replay(segment)[-1]
        for edge, neighbour in () if state is None else self.edges(segment, self.direction):
            crossed = self._cross(state, edge, segment)
            if crossed is not None:
                self._send(segment, neighbour, crossed, edge)

    def _send(self, source: Segment, segment: Segment, state: Any, edge: Edge) -> None:
        is_wide = len(segment.incoming if self.direction > 0 else segment.edges) > _FEW_EDGES
        if self._rounds.must_wait(source, segment, is_wide=is_wide):
            next_round = self._rounds.rounds[segment]
            self._postponed.setdefault(next_round, {}).setdefault(segment, (edge, []))[1].append(
                state
            )
            super().schedule(self._priority(next_round))
        elif is_wide:
            self._wide_joins.setdefault(segment, (edge, []))[1].append(state)
            self.schedule(segment.start)
        else:
            self._arrive(segment, state, edge)

    def replay(self, segment: Segment) -> list[Any]:
        """The states of a segment, in the order in which the analysis meets them."""
        states = [self.facts[segment.number]]
        if self.direction < 0 and segment.exit and not self.edges(segment, 1):
            # A call that never returns, or a branch that leads nowhere, still reads its operands.
            states = [self._transfer(segment.exit, states[0], segment)]
        for node in segment.nodes[:: self.direction]:
            self.step = node.step
            states.append(self._transfer(node, states[-1], segment))
        return states

    def transfer(self, node: Node, inputs: list[Any]) -> list[Any]:
        return [self._transfer(node, inputs[0], node.segment)]

    def _transfer(self, node: Node, state: Any, visited: Segment) -> Any:
        if state is None or (state is TOP and self.hides_top):
            return state
        transfer = self._bound.get(id(node))
        if transfer is None:
            site, analysis = Site(self, node, visited.start), self.analysis
            transfer = analysis.bind(site.name, site) or analysis.bind(EVERY_OP, site)
            if transfer is None:
                transfer = (lambda _: analysis.unknown(None)) if site.effects else (lambda s: s)
            self._bound[id(node)] = transfer
        return transfer(state)

    def _cross(self, state: Any, edge: Edge, visited: Segment) -> Any:
        source, target = edge.source, edge.target
        self.step = source.end
        if edge.kind is EdgeKind.OVER_CALL:
            assert source.exit is not None
            return self._transfer(source.exit, state, visited)
        if edge.kind is EdgeKind.OPAQUE and self.direction > 0 and _may_run_later(source):
            top = self.analysis.lattice.top
            state = state if top is None else top
        # An op that steers may have effects of its own, as it begins and as it ends.
        for node in (source.exit, target.preceding and target.preceding.exit):
            if node is not None and self._has_effects(node):
                state = self._transfer(node, state, visited)
        if not self._crosses or state is None or (state is TOP and self.hides_top):
            return state
        values = self.graph.values
        sources = [values[number] for number in edge.values] or [None] * len(target.values)
        reads = [value for value in (*map(values.__getitem__, source.inputs), *sources) if value]
        defined = target.values
        return self.analysis.cross(state, Passage(reads, defined, sources[: len(defined)]))

    def _has_effects(self, node: Node) -> bool:
        model = node.model
        return bool(model and model.effects and self.graph.models.effects(node.op, model))

    def summary(self, call: Node, step: int) -> Any:
        segment = call.segment
        callee = segment.edges[0].target.function if segment.exit is call else None
        if callee is None:
            return self.analysis.unknown(None)
        end = callee.exit if self.direction > 0 else callee.entry
        self.subscribe(end.number, self, step)
        return self.replay(end)[-1]

    def recompute(self) -> bool:
        shrank = False
        leaving: dict[int, Any] = {}
        for segment in self._order:
            sources = [self._boundaries.get(segment.number)]
            for edge, neighbour in self.edges(segment, -self.direction):
                if neighbour.number not in leaving:
                    leaving[neighbour.number] = self.replay(neighbour)[-1]
                state = leaving[neighbour.number]
                sources.append(None if state is None else self._cross(state, edge, neighbour))
            known = [state for state in sources if state is not None]
            if known and self.shrink(segment.number, join_all(self.join, known)):
                leaving.pop(segment.number, None)
                shrank = True
        return shrank

    def results(self) -> PointFacts[Any]:
        return PointFacts(self)


def _may_run_later(segment: Segment) -> bool:
    """Whether this is the dispatch of an op that may keep its regions, as a closure does."""
    model = segment.nodes[0].model if segment.nodes else None
    return is_dispatch(segment) and not (model and (model.terminates or model.control))
