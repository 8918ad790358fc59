"""A finished analysis, opened again in one context so that its functions can be asked."""

from __future__ import annotations

import copy
from collections import ChainMap
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from .analysis import Analysis, AnalysisRef
from .contexts import Context
from .manager import AnalysisManager
from .propagation import Propagation
from .results import Facts


def solved_with(facts: Facts[Any]) -> list[Facts[Any]]:
    """The results of the analyses that share its frames, its own first."""
    manager, found = facts.manager, [facts]
    needs: dict[int, list[Facts[Any]]] = {}
    for each in found:
        analysis = each.analysis
        wanted = filter(None, (*analysis.requires, manager.companion(analysis)))
        needs[id(each)] = [manager.required(other, analysis) for other in wanted]
        found += [x for x in dict.fromkeys(needs[id(each)]) if x not in found]
    group = [facts]
    for each in group:
        group += [x for x in found if each in needs[id(x)] and x not in group]
    return group


class _Manager:
    """One whose results, for one function, are those in `parts`."""

    def __init__(self, manager: AnalysisManager) -> None:
        self._manager = manager
        self.parts: Mapping[Facts[Any], Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._manager, name)

    def required(self, wanted: AnalysisRef, reader: Analysis[Any]) -> Facts[Any]:
        facts = self._manager.required(wanted, reader)
        if facts not in self.parts:
            return facts
        view, part = copy.copy(facts), self.parts[facts]
        view.parts = ChainMap({part.graph.plain: part}, facts.parts)  # pyright: ignore
        return view


class Reopened:
    def __init__(self, facts: Facts[Any]) -> None:
        self.facts, self.group = facts, solved_with(facts)
        self.run: Any = facts.analysis.begin(facts.manager)
        self._manager = self.run.manager = _Manager(facts.manager)
        self._frames: dict[object, Propagation] = {}

    @cached_property
    def _positions(self) -> dict[Context[Any], int]:
        return {context: at for at, context in enumerate(self.facts.all_contexts)}

    def within(self, context: Context[Any]) -> Any:
        """The frame of a context, in which what is solved with it has that context's facts."""
        parts = {self.facts: context.facts}
        if any(each.analysis.context for each in self.group):
            parts = {x: x.all_contexts[self._positions[context]].facts for x in self.group}
        return self.at(context.facts, parts)

    def at(self, part: Any, others: Mapping[Facts[Any], Any] = {}) -> Any:
        """The frame that holds `part`. `others` has parts to read in place of the joined ones."""
        if part not in self._frames:
            self._frames[part] = self.run.reopen(part)
        self.run.frame, self._manager.parts = self._frames[part], others
        return self.run.frame
