"""The analysis manager: each analysis of one state of the IR, solved once and kept."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from operator import is_
from typing import TYPE_CHECKING, Any, NoReturn, overload

from xdsl.ir import Operation

from ..ir.adapter.nodes import op_name
from ..ir.dominance import reverse_postorder
from ..ir.errors import KildallError, describe_exception, unknown_name
from ..ir.models import Models
from ..ir.revision import Changes, revision_of
from ..ir.text import position_of
from .analysis import Analysis, AnalysisRef, Results_co, Solves, name_of
from .graph.calls import CallGraph
from .graph.flow import FlowGraph
from .propagation import AnalysisError
from .results import Facts, FunctionFacts, StaleFacts
from .run import Run
from .solving import Solving

if TYPE_CHECKING:
    from .sparse.companion import Companion

REACHABILITY = "constant"
"""The analysis that every other one takes its dead code from."""


def among(wanted: AnalysisRef, required: Iterable[AnalysisRef]) -> AnalysisRef | None:
    """The requirement that `wanted` stands for: itself, or else the only one of its name."""
    namesakes = [each for each in required if name_of(each) == name_of(wanted)]
    if any(each is wanted for each in namesakes):
        return wanted
    if len(set(map(id, namesakes))) > 1 and any(isinstance(x, Analysis) for x in namesakes):
        raise LookupError(f"it requires several analyses named '{name_of(wanted)}'; pass the one")
    return namesakes[0] if namesakes else None


class AnalysisManager:
    """Results are kept for each analysis object, since two of one name may differ in their
    parameters. A name, or a class, means the last object of that name that was asked for."""

    def __init__(
        self,
        root: Operation,
        models: Models,
        analyses: Mapping[str, Analysis[Any]],
        plugins: Mapping[str, str] | None = None,
        accompany: Callable[[Any, CallGraph], Companion] | None = None,
    ) -> None:
        """`analyses` are those known by name, and `plugins` names the plugin that gave each.
        `accompany` makes the companion of an analysis that goes `through_memory`."""
        self.root = root
        self.models = models
        self.revision = revision_of(root)
        self.count = self.revision.count
        """The edits that had been made to the IR that is solved."""
        self.is_resumable = False
        """Whether to record what `after` needs, which costs time and memory."""
        self._registered = analyses
        self._named = dict(analyses)
        self._defaults: dict[type, Analysis[Any]] = {}
        self._plugins = plugins or {}
        self._accompany = accompany
        self._companions: dict[int, Companion] = {}
        self._former: Mapping[int, Companion] = {}
        """Those of earlier states of the IR."""
        self._solved: dict[int, tuple[Facts[Any], list[Analysis[Any]]]] = {}
        """By an analysis's `id`, its facts, and the `_closure` that they were solved from."""
        self._readers: list[Analysis[Any]] = []
        """The analyses whose own code is running."""
        self._links: dict[Hashable, tuple[Analysis[Any], object, object]] = {}
        """What `link` has found, with the objects whose `id`s are the key."""
        self._kept: dict[str, tuple[Sequence[Analysis[Any]], dict[FlowGraph, Any]]] = {}

    @property
    def is_stale(self) -> bool:
        return self.count != self.revision.count

    @cached_property
    def calls(self) -> CallGraph:
        return CallGraph(self.root, self.models)

    def after(self, changes: Changes | None, models: Models) -> AnalysisManager:
        """The manager for the IR as it is now, which solves again only what `changes` reach."""
        manager = AnalysisManager(
            self.root, models, self._registered, self._plugins, self._accompany
        )
        manager._former = {**self._former, **self._companions}
        manager._defaults, manager.is_resumable = self._defaults, True
        if "calls" in vars(self) and changes is not None:
            graphs = vars(manager).setdefault("calls", self.calls.after(changes, models)).graphs
            for name, (analyses, kept) in self._kept.items():
                manager._kept[name] = analyses, {x: kept[x] for x in graphs if x in kept}
        return manager

    def kept(self, *analyses: Analysis[Any]) -> dict[FlowGraph, Any]:
        """Where an analysis may keep something for each function, until that function is edited."""
        owners, kept = self._kept.get(analyses[0].name, ((), {}))
        if len(owners) != len(analyses) or not all(map(is_, owners, analyses)):
            _, kept = self._kept[analyses[0].name] = analyses, {}
        return kept

    @overload
    def facts(self, wanted: type[Solves[Results_co]]) -> Results_co: ...
    @overload
    def facts(self, wanted: Solves[Results_co]) -> Results_co: ...
    @overload
    def facts(self, wanted: str) -> Any: ...
    def facts(self, wanted: Any) -> Any:
        """The results of an analysis, given as an object, a class or a name."""
        if self._readers and not isinstance(wanted, Analysis):
            wanted = among(wanted, self._readers[-1].requires) or wanted
        analysis = self._resolve(wanted)
        if not self._readers:
            self._rename({analysis.name: analysis})
        return self._facts(analysis)

    def restore_names(self) -> None:
        """Let each name that a plugin has given mean that plugin's analysis again."""
        self._rename(self._registered)

    def _rename(self, names: Mapping[str, Analysis[Any]]) -> None:
        if all(self._named.get(name) is analysis for name, analysis in names.items()):
            return
        self._named.update(names)
        self._links.clear()
        self._solved = {
            key: (facts, closure)
            for key, (facts, closure) in self._solved.items()
            if list(map(id, closure)) == list(map(id, self._closure(closure[0])))
        }

    def _facts(self, analysis: Analysis[Any]) -> Any:
        if id(analysis) not in self._solved:
            if self.is_stale:
                raise StaleFacts("the IR has changed since this analysis manager was made")
            needed = self._closure(analysis)
            group = [x for x in needed if any(y is analysis for y in self._closure(x))]
            for other in reversed(needed):
                if all(other is not member for member in group):
                    self._facts(other)
            self._solve_together(group)
        return self._solved[id(analysis)][0]

    def _resolve(self, wanted: AnalysisRef) -> Analysis[Any]:
        if isinstance(wanted, str):
            if wanted not in self._named:
                raise unknown_name("analysis", wanted, self._named)
            return self._named[wanted]
        if not isinstance(name := getattr(wanted, "name", None), str):
            raise KildallError(f"{wanted!r} is not an analysis with a name")
        if isinstance(wanted, type):
            if type(self._named.get(name)) is wanted:
                return self._named[name]
            if wanted not in self._defaults:
                self._defaults[wanted] = wanted()
            wanted = self._defaults[wanted]
        self._named.setdefault(name, wanted)
        return wanted

    def _closure(self, analysis: Analysis[Any]) -> list[Analysis[Any]]:
        """`analysis` and all that it requires, directly or not, or takes its dead code from."""
        by_id = {id(analysis): analysis}

        def requirements(key: int) -> list[int]:
            implied = () if by_id[key].name == REACHABILITY else (REACHABILITY,)
            found = [self._resolve(other) for other in (*by_id[key].requires, *implied)]
            found += filter(None, [self.companion(by_id[key])])
            by_id.update((id(other), other) for other in found)
            return list(map(id, found))

        return [by_id[key] for key in reverse_postorder([id(analysis)], requirements)]

    def companion(self, analysis: Analysis[Any]) -> Companion | None:
        """The dense analysis that keeps what memory holds, for one that goes `through_memory`."""
        if not getattr(analysis, "through_memory", False):
            return None
        if (key := id(analysis)) not in self._companions:
            if self._accompany is None or not hasattr(analysis, "stored"):
                needs = "a sparse analysis, and a manager that a registry has made"
                raise KildallError(f"{self.describe(analysis)}: `through_memory` needs {needs}")
            made, former = self._accompany(analysis, self.calls), self._former.get(key)
            # What was solved before is kept only for the very same analyses.
            self._companions[key] = former if former and former.is_local and made.is_local else made
        return self._companions[key]

    def _solve_together(self, analyses: list[Analysis[Any]]) -> None:
        runs: list[Run] = []
        for analysis in analyses:
            self._readers.append(analysis)
            try:
                if run := analysis.begin(self):
                    runs.append(run)
                else:
                    self._keep(analysis.solve(self), analysis)
            except Exception as error:
                self.blame(analysis, self.root, error)
            finally:
                self._readers.pop()
        if runs:
            wanted = (self._resolve(other) for run in runs for other in run.analysis.requires)
            required = [self._solved[id(x)][0] for x in wanted if id(x) in self._solved]
            self._readers.append(runs[0].analysis)
            try:
                for facts in Solving(self, runs, required).solve():
                    self._keep(facts, facts.analysis)
            except Exception as error:
                self.blame(runs[0].analysis, self.root, error)
            finally:
                self._readers.pop()

    def _keep(self, facts: Facts[Any], analysis: Analysis[Any]) -> None:
        self._solved[id(analysis)] = facts, self._closure(analysis)

    def reachability(self) -> Facts[Any]:
        """The results that say which code can run."""
        return self._facts(self._resolve(REACHABILITY))

    def reached(self, reader: Analysis[Any]) -> Mapping[FlowGraph, FunctionFacts]:
        return {} if reader.name == REACHABILITY else self.reachability().parts

    def link(self, wanted: AnalysisRef, reader: Analysis[Any]) -> Analysis[Any]:
        """The analysis that `reader` means by `wanted`."""
        key = id(reader), wanted if isinstance(wanted, str) else id(wanted)
        if key not in self._links:
            name = name_of(wanted)
            found = None if wanted is reader else among(wanted, reader.requires)
            if found is None and (companion := self._companions.get(id(reader))):
                found = among(wanted, (companion, *companion.requires))
            if found is None and name == reader.name:
                found = reader
            elif found is None and name != REACHABILITY:
                raise LookupError(f"it reads '{name}', which is not in its `requires`")
            self._links[key] = self._resolve(found or name), reader, wanted
        return self._links[key][0]

    def required(self, wanted: AnalysisRef, reader: Analysis[Any]) -> Facts[Any]:
        analysis = self.link(wanted, reader)
        if id(analysis) not in self._solved:
            how = "`site.fact` or `site.state`"
            raise LookupError(f"'{analysis.name}' is solved together with it, so read it by {how}")
        return self._solved[id(analysis)][0]

    def describe(self, analysis: Analysis[Any]) -> str:
        analysis = next((x.owner for x in self._companions.values() if x is analysis), analysis)
        plugin = self._plugins.get(analysis.name, type(analysis).__module__)
        return f"analysis '{analysis.name}' of plugin '{plugin}'"

    def blame(self, analysis: Analysis[Any], op: Operation, error: Exception) -> NoReturn:
        """Turn what an analysis raises into an error that names it and the op that it was at."""
        if isinstance(error, KildallError | MemoryError):
            raise error
        fault = f"failed at '{op_name(op)}': {describe_exception(error)}"
        raise AnalysisError(f"{self.describe(analysis)} {fault}", position_of(op)) from error
