"""Constants that an op takes out of a value which is not itself constant.

One member of a composite may be known while the others are not, and so may one extent of a buffer.
A fact about the whole cannot say that, so these look back at the ops that built it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Attribute

from ..dataflow import TOP
from ..dataflow.forward import ForwardPropagation
from ..dataflow.graph import Node
from ..ir.folding import known_results
from ..ir.models import Allocate, Extent, View
from ..ir.semantics import Aggregate, Data, Lanes, Layout, Semantics, Unsupported
from ..ir.semantics.meanings import MAX_SYMBOLIC_LANES, unknown_lanes

_MAX_STEPS = 16
"""How many ops one question may look back through, which keeps the whole analysis linear."""


class Definitions:
    """Each fact that is read here is subscribed to, so an answer is revised when it changes."""

    def __init__(self, run: ForwardPropagation) -> None:
        self._run = run
        self._graph = run.graph
        self._steps_left = 0

    def extracted(self, node: Node, semantics: Semantics) -> Sequence[Data] | None:
        """The result of an op that takes a known part of a composite."""
        operands, (result,) = semantics.signature.operands, semantics.signature.results
        if all(operand.size <= result.size for operand in operands):
            return None
        self._steps_left = _MAX_STEPS
        try:
            return known_results(self._apply(node, semantics))
        except Unsupported:
            return None

    def extent(self, node: Node) -> Any:
        """The fact for a dynamic extent of a buffer: that of the size which allocated it."""
        action = _action(node)
        if not isinstance(action, Extent):
            return TOP
        dimension = self._fact(self._run.cell_of(action.dimension))
        for _ in range(_MAX_STEPS):
            buffer = action.buffer
            action = _action(self._definer(self._run.cell_of(buffer)))
            if not isinstance(action, View) or action.indices:
                break
        pointee = self._graph.models.buffer(buffer._type)
        if dimension is TOP or not isinstance(action, Allocate) or not (pointee and pointee.shape):
            return TOP
        dynamic = [index for index, extent in enumerate(pointee.shape) if extent < 0]
        size = dict(zip(dynamic, action.sizes, strict=False)).get(dimension.value)
        if size is None or size._type != node.op.results[0]._type:
            return TOP
        return self._fact(self._run.cell_of(size))

    def _fact(self, cell: int) -> Any:
        fact = self._run.subscribe(cell, self._run, self._run.step)
        return TOP if fact is None else fact

    def _definer(self, cell: int) -> Node | None:
        step = self._graph.definers[cell]
        found = self._graph.steps[step] if step >= 0 else None
        return found if isinstance(found, Node) and cell in found.results else None

    def _apply(self, node: Node, semantics: Semantics) -> Any:
        layouts = semantics.signature.operands
        if not 0 <= sum(layout.size for layout in layouts) <= 2 * MAX_SYMBOLIC_LANES:
            raise Unsupported("too many elements")
        return semantics.apply(list(map(self._lanes, node.operands, layouts)))

    def _lanes(self, cell: int, layout: Layout) -> Lanes:
        fact = self._fact(cell)
        if fact is not TOP and not isinstance(fact.value, Attribute):
            return Lanes.of(fact.value, layout)
        node = self._definer(cell)
        if node and node.model and type(node.model.meaning) is Aggregate and self._steps_left:
            self._steps_left -= 1
            try:
                if semantics := node.semantics(self._graph.models):
                    return self._apply(node, semantics).results[0]
            except Unsupported:
                pass
        return unknown_lanes(cell, layout)


def _action(node: Node | None) -> Any:
    return node and node.model and node.model.action and node.model.action(node.op)
