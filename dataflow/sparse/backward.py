"""Sparse backward analyses: a fact for each value, joined over what its uses demand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ...ir.adapter.nodes import successors_of
from ...ir.removal import is_terminator_or_symbol
from ..analysis import EVERY_OP, Analysis, overlooks_top
from ..fixpoint.frames import Row
from ..fixpoint.lattice import TOP
from ..fixpoint.worklist import Worklist
from ..graph.flow import CallSite, Edge, EdgeKind, FlowGraph, Node, Segment
from ..graph.relays import Relay
from ..propagation import Propagation
from ..results import FunctionValues, ValueFacts
from ..run import Run
from ..site import NotYet, Site
from .transfers import one_each

if TYPE_CHECKING:
    from ..manager import AnalysisManager
    from .analyses import SparseBackward

_Demand = tuple[int, Any, Edge | None]


class Handover(NamedTuple):
    """What becomes of one input of a relay."""

    number: int
    position: int
    owner: Node
    takers: Sequence[tuple[int, bool]]
    """The outputs that it bears on, each with whether their facts are its own."""
    steers: bool
    is_stored: bool


def _handovers(relay: Relay, analysis: Analysis[Any]) -> Iterator[tuple[int, Handover]]:
    links, takers = relay.links, [list[tuple[int, bool]]() for _ in relay.inputs]
    if links is not None:
        crossings = relay.crossings(analysis)
        for output, origins, crosses in zip(relay.outputs, links.origins, crossings, strict=True):
            for position, is_same in origins:
                takers[position].append((output.number, is_same and crosses))
    for position, (number, reader) in enumerate(relay.inputs):
        step = reader.segment.end if reader.segment.exit is reader else reader.step
        steers = links is not None and position in links.steering
        is_stored = links is None or position in links.stored
        yield step, Handover(number, position, relay.node, takers[position], steers, is_stored)


class BackwardRun(Run):
    direction = -1
    analysis: SparseBackward[Any]
    kind = "sparse backward"

    def __init__(self, analysis: SparseBackward[Any], manager: AnalysisManager) -> None:
        super().__init__(analysis, manager)
        if self.lattice.bottom is None:
            raise TypeError("the lattice of a sparse backward analysis needs a `bottom`")
        self.refines = analysis.overrides("refine")
        self.heeds_addresses = analysis.overrides("exit")

    def propagation(self, graph: FlowGraph, worklist: Worklist, member: int) -> Propagation:
        return BackwardPropagation(self, graph, worklist, member)

    def nothing(self, graph: FlowGraph) -> FunctionValues[Any]:
        live, is_open = bytes(len(graph.segments)), bytes(graph.edge_count)
        return FunctionValues(graph, live, is_open, [None] * graph.value_count)

    def results(self, parts: Mapping[FlowGraph, Any]) -> ValueFacts[Any]:
        return ValueFacts(self.analysis, self.manager, parts)

    def unknown_for(self, number: int) -> Any:
        value = self.frame.graph.values[number]
        return self.unknown(value and value.type)

    def transfer(self, node: Node, results: list[Any]) -> list[Any]:
        transfer = self._bound.get(node) or self._bound.setdefault(node, self._bind(node))
        is_hidden = self.hides_top and any(fact is TOP for fact in results)
        if is_hidden and not overlooks_top(transfer, results):
            return [TOP] * len(node.operands)
        try:
            return one_each(transfer(*results), len(node.operands))
        except NotYet:
            return [None] * len(node.operands)

    def of_stored(self, node: Node, position: int, unknown: Any) -> Any:
        """The demand on an input of a relay that may reach memory."""
        return unknown

    def _bind(self, node: Node) -> Callable[..., Any]:
        analysis, site = self.analysis, Site(self, node)
        found = analysis.bind_own(site)
        if found is None and _passes_values_unseen(node):
            unknowns = list(map(self.unknown_for, node.operands))
            return lambda *_: [analysis.escape(unknown, site=site) for unknown in unknowns]
        if found is None and analysis.transfers.keys() != {EVERY_OP}:
            semantics = node.semantics(self.models)
            if semantics and (formula := semantics.formula) and formula.primitive:
                sorts = [lane.value.sort for lane in formula.inputs]
                exact = site.narrowed(sorts, formula.outputs[0].sort, formula.flags)
                found = analysis.bind(formula.primitive, exact)
        found = found or analysis.bind(EVERY_OP, site)
        return found or (lambda *_: list(map(self.unknown_for, node.operands)))


def _passes_values_unseen(node: Node) -> bool:
    """Whether operands may reach more than the results, by control flow that is not known."""
    op = node.op
    if op.regions:
        return node.step not in node.segment.graph.relays.by_step
    is_last = op.next_op is None and not op.results and not (node.model and node.model.action)
    return bool(successors_of(op)) or (is_last and is_terminator_or_symbol(op, node.model))


class BackwardPropagation(Propagation):
    run: BackwardRun

    def __init__(self, run: BackwardRun, graph: FlowGraph, worklist: Worklist, member: int) -> None:
        super().__init__(run, graph, graph.value_count, worklist, member)
        reached = run.manager.reachability().of(graph)
        self.live, self.open = reached.live, reached.open
        self.facts = [run.lattice.bottom] * graph.value_count
        self.refined: set[int] = set()
        self.relayed: dict[int, list[Handover]] = {}
        """By step, the values that its op hands to a relay."""
        for relay in graph.relays.by_step.values() if graph.relaying else ():
            for step, handover in _handovers(relay, run.analysis):
                self.relayed.setdefault(step, []).append(handover)

    def live_steps(self) -> Iterator[int]:
        for segment in reversed(self.graph.segments):
            if self.live[segment.number]:
                yield from range(segment.end, segment.start - 1, -1)

    def start(self) -> None:
        if self.run.refines:
            self.facts = list(map(self._refined, range(len(self.facts)), self.facts))
        for step in self.live_steps():
            self.wake(step)

    def _refined(self, number: int, fact: Any) -> Any:
        value = self.graph.values[number] if self.run.refines else None
        if value is None or (found := self.run.analysis.refine(value, fact)) == fact:
            return fact
        self.refined.add(number)
        return found

    def from_outside(self) -> Row:
        run = self.run
        unknowns = tuple(map(run.unknown, self.graph.declaration.result_types))
        # An indirect call in the module may want more of a result than outsiders do.
        if run.heeds_addresses and run.manager.calls.is_address_taken(self.graph):
            return unknowns
        return tuple(map(run.analysis.exit, unknowns))

    def enter(self, row: Row, is_head: bool) -> None:
        for number, fact in zip(self.graph.exit.parameters, row, strict=True):
            self.merge(number, fact, is_head)

    def resume(self, call: CallSite, row: Row, is_head: bool) -> None:
        self.step = call.node.segment.end
        for number, fact, _ in self._of_callee(call):
            self.merge(number, self._refined(number, fact), is_head)

    def output(self) -> Row:
        return tuple(map(self.facts.__getitem__, self.graph.entry.parameters))

    def dependents(self, number: int) -> Sequence[int]:
        step = self.graph.definers[number]
        if step < 0:
            return ()
        definer = self.graph.steps[step]
        if isinstance(definer, Segment) and definer.preceding and definer.preceding.call:
            step = definer.preceding.end if step == definer.start else step
        return (step,)

    def visit(self, step: int) -> None:
        self.step, refines = step, self.run.refines
        for number, fact, _ in self.demands(step):
            if fact is not None:
                self.merge(number, self._refined(number, fact) if refines else fact)

    def demands(self, step: int) -> Iterable[_Demand]:
        """What a step asks of the values that it reads, given the facts of those it defines."""
        found = self.graph.steps[step]
        if step in self.relayed:
            return self._of_relay(step)
        if isinstance(found, Node):
            return self._of_node(found) if found.operands else ()
        return self._of_entry(found) if step == found.start else self._of_exit(found)

    def _of_relay(self, step: int) -> Iterator[_Demand]:
        run, found = self.run, self.graph.steps[step]
        analysis = run.analysis
        if isinstance(found, Node) and step in self.graph.relays.by_step:
            site = Site(run, found)
            if site.effects or analysis.own_key(site):
                yield from self._of_node(found) if found.operands else ()
        for number, position, owner, takers, steers, is_stored in self.relayed[step]:
            unknown = run.unknown_for(number)
            if is_stored:
                yield number, run.of_stored(owner, position, unknown), None
            if steers:
                yield number, analysis.steer(unknown, site=Site(run, owner)), None
            for taker, is_same in takers:
                fact = self.subscribe(taker, self, step)
                yield number, fact if is_same or fact == run.lattice.bottom else unknown, None

    def transfer(self, node: Node, inputs: list[Any]) -> list[Any]:
        return self.run.transfer(node, inputs)

    def _of_node(self, node: Node) -> list[_Demand]:
        facts = self.run.transfer(node, [self.facts[number] for number in node.results])
        return [(number, fact, None) for number, fact in zip(node.operands, facts, strict=True)]

    def _of_entry(self, segment: Segment) -> Iterator[_Demand]:
        for edge in segment.incoming if segment.parameters else ():
            if self.open[edge.number]:
                for number, parameter in zip(edge.values, segment.parameters, strict=False):
                    yield number, self.facts[parameter], edge

    def _of_exit(self, segment: Segment) -> Iterator[_Demand]:
        node, run = segment.exit, self.run
        if node is None:
            return
        site, analysis = Site(run, node), run.analysis
        if call := segment.call:
            self.outbox[call.number] = tuple(map(self.facts.__getitem__, node.results))
            yield from self._of_callee(call)
            yield from self._of_node(node) if analysis.own_key(site) else ()
        if segment.inputs:
            is_needed = any(self.facts[x] != run.lattice.bottom for x in segment.computed)
            is_opaque = any(edge.kind is EdgeKind.OPAQUE for edge in segment.edges)
            hook = analysis.escape if is_opaque else analysis.steer
            for number in segment.inputs:
                unknown = run.unknown_for(number)
                yield number, unknown if is_needed else hook(unknown, site=site), None

    def _of_callee(self, call: CallSite) -> Iterator[_Demand]:
        row, segment = self.returned.get(call.number), call.node.segment
        if row and self.run.analysis.needs_call(site=Site(self.run, call.node)):
            for number, fact in zip(call.arguments, row, strict=True):
                yield number, fact, segment.edges[0]

    def recompute(self) -> bool:
        graph, shrank = self.graph, False
        fresh = [self._refined(x, self.run.lattice.bottom) for x in range(len(self.facts))]

        def demand(number: int, fact: Any) -> None:
            if fact is not None:
                fresh[number] = self.join(fresh[number], self._refined(number, fact))

        for row in (self.entered, self.from_outside() if self.is_root else None):
            for number, fact in zip(graph.exit.parameters, row or (), strict=False):
                demand(number, fact)
        for step in self.live_steps():
            self.step, found = step, graph.steps[step]
            defined = found.results if isinstance(found, Node) else found.parameters
            for number in defined:
                # All the demands on a value are in once its uses have come before its definition.
                # Those through an edge come from the edge's target, which may be anywhere.
                uses = graph.users[number]
                is_complete = all(use > step and isinstance(graph.steps[use], Node) for use in uses)
                if graph.definers[number] == step and uses and is_complete:
                    shrank |= self.shrink(number, fresh[number])
            for number, fact, _ in self.demands(step):
                demand(number, fact)
        return any(list(map(self.shrink, range(len(fresh)), fresh))) or shrank

    def solution(self) -> FunctionValues[Any]:
        for segment in self.graph.segments:
            if not self.live[segment.number]:
                for number in (*segment.parameters, *(c for n in segment.nodes for c in n.results)):
                    self.facts[number] = None
        found = FunctionValues(self.graph, self.live, self.open, self.facts)
        found.widened, found.refined = self.widened, self.refined
        found.entered, found.returned = self.entered, self.returned
        return found

    def restore(self, part: Any) -> None:
        bottom = self.run.lattice.bottom
        self.facts = [bottom if fact is None else fact for fact in part.facts]
        self.entered, self.returned = part.entered, part.returned
