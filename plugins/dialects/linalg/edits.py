"""What keeps the elements of an output that an op may leave unwritten.

Where bufferization gives an output a new buffer, it copies the old elements only if the body reads
them. So a body that does must go on doing so, and any other output must keep its buffer.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, TensorType
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.models import Edits


def _may_be_empty(op: Operation) -> bool:
    shapes = (type.get_shape() for type in op.operand_types if isinstance(type, TensorType))
    return any(extent <= 0 for shape in shapes for extent in shape)


def _pinning(op: Operation, is_partial: Sequence[bool]) -> Edits:
    """`is_partial` goes with the last operands, of which the outputs are one for each result."""
    body = op.regions[0].first_block if op.regions else None
    columns = (op.results, operands_of(op), body.args if body else (), is_partial)
    rows = zip(*map(reversed, columns), strict=False)
    return Edits(pins=[x if x.first_use else output for _, output, x, partial in rows if partial])


def _is_partial(op: Operation, map: object) -> bool:
    if not isinstance(map, AffineMapAttr):
        return False
    results = map.data.results
    dimensions = {each.position for each in results if isinstance(each, AffineDimExpr)}
    reduces = len(dimensions) < map.data.num_dims
    return len(dimensions) < len(results) or (reduces and _may_be_empty(op))


def _generic(op: Operation) -> Edits:
    maps = get_property(op, "indexing_maps")
    return _pinning(op, [_is_partial(op, x) for x in maps] if isinstance(maps, ArrayAttr) else ())


def _reduce(op: Operation) -> Edits:
    return _pinning(op, [_may_be_empty(op)] * len(op.results))


EDITS = {"linalg.generic": _generic, "linalg.reduce": _reduce}
