"""Store forwarding: loads take the value that memory is known to hold, and unread memory goes."""

from __future__ import annotations

from functools import cached_property

from xdsl.ir import Operation, OpResult, SSAValue

from ...dataflow import TOP, PointFacts
from ...dataflow.graph.flow import Segment
from ...ir.editor import until_settled
from ...ir.materialize import Materializer
from ...ir.models import Allocate, Extent, Load, Rank, Store
from ...lattices.analyses.memory.accesses import Access
from ...lattices.analyses.memory.aliases import Aliases, Aliasing
from ...lattices.analyses.memory.loads import LoadedConstants
from ...lattices.analyses.memory.locations import Location, are_same
from ...lattices.analyses.memory.objects import Kind, UnderlyingObject
from ...lattices.analyses.memory.overwritten import Overwritten, is_dead_store, only_stores
from ...lattices.analyses.memory.reading import held
from ...lattices.analyses.memory.state import State
from ...lattices.analyses.memory.writes import Writes
from ...lattices.memory import Content, Memory
from ..host.workspace import Workspace, transform
from .equivalence import Merges


@transform("forward-stores", requires=[Memory, Aliasing, Overwritten, LoadedConstants])
def forward_stores(work: Workspace) -> None:
    """Give loads the values that memory holds, and erase dead stores and unread buffers."""
    until_settled(work.editor, lambda: _sweep(work))


def _sweep(work: Workspace) -> None:
    # Most other passes do without it.
    from .slots import promote_slots

    promote_slots(work.editor)
    aliases: Aliases = work.facts(Aliasing)
    if aliases.accesses:
        _Sweep(work, aliases).run()


class _Sweep:
    """Decides everything from one solution, and only then edits."""

    def __init__(self, work: Workspace, aliases: Aliases) -> None:
        self.work, self.editor, self.aliases, self.scopes = (
            work,
            work.editor,
            aliases,
            aliases.scopes,
        )
        self.graph = aliases.graph
        self.memory: PointFacts[State] = work.facts(Memory)
        self.overwritten: PointFacts[State] = work.facts(Overwritten(aliases))
        self.loaded = LoadedConstants(aliases, self.memory)
        self.merges = Merges(work.editor)
        self.materializer = Materializer(work.editor)

    @cached_property
    def writes(self) -> Writes:
        return Writes(self.aliases)

    def run(self) -> None:
        accesses = [each for each in self.aliases.accesses.values() if self.can_run(each.op)]
        loads = self.contents([each for each in accesses if isinstance(each.action, Load)])
        stores = [each for each in accesses if only_stores(self.aliases, each)]
        dead = [each for each in stores if self.is_dead(each)]
        # A store may change nothing only because of one that is dead, so not both may go at once.
        spared = {location.underlying for each in dead for location in each.writes}
        dead += [x for x in stores if x.writes[0].underlying not in spared and self.is_idle(x)]
        for op, content in loads.items():
            value = self.value_of(content, op)
            if value is not None:
                self.merges.replace(op, (value,))
        self.merges.apply()
        self.editor.erase_all(each.op for each in dead)
        for underlying in reversed(self.aliases.objects):
            if (
                underlying.kind is Kind.ALLOCATION
                and underlying.is_contained
                and self.is_unread(underlying)
            ):
                self.editor.erase_all(underlying.accesses)

    def can_run(self, op: Operation) -> bool:
        return self.memory.is_reachable(op) and self.scopes.rank[self.segment(op).number] >= 0

    def segment(self, op: Operation) -> Segment:
        return self.graph.node_of[id(op)].segment

    def held(self, op: Operation, location: Location) -> Content | None:
        state = self.memory.before(op)
        return None if state is None else held(self.aliases.places, state, location)

    def contents(self, loads: list[Access]) -> dict[Operation, Content]:
        """What each load gives, for those of which that is known."""
        locations = {load.op: load.reads[0] for load in loads}
        found = {
            op: x for op, location in locations.items() if (x := self.loaded.content(op, location))
        }
        indexed = [
            op for op, location in locations.items() if op not in found and not location.is_fixed
        ]
        if indexed and any(content.constant for content in found.values()):
            facts = self.work.facts(self.loaded)
            for op in indexed:
                fact = facts[op.results[0]]
                if fact is not None and fact is not TOP and fact.value is not None:
                    found[op] = Content(None, fact)
        return found

    def value_of(self, content: Content, load: Operation) -> SSAValue | None:
        value, constant, _ = content
        if value and self.scopes.sees(
            self.graph.node_of[id(load)], self.graph.value_numbers[id(value)]
        ):
            return value
        if constant is None:
            return None
        type = load.results[0].type
        return self.materializer.value(constant.value, type, constant.dialects, near=load)

    def is_dead(self, store: Access) -> bool:
        state = self.overwritten.after(store.op)
        return state is not None and is_dead_store(self.aliases, store, state)

    def is_idle(self, store: Access) -> bool:
        """Whether a store writes what its location holds already."""
        if not isinstance(store.action, Store) or (written := store.overwrites) is None:
            return False
        value, held = store.action.value, self.held(store.op, written)
        if held is not None and held.value is value:
            return True
        if held is not None and held.constant is not None:
            # What is a constant unless it is poison could still be improved by the store.
            bits = self.aliases.models.constant_bits
            return bool(held.value) and bits(value) is not None and bits(value) == bits(held.value)
        load = self.aliases.accesses.get(id(value.op)) if isinstance(value, OpResult) else None
        if load is None or not isinstance(load.action, Load):
            return False
        if load.reads[0].underlying is not written.underlying or not are_same(
            load.reads[0], written
        ):
            return False
        first, second = (self.graph.node_of[id(each.op)] for each in (load, store))
        return (
            self.scopes.sees(second, first.results[0]) and self.writes.latest(second) < first.step
        )

    def is_unread(self, underlying: UnderlyingObject) -> bool:
        accesses = [self.aliases.accesses[id(op)] for op in underlying.accesses]
        for access in (each for each in accesses if each.op.parent is not None):
            if isinstance(access.action, Extent | Rank) or any(
                x.first_use for x in access.op.results[1:]
            ):
                return False
            if any(location.underlying is underlying for location in access.reads):
                return False
            if any(location.underlying is not underlying for location in access.writes):
                return False
            if access.action is None and not only_stores(self.aliases, access):
                return False
        return isinstance(accesses[0].action, Allocate)
