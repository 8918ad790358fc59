"""The ops of tosa that reduce a tensor along one axis."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import Any, TypeAlias

from ....ir.algebra import BOOL, F32, Sort, Term, any_of, constant, select
from ....ir.algebra.floats import infinity
from ....ir.algebra.sorts import FLOAT_SORTS
from ....ir.semantics import Lane, Scope, Unsupported
from ....ir.spaces import Array, SpaceScope
from ..common.accumulators import Accumulator
from ..common.scalars import is_negative
from ..common.slices import as_stated
from .lanes import (
    ignores_nans,
    maximum,
    minimum,
    narrowed,
    needs_numbers,
    open_if,
    requiring,
    widened,
    without_overflow,
)
from .shapes import axis_of

_Line: TypeAlias = Callable[[Term | int], Lane]
"""The elements along the axis, by position."""
_Reducer: TypeAlias = Callable[[SpaceScope, _Line, Term], Lane]


def summation(at: SpaceScope, initial: Lane | Term) -> Accumulator:
    """A sum in which no integer may overflow."""
    sort = (initial.value if isinstance(initial, Lane) else initial).sort
    addition: Any = "fadd" if sort.is_float else requiring(without_overflow("add"))
    return Accumulator(at, addition, initial)


def widen(at: SpaceScope, element: Lane, sort: Sort) -> Lane:
    if element.value.sort is sort:
        return element
    return at.apply(lambda at, x: widened(x, sort), element, sort=sort)


def extreme(at: SpaceScope, found: Lane, neutral: float) -> Lane:
    """A maximum or a minimum, which the lowering starts from a finite number and not `neutral`."""
    if not found.value.sort.is_float:
        return found
    return open_if(at, found, lambda x: x.feq(neutral) | (x.is_nan() & ignores_nans(at.properties)))


def _reduction(reducer: _Reducer, *, keeps_axis: bool = True) -> Callable[..., Array]:
    def meaning(at: SpaceScope, tensor: Array) -> Array:
        needs_numbers(at)
        axis = axis_of(at, tensor)
        before, (length, *after) = tensor.extents[:axis], tensor.extents[axis:]
        at.unsupported_if(length.eq(0), "a reduction of no elements")

        def element(*index: Term) -> Lane:
            rest = index[axis + keeps_axis :]
            return reducer(at, lambda position: tensor[*index[:axis], position, *rest], length)

        extents = at.indices([*before, *[1] * keeps_axis, *after])
        return at.generate(as_stated(at, extents), element)

    return meaning


def combined(at: SpaceScope, combine: Any, read: Callable[..., Lane], *extents: Term) -> Lane:
    """Starting from the first element, so that the extremes of a splat are that splat."""
    result = Accumulator(at, combine, read(*at.indices([0] * len(extents))))
    with at.over((), extents) as index, at.when(any_of(position.ne(0) for position in index)):
        result.add(read(*index))
    return result.total


def _logical(primitive: str) -> _Reducer:
    def reducer(at: SpaceScope, line: _Line, length: Term) -> Lane:
        if at.results[0].sort is not BOOL:
            raise Unsupported("a logical op on numbers")
        return combined(at, primitive, line, length)

    return reducer


def _extremum(combine: Any, neutral: float) -> _Reducer:
    return lambda at, line, length: extreme(at, combined(at, combine, line, length), neutral)


def _product(at: SpaceScope, line: _Line, length: Term) -> Lane:
    return combined(at, "fmul" if at.results[0].sort.is_float else "mul", line, length)


def _is_negative_zero(x: Term) -> Term:
    return x.feq(0) & is_negative(x)


def _sum(at: SpaceScope, line: _Line, length: Term) -> Lane:
    sort = at.results[0].sort
    sort = F32 if sort is FLOAT_SORTS["bf16"] else sort
    if length.bits == 1:
        # MLIR takes the sum of one element for that element, and so keeps the sign of a zero.
        return open_if(at, line(0), _is_negative_zero) if sort.is_float else line(0)
    result = summation(at, constant(0, sort))
    with at.over((), [length]) as (position,):
        result.add(widen(at, line(position), sort))
    return narrowed(at, result.total)


def _first_greatest(at: SpaceScope, line: _Line, length: Term) -> Lane:
    def step(at: Scope, x: Term, position: Term, best: Term, place: Term) -> list[Term]:
        if x.sort.is_float:
            preferred, other = (best, x) if ignores_nans(at.properties) else (x, best)
            is_better = x.fgt(best) | (preferred.is_nan() & ~other.is_nan())
        else:
            is_better = x.sgt(best)
        return [select(is_better, x, best), select(is_better, position, place)]

    def is_never_taken(position: Term, best: Term) -> Term:
        """The lowering starts from the least finite number, at position zero."""
        least = -constant(infinity(best.sort) - 1, best.sort)
        return ~best.fgt(least) & (~best.is_nan() | ignores_nans(at.properties))

    sort = at.results[0].sort
    best, place = at.filled((), line(0)), at.filled((), constant(0, sort))
    with at.over((), [length]) as (position,):
        given = line(position), position.resize(sort.width, signed=True), best[()], place[()]
        best[()], place[()] = at.apply(step, *given, sort=[best.sort, sort])
    return open_if(at, place[()], is_never_taken, best[()]) if best.sort.is_float else place[()]


reduce_all, reduce_any = _reduction(_logical("and")), _reduction(_logical("or"))
reduce_max, reduce_min = _reduction(_extremum(maximum, -inf)), _reduction(_extremum(minimum, inf))
reduce_sum, reduce_product = _reduction(_sum), _reduction(_product)
argmax = _reduction(_first_greatest, keeps_axis=False)
