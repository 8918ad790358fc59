"""Patterns that are tried on a kind of op, rather than on ops of some name."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from xdsl.ir import Operation

from ....ir.models import Models, OpModel
from ....ir.rules.patterns import Pattern, Rewriter

_Rewrite = Callable[[Operation, Rewriter], None]


class _OnKind(Pattern):
    def __init__(self, rewrite: _Rewrite, is_root: Callable[[OpModel], object]) -> None:
        self.name, self.__doc__ = rewrite.__name__, rewrite.__doc__
        self._rewrite, self._is_root = rewrite, is_root

    def roots(self, models: Models) -> Iterable[str]:
        return [name for name, model in models.ops.items() if self._is_root(model)]

    def may_match(self, op: Operation, models: Models) -> bool:
        model = models.by_name(op)
        return bool(model and self._is_root(model))

    def apply(self, op: Operation, rewriter: Rewriter) -> bool:
        revision, before = rewriter.editor.revision, rewriter.editor.revision.count
        model = rewriter.models.of(op)
        if model is not None and self._is_root(model):
            self._rewrite(op, rewriter)
        return revision.count != before


def on(is_root: Callable[[OpModel], object]) -> Callable[[_Rewrite], Pattern]:
    return lambda rewrite: _OnKind(rewrite, is_root)


on_branches = on(lambda model: model.edits and model.control and model.successors)
on_forks = on(lambda model: model.edits and model.control and model.successors not in (0, 1))
on_choices = on(lambda model: model.edits and model.control and model.successors != 1)
on_region_ops = on(lambda model: model.edits and model.control and model.resume)
on_block_owners = on(lambda model: model.function or (model.edits and model.resume))
on_parts = on(lambda model: model.part and not model.constant)
