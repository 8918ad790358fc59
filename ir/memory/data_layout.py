"""How types lie in bytes: their sizes, their alignments and the offsets of their members.

What a module does not state depends on the target. So there are several plausible layouts, and a
pass may rely only on an answer that is the same in all of them. The first is the interpreter's.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from xdsl.dialects.builtin import (
    ComplexType,
    IndexType,
    IntegerType,
    MemRefType,
    UnrankedMemRefType,
    VectorType,
)
from xdsl.ir import Attribute, Operation

from ..attributes import attribute_text, bit_width

if TYPE_CHECKING:
    from ..models import Models

_Answer = TypeVar("_Answer")
_float_name = re.compile(r"t?f(\d+)(E\w+)?").fullmatch

_HOST = {"big": 0, "p0": 8, "align p0": 8, "i64": 8, "i128": 16, "f64": 8, "f80": 16, "f128": 16}
_NARROW = _HOST | {"p0": 4, "align p0": 4, "index": 4}
_TARGETS = (
    _HOST,
    _HOST | {"i64": 4, "i128": 4, "other pointers": 4},  # LLVM's default, with a GPU's spaces
    _HOST | {"big": 1, "i128": 8, "f128": 8, "vectors": 8},  # s390x
    _NARROW | {"i128": 8, "f128": 8, "vectors": 8},  # 32-bit Arm
    _NARROW | {"i64": 4, "f64": 4, "f80": 4},  # 32-bit x86
)
"""In the keys of `Environment.data_layout`."""


class Placement(NamedTuple):
    """How one type lies in memory. Every number counts bytes."""

    size: int
    """With its padding: the distance between two of them in an array."""
    alignment: int
    stored: int
    """What a load or a store touches: 12 of the 16 bytes of a `vector<3xi32>`."""
    members: tuple[tuple[int, Attribute], ...] = ()
    """The offset and the type of each member of a struct."""
    element: Attribute | None = None
    """That of an array or a vector."""
    length: int = 0
    """How many elements it has. Negative for an array that runs to the end of its object."""
    stride: int = 0
    """Between its elements. Zero for lanes that are packed as bits, as in a `vector<8xi1>`."""

    def member(self, index: int) -> tuple[int, Attribute] | None:
        """The offset and the type of a member or an element, if it has an address."""
        if self.element is None:
            return self.members[index] if 0 <= index < len(self.members) else None
        is_inside = index >= 0 and (self.length < 0 or index < self.length)
        return (index * self.stride, self.element) if is_inside and self.stride else None


def _rounded(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _power_of_two(size: int) -> int:
    return 1 << max(size - 1, 0).bit_length()


class DataLayout:
    """The layout of one target."""

    def __init__(self, models: Models, entries: Mapping[str, int]) -> None:
        self.models, self._entries = models, entries
        self.is_big_endian = bool(entries["big"])
        self._by_type: dict[Attribute, Placement | None] = {}

    def placement(self, type: Attribute) -> Placement | None:
        """None for a type whose size is not known."""

        def compute() -> Placement | None:
            if type not in self._by_type:
                self._by_type[type] = self._place(type)
            return self._by_type[type]

        return self.models.remembered((self, id(type)), compute, type)

    def element_size(self, type: Attribute) -> int:
        """The size of a buffer's element. One of no known size is kept by reference."""
        return (self.placement(type) or self.pointer()).size

    def pointer(self, space: int = 0) -> Placement:
        entries = self._entries
        size = entries.get(f"p{space}") or entries.get("other pointers") or entries["p0"]
        alignment = entries.get(f"align p{space}") or min(size, entries["align p0"])
        return Placement(_rounded(size, alignment), alignment, size)

    def offset_width(self, space: int = 0) -> int:
        """The bits in which offsets from a pointer are computed."""
        return 8 * (self._entries.get(f"offset p{space}") or self.pointer(space).stored)

    def array(self, element: Attribute, length: int, stride: int | None = None) -> Placement | None:
        if (each := self.placement(element)) is None:
            return None
        stride = stride or each.size
        size = stride * max(length, 0)
        return Placement(size, each.alignment, size, (), element, length, stride)

    def struct(
        self, types: Sequence[Attribute], *, is_packed: bool = False, offsets: Sequence[int] = ()
    ) -> Placement | None:
        """Each member at the next offset that is aligned for it, unless `offsets` are given."""
        members: list[tuple[int, Attribute]] = []
        end, alignment = 0, 1 if is_packed else self._entries.get("structs", 1)
        for index, type in enumerate(types):
            if (member := self.placement(type)) is None:
                return None
            needed = 1 if is_packed else member.alignment
            members.append((offsets[index] if offsets else _rounded(end, needed), type))
            end, alignment = max(end, members[-1][0] + member.size), max(alignment, needed)
        size = _rounded(end, alignment)
        return Placement(size, alignment, size, tuple(members))

    def _place(self, type: Attribute) -> Placement | None:
        if isinstance(type, VectorType):
            return self._vector(type)
        if isinstance(type, ComplexType):
            return self.struct([type.element_type] * 2)
        if isinstance(type, MemRefType | UnrankedMemRefType):
            pointer, index = self.pointer(), self._scalar(self._bits(IndexType()) or 0, "i")
            rank = len(type.shape) if isinstance(type, MemRefType) else None
            words = (1, 1) if rank is None else (2, 1 + 2 * rank)
            size = words[0] * pointer.size + words[1] * index.size
            return Placement(size, max(pointer.alignment, index.alignment), size)
        if bits := self._bits(type):
            return self._scalar(bits, "i" if isinstance(type, IntegerType | IndexType) else "f")
        found = (d.placement(self, type) for d in self.models.describers(type) if d.placement)
        return next(filter(None, found), None)

    def _bits(self, type: Attribute) -> int | None:
        if not isinstance(type, IndexType):
            named = _float_name(attribute_text(type))
            return int(named[1]) if named else bit_width(type)
        return self.models.index_width or 8 * self._entries.get("index", 8)

    def _scalar(self, bits: int, kind: str) -> Placement:
        stored = _rounded(bits, 8) // 8
        natural = _power_of_two(stored)
        # An integer with no entry is aligned like the next wider one, or else like the widest.
        like = f"i{8 * min(natural, 16)}" if kind == "i" else ""
        alignment = self._entries.get(f"{kind}{bits}") or self._entries.get(like, natural)
        return Placement(_rounded(stored, alignment), alignment, stored)

    def _vector(self, type: VectorType[Attribute]) -> Placement | None:
        """Only the last dimension is a vector to LLVM. Those before it are arrays."""
        element, (length, *inner) = type.element_type, type.get_shape() or (1,)
        if any(type.get_scalable_dims()) or (lane := self.placement(element)) is None:
            return None
        if inner:
            return self.array(VectorType(element, inner), length)
        bits = self._bits(element) or 8 * lane.stored
        stored = _rounded(bits * length, 8) // 8
        natural = _power_of_two(stored)
        stated = self._entries.get(f"v{bits * length}")
        alignment = stated or min(natural, self._entries.get("vectors", natural))
        stride = 0 if bits % 8 else bits // 8
        return Placement(
            _rounded(stored, alignment), alignment, stored, (), element, length, stride
        )


