"""Everything that the plugins declare, checked and frozen."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

from xdsl.ir import Operation

from ...dataflow import Analysis, AnalysisManager, Lattice
from ...ir.adapter.nodes import dialect_of
from ...ir.errors import KildallError, unknown_name
from ...ir.models import Dialect, LazyDialect, Models
from ...ir.models.environment import MAX_INDEX_WIDTH
from ...ir.semantics import Aggregate, Elementwise
from .discovery import BUILTIN, blaming, discover
from .workspace import ANY_ANALYSIS, Transform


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
        dialects = self._collect("dialect", "dialects", _as_declared).values()
        self.analyses: Mapping[str, Analysis[Any]] = self._collect(
            "analysis", "analyses", _as_analysis
        )
        self.transforms: Mapping[str, Transform] = self._collect(
            "pass", "transforms", _as_transform
        )
        self.models = Models(map(self._checked, dialects), index_width=index_width)
        self.dialects: Mapping[str, Dialect] = self.models.dialects
        self.syntax = self.models.syntax
        # The built-in rules are slow to import, so they wait until needed. Others are checked now.
        self._has_own_rules = any(x.plugin_name != BUILTIN for x in self._implementations("rules"))
        if self._has_own_rules:
            _ = self.rules

    @cached_property
    def rules(self) -> Mapping[str, Any]:
        """In the order in which they are tried: the plugins' own come before the built-in ones."""
        found = self._collect("rule", "rules", _as_rule).items()
        providers = self._providers["rule"]
        return MappingProxyType(dict(sorted(found, key=lambda x: providers[x[0]] == BUILTIN)))

    def name_of(self, plugin: object) -> str | None:
        """The name under which a module or an object is loaded, if it is."""
        return self._manager.get_name(plugin)

    def providers(self, kind: str) -> Mapping[str, str]:
        """For each "dialect", "analysis", "rule" or "pass", by name, the plugin that gave it."""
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

    def _checked(self, declared: Dialect | LazyDialect) -> Dialect | LazyDialect:
        """A lazy dialect is checked when it is loaded."""
        if isinstance(declared, Dialect):
            return declared

        def load() -> Dialect:
            with blaming(self._providers["dialect"][declared.name]):
                dialect = _as_dialect(declared.load())
                if dialect.name != declared.name or dialect.preferred or dialect.xdsl:
                    needs = "one of that name, which is not `preferred` and has no `xdsl` classes"
                    raise KildallError(f"the lazy dialect '{declared.name}' must load {needs}")
            return dialect

        return declared._replace(load=load)

    def _implementations(self, hook: str) -> list[Any]:
        return getattr(self._manager.hook, f"kildall_{hook}").get_hookimpls()

    def _collect(self, kind: str, hook: str, check: Callable[[Any], Any]) -> Mapping[str, Any]:
        found: dict[str, Any] = {}
        providers: dict[str, str] = {}
        for implementation in self._implementations(hook):
            plugin = implementation.plugin_name
            with blaming(plugin):
                declared = implementation.function() or ()
                if not isinstance(declared, Iterable):
                    raise KildallError(f"kildall_{hook} must return a list")
                for item in map(check, declared):
                    if item.name in found:
                        owner = providers[item.name]
                        raise KildallError(f"the {kind} '{item.name}' is taken by plugin '{owner}'")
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
    return item if isinstance(item, LazyDialect) else _as_dialect(item)


def _as_dialect(item: Any) -> Dialect:
    dialect: Dialect = _expect(item, Dialect)
    dialect = replace(dialect, ops=tuple(dialect.ops))
    seen: set[str] = set()
    for op in dialect.ops:
        if dialect_of(op.name) != dialect.name:
            raise KildallError(f"the op '{op.name}' is not of the dialect '{dialect.name}'")
        if op.name in seen:
            raise KildallError(f"the op '{op.name}' has two models")
        if isinstance(op.properties, str):
            raise KildallError(f"the `properties` of '{op.name}' must be a list of names")
        if not isinstance(op.meaning, Elementwise | Aggregate | None):
            kinds = "primitive(name), Elementwise(function) or Aggregate(function)"
            raise KildallError(f"the `meaning` of '{op.name}' must be {kinds}")
        seen.add(op.name)
    return dialect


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
