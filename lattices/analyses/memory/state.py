"""A map from cells to what is known of them on every path, for both directions of analysis.

It nests by zone, root and offsets, so all that an access may touch is forgotten at once. Of each
root it knows one family: an access of another family may touch any of those cells.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from ....dataflow import Lattice
from ...domains.combinators import show_set
from ...domains.frozen_map import FrozenMap
from .cells import SHARED_ZONES, Cell, Family, Root


class Known(NamedTuple):
    family: Family
    """The family of the whole root says one thing of all its cells, and has no entries."""
    entries: FrozenMap[tuple[int, ...], Any]


State: TypeAlias = "FrozenMap[int, FrozenMap[Root, Known]]"

EMPTY: FrozenMap[Any, Any] = FrozenMap()


def known_of(state: State, root: Root) -> Known | None:
    return state.get(root.zone, EMPTY).get(root)


def with_known(state: State, root: Root, known: Known | None) -> State:
    return state.set(root.zone, state.get(root.zone, EMPTY).set(root, known) or None)


def lookup(state: State, cell: Cell) -> Any:
    known = known_of(state, cell.root)
    return known.entries.get(cell.offsets) if known and known.family is cell.family else None


def record(state: State, cell: Cell, fact: Any) -> State:
    """Set a cell, or with None forget it, and forget the other families of its root."""
    known = known_of(state, cell.root)
    entries = known.entries if known and known.family is cell.family else EMPTY
    entries = entries.set(cell.offsets, fact)
    return with_known(state, cell.root, Known(cell.family, entries) if entries else None)


def forget_rivals(state: State, root: Root) -> State:
    """Forget the other roots that may overlap `root`."""
    own = known_of(state, root) if root.zone in root.rivals else None
    for zone in root.rivals:
        state = state.without(zone)
    return state if own is None else with_known(state, root, own)


def forget_shared(state: State) -> State:
    for zone in SHARED_ZONES:
        state = state.without(zone)
    return state


class Intersection(Lattice[Any]):
    """What is known on both of two paths. It remembers recent joins, so make one for each run."""

    top = EMPTY

    def __init__(self, combine: Callable[[Any, Any], Any]) -> None:
        self._combine = combine
        self._memo: dict[Any, Any] = {}

    def join(self, a: State, b: State) -> State:
        return a.merge(b, self._of_zone, union=False, memo=self._memo)

    def _of_zone(self, a: FrozenMap[Root, Known], b: FrozenMap[Root, Known]) -> Any:
        return a.merge(b, self._of_root, union=False, memo=self._memo) or None

    def _of_root(self, a: Known, b: Known) -> Known | None:
        if a.family.type is None or b.family.type is None:
            return b if a.family.type is None else a
        if a.family is not b.family:
            return None
        entries = a.entries.merge(b.entries, self._combine, union=False, memo=self._memo)
        return (a if entries is a.entries else Known(a.family, entries)) if entries else None

    def show(self, fact: State) -> str:
        return show_set(f"{cell}: {known}" for cell, known in cells_of(fact))

    def excerpt(self, fact: State, known: State | None, limit: int) -> State | None:
        cells = list(islice(_cells_not_in(fact, known or EMPTY), limit + 1))
        if len(cells) > limit:
            return None
        return reduce(lambda state, entry: record(state, *entry), cells, EMPTY) if known else fact


def cells_of(state: State) -> Iterator[tuple[Cell, Any]]:
    """Each cell that a state knows, with what is known of it, in no useful order."""
    return _cells_not_in(state, EMPTY)


def _cells_not_in(state: State, other: State) -> Iterator[tuple[Cell, Any]]:
    for zone, roots in state.items_not_in(other):
        for root, (family, entries) in roots.items_not_in(other.get(zone, EMPTY)):
            known = known_of(other, root) if other else None
            shared = known.entries if known and known.family is family else EMPTY
            for offsets, fact in entries.items_not_in(shared):
                yield Cell(family, offsets), fact
