"""Facts for guards: solved when first asked for, and then kept while patterns edit the IR.

Each rewrite refines what it replaces, so a fact that has gone out of date is wrong only about a
value that was poison when it was solved.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from xdsl.ir import Operation, SSAValue, SSAValues

from ..adapter.nodes import operands_of
from ..editor import Editor, Listener
from ..materialize import Materializer
from .patterns import Rewriter


class _Snapshot(NamedTuple):
    facts: Any
    operands: dict[int, SSAValues[SSAValue]]
    """Those that each op had, by its `id`, unless it has moved since."""
    heirs: dict[int, tuple[SSAValue, SSAValue]]
    """Each new value that took the place of an old one, and that old one."""


class InformedRewriter(Rewriter, Listener):
    def __init__(
        self,
        editor: Editor,
        materializer: Materializer,
        analyses: Sequence[Any],
        solve: Callable[[str], Any],
    ) -> None:
        super().__init__(editor, materializer)
        self._analyses, self._solve = analyses, solve
        self._snapshots: dict[str, _Snapshot] = {}
        self.asked_at: set[Operation] = set()

    def analyses(self) -> Iterable[Any]:
        return self._analyses

    def fact(self, analysis: str, value: SSAValue, *, at: Operation) -> Any:
        self.asked_at.add(at)
        if analysis not in self._snapshots:
            facts = self._solve(analysis).snapshot()
            nodes = (node for graph in facts.calls.graphs for node in graph.nodes())
            operands = {id(node.op): operands_of(node.op) for node in nodes}
            self._snapshots[analysis] = _Snapshot(facts, operands, {})
        facts, operands, heirs = self._snapshots[analysis]
        _, value = heirs.get(id(value), (value, value))
        for position, operand in enumerate(operands.get(id(at), ())):
            if operand is value:
                return facts.operands(at)[position]
        return facts[value] if value in facts else None  # noqa: SIM401

    def inserted(self, op: Operation) -> None:
        for snapshot in self._snapshots.values():
            snapshot.operands.pop(id(op), None)

    def replacing(self, op: Operation, values: Sequence[SSAValue]) -> None:
        # Without this, a chain of guarded rewrites would need one solution for each link.
        for facts, _, heirs in self._snapshots.values():
            for old, new in zip(op.results, values, strict=True):
                if new.first_use is None and new.owner is op.prev_op and new not in facts:
                    heirs[id(new)] = new, heirs.get(id(old), (old, old))[1]
