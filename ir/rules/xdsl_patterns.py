"""xDSL's rewrite patterns as ours. Nothing is proved about them."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ..adapter.nodes import walk
from ..editor import Editor
from ..models import Models
from ..text import inherit_position, position_of
from .patterns import Pattern, Rewriter


class XdslPattern(Pattern):
    """It is named after the pattern's class, unless the pattern has a `name`."""

    def __init__(self, pattern: RewritePattern) -> None:
        self.pattern = pattern
        name = getattr(pattern, "name", None)
        self.name = name if isinstance(name, str) else type(pattern).__name__
        self.__doc__ = type(pattern).__doc__ or "An xDSL rewrite pattern."

    def roots(self, models: Models) -> None:
        return None

    def apply(self, op: Operation, rewriter: Rewriter) -> bool:
        editor, before = rewriter.editor, rewriter.editor.revision.count
        relay = _Relay(op, editor)
        self.pattern.match_and_rewrite(op, relay)
        if relay.has_done_action and editor.revision.count == before:
            # xDSL tells no listener of edits to blocks and regions.
            editor.modify(op)
        return editor.revision.count != before


class _Relay(PatternRewriter):
    """Passes on what xDSL does to the editor's listeners, and counts it in the revision."""

    def __init__(self, op: Operation, editor: Editor) -> None:
        super().__init__(op)
        self._matched, self._editor = op, editor

    def handle_operation_insertion(self, op: Operation) -> None:
        self._editor.revision.count += 1
        for inner in walk(op):
            if isinstance(inner.location, UnknownLoc) and position_of(inner) is None:
                inherit_position(inner, self._matched)
            for listener in self._editor.listeners:
                listener.inserted(inner)

    def handle_operation_modification(self, op: Operation) -> None:
        self._editor.modify(op)

    def handle_operation_replacement(
        self, op: Operation, new_results: Sequence[SSAValue | None]
    ) -> None:
        pairs = zip(op.results, new_results, strict=True)
        values = [old if new is None else new for old, new in pairs]
        for listener in self._editor.listeners:
            listener.replacing(op, values)

    def handle_operation_removal(self, op: Operation) -> None:
        self._editor.revision.count += 1
        for inner in walk(op):
            for listener in self._editor.listeners:
                listener.erased(inner)
