"""Pi nodes: a new number for a value wherever a branch says something about it.

On the edge taken when `x < 10`, a *pi node* defines a copy of `x` that the code dominated by
the edge reads instead. This is the e-SSA form of Bodik, Gupta and Sarkar, "ABCD" (2000). It is
made in a flow graph of its own, so the IR does not change and other analyses pay nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ...ir.algebra import BOOL, Sort, Term, constant, substitute, variable
from ...ir.dominance import Dominators
from ...ir.purity import is_ruled_out
from ...ir.semantics import Formula
from .flow import Edge, EdgeKind, FlowGraph, Node, Segment

_MAX_CONDITIONS = 16
"""For one edge. The default of a wide switch has thousands."""

_NEGATED = {"eq": "ne", "slt": "sge", "ult": "uge"}
_SWAPPED = {"eq": "eq", "ne": "ne", "slt": "sgt", "sge": "sle", "ult": "ugt", "uge": "ule"}


class PiNode(Node):
    """Its result is its first operand, given `predicate` of that and the second, or of `bits`."""

    __slots__ = ("bits", "predicate", "sort")
    predicate: str
    sort: Sort
    bits: int | None


class Counter(Node):
    """Its result is a loop's counter, and `formula` gives the bounds from its operands.

    Lowered code goes on past a step that is not positive or that wraps, and the bounds then say
    little. So unless constants make it `is_regular`, a last operand is the counter by iteration.
    """

    __slots__ = ("flags", "formula", "is_regular")
    formula: Formula
    flags: frozenset[str]
    is_regular: bool


def counts_regularly(counter: Term, upper: Term, step: Term, *, unsigned: bool) -> Term:
    """Whether a counter that is below `upper` goes up by `step`, without wrapping."""
    if unsigned:
        return step.ne(0) & (counter.ule(-1 - step) | upper.ule(-step))
    least = step.sort.sign_bit
    return step.sgt(0) & (counter.sle(least - 1 - step) | upper.sle(least - step))


@lru_cache(maxsize=1024)
def _irregular(bounds: Formula, unsigned: bool) -> Term:
    _, upper, step = bounds.sure_outputs
    return ~counts_regularly(variable("counter", step.sort), upper, step, unsigned=unsigned)


class _Condition(NamedTuple):
    predicate: str
    sort: Sort
    number: int
    other: int | None
    bits: int | None


def _new_number(graph: FlowGraph) -> int:
    graph.value_count += 1
    return graph.value_count - 1


def is_refinable(graph: FlowGraph) -> bool:
    """Whether there is any guard or counted loop to learn from."""
    return any(
        segment.formula or (segment.exit and segment.exit.model and segment.exit.model.loop)
        for segment in graph.segments
    )


def bound_counters(graph: FlowGraph) -> None:
    """Define each counted loop's counter from its bounds, instead of from the edges to its body."""
    for segment in graph.segments:
        node = segment.exit
        if node is None or node.model is None or node.model.loop is None:
            continue
        loop = node.model.loop(node.op)
        formula = graph.models.formula(loop.bounds)
        if formula is not None:
            body = graph.segment_of[id(loop.counter.owner)]
            number = graph.value_numbers[id(loop.counter)]
            inputs = tuple(graph.value_numbers[id(value)] for value in loop.bounds.inputs)
            irregular, iterated = _irregular(formula, loop.unsigned), _new_number(graph)
            is_regular = is_ruled_out(irregular, formula, loop.bounds.inputs, graph.models)
            inputs += () if is_regular else (iterated,)
            counter = Counter(node.op, node.model, inputs, (number,), body)
            counter.formula, counter.is_regular = formula, is_regular
            counter.flags = frozenset(["unsigned"] if loop.unsigned else [])
            body.nodes.insert(0, counter)
            body.parameters = tuple(iterated if p == number else p for p in body.parameters)


def insert_pi_nodes(graph: FlowGraph) -> None:
    definitions = {node.results[0]: node for node in graph.nodes() if len(node.results) == 1}
    segments: list[Segment] = []
    count = len(graph.segments)
    ways_in = {s: sum(e.source.start < s.start for e in s.incoming) for s in graph.segments}
    for segment in graph.segments:
        segments.append(segment)
        if segment.formula is None:
            continue
        reader = _Conditions(graph, segment, definitions)
        for position, edge in enumerate(segment.edges):
            # Where other ways join it, an edge dominates nothing, and only what it forwards gains.
            dominates = segment.start < edge.target.start and ways_in[edge.target] == 1
            if not dominates and not edge.values:
                continue
            useful = (
                condition
                for condition in reader.of_edge(position)
                if (dominates or condition.number in edge.values)
                and not _is_constant(definitions.get(condition.number))
            )
            if conditions := list(islice(useful, _MAX_CONDITIONS)):
                segments.append(_split(graph, edge, count, conditions))
                count += 1
    graph.segments = segments
    for segment in segments:
        segment.incoming = [edge for edge in segment.incoming if edge.target is segment]
    roots = {s.number: s for s in (*graph.entries, *(r.entry for r in graph.functions))}
    unordered = set(graph.unordered)
    for root in roots.values():
        _rename(root, unordered)


