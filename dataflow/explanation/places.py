"""Explanations that follow places instead of values: dead code, dense states and ops' facts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...ir.nodes import blocks_of, ops_of
from ..dense import PointFacts
from ..graph import EdgeKind, FlowGraph, Node, Segment
from ..results import Facts, OpFacts
from .reason import Reason, line_words, op_words, value_name

_MAX_STEPS_BACK = 2_000
"""How far to look for the change in a dense state, so that explaining every value stays linear."""


def _segment_of(graph: FlowGraph, value: SSAValue) -> Segment:
    found = graph.steps[graph.definers[graph.cells[id(value)]]]
    return found.segment if isinstance(found, Node) else found


class DeadCode:
    def __init__(self, facts: Facts[Any]) -> None:
        self._graph, self._live = facts.graph, facts.reachability.live
        self._causes: dict[int, Reason] = {}

    def explain(self, value: SSAValue) -> Reason | None:
        """Why a value is never computed, or None if it may be."""
        segment = _segment_of(self._graph, value)
        if self._live[segment.number]:
            return None
        return Reason(value, f"{value_name(value)} is never computed", self._cause(segment))

    def _cause(self, start: Segment) -> Reason:
        """Walk back through dead code to where it parts from live code."""
        graph, seen = self._graph, {start.number: start}
        pending = [start]
        cause = None
        while pending and cause is None:
            segment = pending.pop()
            cause = self._causes.get(segment.number)
            for edge in segment.incoming if cause is None else ():
                source = edge.source
                if self._live[source.number] and edge.kind is not EdgeKind.RETURN:
                    op = graph.op_at(source.nodes[0].step if source.exit is None else source.end)
                    is_call = edge.kind is EdgeKind.OVER_CALL
                    words = "never returns" if is_call else "never goes that way"
                    cause = Reason(op, f"{op_words(op)} {words}")
                elif edge.kind is not EdgeKind.RETURN and source.number not in seen:
                    seen[source.number] = source
                    pending.append(source)
        routine = start.routine
        if cause is None and routine is not None and not self._live[routine.entry.number]:
            cause = Reason(routine.op, f"{op_words(routine.op)} is private, and never called")
        cause = cause or Reason(graph.op_at(start.end), "no branch leads to this code")
        self._causes[start.number] = cause
        return cause


def explain_state(facts: PointFacts[Any], value: SSAValue) -> Reason:
    """Follow the part of the state that concerns `value` back to where it last changed."""
    graph, analysis, direction = facts.graph, facts.run.analysis, facts.run.direction
    segment = _segment_of(graph, value)
    position = 0
    if isinstance(value, OpResult) and (node := facts.node(value.op)).segment is segment:
        position = node.step - segment.start - (direction > 0)

    def about(state: Any) -> str:
        return "no state" if state is None else analysis.about(state, value)

    part = about(facts.states(segment)[position])
    head = Reason(value, f"at {value_name(value)}, {part}")
    pending, seen, budget = [(segment, position)], {segment.number}, _MAX_STEPS_BACK
    while pending and budget > 0:
        segment, position = pending.pop()
        states = facts.states(segment)
        for index in (
            range(position - 1, -1, -1) if direction > 0 else range(position + 1, len(states))
        ):
            budget -= 1
            if budget < 0:
                break
            if (other := about(states[index])) != part:
                op = segment.nodes[index - (direction < 0)].op
                side = "before" if direction > 0 else "after"
                head.cause = Reason(op, f"{op_words(op)} makes it so; {side} it, {other}")
                return head
        budget -= 1
        edges = facts.run.edges(segment, -direction)
        for edge, neighbour in edges:
            op = graph.op_at(edge.source.end)
            other = about(facts.states(neighbour)[-1 if direction > 0 else 0])
            if other == part and neighbour.number not in seen:
                seen.add(neighbour.number)
                pending.append((neighbour, len(neighbour.nodes) if direction > 0 else 0))
            elif other != part and len(edges) == 1:
                head.cause = Reason(op, f"{op_words(op)} makes it so; on its other side, {other}")
                return head
            elif other != part:
                text = f"paths meet, and on the one through {line_words(op)}, {other}"
                head.cause = Reason(op, text)
        if not edges and segment.routine is not None and head.cause is None:
            end = "starts" if direction > 0 else "ends"
            head.cause = Reason(segment.routine.op, f"it is so when the function {end}")
    return head


def explain_op(facts: OpFacts[Any], value: SSAValue) -> Reason:
    """Descend from the op that defines `value` into the regions and callees that share its fact."""
    owner = value.owner
    op = owner.parent_op() if isinstance(owner, Block) else owner
    head = last = Reason(value, f"{value_name(value)} has no fact")
    seen: set[int] = set()
    while op is not None and op in facts:
        reason = Reason(op, f"{op_words(op)} is {facts.analysis.show(facts[op])}")
        head, last.cause, last = head if seen else reason, reason, reason
        seen.add(id(op))
        bottom = facts.analysis.lattice.bottom
        parts = [
            x for x in _parts(facts, op) if id(x) not in seen and x in facts and facts[x] != bottom
        ]
        op = next((part for part in parts if facts[part] == facts[op]), parts[0] if parts else None)
    return head


def _parts(facts: Facts[Any], op: Operation) -> Iterator[Operation]:
    for region in op.regions:
        for block in blocks_of(region):
            yield from ops_of(block)
    node = facts.node(op)
    for edge in node.segment.edges if node.segment.exit is node else ():
        if edge.kind is EdgeKind.CALL and edge.target.routine is not None:
            yield edge.target.routine.op
