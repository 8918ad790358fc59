"""The `memory` analysis: what each location surely holds, at each point of a function.

A state names SSA values, which the next trip of a loop defines anew, yet nothing is forgotten at a
definition. A fact must hold on every path, and the path that first reaches a definition knows
nothing about its value, so no fact about it survives the way round.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from xdsl.ir import Attribute, Operation, SSAValue

from ....dataflow import TOP, DenseForward, Site, transfer
from ....ir.models import Copy, CopyBytes, Effect
from ...domains.combinators import show_item, show_set
from ...domains.constants import Constant, ConstantLattice
from .accesses import Access
from .aliases import Aliasing, FunctionAliases
from .locations import Location, Span, across, offsets_in
from .state import (
    Entry,
    Intersection,
    State,
    cells_of,
    entries_of,
    forget,
    forget_others,
    forget_shared,
    record,
)
from .sums import Sum

_join_constants = ConstantLattice().join
_MAX_COPIED = 256
"""With more known locations in its source, a copy tells nothing of its target."""


class Content(NamedTuple):
    """What a location holds. At least one of the first two is known."""

    value: SSAValue | None
    """The value that was stored. It has been computed, but may not be visible here."""
    constant: Constant | None
    repeated: Attribute | None = None
    """If the location is filled with copies of the value: its type."""

    def __str__(self) -> str:
        shown = str(self.constant) if self.constant else show_item(self.value)
        return f"each {shown}" if self.repeated else shown


def _common(a: Content, b: Content) -> Content | None:
    constant = _join_constants(a.constant, b.constant) if a.constant and b.constant else TOP
    value = a.value if a.value is b.value else None
    both = Content(value, None if constant is TOP else constant, a.repeated)
    return both if (both.value or both.constant) and a.repeated == b.repeated else None


class Memory(DenseForward[Any]):
    """What each cell of memory surely holds."""

    name = "memory"
    requires = (Aliasing,)
    is_local = True

    @property
    def lattice(self) -> Intersection:  # pyright: ignore[reportIncompatibleVariableOverride]
        # One for all runs would keep every module's states alive.
        return Intersection(_common)

    def about(self, state: State, value: SSAValue) -> str:
        known = [
            f"{location}: {content}"
            for location, content in cells_of(state)
            if any(op is value.owner for op in location.underlying.accesses)
            or location.underlying.origin is value
        ]
        return f"memory holds {show_set(known)}" if known else "no cell that concerns it is known"

    @transfer()
    def after(self, state: State, *, site: Site) -> State:
        aliases: FunctionAliases = site.local(Aliasing)
        op = site.op
        access = aliases.accesses.get(id(op))
        if access is None:
            is_write = state and aliases.shared_effects(aliases.node(op)) & Effect.WRITE
            return forget_shared(state) if is_write else state
        written = access.overwrites
        if written is None or not _is_ordered(op, site):
            for location in access.writes:
                state = forget(state, location)
            return state
        known = list(_copied(aliases, state, access, written))
        state, lost = forget_others(state, written)
        state = record(state, written, _stored(aliases, access, written))
        known += (part for entry in lost for part in _remains(aliases, entry, written))
        for entry in known:
            state = record(state, *entry)
        return state


def _stored(aliases: FunctionAliases, access: Access, written: Location) -> Content | None:
    if (value := access.stored) is None:
        return None
    fact = aliases.constants[value]
    is_constant = fact is not None and fact is not TOP and fact.value is not None
    return Content(value, fact if is_constant else None, None if written.type else value.type)


def _remains(aliases: FunctionAliases, entry: Entry, written: Location) -> Iterator[Entry]:
    """What is left of a fill on either side of a write within it."""
    (filled, content), places = entry, aliases.places
    offsets = offsets_in(filled.spans, written.spans) if content.repeated else None
    if offsets is None or filled.spans is None or written.spans is None:
        return
    sizes = places.sizes_of(content.repeated)
    is_whole = across(
        lambda x, y, n: n and not (x % n[1] or y.size % n[1]), offsets, written.spans, sizes
    )
    if is_whole != (True,):
        return
    before = across(lambda whole, at: Span(whole.start, at), filled.spans, offsets)
    after = across(
        lambda whole, part, at: Span(part.start.plus(Sum(part.size)), whole.size - at - part.size),
        filled.spans,
        written.spans,
        offsets,
    )
    for spans in (before, after):
        if all(span.size for span in spans):
            yield Entry(places.run(filled.underlying, spans), content)


def _copied(
    aliases: FunctionAliases, state: State, access: Access, written: Location
) -> Iterator[Entry]:
    """What a copy puts in its target. One that may overlap its source may read what it wrote."""
    action, places = access.action, aliases.places
    if not isinstance(action, Copy | CopyBytes):
        return
    (read,), target = access.reads, aliases.place(action.target)
    if isinstance(action, Copy) and not aliases.are_apart(read, written):
        return
    for location, content in entries_of(state, read.underlying, limit=_MAX_COPIED) or ():
        if isinstance(action, Copy) and location.window and location.window is read.window:
            if location.indices is None:
                yield Entry(written, content)
            elif location.type and written.window and written.window.is_injective:
                yield Entry(places.cell(target, location.indices, location.type), content)
        elif written.spans and (offsets := offsets_in(read.spans, location.spans)):
            starts = across(lambda span, at: span.start.plus(Sum(at)), written.spans, offsets)
            yield Entry(places.moved(location, written.underlying, starts), content)


def _is_ordered(op: Operation, site: Site) -> bool:
    """False in what may be a graph region, where the order of the text means nothing."""
    region = op.parent_region()
    if region is None or region.parent is None or region.first_block is not region.last_block:
        return True
    model = site.models.of(region.parent)
    return model is not None and not model.symbol_table
