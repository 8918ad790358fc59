"""Constants through index spaces: small tensors, splats of any size, and dynamic extents."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from xdsl.ir import Operation, SSAValue

from ...dataflow import TOP, Reader, one_each
from ...dataflow.graph import Nest, Node, Segment
from ...ir.adapter.nodes import operands_of
from ...ir.algebra import Term
from ...ir.semantics import Unsupported
from ...ir.spaces.dependence import dynamic_extents, inner_inputs
from ...ir.spaces.elements import Summary, summarize, variables_of
from ...ir.spaces.extents import Extents
from ...ir.spaces.folding import VARIES, Limits, Splats, run_small, splat_results
from ...ir.spaces.lookup import block_at, space_of
from ...ir.spaces.steps import Fetch, Run, Space
from ..domains.constants import Constant

_MAX_LANES = 64
"""A constant with more is not handed whole into or out of a region."""


def _data(fact: Any) -> Any:
    """A fact of the analysis as one of `Splats`."""
    has_bits = type(fact) is Constant and type(fact.value) in (int, tuple) and not fact.is_distinct
    return fact.value if has_bits else None if fact is None else VARIES


def _summary(space: Space, inputs: Sequence[Any], extents: Any) -> Summary | None:
    operands, inside = inputs[: len(space.operands)], inner_inputs(space, inputs)
    return summarize(space, Splats(), operands, inside, extents=dict(extents))


class SpaceFolder:
    """Each fact that is read here is subscribed to, so an answer is revised when it changes."""

    def __init__(self, reader: Reader, evaluate: Callable[[Node, list[Any]], Any]) -> None:
        self.reader, self._models, self.evaluate = reader, reader.models, evaluate
        self._extents = Extents(self._models)
        self._summary = cache(_summary)

    def fact(self, data: Any, value: SSAValue) -> Any:
        """The reverse of `_data`."""
        layout = self._models.layout(value.type)
        if data is None:
            return None
        is_whole = type(data) is int or (type(data) is tuple and None not in data)
        return Constant(data, layout) if is_whole and layout else TOP

    def read(self, number: int) -> Any:
        fact = self.reader.fact_at(number)
        return TOP if fact is None else fact

    def _known_extents(self, op: Operation, space: Space) -> dict[Term, Any]:
        known, numbers = {}, self.reader.graph.value_numbers
        for extent, (position, dimension) in dynamic_extents(space).items():
            term = self._extents.of(operands_of(op)[position], dimension)
            values = {x: self._extents.value(x) for x in variables_of(term)}
            facts = {x: _data(self.read(numbers[id(y)])) for x, y in values.items() if y}
            known[extent] = Splats().term(term, facts)
        return known

    def of_op(self, node: Node, operands: Sequence[Any]) -> list[Any] | None:
        """For an op with no region that takes or gives a dynamic tensor."""
        space = space_of(node.op, self._models)
        if space is None:
            return None
        extents = self._known_extents(node.op, space)
        results = splat_results(space, list(map(_data, operands)), extents=extents)
        return list(map(self.fact, results, node.op.results)) if results else None

    def of_nest(self, nest: Nest, facts: Sequence[Any]) -> list[Any]:
        """A fact for each output."""
        space, inputs = nest.space, list(map(_data, facts))
        operands, extents = inputs[: len(space.operands)], self._known_extents(nest.node.op, space)
        splats = (VARIES if type(x) is tuple and len(x) > _MAX_LANES else x for x in inputs)
        summary = self._summary(space, tuple(splats), tuple(extents.items()))
        if summary is None:
            return [TOP] * len(nest.outputs)
        given = [summary.given.get(x) if x else VARIES for x in nest.lanes[len(space.results) :]]
        results = summary.results
        if None not in results:
            results = self._computed(nest, operands, extents) or results
        return [
            self.fact(x, y.value) for x, y in zip([*results, *given], nest.outputs, strict=True)
        ]

    def _computed(self, nest: Nest, operands: list[Any], extents: Any) -> Sequence[Any] | None:
        """The results, by going through the regions with the very values that they get."""
        space = nest.space
        if not space.results or any(operands[at] is VARIES for at in nest.read):
            return None
        try:
            splats = splat_results(space, operands, _Bodies(self, nest).on_splats, extents=extents)
            return splats or run_small(space, operands, _Bodies(self, nest))
        except Unsupported:
            return None


class _Bodies(Limits):
    """Runs the regions of one op that are straight lines of ops, by folding each."""

    def __init__(self, folder: SpaceFolder, nest: Nest) -> None:
        super().__init__()
        self._folder, self._nest = folder, nest
        self._graph, self._evaluate = folder.reader.graph, folder.evaluate
        self._facts: dict[int, Any] = {}
        self._regions = {step.path: self._straight(step) for step in nest.space.runs}
        self._size = 1 + sum(len(segment.nodes) for segment, _ in self._regions.values())

    def spend(self, steps: int) -> None:
        """A space pays for its points before it starts, so one that is too large costs nothing."""
        super().spend(steps * self._size)

    def _straight(self, step: Run) -> tuple[Segment, Node]:
        graph = self._graph
        block, terminator = block_at(self._nest.node.op, step.path, graph.models)
        segment, end = graph.segment_of[id(block)], graph.node_of[id(terminator)]
        if end.segment is not segment and (end.segment.preceding is not segment or segment.exit):
            raise Unsupported("a region with control flow")
        return segment, end

    def _fact(self, number: int) -> Any:
        return self._facts[number] if number in self._facts else self._folder.read(number)

    def region(self, step: Run, arguments: Sequence[Any], ambient: Sequence[Any]) -> list[Any]:
        (segment, end), facts, folder = self._regions[step.path], self._facts, self._folder
        given = dict(zip(step.ambient, ambient, strict=False))
        for number, data, value in zip(segment.parameters, arguments, segment.values, strict=True):
            facts[number] = folder.fact(data, value) or TOP
        for node in segment.nodes:
            op, model = node.op, node.model
            if model and model.ambient and len(op.results) == 1:
                found = folder.fact(given.get(model.ambient(op)), op.results[0])
            elif op.results and not self._graph.models.effects(op, model):
                found = self._evaluate(node, list(map(self._fact, node.operands)))
            else:
                found = TOP
            facts.update(zip(node.results, one_each(found or TOP, len(op.results)), strict=True))
        return [_data(self._fact(number)) for number in end.operands]

    def fetch(self, value: SSAValue) -> Any:
        if (data := _data(self._fact(self._graph.value_numbers[id(value)]))) is VARIES:
            raise Unsupported("a value that is not a constant")
        return data

    def on_splats(self, step: Run | Fetch, arguments: Sequence[Any]) -> Sequence[Any]:
        if isinstance(step, Run):
            self.spend(1)
            return self.region(step, arguments, ())
        return [_data(self._fact(self._graph.value_numbers[id(step.value)]))]
