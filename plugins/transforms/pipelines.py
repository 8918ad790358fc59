"""The transforms that only run others."""

from __future__ import annotations

import sys
from contextlib import nullcontext

from ..workspace import Transform, Workspace
from .settling import Settling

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


def _to_fixed_point(work: Workspace) -> None:
    """Run every built-in transform until none changes anything."""
    pending, changed = set(_ORDER), list[str]()
    with Settling(work.editor, len(_ORDER)) as settling:
        for name in _ORDER * MAX_ROUNDS:
            if name in pending:
                pending.remove(name)
                if work.run(name):
                    changed.append(name)
                    pending.update(_ORDER)
            if not pending:
                return
            # Whoever watches each pass, as validation does, must see the whole module.
            if work.watch is nullcontext:
                settling.end_turn()
    busy = f"with {' and '.join(dict.fromkeys(changed[-len(_ORDER) :]))} still making changes"
    print(f"kildall: warning: `default` stopped after {MAX_ROUNDS} rounds, {busy}", file=sys.stderr)


def _nothing(work: Workspace) -> None:
    """Change nothing: only read and write."""


default = Transform("default", _to_fixed_point, is_pipeline=True)
none = Transform("none", _nothing, is_pipeline=True)
