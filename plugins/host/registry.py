"""Everything that the plugins declare, checked and frozen."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, TypeAlias, TypeVar

from xdsl.ir import Operation

from ...dataflow import Analysis, AnalysisManager, Companion
from ...dataflow.analysis import AnalysisRef
from ...dataflow.graph import CallGraph
from ...ir.adapter.nodes import dialect_of
from ...ir.errors import KildallError, unknown_name
from ...ir.models import Dialect, LazyDialect, Models
from ...ir.models.environment import MAX_INDEX_WIDTH
from .analyses import DeclaredAnalysis
from .calling import Given, HookCall
from .dialects import Declaration, layered
from .discovery import BUILTIN, blaming, discover
from .options import Options
from .passes import ANY_ANALYSIS, Transform, pipeline
from .spelling import split_list, split_name

_Item = TypeVar("_Item")
_Check: TypeAlias = Callable[[str, Any], Any]
"""Given a plugin's name and one thing that it returned, what the registry keeps of that."""


class Registry:
    """The built-in plugin, the installed ones unless `installed` is false, and `plugins`.

    Each of `plugins` is a module, an object with hooks, a module's name or a Python file.
    """

    def __init__(
        self,
        plugins: Iterable[object] = (),
        *,
        index_width: int | None = None,
        installed: bool = True,
    ) -> None:
        if isinstance(plugins, str | os.PathLike) or not isinstance(plugins, Iterable):
            raise TypeError("Registry takes a list of plugins, as in Registry([plugin])")
        if index_width is not None and not 1 <= index_width <= MAX_INDEX_WIDTH:
            raise KildallError(f"the index width must be from 1 to {MAX_INDEX_WIDTH}")
        self._manager = discover(plugins, installed=installed)
        self.plugins = tuple(name for name, _ in self._manager.list_name_plugin())
        self._providers: dict[str, dict[str, str]] = {}
        dialects = HookCall(self._manager.hook.kildall_dialects)
        self.declarations = [Declaration(*x) for x in self._checked(dialects, _as_declared)]
        self._displaced = {x.item.name for x in dialects.removed if x.plugin == BUILTIN}
        """The built-in dialects that a wrapper has taken away or replaced."""
        self._analyses: Mapping[str, DeclaredAnalysis] = self._collect(
            "analysis", HookCall(self._manager.hook.kildall_analyses), DeclaredAnalysis
        )
        self.analyses: Mapping[str, Analysis[Any]] = MappingProxyType(
            {name: declared.plain for name, declared in self._analyses.items()}
        )
        transforms = HookCall(self._manager.hook.kildall_transforms)
        self.transforms: Mapping[str, Transform] = self._collect("pass", transforms, _as_transform)
        self._has_own_stages = any(x.plugin == BUILTIN for x in transforms.removed)
        self._spelt: dict[str, Transform] = {}
        self.models = Models(layered(self.declarations), index_width=index_width)
        self.dialects: Mapping[str, Dialect] = self.models.dialects
        self.syntax = self.models.syntax
        # The built-in rules are slow to import, so they wait until needed. Others are checked now.
        implementations = self._manager.hook.kildall_rules.get_hookimpls()
        self._has_own_rules = any(x.plugin_name != BUILTIN for x in implementations) and any(
            plugin != BUILTIN for plugin in self.providers("rule").values()
        )

    @cached_property
    def rules(self) -> Mapping[str, Any]:
        """In the order in which they are tried, which is pluggy's: the plugins' own come before
        the built-in ones, unless they are `trylast`."""
        call = HookCall(self._manager.hook.kildall_rules)
        found = dict(self._collect("rule", call, _as_rule, in_call_order=True))
        providers = self._providers["rule"]
        # Ours hold of the built-in models only.
        theirs = {x.declared.name for x in self.declarations if x.plugin != BUILTIN}
        ours = [x for x in self.declarations if x.plugin == BUILTIN and x.declared.name in theirs]
        names = {name for x in ours for name in self.models.dialects.overridden(x.declared.name)}
        for name in [x for x in found if (names or self._displaced) and providers[x] == BUILTIN]:
            if any(x in names or dialect_of(x) in self._displaced for x in found[name].named_ops):
                del found[name], providers[name]
        return MappingProxyType(found)

    def name_of(self, plugin: object) -> str | None:
        """The name under which a module or an object is loaded, if it is."""
        return self._manager.get_name(plugin)

    def providers(self, kind: str) -> Mapping[str, str]:
        """For each "analysis", "rule" or "pass", by name, the plugin that gave it."""
        if kind == "rule":
            _ = self.rules
        return MappingProxyType(self._providers[kind])

    def analysis_manager(self, module: Operation, models: Models | None = None) -> AnalysisManager:
        """A manager for `module` as it is now, which knows these analyses by name.

        `models` are those that hold within it, if they are at hand.
        """
        models = models or self.models.within(module)
        return AnalysisManager(
            module, models, self.analyses, self._providers["analysis"], _accompany
        )

    def is_built_in(self, transform: Transform) -> bool:
        """Whether a transform edits by none but Kildall's own code."""
        declared = self.transforms.get(transform.name)
        if declared is None or declared.run is not transform.run:
            return False
        runs_others = (self._has_own_rules and ANY_ANALYSIS in declared.requires) or (
            self._has_own_stages and declared.is_pipeline
        )
        return self._providers["pass"][transform.name] == BUILTIN and not runs_others

    def transform(self, spelling: str) -> Transform:
        """The transform that `name` or `name{key=1}` means. A list of them is a pipeline."""
        if spelling not in self._spelt:
            parts = split_list(spelling)
            found = [*map(self._one_transform, parts)]
            self._spelt[spelling] = found[0] if len(found) == 1 else pipeline(spelling, found)
        return self._spelt[spelling]

    def _one_transform(self, spelling: str) -> Transform:
        name, text = split_name(spelling)
        values, declared = self.options("pass", name).read(text), self.transforms[name]
        return replace(declared, options={**declared.options, **values}) if values else declared

    def analysis(self, spelling: str) -> Analysis[Any]:
        """The analysis that `name` or `name{key=1}` means."""
        name, text = split_name(spelling)
        return _named("analysis", name, self._analyses).with_options(text)

    def configured(self, wanted: AnalysisRef) -> AnalysisRef:
        """The analysis object that `name{key=1}` means. Any other reference is left as it is."""
        has_options = isinstance(wanted, str) and ("{" in wanted or "}" in wanted)
        return self.analysis(str(wanted)) if has_options else wanted

    def options(self, kind: str, name: str) -> Options:
        """Those of the "analysis" or the "pass" called `name`."""
        if kind == "analysis":
            return _named(kind, name, self._analyses).options
        found = _named(kind, name, self.transforms)
        return Options(f"pass '{name}'", found.run, found.options, keyword_only=True)

    def summary(self, kind: str, name: str) -> str:
        """The line that describes the "analysis" or the "pass" called `name`."""
        if kind == "analysis":
            return inspect.cleandoc(self._analyses[name].kind.__doc__ or "").partition("\n")[0]
        return self.transforms[name].summary

    def _checked(
        self, call: HookCall, check: _Check, *, in_call_order: bool = False
    ) -> list[Given]:
        """By default in the order of the plugins."""
        checked: list[Given] = []
        for plugin, item in call.given:
            with blaming(plugin):
                checked.append(Given(plugin, check(plugin, item)))
        return checked if in_call_order else sorted(checked, key=self._rank)

    def _rank(self, given: Given) -> int:
        return self.plugins.index(given.plugin)

    def _collect(
        self, kind: str, call: HookCall, check: _Check, *, in_call_order: bool = False
    ) -> Mapping[str, Any]:
        checked = self._checked(call, check, in_call_order=in_call_order)
        providers: dict[str, str] = {}
        for plugin, item in sorted(checked, key=self._rank):
            if item.name in providers:
                taken = f"the {kind} '{item.name}' is taken by plugin '{providers[item.name]}'"
                raise KildallError(f"plugin '{plugin}': {taken}")
            providers[item.name] = plugin
        self._providers[kind] = providers
        return MappingProxyType({item.name: item for _, item in checked})


