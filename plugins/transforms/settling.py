"""Setting aside the parts of a module that a pipeline has finished with.

Top-level ops that do not refer to each other, directly or not, cannot change each other's facts.
Once a whole round of passes has left such a group alone, later rounds need not solve it again, so
it is taken out of the module until the pipeline ends.
"""

from __future__ import annotations

from xdsl.ir import Operation

from ...ir import Editor, Listener, walk
from ...ir.dominance import reverse_postorder
from ...ir.nodes import ops_of
from ...ir.symbols import references_of, symbol_name


class Settling(Listener):
    """Use it as a context around the pipeline, and call `end_round` after each round."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        model = editor.models.of(editor.root)
        is_module = model is not None and model.symbol_table
        self._body = editor.root.regions[0].first_block if is_module else None
        self._edited: dict[int, Operation] = {}
        """The ops around this round's edits, at every depth."""
        self._released: set[str] = set()
        """The symbols that lost a user in this round."""
        self._ranks: dict[int, tuple[int, Operation]] = {}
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
            around = around.parent_op()

    def inserted(self, op: Operation) -> None:
        # It may have come from elsewhere, so having been seen says nothing of its new place.
        self._edited.pop(id(op), None)
        self.modified(op)

    def erased(self, op: Operation) -> None:
        self.modified(op)
        self._released.update(path[0] for path in references_of(op))

    def end_round(self) -> None:
        body = self._body
        if body is None or not self._edited:
            return
        active = ops_of(body)
        unsettled = set(map(id, self._unsettled(active)))
        self._edited.clear()
        self._released.clear()
        if len(unsettled) < len(active):
            self._put_back()
            self._ranks = {id(op): (rank, op) for rank, op in enumerate(ops_of(body))}
            self._aside = [op for op in ops_of(body) if id(op) not in unsettled]
            for op in self._aside:
                body.detach_op(op)
            self._editor.revision.count += 1

    def _unsettled(self, ops: list[Operation]) -> list[Operation]:
        """The ops that were edited or lost a user, and all that are linked to those."""
        by_name = {symbol_name(op): op for op in ops}
        # Ops that may share values stay together.
        sharing = [op for op in ops if not self._is_isolated(op)][:1]
        links: dict[Operation, list[Operation]] = {op: [] for op in ops}
        for op in ops:
            names = {path[0] for inner in walk(op) for path in references_of(inner)}
            others = [by_name[name] for name in names if name in by_name]
            if not self._is_isolated(op):
                others += sharing
            for other in others:
                links[op].append(other)
                links[other].append(op)
        edited = [op for op in ops if id(op) in self._edited or symbol_name(op) in self._released]
        return reverse_postorder(edited, links.__getitem__)

    def _is_isolated(self, op: Operation) -> bool:
        model = self._editor.models.of(op)
        is_plain = not (op.regions or op.results or op.operands)
        return is_plain or bool(model and (model.function or model.symbol_table))

    def _put_back(self) -> None:
        body = self._body
        if body is None or not self._aside:
            return
        ranked, rank = [self._ranks[id(op)] for op in self._aside], -1
        for op in ops_of(body):
            # A new op stays behind the one that it was put after.
            rank = self._ranks.get(id(op), (rank,))[0]
            ranked.append((rank, body.detach_op(op)))
        body.add_ops(op for _, op in sorted(ranked, key=lambda pair: pair[0]))
        self._aside = []
        self._editor.revision.count += 1
