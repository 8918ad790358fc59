"""Blame for the facts of sparse analyses.

Each cell blames the cells that its fact came from, and one that blames none is a cause. A search
outwards from the causes gives every cell its shortest chain. What it misses lies on a cycle that
feeds itself, and there the place where the cycle meets something else is the cause.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from xdsl.ir import Operation, SSAValue

from ...ir.adapter.nodes import op_name
from ...ir.symbols import is_hidden_function
from ..analysis import EVERY_OP
from ..backward import BackwardPropagation
from ..forward import SparseForward
from ..graph import Edge, EdgeKind, Node, Routine, Segment
from ..lattice import TOP
from ..refinement import Assumption, Counter
from ..results import ValueFacts
from .reason import Reason, line_words, op_words, value_name

_MAX_LISTED = 4


class _Blame(NamedTuple):
    cause: str
    """What to say if the chain ends here."""
    suspects: Sequence[tuple[int, str]] = ()
    """The cells that it may go on to, each with what to say then."""
    meets_other_facts: bool = False


class _Demand(NamedTuple):
    """What one use asks of a cell."""

    fact: Any
    words: str
    fed: Sequence[int]
    """The cells that the use feeds."""


class _Causes(ABC):
    def __init__(self, facts: ValueFacts[Any]) -> None:
        self.results, self.graph, self.analysis = facts, facts.graph, facts.analysis
        self.facts = facts.run.facts

    @abstractmethod
    def blame(self, cell: int) -> _Blame: ...

    def explain(self, value: SSAValue) -> Reason:
        return self._reasons[self.graph.cells[id(value)]]

    def show(self, cell: int) -> str:
        fact = self.facts[cell]
        text = "without a fact" if fact is None else self.analysis.show(fact)
        return "unknown" if text == "?" else text

    def name(self, cell: int) -> str:
        value, step = self.graph.values[cell], self.graph.definers[cell]
        if value is not None or step < 0:
            return "a value from outside" if value is None else value_name(value)
        found = self.graph.steps[step]
        if isinstance(found, Node):
            return self.name(self._unrefined[cell])
        if found.routine is not None and found is found.routine.exit:
            return f"the result of {op_words(found.routine.op)}"
        return "the next value of the counter"

    @cached_property
    def _unrefined(self) -> dict[int, int]:
        """For each cell that a branch has narrowed, the cell of the value itself."""
        origins: dict[int, int] = {}
        for node in self.graph.steps:  # A definition's step comes before those that it dominates.
            if isinstance(node, Assumption):
                source = node.operands[0]
                origins.update(dict.fromkeys(node.results, origins.get(source, source)))
        return origins

    def _place(self, cell: int) -> Operation | SSAValue:
        return self.graph.values[cell] or self.graph.op_at(max(self.graph.definers[cell], 0))

    @cached_property
    def _reasons(self) -> dict[int, Reason]:
        definers, direction = self.graph.definers, self.results.run.direction
        cells = sorted(range(len(self.facts)), key=lambda cell: definers[cell] * direction)
        blames = {cell: self.blame(cell) for cell in cells}
        accusers: dict[int, list[tuple[int, str]]] = {}
        for cell, blame in blames.items():
            for suspect, words in blame.suspects:
                accusers.setdefault(suspect, []).append((cell, words))
        reasons: dict[int, Reason] = {}

        def add(cell: int, words: str, cause: Reason | None) -> None:
            text = f"{self.name(cell)} is {self.show(cell)}: {words}"
            reasons[cell] = Reason(self._place(cell), text, cause)

        def spread(causes: Iterable[int]) -> None:
            pending = deque(cell for cell in causes if cell not in reasons)
            for cell in pending:
                add(cell, blames[cell].cause, None)
            while pending:
                suspect = pending.popleft()
                for cell, words in accusers.get(suspect, ()):
                    if cell not in reasons:
                        add(cell, words, reasons[suspect])
                        pending.append(cell)

        spread(cell for cell, blame in blames.items() if not blame.suspects)
        for cell in (*(cell for cell in cells if blames[cell].meets_other_facts), *cells):
            spread((cell,))
        return reasons


def _listed(items: Sequence[str]) -> str:
    shown = list(items[:_MAX_LISTED])
    if len(items) > _MAX_LISTED:
        shown.append(f"{len(items) - _MAX_LISTED} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


class ForwardCauses(_Causes):
    def blame(self, cell: int) -> _Blame:
        step = self.graph.definers[cell]
        if step < 0 or self.facts[cell] is None:
            return _Blame("it is defined outside what was analysed, or never")
        found = self.graph.steps[step]
        if isinstance(found, Node):
            return self._of_result(cell, found)
        if step == found.end:
            return self._computed(cell, found.inputs, "the loop")
        return self._of_parameter(cell, found)

    def _of_result(self, cell: int, node: Node) -> _Blame:
        op, model, transfers = node.op, node.model, self.analysis.transfers
        if isinstance(node, Assumption):
            (source, *_) = node.operands
            if self.facts[source] != self.facts[cell]:
                return _Blame(f"this branch narrows it from {self.show(source)}")
            return _Blame("it passes this branch", [(source, "it passes this branch")])
        if isinstance(node, Counter):
            if not node.is_regular and self.facts[cell] == self.facts[node.operands[-1]]:
                return _Blame("the loop's step is not known to be positive and never to wrap it")
            return self._computed(cell, node.operands, "the loop's bounds")
        words = f"'{op_name(op)}'"
        if model and model.constant:
            return _Blame(f"it is the value of {words}")
        has_transfer = op_name(op) in transfers or (EVERY_OP in transfers and not op.regions)
        if has_transfer or (model and model.fold) or node.semantics(self.graph.models):
            return self._computed(cell, node.operands, words)
        if model is None:
            listed = self.graph.models.ops.get(op_name(op))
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

    def _computed(self, cell: int, operands: Sequence[int], maker: str) -> _Blame:
        facts, analysis = self.facts, self.analysis
        assert isinstance(analysis, SparseForward)
        operands = [operand for operand in dict.fromkeys(operands) if facts[operand] is not None]
        suspects = [operand for operand in operands if facts[operand] == facts[cell]]
        if not suspects and analysis.overrides("as_constant"):
            vague = [
                x for x in operands if facts[x] is TOP or analysis.as_constant(facts[x]) is None
            ]
            is_exact = facts[cell] is not TOP and analysis.as_constant(facts[cell]) is not None
            suspects = [] if is_exact else vague
        given = _listed([f"{self.name(operand)} = {self.show(operand)}" for operand in operands])
        cause = f"{maker} gives that for {given}" if given else f"{maker} gives that"
        return _Blame(cause, [(x, f"{maker} computes it from {self.name(x)}") for x in suspects])

    def _of_parameter(self, cell: int, segment: Segment) -> _Blame:
        routine, is_open = segment.routine, self.results.reachability.open
        if routine and segment is routine.entry and routine.has_unknown_callers:
            why = self._exposure(routine)
            return _Blame(f"{op_words(routine.op)} {why}, so its callers are not all known")
        position = self._positions[cell]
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
            if self.facts[source] == self.facts[cell]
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
        verb = "is widened from" if cell in self.results.run.widened else "joins"
        return _Blame(f"it {verb} {joined}", suspects, len(suspects) < len(sources))

    def _exposure(self, routine: Routine) -> str:
        if routine.function.visibility == "public":
            return "is public"
        if is_hidden_function(routine.op, self.graph.root, self.graph.models):
            return "has its address taken"
        return "may be seen from outside what was analysed"

    def _arrival(self, source: int, edge: Edge) -> str:
        if edge.kind is EdgeKind.RETURN:
            return f"it is {self.name(source)}"
        return f"it receives {self.name(source)} from {line_words(self._sender(edge))}"

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {cell: i for s in self.graph.segments for i, cell in enumerate(s.parameters)}

    def _sender(self, edge: Edge) -> Operation:
        source = edge.source
        if source.exit is None and source.nodes:
            return source.nodes[-1].op
        return self.graph.op_at(source.end)


def _receivers(edge: Edge) -> dict[int, list[int]]:
    """For each cell that an edge forwards, the parameters that receive it."""
    found: dict[int, list[int]] = {}
    for cell, parameter in zip(edge.values, edge.target.parameters, strict=False):
        found.setdefault(cell, []).append(parameter)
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
            for cell, fact, edge in run.demands(step):
                if isinstance(found, Node):
                    use = f"{op_words(found.op)} at {line_words(found.op)} uses it", found.results
                elif edge is not None:
                    if edge.number not in receivers:
                        receivers[edge.number] = _receivers(edge)
                    fed = receivers[edge.number][cell]
                    parameter = next((x for x in fed if self.facts[x] == fact), fed[0])
                    use = f"it is passed on as {self.name(parameter)}", (parameter,)
                elif found.exit is not None:
                    use = f"it steers {op_words(found.exit.op)} at {line_words(found.exit.op)}", ()
                else:
                    use = "it is returned to callers that are not all known", ()
                demands.setdefault(cell, []).append(_Demand(fact, *use))
        return demands

    def blame(self, cell: int) -> _Blame:
        facts, bottom = self.facts, self.analysis.lattice.bottom
        demands = [each for each in self._demands.get(cell, ()) if each.fact not in (None, bottom)]
        if not demands:
            return _Blame("no use asks anything of it" if cell in self._demands else "it is unused")
        demands = [demand for demand in demands if demand.fact == facts[cell]] or demands
        suspects: list[tuple[int, str]] = []
        for _, words, fed in demands:
            onward = [(result, words) for result in fed if facts[result] != bottom]
            if not onward:
                return _Blame(words)
            suspects += onward
        return _Blame(demands[0].words, suspects)
