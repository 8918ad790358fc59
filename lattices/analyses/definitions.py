"""Constants that an op takes out of a value which is not itself constant.

One member of a composite may be known while the others are not, and so may one extent of a buffer.
A fact about the whole cannot say that, so these look back at the ops that built it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...dataflow import TOP
from ...dataflow.graph.flow import Node
from ...dataflow.sparse.forward import ForwardPropagation
from ...ir.algebra import FALSE, TRUE
from ...ir.folding import VARIES, known_data
from ...ir.models import Allocate, Extent, View
from ...ir.models.literals import Literal
from ...ir.semantics import Aggregate, Data, Semantics, Unknown
from ...ir.semantics.meanings import origin_of_lane

_MAX_STEPS = 16
"""How many ops one question may look back through, which keeps the whole analysis linear."""
_MAX_LANES = 16


class Definitions:
    """Each fact that is read here is subscribed to, so an answer is revised when it changes."""

    def __init__(self, run: ForwardPropagation) -> None:
        self._run = run
        self._graph = run.graph

    def extracted(self, node: Node, semantics: Semantics) -> Sequence[Data] | None:
        """The result of an op that takes a known part of a composite."""
        (result,) = semantics.signature.results
        is_part = any(operand.size > result.size for operand in semantics.signature.operands)
        if not is_part or not 0 < result.size <= _MAX_LANES:
            return None
        lanes: list[int] = []
        while len(lanes) < result.size:
            bits = self._traced(node, len(lanes))
            if bits is None:
                return None
            lanes.append(bits)
        return [result.normalize(lanes)]

    def extent(self, node: Node) -> Any:
        """The fact for a dynamic extent of a buffer: that of the size which allocated it."""
        action = _action(node)
        if not isinstance(action, Extent):
            return TOP
        buffer, dimension = action.buffer, self._fact(self._run.number_of(action.dimension))
        for _ in range(_MAX_STEPS):
            action = _action(self._definer(self._run.number_of(buffer)))
            if not isinstance(action, View) or not action.is_cast:
                break
            buffer = action.buffer
        pointee = self._graph.models.buffer(buffer.type)
        if dimension is TOP or not isinstance(action, Allocate) or not (pointee and pointee.shape):
            return TOP
        dynamic = [index for index, extent in enumerate(pointee.shape) if extent < 0]
        size = dict(zip(dynamic, action.sizes, strict=False)).get(dimension.value)
        if size is None or size.type != node.op.results[0].type:
            return TOP
        return self._fact(self._run.number_of(size))

    def _fact(self, number: int) -> Any:
        fact = self._run.subscribe(number, self._run, self._run.step)
        return TOP if fact is None else fact

    def _definer(self, number: int) -> Node | None:
        step = self._graph.definers[number]
        found = self._graph.steps[step] if step >= 0 else None
        return found if isinstance(found, Node) and number in found.results else None

    def _traced(self, node: Node | None, index: int) -> int | None:
        """Follow one lane of a result back through the ops that only moved it."""
        for _ in range(_MAX_STEPS):
            if node is None or node.model is None or type(node.model.meaning) is not Aggregate:
                break
            semantics, numbers = node.semantics(self._graph.models), node.operands
            operands = [as_operand(self._fact(number)) for number in numbers]
            outcome = semantics and semantics.assume(known_data(node.op, operands))
            if not outcome or outcome.ub is TRUE or outcome.unfoldable is not FALSE:
                break
            term = outcome.results[0][index].value
            if term.operator != "variable":
                return term.bits
            operand, index = origin_of_lane(term)
            node = self._definer(numbers[operand])
        return None


def as_operand(fact: Any) -> Literal | Unknown:
    """A constant's fact, as folding takes it."""
    return VARIES if fact is TOP else fact.value


def _action(node: Node | None) -> Any:
    return node and node.model and node.model.action and node.model.action(node.op)
