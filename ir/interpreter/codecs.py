"""Loading and storing the values of one type: as scalars, at the offsets of the data layout."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Attribute

from ..attributes import bit_width
from ..memory import DataLayout, Placement, agreed
from ..semantics import MAX_LANES, Unsupported
from .representation import UNWRITTEN, Format, address_format, number_format, packed_format
from .store import Allocation, Cell

_BYTES_A_SCALAR = 64


class Composite(tuple[Any, ...]):
    """The members of a value whose type has no layout, such as a struct that holds a pointer.

    Like any other value, a member or the whole may be None, for poison.
    """

    __slots__ = ()


def codec_of(layouts: Sequence[DataLayout], type: Attribute) -> Codec:
    """It follows the first of `layouts`. There is one for each type."""
    models = layouts[0].models
    known: dict[Attribute, Codec] = models.remembered((Codec, *layouts), dict, None)

    def compute() -> Codec:
        if type not in known:
            placement, layout = layouts[0].placement(type), models.layout(type)
            has_parts = placement and (placement.members or placement.stride or not placement.size)
            is_scalar = layout is not None and layout.is_scalar
            known[type] = (_Aggregate if has_parts and not is_scalar else Codec)(layouts, type)
        return known[type]

    return models.remembered((Codec, *layouts, id(type)), compute, type)


class Codec:
    """That of a type whose values are stored whole. Nothing here checks an address."""

    def __init__(self, layouts: Sequence[DataLayout], type: Attribute) -> None:
        self.layouts, self.type = layouts, type
        layout = layouts[0].models.layout(type)
        self.layout = layout if layout and layout.size >= 0 else None
        self._placement = layouts[0].placement(type) or layouts[0].pointer()
        self.size, self.stored = self._placement.size, self._placement.stored
        self.lanes = self.layout.size if self.layout else 1

    @cached_property
    def format(self) -> Format:
        orders = tuple(dict.fromkeys(each.is_big_endian for each in self.layouts))
        placement, layout = self.layouts[0].placement(self.type), self.layout
        if placement and layout and layout.is_scalar:
            return number_format(self.stored, orders, layout.sort)
        if placement and layout and placement.element:
            return packed_format(self.stored, orders, layout.sort, layout.size)
        is_opaque = isinstance(self.type, MemRefType | UnrankedMemRefType) or bit_width(self.type)
        if placement and not (layout or placement.element or is_opaque):
            return address_format(self.stored, orders)
        return Format(self.stored, layout.normalize([0]) if layout else 0)

    @cached_property
    def is_certain(self) -> bool:
        """Whether its scalars lie at the same offsets in every layout."""

        def offsets(layout: DataLayout) -> Placement | None:
            placement = layout.placement(self.type)
            return placement and placement._replace(alignment=0)

        return agreed(self.layouts, offsets) is not None

    @cached_property
    def weight(self) -> int:
        """How much work an access is, in scalars."""
        return 1 + self.stored // _BYTES_A_SCALAR

    def load(self, allocation: Allocation, address: int) -> Any:
        return allocation.read(address, self.format)

    def store(self, allocation: Allocation, address: int, value: Any) -> None:
        allocation.write(address, self.format, value)

    def cell(self, value: Any, address: int, offset: int, lane: int | None = None) -> Cell:
        """The cell at byte `offset` of `value`, were it stored at `address`. With `lane`, the
        value is the part of a sequence of lanes that begins there."""
        if offset >= self.stored:
            return address + offset, UNWRITTEN, 0
        return address, self.format, value if lane is None else self.part(value, lane)

    def part(self, lanes: Sequence[Any] | None, first: int) -> Any:
        """The value whose lanes begin at `first` among those of a larger one."""
        if lanes is None or self.layout is None:
            return None
        return self.layout.normalize(
            lanes if len(lanes) == 1 else lanes[first : first + self.lanes]
        )


class _Aggregate(Codec):
    """That of an array, a vector or a struct."""

    @cached_property
    def _members(self) -> Sequence[Codec]:
        """Of an array, only its element."""
        element, members = self._placement.element, self._placement.members
        return [codec_of(self.layouts, x) for _, x in ([(0, element)] if element else members)]

    @cached_property
    def _first_lanes(self) -> Sequence[int]:
        return list(accumulate((member.lanes for member in self._members), initial=0))

    @cached_property
    def _by_offset(self) -> Sequence[tuple[int, int]]:
        members = enumerate(self._placement.members)
        return sorted((at, index) for index, (at, _) in members if self._members[index].stored)

    def _member(self, index: int) -> tuple[Codec, int, int]:
        """A member, its offset and its first lane."""
        if self._placement.element is None:
            return self._members[index], self._placement.members[index][0], self._first_lanes[index]
        (element,) = self._members
        return element, index * self._placement.stride, index * element.lanes

    @cached_property
    def _parts(self) -> Sequence[tuple[Codec, int, int]]:
        count = len(self._placement.members) or self._placement.length
        if count < 0 or self.weight > MAX_LANES:
            raise Unsupported(f"more than {MAX_LANES} elements")
        return list(map(self._member, range(count)))

    @cached_property
    def _gaps(self) -> Sequence[tuple[int, int]]:
        """The offset and the size of each run of padding."""
        ranges = sorted((offset, offset + member.stored) for member, offset, _ in self._parts)
        ends, starts = [0, *(x for _, x in ranges)], [*(x for x, _ in ranges), self.stored]
        return [(end, start - end) for end, start in zip(ends, starts, strict=True) if start > end]

    @cached_property
    def _scalars(self) -> Sequence[tuple[Format, int]] | None:
        """The format and the offset of each lane, if they are its members."""
        is_flat = self.layout and all(x.layout and x.layout.is_scalar for x in self._members)
        return [(member.format, offset) for member, offset, _ in self._parts] if is_flat else None

    @cached_property
    def weight(self) -> int:
        inner = sum(member.weight for member in self._members) * max(self._placement.length, 1)
        return max(inner, Codec.weight.func(self))

    @cached_property
    def is_certain(self) -> bool:
        return Codec.is_certain.func(self) and all(x.is_certain for x in self._members)

    def load(self, allocation: Allocation, address: int) -> Any:
        if self.layout is None:
            return Composite(x.load(allocation, address + at) for x, at, _ in self._parts)
        if self._scalars:
            read = allocation.read
            return self.layout.normalize([read(address + at, x) for x, at in self._scalars])
        lanes: list[Any] = []
        for member, offset, _ in self._parts:
            value = member.load(allocation, address + offset)
            stored = value if isinstance(value, tuple) else (value,)
            lanes += stored * member.lanes if len(stored) == 1 else stored
        return self.layout.normalize(lanes)

    def store(self, allocation: Allocation, address: int, value: Any) -> None:
        for offset, size in self._gaps:
            allocation.erase(address + offset, size)
        if self._scalars and type(value) is tuple:
            lanes = value * self.lanes if len(value) == 1 else value
            for (format, offset), lane in zip(self._scalars, lanes, strict=True):
                allocation.write(address + offset, format, lane)
            return
        for index, (member, offset, first) in enumerate(self._parts):
            is_apart = isinstance(_known(value), Composite)
            inner = value[index] if is_apart else member.part(value, first)
            member.store(allocation, address + offset, inner)

    def cell(self, value: Any, address: int, offset: int, lane: int | None = None) -> Cell:
        if self._placement.element is not None and offset < self.stored:
            index = offset // self._placement.stride
        elif before := bisect_right(self._by_offset, (offset, len(self._members))):
            index = self._by_offset[before - 1][1]
        else:
            return address + offset, UNWRITTEN, 0
        member, start, first = self._member(index)
        if lane is None and isinstance(_known(value), Composite):
            return member.cell(value[index], address + start, offset - start)
        return member.cell(value, address + start, offset - start, (lane or 0) + first)


def _known(value: Any) -> Any:
    if value is not None and not isinstance(value, tuple):
        raise Unsupported("a composite whose members are not known")
    return value
