"""Rewrites of ops whose action shows that they are not needed."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from ....ir.memory import view_chain
from ....ir.models import Allocate, Assert, Effect, Extent, Models
from ....ir.rules.patterns import Rewriter
from .kinds import on


@on(lambda model: model.action and model.effects is Effect.OBSERVABLE and model.results == 0)
def erase_true_assertion(op: Operation, rewriter: Rewriter) -> None:
    """An assertion of a true constant goes."""
    action = rewriter.models.action(op)
    if isinstance(action, Assert) and rewriter.models.constant_bits(action.condition) == 1:
        rewriter.editor.erase(op)


def _extent(buffer: SSAValue, dimension: int, models: Models) -> SSAValue | int | None:
    """What the buffer's type, that of what it is a cast of, or its allocation says."""
    base, action, casts = view_chain(models, buffer, casts_only=True)
    shape: tuple[int, ...] = ()
    for each in (*(op.results[0] for op, _ in casts), base):
        described = models.buffer(each.type)
        shape = (described and described.shape) or ()
        if dimension < len(shape) and shape[dimension] >= 0:
            return shape[dimension]
    if not isinstance(action, Allocate) or dimension >= len(shape):
        return None
    position = sum(extent < 0 for extent in shape[:dimension])
    return action.sizes[position] if position < len(action.sizes) else None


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
