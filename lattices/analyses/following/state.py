"""The state of memory, as a companion keeps it, and its lattice.

Going forwards, stores *add* facts and loads ask for them. Going backwards, loads add and stores
ask. Either way a store that surely overwrites a location settles what is there.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from enum import Enum
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from xdsl.ir import Attribute, Operation

from ....dataflow import Companion, Lattice
from ...domains.frozen_map import FrozenMap
from ..memory import state as cells
from ..memory.state import EMPTY, Intersection

_MAX_PIECES = 16

Bytes: TypeAlias = "tuple[int, int] | None"
"""A start and an end within an object, or None for any part of it."""
Pieces: TypeAlias = "Mapping[Bytes, Any]"
Totals: TypeAlias = "FrozenMap[Hashable, Any]"


class Key(Enum):
    UNSEEN = "what an unknown op may have touched"
    EXPOSED = "the globals that a pointer may lead to"
    SEALED = "the other globals"
    RETURNED = "what a function may give to an unknown op that calls it"
    CHOICE = "with the position of a parameter, what has decided which buffer it is"
    FRESH = "with a call's result, that the call has allocated it, and what was added to it"
    SHARED = "all memory that has escaped"


class Cell(NamedTuple):
    """What is known of one location on every path. Nothing else in the state bears on it."""

    fact: Any
    type: Attribute | None = None
    """That of each value in it. Only an analysis that is about values needs it."""
    store: Operation | None = None
    """The store that wrote it last, if it is surely that one."""
    is_given: bool = False
    """The caller may have left it so."""
    is_changed: bool = True


class State(NamedTuple):
    """But for `cells`, each part is a join over all paths, to which adding costs constant time."""

    cells: cells.State = EMPTY
    pieces: FrozenMap[Hashable, Pieces] = EMPTY
    """By an object's origin, what was added by that name and is not overwritten."""
    totals: Totals = EMPTY
    """All that this function has ever added to an object, an alias class or a `Key`."""
    globals: Totals = EMPTY
    """Likewise for each global."""
    left: Totals = EMPTY
    """What is still in each global of that, if it says anything."""
    given: Totals = EMPTY
    """What the caller left in the buffer of each parameter, by position, and in a `Key`."""
    inherited: Totals = EMPTY
    """What the callers added to each global, and to a `Key`."""
    may_alias: bool = False
    """Whether the buffers of the parameters may overlap each other, or globals."""


def tidied(pieces: Pieces, companion: Companion) -> Pieces:
    """With no piece that says nothing new, and with few."""
    rest = pieces.get(None)
    if rest is not None:
        pieces = {x: y for x, y in pieces.items() if x is None or companion.join(rest, y) != rest}
    return pieces if len(pieces) <= _MAX_PIECES else {None: companion.join(*pieces.values())}


class _Combining:
    """States, part by part."""

    def __init__(self, companion: Companion, combine: Callable[[Any, Any], Any]) -> None:
        self._companion, self._combine = companion, combine
        self._cells = Intersection(self._of_cells)
        merge = partial(FrozenMap.merge, union=True)
        self._pieces = partial(merge, combine=self._of_pieces, memo={})
        self._totals = partial(merge, combine=combine, memo={})

    def __call__(self, a: State, b: State) -> State:
        if a is b:
            return a
        totals: Any = map(self._totals, a[2:-1], b[2:-1])
        cells, pieces = self._cells.join(a.cells, b.cells), self._pieces(a.pieces, b.pieces)
        return State._make((cells, pieces, *totals, a.may_alias or b.may_alias))

    def _of_facts(self, a: Any, b: Any) -> Any:
        return b if a is None else a if b is None else self._combine(a, b)

    def _of_cells(self, a: Cell, b: Cell) -> Cell | None:
        if a.type != b.type:
            return None
        fact, store = self._of_facts(a.fact, b.fact), a.store if a.store is b.store else None
        return Cell(fact, a.type, store, a.is_given or b.is_given, a.is_changed or b.is_changed)

    def _of_pieces(self, a: Pieces, b: Pieces) -> Pieces:
        return tidied({x: self._of_facts(a.get(x), b.get(x)) for x in {**a, **b}}, self._companion)


class States(Lattice[State]):
    """It remembers recent joins, so make one for each run."""

    bottom = State()

    def __init__(self, companion: Companion) -> None:
        self._join = _Combining(companion, companion.operations.join)
        self._widen = _Combining(companion, companion.operations.widen)

    def join(self, a: State, b: State) -> State:
        return self._join(a, b)

    def widen(self, old: State, new: State) -> State:
        widened = self._widen(old, new)
        return new if widened == new else widened
