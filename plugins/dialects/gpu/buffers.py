"""The buffers of a device. An op with a token runs at some later time, and so has no meaning.

A copy or a fill is a space and not an action, so that no pass turns it into accesses by the host.
"""

from __future__ import annotations

from xdsl.ir import Operation

from ....ir.adapter.nodes import operands_of
from ....ir.models import Allocate, Free, OpModel, operand_groups
from ....ir.semantics import Lane, Structured, Unsupported
from ....ir.spaces import Array, SpaceScope


def _allocate(op: Operation) -> Allocate | None:
    tokens, sizes, layout_symbols = operand_groups(op, 3)
    return None if tokens or layout_symbols or len(op.results) != 1 else Allocate(sizes)


def _free(op: Operation) -> Free | None:
    return Free(*operands_of(op)) if len(operands_of(op)) == 1 and not op.results else None


def _assign(at: SpaceScope, *operands: Array | Lane) -> None:
    """To the first operand, from a buffer or from one element."""
    if at.results or len(operands) != 2 or not at.operands[0].is_buffer:
        raise Unsupported("an op that has tokens")
    target, source = operands
    assert isinstance(target, Array)
    if isinstance(source, Array) and source.is_buffer:
        if source.rank != target.rank:
            raise Unsupported("buffers of different ranks")
        with at.over(map(at.agree, target.extents, source.extents)) as index:
            target[index] = source[index]
        return
    with at.over(target.extents) as index:
        target[index] = at.whole(source)


OPS = [
    OpModel("gpu.alloc", action=_allocate, varies=True),
    OpModel("gpu.dealloc", action=_free, varies=True),
    OpModel("gpu.memcpy", meaning=Structured(_assign), varies=True),
    OpModel("gpu.memset", meaning=Structured(_assign), varies=True),
]
