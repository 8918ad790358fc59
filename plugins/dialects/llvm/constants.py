"""LLVM's constants, and the values that only look like constants."""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerType, Signedness, SymbolRefAttr, VectorType
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import OpFactory
from ....ir.attributes import (
    attribute_text,
    attribute_type,
    bit_width,
    dense_attr,
    float_attr,
    integer_attr,
)
from ....ir.models import AddressOf, required, symbol_of
from ....ir.models.literals import element_of
from ....ir.models.parts import Zero
from ....ir.semantics import Unsupported
from ..common.families import signedness_of, symbol_in, total


def _zero(op: Operation) -> Attribute:
    type = op.results[0].type
    if not _can_hold(type):
        raise Unsupported("a zero that no attribute can hold")
    if isinstance(type, VectorType):
        return dense_attr(type, [0])
    return integer_attr(0, type) if isinstance(type, IntegerType) else float_attr(0, type)


def _can_hold(type: Attribute) -> bool:
    if isinstance(type, VectorType):
        is_flat = type.get_num_dims() == 1 and not any(type.get_scalable_dims())
        return is_flat and _can_hold(element_of(type))
    is_number = bool(bit_width(type)) and type.name != "index"
    return is_number and signedness_of(type) is Signedness.SIGNLESS


def materialize(build: OpFactory, value: Attribute, type: Attribute) -> Operation | None:
    if isinstance(value, SymbolRefAttr) and attribute_text(type).startswith("!llvm.ptr"):
        return build.create("llvm.mlir.addressof", (), (type,), {"global_name": value})
    if attribute_type(value) != type or not _can_hold(type):
        return None
    return build.create("llvm.mlir.constant", (), (type,), {"value": value})


OPS = [
    *total("llvm.mlir", "constant", constant=lambda op: required(op, "value")),
    *total("llvm.mlir", "poison", constant=lambda op: None),
    *total("llvm.mlir", "zero", constant=_zero, part=lambda op: Zero()),
    # As a constant, an address tells which function an indirect call reaches.
    *total(
        "llvm.mlir",
        "addressof",
        constant=lambda op: symbol_in(op, "global_name"),
        action=lambda op: AddressOf(symbol_of(required(op, "global_name"))),
    ),
    # Each use of undef sees some value, so it is neither poison nor any one constant.
    *total("llvm.mlir", "undef", freezes=True),
    *total("llvm.mlir", "none"),
    # A fact about a value holds unless it is poison, so none may pass through a freeze. Two
    # freezes of one value may merge, but one must never become two.
    *total("llvm", "freeze", freezes=True),
]
