"""Kildall with its plugins loaded: the Python API, and what a plugin needs to declare itself."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .host.packages import load_packages

if TYPE_CHECKING:
    from .host.api import analyze, optimize, parse, read, sccp, to_text
    from .host.hooks import hookimpl
    from .host.passes import Transform, transform
    from .host.registry import Registry
    from .host.validation import Validation, validate
    from .host.workspace import Workspace

__all__ = [
    "Registry",
    "Transform",
    "Validation",
    "Workspace",
    "analyze",
    "hookimpl",
    "optimize",
    "parse",
    "read",
    "sccp",
    "to_text",
    "transform",
    "validate",
]

# Every run of `xdsl-opt` and of pytest imports this package, so its modules load when first used.
# With each are the packages into which it is the first to reach.
_MODULES = {
    "hooks": (),
    "passes": ("ir", "dataflow"),
    "workspace": (),
    "registry": ("lattices",),
    "api": (),
    "validation": ("ir.interpreter", "solvers.smt"),
}


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        load_packages(*_MODULES[module])
        if found := getattr(import_module(f".host.{module}", __name__), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