def _targets(stated: Mapping[str, int]) -> Sequence[dict[str, int]]:
    """A target that is plainly not the host most likely has LLVM's defaults for the rest."""
    if all(stated.get(key, own) == own for key, own in _HOST.items()):
        return _TARGETS
    return _HOST | {"i64": 4, "i128": stated.get("i64", 4)}, *_TARGETS


def data_layouts(models: Models, op: Operation | None) -> Sequence[DataLayout]:
    """The layouts that may hold at `op`. The first is that of a 64-bit little-endian host, unless
    the ops around say otherwise. It reads them all, so ask once for a function."""
    stated: dict[str, int] = {}
    while op is not None:
        for dialect in models.dialects.eager if op.regions else ():
            if dialect.environment:
                stated = dict(dialect.environment(op).data_layout) | stated
        op = op.parent_op()

    def compute() -> Sequence[DataLayout]:
        # Once pointers are stated, those of a space with no entry are like the default one's.
        common = stated | ({"other pointers": 0} if "p0" in stated else {})
        merged = (tuple(sorted((target | common).items())) for target in _targets(stated))
        return [DataLayout(models, dict(entries)) for entries in dict.fromkeys(merged)]

    return models.remembered((DataLayout, *sorted(stated.items())), compute, None)


def agreed(layouts: Sequence[DataLayout], ask: Callable[[DataLayout], _Answer]) -> _Answer | None:
    """The answer that every layout gives, or None if it depends on the target."""
    first = ask(layouts[0])
    return first if all(ask(layout) == first for layout in layouts[1:]) else None
