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
    names = [name for name in _ORDER if name in work.registry.transforms]
    pending = set(names)
    with Settling(work.editor) as settling:
        for _ in range(MAX_ROUNDS):
            changed: list[str] = []
            for name in names:
                if name in pending:
                    pending.remove(name)
                    if work.run(name):
                        changed.append(name)
                        pending.update(names)
            if not pending:
                return
            # Whoever watches each pass, as validation does, must see the whole module.
            if work.watch is nullcontext:
                settling.end_round()
    busy = f"with {' and '.join(changed)} still making changes"
    print(f"kildall: warning: `default` stopped after {MAX_ROUNDS} rounds, {busy}", file=sys.stderr)


def _nothing(work: Workspace) -> None:
    """Change nothing: only read and write."""


default = Transform("default", _to_fixed_point, is_pipeline=True)
none = Transform("none", _nothing, is_pipeline=True)
