"""The bufferization dialect: where tensors and buffers meet."""

from __future__ import annotations

from functools import partial
from typing import Any

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.algebra import TRUE
from ....ir.models import Dialect, Edits, Effect, StoreTensor, ToBuffer, ToTensor
from ....ir.spaces import Array, SpaceScope, Structured
from ..common.families import effects_only
from ..common.slices import result_extents

_ops = partial(effects_only, "bufferization", varies=True)


def _to_buffer(op: Operation) -> ToBuffer:
    return ToBuffer(operands_of(op)[0], get_property(op, "read_only") is not None)


def _buffer_effects(op: Operation) -> Effect:
    """MLIR calls it pure, but a write to one such buffer must not show in another."""
    return Effect.NONE if _to_buffer(op).is_read_only else Effect.ALLOCATE


def _materialize(op: Operation) -> StoreTensor | None:
    """Into a tensor, it writes to whichever buffer that will be, which no action can say."""
    return None if op.results else StoreTensor(*operands_of(op))


def _pins_last(op: Operation) -> Edits:
    return Edits(pins=operands_of(op)[-1:])


def _alloc_tensor(at: SpaceScope, *operands: Any) -> Array:
    # It is there to get a buffer of its own, which may be freed, so no constant may replace it.
    at.keep_if(TRUE)
    if operands and isinstance(operands[0], Array):
        return at.destination(operands[0])
    sizes = operands[: sum(extent < 0 for extent in at.results[0].shape or ())]
    return at.empty(result_extents(at, sizes), at.results[0].sort)


_OPS = [
    *_ops("alloc_tensor", effects=Effect.ALLOCATE, meaning=Structured(_alloc_tensor)),
    *_ops("to_tensor", effects=Effect.READ, action=lambda op: ToTensor(operands_of(op)[0])),
    *_ops("to_buffer", effects=_buffer_effects, action=_to_buffer),
    *_ops("clone", effects=Effect.ANY, action=lambda op: ToBuffer(operands_of(op)[0])),
    *_ops("materialize_in_destination", effects=Effect.ANY, action=_materialize, edits=_pins_last),
    *_ops("dealloc_tensor", effects=Effect.ANY, edits=_pins_last),
]

DIALECT = Dialect("bufferization", _OPS, is_open=True)
