"""The transforms that only run others."""

from __future__ import annotations

from ..workspace import Transform, Workspace

_ORDER = (
    "sccp",
    "canonicalize",
    "cse",
    "forward-stores",
    "dce",
    "simplify-ranges",
    "evaluate",
    "hoist",
)


def _to_fixed_point(work: Workspace) -> None:
    """Run every built-in transform until none changes anything."""
    names = [name for name in _ORDER if name in work.registry.transforms]
    pending = set(names)
    while pending:
        for name in names:
            if name in pending:
                pending.discard(name)
                if work.run(name):
                    pending.update(names)


def _nothing(work: Workspace) -> None:
    """Change nothing: only read and write."""


default = Transform("default", _to_fixed_point, is_pipeline=True)
none = Transform("none", _nothing, is_pipeline=True)
