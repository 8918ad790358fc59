"""What the ops of the tensor dialect compute."""

from __future__ import annotations

import math
from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr

from ....ir.algebra import Term, all_of, select
from ....ir.models import Malformed, integer_of
from ....ir.semantics import Lane, Unsupported
from ....ir.spaces import Array, SpaceScope
from ..common.slices import as_stated, concatenated, index_list, result_extents, slice_of


def empty(at: SpaceScope, *sizes: Lane) -> Array:
    return at.empty(result_extents(at, sizes), at.results[0].sort)


def splat(at: SpaceScope, element: Array | Lane, *sizes: Lane) -> Array:
    return at.filled(result_extents(at, sizes), at.whole(element))


def generate(at: SpaceScope, *sizes: Lane) -> Array:
    return at.generate(result_extents(at, sizes), lambda *index: at.run(index)[0])


def extract(at: SpaceScope, tensor: Array, *indices: Lane) -> Lane:
    return tensor[indices]


def insert(at: SpaceScope, element: Array | Lane, tensor: Array, *indices: Lane) -> Array:
    result = at.destination(tensor)
    result[indices] = at.whole(element)
    return result


def dim(at: SpaceScope, tensor: Array, dimension: Lane) -> Term:
    number = at.index(dimension)
    at.ub_if(number.uge(tensor.rank), "the dimension is not one of the tensor's")
    extent = at.index(0)
    for position, each in enumerate(tensor.extents):
        extent = select(number.eq(position), each, extent) if position else each
    return extent


def rank(at: SpaceScope, tensor: Array) -> Term:
    return at.index(tensor.rank)


def cast(at: SpaceScope, tensor: Array) -> Array:
    shape = at.results[0].shape
    if shape is not None and len(shape) != tensor.rank:
        at.ub_if(at.index(tensor.rank).ne(len(shape)), "the tensor has another rank")
        return at.empty([max(extent, 0) for extent in shape], tensor.sort)
    return tensor


def bitcast(at: SpaceScope, tensor: Array) -> Array:
    sort = at.results[0].sort
    return at.generate(tensor.extents, lambda *i: at.apply("bitcast", tensor[i], sort=sort))


def _reassociation(at: SpaceScope) -> list[list[int]]:
    groups = at.properties.get("reassociation")
    if not isinstance(groups, ArrayAttr) or not all(isinstance(x, ArrayAttr) for x in groups.data):
        raise Malformed("needs a reassociation that is a list of lists")
    return [list(map(integer_of, group.data)) for group in groups.data]


def _product(at: SpaceScope, extents: Sequence[Term], group: Sequence[int]) -> Term:
    return math.prod((extents[dimension] for dimension in group), start=at.index(1))


def collapse_shape(at: SpaceScope, tensor: Array) -> Array:
    extents = [_product(at, tensor.extents, group) for group in _reassociation(at)]
    return at.reshaped(tensor, as_stated(at, extents))


def expand_shape(at: SpaceScope, tensor: Array, *sizes: Lane) -> Array:
    extents = as_stated(at, index_list(at, "static_output_shape", iter(sizes)))
    for extent, group in zip(tensor.extents, _reassociation(at), strict=True):
        at.agree(extent, _product(at, extents, group))
    return at.reshaped(tensor, extents)


def reshape(at: SpaceScope, tensor: Array, shape: Array) -> Array:
    (length,) = shape.extents
    if length.bits is None:
        raise Unsupported("a result whose rank is not static")
    extents = at.indices([shape[position] for position in range(length.bits)])
    return at.reshaped(tensor, as_stated(at, extents))


def extract_slice(at: SpaceScope, tensor: Array, *dynamic: Lane) -> Array:
    return slice_of(at, dynamic).extract(at, tensor, at.results[0].shape)


def insert_slice(at: SpaceScope, part: Array, tensor: Array, *dynamic: Lane) -> Array:
    result = at.destination(tensor)
    slice_of(at, dynamic).insert(at, part, result)
    return result


def concat(at: SpaceScope, *parts: Array) -> Array:
    return concatenated(at, parts, integer_of(at.properties.get("dim")))


def pad(at: SpaceScope, tensor: Array, *dynamic: Lane) -> Array:
    given = iter(dynamic)
    lows, highs = (index_list(at, key, given) for key in ("static_low", "static_high"))
    for amount in (*lows, *highs):
        at.ub_if(amount.slt(0), "the padding is negative")
    extents = [x + y + z for x, y, z in zip(lows, tensor.extents, highs, strict=True)]

    def element(*index: Term) -> Lane:
        inner = [each - low for each, low in zip(index, lows, strict=True)]
        is_inside = all_of(map(Term.ult, inner, tensor.extents))
        return at.choose(is_inside, lambda: tensor[inner], lambda: at.run(index)[0])

    return at.generate(as_stated(at, extents), element)
