"""The four hooks. Each is called once, with no arguments, and returns declarations.

A plugin is a module, or any object, with some of them:

    @hookimpl
    def kildall_analyses():
        return [Parity()]
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from ...dataflow import Analysis
    from ...ir.models import Dialect, LazyDialect
    from .passes import Transform

PROJECT = "kildall"
"""The name of the entry-point group, and the prefix of the hooks."""

hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)


@_hookspec
def kildall_dialects() -> Iterable[Dialect | LazyDialect]:
    """Op models, and how constants are materialized, for each dialect."""
    return ()


@_hookspec
def kildall_analyses() -> Iterable[Analysis[Any] | type[Analysis[Any]]]:
    """Analyses, which `kildall analyze` and transforms then ask for by name."""
    return ()


@_hookspec
def kildall_rules() -> Iterable[Any]:
    """Rules, which `canonicalize` runs and `kildall prove` proves, and xDSL rewrite patterns."""
    return ()


@_hookspec
def kildall_transforms() -> Iterable[Transform]:
    """Transforms, which become passes of `kildall opt`."""
    return ()
