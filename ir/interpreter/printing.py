"""Values as text, in the format of the runtime library that mlir-runner prints with."""

from __future__ import annotations

import math

from xdsl.dialects.builtin import (
    IndexType,
    IntegerType,
    Signedness,
    TensorType,
    UnrankedTensorType,
    VectorType,
)
from xdsl.ir import Attribute

from ..algebra import Sort, floats
from ..attributes import attribute_text
from ..models import Models, Print
from ..models.parts import members_of
from ..semantics import MAX_LANES, UndefinedBehaviour, Unsupported
from ..spaces.values import Tensor
from .codecs import Composite
from .machine import Event
from .memory import Pointer, Value, lane_of

_MAX_DECIMAL_WIDTH = 4096
"""Python refuses to print very long integers in decimal."""


def format_value(models: Models, value: Value, type: Attribute) -> str:
    """`value` as a print would show it. A buffer is shown as its contents."""
    if isinstance(value, Attribute):
        return attribute_text(value)
    if isinstance(value, Pointer):
        return _contents(models, value, type)
    if isinstance(value, Tensor):
        return _tensor(models, value, type)
    layout = models.layout(type)
    if isinstance(value, Composite):
        members = zip(value, members_of(models, type) or (), strict=False)
        return _nested([format_value(models, *member) for member in members], (len(value),))
    if layout is None and isinstance(value, int):
        return hex(value) if value else "null"
    if layout is None or layout.size < 0:
        return "poison"
    if layout.size > MAX_LANES:
        return layout.show(value)
    element = type.element_type if isinstance(type, VectorType | TensorType) else type
    is_unsigned = isinstance(element, IndexType) or (
        isinstance(element, IntegerType) and element.signedness.data == Signedness.UNSIGNED
    )
    lanes = [_scalar(lane_of(value, i), layout.sort_at(i), is_unsigned) for i in range(layout.size)]
    return lanes[0] if layout.is_scalar else _nested(lanes, layout.shape or (layout.size,))


def format_event(models: Models, event: Event) -> str:
    """What a print writes. Other events write nothing."""
    action = models.action(event.op)
    if not isinstance(action, Print):
        return ""
    printed = zip(event.values, action.values, strict=True)
    return " ".join(format_value(models, x, operand.type) for x, operand in printed) + event.text


def _tensor(models: Models, tensor: Tensor, type: Attribute) -> str:
    size = math.prod(tensor.shape)
    if size > MAX_LANES or not isinstance(type, TensorType | UnrankedTensorType | VectorType):
        return repr(tensor)
    shown = [format_value(models, x, type.element_type) for x in tensor.elements]
    return _nested(shown * size if len(shown) == 1 else shown, tensor.shape)


def _contents(models: Models, pointer: Pointer, type: Attribute) -> str:
    buffer = models.buffer(type)
    if buffer is None or not pointer.is_live or pointer.size > MAX_LANES:
        return repr(pointer)
    try:
        pointer.allocation.check(
            max(pointer.addresses(), default=0), pointer.size and pointer.element.stored
        )
        elements = [pointer.read(position) for position in range(pointer.size)]
    except (Unsupported, UndefinedBehaviour):  # It is defined elsewhere, or outside its object.
        return repr(pointer)
    return _nested([format_value(models, x, pointer.element.type) for x in elements], pointer.shape)


def _scalar(bits: int | None, sort: Sort, is_unsigned: bool) -> str:
    if bits is None:
        return "poison"
    if sort.is_float:
        number = floats.decode(bits, sort)
        return "-nan" if math.isnan(number) and bits & sort.sign_bit else f"{number:g}"
    if sort.width > _MAX_DECIMAL_WIDTH:
        return hex(bits)
    return str(bits if is_unsigned or sort.width == 1 else sort.signed(bits))


def _nested(items: list[str], shape: tuple[int, ...]) -> str:
    if not items:
        return "(  )"
    for extent in reversed(shape):
        items = [f"( {', '.join(items[i : i + extent])} )" for i in range(0, len(items), extent)]
    return items[0]
