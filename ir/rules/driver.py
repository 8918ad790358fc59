"""The canonicalizer: erases dead ops, folds, and applies patterns until nothing changes.

A *round* visits every op once, and again each op that an edit touches. Rounds of the patterns that
need no facts run to a fixed point. Only then are facts solved, for one round of the others, and if
any of those fired it all starts again.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Any, Protocol

from xdsl.ir import Operation

from ..adapter.nodes import op_name, walk
from ..editor import Editor, Listener
from ..errors import KildallError, describe_exception
from ..materialize import Materializer
from ..models import Models
from ..removal import DeadOps
from ..text import position_of
from .folder import Folder
from .outlines import outline_of
from .patterns import Pattern, Rewriter
from .snapshots import InformedRewriter
from .variants import general
from .worklist import Survey, Worklist

BASE_FUEL = 1000
FUEL_AN_OP = 20
"""Patterns may fire this often for each op of the input, before they are deemed never to settle."""
_SUSPECTS = 200
"""So many of the last patterns to fire are then blamed."""
_MAX_MODELS = 8


class Progress(Protocol):
    """Which functions are as they were, for each kind of round: with facts, or without."""

    def settled(self, step: object) -> Callable[[Operation], bool]:
        """A test for those that have not changed since this was last asked."""
        ...

    def revisit(self, op: Operation, step: object) -> None: ...


class Statistics:
    rounds: int = 0
    visits: int = 0
    rewrites: int = 0
    """How often a pattern fired."""


class _Dispatch:
    """The patterns to try on an op, in the order given: those that use facts, or the others."""

    def __init__(self, patterns: Sequence[Pattern], models: Models, *, use_facts: bool) -> None:
        self._patterns, self._models, self._use_facts = patterns, models, use_facts
        self._by_outline: dict[Hashable, list[Pattern]] = {}

    def at(self, op: Operation) -> list[Pattern]:
        outline = outline_of(op)
        found = self._by_outline.get(outline)
        if found is None:
            possible = (x for x in self._patterns if x.may_match(op, self._models))
            found = [x for x in possible if bool(x.uses_facts) == self._use_facts]
            self._by_outline[outline] = found
        return found


class Canonicalizer:
    """Holds nothing of any one program, so it can be run many times."""

    def __init__(self, patterns: Iterable[Pattern], models: Models) -> None:
        """`models` are those that most programs will have. Each is matched by its editor's."""
        self._patterns = list(patterns)
        self._dispatches = lru_cache(maxsize=_MAX_MODELS)(self._dispatch)
        self._dispatches(general(models))

    def _dispatch(self, models: Models) -> list[_Dispatch]:
        return [_Dispatch(self._patterns, models, use_facts=x) for x in (False, True)]

    def run(
        self,
        editor: Editor,
        *,
        analyses: Sequence[Any] = (),
        solve: Callable[[str], Any] | None = None,
        progress: Progress | None = None,
    ) -> Statistics:
        """`solve` gives the facts of one of `analyses`, by name, about the IR as it is then."""
        run = _Run(editor, progress)
        plain, guarded = self._dispatches(general(editor.models))
        while True:
            while run.round(run.ops("plain"), plain, Rewriter(editor, run.materializer)):
                pass
            # Nothing is dead or folds now, so only the ops that a pattern may match need a visit.
            ops = list(filter(guarded.at, run.ops("guarded")))
            if not ops and not (run.is_in_function and guarded.at(editor.root)):
                return run.statistics
            if solve is None:
                fired = run.round(ops, guarded, Rewriter(editor, run.materializer))
            else:
                rewriter = InformedRewriter(editor, run.materializer, analyses, solve)
                fired = run.round(ops, guarded, rewriter, rewriter)
                # Facts may change by an edit to another function.
                if progress:
                    for op in rewriter.asked_at:
                        progress.revisit(op, "guarded")
            if not fired:
                return run.statistics


class _Run:
    survey: Survey

    def __init__(self, editor: Editor, progress: Progress | None) -> None:
        self.editor, self.models, self.progress = editor, editor.models, progress
        self.materializer = Materializer(editor)
        self.statistics = Statistics()
        self.fuel = BASE_FUEL + FUEL_AN_OP * (sum(1 for _ in walk(editor.root)) - 1)
        self._whole_at: int | None = None
        """The count of edits at which `survey` was made, if it leaves nothing out."""
        self.recent: deque[str] = deque(maxlen=_SUSPECTS)
        model = self.models.of(editor.root)
        self.is_in_function = bool(model and model.function)
        """The root is a function, whose blocks are rewritten by patterns that are tried on it."""

    def ops(self, step: str) -> Sequence[Operation]:
        count = self.editor.revision.count
        skips = self.progress.settled(step) if self.progress else None
        if self._whole_at != count:
            self.survey = Survey(self.editor.root, self.models, skips)
            self._whole_at = count if self.survey.is_whole else None
        return self.survey.ops

    def round(
        self, ops: Sequence[Operation], dispatch: _Dispatch, rewriter: Rewriter, *others: Listener
    ) -> bool:
        """Says whether anything changed."""
        editor, before = self.editor, self.editor.revision.count
        self.statistics.rounds += 1
        worklist, folder = Worklist(ops, self.models), Folder(editor, self.materializer)
        listeners = (worklist, folder, *others)
        editor.listeners += listeners
        try:
            if self.is_in_function:
                self.rewrite(editor.root, dispatch.at(editor.root), rewriter)
            self.drain(worklist, folder, dispatch, rewriter)
            while rewriter.postponed:
                batch, items = rewriter.postponed.popitem()
                batch(list(items), rewriter)
                self.drain(worklist, folder, dispatch, rewriter)
        finally:
            for listener in listeners:
                editor.listeners.remove(listener)
        return editor.revision.count != before

    def drain(
        self, worklist: Worklist, folder: Folder, dispatch: _Dispatch, rewriter: Rewriter
    ) -> None:
        editor, revision, unsafe = self.editor, self.editor.revision, self.survey.unsafe
        dead, model_of = DeadOps(self.models), self.models.of
        is_kept = self.materializer.pins.is_kept
        while (op := worklist.pop()) is not None:
            if op is editor.root:
                continue
            self.statistics.visits += 1
            if op in dead:
                editor.erase(op)
                continue
            before, model = revision.count, model_of(op)
            if model is not None and model.meaning and any(map(is_kept, op.results)):
                continue
            if model is not None and (model.meaning or model.constant or model.fold):
                folder.fold(op, model)
            if revision.count == before and not (unsafe and op in unsafe):
                self.rewrite(op, dispatch.at(op), rewriter)
            if revision.count != before and op.parent is not None:
                worklist.retry(op)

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
