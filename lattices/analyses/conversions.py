"""Constants through the casts that have no meaning of their own, and in the extents of buffers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Attribute, SSAValue

from ...dataflow import TOP
from ...dataflow.graph.flow import Node
from ...dataflow.sparse.forward import ForwardPropagation
from ...ir.adapter.nodes import operands_of
from ...ir.conversions import cancelled, descriptor_fields
from ...ir.memory import strided_of, view_chain
from ...ir.models import Allocate, Extent
from ...ir.semantics import layout_of
from ..domains.constants import Constant
from ..domains.members import Converted
from .members import MemberFacts


class Conversions:
    """Each fact that is read here is subscribed to, so an answer is revised when it changes."""

    def __init__(self, run: ForwardPropagation, members: MemberFacts) -> None:
        self._run, self._models, self._members = run, run.graph.models, members

    def _fact(self, value: SSAValue) -> Any:
        run = self._run
        number = run.graph.value_numbers.get(id(value))
        fact = None if number is None else run.subscribe(number, run, run.step)
        return TOP if fact is None else fact

    def cast(self, node: Node, operands: Sequence[Any]) -> Sequence[Any] | None:
        """The facts of a cast's results, or None where it has a meaning that says them."""
        op, models = node.op, self._models
        if len(operands) != 1 or len(op.results) != 1:
            return list(map(self._fact, cancelled(models, op))) or None
        (source,), (fact,), type = operands_of(op), operands, op.results[0].type
        if isinstance(fact, Converted) and fact.type == type:
            return [self._described(source, type, fact.fact)]
        if origins := cancelled(models, op):
            return [self._described(source, type, self._fact(origins[0]))]
        if node.semantics(models) is not None:
            return None
        if (described := self._described(source, type, TOP)) is not TOP:
            return [described]
        if fact is TOP or models.layout(type) is not None:
            return None
        return [fact if isinstance(fact, Converted) else Converted(source.type, fact)]

    def _described(self, buffer: SSAValue, struct: Attribute, fact: Any) -> Any:
        """`fact`, with what else is known of `buffer` if `struct` is its descriptor."""
        fields = descriptor_fields(self._models, buffer.type, struct)
        strided = strided_of(self._models, buffer.type) if fields else None
        if strided is None or 0 in strided.sizes:
            return fact
        # A cast need not keep the stride of a dimension that is never stepped along.
        strides = (None if n == 1 else x for n, x in zip(*strided[1:3], strict=True))
        sizes = [self._extent(buffer, index) for index in range(len(strided.sizes))]
        known = (self._index(strided.offset), *sizes, *map(self._index, strides))
        for path, field in zip(fields, known, strict=True):
            if self._members.member(fact, struct, path) is TOP:
                fact = self._members.replaced(fact, struct, path, field)
        return fact

    def _index(self, number: int | None) -> Any:
        sort = self._models.index_sort
        if number is None or not -sort.sign_bit <= number < sort.sign_bit:
            return TOP
        return Constant(number & sort.mask, layout_of(sort))

    def extent(self, node: Node) -> Any:
        """The fact for the result of an op that gives an extent of a buffer."""
        action = self._models.action(node.op)
        if not isinstance(action, Extent):
            return TOP
        dimension = self._fact(action.dimension)
        if not isinstance(dimension, Constant) or not isinstance(dimension.value, int):
            return TOP
        fact = self._extent(action.buffer, dimension.value)
        layout = self._models.layout(node.op.results[0].type)
        return fact if isinstance(fact, Constant) and fact.layout in (layout, None) else TOP

    def _extent(self, buffer: SSAValue, dimension: int) -> Any:
        """What a type says, or the size with which the buffer was allocated or described."""
        models = self._models
        base, action, _ = view_chain(models, buffer, casts_only=True)
        shape: Sequence[int] = ()
        for value in (buffer, base):
            pointee = models.buffer(value.type)
            shape = (pointee and pointee.shape) or ()
            if dimension < len(shape) and shape[dimension] >= 0:
                return self._index(shape[dimension])
        if dimension >= len(shape):
            return TOP
        if isinstance(action, Allocate):
            position = sum(extent < 0 for extent in shape[:dimension])
            return self._fact(action.sizes[position]) if position < len(action.sizes) else TOP
        origin = self._fact(base)
        if isinstance(origin, Converted):
            fields = descriptor_fields(models, base.type, origin.type)
            size = fields and self._members.member(origin.fact, origin.type, fields[1 + dimension])
            return size or TOP
        return TOP
