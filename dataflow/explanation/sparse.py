"""Blame for the facts of sparse analyses.

Each value blames the values that its fact came from, and one that blames none is a cause. A search
outwards from the causes gives every value its shortest chain. What it misses lies on a cycle that
feeds itself, and there the place where the cycle meets something else is the cause.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation, SSAValue

from ...ir.adapter.nodes import op_name
from ...ir.symbols import is_hidden_function
from ..analysis import EVERY_OP
from ..fixpoint.lattice import TOP
from ..graph.flow import Edge, EdgeKind, FunctionGraph, Node, Segment
from ..graph.pi_nodes import Counter, PiNode
from ..graph.relays import Nest, Relay
from ..results import ValueFacts
from ..sparse.backward import BackwardPropagation, Handover
from ..sparse.forward import SparseForward
from .reason import Reason, line_words, op_words, value_name

_MAX_LISTED = 4


class _Blame(NamedTuple):
    cause: str
    """What to say if the chain ends here."""
    suspects: Sequence[tuple[int, str]] = ()
    """The values that it may go on to, each with what to say then."""
    meets_other_facts: bool = False


class _Demand(NamedTuple):
    """What one use asks of a value."""

    fact: Any
    words: str
    fed: Sequence[int]
    """The values that the use feeds."""


class _Causes(ABC):
    def __init__(self, facts: ValueFacts[Any]) -> None:
        self.results, self.graph, self.analysis = facts, facts.graph, facts.analysis
        self.facts = facts.run.facts

    @abstractmethod
    def blame(self, number: int) -> _Blame: ...

    def explain(self, value: SSAValue) -> Reason:
        return self._reasons[self.graph.value_numbers[id(value)]]

    def show(self, number: int) -> str:
        fact = self.facts[number]
        text = "without a fact" if fact is None else self.analysis.show(fact)
        return "unknown" if text == "?" else text

    def name(self, number: int) -> str:
        value, step = self.graph.values[number], self.graph.definers[number]
        if value is not None or step < 0:
            return "a value from outside" if value is None else value_name(value)
        found = self.graph.steps[step]
        if isinstance(found, Node):
            return self.name(self._unrefined[number])
        if found.function is not None and found is found.function.exit:
            return f"the result of {op_words(found.function.op)}"
        return "the next value of the counter"

    @cached_property
    def _unrefined(self) -> dict[int, int]:
        """For the result of each pi node, the number of the value itself."""
        origins: dict[int, int] = {}
        for node in self.graph.steps:  # A definition's step comes before those that it dominates.
            if isinstance(node, PiNode):
                source = node.operands[0]
                origins.update(dict.fromkeys(node.results, origins.get(source, source)))
        return origins

    def _place(self, number: int) -> Operation | SSAValue:
        return self.graph.values[number] or self.graph.op_at(max(self.graph.definers[number], 0))

    @cached_property
    def _reasons(self) -> dict[int, Reason]:
        definers, direction = self.graph.definers, self.results.run.direction
        numbers = sorted(range(len(self.facts)), key=lambda number: definers[number] * direction)
        blames = {number: self.blame(number) for number in numbers}
        accusers: dict[int, list[tuple[int, str]]] = {}
        for number, blame in blames.items():
            for suspect, words in blame.suspects:
                accusers.setdefault(suspect, []).append((number, words))
        reasons: dict[int, Reason] = {}

        def add(number: int, words: str, cause: Reason | None) -> None:
            text = f"{self.name(number)} is {self.show(number)}: {words}"
            reasons[number] = Reason(self._place(number), text, cause)

        def spread(causes: Iterable[int]) -> None:
            pending = deque(number for number in causes if number not in reasons)
            for number in pending:
                add(number, blames[number].cause, None)
            while pending:
                suspect = pending.popleft()
                for number, words in accusers.get(suspect, ()):
                    if number not in reasons:
                        add(number, words, reasons[suspect])
                        pending.append(number)

        spread(number for number, blame in blames.items() if not blame.suspects)
        for number in (*(x for x in numbers if blames[x].meets_other_facts), *numbers):
            spread((number,))
        return reasons


def _listed(items: Sequence[str]) -> str:
    shown = list(items[:_MAX_LISTED])
    if len(items) > _MAX_LISTED:
        shown.append(f"{len(items) - _MAX_LISTED} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


class ForwardCauses(_Causes):
    def blame(self, number: int) -> _Blame:
        step = self.graph.definers[number]
        if step < 0 or self.facts[number] is None:
            return _Blame("it is defined outside what was analysed, or never")
        found = self.graph.steps[step]
        if number in self._relayed:
            return self._of_relay(number, *self._relayed[number])
        if isinstance(found, Node):
            return self._of_result(number, found)
        if step == found.end:
            return self._computed(number, found.inputs, "the loop")
        return self._of_parameter(number, found)

    @cached_property
    def _relayed(self) -> dict[int, tuple[Relay, list[int]]]:
        """For each output of a relay, the values that bear on it."""
        found: dict[int, tuple[Relay, list[int]]] = {}
        for relay in self.graph.relays.by_step.values():
            links = relay.links
            for output, origins in zip(relay.outputs, links.origins if links else (), strict=False):
                _, sources = found.setdefault(output.number, (relay, []))
                sources += (relay.inputs[position].number for position, _ in origins)
        return found

    def _of_relay(self, number: int, relay: Relay, sources: Sequence[int]) -> _Blame:
        op, links = relay.node.op, relay.links
        assert links is not None
        words = f"'{op_name(op)}'"
        is_same = any(self.facts[source] == self.facts[number] for source in sources)
        if sources and not is_same and not isinstance(relay, Nest):
            return _Blame(f"it comes through {words}, whose jumps change the types of values")
        if not sources and any(self.graph.models.buffer(x) for x in op.operand_types):
            value = self.graph.values[number]
            if value is not None and not isinstance(value.type, IndexType):
                return _Blame(f"{words} reads it from memory")
        bounds = [relay.inputs[position].number for position in sorted(links.steering)]
        return self._computed(number, sources if is_same else [*sources, *bounds], words)

    def _of_result(self, number: int, node: Node) -> _Blame:
        op, model, transfers = node.op, node.model, self.analysis.transfers
        if isinstance(node, PiNode):
            (source, *_) = node.operands
            if self.facts[source] != self.facts[number]:
                return _Blame(f"this branch narrows it from {self.show(source)}")
            return _Blame("it passes this branch", [(source, "it passes this branch")])
        if isinstance(node, Counter):
            if not node.is_regular and self.facts[number] == self.facts[node.operands[-1]]:
                return _Blame("the loop's step is not known to be positive and never to wrap it")
            return self._computed(number, node.operands, "the loop's bounds")
        words = f"'{op_name(op)}'"
        if model and model.constant:
            return _Blame(f"it is the value of {words}")
        has_transfer = op_name(op) in transfers or (EVERY_OP in transfers and not op.regions)
        has_meaning = node.semantics(self.graph.models) or self._has_space(node)
        if has_transfer or (model and model.fold) or has_meaning:
            return self._computed(number, node.operands, words)
        if model is None:
            listed = self.graph.models.by_name(op)
            extra = sorted(set(op.properties).difference(listed.properties)) if listed else ()
            lack = (
                f"has the property '{extra[0]}', which its model lacks" if extra else "has no model"
            )
            return _Blame(f"{words} {lack}, so it may give anything")
        if model.call:
            return _Blame(f"{words} calls a function whose body is not known")
        if self.graph.models.effects(op, model):
            return _Blame(f"{words} depends on memory")
        obstacle = self.graph.models.obstacle(op, model)
        detail = f" ({obstacle})" if obstacle else ""
        return _Blame(f"what {words} computes here is not modelled{detail}")

    def _has_space(self, node: Node) -> bool:
        from ...ir.spaces import space_of

        models = self.graph.models
        return not models.effects(node.op, node.model) and space_of(node.op, models) is not None

    def _computed(self, number: int, operands: Sequence[int], maker: str) -> _Blame:
        facts, analysis = self.facts, self.analysis
        assert isinstance(analysis, SparseForward)
        operands = [operand for operand in dict.fromkeys(operands) if facts[operand] is not None]
        suspects = [operand for operand in operands if facts[operand] == facts[number]]
        if not suspects and analysis.overrides("as_constant"):
            vague = [
                x for x in operands if facts[x] is TOP or analysis.as_constant(facts[x]) is None
            ]
            is_exact = facts[number] is not TOP and analysis.as_constant(facts[number]) is not None
            suspects = [] if is_exact else vague
        given = _listed([f"{self.name(operand)} = {self.show(operand)}" for operand in operands])
        cause = f"{maker} gives that for {given}" if given else f"{maker} gives that"
        return _Blame(cause, [(x, f"{maker} computes it from {self.name(x)}") for x in suspects])

    def _of_parameter(self, number: int, segment: Segment) -> _Blame:
        function, is_open = segment.function, self.results.reachability.open
        if function and segment is function.entry and function.has_unknown_callers:
            why = self._exposure(function)
            return _Blame(f"{op_words(function.op)} {why}, so its callers are not all known")
        position = self._positions[number]
        sources: list[tuple[int, Edge]] = []
        for edge in segment.incoming:
            if is_open[edge.number] and edge.kind is EdgeKind.OPAQUE:
                sender = self._sender(edge)
                return _Blame(f"it comes from {op_words(sender)}, whose control flow is not known")
            if is_open[edge.number] and edge.values:
                sources.append((edge.values[position], edge))
        suspects = [
            (source, self._arrival(source, edge))
            for source, edge in sources
            if self.facts[source] == self.facts[number]
        ]
        # If the chain ends here, the suspects that it did not follow lead back round to it.
        cyclic = {source for source, _ in suspects}
        joined = _listed(
            [
                f"{'a value that depends on it' if source in cyclic else self.show(source)} "
                f"from {line_words(self._sender(edge))}"
                for source, edge in sources
            ]
        )
        verb = "is widened from" if number in self.results.run.widened else "joins"
        return _Blame(f"it {verb} {joined}", suspects, len(suspects) < len(sources))

    def _exposure(self, function: FunctionGraph) -> str:
        if function.declaration.visibility == "public":
            return "is public"
        if is_hidden_function(function.op, self.graph.root, self.graph.models):
            return "has its address taken"
        return "may be seen from outside what was analysed"

    def _arrival(self, source: int, edge: Edge) -> str:
        if edge.kind is EdgeKind.RETURN:
            return f"it is {self.name(source)}"
        return f"it receives {self.name(source)} from {line_words(self._sender(edge))}"

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {number: i for s in self.graph.segments for i, number in enumerate(s.parameters)}

    def _sender(self, edge: Edge) -> Operation:
        source = edge.source
        if source.exit is None and source.nodes:
            return source.nodes[-1].op
        return self.graph.op_at(source.end)


def _receivers(edge: Edge) -> dict[int, list[int]]:
    """For each value that an edge forwards, the parameters that receive it."""
    found: dict[int, list[int]] = {}
    for number, parameter in zip(edge.values, edge.target.parameters, strict=False):
        found.setdefault(number, []).append(parameter)
    return found


class BackwardCauses(_Causes):
    @cached_property
    def _demands(self) -> dict[int, list[_Demand]]:
        run = self.results.run
        assert isinstance(run, BackwardPropagation)
        demands: dict[int, list[_Demand]] = {}
        receivers: dict[int, dict[int, list[int]]] = {}
        for step in run.live_steps():
            found = self.graph.steps[step]
            for number, fact, edge in run.demands(step):
                if step in run.relayed:
                    use = self._handed_over(number, run.relayed[step])
                elif isinstance(found, Node):
                    use = f"{op_words(found.op)} at {line_words(found.op)} uses it", found.results
                elif edge is not None:
                    if edge.number not in receivers:
                        receivers[edge.number] = _receivers(edge)
                    fed = receivers[edge.number][number]
                    parameter = next((x for x in fed if self.facts[x] == fact), fed[0])
                    use = f"it is passed on as {self.name(parameter)}", (parameter,)
                elif found.exit is not None:
                    use = f"it steers {op_words(found.exit.op)} at {line_words(found.exit.op)}", ()
                else:
                    use = "it is returned to callers that are not all known", ()
                demands.setdefault(number, []).append(_Demand(fact, *use))
        return demands

    def _handed_over(self, number: int, handovers: Sequence[Handover]) -> tuple[str, list[int]]:
        op = handovers[0].owner.op
        fed = [taker for x in handovers if x.number == number for taker, _ in x.takers]
        return f"{op_words(op)} at {line_words(op)} uses it", fed

    def blame(self, number: int) -> _Blame:
        facts, bottom = self.facts, self.analysis.lattice.bottom
        demands = [
            each for each in self._demands.get(number, ()) if each.fact not in (None, bottom)
        ]
        if not demands:
            return _Blame(
                "no use asks anything of it" if number in self._demands else "it is unused"
            )
        demands = [demand for demand in demands if demand.fact == facts[number]] or demands
        suspects: list[tuple[int, str]] = []
        for _, words, fed in demands:
            onward = [(result, words) for result in fed if facts[result] != bottom]
            if not onward:
                return _Blame(words)
            suspects += onward
        return _Blame(demands[0].words, suspects)
