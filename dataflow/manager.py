"""The analysis manager: each analysis of one state of the IR, solved once and kept."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from xdsl.ir import Operation

from ..ir.adapter.nodes import op_name
from ..ir.dominance import reverse_postorder
from ..ir.errors import KildallError, describe_exception, unknown_name
from ..ir.models import Models
from ..ir.revision import revision_of
from ..ir.text import position_of
from .analysis import Analysis, AnalysisRef, name_of
from .fixpoint.worklist import AnalysisError, Propagation
from .graph.flow import FlowGraph
from .graph.indexing import index
from .graph.pi_nodes import bound_counters, insert_pi_nodes, is_refinable
from .results import Facts, Reachability, StaleFacts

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
    ) -> None:
        """`analyses` are those known by name, and `plugins` names the plugin that gave each."""
        self.root = root
        self.models = models
        self.revision = revision_of(root)
        self.count = self.revision.count
        """The edits that had been made to the IR that is solved."""
        self._registered = analyses
        self._named = dict(analyses)
        self._defaults: dict[type, Analysis[Any]] = {}
        self._plugins = plugins or {}
        self._solved: dict[int, tuple[Facts[Any], list[Analysis[Any]]]] = {}
        """By an analysis's `id`, its facts, and the `_closure` that they were solved from."""
        self._running: dict[int, Propagation] = {}
        self._readers: list[Analysis[Any]] = []
        """The analyses whose own code is running."""
        self._links: dict[Hashable, tuple[Analysis[Any], object, object]] = {}
        """What `_link` has found, with the objects whose `id`s are the key."""
        self._refined: dict[tuple[bool, bool], FlowGraph] = {}

    @property
    def is_stale(self) -> bool:
        return self.count != self.revision.count

    @cached_property
    def graph(self) -> FlowGraph:
        return index(self.root, self.models)

    def refined_graph(self, pi_nodes: bool, counters: bool) -> FlowGraph:
        if not (pi_nodes or counters) or not is_refinable(self.graph):
            return self.graph
        key = pi_nodes, counters
        if key not in self._refined:
            graph = self._refined[key] = index(self.root, self.models)
            if counters:
                bound_counters(graph)
            if pi_nodes:
                insert_pi_nodes(graph)
            graph.number_steps()
        return self._refined[key]

    def facts(self, wanted: AnalysisRef) -> Any:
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
            by_id.update((id(other), other) for other in found)
            return list(map(id, found))

        return [by_id[key] for key in reverse_postorder([id(analysis)], requirements)]

    def _solve_together(self, analyses: list[Analysis[Any]]) -> None:
        runs: list[Propagation] = []
        for analysis in analyses:
            with self.blaming(analysis):
                run = analysis.propagation(self)
                if run is None:
                    self._keep(analysis, analysis.solve(self))
                else:
                    runs.append(run)
        self._running.update((id(run.analysis), run) for run in runs)
        try:
            self._each(runs, lambda run: run.start())
            while True:
                while any(run.is_busy for run in runs):
                    self._each(runs, Propagation.drain)
                self._each(runs, lambda run: any(r.is_busy for r in runs) or run.settle())
                if not any(run.is_busy for run in runs):
                    break
            self._each(runs, lambda run: run.narrow())
        finally:
            for run in runs:
                del self._running[id(run.analysis)]
        for run in runs:
            self._keep(run.analysis, run.results())

    def _keep(self, analysis: Analysis[Any], facts: Facts[Any]) -> None:
        self._solved[id(analysis)] = facts, self._closure(analysis)

    def _each(self, runs: list[Propagation], action: Callable[[Propagation], object]) -> None:
        for run in runs:
            with self.blaming(run):
                action(run)

    def reachability(self) -> Reachability:
        return self._facts(self._resolve(REACHABILITY)).reachability

    def permitted_edges(self, analysis: Analysis[Any], count: int) -> bytes:
        """By edge number, whether an analysis may open the edge."""
        known = b"" if analysis.name == REACHABILITY else bytes(self.reachability().open)
        return known.ljust(count, b"\1")

    def _link(self, wanted: AnalysisRef, reader: Analysis[Any]) -> Analysis[Any]:
        """The analysis that `reader` means by `wanted`."""
        key = id(reader), wanted if isinstance(wanted, str) else id(wanted)
        if key not in self._links:
            name = name_of(wanted)
            found = None if wanted is reader else among(wanted, reader.requires)
            if found is None and name == reader.name:
                found = reader
            elif found is None and name != REACHABILITY:
                raise LookupError(f"it reads '{name}', which is not in its `requires`")
            self._links[key] = self._resolve(found or name), reader, wanted
        return self._links[key][0]

    def propagation(self, wanted: AnalysisRef, reader: Analysis[Any]) -> Propagation | None:
        """The run of an analysis that is being solved now, if it is."""
        return self._running.get(id(self._link(wanted, reader)))

    def required(self, wanted: AnalysisRef, reader: Analysis[Any]) -> Facts[Any]:
        analysis = self._link(wanted, reader)
        if id(analysis) not in self._solved:
            raise LookupError(
                f"'{analysis.name}' is solved together with it, so read it by `site.fact`"
            )
        return self._solved[id(analysis)][0]

    def describe(self, analysis: Analysis[Any]) -> str:
        plugin = self._plugins.get(analysis.name, type(analysis).__module__)
        return f"analysis '{analysis.name}' of plugin '{plugin}'"

    @contextmanager
    def blaming(self, culprit: Analysis[Any] | Propagation) -> Iterator[None]:
        """Turn what an analysis raises into an error that names it and the op that it was at."""
        self._readers.append(culprit.analysis if isinstance(culprit, Propagation) else culprit)
        try:
            yield
        except (KildallError, MemoryError):
            raise
        except Exception as error:
            analysis, op = culprit, self.root
            if isinstance(analysis, Propagation):
                analysis, op = analysis.analysis, analysis.graph.op_at(analysis.step)
            message = (
                f"{self.describe(analysis)} failed at '{op_name(op)}': {describe_exception(error)}"
            )
            raise AnalysisError(message, position_of(op)) from error
        finally:
            self._readers.pop()
