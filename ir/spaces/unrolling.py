"""A small space that only moves elements, as a function on lanes, which the prover can follow."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

from ..algebra import FALSE, TRUE, Term, any_of, constant, int_sort, substitute, subterms
from ..semantics import (
    MAX_LANES,
    Aggregate,
    Lane,
    Lanes,
    Scope,
    Semantics,
    Signature,
    Unsupported,
    layout_of,
    select_lane,
)
from .lookup import kind_by_layout
from .scope import SpaceScope, Surroundings
from .steps import Array, Check, If, New, Over, Pack, Read, Space, Step, Unpack, Write

MAX_UNROLLED = 256
"""The most points at which a space may read or write."""


def unrolled(function: Callable[..., Any], signature: Signature) -> Semantics:
    """Raises `Unsupported` for a space that computes, or is large or dynamic."""
    operands = list(map(kind_by_layout, signature.operand_types, signature.operands))
    results = list(map(kind_by_layout, signature.result_types, signature.results))
    if len(results) != 1 or any(
        x.members or x.size < 0 for x in (*signature.operands, *signature.results)
    ):
        raise Unsupported("a shape that is not static")
    surroundings = Surroundings(operands, results, signature.properties, signature.index_sort)
    space = SpaceScope(surroundings).trace(function)
    if _points(space.steps) > MAX_UNROLLED or space.computes_with_floats:
        raise Unsupported(f"an index space that computes, or has more than {MAX_UNROLLED} points")
    return Aggregate(partial(_unroll, space)).at(signature)


def _points(steps: Sequence[Step]) -> float:
    """Infinite for what cannot be unrolled."""
    total: float = 1
    for step in steps:
        if isinstance(step, Over):
            trips = [math.inf if x.trips is None else x.trips or 1 for x in step.dimensions]
            total += math.prod(trips) * _points(step.steps) - 1
        elif isinstance(step, If):
            total += sum(_points(arm.steps) - 1 for arm in step.arms)
        elif isinstance(step, New):
            if step.source == "arbitrary" or any(x.bits is None for x in step.array.extents):
                return math.inf
        elif isinstance(step, Check):
            total += 0 if step.outcome == "undefined" else math.inf
        elif not isinstance(step, Unpack | Pack | Read | Write):
            return math.inf
    return total


def _unroll(space: Space, at: Scope, *operands: Lanes) -> Sequence[Lane]:
    return _Unrolling(space, at, operands).result


def _shape(array: Array) -> list[int]:
    return [extent.bits or 0 for extent in array.extents]


class _Unrolling:
    def __init__(self, space: Space, at: Scope, operands: Sequence[Lanes]) -> None:
        self._at = at
        self._terms: dict[Term, Term] = {}
        self._wholes = dict(zip(space.operands, operands, strict=True))
        self._arrays: dict[Array, Lanes] = {}
        for formal, lanes in self._wholes.items():
            if lanes.layout.is_scalar:
                self._bind(formal, lanes[0])
        self._steps(space.steps, TRUE)
        (result,) = space.results
        is_whole = result in self._wholes
        self.result: Sequence[Lane] = self._wholes[result] if is_whole else [self._lane(result)]

    def _bind(self, formal: Lane, actual: Lane) -> None:
        self._terms.update(zip(formal, actual, strict=True))

    def _now(self, terms: Sequence[Term]) -> list[Term]:
        return substitute(terms, {x: self._terms[x] for x in subterms(terms) if x in self._terms})

    def _lane(self, lane: Lane) -> Lane:
        return Lane(*self._now(lane))

    def _steps(self, steps: Sequence[Step], path: Term) -> None:
        for step in steps:
            match step:
                case Unpack():
                    self._arrays[step.array] = self._wholes[step.whole]
                case Pack():
                    lanes = self._arrays[step.array]
                    self._wholes[step.whole] = Lanes(lanes.layout, list(lanes.stored))
                case New():
                    self._new(step, path)
                case Read():
                    position = self._position(step, path)
                    self._bind(step.element, self._arrays[step.array].pick(position))
                case Write():
                    self._write(step, path)
                case Check():
                    self._at.ub_if(path & self._now([step.condition])[0], step.reason)
                case If():
                    self._if(step, path)
                case Over():
                    self._over(step, path)
                case _:
                    raise AssertionError(step)

    def _new(self, step: New, path: Term) -> None:
        array, source = step
        layout = layout_of(array.sort, _shape(array))
        stored: Sequence[Any] = [self._lane(source) if isinstance(source, Lane) else None]
        if isinstance(source, Array):
            stored = self._arrays[source].stored
            if self._arrays[source].layout.size != layout.size:
                self._at.ub_if(path, "a reshape changes the number of elements")
                stored = [None]
        self._arrays[array] = Lanes(layout, list(stored) if layout.size else [])

    def _position(self, step: Read | Write, path: Term) -> Term:
        indices = self._now(step.indices)
        width = max([64, *(index.width for index in indices)])
        position, outside = constant(0, int_sort(width)), []
        for index, extent in zip(indices, step.array.extents, strict=True):
            outside.append(index.uge(extent))
            position = position * extent.zext(width) + index.sext(width)
        self._at.ub_if(path & any_of(outside), "an index is out of bounds")
        return position

    def _write(self, step: Write, path: Term) -> None:
        lanes, element = self._arrays[step.array], self._lane(step.element)
        position, size = self._position(step, path), lanes.layout.size
        if size > MAX_LANES:
            raise Unsupported(f"more than {MAX_LANES} elements")
        stored: Any = lanes.stored
        stored *= size if len(stored) == 1 else 1
        for place in range(size) if position.bits is None else range(size)[position.bits :][:1]:
            stored[place] = select_lane(path & position.eq(place), element, lanes[place])

    def _if(self, step: If, path: Term) -> None:
        (condition,), given = self._now([step.condition]), []
        for holds, arm in zip((condition, ~condition), step.arms, strict=True):
            if holds is not FALSE:
                self._steps(arm.steps, path & holds)
                given.append(list(map(self._lane, arm.lanes)))
        for formal, if_true, if_false in zip(step.results, given[0], given[-1], strict=True):
            self._bind(formal, select_lane(condition, if_true, if_false))

    def _over(self, step: Over, path: Term) -> None:
        counts = (range(dimension.trips or 0) for dimension in step.dimensions)
        for point in product(*counts):
            for each, trip in zip(step.dimensions, point, strict=True):
                self._terms[each.counter] = each.lower + each.step * trip
            self._steps(step.steps, path)
