"""The bytes that each use of an allocation touches, if all are at constant offsets."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.adapter.nodes import uses_of
from ....ir.algebra import constant, variable
from ....ir.memory import (
    ADDRESS,
    DataLayout,
    Descriptor,
    as_address,
    fresh_descriptor,
    trace_view,
)
from ....ir.memory.views import TracedView
from ....ir.models import (
    Action,
    Allocate,
    CopyBytes,
    Effect,
    Expression,
    Extent,
    FillBytes,
    Free,
    Lifetime,
    Load,
    Models,
    Pieces,
    Rank,
    Store,
    View,
)
from ....ir.semantics import Unsupported

_NO_PIECES = Pieces()


class Kind(Enum):
    LOAD, STORE, FILL, COPY_IN, COPY_OUT = range(5)


class Access(NamedTuple):
    op: Operation
    kind: Kind
    value: SSAValue
    """What is loaded or stored, the byte of a fill, or the other buffer of a copy."""
    spans: tuple[range, ...]
    """Its bytes, in each data layout."""


class _Escapes(Exception):
    pass


class StackSlot:
    """An allocation, on the stack or not, whose every use is understood."""

    def __init__(self, op: Operation, action: Allocate, layouts: Sequence[DataLayout]) -> None:
        self.op, self.layouts, self.models = op, layouts, layouts[0].models
        self.pieces = self.models.edits(op).pieces or _NO_PIECES
        self.accesses: list[Access] = []
        self.resets = [op]
        """The ops after which it is unwritten."""
        self.names = [op]
        """The ops that give it, view it or free it, each after the one whose result it takes."""
        self.is_named = False
        """Something asks for its shape, so that `names` must stay."""
        self._action = action
        self._buffer = buffer = self.models.buffer(op.results[0].type)
        self.element = action.element_type or (buffer and (buffer.pointee or buffer.element_type))
        self.size: int | None = None
        """In the first layout."""

    @property
    def has_work(self) -> bool:
        """Whether promoting it would erase anything."""
        return not self.is_named or any(each.op is not self.op for each in self.accesses)

    def survey(self) -> bool:
        """Says whether it is as the class requires."""
        (buffer,), initial = self.op.results, self._action.initial
        if self.element is None or self.models.is_shared(buffer.type):
            return False
        # Most buffers that escape do so at once, and descriptors are slow to make.
        if any(self.models.action(use.operation) is None for use in uses_of(buffer)):
            return False
        try:
            pending = [(buffer, self._descriptors(self.element))]
            if initial is not None:
                if initial.type != self.element:
                    return False
                self._typed(self.op, Kind.STORE, initial, pending[0][1], ())
            for value, descriptors in pending:
                for op in dict.fromkeys(use.operation for use in uses_of(value)):
                    if (view := self._follow(op, value, descriptors)) is not None:
                        pending.append((op.results[0], view))
        except (_Escapes, Unsupported):
            return False
        return True

    def _descriptors(self, element: Attribute) -> list[Descriptor]:
        action, type, bits = self._action, self.op.results[0].type, self.models.constant_bits
        if self._buffer is None or self._buffer.pointee is not None:
            count = 1 if action.count is None else bits(action.count)
            size = self.layouts[0].element_size(element)
            self.size = size * count if isinstance(count, int) else None
            return [Descriptor(as_address(0))] * len(self.layouts)
        sizes = [
            as_address(known)
            if isinstance(known := bits(x), int)
            else variable(("size", i), ADDRESS)
            for i, x in enumerate(action.sizes)
        ]
        found = [fresh_descriptor(layout, type, sizes) for layout in self.layouts]
        self.size = found[0].span[1].bits
        return found

    def _follow(
        self, op: Operation, buffer: SSAValue, descriptors: list[Descriptor]
    ) -> list[Descriptor] | None:
        """Note one user. For a view, gives the descriptors of its result."""
        models = self.models
        is_plain = not op.regions and not models.effects(op, models.of(op)) & Effect.OBSERVABLE
        action: Action | None = models.action(op) if is_plain else None
        if isinstance(action, CopyBytes) and buffer in (action.source, action.target):
            if action.source is buffer:
                self._untyped(op, Kind.COPY_OUT, action.target, descriptors, action.length)
            if action.target is buffer:
                self._untyped(op, Kind.COPY_IN, action.source, descriptors, action.length)
            return None
        if getattr(action, "buffer", None) is not buffer:
            raise _Escapes
        match action:
            case Load():
                self._typed(op, Kind.LOAD, op.results[0], descriptors, action.indices)
            case Store() if action.value is not buffer:
                self._typed(op, Kind.STORE, action.value, descriptors, action.indices)
            case FillBytes():
                self._untyped(op, Kind.FILL, action.byte, descriptors, action.length)
            case Lifetime() if self._action.on_stack:
                self.resets.append(op)
            case Free():
                self.names.append(op)
            case Extent() | Rank():
                self.is_named = True
            case View():
                self.names.append(op)
                self.is_named |= any(x.first_use is not None for x in op.results[1:])
                pairs = zip(self.layouts, descriptors, strict=True)
                return [_viewed(layout, op, action, source) for layout, source in pairs]
            case _:
                raise _Escapes
        return None

    def _typed(
        self,
        op: Operation,
        kind: Kind,
        value: SSAValue,
        descriptors: list[Descriptor],
        indices: Sequence[SSAValue] | Expression,
    ) -> None:
        numbers, spans = _numbers(self.models, indices), list[range]()
        for layout, descriptor in zip(self.layouts, descriptors, strict=True):
            start, placement = _start(descriptor, numbers), layout.placement(value.type)
            if placement is not None:
                spans.append(range(start, start + placement.stored))
            elif value.type == self.element and (self._buffer or not start):
                spans.append(range(start, start + layout.element_size(value.type)))
            else:
                raise _Escapes
        self._add(Access(op, kind, value, tuple(spans)))

    def _untyped(
        self,
        op: Operation,
        kind: Kind,
        value: SSAValue,
        descriptors: list[Descriptor],
        length: SSAValue | int,
    ) -> None:
        size = length if isinstance(length, int) else _bits(self.models, length)
        starts = (_start(descriptor, ()) for descriptor in descriptors)
        self._add(Access(op, kind, value, tuple(range(x, x + size) for x in starts)))

    def _add(self, access: Access) -> None:
        # One that is out of bounds only on some other target is undefined there, and may do this.
        if access.spans[0].stop > (1 << 48 if self.size is None else self.size):
            raise _Escapes
        self.accesses.append(access)


def _bits(models: Models, value: SSAValue) -> int:
    if not isinstance(bits := models.constant_bits(value), int):
        raise _Escapes
    return bits


def _numbers(models: Models, indices: Sequence[SSAValue] | Expression) -> tuple[int, ...]:
    is_mapped = isinstance(indices, Expression)
    bits: Any = [_bits(models, x) for x in (indices.inputs if is_mapped else indices)]
    if is_mapped:
        formula = models.formula(indices)
        bits = formula and formula.fold(*bits)
    if bits is None or any(x is None or x >= models.index_sort.sign_bit for x in bits):
        raise _Escapes
    return tuple(bits)


def _start(descriptor: Descriptor, indices: tuple[int, ...]) -> int:
    start = _address(descriptor, indices)
    if start is None or start >= ADDRESS.sign_bit or len(indices) != descriptor.rank:
        raise _Escapes
    return start


@lru_cache(maxsize=1024)
def _address(descriptor: Descriptor, indices: tuple[int, ...]) -> int | None:
    terms = list(map(as_address, indices))
    return None if descriptor.contains(terms).bits == 0 else descriptor.address(terms).bits


def _viewed(layout: DataLayout, op: Operation, view: View, source: Descriptor) -> Descriptor:
    if (traced := trace_view(layout, op, view, source.rank)) is None:
        raise _Escapes
    models = layout.models
    layouts: list[Any] = [models.layout(value.type) for value in traced.inputs]
    inputs = (
        constant(_bits(models, x), y.sort) for x, y in zip(traced.inputs, layouts, strict=True)
    )
    return _applied(traced._replace(inputs=()), source, *inputs)


@lru_cache(maxsize=1024)
def _applied(traced: TracedView, source: Descriptor, *inputs: Any) -> Descriptor:
    return traced.apply(source, inputs).descriptor
