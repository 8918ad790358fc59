"""Everything that the plugins declare, checked and frozen."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

from xdsl.ir import Operation

from ...dataflow import Analysis, AnalysisManager, Lattice
from ...dataflow.analysis import AnalysisRef
from ...ir.errors import KildallError, unknown_name
from ...ir.models import Dialect, LazyDialect, Models
from ...ir.models.environment import MAX_INDEX_WIDTH
from .dialects import Declaration, layered
from .discovery import BUILTIN, blaming, discover
from .passes import ANY_ANALYSIS, Transform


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
        self.declarations = [Declaration(*x) for x in self._given("dialects", _as_declared)]
        self.analyses: Mapping[str, Analysis[Any]] = self._collect(
            "analysis", "analyses", _as_analysis
        )
        self.transforms: Mapping[str, Transform] = self._collect(
            "pass", "transforms", _as_transform
        )
        self.models = Models(layered(self.declarations), index_width=index_width)
        self.dialects: Mapping[str, Dialect] = self.models.dialects
        self.syntax = self.models.syntax
        # The built-in rules are slow to import, so they wait until needed. Others are checked now.
        self._has_own_rules = any(x.plugin_name != BUILTIN for x in self._implementations("rules"))
        if self._has_own_rules:
            _ = self.rules

    @cached_property
    def rules(self) -> Mapping[str, Any]:
        """In the order in which they are tried: the plugins' own come before the built-in ones."""
        found = dict(self._collect("rule", "rules", _as_rule))
        providers = self._providers["rule"]
        # Ours hold of the built-in models only.
        theirs = {x.declared.name for x in self.declarations if x.plugin != BUILTIN}
        ours = [x for x in self.declarations if x.plugin == BUILTIN and x.declared.name in theirs]
        names = {name for x in ours for name in self.models.dialects.overridden(x.declared.name)}
        for name in [x for x in found if names and providers[x] == BUILTIN]:
            if not names.isdisjoint(found[name].named_ops):
                del found[name], providers[name]
        return MappingProxyType(
            dict(sorted(found.items(), key=lambda x: providers[x[0]] == BUILTIN))
        )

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
        return AnalysisManager(module, models, self.analyses, self._providers["analysis"])

    def is_built_in(self, transform: Transform) -> bool:
        """Whether a transform edits by none but Kildall's own code."""
        if self.transforms.get(transform.name) is not transform:
            return False
        runs_others_rules = self._has_own_rules and ANY_ANALYSIS in transform.requires
        return self._providers["pass"][transform.name] == BUILTIN and not runs_others_rules

    def transform(self, name: str) -> Transform:
        if name not in self.transforms:
            raise unknown_name("pass", name, self.transforms)
        return self.transforms[name]

    def configured(self, wanted: AnalysisRef) -> AnalysisRef:
        """The analysis object that `name{key=1}` means. Any other reference is left as it is."""
        return wanted

    def _implementations(self, hook: str) -> list[Any]:
        return getattr(self._manager.hook, f"kildall_{hook}").get_hookimpls()

    def _given(self, hook: str, check: Callable[[Any], Any]) -> Iterator[tuple[str, Any]]:
        """All that the plugins return from a hook, each with its plugin's name."""
        for implementation in self._implementations(hook):
            with blaming(implementation.plugin_name):
                declared = implementation.function() or ()
                if not isinstance(declared, Iterable):
                    raise KildallError(f"kildall_{hook} must return a list")
                items = [*map(check, declared)]
            yield from ((implementation.plugin_name, item) for item in items)

    def _collect(self, kind: str, hook: str, check: Callable[[Any], Any]) -> Mapping[str, Any]:
        found: dict[str, Any] = {}
        providers: dict[str, str] = {}
        for plugin, item in self._given(hook, check):
            if item.name in found:
                taken = f"the {kind} '{item.name}' is taken by plugin '{providers[item.name]}'"
                raise KildallError(f"plugin '{plugin}': {taken}")
            found[item.name], providers[item.name] = item, plugin
        self._providers[kind] = providers
        return MappingProxyType(found)


_default: dict[None, Registry] = {}


def default_registry() -> Registry:
    # Unlike `functools.cache`, this gives racing threads the same one.
    return _default.get(None) or _default.setdefault(None, Registry())


def _expect(item: Any, kind: type) -> Any:
    if not isinstance(item, kind):
        raise KildallError(f"expected {kind.__name__} objects, but got {item!r}")
    return item


def _as_declared(item: Any) -> Dialect | LazyDialect:
    return item if isinstance(item, LazyDialect) else _expect(item, Dialect)


def _as_analysis(item: Any) -> Analysis[Any]:
    analysis = _expect(item() if isinstance(item, type) else item, Analysis)
    if not isinstance(getattr(analysis, "name", None), str):
        raise KildallError(f"the analysis {type(analysis).__name__} has no `name`")
    if not isinstance(getattr(analysis, "lattice", None), Lattice):
        needs = "a `lattice` that is an instance of a Lattice, such as Flat()"
        raise KildallError(f"the analysis '{analysis.name}' needs {needs}")
    return analysis


def _as_transform(item: Any) -> Transform:
    return _expect(item, Transform)


def _as_rule(item: Any) -> Any:
    from ...ir.rules.patterns import Pattern

    if isinstance(item, Pattern):
        return item
    from xdsl.pattern_rewriter import RewritePattern

    from ...ir.rules.xdsl_patterns import XdslPattern

    return XdslPattern(item) if isinstance(item, RewritePattern) else _expect(item, Pattern)
