"""Decoding the ops whose model gives an `Action`: memory, output and assertions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.ir import Attribute, Operation, SSAValue

from ..attributes import dense_bits
from ..models import (
    Action,
    AddressOf,
    Allocate,
    Assert,
    Buffer,
    Copy,
    Expression,
    Extent,
    Free,
    Global,
    Load,
    Models,
    Print,
    Store,
    View,
)
from ..models.literals import literal_of
from ..semantics import UndefinedBehaviour, Unsupported
from .expressions import reader, traced
from .machine import Compute, Event, Machine, Values
from .memory import (
    Allocation,
    Contents,
    Pointer,
    as_one,
    descend,
    free,
    known_buffer,
    lane_of,
    lanes_in,
    usable,
)
from .placement import packing_of
from .stops import AssertionFailed


def decode_action(machine: Machine, op: Operation, action: Action) -> Compute:
    decode = _DECODERS.get(type(action))
    if decode is None:
        raise Unsupported("an op that defines a symbol, and cannot be run")
    return decode(machine, op, action)


def _indices(
    machine: Machine, indices: Sequence[SSAValue] | Expression
) -> Callable[[Values], list[int | None]]:
    """Reads indices or sizes as signed numbers."""
    if isinstance(indices, Expression):
        formula, inputs = traced(machine.models, indices), reader(indices.inputs)
        sorts = [output.sort for output in formula.outputs]
        read: Compute = lambda values: formula.run(*inputs(values))  # noqa: E731
    else:
        layouts = [machine.models.layout(index.type) for index in indices]
        sorts = [layout.sort for layout in layouts if layout is not None and layout.is_scalar]
        if len(sorts) != len(layouts):
            raise Unsupported("an index that is not an integer")
        read = reader(indices)
    return lambda values: [
        None if bits is None else sort.signed(bits)
        for bits, sort in zip(read(values), sorts, strict=True)
    ]


def plain_buffer(
    models: Models, type: Attribute, only_element: Attribute | None = None
) -> tuple[Buffer, tuple[int, ...]]:
    """What `type` points at, and its shape. An opaque pointer points at `only_element`."""
    buffer = models.buffer(type) if only_element is None else Buffer(only_element)
    if buffer is None or buffer.shape is None or not buffer.is_plain:
        raise Unsupported("a buffer whose layout is not known to be row-major")
    return buffer, buffer.shape


def _allocate(machine: Machine, op: Operation, action: Allocate) -> Compute:
    buffer, written = plain_buffer(machine.models, op.results[0].type, action.element_type)
    element, read_sizes = machine.element(buffer.element_type), _indices(machine, action.sizes)
    if sum(extent < 0 for extent in written) != len(action.sizes):
        raise Unsupported("sizes that do not match the buffer's dynamic extents")
    if machine.folding and machine.models.is_shared(op.results[0].type):
        raise Unsupported("memory that other threads may use")
    packing = packing_of(machine.models, buffer.element_type)

    def compute(values: Values) -> Sequence[Any]:
        sizes = iter(read_sizes(values))
        shape: list[Any] = [next(sizes) if extent < 0 else extent for extent in written]
        if any(extent is None or extent < 0 for extent in shape):
            raise UndefinedBehaviour("a size is negative or poison")
        storage = "stack" if action.on_stack else "heap"
        allocation = Allocation(machine.meter, storage, _refuse if machine.folding else None)
        allocation.packing = packing
        if action.on_stack:
            machine.allocations.append(allocation)
        pointer = Pointer(allocation, element, tuple(shape))
        if action.initial is not None:
            whole = as_one(pointer, machine.element(action.initial.type))
            whole.write(0, values[id(action.initial)])
        return (pointer,)

    return compute


def _refuse(lane: int) -> Any:
    raise Unsupported("memory that has not been written")


def _free(machine: Machine, op: Operation, action: Free) -> Compute:
    def compute(values: Values) -> Sequence[Any]:
        free(usable(values[id(action.buffer)]).allocation)
        return ()

    return compute


def _accessed(
    machine: Machine, buffer: SSAValue, type: Attribute, *, writing: bool = False
) -> Callable[[Values], Pointer]:
    """Reads the buffer of an access at `type`, which an opaque pointer leaves unchecked."""
    key, packing = id(buffer), packing_of(machine.models, type)
    is_opaque = machine.models.buffer(buffer.type) is None

    def read(values: Values) -> Pointer:
        pointer = usable(values[key], writing=writing)
        if is_opaque and pointer.allocation.packing != packing:
            raise Unsupported("an access whose type is not the type of the memory")
        return pointer

    return read


def _load(machine: Machine, op: Operation, action: Load) -> Compute:
    element, indices = machine.element(op.results[0].type), _indices(machine, action.indices)
    buffer = _accessed(machine, action.buffer, op.results[0].type)
    return lambda values: (as_one(descend(buffer(values), indices(values)), element).read(0),)


def _store(machine: Machine, op: Operation, action: Store) -> Compute:
    element, indices = machine.element(action.value.type), _indices(machine, action.indices)
    buffer = _accessed(machine, action.buffer, action.value.type, writing=True)
    value = id(action.value)

    def compute(values: Values) -> Sequence[Any]:
        pointer = descend(buffer(values), indices(values))
        as_one(pointer, element).write(0, values[value])
        return ()

    return compute


def _copy(machine: Machine, op: Operation, action: Copy) -> Compute:
    def compute(values: Values) -> Sequence[Any]:
        source = usable(values[id(action.source)])
        target = usable(values[id(action.target)], writing=source.size > 0)
        have, want = (Contents.of(x.element, x.shape) for x in (source, target))
        if have.element != want.element:
            raise Unsupported("a copy between elements of different types")
        if have.shape != want.shape:
            raise UndefinedBehaviour("the buffers of a copy differ in shape")
        count = source.size * lanes_in(source.element)
        if (
            source.allocation is target.allocation
            and 0 < abs(source.offset - target.offset) < count
        ):
            raise Unsupported("a copy between buffers that partly overlap")
        machine.spend(count)
        for lane in range(count):
            target.allocation.write(
                target.offset + lane, source.allocation.read(source.offset + lane)
            )
        return ()

    return compute


def _view(machine: Machine, op: Operation, action: View) -> Compute:
    source, result = (machine.models.buffer(x.type) for x in (action.buffer, op.results[0]))
    if result is None:
        raise Unsupported("a view whose type says nothing of what it holds")
    if result.shape is not None and not result.is_plain and not is_fixed(source):
        # Only when the source's strides are all in its type has a verifier compared them.
        raise Unsupported("a buffer whose layout is not known to be row-major")
    element, indices = machine.element(result.element_type), _indices(machine, action.indices)

    def compute(values: Values) -> Sequence[Any]:
        pointer = known_buffer(values[id(action.buffer)])
        if pointer is None:
            return (None,)
        try:
            part = descend(pointer, indices(values))
        except UndefinedBehaviour:
            # Naming a place is harmless: it is the access that is undefined.
            return (None,)
        shape = part.shape if result.shape is None else result.shape
        have, want = Contents.of(part.element, part.shape), Contents.of(element, shape)
        if have.element != want.element:
            raise Unsupported("a view that changes the type of the memory")
        if len(have.shape) != len(want.shape) or any(
            0 <= wanted != extent for extent, wanted in zip(have.shape, want.shape, strict=True)
        ):
            if action.indices or is_fixed(source):
                raise Unsupported("a view that changes the shape of the memory")
            raise UndefinedBehaviour(f"a buffer of shape {list(part.shape)} does not fit the cast")
        return (Pointer(part.allocation, element, have.shape[: len(shape)], part.offset),)

    return compute


def is_fixed(buffer: Buffer | None) -> bool:
    """Whether the buffer's type gives all its extents and strides."""
    if buffer is None or buffer.shape is None:
        return False
    return buffer.is_plain and min(buffer.shape, default=0) >= 0


