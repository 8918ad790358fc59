"""`linalg.pack` and `unpack`, which cut a tensor into tiles and put it together again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ....ir.algebra import Term, all_of
from ....ir.models import integers_of
from ....ir.semantics import Lane
from ....ir.spaces import Array, SpaceScope
from ..common.slices import groups_of, index_list


class _Tiling(NamedTuple):
    order: Sequence[int]
    """For each outer dimension of the packed tensor, the one of the plain tensor that it is."""
    tiles: dict[int, Term]
    """By dimension of the plain tensor, in the order of the packed tensor's inner dimensions."""


def _tiling(at: SpaceScope, rank: int, dynamic: Sequence[Lane]) -> _Tiling:
    stated = at.properties.get("outer_dims_perm")
    sizes = index_list(at, "static_inner_tiles", iter(dynamic))
    for size in sizes:
        at.ub_if(size.sle(0), "a tile is empty")
    tiles = dict(zip(integers_of(at.properties.get("inner_dims_pos")), sizes, strict=True))
    return _Tiling((stated is not None and integers_of(stated)) or range(rank), tiles)


def pack(at: SpaceScope, source: Array, packed: Array, *others: Lane) -> Array:
    *_, padding, dynamic = groups_of(at, (None, None, *others))
    order, tiles = _tiling(at, source.rank, list(filter(None, dynamic)))

    def element(*index: Term) -> Lane:
        position = [index[order.index(each)] for each in range(source.rank)]
        for (dimension, size), inner in zip(tiles.items(), index[source.rank :], strict=True):
            position[dimension] = position[dimension] * size + inner
        if not padding:
            return source[position]
        is_inside = all_of(map(Term.ult, position, source.extents))
        return at.choose(is_inside, lambda: source[position], lambda: padding[0])

    return at.generate(packed.extents, element)


def unpack(at: SpaceScope, packed: Array, plain: Array, *dynamic: Lane) -> Array:
    order, tiles = _tiling(at, plain.rank, dynamic)

    def element(*index: Term) -> Lane:
        outer = [index[x].udiv(tiles[x]) if x in tiles else index[x] for x in order]
        return packed[(*outer, *(index[x].urem(size) for x, size in tiles.items()))]

    return at.generate(plain.extents, element)
