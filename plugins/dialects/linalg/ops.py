"""The linalg dialect: effects only. Its ops are pure on tensors, and read and write memrefs."""

from __future__ import annotations

from functools import partial

from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import op_name, operands_of
from ....ir.models import Dialect, Effect, OpModel, integer_of, integers_of, required
from ..common.families import effects_only, unrepeatable
from ..common.shaped import on_memrefs
from .table import SPECS

_ops = partial(effects_only, "linalg", effects=on_memrefs(Effect.READ | Effect.WRITE))


def _rejects_tile(op: Operation, position: int, value: Attribute) -> bool:
    """A constant tile is not empty, and divides what is packed without padding."""
    dimensions = integers_of(required(op, "inner_dims_pos"))
    sizes = integers_of(required(op, "static_inner_tiles"))
    tiled = [dimension for dimension, size in zip(dimensions, sizes, strict=False) if size < 0]
    first = len(operands_of(op)) - len(tiled)
    if position < first:
        return False
    size, source = integer_of(value), operands_of(op)[0].type
    if size < 1 or first > 2 or op_name(op) != "linalg.pack" or not isinstance(source, ShapedType):
        return size < 1
    shape, dimension = source.get_shape(), tiled[position - first]
    return dimension not in range(len(shape)) or max(shape[dimension], 0) % size != 0


_STRUCTURED = " ".join(spec.name.removeprefix("linalg.") for spec in SPECS if spec.regions)

_OPS = [
    *_ops(_STRUCTURED, terminates=True),
    *_ops("softmax"),
    *_ops("pack unpack", rejects=_rejects_tile),
    OpModel("linalg.yield", yields=True),
    # Its value depends on the op around it.
    *unrepeatable("linalg", "index"),
]

DIALECT = Dialect("linalg", _OPS)
