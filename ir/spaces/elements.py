"""Following facts through a space, with one fact for all the elements of each array.

A write joins what it stores to that fact. But where a loop nest touches every element of an array,
and each at points of its own, the fact follows any one element and a write replaces it. The work
depends on the number of steps, and not on any extent.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple, Protocol

from ..algebra import TRUE, Sort, Term, subterms
from ..semantics import Formula, Lane
from .steps import (
    Array,
    Check,
    Compute,
    Dimension,
    Fetch,
    If,
    Kind,
    New,
    Over,
    Pack,
    Read,
    Run,
    Space,
    Step,
    Unpack,
    Write,
    each_step,
)


class Domain(Protocol):
    """The facts of one analysis. None is "no value yet", and is never passed to these."""

    rounds: float
    """An array whose fact still grows after so many rounds of a loop is unknown."""

    def unknown(self, sort: Sort) -> Any: ...

    def arbitrary(self, sort: Sort) -> Any:
        """The fact for some value that comes from no operand, such as an unwritten element."""
        ...

    def join(self, a: Any, b: Any, /) -> Any: ...

    def term(self, term: Term, facts: Mapping[Term, Any]) -> Any:
        """The fact for a term that is no variable. One that `facts` lacks is unknown."""
        ...

    def bits(self, fact: Any) -> int | None:
        """The one value of a scalar that `fact` allows, if there is only one."""
        ...

    def compute(self, formula: Formula, arguments: Sequence[Any]) -> Sequence[Any]: ...

    def counter(self, dimension: Dimension, lower: Any, upper: Any, step: Any) -> Any:
        """None if there is surely no trip."""
        ...

    def element(self, fact: Any, kind: Kind) -> Any:
        """The fact for each element of a tensor or a vector."""
        ...

    def whole(self, fact: Any, kind: Kind) -> Any:
        """The fact for a tensor or a vector, from that for each element."""
        ...


Inside = Callable[[Run | Fetch, Sequence[Any]], Sequence[Any]]
"""Given the facts of a region's arguments, those of its yields; or that of a fetched value."""


class Summary(NamedTuple):
    results: Sequence[Any]
    given: Mapping[Lane, Any]
    """The fact for each lane that is an argument or an ambient value of a region."""
    fact: Callable[[Lane], Any]
    """That for any lane, in the last round of the loops around it."""
    stored: Mapping[int, Any]
    """By the position of a buffer among the operands, the fact for what is written to it."""


def summarize(
    space: Space,
    domain: Domain,
    operands: Sequence[Any],
    inside: Inside = lambda step, arguments: (),
    *,
    extents: Mapping[Term, Any] | None = None,
    trips: int = 0,
    has_contents: bool = False,
) -> Summary | None:
    """The facts that follow from those of the operands, or None where nothing is known.

    `extents` has facts for the operands' dynamic extents. Reductions of known length are followed
    trip by trip, up to `trips` in all. With `has_contents`, the fact of a buffer among the operands
    is that of all that the op may read from it.
    """
    walk = _Walk(space, domain, inside, dict(extents or {}), trips)
    walk.has_contents = has_contents
    walk.define(space.operands, operands)
    walk.steps(space.steps)
    results = list(map(walk.fact, space.results))
    stored = {at: walk.stored[x] for x, at in buffers_of(space).items() if x in walk.stored}
    return Summary(results, walk.given, walk.fact, stored) if walk.is_sure else None


@lru_cache(maxsize=1024)
def buffers_of(space: Space) -> Mapping[Array, int]:
    """The operands that are buffers, with their positions."""
    positions = {lane: position for position, lane in enumerate(space.operands)}
    unpacked = (x for x in space.all_steps if type(x) is Unpack and x.array.is_buffer)
    return {x.array: positions[x.whole] for x in unpacked if x.whole in positions}


@lru_cache(maxsize=4096)
def variables_of(term: Term) -> tuple[Term, ...]:
    return tuple(x for x in subterms([term]) if x.operator == "variable")


