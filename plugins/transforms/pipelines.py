"""The transforms that only run others."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ...ir import walk
from ...ir.models import Allocate
from ..host.passes import Transform
from ..host.workspace import Workspace

MAX_ROUNDS = 50
_BY_CALL = "sccp{contexts=16}"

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
    # Compilers keep every variable in a slot, and until those go the other passes find little.
    _to_fixed_point(work, ("forward-stores",) if _has_stack_slots(work) else ())


def _has_stack_slots(work: Workspace) -> bool:
    actions = (work.models.action(op) for op in walk(work.module) if len(op.results) == 1)
    return any(
        isinstance(x, Allocate) and x.on_stack and x.element_type is not None for x in actions
    )


def _to_fixed_point(work: Workspace, opening: Sequence[str]) -> None:
    for name in opening:
        work.run(name)
    pending, changed = set(_ORDER), list[str]()
    for name in _ORDER * MAX_ROUNDS:
        if name in pending:
            pending.remove(name)
            if work.run(name):
                changed.append(name)
                pending.update(_ORDER)
        # Contexts cost more than they find while other passes still have work.
        if not pending:
            if not work.run(_BY_CALL):
                return
            pending.update(_ORDER)
    busy = f"with {' and '.join(dict.fromkeys(changed[-len(_ORDER) :]))} still making changes"
    print(f"kildall: warning: `default` stopped after {MAX_ROUNDS} rounds, {busy}", file=sys.stderr)


def _nothing(work: Workspace) -> None:
    """Change nothing: only read and write."""


default = Transform("default", _default, is_pipeline=True)
none = Transform("none", _nothing, is_pipeline=True)
