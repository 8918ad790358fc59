"""Sparse conditional constant propagation: the rewrite that follows the `constant` analysis."""

from __future__ import annotations

from typing import Any

from xdsl.ir import Operation, SSAValue

from ...dataflow import TOP, ValueFacts
from ...dataflow.graph.flow import Node, Segment
from ...ir.adapter.nodes import operands_of, walk
from ...ir.materialize import Materializer
from ...ir.removal import DeadOps
from ..host.workspace import Workspace, transform


@transform("sccp", requires=["constant"])
def sccp(work: Workspace) -> None:
    """Replace constant values, and erase the ops that this leaves dead."""
    _Rewriter(work, work.facts("constant")).run()


def _is_used(constant: Operation) -> bool:
    (result,) = constant.results
    return result.first_use is not None


class _Rewriter:
    """Goes through the ops last first, so that no constant is made for a use about to be erased."""

    def __init__(self, work: Workspace, facts: ValueFacts[Any]) -> None:
        self.editor, self.models, self.graph = work.editor, work.models, facts.graph
        self.facts = facts.run.facts
        self.live = facts.reachability.live
        self.materializer = Materializer(work.editor)
        unreached = {
            id(node.op)
            for segment in self.graph.segments
            if not self.live[segment.number]
            for node in (*segment.nodes, segment.exit)
            if node
        }
        self.dead = DeadOps(work.models, lambda op: id(op) not in unreached)
        self.orphans: set[int] = set()
        """The values that have lost a use."""
        self.replacements: list[tuple[SSAValue, SSAValue]] = []

    def run(self) -> None:
        facts, orphans = self.facts, self.orphans
        segments = [segment for segment in self.graph.segments if self.live[segment.number]]
        constants = [
            (node.op, facts[node.results[0]].value)
            for segment in segments
            for node in segment.nodes
            if node.model and node.model.constant and facts[node.results[0]] is not TOP
        ]
        repeated = [constant for constant in constants if self.materializer.adopt(*constant)]
        for segment in reversed(segments):
            for node in reversed(segment.nodes):
                for number in node.results:
                    if facts[number] is not TOP or number in orphans:
                        self.rewrite_op(node)
                        break
            self.rewrite_parameters(segment)
        self.editor.replace_uses(self.replacements)
        for op, literal in repeated:
            if op.parent is not None and _is_used(op):
                self.materializer.deduplicate(op, literal)
        self.editor.erase_all([op for op, _ in constants if not _is_used(op)])

    def replace(self, value: SSAValue, number: int, near: Operation) -> bool:
        """Arrange to replace a value that is constant. Says whether it will be left unused."""
        if value.first_use is None:
            return True
        fact = self.facts[number]
        if fact is TOP or fact is None or fact.value is None:
            return False
        new = self.materializer.stand_in(value, fact.value, fact.dialects, near=near)
        if new is not None:
            self.replacements.append((value, new))
        return new is not None

    def rewrite_op(self, node: Node) -> None:
        op, model = node.op, node.model
        if op.parent is None or model is None or model.constant:
            return
        is_unused = True
        for value, number in zip(op.results, node.results, strict=True):
            is_unused &= self.replace(value, number, op)
        if is_unused and (model.meaning or not op.regions) and self.dead.is_removable(op):
            number_of, inner = self.graph.value_numbers, walk(op) if op.regions else ()
            self.orphans.update(
                node.operands, (number_of[id(x)] for y in inner for x in operands_of(y))
            )
            self.editor.erase_all((op,))

    def rewrite_parameters(self, segment: Segment) -> None:
        if not segment.values or segment.block is None:
            return
        before = segment.preceding
        near = before.exit.op if before and before.exit else segment.block.first_op
        if near is None or near.parent is None:
            return
        numbers = segment.parameters
        unused = [self.replace(*pair, near) for pair in zip(segment.values, numbers, strict=True)]
        is_affected = any(self.facts[x] is not TOP or x in self.orphans for x in numbers)
        if before and near.regions and is_affected and all(unused) and self.dead.is_removable(near):
            number_of = self.graph.value_numbers
            self.orphans.update(number_of[id(x)] for op in walk(near) for x in operands_of(op))
            self.editor.erase_all((near,))