def trips_of(sort: Sort, *bounds: int | None) -> int | None:
    """How often a loop runs. Lowered code goes on past a step that is not positive or wraps."""
    if None in bounds:
        return None
    lower, upper, step = (sort.signed(bits or 0) for bits in bounds)
    if lower >= upper or step <= 0:
        return 0 if lower >= upper else None
    trips = -((lower - upper) // step)
    return trips if lower + trips * step < sort.sign_bit else None


class _Walk:
    has_contents = False

    def __init__(
        self, space: Space, domain: Domain, inside: Inside, facts: dict[Term, Any], trips: int
    ) -> None:
        self._space, self._domain, self._inside = space, domain, inside
        self._facts, self._trips_left = facts, trips
        self._absent: set[Term] = set()
        """The variables that have no value yet."""
        self._arrays: dict[Array, Any] = {}
        self._cells: frozenset[Array] = frozenset()
        """The arrays of which the loops around have picked one element."""
        self._changes = _known_changes(space)
        self.given: dict[Lane, Any] = {}
        self.stored: dict[Array, Any] = {}
        self.is_sure = True

    def _join(self, a: Any, b: Any) -> Any:
        return b if a is None else a if b is None or a is b else self._domain.join(a, b)

    def define(self, lanes: Sequence[Lane], facts: Sequence[Any]) -> None:
        for lane, fact in zip(lanes, facts, strict=True):
            if fact is None:
                self._facts.pop(lane.value, None)
                self._absent.add(lane.value)
            else:
                self._facts[lane.value] = fact
                self._absent.discard(lane.value)

    def fact(self, lane: Lane) -> Any:
        return None if lane.poison is TRUE else self._term(lane.value)

    def _term(self, term: Term) -> Any:
        if term in self._facts:
            return self._facts[term]
        if self._absent and not self._absent.isdisjoint(variables_of(term)):
            return None
        if term.operator == "variable":
            return self._domain.arbitrary(term.sort)
        return self._domain.term(term, self._facts)

    def _bits(self, term: Term, fact: Any) -> int | None:
        return self._domain.bits(fact) if term.bits is None else term.bits

    def steps(self, steps: Sequence[Step]) -> None:
        domain, arrays = self._domain, self._arrays
        for step in steps:
            match step:
                case Read(array, _, element):
                    self.define([element], [arrays[array]])
                case Write(array, _, element) if not array.is_buffer:
                    old = None if array in self._cells else arrays[array]
                    arrays[array] = self._join(old, self.fact(element))
                case Write(array, _, element):
                    self.stored[array] = self._join(self.stored.get(array), self.fact(element))
                case Compute(formula, arguments, results):
                    facts = list(map(self.fact, arguments))
                    is_absent = any(fact is None for fact in facts)
                    nothing = [None] * len(results)
                    self.define(results, nothing if is_absent else domain.compute(formula, facts))
                case Check(condition, outcome) if outcome != "undefined":
                    fact = self._term(condition)
                    self.is_sure &= fact is None or self._bits(condition, fact) == 0
                case Unpack(_, _, array) if array.is_buffer and not self.has_contents:
                    arrays[array] = domain.unknown(array.sort)
                case Unpack(whole, kind, array):
                    fact = self.fact(whole)
                    arrays[array] = None if fact is None else domain.element(fact, kind)
                case Pack(array, kind, whole):
                    fact = arrays[array]
                    self.define([whole], [None if fact is None else domain.whole(fact, kind)])
                case New(array, source):
                    arrays[array] = self._initial(array, source)
                case If():
                    self._if(step)
                case Over():
                    self._over(step)
                case Run():
                    self._run(step)
                case Fetch():
                    self.define([step.lane], self._inside(step, ()))
                case _:
                    pass

    def _initial(self, array: Array, source: Any) -> Any:
        if isinstance(source, Array):
            return self._arrays[source]
        if isinstance(source, Lane):
            return self.fact(source)
        return None if source == "pending" else self._domain.arbitrary(array.sort)

    def _run(self, step: Run) -> None:
        facts = {x: self.fact(x) for x in (*step.arguments, *step.ambient.values()) if x}
        for lane, fact in facts.items():
            self.given[lane] = self._join(self.given.get(lane), fact)
        self.define(step.yields, self._inside(step, [x and facts[x] for x in step.arguments]))

    def _changed(self, step: If | Over) -> _Changes:
        if id(step) not in self._changes:
            self._changes[id(step)] = _changes(self._space, step)
        return self._changes[id(step)]

    def _if(self, step: If) -> None:
        arrays, facts = self._arrays, [None] * len(step.results)
        if (condition := self._term(step.condition)) is not None:
            bits = self._bits(step.condition, condition)
            before, after = {x: arrays[x] for x in self._changed(step)}, {}
            for arm in step.arms if bits is None else [step.arms[not bits]]:
                arrays.update(before)
                self.steps(arm.steps)
                facts = list(map(self._join, facts, map(self.fact, arm.lanes)))
                after = {x: self._join(after.get(x), arrays[x]) for x in before}
            arrays.update(after)
        self.define(step.results, facts)

    def _count(self, loop: Over) -> dict[Term, int | None] | None:
        """Define the counters. Gives the trips of each, or None if the nest does not run."""
        trips: dict[Term, int | None] = {}
        for each in loop.dimensions:
            terms = each.lower, each.upper, each.step
            bounds = list(map(self._term, terms))
            if any(fact is None for fact in bounds):
                return None
            number = trips_of(each.counter.sort, *map(self._bits, terms, bounds))
            counter = bounds[0] if number == 1 else self._domain.counter(each, *bounds)
            if number == 0 or counter is None:
                return None
            self._facts[each.counter], trips[each.counter] = counter, number
        return trips

    def _over(self, loop: Over) -> None:
        if (trips := self._count(loop)) is None:
            return
        outer, changes = self._cells, self._changed(loop)
        repeats = {x: tuple(trips) if x in outer else y for x, y in changes.items()}
        self._cells = outer.union(x for x, counters in repeats.items() if counters is not None)
        visits = {x: _product(trips, counters) for x, counters in repeats.items()}
        number = next(iter(visits.values())) if len(set(repeats.values())) == 1 else None
        if number is not None and number <= self._trips_left:
            self._unroll(loop, list(changes), number)
        else:
            self._iterate(loop, visits)
        self._cells = outer

    def _unroll(self, loop: Over, changing: Sequence[Array], trips: int) -> None:
        for _ in range(trips):
            self._trips_left -= 1
            last = [self._arrays[array] for array in changing]
            self.steps(loop.steps)
            if last == [self._arrays[array] for array in changing]:
                break

    def _iterate(self, loop: Over, visits: Mapping[Array, int | None]) -> None:
        """`visits` says at how many points each element of an array is touched, if known."""
        arrays = self._arrays
        for number in count(1):
            last = {array: arrays[array] for array in visits}
            self.steps(loop.steps)
            final = {array: arrays[array] for array in visits if visits[array]}
            for array, fact in last.items():
                arrays[array] = fact if visits[array] == 1 else self._join(fact, arrays[array])
            growing = [array for array, fact in last.items() if arrays[array] != fact]
            if not growing:
                arrays.update(final)
                return
            if number >= self._domain.rounds:
                for array in growing:
                    arrays[array] = self._join(arrays[array], self._domain.unknown(array.sort))
            if number > self._domain.rounds + len(visits):
                self.is_sure = False
                return


def _product(trips: Mapping[Term, int | None], counters: Sequence[Term] | None) -> int | None:
    if counters is None or any(trips[counter] is None for counter in counters):
        return None
    return math.prod(trips[counter] or 0 for counter in counters)


_Changes = Mapping[Array, "tuple[Term, ...] | None"]
"""The arrays from outside a step that it writes. For one whose every element a loop nest touches
at points of its own, the counters that vary among those points."""


@lru_cache(maxsize=1024)
def _known_changes(space: Space) -> dict[int, _Changes]:
    """By the `id` of a step."""
    return {}


def _changes(space: Space, outer: If | Over) -> _Changes:
    places: dict[Array, set[tuple[Term, ...] | None]] = {}
    written: dict[Array, None] = {}
    local: set[Array] = set()
    for step in each_step([outer]):
        match step:
            case Read(array, indices) | Write(array, indices):
                places.setdefault(array, set()).add(indices)
                if type(step) is Write and not array.is_buffer and array not in local:
                    written[array] = None
            case New(array, source):
                local.add(array)
                if isinstance(source, Array):
                    places.setdefault(source, set()).add(None)
            case Pack(array):
                places.setdefault(array, set()).add(None)
            case _:
                pass
    changes: dict[Array, Any] = dict.fromkeys(written)
    for array in written:
        place, *others = places[array]
        if type(outer) is Over and place is not None and not others:
            changes[array] = space.repeats(outer, array, place)
    return changes
