"""Setting aside the parts of a module that a pipeline has finished with.

Top-level ops that do not refer to each other, directly or not, cannot change each other's facts.
Once every pass in turn has left such a group alone, it need not be solved again, so it is taken out
of the module until the pipeline ends.
"""

from __future__ import annotations

from itertools import pairwise

from xdsl.ir import Operation

from ...ir import Editor, Listener, walk
from ...ir.dominance import reverse_postorder
from ...ir.nodes import ops_of
from ...ir.symbols import references_of, symbol_name

_SHARE_WORTH_SETTING_ASIDE = 0.25
"""Doing it makes the facts of the rest stale, so a few settled ops are not worth it."""


class Settling(Listener):
    """A context around a pipeline of so many passes. Call `end_turn` after each, run or not."""

    def __init__(self, editor: Editor, passes: int) -> None:
        self._editor, self._passes = editor, passes
        model = editor.models.of(editor.root)
        is_module = model is not None and model.symbol_table
        self._body = editor.root.regions[0].first_block if is_module else None
        self._turn = 0
        self._edited: dict[int, Operation] = {}
        """The ops around this turn's edits, at every depth."""
        self._last_edits: dict[Operation, int] = {}
        self._last_releases: dict[str | None, int] = {}
        """The turn in which each symbol last lost a user."""
        self._names: dict[Operation, set[str]] = {}
        """The symbols that each top-level op refers to."""
        self._ranks: dict[Operation, int] = {}
        self._aside: list[Operation] = []

    def __enter__(self) -> Settling:
        self._editor.listeners.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._editor.listeners.remove(self)
        self._put_back()

    def modified(self, op: Operation) -> None:
        around: Operation | None = op
        while around is not None and id(around) not in self._edited:
            self._edited[id(around)] = around
            if around.parent is self._body:
                self._last_edits[around] = self._turn
                self._names.pop(around, None)
            around = around.parent_op()

    def inserted(self, op: Operation) -> None:
        # It may have come from elsewhere, so having been seen says nothing of its new place.
        self._edited.pop(id(op), None)
        self.modified(op)

    def erased(self, op: Operation) -> None:
        self.modified(op)
        for path in references_of(op):
            self._last_releases[path[0]] = self._turn

    def end_turn(self) -> None:
        self._edited.clear()
        self._turn += 1
        body, since = self._body, self._turn - self._passes
        if body is None or since < 0:
            return
        active = ops_of(body)
        edited = [
            op
            for op in active
            if max(self._last_edits.get(op, -1), self._last_releases.get(symbol_name(op), -1))
            >= since
        ]
        most = len(active) * (1 - _SHARE_WORTH_SETTING_ASIDE)
        if edited and len(edited) <= most and len(busy := self._linked(edited, active)) <= most:
            self._put_back()
            self._ranks = {op: rank for rank, op in enumerate(ops_of(body))}
            self._aside = [body.detach_op(op) for op in self._ranks if op not in busy]
            self._editor.revision.count += 1

    def _linked(self, edited: list[Operation], ops: list[Operation]) -> set[Operation]:
        by_name = {symbol_name(op): op for op in ops}
        sharing = [op for op in ops if self._may_share_values(op)]
        links: dict[Operation, list[Operation]] = {op: [] for op in ops}
        pairs = list(pairwise(sharing))
        for op in ops:
            if op not in self._names:
                self._names[op] = {path[0] for inner in walk(op) for path in references_of(inner)}
            pairs += [(op, by_name[name]) for name in self._names[op] if name in by_name]
        for op, other in pairs:
            links[op].append(other)
            links[other].append(op)
        return set(reverse_postorder(edited, links.__getitem__))

    def _may_share_values(self, op: Operation) -> bool:
        model = self._editor.models.of(op)
        is_isolated = model is not None and (model.function or model.symbol_table)
        return bool(op.regions or op.results or op.operands) and not is_isolated

    def _put_back(self) -> None:
        body = self._body
        if body is None or not self._aside:
            return
        ranked, rank = [(self._ranks[op], op) for op in self._aside], -1
        for op in ops_of(body):
            # A new op stays behind the one that it was put after.
            rank = self._ranks.get(op, rank)
            ranked.append((rank, body.detach_op(op)))
        body.add_ops(op for _, op in sorted(ranked, key=lambda pair: pair[0]))
        self._aside = []
        self._editor.revision.count += 1
