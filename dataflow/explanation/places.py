"""Explanations that follow places instead of values: dead code, dense states and ops' facts."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Iterator
from functools import cache, cached_property
from typing import Any

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...ir.adapter.nodes import blocks_of, ops_of
from ..dense.analyses import Dense
from ..dense.points import FunctionStates, PointFacts
from ..graph.flow import Edge, FlowGraph, Segment
from ..results import Facts, OpFacts
from .reason import Reason, line_words, op_words, value_name


def _segment_of(graph: FlowGraph, value: SSAValue) -> Segment:
    return graph.segment_at(graph.definers[graph.value_numbers[id(value)]])


class DeadCode:
    def __init__(self, facts: Facts[Any]) -> None:
        self._facts = facts

    def _is_live(self, segment: Segment) -> bool:
        return bool(self._facts.of(segment.graph).live[segment.number])

    def explain(self, value: SSAValue) -> Reason | None:
        """Why a value is never computed, or None if it may be."""
        segment = _segment_of(self._facts.around(value).graph, value)
        if self._is_live(segment):
            return None
        cause = self._partings.get(segment) or self._isolation(segment)
        return Reason(value, f"{value_name(value)} is never computed", cause)

    @cached_property
    def _partings(self) -> dict[Segment, Reason]:
        """For each dead segment that live code has a path to, the nearest edge not taken."""
        facts, causes = self._facts, dict[Segment, Reason]()
        every = (segment for part in facts.parts.values() for segment in part.graph.segments)
        pending = deque(filter(self._is_live, every))
        while pending:
            source = pending.popleft()
            targets = [edge.target for edge in source.edges]
            if source.call and source in causes:
                targets.append(facts.of(facts.calls.callee(source.call)).graph.entry)
            for target in targets:
                if not self._is_live(target) and target not in causes:
                    causes[target] = causes.get(source) or _not_left(source)
                    pending.append(target)
        return causes

    def _isolation(self, segment: Segment) -> Reason:
        """Why live code has no path to `segment`."""
        graph = segment.graph
        if not self._is_live(graph.entry):
            return Reason(graph.op, f"{op_words(graph.op)} is private, and never called")
        return Reason(graph.op_at(segment.end), "no branch leads to this code")


def _not_left(source: Segment) -> Reason:
    is_opaque = source.exit is None and source.nodes
    op = source.graph.op_at(source.nodes[0].step if is_opaque else source.end)
    return Reason(op, f"{op_words(op)} {'never returns' if source.call else 'never goes that way'}")


class StateCauses:
    """Follows the part of a dense state that concerns a value back to where it last changed.

    No two values can share a search, so each one gives up after `max_steps` ops and edges.
    """

    def __init__(self, facts: PointFacts[Any], max_steps: int) -> None:
        self._facts, self._max_steps = facts, max_steps
        self._edges_into = cache(self._ways_in)

    def _ways_in(self, segment: Segment) -> list[tuple[Edge, Segment]]:
        """The open edges by which states reach a segment, each with the one at its other end."""
        part = self._facts.of(segment.graph)
        edges = segment.incoming if part.direction > 0 else segment.edges
        usable = [
            edge for edge in edges if part.open[edge.number] and part.live[edge.target.number]
        ]
        return [(edge, edge.source if part.direction > 0 else edge.target) for edge in usable]

    def explain(self, value: SSAValue) -> Reason:
        facts: FunctionStates[Any] = self._facts.around(value)
        segment, analysis = _segment_of(facts.graph, value), self._facts.analysis
        assert isinstance(analysis, Dense)
        point = 0
        if isinstance(value, OpResult) and (node := facts.node(value.op)).segment is segment:
            point = node.step - segment.start - (facts.direction > 0)
        words: dict[int, str] = {id(None): "no state"}

        def about(state: Any) -> str:
            if id(state) not in words:  # Most ops pass on the very state that they get.
                words[id(state)] = analysis.about(state, value)
            return words[id(state)]

        text = f"at {value_name(value)}, {about(facts.at(segment.start + point))}"
        return Reason(value, text, self._search(value, segment, point, about))

    def _search(
        self, value: SSAValue, segment: Segment, point: int, about: Callable[[Any], str]
    ) -> Reason | None:
        """The op that changes what `about` says, or else a join or the function's boundary."""
        facts = self._facts.of(segment.graph)
        is_forward, part, cause = facts.direction > 0, about(facts.at(segment.start + point)), None
        pending, seen, left = [(segment, point)], {segment.number}, self._max_steps
        while pending and left >= 0:
            segment, point = pending.pop()
            count, edges = segment.end - segment.start, self._edges_into(segment)
            upstream = range(point - 1, -1, -1) if is_forward else range(point + 1, count)
            for index in upstream[:left]:
                if (other := about(facts.at(segment.start + index))) != part:
                    op = segment.nodes[index if is_forward else index - 1].op
                    side = "before" if is_forward else "after"
                    return Reason(op, f"{op_words(op)} makes it so; {side} it, {other}")
            left -= len(upstream)
            for edge, neighbour in edges[: max(left, 0)]:
                other = about(facts.at(neighbour.end - 1 if is_forward else neighbour.start))
                if other != part:
                    op = facts.graph.op_at(edge.source.end)
                    if len(edges) == 1:
                        return Reason(op, f"{op_words(op)} makes it so; on its other side, {other}")
                    text = f"paths meet, and on the one through {line_words(op)}, {other}"
                    cause = Reason(op, text)
                elif neighbour.number not in seen:
                    seen.add(neighbour.number)
                    pending.append((neighbour, len(neighbour.nodes) if is_forward else 0))
            left -= len(edges)
            if not edges and left >= 0 and facts.graph.is_function and cause is None:
                end = "starts" if is_forward else "ends"
                cause = Reason(facts.graph.op, f"it is so when the function {end}")
        if cause is None and left < 0:
            return Reason(value, f"no change is within the {self._max_steps:,} steps searched")
        return cause


class OpCauses:
    """Descends from a value's op into the regions and callees that share the op's fact."""

    def __init__(self, facts: OpFacts[Any] | None) -> None:
        self._facts: Any = () if facts is None else facts
        self._reasons: dict[int, Reason] = {}

    def explain(self, value: SSAValue) -> Reason:
        owner = value.owner
        op = owner.parent_op() if isinstance(owner, Block) else owner
        if op is None or op not in self._facts:
            return Reason(value, f"{value_name(value)} has no fact")
        first, path = op, {}
        while op is not None and id(op) not in self._reasons:
            path[id(op)] = op
            op = self._culprit(op, path)
        cause = None if op is None else self._reasons[id(op)]
        for op in reversed(path.values()):
            text = f"{op_words(op)} is {self._facts.analysis.show(self._facts[op])}"
            cause = self._reasons[id(op)] = Reason(op, text, cause)
        return self._reasons[id(first)]

    def _culprit(self, op: Operation, path: Container[int]) -> Operation | None:
        """The part of `op` that best accounts for its fact. Recursion may lead back into `path`."""
        facts, bottom = self._facts, self._facts.analysis.lattice.bottom
        parts = [
            part
            for part in _parts(facts, op)
            if id(part) not in path and part in facts and facts[part] != bottom
        ]
        return next(
            (part for part in parts if facts[part] == facts[op]), parts[0] if parts else None
        )


def _parts(facts: Facts[Any], op: Operation) -> Iterator[Operation]:
    for region in op.regions:
        for block in blocks_of(region):
            yield from ops_of(block)
    node = facts.node(op)
    if node.segment.call and node.segment.exit is node:
        yield node.segment.call.callee
