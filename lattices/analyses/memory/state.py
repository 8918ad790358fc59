"""A map from locations to what is known of them on every path, for both directions of analysis.

It nests by alias class, object, access path and offsets, so that the other objects that an access
may touch are forgotten at once. Within its own object, a few other paths are compared one by one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from ....dataflow import Lattice
from ...domains.combinators import show_set
from ...domains.frozen_map import FrozenMap
from .locations import AccessPath, Location, are_disjoint
from .objects import SHARED_CLASSES, UnderlyingObject

MAX_COMPARED = 64
"""With more locations of an object on other paths, an access forgets them all."""


class Entry(NamedTuple):
    location: Location
    fact: Any


_Entries: TypeAlias = "FrozenMap[tuple[int, ...], Entry]"
_Paths: TypeAlias = "FrozenMap[AccessPath, _Entries]"
State: TypeAlias = "FrozenMap[int, FrozenMap[UnderlyingObject, _Paths]]"

EMPTY: FrozenMap[Any, Any] = FrozenMap()


def paths_of(state: State, underlying: UnderlyingObject) -> _Paths:
    return state.get(underlying.alias_class, EMPTY).get(underlying, EMPTY)


def with_paths(state: State, underlying: UnderlyingObject, paths: _Paths) -> State:
    objects = state.get(underlying.alias_class, EMPTY).set(underlying, paths or None)
    return state.set(underlying.alias_class, objects or None)


def lookup(state: State, location: Location) -> Any:
    """What is known of the location as it is named."""
    entry = paths_of(state, location.underlying).get(location.path, EMPTY).get(location.offsets)
    return entry and entry.fact


def entries_of(
    state: State, underlying: UnderlyingObject, but: AccessPath | None = None, limit: int = 0
) -> list[Entry] | None:
    """Those of an object that are not on one path, in a fixed order. None if there are too many."""
    paths, limit = paths_of(state, underlying), limit or MAX_COMPARED
    others = (entries.values() for path, entries in paths.items() if path is not but)
    found = list(islice((entry for entries in others for entry in entries), limit + 1))
    if len(found) > limit:
        return None
    return sorted(found, key=lambda entry: (entry.location.path.number, entry.location.offsets))


def record(state: State, location: Location, fact: Any) -> State:
    """Set a location, or with None forget it. Nothing else is forgotten."""
    paths = paths_of(state, location.underlying)
    entry = None if fact is None else Entry(location, fact)
    entries = paths.get(location.path, EMPTY).set(location.offsets, entry)
    return with_paths(state, location.underlying, paths.set(location.path, entries or None))


def forget_others(state: State, location: Location) -> tuple[State, list[Entry]]:
    """Forget whatever may overlap `location`, but for itself. Also gives, of what is forgotten,
    the entries of its own object that were compared with it."""
    underlying, path = location.underlying, location.path
    paths = paths_of(state, underlying)
    for alias_class in underlying.may_alias:
        state = state.without(alias_class)
    state = with_paths(state, underlying, paths)
    if not paths.without(path):
        return state, []
    others = None if location.is_anywhere else entries_of(state, underlying, path)
    if others is None:
        return with_paths(state, underlying, EMPTY.set(path, paths.get(path))), []
    lost = [entry for entry in others if not are_disjoint(entry.location, location)]
    return reduce(lambda state, entry: record(state, entry.location, None), lost, state), lost


def forget(state: State, location: Location) -> State:
    """Forget whatever may overlap `location`."""
    return record(forget_others(state, location)[0], location, None)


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

    def _common(self, a: Any, b: Any, combine: Callable[[Any, Any], Any]) -> Any:
        return a.merge(b, combine, union=False, memo=self._memo)

    def join(self, a: State, b: State) -> State:
        return self._common(a, b, self._of_class)

    def _of_class(self, a: Any, b: Any) -> Any:
        return self._common(a, b, self._of_object) or None

    def _of_object(self, a: _Paths, b: _Paths) -> _Paths | None:
        """What is known of any part of an object is known of each location in it."""
        anywhere = next(iter(a)).underlying.anywhere
        if anywhere in a or anywhere in b:
            return b if anywhere in a else a
        return self._common(a, b, self._of_path) or None

    def _of_path(self, a: _Entries, b: _Entries) -> _Entries | None:
        return self._common(a, b, self._of_entry) or None

    def _of_entry(self, a: Entry, b: Entry) -> Entry | None:
        fact = self._combine(a.fact, b.fact)
        return fact and Entry(a.location if a.location is b.location else a.location.bare, fact)

    def show(self, fact: State) -> str:
        return show_set(f"{location}: {known}" for location, known in cells_of(fact))

    def excerpt(self, fact: State, known: State | None, limit: int) -> State | None:
        entries = list(islice(_entries_not_in(fact, known or EMPTY), limit + 1))
        if len(entries) > limit:
            return None
        return reduce(lambda state, entry: record(state, *entry), entries, EMPTY) if known else fact


def cells_of(state: State) -> Iterator[tuple[Location, Any]]:
    """Each location that a state knows, with what is known of it, in no useful order."""
    return _entries_not_in(state, EMPTY)


def _entries_not_in(state: State, other: State) -> Iterator[Entry]:
    for alias_class, objects in state.items_not_in(other):
        for underlying, paths in objects.items_not_in(other.get(alias_class, EMPTY)):
            shared = paths_of(other, underlying)
            for path, entries in paths.items_not_in(shared):
                yield from (entry for _, entry in entries.items_not_in(shared.get(path, EMPTY)))
