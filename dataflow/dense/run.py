"""What a dense analysis does to a state at an op, along an edge and at a call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from xdsl.ir import Operation, SSAValue

from ...ir.adapter.nodes import operands_of
from ..analysis import EVERY_OP, overlooks_top
from ..fixpoint.lattice import TOP
from ..fixpoint.worklist import Worklist
from ..graph.copying import for_going_back
from ..graph.flow import CallSite, Edge, EdgeKind, FlowGraph, Node, Segment
from ..graph.guards import Guard, guards_in
from ..graph.scopes import is_dispatch
from ..propagation import Propagation
from ..run import Run
from ..site import NotYet, Site
from .analyses import Dense, Invocation, Passage
from .points import FunctionStates, PointFacts, point_after, point_before
from .propagation import CLOSED, DensePropagation

if TYPE_CHECKING:
    from ..manager import AnalysisManager


class DenseRun(Run):
    analysis: Dense[Any]
    kind = "dense"

    def __init__(self, analysis: Dense[Any], manager: AnalysisManager, direction: int) -> None:
        super().__init__(analysis, manager)
        self.direction = direction
        self._boundary, self._cross = self.hook("boundary"), self.hook("cross")
        self._enter, self._leave = self.hook("enter"), self.hook("leave")
        self.assume = self.hook("assume")
        self.follows_calls = bool(self._enter or analysis.context)
        self.sees_callees = bool(self._enter or self._leave)
        self.node: Node | None = None
        """The one that it is at."""
        self._guards: dict[FlowGraph, dict[int, list[Guard]]] = {}
        self._invocations: dict[CallSite, Invocation] = {}

    def propagation(self, graph: FlowGraph, worklist: Worklist, member: int) -> Propagation:
        return DensePropagation(self, graph, worklist, member)

    def preferred(self, graph: FlowGraph) -> FlowGraph:
        return graph if self.direction > 0 else for_going_back(graph)

    def nothing(self, graph: FlowGraph) -> FunctionStates[Any]:
        live, is_open = bytes(len(graph.segments)), bytes(graph.edge_count)
        states = FunctionStates(graph, live, is_open, [None] * len(graph.steps))
        return states.going(self.direction, self.join)

    def results(self, parts: Mapping[FlowGraph, Any]) -> PointFacts[Any]:
        return PointFacts(self.analysis, self.manager, parts)

    def number_of(self, graph: FlowGraph, value: SSAValue) -> int:
        raise TypeError(f"'{self.analysis.name}' is dense; for its states use `site.state`")

    def view(self, reader: Run) -> Any:
        return _States(self, reader)

    def is_hidden(self, state: Any) -> bool:
        return state is TOP and self.hides_top

    def boundary(self, graph: FlowGraph) -> Any:
        if self._boundary is None:
            return self.unknown(None)
        node = Node(graph.op, self.models.of(graph.op), (), (), graph.entry)
        if (state := self._boundary(node, graph.op)) is None:
            raise TypeError("`boundary` must return a state, such as the lattice's top or bottom")
        return state

    def transfer(self, node: Node, state: Any) -> Any:
        transfer = self._bound.get(node) or self._bound.setdefault(node, self._bind(node))
        if state is TOP and self.hides_top and not overlooks_top(transfer, [state]):
            return state
        self.node = node
        try:
            return transfer(state)
        except NotYet:
            return None

    def _bind(self, node: Node) -> Callable[[Any], Any]:
        # A pi node or a counter is there for a sparse analysis that is solved with this one.
        if type(node) is not Node:
            return _unchanged
        site, analysis = Site(self, node), self.analysis
        found = analysis.bind_own(site) or analysis.bind(EVERY_OP, site)
        return found or ((lambda _: self.unknown(None)) if site.effects else _unchanged)

    def cross(self, state: Any, edge: Edge) -> Any:
        """The state at the far end of an edge. It is None while it waits, or `CLOSED`."""
        source, target = edge.source, edge.target
        self.node = source.exit
        try:
            if source.call is not None:
                return self.across(source.call, state)
            if edge.kind is EdgeKind.OPAQUE and self.direction > 0 and _may_run_later(source):
                state = state if self.lattice.top is None else self.lattice.top
            if self.assume and self.direction > 0:
                state = self._guarded(state, edge)
            # An op that steers may have effects of its own, as it begins and as it ends.
            for node in (source.exit, target.preceding and target.preceding.exit):
                if node and state is not None and state is not CLOSED and self._has_effects(node):
                    state = self.transfer(node, state)
            if state is None or state is CLOSED:
                return state
            if self._cross and not self.is_hidden(state):
                state = self._cross(_sender(source), state, _passage(edge))
            is_guarded = self.assume and self.direction < 0 and state is not None
            return self._guarded(state, edge) if is_guarded else state
        except NotYet:
            return None

    def _has_effects(self, node: Node) -> bool:
        model = node.model
        return bool(model and model.effects and self.models.effects(node.op, model))

    def _guarded(self, state: Any, edge: Edge) -> Any:
        assert self.assume is not None
        graph = edge.source.graph.plain
        if graph not in self._guards:
            self._guards[graph] = guards_in(graph)
        for guard in self._guards[graph].get(edge.number, ()):
            if not self.is_hidden(state):
                state = self.assume(edge.source.exit, state, guard)
            if state is None:
                return CLOSED
        return state

    def across(self, call: CallSite, state: Any) -> Any:
        """The state on the far side of a call."""
        node, frame = call.node, self.frame
        if self.follows_calls:
            passed = state
            if self._enter and not self.is_hidden(state):
                passed = self._enter(node, state, self._invocation(call))
            if passed is None:
                return None
            frame.outbox[call.number] = (passed,)
        if not (self.follows_calls or self._leave) or self.analysis.own_key(Site(self, node)):
            return self.transfer(node, state)
        returned = frame.summary(node)
        if returned is None:
            return CLOSED
        if self._leave is None:
            return returned
        if self.is_hidden(state) or self.is_hidden(returned):
            return TOP
        return self._leave(node, state, returned, self._invocation(call))

    def _invocation(self, call: CallSite) -> Invocation:
        if call not in self._invocations:
            op, model, callee = call.node.op, call.node.model, self.manager.calls.callee(call)
            assert model is not None and model.call is not None
            arguments = list(zip(model.call(op).arguments, callee.entry.values, strict=True))
            results = [
                (result, value)
                for edge in callee.exit.incoming
                for result, number in zip(op.results, edge.values, strict=False)
                if (value := callee.values[number])
            ]
            unknown = [x.source for x in callee.exit.incoming if x.kind is EdgeKind.OPAQUE]
            given = (x for each in unknown for x in operands_of(_sender(each).op))
            results += [(y, x) for x in given for y in op.results if x.type == y.type]
            self._invocations[call] = Invocation(op, call.callee, arguments, results, not unknown)
        return self._invocations[call]


class _States:
    """The states so far, for the transfer functions of an analysis."""

    def __init__(self, run: DenseRun, reader: Run) -> None:
        self._run, self._reader = run, reader

    def before(self, op: Operation) -> Any:
        return self._at(op, point_before)

    def after(self, op: Operation) -> Any:
        return self._at(op, point_after)

    def meeting(self, op: Operation) -> Any:
        return self.before(op) if self._run.direction > 0 else self.after(op)

    def _at(self, op: Operation, point: Callable[[Node], int]) -> Any:
        run, shift = self._run, self._run.direction < 0
        graph = self._reader.frame.graph.plain
        graph = graph if id(op) in graph.node_of else run.manager.calls.graph_of(op)
        state = self._reader.read(run, graph, lambda own: point(own.node_of[id(op)]) + shift)
        if state is None:
            raise NotYet
        return state


def _unchanged(state: Any) -> Any:
    return state


def _sender(segment: Segment) -> Node:
    """The op that an edge leaves from, or else the one around it."""
    op, graph = segment.graph.op_at(segment.end), segment.graph
    last = segment.exit or (segment.nodes[-1] if segment.nodes else None)
    return last or graph.node_of.get(id(op)) or Node(op, graph.models.of(op), (), (), segment)


def _passage(edge: Edge) -> Passage:
    graph, defined = edge.source.graph, edge.target.values
    values = graph.values if graph.plain is graph else graph.origins
    sources = [values[number] for number in edge.values] or [None] * len(defined)
    steering = map(values.__getitem__, edge.source.inputs)
    return Passage([x for x in (*steering, *sources) if x], defined, sources[: len(defined)])


def _may_run_later(segment: Segment) -> bool:
    """Whether this is the dispatch of an op that may keep its regions, as a closure does."""
    model = segment.nodes[0].model if segment.nodes else None
    return is_dispatch(segment) and not (model and (model.terminates or model.control))
