"""The actions as they are for a client that knows memory as cells of one type, and not as bytes."""

from __future__ import annotations

from xdsl.ir import Operation

from ..models import (
    Action,
    AddressOf,
    Allocate,
    Assert,
    Copy,
    Extent,
    Free,
    Global,
    Load,
    Models,
    Print,
    Store,
    View,
)


def lane_action(action: Action | None) -> Action | None:
    """`action`, unless it needs descriptors or bytes."""
    match action:
        case View():
            return None if action.mapping else action
        case Allocate():
            return None if action.count else action
        case Free() | Load() | Store() | Copy() | Extent() | Global() | AddressOf():
            return action
        case _:
            return action if isinstance(action, Print | Assert) else None


def cell_action(models: Models, op: Operation) -> Action | None:
    """The same for the action of `op`, unless it reaches into a cell or spans several."""
    action = lane_action(models.action(op))
    if isinstance(action, Allocate) and action.initial is not None:
        buffer = models.buffer(op.results[0].type)
        is_cell = not buffer or (not buffer.shape and buffer.element_type == action.initial.type)
        return action if is_cell or (buffer and not buffer.pointee) else None
    if isinstance(action, View | Load | Store):
        buffer = models.buffer(action.buffer.type)
        if buffer and buffer.pointee:
            rank = len(buffer.shape or ())
            fits = len(action.indices) <= rank if isinstance(action, View) else not rank
            return action if fits else None
    return action
