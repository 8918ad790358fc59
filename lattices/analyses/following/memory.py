"""Adding a fact to a location, overwriting one, and asking what is at one."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

from xdsl.ir import Attribute, Operation, SSAValue

from ....dataflow import Site
from ..memory.aliases import FunctionAliases
from ..memory.locations import Location, are_same, covers
from ..memory.objects import SHARED_CLASSES, Kind, UnderlyingObject
from ..memory.state import (
    EMPTY,
    entries_of,
    forget_others,
    forget_shared,
    lookup,
    record,
    with_paths,
)
from .objects import Objects, bytes_of
from .state import Bytes, Cell, Key, State, Totals, tidied

if TYPE_CHECKING:
    from .companion import Following

_MAX_PARAMETERS = 16
"""With more buffers among them, each may hold all that any has been given, itself included."""
_CHOSEN = "chosen"
"""With an origin, the key of what was added by another name. That may have been to the buffer of an
earlier trip of a loop, so no store overwrites it."""


class Memory:
    """That of one function at one point. Each change gives it a new `state`."""

    def __init__(
        self, companion: Following, site: Site, aliases: FunctionAliases, state: State
    ) -> None:
        self.companion, self.site, self.aliases, self.state = companion, site, aliases, state
        self.objects = aliases.derived(Objects)
        self.join = companion.join

    def elements(self, buffer: SSAValue) -> Location:
        return self.aliases.places.elements(self.aliases.place(buffer))

    def anywhere(self, buffer: SSAValue) -> Location:
        return self.aliases.places.anywhere(self.aliases.place(buffer).underlying)

    def cell(self, location: Location, type: Attribute | None = None) -> tuple[Cell | None, bool]:
        """The best of those that cover a location, and whether it is that very location."""
        cells, gathers = self.state.cells, self.companion.gathers
        if (best := lookup(cells, location)) and (gathers or best.type == type):
            return best, True
        best = None
        for other, cell in entries_of(cells, location.underlying, location.path) or ():
            if covers(other, location) and (
                gathers or self._are_alike(other, cell, location, type)
            ):
                is_better = best is None or self.join(best.fact, cell.fact) == best.fact
                best = cell if is_better else best
        return best, False

    def _are_alike(self, a: Location, cell: Cell, b: Location, type: Attribute | None) -> bool:
        """Whether a value of `type` in `b` is never a part of one in `a`, nor parts of several."""
        if type is None or cell.type != type:
            return False
        if a.type is not None and are_same(a, b):
            return True
        if a.window is None or b.window is None:
            return False
        return a.window is b.window or self.objects.element_type(a.underlying) == type

    def at(self, location: Location, type: Attribute | None = None) -> Any:
        cell, _ = self.cell(location, type)
        if cell is None:
            return self.gathered(location)
        is_final = not self.companion.gathers or self.companion.notable(cell.fact) is None
        return cell.fact if is_final else self.better(cell.fact, self.gathered(location))

    def better(self, a: Any, b: Any) -> Any:
        """Of two facts that both hold."""
        return b if self.join(a, b) == a else a

    def gathered(self, location: Location) -> Any:
        """All that may be at a location, whatever the cells say."""
        underlying, state = location.underlying, self.state
        if not self.companion.gathers:
            return self.companion.anything
        if underlying.is_constant:
            return None
        if underlying.kind is not Kind.OTHER:
            own = self.own(underlying.origin, bytes_of(location))
            facts = [own, *self._from_others(underlying)]
        elif self.is_fresh(underlying):
            facts = [*map(state.totals.get, (_fresh(underlying), Key.UNSEEN, Kind.OTHER))]
        elif choices := self.objects.choices(underlying):
            facts = [x for each in choices for x in (self._ever(each), *self._from_others(each))]
        else:
            facts = [*map(state.totals.get, underlying.may_alias)]
            if underlying.is_shared:
                facts += (state.totals.get(Key.UNSEEN), state.given.get(Key.SHARED))
                facts += self._inherited(Key.SHARED)
        return self.join(*facts)

    def is_fresh(self, underlying: UnderlyingObject) -> bool:
        """Whether a call has allocated it, so that it is no other object whose origin is known."""
        return _fresh(underlying) in self.state.totals

    def set_fresh(self, underlying: UnderlyingObject, fact: Any) -> None:
        self.add_total(_fresh(underlying), self.join(fact, self.companion.owner.lattice.bottom))

    def pieces(self, origin: Hashable) -> Iterator[tuple[Bytes, Any]]:
        """What this function has added to an object, as far as it knows the object."""
        yield from self.state.pieces.get(origin, {}).items()
        if (chosen := self.state.totals.get((_CHOSEN, origin))) is not None:
            yield None, chosen

    def own(self, origin: Hashable, part: Bytes = None) -> Any:
        return self.join(*(fact for x, fact in self.pieces(origin) if _overlap(x, part)))

    def _ever(self, underlying: UnderlyingObject) -> Any:
        origin, state = underlying.origin, self.state
        return (state.globals if isinstance(origin, Operation) else state.totals).get(origin)

    def _from_others(self, underlying: UnderlyingObject) -> Iterator[Any]:
        """What may have come to an object by pointers of unknown origin, or before the function."""
        origin, state, totals = underlying.origin, self.state, self.state.totals
        if underlying.is_shared:
            yield totals.get(Key.UNSEEN)
        if isinstance(origin, Operation):
            is_sealed = origin in self.companion.sealed(self.site)
            yield None if is_sealed else self.by_pointers()
            yield from self._inherited(origin, Key.UNSEEN, *(() if is_sealed else [Key.EXPOSED]))
            return
        yield totals.get(underlying.alias_class - underlying.kind + Kind.OTHER)
        parameters = self.objects.parameters
        if underlying.kind is Kind.ARGUMENT:
            yield state.given.get(parameters.get(origin, Key.SHARED))
            if state.may_alias:
                yield totals.get(Kind.GLOBAL)
                is_few = len(parameters) <= _MAX_PARAMETERS
                others = (x for x in parameters if x is not origin) if is_few else [Kind.ARGUMENT]
                yield from map(totals.get, others)
        elif self.companion.sees_ahead and underlying.is_shared and not underlying.is_on_stack:
            yield state.given.get(Key.SHARED)

    def by_pointers(self) -> Any:
        """What was added by pointers that may lead to a global."""
        totals = self.state.totals
        arguments = totals.get(Kind.ARGUMENT) if self.state.may_alias else None
        return self.join(totals.get(Kind.OTHER), arguments)

    def _inherited(self, *keys: Hashable) -> list[Any]:
        sources = self.state.inherited, self.companion.left_over(self.site)
        return [source.get(key) for source in sources for key in keys]

    def escaped(self) -> Any:
        """All that an unknown op can reach."""
        state, keys = self.state, (*SHARED_CLASSES, Key.SEALED, Key.UNSEEN)
        if not self.companion.gathers:
            return self.companion.anything
        given = state.given.get(Key.SHARED)
        return self.join(*map(state.totals.get, keys), given, *self._inherited(Key.SHARED))

    def add(self, location: Location, fact: Any, type: Attribute | None = None) -> None:
        """A location may now have `fact`, or be as it was."""
        if fact is None:
            return
        before, underlying = self.state.cells, location.underlying
        cells, touched = forget_others(before, location)
        if location.is_anywhere:
            touched = entries_of(before, underlying) or []
        elif own := lookup(before, location):
            cells, touched = record(cells, location, None), [*touched, (location, own)]
        for other, cell in touched:
            if self.companion.gathers or self._are_alike(other, cell, location, type):
                joined = Cell(self.join(cell.fact, fact), cell.type, None, cell.is_given)
                cells = record(cells, other, joined)
        self.state = self.state._replace(cells=cells)
        fact = fact if self.companion.gathers else self.companion.anything
        if underlying.kind is not Kind.OTHER:
            self.add_piece(underlying.origin, bytes_of(location), fact)
            self._count(underlying.origin, underlying.alias_class, fact)
        elif self.is_fresh(underlying):
            self.add_total(_fresh(underlying), fact)
            self.add_total(Kind.ALLOCATION, fact)
        elif choices := self.objects.choices(underlying):
            for each in choices:
                self.add_total((_CHOSEN, each.origin), fact)
                self._count(each.origin, each.alias_class, fact)
        else:
            self.add_total(underlying.alias_class, fact)

    def add_to_global(self, op: Operation, part: Bytes, fact: Any) -> None:
        """For one that this function does not name."""
        if op not in self.companion.sealed(self.site):
            cells = self.state.cells.without(Kind.ARGUMENT).without(Kind.OTHER)
            self.state = self.state._replace(cells=cells)
        self.add_piece(op, part, fact)
        self._count(op, Kind.GLOBAL, fact)

    def add_to_escaped(self, key: Hashable, fact: Any) -> None:
        if fact is not None:
            self.forget_escaped()
            self.add_total(key, fact)

    def forget_escaped(self) -> None:
        self.state = self.state._replace(cells=forget_shared(self.state.cells))

    def add_piece(self, origin: Hashable, part: Bytes, fact: Any) -> None:
        old = self.state.pieces.get(origin, {})
        new = tidied({**old, part: self.join(old.get(part), fact)}, self.companion)
        self.state = self.state._replace(pieces=self.state.pieces.set(origin, new))

    def add_total(self, key: Hashable, fact: Any) -> None:
        self.state = self.state._replace(totals=self.grown(self.state.totals, key, fact))

    def grown(self, totals: Totals, key: Hashable, fact: Any) -> Totals:
        return totals.set(key, self.join(totals.get(key), fact))

    def _count(self, origin: Hashable, alias_class: int, fact: Any) -> None:
        if isinstance(origin, Operation):
            self.state = self.state._replace(globals=self.grown(self.state.globals, origin, fact))
            self._recount(origin)
            is_sealed = origin in self.companion.sealed(self.site)
            self.add_total(Key.SEALED if is_sealed else Kind.GLOBAL, fact)
        else:
            self.add_total(origin, fact)
            self.add_total(alias_class, fact)

    def _recount(self, origin: Hashable) -> None:
        if isinstance(origin, Operation):
            left = self.state.left.set(origin, self.companion.notable(self.own(origin)))
            self.state = self.state._replace(left=left)

    def overwrite(self, location: Location, cell: Cell, spread: Any) -> None:
        """A location surely has what `cell` says. What may overlap it may have `spread`."""
        underlying, state = location.underlying, self.state
        cells, filled = state.cells, bytes_of(location, is_exact=True)
        for other, _ in entries_of(cells, underlying, location.path) or ():
            if covers(location, other):
                cells = record(cells, other, None)
        pieces, left = state.pieces.get(underlying.origin, {}), dict[Bytes, Any]()
        if pieces and not self._is_whole(location):
            for part, fact in pieces.items():
                left.update({x: self.join(left.get(x), fact) for x in _outside(part, filled)})
        pieces = state.pieces.set(underlying.origin, tidied(left, self.companion) or None)
        self.state = state._replace(cells=cells, pieces=pieces)
        self._recount(underlying.origin)
        self.add(location, spread, cell.type)
        self.know(location, cell)

    def know(self, location: Location, cell: Cell) -> None:
        if not location.is_anywhere and (self.companion.gathers or cell.type is not None):
            self.state = self.state._replace(cells=record(self.state.cells, location, cell))

    def _is_whole(self, location: Location) -> bool:
        underlying = location.underlying
        origin, is_own = underlying.origin, underlying.kind is Kind.ALLOCATION
        return is_own and isinstance(origin, SSAValue) and covers(location, self.elements(origin))

    def renew(self, underlying: UnderlyingObject) -> None:
        """From here on, the name of an object stands for another buffer."""
        cells = with_paths(self.state.cells, underlying, EMPTY)
        pieces = self.state.pieces.without(underlying.origin)
        self.state = self.state._replace(cells=cells, pieces=pieces)


def _overlap(a: Bytes, b: Bytes) -> bool:
    return a is None or b is None or (a[0] < b[1] and b[0] < a[1])


def _outside(part: Bytes, filled: Bytes) -> list[Bytes]:
    if part is None or filled is None or not _overlap(part, filled):
        return [part]
    return [x for x in ((part[0], filled[0]), (filled[1], part[1])) if x[0] < x[1]]


def _fresh(underlying: UnderlyingObject) -> Hashable:
    return Key.FRESH, underlying.origin
