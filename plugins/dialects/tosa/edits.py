"""The constants that MLIR cannot take as operands of tosa's ops."""

from __future__ import annotations

from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import operands_of
from ....ir.algebra.floats import infinity
from ....ir.algebra.sorts import FLOAT_SORTS
from ....ir.attributes import attribute_text, dense_bits
from ....ir.models.literals import element_of


def _is_zero(value: Attribute) -> bool:
    return not any(dense_bits(value) or ())


def rejects_zero_point(op: Operation, position: int, value: Attribute) -> bool:
    """For an op whose last two operands are zero points, which only 8-bit integers may have."""
    element = element_of(operands_of(op)[position].type)
    is_byte = attribute_text(element) in ("i8", "si8", "ui8")
    return position >= len(operands_of(op)) - 2 and not is_byte and not _is_zero(value)


def rejects_shift(op: Operation, position: int, value: Attribute) -> bool:
    element = element_of(op.results[0].type)
    return position == 2 and attribute_text(element) != "i32" and not _is_zero(value)


def rejects_nan(op: Operation, position: int, value: Attribute) -> bool:
    """MLIR's folder casts a NaN to another integer than its lowering does."""
    source, target = (
        FLOAT_SORTS.get(element_of(x.type).name) for x in (*operands_of(op), *op.results)
    )
    if source is None or target is not None:
        return False
    return any(x & ~source.sign_bit > infinity(source) for x in dense_bits(value) or ())
