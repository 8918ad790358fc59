"""Running the casts that partial lowering leaves, beyond those that keep their lanes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import i8
from xdsl.ir import Attribute, Operation, SSAValue

from ..adapter.nodes import uses_of
from ..conversions import MAX_CHAIN, cancelled, converted, descriptor_fields
from ..memory import ADDRESS, strided_of
from ..models import Models
from ..semantics import Unsupported, layout_of
from .codecs import Composite
from .expressions import reader
from .machine import Compute, Machine, Values
from .memory import Pointer, known_buffer, lane_of


def _is_always_undone(models: Models, chain: Sequence[Operation]) -> bool:
    """Whether the last of a chain of casts leads only to casts that give back an earlier value."""

    def undoes(user: Operation) -> bool:
        origins = cancelled(models, user)
        if origins and origins[0].owner not in chain:
            return True
        return bool(converted(models, user)) and _is_always_undone(models, [*chain, user])

    users = {use.operation for result in chain[-1].results for use in uses_of(result)}
    return len(chain) < MAX_CHAIN and all(map(undoes, users))


def _to_descriptor(machine: Machine, op: Operation, buffer: SSAValue) -> Compute:
    byte, mask = machine.codec(op, i8), machine.models.index_sort.mask

    def compute(values: Values) -> Sequence[Any]:
        if (source := known_buffer(values[id(buffer)])) is None:
            return (None,)
        base, *numbers = source.terms
        offset, *rest = (bits & mask for bits in numbers)
        rank = len(rest) // 2
        row = layout_of(machine.models.index_sort, (rank,))
        pointers = (Pointer(source.allocation, byte, (start, 0)) for start in (0, base))
        arrays = (row.normalize(rest[:rank]), row.normalize(rest[rank:])) if rank else ()
        return (Composite((*pointers, offset, *arrays)),)

    return compute


def _from_descriptor(machine: Machine, op: Operation, struct: SSAValue, type: Attribute) -> Compute:
    models, sort = machine.models, machine.models.index_sort
    buffer, strided = models.buffer(type), strided_of(models, type)
    if buffer is None or strided is None:
        raise Unsupported("a memref whose layout is not strided")
    element, rank = machine.codec(op, buffer.element_type), len(strided.sizes)
    static = (strided.offset, *strided.sizes, *strided.strides)

    def compute(values: Values) -> Sequence[Any]:
        if (descriptor := values[id(struct)]) is None:
            return (None,)
        _, aligned, offset, *arrays = descriptor
        given = (offset, *(lane_of(array, index) for array in arrays for index in range(rank)))
        # Lowered code does not read what the type says.
        numbers = [
            known if known is not None else bits and sort.signed(bits)
            for known, bits in zip(static, given, strict=True)
        ]
        if (start := known_buffer(aligned)) is None or None in numbers:
            return (None,)
        terms = (start.address, *(number & ADDRESS.mask for number in numbers))
        return (Pointer(start.allocation, element, terms),)

    return compute


def decode_conversion(machine: Machine, op: Operation) -> Compute | None:
    """None if what the cast gives depends on how its types are lowered."""
    models, sources = machine.models, converted(machine.models, op)
    if origins := cancelled(models, op):
        machine.operands.update((id(origin), origin) for origin in origins)
        return reader(origins)
    if machine.folding:
        return None
    if machine.handler is None and _is_always_undone(models, [op]):
        return lambda values: [None] * len(op.results)
    if len(sources) == len(op.results) == 1:
        source, type = sources[0], op.results[0].type
        if descriptor_fields(models, source.type, type):
            return _to_descriptor(machine, op, source)
        if descriptor_fields(models, type, source.type):
            return _from_descriptor(machine, op, source, type)
    return None
