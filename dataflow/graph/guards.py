"""What holds along an edge: the comparisons that follow from its guard."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ...ir.algebra import BOOL, Sort, Term, constant, substitute
from .flow import FlowGraph, Node, Segment

MAX_CONDITIONS = 16
"""For one edge. The default of a wide switch has thousands."""

_NEGATED = {"eq": "ne", "slt": "sge", "ult": "uge"}
_SWAPPED = {"eq": "eq", "ne": "ne", "slt": "sgt", "sge": "sle", "ult": "ugt", "uge": "ule"}


class Guard(NamedTuple):
    """`x predicate y` holds along an edge. A Boolean that is tested is "eq" to 1 or to 0."""

    predicate: str
    """Such as "slt". A comparison of two values comes once for each, with that one as `x`."""
    x: SSAValue
    y: SSAValue | int
    """A constant comes as its bits."""
    sort: Sort
    op: Operation
    """The branch."""


class Condition(NamedTuple):
    predicate: str
    sort: Sort
    number: int
    other: int | None
    bits: int | None


def definitions_in(graph: FlowGraph) -> dict[int, Node]:
    return {node.results[0]: node for node in graph.nodes() if len(node.results) == 1}


def is_constant(node: Node | None) -> bool:
    return node is not None and node.model is not None and node.model.constant is not None


def guards_in(graph: FlowGraph) -> dict[int, list[Guard]]:
    """By edge number."""
    definitions, values = definitions_in(graph), graph.values
    found: dict[int, list[Guard]] = {}
    for segment in graph.segments:
        if segment.formula is None or segment.exit is None:
            continue
        reader = Conditions(graph, segment, definitions)
        for position, edge in enumerate(segment.edges):
            guards = found[edge.number] = []
            for predicate, sort, x, other, y in islice(reader.of_edge(position), MAX_CONDITIONS):
                if other is not None:
                    bits = reader.constant_bits(other)
                    y = bits if isinstance(bits, int) else values[other]
                if (value := values[x]) and y is not None and not is_constant(definitions.get(x)):
                    guards.append(Guard(predicate, value, y, sort, segment.exit.op))
    return found


class Conditions:
    """The comparisons that hold on an edge, from its guard and the ops that compute the inputs."""

    def __init__(self, graph: FlowGraph, segment: Segment, definitions: dict[int, Node]) -> None:
        assert segment.formula is not None
        self.graph, self.formula, self.definitions = graph, segment.formula, definitions
        inputs = [lane.value for lane in self.formula.inputs]
        computed = self.formula.sure_outputs[len(segment.edges) :]
        self.numbers = dict(zip(computed, segment.computed, strict=False))
        self.numbers.update(zip(inputs, segment.inputs, strict=True))

    def of_edge(self, position: int) -> Iterator[Condition]:
        # That the exit has no UB is not assumed: lowered code runs a loop whose step is 0.
        known = [(self.formula.sure_outputs[position], True, self.numbers)]
        # The list grows as conditions are taken apart, and a cyclic definition would never end.
        for term, holds, numbers in islice(known, 4 * MAX_CONDITIONS):
            if term in numbers:
                yield Condition("eq", BOOL, numbers[term], None, int(holds))
                known += self._definition(numbers[term], holds)
            elif term.operator == "xor" and term.arguments[1].bits:
                known.append((term.arguments[0], not holds, numbers))
            elif term.operator == ("and" if holds else "or"):
                known += [(argument, holds, numbers) for argument in term.arguments]
            elif term.operator in _NEGATED:
                predicate = term.operator if holds else _NEGATED[term.operator]
                x, y = term.arguments
                for left, right, relation in ((x, y, predicate), (y, x, _SWAPPED[predicate])):
                    if left in numbers and (right in numbers or right.bits is not None):
                        other = numbers[right] if right.bits is None else None
                        yield Condition(relation, x.sort, numbers[left], other, right.bits)

    def _definition(self, number: int, holds: bool) -> list[tuple[Term, bool, dict[Term, int]]]:
        node = self.definitions.get(number)
        semantics = node and node.semantics(self.graph.models)
        if not node or not semantics or not semantics.formula or semantics.narrow:
            return []
        formula = semantics.formula
        # `select` does not pass all poison on, so its operands may be poison on either edge.
        if formula.primitive == "select" or not semantics.is_scalar:
            return []
        inputs = [lane.value for lane in formula.inputs]
        numbers = dict(zip(inputs, node.operands, strict=True))
        # A negation is written as `xor` with a constant.
        constants = {
            term: constant(bits, BOOL)
            for term, number in numbers.items()
            if term.sort is BOOL and isinstance(bits := self.constant_bits(number), int)
        }
        outputs = formula.sure_outputs
        (term,) = substitute(outputs, constants) if constants else outputs
        return [(term, holds, numbers)]

    def constant_bits(self, number: int) -> object:
        node = self.definitions.get(number)
        return node and self.graph.models.constant_bits(node.op.results[0])
