"""Following facts through a space, with one fact for all the elements of each array.

The work depends on the number of steps, and not on any extent.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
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

_ROUNDS = 3
"""An array whose fact still grows after so many trips of a loop is unknown."""


class Domain(Protocol):
    """The facts of one analysis. None is "no value yet", and is never passed to these."""

    def unknown(self, sort: Sort) -> Any: ...

    def join(self, a: Any, b: Any) -> Any: ...

    def term(self, term: Term, facts: Mapping[Term, Any]) -> Any:
        """The fact for a term that is no variable. One that `facts` lacks is unknown."""
        ...

    def truth(self, condition: Term, facts: Mapping[Term, Any]) -> bool | None:
        """What `condition` surely is, if that is known."""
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


class Summary(NamedTuple):
    results: Sequence[Any]
    given: Mapping[Lane, Any]
    """The fact for each lane that is an argument or an ambient value of a region."""


def summarize(
    space: Space,
    domain: Domain,
    operands: Sequence[Any],
    inside: Callable[[Run | Fetch], Sequence[Any]] = lambda step: (),
) -> Summary | None:
    """The facts that follow from those of the operands, or None where nothing is known.

    `inside` gives the facts so far for what a region yields, or for the value of a `Fetch`.
    """
    walk = _Walk(space, domain, inside)
    walk.define(space.operands, operands)
    walk.steps(space.steps)
    return Summary(list(map(walk.fact, space.results)), walk.given) if walk.is_sure else None


class _Walk:
    def __init__(
        self, space: Space, domain: Domain, inside: Callable[[Run | Fetch], Sequence[Any]]
    ) -> None:
        self._space, self._domain, self._inside = space, domain, inside
        self._facts: dict[Term, Any] = {}
        self._absent: set[Term] = set()
        """The variables that have no value yet."""
        self._arrays: dict[Array, Any] = {}
        self._stored: dict[int, Any] = {}
        """What each write has stored, by its `id`."""
        self._untouched: dict[int, Any] = {}
        """What a read finds that no write of its loop can have come before, by its `id`."""
        self.given: dict[Lane, Any] = {}
        self.is_sure = True

    def _join(self, a: Any, b: Any) -> Any:
        return b if a is None else a if b is None else self._domain.join(a, b)

    def define(self, lanes: Sequence[Lane], facts: Sequence[Any]) -> None:
        for lane, fact in zip(lanes, facts, strict=True):
            if fact is None:
                self._facts.pop(lane.value, None)
                self._absent.add(lane.value)
            else:
                self._facts[lane.value] = fact
                self._absent.discard(lane.value)

    def _is_absent(self, terms: Sequence[Term]) -> bool:
        return bool(self._absent) and not self._absent.isdisjoint(subterms(terms))

    def fact(self, lane: Lane) -> Any:
        term = lane.value
        if lane.poison is TRUE or self._is_absent([term]):
            return None
        if term.operator != "variable":
            return self._domain.term(term, self._facts)
        return self._facts[term] if term in self._facts else self._domain.unknown(term.sort)

    def steps(self, steps: Sequence[Step]) -> None:
        domain, arrays = self._domain, self._arrays
        for step in steps:
            match step:
                case Unpack(whole, kind, array):
                    fact = domain.unknown(array.sort) if array.is_buffer else self.fact(whole)
                    is_kept = fact is None or array.is_buffer
                    arrays[array] = fact if is_kept else domain.element(fact, kind)
                case Pack(array, kind, whole):
                    fact = arrays[array]
                    self.define([whole], [None if fact is None else domain.whole(fact, kind)])
                case New(array, source):
                    arrays[array] = self._initial(array, source)
                case Read(array, _, element):
                    self.define([element], [self._untouched.get(id(step), arrays[array])])
                case Write(array, _, element) if not array.is_buffer:
                    fact = self.fact(element)
                    self._stored[id(step)] = self._join(self._stored.get(id(step)), fact)
                    arrays[array] = self._join(arrays[array], fact)
                case Compute(formula, arguments, results):
                    facts = list(map(self.fact, arguments))
                    is_absent = any(fact is None for fact in facts)
                    nothing = [None] * len(results)
                    self.define(results, nothing if is_absent else domain.compute(formula, facts))
                case Check(condition, outcome) if outcome != "undefined":
                    self.is_sure &= domain.truth(condition, self._facts) is False
                case If():
                    self._if(step)
                case Over():
                    self._over(step)
                case Run():
                    for lane in filter(None, (*step.arguments, *step.ambient.values())):
                        self.given[lane] = self._join(self.given.get(lane), self.fact(lane))
                    self.define(step.yields, self._inside(step))
                case Fetch():
                    self.define([step.lane], self._inside(step))
                case _:
                    pass

    def _initial(self, array: Array, source: Any) -> Any:
        if isinstance(source, Array):
            return self._arrays[source]
        if isinstance(source, Lane):
            return self.fact(source)
        return None if source == "pending" else self._domain.unknown(array.sort)

    def _if(self, step: If) -> None:
        facts: list[Any] = [None] * len(step.results)
        if not self._is_absent([step.condition]):
            truth = self._domain.truth(step.condition, self._facts)
            before, after = dict(self._arrays), {}
            for arm in step.arms if truth is None else [step.arms[not truth]]:
                self._arrays.update(before)
                self.steps(arm.steps)
                facts = list(map(self._join, facts, map(self.fact, arm.lanes)))
                after = {x: self._join(after.get(x), self._arrays[x]) for x in before}
            self._arrays.update(after)
        self.define(step.results, facts)

    def _over(self, loop: Over) -> None:
        for each in loop.dimensions:
            bounds = [self.fact(Lane(x)) for x in (each.lower, each.upper, each.step)]
            is_absent = each.trips == 0 or any(fact is None for fact in bounds)
            counter = None if is_absent else self._domain.counter(each, *bounds)
            if counter is None:
                return
            self._facts[each.counter] = counter
        arrays, before = self._arrays, dict(self._arrays)
        writes = [step for step in each_step(loop.steps) if type(step) is Write]
        for write in writes:
            self._stored.pop(id(write), None)
        for read in _reads_before_writes(loop, writes):
            if read.array in before:
                self._untouched[id(read)] = before[read.array]
        changing = [array for array in before if any(x.array is array for x in writes)]
        for trip in range(_ROUNDS + 1):
            if trip == _ROUNDS:
                arrays.update({array: self._domain.unknown(array.sort) for array in changing})
            last = {array: arrays[array] for array in changing}
            self.steps(loop.steps)
            arrays.update({array: self._join(last[array], arrays[array]) for array in changing})
            if all(arrays[array] == last[array] for array in changing):
                break
        for write in loop.steps:
            if (
                type(write) is Write
                and not write.array.is_buffer
                and self._space.covers(loop, write)
            ):
                stored = (self._stored.get(id(x)) for x in writes if x.array is write.array)
                arrays[write.array] = reduce(self._join, stored)


def _reads_before_writes(loop: Over, writes: Sequence[Write]) -> list[Read]:
    """The reads of an element that only their own trip writes, and later."""
    counters = {each.counter for each in loop.dimensions if each.trips != 1}
    found: list[Read] = []
    for step in loop.steps:
        if type(step) in (Write, If, Over):
            break
        if type(step) is not Read or not counters.issubset(step.indices):
            continue
        if all(x.indices == step.indices for x in writes if x.array is step.array):
            found.append(step)
    return found
