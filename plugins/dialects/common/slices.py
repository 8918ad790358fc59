"""Parts of index spaces that several dialects share: operand groups, index lists and slices."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple, TypeVar

from ....ir.algebra import Term
from ....ir.models import integers_of
from ....ir.models.properties import split
from ....ir.semantics import Lane, Unsupported
from ....ir.spaces import Array, SpaceScope

DYNAMIC = -(1 << 63)
"""In a list of static indices, it stands for the next operand."""

_Operand = TypeVar("_Operand")


def groups_of(at: SpaceScope, operands: Sequence[_Operand]) -> list[Sequence[_Operand]]:
    """The operands, split by the op's `operandSegmentSizes`."""
    return split(operands, integers_of(at.properties.get("operandSegmentSizes")))


def _next(dynamic: Iterator[Lane]) -> Lane:
    if (found := next(dynamic, None)) is None:
        raise Unsupported("too few dynamic operands")
    return found


def index_list(at: SpaceScope, key: str, dynamic: Iterator[Lane]) -> tuple[Term, ...]:
    """The indices in the property `key`, with operands from `dynamic` where it has none."""
    return mixed(at, integers_of(at.properties.get(key)), dynamic)


def mixed(at: SpaceScope, static: Sequence[int], dynamic: Iterator[Lane]) -> tuple[Term, ...]:
    return at.indices([_next(dynamic) if x == DYNAMIC else x for x in static])


def result_extents(at: SpaceScope, dynamic: Sequence[Lane] = ()) -> tuple[Term, ...]:
    """The extents of the first result's type, with operands for those that it leaves dynamic."""
    shape = at.results[0].shape
    if shape is None:
        raise Unsupported("a result whose rank is not static")
    return mixed(at, [DYNAMIC if extent < 0 else extent for extent in shape], iter(dynamic))


def as_stated(at: SpaceScope, extents: Sequence[Term]) -> list[Term]:
    """The extents of the first result, as constants wherever its type has them."""
    shape = at.results[0].shape
    stated = (-1,) * len(extents) if shape is None else shape
    return [x if y < 0 else at.agree(x, y) for x, y in zip(extents, stated, strict=True)]


class Slice(NamedTuple):
    offsets: Sequence[Term]
    sizes: Sequence[Term]
    strides: Sequence[Term]

    def kept(self, part: Sequence[int] | None) -> list[int]:
        """The dimensions that are left in a part of that shape, which may lack some of size one."""
        if part is None:
            raise Unsupported("a slice whose rank is not static")
        kept: list[int] = []
        for dimension, size in enumerate(self.sizes):
            wanted = part[len(kept)] if len(kept) < len(part) else None
            if wanted == (-1 if size.bits is None else size.bits):
                kept.append(dimension)
            elif size.bits != 1:
                raise Unsupported("a slice that does not have the shape of its type")
        if len(kept) != len(part):
            raise Unsupported("a slice that does not have the rank of its type")
        return kept

    def position(self, kept: Sequence[int], index: Sequence[Term]) -> list[Term]:
        """Where an index of the part is in the whole."""
        steps = dict(zip(kept, index, strict=True))
        return [
            offset + steps[dimension] * self.strides[dimension] if dimension in steps else offset
            for dimension, offset in enumerate(self.offsets)
        ]

    def extract(self, at: SpaceScope, whole: Array, shape: Sequence[int] | None) -> Array:
        kept = self.kept(shape)
        sizes = [self.sizes[dimension] for dimension in kept]
        return at.generate(sizes, lambda *index: whole[self.position(kept, index)])

    def insert(self, at: SpaceScope, part: Array, whole: Array) -> None:
        """Write `part` to `whole`, which is a destination."""
        kept = self.kept([-1 if x.bits is None else x.bits for x in part.extents])
        sizes = [at.agree(x, self.sizes[y]) for x, y in zip(part.extents, kept, strict=True)]
        with at.over(sizes) as index:
            whole[self.position(kept, index)] = part[index]


SLICE_PROPERTIES = ("static_offsets", "static_sizes", "static_strides")


def slice_of(at: SpaceScope, dynamic: Sequence[Lane]) -> Slice:
    """For an op whose last operands, `dynamic`, are offsets, sizes and strides."""
    given = iter(dynamic)
    return Slice(*(index_list(at, key, given) for key in SLICE_PROPERTIES))


def concatenated(at: SpaceScope, parts: Sequence[Array], axis: int) -> Array:
    if not 0 <= axis < parts[0].rank:
        raise Unsupported("an axis that is not one of the operands'")
    columns = list(zip(*(part.extents for part in parts), strict=True))
    extents = [
        reduce(Term.__add__, column) if dimension == axis else at.agree(*column)
        for dimension, column in enumerate(columns)
    ]
    result, start = at.assembled(as_stated(at, extents), parts[0].sort), at.index(0)
    for part in parts:
        with at.over(part.extents) as index:
            result[(*index[:axis], start + index[axis], *index[axis + 1 :])] = part[index]
        start += part.extents[axis]
    return result
