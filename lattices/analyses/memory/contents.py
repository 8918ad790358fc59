"""The `memory` analysis: what each location surely holds, at each point of a function.

A state names SSA values, which the next trip of a loop defines anew, yet nothing is forgotten at a
definition. A fact must hold on every path, and the path that first reaches a definition knows
nothing about its value, so no fact about it survives the way round.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from xdsl.ir import Operation, SSAValue

from ....dataflow import DenseForward, Invocation, Site, transfer
from ....ir.models import Copy, CopyBytes, Effect
from ...domains.combinators import show_set
from .accesses import Access
from .aliases import Aliasing, FunctionAliases
from .cells import Content, common, constant_of, overwrite
from .locations import Location, across, offsets_in
from .side_effects import SideEffects
from .state import Entry, Intersection, State, cells_of, entries_of, forget, forget_shared, record
from .sums import Sum

_MAX_COPIED = 256
"""With more known locations in its source, a copy tells nothing of its target."""


class Memory(DenseForward[Any]):
    """What each cell of memory surely holds."""

    name = "memory"
    requires = (Aliasing, SideEffects)
    is_local = True

    @property
    def lattice(self) -> Intersection:  # pyright: ignore[reportIncompatibleVariableOverride]
        # One for all runs would keep every module's states alive.
        return Intersection(common)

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
        state = overwrite(aliases.places, state, written, _stored(aliases, access, written))
        for entry in known:
            state = record(state, *entry)
        return state

    def leave(self, state: State, returned: State, call: Invocation, *, site: Site) -> State:  # pyright: ignore
        aliases: FunctionAliases = site.local(Aliasing)
        if not aliases.shared_effects(site.node) & Effect.WRITE:
            return state
        if not _is_ordered(call.op, site):
            return forget_shared(state)
        # Start-up does without it.
        from .calls import after_call

        effects, found = site.facts(SideEffects), site.node.segment.call
        assert found is not None
        return after_call(
            found, aliases, effects.parts[effects.calls.callee(found)], state, returned
        )


def _stored(aliases: FunctionAliases, access: Access, written: Location) -> Content | None:
    value = access.stored
    return value and Content(
        value, constant_of(aliases, value), None if written.type else value.type
    )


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
