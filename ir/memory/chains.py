"""The walk from a view to the buffer that it is a view of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ..models import Action, Models, View

_MAX_VIEWS = 64
"""So that asking of every view in a chain takes linear time, and a cycle ends."""


class ViewChain(NamedTuple):
    base: SSAValue
    action: Action | None
    """That of the op which defines `base`. It is a `View` if the walk stopped short."""
    views: Sequence[tuple[Operation, View]]
    """The steps taken, the one that gives the buffer first."""


def view_chain(models: Models, buffer: SSAValue, *, casts_only: bool = False) -> ViewChain:
    """Follow `buffer` back through views, or only through casts, which keep the descriptor."""
    views: list[tuple[Operation, View]] = []
    while isinstance(buffer, OpResult) and buffer.index == 0:
        action = models.action(buffer.op)
        may_go_on = isinstance(action, View) and (action.is_cast or not casts_only)
        if not (may_go_on and isinstance(action, View)) or len(views) == _MAX_VIEWS:
            return ViewChain(buffer, action, views)
        views.append((buffer.op, action))
        buffer = action.buffer
    return ViewChain(buffer, None, views)
