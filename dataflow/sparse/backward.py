"""Sparse backward analyses: a fact for each value, joined over what its uses demand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..analysis import EVERY_OP, Analysis, Site
from ..fixpoint.lattice import TOP, Fact
from ..fixpoint.worklist import Propagation
from ..graph.flow import Edge, Node, Segment
from ..graph.relays import Relay
from ..results import ValueFacts
from .transfers import one_each

if TYPE_CHECKING:
    from ..manager import AnalysisManager

_Demand = tuple[int, Any, Edge | None]


class Handover(NamedTuple):
    """What becomes of one input of a relay."""

    number: int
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
        yield step, Handover(number, relay.node, takers[position], steers, is_stored)


class SparseBackward(Analysis[Fact]):
    """Transfer functions take the results' facts and give the operands'.

    One is looked for by the op's name, then by its primitive, then for every op; with none, the
    operands are unknown. Through the regions of an op with an index space, demands go to the values
    whose elements it moves. The lattice needs a `bottom`, which is the fact of an unused value.
    """

    def exit(self, unknown: Fact) -> Fact:
        """The fact for a result of a function that has callers we cannot see."""
        return unknown

    def steer(self, unknown: Fact, *, site: Site) -> Fact | None:
        """The fact for values that choose where `site.op` jumps, or that it yields to an op whose
        control flow is unknown."""
        return unknown

    def propagation(self, manager: AnalysisManager) -> BackwardPropagation:
        return BackwardPropagation(self, manager)


class BackwardPropagation(Propagation):
    direction = -1
    analysis: SparseBackward[Any]

    def __init__(self, analysis: SparseBackward[Any], manager: AnalysisManager) -> None:
        super().__init__(analysis, manager, manager.graph, manager.graph.value_count)
        self.reachability = manager.reachability()
        self._bound: dict[int, Callable[..., Any]] = {}
        self.relayed: dict[int, list[Handover]] = {}
        """By step, the values that its op hands to a relay."""
        for relay in self.graph.relays.by_step.values():
            for step, handover in _handovers(relay, analysis):
                self.relayed.setdefault(step, []).append(handover)

    def live_steps(self) -> Iterator[int]:
        for segment in reversed(self.graph.segments):
            if self.reachability.live[segment.number]:
                yield from range(segment.end, segment.start - 1, -1)

    def start(self) -> None:
        bottom = self.analysis.lattice.bottom
        if bottom is None:
            raise TypeError("the lattice of a sparse backward analysis needs a `bottom`")
        self.facts[:] = [bottom] * len(self.facts)
        for step in self.live_steps():
            self.schedule(step)

    def dependents(self, number: int) -> Iterable[int]:
        step = self.graph.definers[number]
        return (step,) if step >= 0 else ()

    def visit(self, step: int) -> None:
        for number, fact, edge in self.demands(step):
            if fact is not None:
                self.merge(number, fact, edge)

    def demands(self, step: int) -> Iterable[_Demand]:
        """What a step asks of the values that it reads, given the facts of those it defines."""
        found = self.graph.steps[step]
        if step in self.relayed:
            return self._of_relay(step)
        if isinstance(found, Node):
            return self._of_node(found) if found.operands else ()
        return self._of_entry(found) if step == found.start else self._of_exit(found)

    def _of_relay(self, step: int) -> Iterator[_Demand]:
        analysis, found = self.analysis, self.graph.steps[step]
        if isinstance(found, Node) and step in self.graph.relays.by_step:
            site = Site(self, found, step)
            if site.effects or site.name in analysis.transfers:
                yield from self._of_node(found) if found.operands else ()
        for number, owner, takers, steers, is_stored in self.relayed[step]:
            unknown = self._unknown_for(number)
            if steers or is_stored:
                site = Site(self, owner, step)
                yield number, unknown if is_stored else analysis.steer(unknown, site=site), None
            for taker, is_same in takers:
                fact = self.subscribe(taker, self, step)
                yield number, fact if is_same or fact == analysis.lattice.bottom else unknown, None

    def _unknown_for(self, number: int) -> Any:
        value = self.graph.values[number]
        return self.unknown(value and value.type)

    def transfer(self, node: Node, inputs: list[Any]) -> list[Any]:
        if node.step not in self._bound:
            self._bound[node.step] = self._bind(node)
        is_hidden = self.hides_top and any(fact is TOP for fact in inputs)
        return one_each(TOP if is_hidden else self._bound[node.step](*inputs), len(node.operands))

    def _of_node(self, node: Node) -> list[_Demand]:
        facts = self.transfer(node, [self.facts[number] for number in node.results])
        return [(number, fact, None) for number, fact in zip(node.operands, facts, strict=True)]

    def _bind(self, node: Node) -> Callable[..., Any]:
        analysis, site = self.analysis, Site(self, node, node.step)
        found = analysis.bind(site.name, site)
        if found is None and analysis.transfers.keys() != {EVERY_OP}:
            semantics = node.semantics(self.graph.models)
            if semantics and (formula := semantics.formula) and formula.primitive:
                sorts = [lane.value.sort for lane in formula.inputs]
                exact = site.narrowed(sorts, formula.outputs[0].sort, formula.flags)
                found = analysis.bind(formula.primitive, exact)
        found = found or analysis.bind(EVERY_OP, site)
        return found or (lambda *_: list(map(self._unknown_for, node.operands)))

    def _of_entry(self, segment: Segment) -> Iterator[_Demand]:
        for edge in segment.incoming if segment.parameters else ():
            if self.reachability.open[edge.number]:
                for number, parameter in zip(edge.values, segment.parameters, strict=False):
                    yield number, self.facts[parameter], edge

    def _of_exit(self, segment: Segment) -> Iterator[_Demand]:
        function = segment.function
        if function and segment is function.exit and function.has_unknown_callers:
            types = function.declaration.result_types
            for number, type in zip(segment.parameters, types, strict=True):
                yield number, self.analysis.exit(self.unknown(type)), None
        if segment.exit is not None:
            site = Site(self, segment.exit, segment.end)
            is_needed = any(self.facts[c] != self.analysis.lattice.bottom for c in segment.computed)
            for number in segment.inputs:
                unknown = self._unknown_for(number)
                yield (
                    number,
                    unknown if is_needed else self.analysis.steer(unknown, site=site),
                    None,
                )

    def recompute(self) -> bool:
        graph, shrank = self.graph, False
        fresh = [self.analysis.lattice.bottom] * len(self.facts)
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
                fresh[number] = fresh[number] if fact is None else self.join(fresh[number], fact)
        return any(list(map(self.shrink, range(len(fresh)), fresh))) or shrank

    def results(self) -> ValueFacts[Any]:
        for segment in self.graph.segments:
            if not self.reachability.live[segment.number]:
                for number in (*segment.parameters, *(c for n in segment.nodes for c in n.results)):
                    self.facts[number] = None
        return ValueFacts(self, self.reachability)
