"""The ops of tosa that only move elements."""

from __future__ import annotations

import math

from ....ir.algebra import FALSE, TRUE, Term, all_of, select
from ....ir.models import integer_of, integers_of
from ....ir.semantics import Lane, Unsupported
from ....ir.spaces import Array, SpaceScope
from ..common.slices import as_stated, concatenated
from .lanes import poison_if
from .shapes import axis_of, entries


def reshape(at: SpaceScope, tensor: Array, shape: Array) -> Array:
    """One size may be -1, which stands for what the others leave."""
    sizes, one = entries(at, shape), at.index(1)
    count = math.prod(tensor.extents, start=one)
    others = math.prod((select(size.eq(-1), one, size) for size in sizes), start=one)
    missing = sum((size.eq(-1).zext(one.width) for size in sizes), at.index(0))
    at.ub_if(missing.ugt(1), "more than one size is left to be inferred")
    extents = [select(size.eq(-1), count.udiv(others.umax(1)), size) for size in sizes]
    at.ub_if(math.prod(extents, start=one).ne(count), "a reshape changes the number of elements")
    return at.reshaped(tensor, as_stated(at, extents))


def transpose(at: SpaceScope, tensor: Array) -> Array:
    order = list(integers_of(at.properties.get("perms")))
    if sorted(order) != list(range(tensor.rank)):
        raise Unsupported("a list that is no permutation")
    extents = as_stated(at, [tensor.extents[dimension] for dimension in order])
    return at.generate(extents, lambda *i: tensor[[i[order.index(x)] for x in sorted(order)]])


def slice(at: SpaceScope, tensor: Array, start: Array, size: Array) -> Array:
    """A size of -1 takes all that follows the start."""
    starts, sizes = (entries(at, shape, tensor.rank) for shape in (start, size))
    rests = list(map(Term.__sub__, tensor.extents, starts))
    extents = as_stated(at, [select(x.eq(-1), y, x) for x, y in zip(sizes, rests, strict=True)])
    for first, extent, rest in zip(starts, extents, rests, strict=True):
        at.ub_if(first.slt(0), "the slice starts below zero")
        at.ub_if(extent.sle(0) | extent.sgt(rest), "the slice is empty or out of bounds")
    return at.generate(extents, lambda *index: tensor[list(map(Term.__add__, starts, index))])


def concat(at: SpaceScope, *parts: Array) -> Array:
    return concatenated(at, parts, integer_of(at.properties.get("axis")))


def pad(at: SpaceScope, tensor: Array, padding: Array, filler: Array) -> Array:
    amounts = entries(at, padding, 2 * tensor.rank)
    for amount in amounts:
        at.ub_if(amount.slt(0), "the padding is negative")
    lows, highs = amounts[::2], amounts[1::2]

    def element(*index: Term) -> Lane:
        inner = list(map(Term.__sub__, index, lows))
        is_inside = all_of(map(Term.ult, inner, tensor.extents))
        return at.choose(is_inside, lambda: tensor[inner], lambda: filler[0])

    extents = [x + y + z for x, y, z in zip(lows, tensor.extents, highs, strict=True)]
    return at.generate(as_stated(at, extents), element)


def reverse(at: SpaceScope, tensor: Array) -> Array:
    axis = axis_of(at, tensor)
    last = tensor.extents[axis] - 1
    return at.generate(
        as_stated(at, tensor.extents), lambda *i: tensor[*i[:axis], last - i[axis], *i[axis + 1 :]]
    )


def tile(at: SpaceScope, tensor: Array, multiples: Array) -> Array:
    """A multiple of -1 is whatever gives the result's type."""
    stated = at.results[0].shape or (-1,) * tensor.rank
    counts = entries(at, multiples, tensor.rank)
    for times in counts:
        at.ub_if(times.sle(0) & times.ne(-1), "a multiple is not positive")
    columns = zip(tensor.extents, counts, stated, strict=True)
    extents = [select(times.eq(-1), at.index(y), x * times) for x, times, y in columns]
    return at.generate(
        as_stated(at, extents), lambda *index: tensor[list(map(Term.urem, index, tensor.extents))]
    )


def _row(at: SpaceScope, index: Lane, rows: Term) -> tuple[Term, Term]:
    """An element that names one of `rows`, as an index, and whether it fails to."""
    width = max(rows.width, index.value.width)
    is_outside = index.value.sext(width).uge(rows.zext(width))
    return at.index(index), is_outside


def gather(at: SpaceScope, values: Array, indices: Array) -> Array:
    batches, rows, channels = values.extents

    def element(batch: Term, place: Term, channel: Term) -> Lane:
        row, failed = _row(at, indices[batch, place], rows)
        return poison_if(at, failed, lambda: values[batch, row, channel], values.sort)

    extents = [at.agree(batches, indices.extents[0]), indices.extents[1], channels]
    return at.generate(as_stated(at, extents), element)


def scatter(at: SpaceScope, values: Array, indices: Array, updates: Array) -> Array:
    """No row may be named twice."""
    batches, rows, channels = values.extents
    batches = at.agree(batches, indices.extents[0], updates.extents[0])
    places = at.agree(indices.extents[1], updates.extents[1])
    channels = at.agree(channels, updates.extents[2])
    result, is_named = at.destination(values), at.filled([batches, rows], FALSE)
    has_failed = at.filled((), FALSE)
    with at.over([batches], [places]) as (batch, place):
        row, failed = _row(at, indices[batch, place], rows)
        failed = at.choose(failed, lambda: TRUE, lambda: is_named[batch, row]).value
        has_failed[()] = has_failed[()].value | failed
        with at.when(~failed):
            is_named[batch, row] = TRUE
            with at.over([channels]) as (channel,):
                result[batch, row, channel] = updates[batch, place, channel]
    failed = has_failed[()].value
    return at.generate(
        as_stated(at, result.extents),
        lambda *index: poison_if(at, failed, lambda: result[index], result.sort),
    )
