"""The constant indices that MLIR cannot take, even in code that never runs.

Its folders run during every lowering. They turn such an operand into an attribute that a verifier
rejects, or compute with it otherwise than the lowered op would.
"""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr, IndexType
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.models import integer_of, integers_of, operand_groups, required

_MAY_OVERFLOW = 1 << 31
_ADD, _MULTIPLY = AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul


def rejects_negative(op: Operation, position: int, value: Attribute) -> bool:
    """For an op whose indices are sizes and offsets, and after those any strides."""
    strides = get_property(op, "static_strides")
    count = len(operands_of(op)) - (
        sum(x == -(1 << 63) for x in integers_of(strides)) if strides else 0
    )
    is_index = isinstance(operands_of(op)[position].type, IndexType)
    return is_index and position < count and integer_of(value) < 0


def rejects_basis(op: Operation, position: int, value: Attribute) -> bool:
    """For an op whose last operands are the dynamic part of its basis."""
    dynamic = sum(size < 0 for size in integers_of(required(op, "static_basis")))
    return position >= len(operands_of(op)) - dynamic and integer_of(value) < 1


def _inputs(op: Operation, position: int) -> Iterator[tuple[AffineExpr, AffineExpr]]:
    """Each expression of the map or the set that an operand goes to, and its name there."""
    if get_property(op, "lowerBoundMap") is not None:
        lower = len(operand_groups(op, 3)[0])
        firsts = {"lowerBoundMap": 0, "upperBoundMap": lower}
    elif isinstance(lower := get_property(op, "lowerBoundsMap"), AffineMapAttr):
        firsts = {
            "lowerBoundsMap": 0,
            "upperBoundsMap": lower.data.num_dims + lower.data.num_symbols,
        }
    else:
        firsts = {"map": None, "condition": None}
    for key, first in firsts.items():
        if not isinstance(found := get_property(op, key), AffineMapAttr | AffineSetAttr):
            continue
        dimensions, count = found.data.num_dims, found.data.num_dims + found.data.num_symbols
        index = position - (len(operands_of(op)) - count if first is None else first)
        if 0 <= index < count:
            name = AffineDimExpr(index) if index < dimensions else AffineSymExpr(index - dimensions)
            if isinstance(found, AffineMapAttr):
                yield from ((each, name) for each in found.data.results)
            else:
                yield from (
                    (x, name) for each in found.data.constraints for x in (each.lhs, each.rhs)
                )


def _steps(expression: AffineExpr, name: AffineExpr) -> list[AffineBinaryOpExpr]:
    """The operators in `expression` that `name` is under."""
    return [x for x in expression.dfs() if isinstance(x, AffineBinaryOpExpr) and name in x.dfs()]


def rejects_in_division(op: Operation, position: int, value: Attribute) -> bool:
    """A divisor that is not positive, or a part of a dividend with which that may overflow."""
    for expression, name in _inputs(op, position):
        for step in (x for x in _steps(expression, name) if x.kind not in (_ADD, _MULTIPLY)):
            if name in step.rhs.dfs() and integer_of(value) < 1:
                return True
            inner = _steps(step.lhs, name)
            if inner and abs(integer_of(value)) >= _MAY_OVERFLOW:
                return True
            # With a constant factor, MLIR cancels it against the divisor.
            if any(
                x.kind is _MULTIPLY and not isinstance(x.rhs, AffineConstantExpr) for x in inner
            ):
                return True
    return False
