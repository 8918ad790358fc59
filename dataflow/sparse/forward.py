"""Sparse forward analyses: a fact for each value, computed from the facts of the operands.

Reachability is solved with the facts, optimistically, as in Wegman and Zadeck, "Constant
propagation with conditional branches" (1991): a segment is dead until an edge to it opens.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from xdsl.ir import Attribute, SSAValue

from ...ir.algebra import TRUE, Term
from ..analysis import Analysis, Site
from ..fixpoint.lattice import TOP, Fact
from ..fixpoint.worklist import Propagation
from ..graph.flow import Edge, EdgeKind, FlowGraph, Node, Segment
from ..graph.pi_nodes import PiNode
from ..graph.relays import Conversion, Nest, Output, Relay
from ..results import Reachability, ValueFacts
from .terms import holds
from .transfers import Evaluator, TransferEvaluator, one_each

if TYPE_CHECKING:
    from ..manager import AnalysisManager


class SparseForward(Analysis[Fact]):
    """Transfer functions take the operands' facts and give the results'.

    One is looked for by the op's name, then by its primitive, then for every op. Failing those, a
    meaning made of several primitives, or an index space, is followed through them, and any other
    result is unknown. An op with regions is followed through its space whatever else there is.
    A fact about a vector or a tensor is about each of its elements, and holds unless it is poison.
    """

    def entry(self, argument: SSAValue, unknown: Fact) -> Fact:
        """The fact for an argument of a function that has callers we cannot see."""
        return unknown

    def as_constant(self, fact: Fact) -> int | None:
        """The bits of the one value that `fact` allows. With this, facts decide branches."""
        return None

    def implies(self, facts: Mapping[Term, Fact], condition: Term) -> bool:
        """Whether `condition` is surely true, given facts about its variables. Rules ask this."""
        if self.overrides("as_constant"):
            return holds(self, condition, facts)
        return self.overrides("contains") and any(
            fact is not TOP and self.contains(fact, x).implies(condition) is TRUE
            for x, fact in facts.items()
        )

    def assume(self, predicate: str, x: Fact, y: Fact, *, site: Site) -> Fact | None:
        """The fact for `x` past a branch that is taken only if `x predicate y`, such as "slt".

        None says that this cannot be. Define it, and a transfer for "constant", to refine facts.
        """
        return x

    def counter(self, lower: Fact, upper: Fact, step: Fact, *, site: Site) -> Fact | None:
        """The fact for a loop's counter, if the bounds give a better one than iterating does.

        `site.flags` holds "unsigned" if the loop compares them so.
        """
        raise NotImplementedError

    @property
    def reads_sites(self) -> bool:
        """Whether ops with one meaning may get different answers, and so cannot share work."""
        refines = self.overrides("assume") or self.overrides("counter")
        return refines or any(takes_site for _, takes_site in self.transfers.values())

    def evaluator(self, run: ForwardPropagation) -> Evaluator:
        """What applies the transfer functions. Replace it only to do without them."""
        return TransferEvaluator(self, run)

    def propagation(self, manager: AnalysisManager) -> ForwardPropagation:
        graph = manager.refined_graph(self.overrides("assume"), self.overrides("counter"))
        return ForwardPropagation(self, manager, graph)


class ForwardPropagation(Propagation):
    analysis: SparseForward[Any]

    def __init__(
        self, analysis: SparseForward[Any], manager: AnalysisManager, graph: FlowGraph
    ) -> None:
        super().__init__(analysis, manager, graph, graph.value_count)
        self.live = bytearray(len(graph.segments))
        self.open = bytearray(graph.edge_count)
        self._swept = bytearray(len(graph.steps))
        self._permitted = manager.permitted_edges(analysis, graph.edge_count)
        self._evaluator = analysis.evaluator(self)
        relays = graph.relays
        self._relays: dict[int, Relay | None] = {x.step: None for x in relays.ambient}
        """By step. An op whose result the nest around it defines has None."""
        self._relays.update(relays.by_step)
        self._closing = {x.last_step: step for step, x in relays.by_step.items()}
        """For the last step of each relay, its first."""
        self._relayed = {edge.number for x in relays.by_step.values() for edge in x.edges}
        self._waiting: list[int] = []
        """Values that a step needed, or should have defined, while they had no fact."""
        self._undecided: list[Segment] = []
        self._loose = bytearray()
        """While narrowing, the steps that widened a fact or that read one which has shrunk."""

    def start(self) -> None:
        for segment in self.graph.entries:
            for number, fact in zip(segment.parameters, self._from_outside(segment), strict=True):
                self.merge(number, fact)
            self._enter(segment)

    def _from_outside(self, entry: Segment) -> list[Any]:
        return [self.analysis.entry(value, self.unknown(value.type)) for value in entry.values]

    def _enter(self, segment: Segment) -> None:
        if not self.live[segment.number]:
            self.live[segment.number] = True
            self.schedule(segment.start)

    def dependents(self, number: int) -> Iterable[int]:
        swept = self._swept
        return [step for step in self.graph.users[number] if swept[step]]

    def visit(self, step: int) -> None:
        found = self.graph.steps[step]
        if isinstance(found, Node):
            self._evaluate((found,))
            return
        if step == found.start:
            self._evaluate(found.nodes)
        elif step in self._closing:
            self.schedule(self._closing[step])
            if not self._swept[step]:
                return
        self.step = found.end
        self._swept[found.end] = True
        self._leave(found)

    def _evaluate(self, nodes: Sequence[Node]) -> None:
        facts, swept, readers = self.facts, self._swept, self.readers
        evaluate, fact_of, relays = self._evaluator.evaluate, facts.__getitem__, self._relays
        for node in nodes:
            self.step = step = node.step
            swept[step] = True
            if step in relays:
                self._relay(relays[step])
                continue
            if not node.results:
                continue
            operands = list(map(fact_of, node.operands))
            if None in operands:
                self._await(node.operands, step)
                continue
            result = evaluate(node, operands)
            if type(result) is list or result is None or len(node.results) > 1:
                self._define(node, result)
                continue
            (number,) = node.results  # pyright: ignore[reportAssignmentType]
            if facts[number] is None and number not in readers:
                facts[number] = result
            else:
                self.merge(number, result)

    def _relay(self, relay: Relay | None) -> None:
        for (number, _, edge), fact in self._outputs(relay) if relay else ():
            if fact is not None:
                self.merge(number, fact, edge)
            else:
                self._waiting.append(number)

    def _outputs(self, relay: Relay) -> Iterable[tuple[Output, Any]]:
        node = relay.node
        if any(self.facts[number] is None for number in node.operands):
            self._await(node.operands, node.step)
            return ()
        inputs = [self.subscribe(number, self, relay.last_step) for number, _ in relay.inputs]
        if isinstance(relay, Nest):
            return zip(relay.outputs, self._evaluator.of_nest(relay, inputs), strict=True)
        assert isinstance(relay, Conversion)
        return [
            (output, inputs[origins[0][0]] if crosses else self.unknown(output.value.type))
            for output, origins, crosses in zip(
                relay.outputs, relay.links.origins, relay.crossings(self.analysis), strict=True
            )
        ]

    def transfer(self, node: Node, inputs: list[Any]) -> list[Any]:
        return one_each(self._evaluator.evaluate(node, inputs), len(node.results))

    def _define(self, node: Node, result: Any) -> None:
        for number, fact in zip(node.results, one_each(result, len(node.results)), strict=True):
            if fact is not None:
                self.merge(number, fact)
            elif not isinstance(node, PiNode):
                self._waiting.append(number)

    def _await(self, numbers: Iterable[int], step: int) -> None:
        for number in numbers:
            if self.subscribe(number, self, step) is None:
                self._waiting.append(number)

    def _leave(self, segment: Segment) -> None:
        edges = segment.edges
        if segment.inputs or segment.formula:
            inputs = [self.facts[number] for number in segment.inputs]
            if None in inputs:
                self._await(segment.inputs, segment.end)
                return
            taken, computed = self._decide(segment, inputs)
            for number, fact in zip(segment.computed, computed, strict=False):
                self.merge(number, fact)
            if taken is not None:
                edges = [
                    e
                    for e, is_taken in zip(edges, taken, strict=True)
                    if is_taken or self.open[e.number]
                ]
                if not edges:
                    self._undecided.append(segment)
        for edge in edges:
            self._follow(edge)

    def _decide(self, segment: Segment, inputs: list[Any]) -> tuple[Sequence[bool] | None, Any]:
        if segment.formula is not None:
            return self._evaluator.decide(segment, inputs)
        types = {
            number: type
            for edge in (segment.edges if segment.computed else ())
            for number, type in zip(edge.values, _parameter_types(edge.target), strict=True)
        }
        return None, [self.unknown(types.get(number)) for number in segment.computed]

    def _follow(self, edge: Edge) -> None:
        kind, target, facts = edge.kind, edge.target, self.facts
        if kind is EdgeKind.OVER_CALL:
            self.open[edge.number] = True
            edge = target.incoming[-1]
            if not self._swept[edge.source.end]:
                return
        elif kind is EdgeKind.RETURN:
            if not self.open[target.incoming[0].number]:
                return
        elif not self._permitted[edge.number]:
            return
        if kind is EdgeKind.OPAQUE:
            if edge.number not in self._relayed:
                self._assume_nothing(target)
        elif edge.values:
            for number, parameter in zip(edge.values, target.parameters, strict=True):
                if facts[number] is None:
                    self._await((number,), edge.source.end)
                elif facts[number] is not facts[parameter]:
                    self.merge(parameter, facts[number], edge)
        self.open[edge.number] = True
        self._enter(target)

    def _assume_nothing(self, segment: Segment) -> None:
        for number, type in zip(segment.parameters, _parameter_types(segment), strict=True):
            self.merge(number, self.unknown(type))

    def settle(self) -> None:
        waiting, self._waiting = self._waiting, []
        for number in waiting:
            if self.facts[number] is None and not self._is_pi_node(number):
                value = self.graph.values[number]
                self.merge(number, self.unknown(value and value.type))
        if self.is_busy:
            return
        # Branching on poison is UB, which would allow any answer. Ours is the cautious one.
        undecided, self._undecided = self._undecided, []
        for segment in undecided:
            if not any(self.open[edge.number] for edge in segment.edges):
                for edge in segment.edges:
                    self._follow(edge)
        for segment in () if self.is_busy else self.graph.unordered:
            if (
                segment.preceding
                and self.live[segment.preceding.number] > self.live[segment.number]
            ):
                self._assume_nothing(segment)
                self._enter(segment)

    def _is_pi_node(self, number: int) -> bool:
        """A pi node without a fact is a branch that cannot be taken."""
        step = self.graph.definers[number]
        return step >= 0 and isinstance(self.graph.steps[step], PiNode)

    def narrow(self) -> None:
        self._loose = bytearray(len(self.graph.steps))
        for number in self.widened:
            self._loose[self.graph.definers[number]] = True
        for step, relay in self._relays.items():
            if relay and not self.widened.isdisjoint(x.number for x in relay.outputs):
                self._loose[step] = True
        super().narrow()

    def shrink(self, number: int, fact: Any) -> bool:
        if not super().shrink(number, fact):
            return False
        subscribed = (step for run, step in self.readers.get(number, ()) if run is self)
        for step in (*self.graph.users[number], *subscribed):
            self._loose[step] = self._loose[self._closing.get(step, step)] = True
        return True

    def recompute(self) -> bool:
        loose, steps = self._loose, self.graph.steps
        entries = {segment.number for segment in self.graph.entries}
        step = loose.find(True)
        while step >= 0:
            self.step, loose[step], found = step, False, steps[step]
            if step in self._relays:
                self._recompute_relay(self._relays[step])
            elif isinstance(found, Node):
                self._recompute_node(found)
            elif step == found.start:
                self._recompute_parameters(found, is_entry=found.number in entries)
            else:
                self._recompute_exit(found)
            step = loose.find(True, step + 1)
        return True in loose

    def _recompute_parameters(self, segment: Segment, *, is_entry: bool) -> None:
        edges = [e for e in segment.incoming if self.open[e.number]]
        edges = [e for e in edges if e.kind is not EdgeKind.OVER_CALL]
        if edges and all(edge.values for edge in edges):
            rows = [[self.facts[number] for number in edge.values] for edge in edges]
            rows += [self._from_outside(segment)] if is_entry else []
            for number, *sources in zip(segment.parameters, *rows, strict=True):
                if None not in sources:
                    self.shrink(number, reduce(self.join, sources))

    def _recompute_node(self, node: Node) -> None:
        operands = [self.facts[number] for number in node.operands]
        if self.live[node.segment.number] and node.results and None not in operands:
            for number, fact in zip(node.results, self.transfer(node, operands), strict=True):
                self.shrink(number, fact)

    def _recompute_relay(self, relay: Relay | None) -> None:
        """Only a nest is the sole source of its outputs."""
        if isinstance(relay, Nest) and self.live[relay.node.segment.number]:
            sources: dict[int, list[Any]] = {}
            for output, fact in self._outputs(relay):
                sources.setdefault(output.number, []).extend(() if fact is None else (fact,))
            for number, facts in sources.items():
                self.shrink(number, reduce(self.join, facts) if facts else None)

    def _recompute_exit(self, segment: Segment) -> None:
        inputs = [self.facts[number] for number in segment.inputs]
        if self.live[segment.number] and segment.computed and None not in inputs:
            _, facts = self._decide(segment, inputs)
            for number, fact in zip(segment.computed, facts, strict=True):
                self.shrink(number, fact)
        for edge in segment.edges:
            self._loose[edge.target.start] = True

    def results(self) -> ValueFacts[Any]:
        for relay in self.graph.relays.by_step.values():
            for number, *_ in relay.outputs:
                definer = self.graph.steps[self.graph.definers[number]]
                segment = definer.segment if isinstance(definer, Node) else definer
                if not self.live[segment.number]:
                    self.facts[number] = None
        # What the evaluator has bound takes more memory than the facts do.
        self._evaluator = self.analysis.evaluator(self)
        return ValueFacts(self, Reachability(self.graph, self.live, self.open))


def _parameter_types(segment: Segment) -> Sequence[Attribute]:
    if segment.block is None and segment.function is not None:
        return segment.function.declaration.result_types
    return [value.type for value in segment.values]
