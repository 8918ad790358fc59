"""Which of the values that enter a space bear on which of those that leave it.

The *inputs* are the op's operands, and then what its regions yield and what it fetches from them,
in the order of the steps. They are named by position.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..algebra import Sort, Term
from ..semantics import Formula, Lane
from .elements import Inside, summarize, variables_of
from .steps import Check, Dimension, Fetch, If, Kind, New, Over, Read, Run, Space, Unpack, Write

Origins = frozenset[tuple[int, bool]]
"""Inputs, each with whether it, or an element of it, arrives unchanged."""


class Dependence(NamedTuple):
    origins: Mapping[Lane, Origins]
    """For each result, and each argument or ambient value of a region."""
    placing: frozenset[int]
    """The inputs that give extents or indices, or choose between elements."""
    steering: frozenset[int]
    """Those, and the ones that bound a loop or may make the op undefined."""
    stored: frozenset[int]
    """The inputs that reach a buffer."""
    written: Mapping[int, Origins]
    """Those that reach each, by its position."""


def inner_inputs(space: Space, facts: Sequence[Any]) -> Inside:
    """What `summarize` asks of the regions, from a fact for each input."""
    parts: dict[int, Sequence[Any]] = {}
    start = len(space.operands)
    for step in space.all_steps:
        if isinstance(step, Run | Fetch):
            end = start + (len(step.yields) if isinstance(step, Run) else 1)
            parts[id(step)], start = facts[start:end], end
    return lambda step, arguments: parts[id(step)]


@lru_cache(maxsize=1024)
def dynamic_extents(space: Space) -> Mapping[Term, tuple[int, int]]:
    """For each dynamic extent of an operand, the operand's position and the dimension."""
    positions = {lane: position for position, lane in enumerate(space.operands)}
    return {
        extent: (positions[step.whole], dimension)
        for step in space.steps
        if type(step) is Unpack and step.whole in positions
        for dimension, extent in enumerate(step.array.extents)
        if extent.bits is None
    }


def destinations(space: Space) -> set[int]:
    """The operands that the op updates a copy of."""
    positions = {lane: position for position, lane in enumerate(space.operands)}
    arrays = {x.array: x.whole for x in space.steps if type(x) is Unpack and x.whole in positions}
    copies = (x for x in space.steps if type(x) is New and x.array in space.written)
    return {positions[arrays[x.source]] for x in copies if x.source in arrays}


@lru_cache(maxsize=1024)
def dependence_of(space: Space, *, has_contents: bool = False) -> Dependence | None:
    """None where the op may do other than its space says. With `has_contents`, a buffer stands
    for what is read from it."""
    fetches = sum(type(step) is Fetch for step in space.all_steps)
    count = len(space.operands) + sum(len(step.yields) for step in space.runs) + fetches
    inputs = [frozenset([(position, True)]) for position in range(count)]
    extents = {x: _mixed([inputs[at]]) for x, (at, _) in dynamic_extents(space).items()}
    inside = inner_inputs(space, inputs)
    operands = inputs[: len(space.operands)]
    summary = summarize(
        space, _Origins(), operands, inside, extents=extents, has_contents=has_contents
    )
    if summary is None:
        return None
    placing: list[Term] = []
    bounding: list[Term] = []
    stored: list[Term] = []
    for step in space.all_steps:
        match step:
            case New():
                placing += step.array.extents
            case Read():
                placing += step.indices
            case Write():
                placing += step.indices
                stored += [step.element.value] if step.array.is_buffer else []
            case If():
                placing.append(step.condition)
            case Check():
                bounding.append(step.condition)
            case Over():
                bounding += [x for d in step.dimensions for x in (d.lower, d.upper, d.step)]
            case _:
                pass

    def positions(terms: Iterable[Term]) -> frozenset[int]:
        return frozenset(at for term in terms for at, _ in summary.fact(Lane(term)) or ())

    found = {**summary.given, **dict(zip(space.results, summary.results, strict=True))}
    origins = {lane: each or frozenset() for lane, each in found.items()}
    written = {at: each or frozenset() for at, each in summary.stored.items()}
    steering = positions(placing + bounding)
    return Dependence(origins, positions(placing), steering, positions(stored), written)


def _mixed(facts: Iterable[Origins]) -> Origins:
    return frozenset((position, False) for fact in facts for position, _ in fact)


class _Origins:
    rounds = math.inf

    def unknown(self, sort: Sort) -> Origins:
        return frozenset()

    arbitrary = unknown

    def join(self, a: Origins, b: Origins) -> Origins:
        return a | b

    def term(self, term: Term, facts: Mapping[Term, Origins]) -> Origins:
        return _mixed(facts[x] for x in variables_of(term) if x in facts)

    def bits(self, fact: Origins) -> None:
        return None

    def compute(self, formula: Formula, arguments: Sequence[Origins]) -> Sequence[Origins]:
        return [_mixed(arguments)] * len(formula.outputs)

    def counter(self, dimension: Dimension, lower: Origins, upper: Origins, step: Origins) -> Any:
        return _mixed([lower, step])

    def element(self, fact: Origins, kind: Kind) -> Origins:
        return fact

    whole = element
