"""A map from locations to what is known of them on every path, for both directions of analysis.

It nests by alias class, object and offsets, so all that an access may touch is forgotten at once.
Of each object it knows one access path: an access by another may touch any of those locations.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from ....dataflow import Lattice
from ...domains.combinators import show_set
from ...domains.frozen_map import FrozenMap
from .locations import SHARED_CLASSES, AccessPath, Location, UnderlyingObject


class Known(NamedTuple):
    path: AccessPath
    """That of the whole object says one thing of all its locations, and has no entries."""
    entries: FrozenMap[tuple[int, ...], Any]


State: TypeAlias = "FrozenMap[int, FrozenMap[UnderlyingObject, Known]]"

EMPTY: FrozenMap[Any, Any] = FrozenMap()


def known_of(state: State, underlying: UnderlyingObject) -> Known | None:
    return state.get(underlying.alias_class, EMPTY).get(underlying)


def with_known(state: State, underlying: UnderlyingObject, known: Known | None) -> State:
    return state.set(
        underlying.alias_class,
        state.get(underlying.alias_class, EMPTY).set(underlying, known) or None,
    )


def lookup(state: State, location: Location) -> Any:
    known = known_of(state, location.underlying)
    return known.entries.get(location.offsets) if known and known.path is location.path else None


def record(state: State, location: Location, fact: Any) -> State:
    """Set a location, or with None forget it, and forget the other access paths of its object."""
    known = known_of(state, location.underlying)
    entries = known.entries if known and known.path is location.path else EMPTY
    entries = entries.set(location.offsets, fact)
    return with_known(
        state, location.underlying, Known(location.path, entries) if entries else None
    )


def forget_aliases(state: State, underlying: UnderlyingObject) -> State:
    """Forget the other objects that may overlap `underlying`."""
    own = known_of(state, underlying) if underlying.alias_class in underlying.may_alias else None
    for alias_class in underlying.may_alias:
        state = state.without(alias_class)
    return state if own is None else with_known(state, underlying, own)


def forget_shared(state: State) -> State:
    for alias_class in SHARED_CLASSES:
        state = state.without(alias_class)
    return state


class Intersection(Lattice[Any]):
    """What is known on both of two paths. It remembers recent joins, so make one for each run."""

    top = EMPTY

    def __init__(self, combine: Callable[[Any, Any], Any]) -> None:
        self._combine = combine
        self._memo: dict[Any, Any] = {}

    def join(self, a: State, b: State) -> State:
        return a.merge(b, self._of_class, union=False, memo=self._memo)

    def _of_class(
        self, a: FrozenMap[UnderlyingObject, Known], b: FrozenMap[UnderlyingObject, Known]
    ) -> Any:
        return a.merge(b, self._of_object, union=False, memo=self._memo) or None

    def _of_object(self, a: Known, b: Known) -> Known | None:
        if a.path.type is None or b.path.type is None:
            return b if a.path.type is None else a
        if a.path is not b.path:
            return None
        entries = a.entries.merge(b.entries, self._combine, union=False, memo=self._memo)
        return (a if entries is a.entries else Known(a.path, entries)) if entries else None

    def show(self, fact: State) -> str:
        return show_set(f"{location}: {known}" for location, known in cells_of(fact))

    def excerpt(self, fact: State, known: State | None, limit: int) -> State | None:
        locations = list(islice(_locations_not_in(fact, known or EMPTY), limit + 1))
        if len(locations) > limit:
            return None
        return (
            reduce(lambda state, entry: record(state, *entry), locations, EMPTY) if known else fact
        )


def cells_of(state: State) -> Iterator[tuple[Location, Any]]:
    """Each location that a state knows, with what is known of it, in no useful order."""
    return _locations_not_in(state, EMPTY)


def _locations_not_in(state: State, other: State) -> Iterator[tuple[Location, Any]]:
    for alias_class, objects in state.items_not_in(other):
        for underlying, (path, entries) in objects.items_not_in(other.get(alias_class, EMPTY)):
            known = known_of(other, underlying) if other else None
            shared = known.entries if known and known.path is path else EMPTY
            for offsets, fact in entries.items_not_in(shared):
                yield Location(path, offsets), fact
