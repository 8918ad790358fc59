"""Explanations that follow places instead of values: dead code, dense states and ops' facts."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Iterator
from functools import cache, cached_property
from typing import Any

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...ir.adapter.nodes import blocks_of, ops_of
from ..dense.propagation import PointFacts
from ..graph.flow import Edge, EdgeKind, FlowGraph, Node, Segment
from ..results import Facts, OpFacts
from .reason import Reason, line_words, op_words, value_name


def _segment_of(graph: FlowGraph, value: SSAValue) -> Segment:
    found = graph.steps[graph.definers[graph.value_numbers[id(value)]]]
    return found.segment if isinstance(found, Node) else found


class DeadCode:
    def __init__(self, facts: Facts[Any]) -> None:
        self._graph, self._live = facts.graph, facts.reachability.live

    def explain(self, value: SSAValue) -> Reason | None:
        """Why a value is never computed, or None if it may be."""
        segment = _segment_of(self._graph, value)
        if self._live[segment.number]:
            return None
        cause = self._partings.get(segment.number) or self._isolation(segment)
        return Reason(value, f"{value_name(value)} is never computed", cause)

    @cached_property
    def _partings(self) -> dict[int, Reason]:
        """For each dead segment that live code has a path to, the nearest edge not taken."""
        live, causes = self._live, {}
        pending = deque(segment for segment in self._graph.segments if live[segment.number])
        while pending:
            source = pending.popleft()
            for edge in source.edges:
                number = edge.target.number
                if edge.kind is not EdgeKind.RETURN and not live[number] and number not in causes:
                    causes[number] = causes.get(source.number) or self._not_taken(edge)
                    pending.append(edge.target)
        return causes

    def _not_taken(self, edge: Edge) -> Reason:
        source = edge.source
        op = self._graph.op_at(source.nodes[0].step if source.exit is None else source.end)
        words = "never returns" if edge.kind is EdgeKind.OVER_CALL else "never goes that way"
        return Reason(op, f"{op_words(op)} {words}")

    def _isolation(self, segment: Segment) -> Reason:
        """Why live code has no path to `segment`."""
        function = segment.function
        if function is not None and not self._live[function.entry.number]:
            return Reason(function.op, f"{op_words(function.op)} is private, and never called")
        return Reason(self._graph.op_at(segment.end), "no branch leads to this code")


class StateCauses:
    """Follows the part of a dense state that concerns a value back to where it last changed.

    No two values can share a search, so each one gives up after `max_steps` ops and edges.
    """

    def __init__(self, facts: PointFacts[Any], max_steps: int) -> None:
        self._facts, self._max_steps = facts, max_steps
        self._is_forward = facts.run.direction > 0
        self._edges_into = cache(lambda segment: facts.run.edges(segment, -facts.run.direction))

    def explain(self, value: SSAValue) -> Reason:
        facts, segment = self._facts, _segment_of(self._facts.graph, value)
        point = 0
        if isinstance(value, OpResult) and (node := facts.node(value.op)).segment is segment:
            point = node.step - segment.start - self._is_forward
        words: dict[int, str] = {id(None): "no state"}

        def about(state: Any) -> str:
            if id(state) not in words:  # Most ops pass on the very state that they get.
                words[id(state)] = facts.run.analysis.about(state, value)
            return words[id(state)]

        text = f"at {value_name(value)}, {about(facts.states(segment)[point])}"
        return Reason(value, text, self._search(value, segment, point, about))

    def _search(
        self, value: SSAValue, segment: Segment, point: int, about: Callable[[Any], str]
    ) -> Reason | None:
        """The op that changes what `about` says, or else a join or the function's boundary."""
        facts, is_forward = self._facts, self._is_forward
        part, cause = about(facts.states(segment)[point]), None
        pending, seen, left = [(segment, point)], {segment.number}, self._max_steps
        while pending and left >= 0:
            segment, point = pending.pop()
            states, edges = facts.states(segment), self._edges_into(segment)
            upstream = range(point - 1, -1, -1) if is_forward else range(point + 1, len(states))
            for index in upstream[:left]:
                if (other := about(states[index])) != part:
                    op = segment.nodes[index if is_forward else index - 1].op
                    side = "before" if is_forward else "after"
                    return Reason(op, f"{op_words(op)} makes it so; {side} it, {other}")
            left -= len(upstream)
            for edge, neighbour in edges[: max(left, 0)]:
                other = about(facts.states(neighbour)[-1 if is_forward else 0])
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
            if not edges and left >= 0 and segment.function is not None and cause is None:
                end = "starts" if is_forward else "ends"
                cause = Reason(segment.function.op, f"it is so when the function {end}")
        if cause is None and left < 0:
            return Reason(value, f"no change is within the {self._max_steps:,} steps searched")
        return cause


class OpCauses:
    """Descends from a value's op into the regions and callees that share the op's fact."""

    def __init__(self, facts: OpFacts[Any]) -> None:
        self._facts = facts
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
    for edge in node.segment.edges if node.segment.exit is node else ():
        if edge.kind is EdgeKind.CALL and edge.target.function is not None:
            yield edge.target.function.op
