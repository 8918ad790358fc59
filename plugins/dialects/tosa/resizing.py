"""`tosa.resize`, which samples an image at positions that are fractions."""

from __future__ import annotations

from typing import NamedTuple

from ....ir.algebra import Term, apply, select
from ....ir.models import keywords_of
from ....ir.semantics import Lane, Scope, Unsupported
from ....ir.spaces import Array, SpaceScope
from ..common.slices import as_stated
from .lanes import needs_numbers, requiring, widened, without_overflow
from .shapes import entries


class _Axis(NamedTuple):
    """Position `i` of the result is at `(i * denominator + offset) / numerator` of the input."""

    extent: Term
    numerator: Term
    denominator: Term
    offset: Term
    border: Term

    def positions(self, at: SpaceScope) -> Term:
        at.ub_if(self.numerator.sle(0) | self.denominator.sle(0), "the scale is not positive")
        is_large = self.numerator.sgt(1 << 11) | self.extent.sgt(1 << 14)
        is_far = self.offset.slt(-self.numerator) | self.offset.sge(self.numerator * 16)
        at.unsupported_if(is_large | is_far, "a scale or an offset beyond the specified limits")
        room = (self.extent - 1) * self.numerator - self.offset + self.border
        at.ub_if(room.slt(0), "the border leaves nothing of the image")
        at.unsupported_if(room.urem(self.denominator).ne(0), "a scale that leaves a remainder")
        return room.udiv(self.denominator) + 1

    def sample(self, position: Term) -> tuple[Term, Term, Term]:
        """The positions before and after a sample, and how many parts it is from the first."""
        shifted = position * self.denominator + self.offset + self.numerator
        following, last = shifted.udiv(self.numerator), self.extent - 1
        return (
            (following - 1).smax(0).smin(last),
            following.smin(last),
            shifted.urem(self.numerator),
        )


def _blended(at: Scope, before: Term, after: Term, parts: Term, whole: Term) -> Term:
    """Integers are not divided, so that the result is `whole` times too large."""
    before, after = widened(before, at.sort), widened(after, at.sort)
    if at.sort.is_float:
        share = apply("sitofp", at.sort, parts).fdiv(apply("sitofp", at.sort, whole))
        return before * (share.like(1) - share) + after * share
    if at.sort.width < 32:
        raise Unsupported("an interpolation in fewer than 32 bits")
    near, far = (x.resize(at.sort.width, signed=True) for x in (whole - parts, parts))
    multiply = without_overflow("mul")
    return without_overflow("add")(at, multiply(at, before, near), multiply(at, after, far))


def resize(at: SpaceScope, image: Array, scale: Array, offset: Array, border: Array) -> Array:
    needs_numbers(at)
    (batches, *extents, channels), fractions = image.extents, entries(at, scale, 4)
    columns = (extents, fractions[::2], fractions[1::2], entries(at, offset), entries(at, border))
    rows, cells = axes = [_Axis(*column) for column in zip(*columns, strict=True)]
    mode, sort = keywords_of(at.properties.get("mode")), at.results[0].sort

    def nearest(batch: Term, y: Term, x: Term, channel: Term) -> Lane:
        def nearer(axis: _Axis, position: Term) -> Term:
            before, after, parts = axis.sample(position)
            return select((parts * 2).sge(axis.numerator), after, before)

        return image[batch, nearer(rows, y), nearer(cells, x), channel]

    def bilinear(batch: Term, y: Term, x: Term, channel: Term) -> Lane:
        (*ys, down), (*xs, across), blend = rows.sample(y), cells.sample(x), requiring(_blended)
        pairs = [[image[batch, row, cell, channel] for cell in xs] for row in ys]
        lines = [at.apply(blend, *pair, across, cells.numerator, sort=sort) for pair in pairs]
        return at.apply(blend, *lines, down, rows.numerator)

    if mode not in ({"BILINEAR"}, {"NEAREST_NEIGHBOR"}):
        raise Unsupported("an unknown mode")
    for axis in axes:
        if "BILINEAR" in mode:
            # Before the first element the lowering extrapolates, and at a scale of 1 it copies.
            at.keep_if(axis.offset.slt(0) | (sort.is_float or image.sort is sort))
        elif sort.is_float:
            # The lowering finds the nearer element by a division in the elements' own type.
            at.keep_if(axis.numerator.sgt(1 << min(sort.precision - 2, 11)))
    extents = as_stated(at, [batches, *(axis.positions(at) for axis in axes), channels])
    return at.generate(extents, bilinear if "BILINEAR" in mode else nearest)
