"""Explanations that follow places instead of values: dead code and ops' facts."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any

from xdsl.ir import Block, Operation, SSAValue

from ...ir.adapter.nodes import blocks_of, ops_of
from ..graph.flow import FlowGraph, Segment
from ..results import Facts, OpFacts
from .reason import Reason, op_words, value_name


def segment_defining(graph: FlowGraph, value: SSAValue) -> Segment:
    return graph.segment_at(graph.definers[graph.value_numbers[id(value)]])


class DeadCode:
    def __init__(self, facts: Facts[Any]) -> None:
        self._facts = facts

    def _is_live(self, segment: Segment) -> bool:
        return bool(self._facts.of(segment.graph).live[segment.number])

    def explain(self, value: SSAValue) -> Reason | None:
        """Why a value is never computed, or None if it may be."""
        segment = segment_defining(self._facts.around(value).graph, value)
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
