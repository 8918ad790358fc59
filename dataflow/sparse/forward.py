"""Sparse forward analyses: a fact for each value, computed from the facts of the operands.

Reachability is solved with the facts, optimistically, as in Wegman and Zadeck, "Constant
propagation with conditional branches" (1991): a segment is dead until an edge to it opens.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from xdsl.ir import Attribute

from ...ir.adapter.nodes import successors_of
from ...ir.function_like import looks_like_function
from ...ir.semantics import PRIMITIVES
from ..analysis import EVERY_OP
from ..fixpoint.frames import CALLERS, Row
from ..fixpoint.worklist import Worklist
from ..graph.flow import CallSite, Edge, EdgeKind, FlowGraph, Node, Segment
from ..graph.pi_nodes import PiNode
from ..graph.relays import Conversion, Nest, Output, Relay
from ..propagation import Propagation
from ..results import FunctionValues, ValueFacts
from ..run import Run
from .transfers import TransferEvaluator, one_each

if TYPE_CHECKING:
    from ..manager import AnalysisManager
    from .analyses import SparseForward

_NO_RELAYS: Mapping[int, Any] = {}


class ForwardRun(Run):
    """It is also the `Reader` of its evaluator."""

    analysis: SparseForward[Any]
    kind = "sparse forward"

    def __init__(self, analysis: SparseForward[Any], manager: AnalysisManager) -> None:
        super().__init__(analysis, manager)
        self.pi_nodes, self.counters = analysis.overrides("assume"), analysis.overrides("counter")
        self.is_adjusted = analysis.overrides("refine") or analysis.overrides("implicit")
        self.has_own_transfers = not analysis.transfers.keys() <= {
            *PRIMITIVES,
            "constant",
            EVERY_OP,
        }
        self.root = manager.root
        self.transfers = TransferEvaluator(analysis, self)
        self.evaluator = analysis.evaluator(self) or self.transfers

    @property
    def graph(self) -> FlowGraph:
        return self.frame.graph

    def fact_at(self, number: int) -> Any:
        return self.frame.read(number, self.frame)

    def propagation(self, graph: FlowGraph, worklist: Worklist, member: int) -> Propagation:
        if not self.is_adjusted:
            return ForwardPropagation(self, graph, graph.value_count, worklist, member)
        from .adjusted import AdjustedPropagation

        return AdjustedPropagation(self, graph, worklist, member)

    def nothing(self, graph: FlowGraph) -> FunctionValues[Any]:
        live, is_open = bytes(len(graph.segments)), bytes(graph.edge_count)
        return FunctionValues(graph, live, is_open, [None] * graph.value_count)

    def joined(self, parts: Sequence[Any]) -> FunctionValues[Any]:
        found = parts[0].joined(parts[1:], self.join)
        if len(parts) > 1:
            found.facts = self.analysis.conclude(found.facts)
        return found

    def results(self, parts: Mapping[FlowGraph, Any]) -> ValueFacts[Any]:
        return ValueFacts(self.analysis, self.manager, parts)


class ForwardPropagation(Propagation):
    run: ForwardRun
    _relays: Mapping[int, Relay | None] = _NO_RELAYS
    """By step. An op whose result the nest around it defines has None."""
    _closing: Mapping[int, int] = _NO_RELAYS
    """For the last step of each relay, its first."""
    _relayed: frozenset[int] = frozenset()
    _loose = bytearray()
    """While narrowing, the steps that widened a fact or that read one which has shrunk."""

    def __init__(
        self, run: ForwardRun, graph: FlowGraph, count: int, worklist: Worklist, member: int
    ) -> None:
        super().__init__(run, graph, count, worklist, member)
        self.live = bytearray(len(graph.segments))
        self.open = bytearray(graph.edge_count)
        self._swept = bytearray(len(graph.steps))
        reached = run.reached.get(graph.plain)
        self._permitted = reached.open if reached else ()
        """By number, the edges that it may open. Those of pi nodes are past the end."""
        self._is_stepwise = worklist.members > 1 or run.is_adjusted
        """Otherwise the first visit to a segment goes through all of it."""
        self._waiting: list[int] = []
        """Values that a step needed, or should have defined, while they had no fact."""
        self._undecided: list[Segment] = []
        if graph.relaying:
            relays = graph.relays.by_step
            self._relays = {x.step: None for x in graph.relays.ambient} | relays
            self._closing = {x.last_step: step for step, x in relays.items()}
            self._relayed = frozenset(edge.number for x in relays.values() for edge in x.edges)

    def from_outside(self) -> Row:
        entry, unknown = self.run.analysis.entry, self.run.unknown
        return tuple([entry(value, unknown(value.type)) for value in self.graph.entry.values])

    def enter(self, row: Row, is_head: bool) -> None:
        self._arrive(self.graph.entry, row, is_head)

    def resume(self, call: CallSite, row: Row, is_head: bool) -> None:
        assert call.node.segment.following is not None
        self._arrive(call.node.segment.following, row, is_head)
        if self.run.has_own_transfers:
            self._apply_own(call)

    def _arrive(self, segment: Segment, row: Row, is_head: bool) -> None:
        facts, is_new = self.facts, not (self.live[segment.number] or self._is_stepwise)
        for number, fact in zip(segment.parameters, row, strict=True):
            if is_new and facts[number] is None and number not in self.readers:
                facts[number] = fact
            else:
                self.merge(number, fact, is_head)
        self._enter(segment)

    def output(self) -> Row | None:
        end = self.graph.exit
        if not self.live[end.number]:
            return None
        row = tuple(map(self.facts.__getitem__, end.parameters))
        return None if None in row else row

    def _enter(self, segment: Segment) -> None:
        if not self.live[segment.number]:
            self.live[segment.number] = True
            # The exit has nothing to do, unless its facts are adjusted.
            if segment is not self.graph.exit or self._is_stepwise:
                self.wake(segment.start)

    def dependents(self, number: int) -> Sequence[int]:
        swept = self._swept
        return [step for step in self.graph.users[number] if swept[step]]

    def visit(self, step: int) -> None:
        self.step, found = step, self.graph.steps[step]
        if isinstance(found, Node):
            self._evaluate((found,))
            return
        if step == found.start:
            if self._is_stepwise:
                self._swept[found.end] = True
                for later in range(step + 1, found.end + 1):
                    self.wake(later)
                return
            self._evaluate(found.nodes)
        elif step in self._closing:
            self.wake(self._closing[step])
            if not self._swept[step]:
                return
        self.step = found.end
        self._swept[found.end] = True
        self._leave(found)

    def _evaluate(self, nodes: Sequence[Node]) -> None:
        facts, swept, readers = self.facts, self._swept, self.readers
        evaluate, fact_of, relays = self.run.evaluator.evaluate, facts.__getitem__, self._relays
        is_plain = not self._is_stepwise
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
            if facts[number] is None and is_plain and number not in readers:
                facts[number] = result
            else:
                self.merge(number, result)

    def _relay(self, relay: Relay | None) -> None:
        for (number, *_), fact in self._outputs(relay) if relay else ():
            if fact is not None:
                # What it hands to its regions may come back to it.
                self.merge(number, fact, relay is not None and number not in relay.node.results)
            else:
                self._waiting.append(number)

    def _outputs(self, relay: Relay) -> Iterable[tuple[Output, Any]]:
        node = relay.node
        if any(self.facts[number] is None for number in node.operands):
            self._await(node.operands, node.step)
            return ()
        inputs = [self.subscribe(number, self, relay.last_step) for number, _ in relay.inputs]
        if isinstance(relay, Nest):
            return zip(relay.outputs, self.run.evaluator.of_nest(relay, inputs), strict=True)
        assert isinstance(relay, Conversion)
        return [
            (output, inputs[origins[0][0]] if crosses else self.run.unknown(output.value.type))
            for output, origins, crosses in zip(
                relay.outputs, relay.links.origins, relay.crossings(self.run.analysis), strict=True
            )
        ]

    def transfer(self, node: Node, inputs: list[Any]) -> list[Any]:
        return one_each(self.run.evaluator.evaluate(node, inputs), len(node.results))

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
            return self.run.evaluator.decide(segment, inputs)
        types = {
            number: type
            for edge in (segment.edges if segment.computed else ())
            for number, type in zip(edge.values, _parameter_types(edge.target), strict=True)
        }
        return None, [self.run.unknown(types.get(number)) for number in segment.computed]

    def _follow(self, edge: Edge) -> None:
        if edge.number < len(self._permitted) and not self._permitted[edge.number]:
            return
        self.open[edge.number] = True
        target, facts = edge.target, self.facts
        if edge.values:
            for number, parameter in zip(edge.values, target.parameters, strict=True):
                if facts[number] is None:
                    self._await((number,), edge.source.end)
                elif facts[number] is not facts[parameter]:
                    self.merge(parameter, facts[number])
        elif call := edge.source.call:
            self._call(call)
            return
        elif edge.kind is EdgeKind.OPAQUE and edge.number not in self._relayed:
            self._cross_opaque(edge)
        self._enter(target)

    def _call(self, call: CallSite) -> None:
        row = tuple(map(self.facts.__getitem__, call.arguments))
        if None in row:
            self._await(call.arguments, call.node.segment.end)
        else:
            self.outbox[call.number] = row
            if call.number in self.returned:
                self._apply_own(call)

    def _own_facts(self, call: CallSite) -> list[Any] | None:
        """What a transfer function for the call itself adds to what its callee returns."""
        node, transfers = call.node, self.run.transfers
        if not transfers.has_own(node):
            return None
        self.step = node.segment.end
        operands = [self.read(number, self) for number in node.operands]
        result = None if None in operands else transfers.evaluate(node, operands)
        return one_each(result, len(node.results))

    def _apply_own(self, call: CallSite) -> None:
        if facts := self._own_facts(call):
            for number, fact in zip(call.node.results, facts, strict=True):
                if fact is not None:
                    self.merge(number, fact)

    def _cross_opaque(self, edge: Edge) -> None:
        target, analysis, nodes = edge.target, self.run.analysis, edge.source.nodes
        last = nodes[-1] if nodes and edge.source.exit is None else None
        if last and last.op.regions and target.block and looks_like_function(last.op):
            for number, value in zip(target.parameters, target.values, strict=True):
                self.merge(number, analysis.entry(value, self.run.unknown(value.type)))
        elif last and target.block in successors_of(last.op) and self.run.transfers.can_mix:
            facts = [self.read(number, self) for number in (*last.operands, *last.results)]
            for number, value in zip(target.parameters, target.values, strict=True):
                if None not in facts:
                    self.merge(number, self.run.transfers.mixed(last, value.type, facts))
            self._waiting += target.parameters
        else:
            self._assume_nothing(target)

    def _assume_nothing(self, segment: Segment) -> None:
        for number, type in zip(segment.parameters, _parameter_types(segment), strict=True):
            self.merge(number, self.run.unknown(type))

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting or self._undecided or (self.graph.unordered and self._stuck()))

    def _stuck(self) -> list[Segment]:
        """In a graph region, what follows a call that never returns."""
        live, pairs = self.live, ((x.preceding, x) for x in self.graph.unordered)
        return [y for x, y in pairs if x and live[x.number] > live[y.number]]

    def settle(self) -> None:
        waiting, self._waiting = self._waiting, []
        for number in waiting:
            if self.facts[number] is None and not self._is_pi_node(number):
                value = self.graph.values[number]
                self.merge(number, self.run.unknown(value and value.type))
        if self.worklist:
            return
        # Branching on poison is UB, which would allow any answer. Ours is the cautious one.
        undecided, self._undecided = self._undecided, []
        for segment in undecided:
            if not any(self.open[edge.number] for edge in segment.edges):
                for edge in segment.edges:
                    self._follow(edge)
        for segment in () if self.worklist else self._stuck():
            self._assume_nothing(segment)
            self._enter(segment)

    def _is_pi_node(self, number: int) -> bool:
        """A pi node without a fact is a branch that cannot be taken."""
        step = self.graph.definers[number]
        return step >= 0 and isinstance(self.graph.steps[step], PiNode)

    def loosen(self, ports: Iterable[int]) -> None:
        graph = self.graph
        if not self._loose:
            self._loose = bytearray(len(graph.steps))
            for number in self.widened:
                self._loose[graph.definers[number]] = True
            for step, relay in self._relays.items():
                if relay and not self.widened.isdisjoint(x.number for x in relay.outputs):
                    self._loose[step] = True
        for port in ports:
            segment = graph.entry if port == CALLERS else graph.calls[port].node.segment.following
            self._loose[segment.start if segment else 0] = True

    def shrink(self, number: int, fact: Any) -> bool:
        if not super().shrink(number, fact):
            return False
        if self.run.operations.narrow and number in self.widened:
            self._loose[self.graph.definers[number]] = True
        subscribed = (step for run, step in self.readers.get(number, ()) if run is self)
        for step in (*self.graph.users[number], *subscribed):
            self._loose[step] = self._loose[self._closing.get(step, step)] = True
        return True

    def recompute(self) -> bool:
        loose, steps = self._loose, self.graph.steps
        step = loose.find(True)
        while step >= 0:
            self.step, loose[step], found = step, False, steps[step]
            if step in self._relays:
                self._recompute_relay(self._relays[step])
            elif isinstance(found, Node):
                self._recompute_node(found)
            elif step == found.start:
                self._recompute_parameters(found)
            else:
                self._recompute_exit(found)
            step = loose.find(True, step + 1)
        return True in loose

    def _recompute_parameters(self, segment: Segment) -> None:
        edges = [edge for edge in segment.incoming if self.open[edge.number]]
        rows: list[Any] = [[self.facts[number] for number in edge.values] for edge in edges]
        if segment is self.graph.entry:
            rows += [self.from_outside()] if self.is_root else []
            rows += [] if self.entered is None else [self.entered]
        elif call := segment.preceding and segment.preceding.call:
            own = self._own_facts(call) if call.number in self.returned else None
            rows = [self.returned.get(call.number), *([own] if own else [])]
        if rows and all(rows):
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
        if (call := segment.call) and self.open[segment.edges[0].number]:
            row = tuple(map(self.facts.__getitem__, call.arguments))
            if None not in row:
                self.outbox[call.number] = row
        for edge in segment.edges:
            self._loose[edge.target.start] = True

    def solution(self) -> FunctionValues[Any]:
        graph, facts = self.graph, self.facts
        for relay in filter(None, self._relays.values()):
            for number, *_ in relay.outputs:
                if not self.live[graph.segment_at(graph.definers[number]).number]:
                    facts[number] = None
        found = FunctionValues(graph, self.live, self.open, self.run.analysis.conclude(facts))
        if self.widened:
            found.widened = self.widened
        return found


def _parameter_types(segment: Segment) -> Sequence[Attribute]:
    graph = segment.graph
    return (
        graph.declaration.result_types
        if segment is graph.exit
        else [x.type for x in segment.values]
    )
