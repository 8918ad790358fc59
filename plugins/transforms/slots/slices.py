"""Cutting a slot into *slices*, each of which one SSA value can stand for.

No write covers only a part of a slice, so poison in one member never spreads to another. An access
is taken apart into *leaves*, and a leaf is made of *pieces* of slices. The result names no byte
offset, so it can be the same in data layouts whose offsets differ.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xdsl.dialects.builtin import IndexType, IntegerType, VectorType
from xdsl.ir import Attribute

from ....ir.attributes import bit_width
from ....ir.memory import DataLayout
from ....ir.models import Pieces
from ....ir.models.literals import element_of
from ....ir.models.parts import Path
from .uses import Access, Kind

MAX_LEAVES = 64
"""Of one access."""
_MAX_INTEGER = 64
"""The bytes in an integer that is cut up or joined."""


class Uncuttable(Exception):
    pass


class Leaf(NamedTuple):
    span: range
    type: Attribute
    access: int
    """Its position among the accesses."""
    path: Path = ()


class Slice(NamedTuple):
    span: range
    type: Attribute


class Piece(NamedTuple):
    """What a leaf and a slice share. The numbers count bits, and are zero if the two are alike."""

    slice: int
    slice_width: int = 0
    leaf_width: int = 0
    width: int = 0
    slice_shift: int = 0
    leaf_shift: int = 0


def _clusters(leaves: Iterable[Leaf]) -> Iterator[list[Leaf]]:
    """The sets that overlap."""
    cluster: list[Leaf] = []
    end = 0
    for leaf in sorted(leaves, key=lambda leaf: leaf.span.start):
        if cluster and leaf.span.start >= end:
            yield cluster
            cluster = []
        cluster.append(leaf)
        end = max(end, leaf.span.stop)
    if cluster:
        yield cluster


def _between(edges: Sequence[int], start: int, stop: int) -> Sequence[int]:
    return edges[bisect_right(edges, start) : bisect_left(edges, stop)]


def _lanes(type: Attribute) -> int:
    return type.element_count() if isinstance(type, VectorType) else 1


def _is_number(type: Attribute) -> bool:
    return bool(bit_width(element_of(type))) or isinstance(element_of(type), IndexType)


def is_dense(type: Attribute, size: int) -> bool:
    """Whether every bit of its bytes is a part of its value, unlike those of an `i1`."""
    element = element_of(type)
    bits = None if isinstance(element, IndexType) else bit_width(element)
    return not bits or bits * _lanes(type) == 8 * size


class Cutter:
    """Works in one data layout. Raises `Uncuttable`."""

    def __init__(self, layout: DataLayout, position: int, pieces: Pieces) -> None:
        self._layout, self._position, self._pieces = layout, position, pieces

    def leaves(self, accesses: Sequence[Access], edges: Sequence[int]) -> list[Leaf]:
        """Those of the loads and the stores. `edges` are the ends of the other accesses."""
        whole = [
            Leaf(x.spans[self._position], x.value.type, number)
            for number, x in enumerate(accesses)
            if x.kind in (Kind.LOAD, Kind.STORE)
        ]
        if not all(leaf.span for leaf in whole):
            raise Uncuttable
        members: list[Leaf] = []
        for cluster in _clusters(whole):
            stays = not edges and all(leaf[:2] == cluster[0][:2] for leaf in cluster)
            members += cluster if stays else self._flattened(cluster, into_lanes=False)
        leaves: list[Leaf] = []
        for cluster in _clusters(members):
            span = cluster[0].span
            stays = all(x.span == span for x in cluster) and not _between(
                edges, span.start, span.stop
            )
            leaves += cluster if stays else self._flattened(cluster, into_lanes=True)
        return leaves

    def _flattened(self, leaves: Sequence[Leaf], *, into_lanes: bool) -> Iterator[Leaf]:
        for whole in leaves:
            pending, budget = [whole], 2 * MAX_LEAVES
            while pending:
                leaf = pending.pop()
                placement = self._layout.placement(leaf.type)
                if placement is None:
                    raise Uncuttable
                count = len(placement.members) or placement.length
                if not placement.stored:
                    continue
                if not count or (isinstance(leaf.type, VectorType) and not into_lanes):
                    yield leaf
                    continue
                budget -= count
                if count < 0 or budget < 0 or not self._pieces.splits(leaf.type):
                    raise Uncuttable
                pending += (self._member(leaf, placement.member(x), x) for x in range(count)[::-1])

    def _member(self, whole: Leaf, member: tuple[int, Attribute] | None, index: int) -> Leaf:
        placement = member and self._layout.placement(member[1])
        if member is None or placement is None:
            raise Uncuttable
        start = whole.span.start + member[0]
        span = range(start, start + placement.stored)
        return Leaf(span, member[1], whole.access, (*whole.path, index))

    def slices(
        self, writes: Sequence[Leaf], reads: Sequence[Leaf], edges: Sequence[int]
    ) -> list[Slice]:
        """In order. They cover the leaves, and are cut at `edges` and at the ends of `writes`."""
        ends = (end for leaf in writes for end in (leaf.span.start, leaf.span.stop))
        cuts = sorted({*edges, *ends})
        written, read = _types_by_span(writes), _types_by_span(reads)
        slices: list[Slice] = []
        for cluster in _clusters((*writes, *reads)):
            start, stop = cluster[0].span.start, max(leaf.span.stop for leaf in cluster)
            for ends in pairwise((start, *_between(cuts, start, stop), stop)):
                span = range(*ends)
                slices.append(Slice(span, _best(written.get(span, []), read.get(span, []), span)))
        return slices

    def pieces(self, span: range, type: Attribute, slices: Sequence[Slice]) -> tuple[Piece, ...]:
        found: list[Piece] = []
        for number in overlapping(slices, span):
            own, own_type = slices[number]
            if (own, own_type) == (span, type):
                return (Piece(number),)
            shared = range(max(own.start, span.start), min(own.stop, span.stop))
            if self._layout.is_big_endian:
                shifts = (own.stop - shared.stop, span.stop - shared.stop)
            else:
                shifts = (shared.start - own.start, shared.start - span.start)
            if not (is_dense(type, len(span)) and is_dense(own_type, len(own))):
                raise Uncuttable
            if (
                own != span
                or not self._pieces.cast(type, own_type)
                or not self._pieces.cast(own_type, type)
            ):
                self.check_integer(type, len(span))
                self.check_integer(own_type, len(own))
            found.append(
                Piece(number, *(8 * x for x in (len(own), len(span), len(shared), *shifts)))
            )
        return tuple(found)

    def check_integer(self, type: Attribute, size: int) -> None:
        """That `type` can be read as an integer, and the other way round."""
        if size > _MAX_INTEGER or not self._pieces.integers or not is_dense(type, size):
            raise Uncuttable
        integer, cast = IntegerType(8 * size), self._pieces.cast
        if type != integer and not (cast(type, integer) and cast(integer, type)):
            raise Uncuttable


def overlapping(slices: Sequence[Slice], span: range) -> range:
    """The positions of the slices that share a byte with `span`."""
    first = bisect_right(slices, span.start, key=lambda each: each.span.stop)
    return range(first, bisect_left(slices, span.stop, key=lambda x: x.span.start) if span else 0)


def _types_by_span(leaves: Iterable[Leaf]) -> dict[range, list[Attribute]]:
    found: dict[range, list[Attribute]] = {}
    for leaf in leaves:
        if leaf.type not in (types := found.setdefault(leaf.span, [])):
            types.append(leaf.type)
    return found


def _best(written: Sequence[Attribute], read: Sequence[Attribute], span: range) -> Attribute:
    """A pointer stays one, and a lane that is poison spoils no more than it did in memory."""
    if not written and not read:
        if len(span) > _MAX_INTEGER:
            raise Uncuttable
        return IntegerType(8 * len(span))

    def merit(type: Attribute) -> tuple[int, bool, bool]:
        return _lanes(type), type in read and not _is_number(type), type in read

    best = max(written or read, key=merit)
    loses_pointer = _is_number(best) and any(x in read and not _is_number(x) for x in written)
    if loses_pointer or any(_lanes(best) % _lanes(type) for type in written):
        raise Uncuttable
    return best
