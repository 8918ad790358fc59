"""Seeded values to run functions on, and small changes to them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

from xdsl.dialects.builtin import TensorType, i8
from xdsl.ir import Attribute

from ...ir.algebra import Sort
from ...ir.attributes import bit_width
from ...ir.interpreter import Interpreter, Pointer, Tensor, Value, format_value
from ...ir.interpreter.allocating import is_bare
from ...ir.memory import data_layouts
from ...ir.models import Models

_DYNAMIC_EXTENT = 4
_MAX_LANES = 64
"""A larger argument is a splat."""
_PERIOD, _BYTES_AT_A_POINTER = 7, 256
_MAX_SHOWN = 120


class Buffer(NamedTuple):
    """A buffer that each run allocates anew. Its elements repeat."""

    element_type: Attribute
    shape: Sequence[int]
    elements: Sequence[Any]
    is_bare: bool = False


def arbitrary(models: Models, type: Attribute, random: Random) -> Any:
    """A value or a `Buffer`. None if none can be made."""
    buffer = models.buffer(type)
    if is_bare(models, type) and (buffer or _is_address(models, type)):
        elements = [random.randrange(4) for _ in range(_PERIOD)]
        return Buffer(i8, [_BYTES_AT_A_POINTER], elements, is_bare=True)
    if buffer and buffer.shape is not None and buffer.is_plain:
        shape = [_DYNAMIC_EXTENT if extent < 0 else extent for extent in buffer.shape]
        elements = [arbitrary(models, buffer.element_type, random) for _ in range(_PERIOD)]
        return Buffer(buffer.element_type, shape, elements)
    layout = models.layout(type)
    if layout is not None and layout.size < 0 and isinstance(type, TensorType):
        shape = [_DYNAMIC_EXTENT if extent < 0 else extent for extent in layout.shape]
        size = math.prod(shape)
        count = size if size <= _MAX_LANES else 1
        return Tensor(shape, tuple(any_bits(layout.sort, random) for _ in range(count)))
    if layout is not None and layout.size > _MAX_LANES and not layout.members:
        return (any_bits(layout.sort, random),)
    if layout is None or not 0 < layout.size <= _MAX_LANES:
        return None
    return layout.normalize([any_bits(layout.sort_at(x), random) for x in range(layout.size)])


def _is_address(models: Models, type: Attribute) -> bool:
    placement = None if models.layout(type) else data_layouts(models, None)[0].placement(type)
    return bool(placement and not (placement.element or placement.members or bit_width(type)))


def any_bits(sort: Sort, random: Random) -> int:
    edges = (0, 1, sort.mask, sort.sign_bit, sort.sign_bit - 1)
    small, any_at_all = random.randrange(-4, 12), random.getrandbits(sort.width)
    return random.choice((random.choice(edges), small, small, any_at_all)) & sort.mask


def other_bits(bits: int, sort: Sort, random: Random) -> int:
    """Often close by, so that an index stays in bounds and a loop stays short."""
    top = sort.sign_bit >> 1
    near = (bits ^ top, bits ^ sort.sign_bit) if sort.is_float else (bits ^ 1, bits + 1, bits ^ 2)
    found = random.choice((*near, any_bits(sort, random), random.getrandbits(sort.width)))
    return found & sort.mask if found & sort.mask != bits else bits ^ 1


def with_lanes(
    models: Models, held: Any, type: Attribute, change: Callable[[int, Sort], int]
) -> Any:
    """`held`, with each number in it changed. Poison and addresses stay."""
    if isinstance(held, Buffer):
        elements = [with_lanes(models, x, held.element_type, change) for x in held.elements]
        return held._replace(elements=elements)
    layout = models.layout(type)
    if layout is None or not isinstance(held, int | tuple | Tensor) or models.buffer(type):
        return held
    lanes = [
        change(bits, layout.sort_at(at) if layout.members else layout.sort)
        if isinstance(bits, int)
        else bits
        for at, bits in enumerate(lanes_of(held))
    ]
    if isinstance(held, Tensor):
        return Tensor(held.shape, tuple(lanes))
    return lanes[0] if isinstance(held, int) else tuple(lanes)


def lanes_of(held: Any) -> Sequence[Any]:
    lanes = held.elements if isinstance(held, Tensor) else held
    return lanes if isinstance(lanes, tuple | list) else (lanes,)


def differ(a: Any, b: Any, mask: int = -1) -> bool:
    """Whether two values differ in the bits of `mask`. Poison may be anything."""
    if isinstance(a, Tensor) and isinstance(b, Tensor) and a.shape != b.shape:
        return True
    ours, theirs = lanes_of(a), lanes_of(b)
    count = max(len(ours), len(theirs)) if ours and theirs else 0
    pairs = ((ours[at % len(ours)], theirs[at % len(theirs)]) for at in range(count))
    return any(isinstance(x, int) and isinstance(y, int) and (x ^ y) & mask for x, y in pairs)


def realised(interpreter: Interpreter, given: Any) -> Value:
    if not isinstance(given, Buffer):
        return given
    elements = [realised(interpreter, each) for each in given.elements]
    buffer = interpreter.allocate(given.element_type, given.shape, lambda x: elements[x % _PERIOD])
    return buffer.window(0, ()) if given.is_bare else buffer


def shown(models: Models, held: Any, type: Attribute) -> str:
    """Unlike a print, it tells any two floats apart."""
    if isinstance(held, Buffer):
        size = math.prod(held.shape)
        texts = [shown(models, each, held.element_type) for each in held.elements[:size]]
        return f"[{', '.join(texts)}{', ...' if size > _PERIOD else ''}]"
    layout = None if isinstance(held, Pointer) else models.layout(type)
    text = format_value(models, held, type)
    if layout and layout.is_scalar and layout.sort.is_float and isinstance(held, int):
        return f"{text} ({held:#x})"
    return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}..."
