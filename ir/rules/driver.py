"""The canonicalizer: erases dead ops, folds, and applies patterns until nothing changes.

A *round* visits every op once, and again each op that an edit touches. Rounds of the patterns that
need no facts run to a fixed point. Only then are facts solved, for one round of the others, and if
any of those fired it all starts again.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.ir import Operation

from ..editor import Editor, Listener
from ..errors import KildallError, describe_exception
from ..materialize import Materializer
from ..models import Models
from ..nodes import op_name
from ..removal import DeadOps
from ..text import position_of
from .folder import Folder
from .patterns import Pattern, Rewriter
from .snapshots import InformedRewriter
from .worklist import Survey, Worklist

BASE_FUEL = 1000
FUEL_AN_OP = 20
"""Patterns may fire this often for each op of the input, before they are deemed never to settle."""
_SUSPECTS = 200


@dataclass
class Statistics:
    rounds: int = 0
    visits: int = 0
    rewrites: int = 0
    """How often a pattern fired."""


class _Dispatch:
    """The patterns to try on each op's name, in the order given."""

    def __init__(self, patterns: Sequence[Pattern], models: Models) -> None:
        self.is_empty = not patterns
        self.others: list[Pattern] = []
        self.by_name: dict[str, list[Pattern]] = {}
        for pattern in patterns:
            roots = pattern.roots(models)
            for name in tuple(self.by_name) if roots is None else dict.fromkeys(roots):
                self.by_name.setdefault(name, self.others.copy()).append(pattern)
            if roots is None:
                self.others.append(pattern)


class Canonicalizer:
    """Holds nothing of any one program, so it can be run many times."""

    def __init__(self, patterns: Iterable[Pattern], models: Models) -> None:
        patterns = list(patterns)
        self._plain = _Dispatch([each for each in patterns if not each.uses_facts], models)
        self._guarded = _Dispatch([each for each in patterns if each.uses_facts], models)

    def run(
        self,
        editor: Editor,
        *,
        analyses: Sequence[Any] = (),
        solve: Callable[[str], Any] | None = None,
    ) -> Statistics:
        """`solve` gives the facts of one of `analyses`, by name, about the IR as it is then."""
        run = _Run(editor)
        while True:
            while run.round(self._plain, Rewriter(editor, run.materializer)):
                pass
            if self._guarded.is_empty:
                return run.statistics
            if solve is None:
                fired = run.round(self._guarded, Rewriter(editor, run.materializer))
            else:
                rewriter = InformedRewriter(editor, run.materializer, analyses, solve)
                fired = run.round(self._guarded, rewriter, rewriter)
            if not fired:
                return run.statistics


class _Run:
    def __init__(self, editor: Editor) -> None:
        self.editor, self.models = editor, editor.models
        self.materializer = Materializer(editor)
        self.statistics = Statistics()
        self.survey = Survey(editor.root, self.models)
        self.fuel = BASE_FUEL + FUEL_AN_OP * len(self.survey.ops)
        self.recent: deque[str] = deque(maxlen=_SUSPECTS)
        self.is_settled = False
        """The last round changed nothing, so no op is dead or folds."""

    def round(self, dispatch: _Dispatch, rewriter: Rewriter, *listeners: Listener) -> bool:
        """Says whether anything changed."""
        editor, before = self.editor, self.editor.revision.count
        self.statistics.rounds += 1
        ops = self.survey.ops
        if self.is_settled and not dispatch.others:
            ops = [op for op in ops if op_name(op) in dispatch.by_name]
        worklist, folder = Worklist(ops, self.models), Folder(editor, self.materializer)
        listeners = (worklist, folder, *listeners)
        editor.listeners += listeners
        try:
            self.drain(worklist, folder, dispatch, rewriter)
        finally:
            for listener in listeners:
                editor.listeners.remove(listener)
        self.is_settled = editor.revision.count == before
        if not self.is_settled:
            self.survey = Survey(editor.root, self.models)
        return not self.is_settled

    def drain(
        self, worklist: Worklist, folder: Folder, dispatch: _Dispatch, rewriter: Rewriter
    ) -> None:
        editor, revision, unsafe = self.editor, self.editor.revision, self.survey.unsafe
        dead, model_of = DeadOps(self.models), self.models.of
        if (model := model_of(editor.root)) and model.function:
            self.rewrite(editor.root, dispatch.by_name.get(model.name, ()), rewriter)
        while (op := worklist.pop()) is not None:
            if op is editor.root:
                continue
            self.statistics.visits += 1
            if op in dead:
                editor.erase(op)
                continue
            before, model = revision.count, model_of(op)
            if model is not None and (model.meaning or model.constant or model.fold):
                folder.fold(op, model)
            if revision.count == before and not (unsafe and op in unsafe):
                self.rewrite(op, dispatch.by_name.get(op_name(op), dispatch.others), rewriter)
            if revision.count != before and op.parent is not None:
                worklist.push(op)

    def rewrite(self, op: Operation, patterns: Sequence[Pattern], rewriter: Rewriter) -> None:
        """Apply the first pattern that changes anything."""
        revision, before = self.editor.revision, self.editor.revision.count
        for pattern in patterns:
            try:
                pattern.apply(op, rewriter)
            except (KildallError, MemoryError):
                raise
            except Exception as error:
                fault = f"failed at '{op_name(op)}': {describe_exception(error)}"
                raise KildallError(f"rule '{pattern.name}' {fault}", position_of(op)) from error
            if revision.count != before:
                self.burn_fuel(pattern, op)
                return

    def burn_fuel(self, pattern: Pattern, op: Operation) -> None:
        self.recent.append(pattern.name)
        self.statistics.rewrites += 1
        if self.statistics.rewrites > self.fuel:
            *others, last = (f"'{name}'" for name in sorted(set(self.recent)))
            culprits = (
                f"the rules {', '.join(others)} and {last} undo each other"
                if others
                else f"the rule {last} keeps firing"
            )
            message = f"{culprits}: no fixed point after {self.fuel} rewrites"
            raise KildallError(message, position_of(op))