_default: dict[None, Registry] = {}


def default_registry() -> Registry:
    # Unlike `functools.cache`, this gives racing threads the same one.
    return _default.get(None) or _default.setdefault(None, Registry())


def _accompany(analysis: Any, calls: CallGraph) -> Companion:
    # Few analyses go through memory, and the others need not wait for this import.
    from ...lattices.analyses.following import companion_of

    return companion_of(analysis, calls)


def _named(kind: str, name: str, known: Mapping[str, _Item]) -> _Item:
    if name not in known:
        raise unknown_name(kind, name, known)
    return known[name]


def _expect(item: Any, kind: type) -> Any:
    if not isinstance(item, kind):
        raise KildallError(f"expected {kind.__name__} objects, but got {item!r}")
    return item


def _as_declared(_: str, item: Any) -> Dialect | LazyDialect:
    return item if isinstance(item, LazyDialect) else _expect(item, Dialect)


def _as_transform(_: str, item: Any) -> Transform:
    return _expect(item, Transform)


def _as_rule(_: str, item: Any) -> Any:
    from ...ir.rules.patterns import Pattern

    if isinstance(item, Pattern):
        return item
    from xdsl.pattern_rewriter import RewritePattern

    from ...ir.rules.xdsl_patterns import XdslPattern

    return XdslPattern(item) if isinstance(item, RewritePattern) else _expect(item, Pattern)
