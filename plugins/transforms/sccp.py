"""Sparse conditional constant propagation: the rewrite that follows the `constant` analysis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from xdsl.ir import Operation, SSAValue

from ...dataflow import TOP, FunctionValues, ValueFacts
from ...dataflow.graph import Node, Segment
from ...ir.adapter.nodes import operands_of, walk
from ...ir.editor import until_settled
from ...ir.errors import KildallError
from ...ir.materialize import Materializer
from ...ir.removal import DeadOps
from ...lattices.analyses.constant_by_call import ConstantsByCall
from ..host.passes import transform
from ..host.workspace import Workspace
from .unsettled import unsettled

_by_call: WeakKeyDictionary[Workspace, dict[int, ConstantsByCall]] = WeakKeyDictionary()


@transform("sccp", requires=["constant", ConstantsByCall])
def sccp(work: Workspace, *, contexts: int = 0) -> None:
    """Replace constant values, and erase the ops that this leaves dead.

    With `contexts`, a function is solved apart for up to so many sets of constant arguments.
    """
    if contexts < 0:
        raise KildallError("pass 'sccp': the option 'contexts' cannot be negative")
    if contexts == 0:
        _rewrite(work, work.facts("constant"))
        return
    # Facts are kept from one run to the next only for one and the same analysis.
    by_call = _by_call.setdefault(work, {}).setdefault(contexts, ConstantsByCall(contexts))

    def sweep() -> None:
        if by_call.prepare(work.facts("constant")):
            _rewrite(work, work.facts(by_call))
        else:
            work.run(sccp)

    # The calls whose results have been replaced leave their contexts to others.
    until_settled(work.editor, sweep)


def _rewrite(work: Workspace, facts: ValueFacts[Any]) -> None:
    materializer = Materializer(work.editor)
    for part in list(map(facts.of, unsettled(work, facts))):
        _Rewriter(work, part, materializer).run()


def _is_used(constant: Operation) -> bool:
    (result,) = constant.results
    return result.first_use is not None


class _Rewriter:
    """Goes through the ops last first, so that no constant is made for a use about to be erased."""

    def __init__(
        self, work: Workspace, facts: FunctionValues[Any], materializer: Materializer
    ) -> None:
        self.editor, self.models, self.graph = work.editor, work.models, facts.graph
        self.facts: Sequence[Any] = facts.facts
        self.live, self.materializer = facts.live, materializer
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
            self.orphans.update(self.used_in(op) if op.regions else node.operands)
            self.editor.erase_all((op,))

    def used_in(self, op: Operation) -> list[int]:
        used = (self.graph.value_numbers.get(id(x)) for y in walk(op) for x in operands_of(y))
        return [number for number in used if number is not None]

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
            self.orphans.update(self.used_in(near))
            self.editor.erase_all((near,))
