"""The transforms that only run others."""

from __future__ import annotations

import sys
from contextlib import nullcontext

from ..host.workspace import Transform, Workspace
from .parts import part_by_part

MAX_ROUNDS = 50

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


def _default(work: Workspace) -> None:
    """Run every built-in transform until none changes anything."""
    if work.watch is not nullcontext:
        # Whoever watches each pass, as validation does, must see the whole module.
        _to_fixed_point(work)
        return
    with part_by_part(work) as parts:
        for _ in parts:
            _to_fixed_point(work)


def _to_fixed_point(work: Workspace) -> None:
    pending, changed = set(_ORDER), list[str]()
    for name in _ORDER * MAX_ROUNDS:
        if name in pending:
            pending.remove(name)
            if work.run(name):
                changed.append(name)
                pending.update(_ORDER)
        if not pending:
            return
    busy = f"with {' and '.join(dict.fromkeys(changed[-len(_ORDER) :]))} still making changes"
    print(f"kildall: warning: `default` stopped after {MAX_ROUNDS} rounds, {busy}", file=sys.stderr)


def _nothing(work: Workspace) -> None:
    """Change nothing: only read and write."""


default = Transform("default", _default, is_pipeline=True)
none = Transform("none", _nothing, is_pipeline=True)
