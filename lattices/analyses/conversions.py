"""Constants through the casts that have no meaning of their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.ir import SSAValue

from ...dataflow import TOP, Reader
from ...dataflow.graph import Node
from ...ir.adapter.nodes import operands_of
from ...ir.conversions import cancelled
from ..domains.members import Converted
from .descriptors import Descriptors
from .members import MemberFacts


class Conversions:
    """Each fact that is read here is subscribed to, so an answer is revised when it changes."""

    def __init__(self, reader: Reader, members: MemberFacts) -> None:
        self._reader, self._models = reader, reader.models
        self.descriptors = Descriptors(self._models, reader.root, members, self._fact)

    def _fact(self, value: SSAValue) -> Any:
        number = self._reader.graph.value_numbers.get(id(value))
        fact = None if number is None else self._reader.fact_at(number)
        return TOP if fact is None else fact

    def cast(self, node: Node, operands: Sequence[Any]) -> Sequence[Any] | None:
        """The facts of a cast's results, or None where it has a meaning that says them."""
        op, models = node.op, self._models
        if len(operands) != 1 or len(op.results) != 1:
            return list(map(self._fact, cancelled(models, op))) or None
        (source,), (fact,), type = operands_of(op), operands, op.results[0].type
        if isinstance(fact, Converted) and fact.type == type:
            return [self.descriptors.described(source, type, fact.fact)]
        if origins := cancelled(models, op):
            return [self.descriptors.described(source, type, self._fact(origins[0]))]
        if node.semantics(models) is not None:
            return None
        if (described := self.descriptors.described(source, type, TOP)) is not TOP:
            return [described]
        if fact is TOP or models.layout(type) is not None:
            return None
        return [fact if isinstance(fact, Converted) else Converted(source.type, fact)]
