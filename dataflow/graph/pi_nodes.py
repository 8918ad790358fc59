"""Pi nodes: a new number for a value wherever a branch says something about it.

On the edge taken when `x < 10`, a *pi node* defines a copy of `x` that the code dominated by
the edge reads instead. This is the e-SSA form of Bodik, Gupta and Sarkar, "ABCD" (2000). It is
made in a copy of the flow graph, so the IR does not change and other analyses pay nothing.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import islice

from ...ir.algebra import Sort, Term, variable
from ...ir.dominance import Dominators
from ...ir.purity import is_ruled_out
from ...ir.semantics import Formula
from .copying import copy_of
from .flow import Edge, EdgeKind, FlowGraph, Node, Segment
from .guards import MAX_CONDITIONS, Condition, Conditions, definitions_in, is_constant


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


def _new_number(graph: FlowGraph) -> int:
    graph.value_count += 1
    return graph.value_count - 1


def refined(graph: FlowGraph, *, pi_nodes: bool, counters: bool) -> FlowGraph:
    """A copy of `graph` with these, if it has any guard or counted loop to learn from."""
    if not (pi_nodes or counters) or not graph.has_guards:
        return graph
    if (pi_nodes, counters) not in graph.copies:
        copy = graph.copies[pi_nodes, counters] = copy_of(graph)
        if counters:
            _bound_counters(copy)
        if pi_nodes:
            _insert_pi_nodes(copy)
        copy.number_steps()
    return graph.copies[pi_nodes, counters]


def _bound_counters(graph: FlowGraph) -> None:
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


def _insert_pi_nodes(graph: FlowGraph) -> None:
    definitions = definitions_in(graph)
    segments: list[Segment] = []
    count = len(graph.segments)
    ways_in = {s: sum(e.source.start < s.start for e in s.incoming) for s in graph.segments}
    for segment in graph.segments:
        segments.append(segment)
        if segment.formula is None:
            continue
        reader = Conditions(graph, segment, definitions)
        for position, edge in enumerate(segment.edges):
            # Where other ways join it, an edge dominates nothing, and only what it forwards gains.
            dominates = segment.start < edge.target.start and ways_in[edge.target] == 1
            if not dominates and not edge.values:
                continue
            useful = (
                condition
                for condition in reader.of_edge(position)
                if (dominates or condition.number in edge.values)
                and not is_constant(definitions.get(condition.number))
            )
            if conditions := list(islice(useful, MAX_CONDITIONS)):
                segments.append(_split(graph, edge, count, conditions))
                count += 1
    graph.segments = segments
    for segment in segments:
        segment.incoming = [edge for edge in segment.incoming if edge.target is segment]
    _rename(graph.entry, set(graph.unordered))


def _split(graph: FlowGraph, edge: Edge, position: int, conditions: list[Condition]) -> Segment:
    """Put a segment of pi nodes on `edge`. Its first half keeps the edge's number."""
    source, target = edge.source, edge.target
    assert source.exit is not None
    middle = Segment(graph, position, None, (), ())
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
        targets = [edge.target for edge in segment.edges]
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
        if segment.call is not None:
            written = segment.call.arguments
            segment.call.arguments = tuple(map(current.get, written, written))
        for edge in segment.edges:
            edge.values = tuple(map(current.get, edge.values, edge.values))
        pending += tree.children[segment]
