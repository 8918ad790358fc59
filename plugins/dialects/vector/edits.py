"""The writes to a tensor whose other elements survive only if they are bufferized in place."""

from __future__ import annotations

from xdsl.dialects.builtin import AffineMapAttr, TensorType, VectorType
from xdsl.ir import Operation
from xdsl.ir.affine import AffineMap

from ....ir.adapter.nodes import get_property, op_name, operands_of, ops_of
from ....ir.models import Edits


def of_mask(op: Operation) -> Edits:
    """Under a mask, a write is bufferized in place or not at all."""
    inside = (x for region in op.regions for block in region.blocks for x in ops_of(block))
    writes = (x for x in inside if op_name(x) == "vector.transfer_write")
    return Edits(pins=[base for write in writes for base in operands_of(write)[1:2]])


def of_write(op: Operation) -> Edits:
    """MLIR tells by the extents alone that all is overwritten, and then copies nothing."""
    match op.operand_types, get_property(op, "permutation_map"):
        case (VectorType() as vector, TensorType() as base, *others), AffineMapAttr() as map:
            shape = base.get_shape()
            pairs = zip(shape, vector.get_shape(), strict=False)
            is_plain = len(others) == len(shape) and map.data == AffineMap.identity(len(shape))
            if not is_plain and all(0 <= extent <= lanes for extent, lanes in pairs):
                return Edits(pins=operands_of(op)[1:2])
        case _:
            pass
    return Edits()
