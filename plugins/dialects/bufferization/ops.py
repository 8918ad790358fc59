"""The bufferization dialect: where tensors and buffers meet."""

from __future__ import annotations

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.models import Dialect, Effect, OpModel, StoreTensor, ToBuffer, ToTensor


def _to_buffer(op: Operation) -> ToBuffer:
    return ToBuffer(operands_of(op)[0], get_property(op, "read_only") is not None)


def _materialize(op: Operation) -> StoreTensor | None:
    return None if op.results else StoreTensor(*operands_of(op))


_OPS = [
    OpModel(f"bufferization.{name}", effects=effects, action=action, varies=True, **fields)
    for name, effects, action, fields in (
        ("to_tensor", Effect.READ, lambda op: ToTensor(operands_of(op)[0]), {}),
        ("to_buffer", Effect.NONE, _to_buffer, {"speculatable": True}),
        ("clone", Effect.ANY, lambda op: ToBuffer(operands_of(op)[0]), {}),
        ("materialize_in_destination", Effect.ANY, _materialize, {}),
    )
]

DIALECT = Dialect("bufferization", _OPS, is_open=True)