def _extent(machine: Machine, op: Operation, action: Extent) -> Compute:
    read_dimension = _indices(machine, [action.dimension])

    def compute(values: Values) -> Sequence[Any]:
        pointer, (dimension,) = known_buffer(values[id(action.buffer)]), read_dimension(values)
        if pointer is None:
            return (None,)
        if dimension is None or not 0 <= dimension < len(pointer.shape):
            raise UndefinedBehaviour("the dimension is poison, or not one of the buffer's")
        return (pointer.shape[dimension] & machine.models.index_sort.mask,)

    return compute


def global_buffer(machine: Machine, definition: Operation) -> Pointer:
    """The one buffer that a global's op stands for."""
    if definition not in machine.globals:
        action = machine.models.action(definition)
        if not isinstance(action, Global):
            raise Unsupported("a symbol that is not a known global")
        if machine.folding and not action.is_constant:
            raise Unsupported("a global that may change")
        if machine.folding and action.is_unwritten:
            raise Unsupported("a global whose contents other code may find to be otherwise")
        buffer, shape = plain_buffer(machine.models, action.type, action.element_type)
        if min(shape, default=0) < 0:
            raise Unsupported("a global whose shape is not static")
        storage = "constant" if action.is_constant else "global"
        initial = initial_lanes(machine.models, action, buffer)
        allocation = Allocation(machine.meter, storage, initial)
        allocation.packing = packing_of(machine.models, buffer.element_type)
        element = machine.element(buffer.element_type)
        machine.globals[definition] = Pointer(allocation, element, shape)
    return machine.globals[definition]


def initial_lanes(models: Models, action: Global, buffer: Buffer) -> Callable[[int], Any]:
    """From a lane of a global to the bits with which it begins."""
    if action.initial is None:
        return (lambda lane: 0) if action.is_unwritten else _unknown_lane
    if (bits := dense_bits(action.initial)) is not None:
        return lambda lane: bits[lane if len(bits) > 1 else 0]
    whole = literal_of(models, action.initial, buffer.element_type)
    if buffer.shape or isinstance(whole, Attribute):
        return _unknown_lane
    return lambda lane: lane_of(whole, lane)


def _unknown_lane(lane: int) -> Any:
    raise Unsupported("a global whose initial contents are not known")


def _address_of(machine: Machine, op: Operation, action: AddressOf) -> Compute:
    definition = machine.symbols.resolve(op, action.symbol)
    if definition is None:
        raise Unsupported(f"the global @{'::@'.join(action.symbol)}, which is not defined")
    results = (global_buffer(machine, definition),)
    return lambda values: results


def _print(machine: Machine, op: Operation, action: Print) -> Compute:
    read = reader(action.values)

    def compute(values: Values) -> Sequence[Any]:
        machine.emit(Event("print", op, read(values), action.ending))
        return ()

    return compute


def _assert(machine: Machine, op: Operation, action: Assert) -> Compute:
    def compute(values: Values) -> Sequence[Any]:
        condition = values[id(action.condition)]
        if condition is None:
            raise UndefinedBehaviour("the asserted condition is poison")
        if not condition:
            machine.emit(Event("assertion", op, (), action.message))
            raise AssertionFailed(action.message)
        return ()

    return compute


_DECODERS: dict[type, Callable[[Machine, Operation, Any], Compute]] = {
    Allocate: _allocate,
    Free: _free,
    Load: _load,
    Store: _store,
    Copy: _copy,
    View: _view,
    Extent: _extent,
    AddressOf: _address_of,
    Print: _print,
    Assert: _assert,
}
