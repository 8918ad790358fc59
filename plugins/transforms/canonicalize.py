"""The transform that runs every plugin's rules."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from xdsl.ir import Operation

from ...dataflow import SparseForward
from ..host.packages import load_packages
from ..host.passes import ANY_ANALYSIS, transform
from ..host.workspace import Workspace
from .unsettled import settled_functions

if TYPE_CHECKING:
    from ...ir.rules.driver import Canonicalizer
    from ..host.registry import Registry

_canonicalizers: WeakKeyDictionary[Registry, Canonicalizer] = WeakKeyDictionary()


class _Progress:
    def __init__(self, work: Workspace) -> None:
        self._work, self.revisit = work, work.revisit

    def settled(self, step: object) -> Callable[[Operation], bool]:
        return settled_functions(self._work, step)


@transform("canonicalize", requires=[ANY_ANALYSIS])
def canonicalize(work: Workspace) -> None:
    """Fold, erase dead ops, and apply rules and structural rewrites, to a fixed point."""
    # The rule language is slow to import, and most other passes do without it.
    load_packages("ir.rules")
    from ...ir.rules.driver import Canonicalizer

    registry = work.registry
    if registry not in _canonicalizers:
        _canonicalizers[registry] = Canonicalizer(registry.rules.values(), registry.models)
    analyses = [each for each in registry.analyses.values() if isinstance(each, SparseForward)]
    # A plugin's pattern may look at anything.
    progress = _Progress(work) if registry.is_built_in(canonicalize) else None
    _canonicalizers[registry].run(
        work.editor, analyses=analyses, solve=work.facts, progress=progress
    )
