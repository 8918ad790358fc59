"""The `memory` analysis: what each location surely holds, at each point of a function.

A state names SSA values, which the next trip of a loop defines anew, yet nothing is forgotten at a
definition. A fact must hold on every path, and the path that first reaches a definition knows
nothing about its value, so no fact about it survives the way round.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from xdsl.ir import Operation, SSAValue

from ....dataflow import TOP, AnalysisManager, DenseForward, Site, transfer
from ....dataflow.dense.propagation import DensePropagation
from ....ir.models import Allocate, Copy, Effect, Store
from ...domains.combinators import show_item, show_set
from ...domains.constants import Constant, ConstantLattice
from .aliases import Aliases, Aliasing
from .state import (
    Intersection,
    Known,
    State,
    cells_of,
    forget_aliases,
    forget_shared,
    known_of,
    record,
    with_known,
)

_join_constants = ConstantLattice().join


class Content(NamedTuple):
    """What a location holds. At least one of the two is known."""

    value: SSAValue | None
    """The value that was stored. It has been computed, but may not be visible here."""
    constant: Constant | None

    def __str__(self) -> str:
        return str(self.constant) if self.constant else show_item(self.value)


def _common(a: Content, b: Content) -> Content | None:
    constant = _join_constants(a.constant, b.constant) if a.constant and b.constant else TOP
    both = Content(a.value if a.value is b.value else None, None if constant is TOP else constant)
    return both if both.value or both.constant else None


class Memory(DenseForward[Any]):
    """What each cell of memory surely holds."""

    name = "memory"
    lattice = Intersection(_common)
    requires = (Aliasing,)

    def propagation(self, manager: AnalysisManager) -> DensePropagation:
        run = super().propagation(manager)
        # The class's own lattice would keep this module's states alive.
        run.join = Intersection(_common).join
        return run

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
        aliases: Aliases = site.facts(Aliasing)
        op = site.op
        access = aliases.accesses.get(id(op))
        if access is None:
            is_write = state and aliases.shared_effects(aliases.node(op)) & Effect.WRITE
            return forget_shared(state) if is_write else state
        _, action, source, location = access
        if location is None:
            return state
        state = forget_aliases(state, location.underlying)
        if isinstance(action, Store | Allocate) and location.is_exact and _is_ordered(op, site):
            value = action.value if isinstance(action, Store) else action.initial
            fact = aliases.constants[value]
            is_constant = fact is not None and fact is not TOP and fact.value is not None
            return record(state, location, Content(value, fact if is_constant else None))
        state = record(state, location.underlying.whole, None)
        # What is still known of the source cannot have been written, and so has been copied.
        known = source and known_of(state, source.underlying)
        if known and isinstance(action, Copy) and _is_ordered(op, site):
            path = aliases.copied(known.path, action)
            return with_known(state, location.underlying, path and Known(path, known.entries))
        return state


def _is_ordered(op: Operation, site: Site) -> bool:
    """False in what may be a graph region, where the order of the text means nothing."""
    region = op.parent_region()
    if region is None or region.parent is None or region.first_block is not region.last_block:
        return True
    model = site.models.of(region.parent)
    return model is not None and not model.symbol_table
