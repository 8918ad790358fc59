"""Store forwarding: loads take the value that memory is known to hold, and unread memory goes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from xdsl.ir import Operation, OpResult, SSAValue

from ...dataflow import TOP, Facts, FunctionStates, ValueFacts
from ...dataflow.graph import CallSite, Segment
from ...ir.editor import until_settled
from ...ir.materialize import Materializer
from ...ir.models import Allocate, Effect, Extent, Load, Rank, Store
from ...lattices.analyses.memory.accesses import Access
from ...lattices.analyses.memory.aliases import Aliasing, FunctionAliases
from ...lattices.analyses.memory.loads import LoadedConstants
from ...lattices.analyses.memory.locations import Location, are_same
from ...lattices.analyses.memory.objects import Kind, UnderlyingObject
from ...lattices.analyses.memory.overwritten import Overwritten, is_dead_store, only_stores
from ...lattices.analyses.memory.reading import held
from ...lattices.analyses.memory.side_effects import SideEffects
from ...lattices.analyses.memory.state import State
from ...lattices.analyses.memory.writes import Writes
from ...lattices.memory import Content, Memory
from ..host.passes import transform
from ..host.workspace import Workspace
from .equivalence import Merges
from .unsettled import settled_functions, unsettled


@transform("forward-stores", requires=[Memory, Aliasing, SideEffects, Overwritten, LoadedConstants])
def forward_stores(work: Workspace) -> None:
    """Give loads the values that memory holds, and erase dead stores and unread buffers."""
    until_settled(work.editor, lambda: _sweep(work))


def _sweep(work: Workspace) -> None:
    # Most other passes do without it.
    from .slots import promote_slots

    promote_slots(work.editor, settled_functions(work))
    aliases = work.facts(Aliasing)
    if not any(aliases.of(graph).accesses for graph in aliases.calls.graphs):
        return
    memory, overwritten = work.facts(Memory), work.facts(Overwritten)
    effects = work.facts(SideEffects)
    loaded, materializer = LoadedConstants(aliases, memory), Materializer(work.editor)
    sweeps = [
        _Sweep(work, effects, memory.of(x), overwritten.of(x), loaded, materializer)
        for x in unsettled(work, aliases, memory, overwritten, loaded.globals.by_function())
        if aliases.of(x).accesses or x.calls
    ]
    if any(sweep.may_chain for sweep in sweeps):
        constants = work.facts(loaded)
        for sweep in sweeps:
            sweep.follow_chains(constants)
    for sweep in sweeps:
        sweep.run()


class _Sweep:
    """Of one function. It decides everything from one solution, and only then edits."""

    def __init__(
        self,
        work: Workspace,
        effects: Facts[Any],
        memory: FunctionStates[State],
        overwritten: FunctionStates[State],
        loaded: LoadedConstants,
        materializer: Materializer,
    ) -> None:
        aliases: FunctionAliases = effects.parts[memory.graph].aliases
        self.editor, self.aliases, self.materializer = work.editor, aliases, materializer
        self.graph, self.scopes = aliases.graph, aliases.scopes
        self.memory, self.overwritten = memory, overwritten
        self.merges = Merges(work.editor)
        self.accesses = [each for each in aliases.accesses.values() if self.can_run(each.op)]
        read = {x.op: x.reads[0] for x in self.accesses if isinstance(x.action, Load)}
        self.loads = {op: x for op, at in read.items() if (x := loaded.content(op, at))}
        """What each load gives, for those of which that is known."""
        self.indexed = [op for op, at in read.items() if op not in self.loads and not at.is_fixed]
        self.may_chain = self.indexed and any(x.constant for x in self.loads.values())
        self.results = [x for call in self.graph.calls for x in self.loaded_by(call, effects)]

    @cached_property
    def writes(self) -> Writes:
        return Writes(self.aliases)

    def run(self) -> None:
        accesses, loads = self.accesses, self.loads
        stores = [each for each in accesses if only_stores(self.aliases, each)]
        dead = [each for each in stores if self.is_dead(each)]
        # A store may change nothing only because of one that is dead, so not both may go at once.
        spared = {location.underlying for each in dead for location in each.writes}
        dead += [x for x in stores if x.writes[0].underlying not in spared and self.is_idle(x)]
        for op, content in loads.items():
            value = self.value_of(content, op.results[0])
            if value is not None:
                self.merges.replace(op, (value,))
        given = ((result, self.value_of(content, result)) for result, content in self.results)
        self.editor.replace_uses([(result, value) for result, value in given if value])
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

    def loaded_by(self, call: CallSite, effects: Facts[Any]) -> Iterator[tuple[OpResult, Content]]:
        """The results that a callee makes of what its caller has stored."""
        op, callee = call.node.op, effects.parts[effects.calls.callee(call)]
        may_read = self.aliases.shared_effects(call.node) & Effect.READ
        is_used = any(result.first_use for result in op.results)
        state = self.memory.before(op) if may_read and is_used and self.can_run(op) else None
        if state is None or not self.scopes.is_ordered(call.node.segment):
            return
        from ...lattices.analyses.memory.calls import stepped_through

        outcome = stepped_through(call, self.aliases, callee, state)
        for result, content in zip(op.results, outcome.results if outcome else (), strict=False):
            # A buffer or a tensor may have to be the callee's own.
            layout = self.aliases.models.layout(result.type)
            if content and result.first_use and layout and layout.is_scalar:
                yield result, content

    def follow_chains(self, constants: ValueFacts[Any]) -> None:
        for op in self.indexed:
            fact = constants[op.results[0]]
            if fact is not None and fact is not TOP and fact.value is not None:
                self.loads[op] = Content(None, fact)

    def value_of(self, content: Content, result: OpResult) -> SSAValue | None:
        value, constant, load = content.value, content.constant, result.op
        if value and self.scopes.sees(
            self.graph.node_of[id(load)], self.graph.value_numbers[id(value)]
        ):
            return value
        if constant is None:
            return None
        return self.materializer.value(constant.value, result.type, constant.dialects, near=load)

    def is_dead(self, store: Access) -> bool:
        state = self.overwritten.after(store.op)
        return state is not None and is_dead_store(self.aliases, store, state)

    def is_idle(self, store: Access) -> bool:
        """Whether a store writes what its location holds already."""
        if not isinstance(store.action, Store) or (written := store.overwrites) is None:
            return False
        value, held = store.action.value, self.held(store.op, written)
        held = None if held is None or held.may_be_poison else held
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