def _is_constant(node: Node | None) -> bool:
    return node is not None and node.model is not None and node.model.constant is not None


class _Conditions:
    """The comparisons that hold on an edge, from its guard and the ops that compute the inputs."""

    def __init__(self, graph: FlowGraph, segment: Segment, definitions: dict[int, Node]) -> None:
        assert segment.formula is not None
        self.graph, self.formula, self.definitions = graph, segment.formula, definitions
        inputs = [lane.value for lane in self.formula.inputs]
        computed = self.formula.sure_outputs[len(segment.edges) :]
        self.numbers = dict(zip(computed, segment.computed, strict=False))
        self.numbers.update(zip(inputs, segment.inputs, strict=True))

    def of_edge(self, position: int) -> Iterator[_Condition]:
        # That the exit has no UB is not assumed: lowered code runs a loop whose step is 0.
        known = [(self.formula.sure_outputs[position], True, self.numbers)]
        # The list grows as conditions are taken apart, and a cyclic definition would never end.
        for term, holds, numbers in islice(known, 4 * _MAX_CONDITIONS):
            if term in numbers:
                yield _Condition("eq", BOOL, numbers[term], None, int(holds))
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
                        yield _Condition(relation, x.sort, numbers[left], other, right.bits)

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
            if term.sort is BOOL and isinstance(bits := self._constant_bits(number), int)
        }
        outputs = formula.sure_outputs
        (term,) = substitute(outputs, constants) if constants else outputs
        return [(term, holds, numbers)]

    def _constant_bits(self, number: int) -> object:
        node = self.definitions.get(number)
        return node and self.graph.models.constant_bits(node.op.results[0])


def _split(graph: FlowGraph, edge: Edge, position: int, conditions: list[_Condition]) -> Segment:
    """Put a segment of pi nodes on `edge`. Its first half keeps the edge's number."""
    source, target = edge.source, edge.target
    assert source.exit is not None
    middle = Segment(position, None, (), ())
    middle.function = source.function
    for predicate, sort, number, other, bits in conditions:
        operands = (number,) if other is None else (number, other)
        node = PiNode(source.exit.op, None, operands, (_new_number(graph),), middle)
        node.predicate, node.sort, node.bits = predicate, sort, bits
        middle.nodes.append(node)
    # The way on waits for every pi node, so one that cannot hold closes it.
    middle.inputs = tuple(node.results[0] for node in middle.nodes)
    Edge(graph.edge_count, EdgeKind.JUMP, middle, target, edge.values)
    graph.second_halves[edge.number] = graph.edge_count
    graph.edge_count += 1
    edge.target, edge.values = middle, ()
    middle.incoming.append(edge)
    return middle


def _rename(root: Segment, unordered: set[Segment]) -> None:
    """Make each use read the innermost pi node about its value that dominates it."""

    def successors(segment: Segment) -> list[Segment]:
        targets = [edge.target for edge in segment.edges if edge.is_local]
        # In a graph region, an op does not wait for the one before it to end.
        following = segment.following
        return [*targets, following] if following and following in unordered else targets

    tree = Dominators(root, successors)
    current: dict[int, int] = {}
    pending: list[Segment | tuple[int, int]] = [root]
    while pending:
        segment = pending.pop()
        if isinstance(segment, tuple):
            current[segment[0]] = segment[1]
            continue
        for node in segment.nodes:
            written = node.operands
            node.operands = tuple(map(current.get, written, written))
            if isinstance(node, PiNode):
                pending.append((written[0], node.operands[0]))
                current[written[0]] = node.results[0]
        segment.inputs = tuple(map(current.get, segment.inputs, segment.inputs))
        if segment.exit is not None:
            written = segment.exit.operands
            segment.exit.operands = tuple(map(current.get, written, written))
        for edge in segment.edges:
            edge.values = tuple(map(current.get, edge.values, edge.values))
        pending += tree.children[segment]
