"""The constants that MLIR cannot take as operands of tosa's ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.adapter.nodes import get_property, op_name, operands_of
from ....ir.algebra import TRUE, SortError, int_sort
from ....ir.algebra.floats import infinity
from ....ir.algebra.sorts import FLOAT_SORTS
from ....ir.attributes import attribute_text, dense_bits
from ....ir.models.literals import element_of
from ....ir.semantics import Unsupported
from ....ir.spaces import Array, SpaceScope
from ....ir.spaces.scope import Surroundings
from ....ir.spaces.steps import Check, Kind
from ..common.families import is_set
from .shapes import length_of, numbers_in

_INDEX = int_sort(64)
_CONSTANT_KEYS = {"arith.constant": "value", "tosa.const": "values", "tosa.const_shape": "values"}


def _is_zero(value: Attribute) -> bool:
    return not any(dense_bits(value) or ())


def rejects_zero_point(op: Operation, position: int, value: Attribute) -> bool:
    """For an op whose last two operands are zero points, which only 8-bit integers may have."""
    element = element_of(operands_of(op)[position].type)
    is_byte = attribute_text(element) in ("i8", "si8", "ui8")
    return position >= len(operands_of(op)) - 2 and not is_byte and not _is_zero(value)


def rejects_rescale_zero_point(op: Operation, position: int, value: Attribute) -> bool:
    """The lowering extends an unsigned zero point by its sign, unless it is a constant."""
    side = {3: "input", 4: "output"}.get(position)
    is_unsigned = side is not None and is_set(get_property(op, f"{side}_unsigned"))
    is_negative = min(numbers_in(value, 1) or [0]) < 0
    return (is_unsigned and is_negative) or rejects_zero_point(op, position, value)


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


def rejects_misfit(meaning: Callable[..., Any]) -> Callable[[Operation, int, Attribute], bool]:
    """MLIR's verifier checks constant shapes and bounds against the op's types. So one is rejected
    if with it `meaning` is surely illegal."""

    def rejects(op: Operation, position: int, value: Attribute) -> bool:
        operands = operands_of(op)
        given = [None, *map(_written, operands[1:])]
        is_shape = length_of(operands[position].type) is not None
        # No cast may come between a shape and its user, so one that is there already must stay.
        if position == 0 or (is_shape and given[position] is not None):
            return False
        given = [
            value if x is operands[position] else y for x, y in zip(operands, given, strict=True)
        ]
        # Constants that fit apart may not fit together, so they come in one by one.
        return any(x is None for x in given[1:position]) or _is_illegal(op, meaning, given)

    return rejects


def _written(value: SSAValue) -> Attribute | None:
    """What MLIR sees of a value, if it is a constant."""
    source = value.owner
    if not isinstance(source, Operation):
        return None
    key = _CONSTANT_KEYS.get(op_name(source))
    return get_property(source, key) if key else None


def _kind(type: Attribute) -> Kind:
    """Only extents matter here, so all elements are indices."""
    length = length_of(type)
    shape = None if length is None else (length,)
    if isinstance(type, TensorType):
        shape = tuple(max(extent, -1) for extent in type.get_shape())
    return Kind(type, None, _INDEX, shape, is_shaped=True)


class _Known(Array):
    """An operand of one dimension whose elements are these numbers."""

    def __init__(self, at: SpaceScope, numbers: Sequence[int]) -> None:
        super().__init__(at, [at.index(len(numbers))], _INDEX)
        self._numbers = at.indices(numbers)

    def __getitem__(self, indices: Any) -> Any:
        return self._numbers[indices]


def _is_illegal(
    op: Operation, meaning: Callable[..., Any], given: Sequence[Attribute | None]
) -> bool:
    def with_constants(at: SpaceScope, *operands: Array) -> Array:
        def known(operand: Array, value: Attribute | None) -> Array:
            numbers = None if value is None else numbers_in(value, operand.extents[0].bits or 0)
            return operand if numbers is None else _Known(at, numbers)

        return meaning(at, *map(known, operands, given))

    operands, results = (list(map(_kind, types)) for types in (op.operand_types, op.result_types))
    try:
        scope = SpaceScope(Surroundings(operands, results, op.properties, _INDEX))
        steps = scope.trace(with_constants).steps
    except (Unsupported, SortError):
        return True
    return any(type(x) is Check and x.outcome != "kept" and x.condition is TRUE for x in steps)
