"""Rewrites of ops whose action shows that they are not needed."""

from __future__ import annotations

from xdsl.ir import Operation, OpResult, SSAValue

from ....ir.models import Allocate, Assert, Effect, Extent, Models, View
from ....ir.rules.patterns import Rewriter
from .kinds import on

_MAX_CASTS = 8


@on(lambda model: model.action and model.effects is Effect.OBSERVABLE and model.results == 0)
def erase_true_assertion(op: Operation, rewriter: Rewriter) -> None:
    """An assertion of a true constant goes."""
    action = rewriter.models.action(op)
    if isinstance(action, Assert) and rewriter.models.constant_bits(action.condition) == 1:
        rewriter.editor.erase(op)


def _extent(buffer: SSAValue, dimension: int, models: Models) -> SSAValue | int | None:
    """What the buffer's type, that of what it is a cast of, or its allocation says."""
    for _ in range(_MAX_CASTS):
        described = models.buffer(buffer.type)
        shape = (described and described.shape) or ()
        if dimension < len(shape) and shape[dimension] >= 0:
            return shape[dimension]
        action = models.action(buffer.op) if isinstance(buffer, OpResult) else None
        if isinstance(action, Allocate) and dimension < len(shape):
            position = sum(extent < 0 for extent in shape[:dimension])
            return action.sizes[position] if position < len(action.sizes) else None
        if not isinstance(action, View) or action.indices:
            return None
        buffer = action.buffer
    return None


@on(lambda model: model.action and model.effects is Effect.NONE and model.operands == 2)
def forward_extent(op: Operation, rewriter: Rewriter) -> None:
    """The extent of a buffer is the size that it was allocated with."""
    models, action = rewriter.models, rewriter.models.action(op)
    dimension = models.constant_bits(action.dimension) if isinstance(action, Extent) else None
    if not isinstance(action, Extent) or not isinstance(dimension, int):
        return
    size, type = _extent(action.buffer, dimension, models), op.results[0].type
    if isinstance(size, int):
        fits = size <= models.index_sort.mask
        size = rewriter.materializer.value(size, type, frozenset(), near=op) if fits else None
    if size is not None and size.type == type:
        rewriter.editor.replace(op, [size])
