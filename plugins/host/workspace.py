"""The workspace in which transforms run: an editor, and facts that are always fresh."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from xdsl.ir import Operation

from ...dataflow import Analysis, AnalysisManager, Facts, OpFacts, PointFacts, ValueFacts
from ...dataflow.analysis import Results_co, Solves, name_of
from ...dataflow.graph import FlowGraph
from ...dataflow.manager import among
from ...ir.editor import Editor
from ...ir.errors import KildallError, describe_exception
from ...ir.imprint import Imprint
from ...ir.models import Models
from ...ir.revision import Changes
from .passes import ANY_ANALYSIS, Transform

if TYPE_CHECKING:
    from ...ir.purity import Purity
    from .registry import Registry

SparseName: TypeAlias = Literal["constant", "range", "known-bits", "liveness"]
DenseName: TypeAlias = Literal["live-values", "memory"]
"""Those of the built-in analyses, so that a type checker knows what their results answer."""


class Workspace:
    """One module being transformed. Facts are solved when asked for, and then again only as far
    as edits have reached.

    Only Kildall's own code is trusted to edit through the editor. Whenever control comes back
    from any other, the IR is compared with its imprint.
    """

    def __init__(self, module: Operation, registry: Registry) -> None:
        self.module = module
        self.registry = registry
        self.editor = Editor(module, registry.models)
        self.watch: Callable[[str], AbstractContextManager[object]] = nullcontext
        """Given a transform's name, a context in which to run it. Pipelines are not watched."""
        self.reclaim: Callable[[], object] = lambda: None
        """Called when stale facts have been dropped, which leaves much cyclic garbage."""
        self._analyses: AnalysisManager | None = None
        self._running: list[Transform] = []
        self._imprint: tuple[Imprint, int] | None = None
        """With the count of edits at the time."""
        self._changes: Changes | None = None
        """Where the IR differs from that of `_analyses`, besides what the editor's journal says.
        None is anywhere."""
        self._settled: dict[object, dict[FlowGraph, Sequence[object]]] = {}
        self._edits: dict[object, Changes] = {}
        """For each transform that asks, the changes since it last did."""

    @property
    def models(self) -> Models:
        return self.editor.models

    @overload
    def facts(self, analysis: type[Solves[Results_co]]) -> Results_co: ...
    @overload
    def facts(self, analysis: Solves[Results_co]) -> Results_co: ...
    @overload
    def facts(self, analysis: SparseName) -> ValueFacts[Any]: ...
    @overload
    def facts(self, analysis: DenseName) -> PointFacts[Any]: ...
    @overload
    def facts(self, analysis: Literal["purity"]) -> OpFacts[Purity]: ...
    @overload
    def facts(self, analysis: str) -> Any: ...
    def facts(self, analysis: Any) -> Any:
        """The results of an analysis that the running transform requires."""
        allowed = self._running[-1].requires if self._running else [ANY_ANALYSIS]
        analysis, *allowed = map(self.registry.configured, (analysis, *allowed))
        required = among(analysis, allowed)
        if required is None and ANY_ANALYSIS not in allowed:
            raise LookupError(f"it reads '{name_of(analysis)}', which is not in its `requires`")
        if isinstance(required, Analysis) and not isinstance(analysis, Analysis):
            analysis = required
        with self._called():
            return self._manager().facts(analysis)

    def _manager(self) -> AnalysisManager:
        if self._analyses is None or self._analyses.is_stale:
            self._note(self.editor.journal.take())
            if self._analyses is None or self._changes is None:
                self._drop_facts()
                self._analyses = self.registry.analysis_manager(self.module, self.models)
                self._analyses.is_resumable = True
            else:
                self._analyses = self._analyses.after(self._changes, self.models)
                kept = self._analyses.calls.graphs
                for key, seen in self._settled.items():
                    self._settled[key] = {graph: seen[graph] for graph in kept if graph in seen}
                self.reclaim()
            self._changes = Changes(set(), set())
        return self._analyses

    def unsettled(self, *facts: Facts[Any], step: object = None) -> list[FlowGraph]:
        """The graphs that the running transform has not yet been given with just these facts.

        A transform that finds nothing to do in a function need not look at it again until it, or
        its facts, change. One that asks at several points names each as a `step`.
        """
        seen, found = self._settled.setdefault(self._key(step), {}), list[FlowGraph]()
        for graph in facts[0].calls.graphs:
            parts = [each.parts[graph] for each in facts]
            if seen.get(graph) != parts:
                seen[graph] = parts
                found.append(graph)
        return found

    def unsettle(self, step: object = None) -> None:
        """Have `unsettled` give the running transform every graph next time."""
        self._settled.pop(self._key(step), None)

    def edited(self, step: object = None) -> set[Operation] | None:
        """The ops in which something has changed since the running transform last asked, or None
        if that may be any. Unlike `unsettled`, it solves nothing."""
        self._note(self.editor.journal.take())
        key = self._key(step)
        changes, self._edits[key] = self._edits.get(key), Changes(set(), set())
        return None if changes is None else changes.holders()

    def revisit(self, op: Operation, step: object = None) -> None:
        """Have `edited` count `op` as changed, next time."""
        if (changes := self._edits.get(self._key(step))) is not None:
            changes.places.add(op.parent)

    def _key(self, step: object) -> object:
        running = self._running[-1] if self._running else None
        return running and (running.run, repr(running.options)), step

    def _note(self, changes: Changes | None) -> None:
        if changes is None:
            self._changes = None
            self._edits.clear()
            return
        for each in (self._changes, *self._edits.values()):
            if each is not None:
                each.update(changes)

    def _drop_facts(self) -> None:
        self._changes = None
        if self._analyses is not None:
            self._analyses = None
            self._settled.clear()
            self.reclaim()

    def _hand_over(self) -> None:
        """Control passes to code that may edit the IR in any way."""
        count = self.editor.revision.count
        self._note(self.editor.journal.take())
        if not self._running and (self._analyses is None or self._analyses.is_stale):
            self._drop_facts()
            self._imprint = None
        elif self._imprint is None:
            self._imprint = Imprint(self.module, self.registry.models), count
        elif self._imprint[1] != count:
            self._imprint[0].update()
            self._imprint = self._imprint[0], count

    def _take_back(self) -> None:
        revision, changes = self.editor.revision, None
        if self._imprint is not None:
            imprint, count = self._imprint
            changes = imprint.update()
            if changes is not None and not changes.places and count == revision.count:
                return
            revision.count += count == revision.count
            self._imprint = imprint, revision.count
        self.editor.journal.take()
        self._note(changes)
        self.editor.resurvey(changes)

    @contextmanager
    def _called(self) -> Iterator[None]:
        """Around all that the workspace does for its caller."""
        is_foreign = not (self._running and self.registry.is_built_in(self._running[-1]))
        if is_foreign:
            self._take_back()
        try:
            yield
        finally:
            if is_foreign:
                self._hand_over()

    @contextmanager
    def _calling(self, transform: Transform) -> Iterator[None]:
        is_foreign = not self.registry.is_built_in(transform)
        self._running.append(transform)
        if is_foreign:
            self._hand_over()
        try:
            yield
        finally:
            if is_foreign:
                self._take_back()
            self._running.pop()
            if self._analyses is not None:
                self._analyses.restore_names()

    def _may_hide(self, transform: Transform) -> bool:
        """A plugin's pass, and whoever watches the passes of a pipeline, sees the whole IR."""
        is_watched = transform.is_pipeline and self.watch is not nullcontext
        return not is_watched and self.registry.is_built_in(transform)

    @contextmanager
    def _without_debug_ops(self, transform: Transform) -> Iterator[None]:
        debug, outer = self.editor.debug, self._running[-2:-1]
        if debug.is_holding or not self._may_hide(transform) or any(map(self._may_hide, outer)):
            yield
            return
        count = self.editor.revision.count
        if debug.take_out(self.module, self.models):
            self._imprint = None
            self._note(None)
            self._drop_facts()
        try:
            yield
        finally:
            if debug.is_holding:
                debug.put_back(is_edited=self.editor.revision.count != count)
                self._note(None)
                self._drop_facts()

    def run(self, wanted: Transform | str) -> bool:
        """Run a transform, and say whether it changed anything."""
        transform = self.registry.transform(wanted) if isinstance(wanted, str) else wanted
        with self._called():
            before = self.editor.revision.count
            watching = nullcontext() if transform.is_pipeline else self.watch(transform.name)
            with watching, self._calling(transform), self._without_debug_ops(transform):
                self._run_blamed(transform)
            return self.editor.revision.count != before

    def _run_blamed(self, transform: Transform) -> None:
        try:
            transform.run(self, **transform.options)
        except (KildallError, MemoryError):
            raise
        except Exception as error:
            if transform.is_pipeline:
                raise
            plugin = self.registry.providers("pass").get(transform.name, transform.run.__module__)
            culprit = f"pass '{transform.name}' of plugin '{plugin}'"
            raise KildallError(f"{culprit} failed: {describe_exception(error)}") from error
