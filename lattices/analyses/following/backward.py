"""The companion of a backward analysis: what later loads demand of memory.

Where facts are about dependence, a store passes the demand on to its value and its address alike.
Where they are about bits, a demand reaches only a value that the load is sure to read as it was
written; any other value, and any address, is then wholly demanded.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from xdsl.ir import Operation, SSAValue

from ....dataflow import DenseBackward, Invocation, Site, transfer
from ....dataflow.graph import CallGraph
from ....ir.adapter.nodes import operands_of
from ....ir.models import Allocate, Effect, Free, Lifetime, Load, StoreTensor, ToBuffer, ToTensor
from ....ir.spaces.dependence import dependence_of
from ..memory.accesses import Access
from ..memory.aliases import Aliasing, FunctionAliases
from ..memory.locations import Location
from ..memory.objects import Kind, UnderlyingObject
from ..memory.state import EMPTY
from .calls import learn, tell
from .companion import Following
from .memory import Memory
from .objects import Objects, has_hidden_code
from .state import Cell, Key, State


class Demands(Following, DenseBackward[Any]):  # pyright: ignore[reportIncompatibleVariableOverride]
    sees_ahead = True

    def __init__(self, owner: Any, calls: CallGraph) -> None:
        super().__init__(owner, calls)
        self._has_hidden_demands = owner.overrides("refine") and has_hidden_code(calls)
        """Whether an unknown op may run code in which `refine` demands a value."""
        self.is_local = not (self._has_hidden_demands or self.has_unknown_globals)

    def boundary(self, function: Operation, *, site: Site) -> State:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Unknown callers read what they can reach, as they do a result. Any later call may read a
        global."""
        owner: Any = self.owner
        calls = site.facts(Aliasing).calls
        is_taken = calls.is_address_taken(site.node.segment.graph)
        demand = self._coarse(self.anything if is_taken else owner.exit(self.anything))
        later = self.anything if self.has_variables else None
        given = EMPTY.set(Key.SHARED, self.join(demand, later))
        for value, at in site.local(Aliasing).derived(Objects).parameters.items():
            seeded = self._coarse(owner.refine(value, owner.lattice.bottom))
            given = given.set(at, self.join(demand, seeded))
        hidden = self.anything if self._has_hidden_demands else later
        inherited = EMPTY.set(Key.UNSEEN, later).set(Key.SHARED, hidden)
        return State(given=given, inherited=inherited, may_alias=True)

    def _coarse(self, fact: Any) -> Any:
        """A demand, for a value other than the one that it is on."""
        fact = self.notable(fact)
        return fact if self.mixes or fact is None else self.anything

    def may_settle(self, location: Location, site: Site) -> bool:
        """Going backwards, a cell would outlive the values that name it."""
        underlying, aliases = location.underlying, site.local(Aliasing)
        origin = underlying.origin
        is_whole = isinstance(origin, SSAValue) and location is aliases.places.elements(
            aliases.place(origin)
        )
        is_lasting = underlying.kind is not Kind.OTHER and (location.is_fixed or is_whole)
        return is_lasting and super().may_settle(location, site)

    def adjust(self, site: Site) -> Literal["replace", "join", "space"] | None:
        if isinstance(action := site.action, StoreTensor | ToBuffer):
            return "replace"
        access = site.local(Aliasing).accesses.get(id(site.op)) if site.effects else None
        if access is None:
            return "join" if self.unseen_effects(site) & Effect.WRITE else None
        if action is None:
            return "space" if access.writes else None
        return "replace" if access.writes and not isinstance(action, Free | Lifetime) else None

    def stored(self, site: Site) -> Any:
        memory, action = self.memory(site), site.action
        access = memory.aliases.accesses.get(id(site.op))
        if isinstance(action, StoreTensor | ToBuffer):
            buffer = action.buffer if isinstance(action, StoreTensor) else site.op.results[0]
            return self._coarse(memory.at(memory.elements(buffer)))
        if access is None:
            return self._coarse(memory.escaped())
        return self.join(*map(memory.at, access.writes))

    def contents(self, site: Site) -> Sequence[Any]:
        access = site.local(Aliasing).accesses.get(id(site.op))
        if access and access.action is None:
            return self._flows(self.memory(site))[0]
        demand, operands = self.stored(site), operands_of(site.op)
        value = access and access.stored
        return [demand if x is value else self._coarse(demand) for x in operands]

    def _flows(self, memory: Memory) -> tuple[list[Any], dict[int, Any]]:
        """What memory demands of each input of a space, and the op of each buffer that it reads."""
        site, buffers = memory.site, self.buffers(memory.site)
        count, dependence = len(buffers.inputs), dependence_of(buffers.space, has_contents=True)
        lanes = buffers.nest.lanes if buffers.nest else buffers.space.results
        values = [x.value for x in buffers.nest.outputs] if buffers.nest else site.op.results
        outputs = [self._coarse(site.fact(self.owner, value)) for value in values]
        written = {at: self._coarse(memory.at(x)) for at, x in buffers.writes.items()}
        if dependence is None or not buffers.has_pure_regions:
            inside = None if buffers.has_pure_regions else self.anything
            fact = self.join(*outputs, *written.values(), inside)
            return [fact] * count, dict.fromkeys(buffers.reads, fact)
        read: list[Any] = [None] * count
        for lane, fact in zip(lanes, outputs, strict=True):
            for at, _ in dependence.origins.get(lane, ()) if lane else ():
                read[at] = self.join(read[at], fact)
        demands: list[Any] = [None] * count
        for _ in range(len(buffers.feedback) + 1):
            for target, source in buffers.feedback:
                written[target] = self.join(written[target], read[source], demands[source])
            for target, fact in written.items():
                origins = [at for at, _ in dependence.written.get(target, ())]
                for at in (*origins, *dependence.steering):
                    demands[at] = self.join(demands[at], fact)
        reads = {at: self.join(read[at], demands[at]) for at in buffers.reads}
        return [self.join(x, reads.get(at), written.get(at)) for at, x in enumerate(demands)], reads

    @transfer()
    def before(self, state: State, *, site: Site) -> State:
        if not (site.effects or site.op.regions):
            return state
        memory = self.memory(site, state)
        access = memory.aliases.accesses.get(id(site.op))
        if access is None:
            self._unlisted(memory)
        elif access.action is None:
            buffers = self.buffers(site)
            # The state that comes round from the regions has what the op itself has done.
            _, reads = self._flows(self.memory(site) if site.op.regions else memory)
            for at in sorted(buffers.overwritten):
                self._settle(memory, buffers.writes[at])
            for at, fact in reads.items():
                memory.add(buffers.reads[at], fact)
        else:
            self._of_action(memory, access)
        return memory.state

    def _settle(self, memory: Memory, location: Location) -> None:
        if self.may_settle(location, memory.site):
            memory.overwrite(location, Cell(None), None)

    def _of_action(self, memory: Memory, access: Access) -> None:
        site, op, action = memory.site, access.op, access.action
        demand = self.notable(self.facts_of(site, op.results))
        if access.reads and access.writes:
            demand = memory.at(access.writes[0])
        if access.overwrites is not None:
            self._settle(memory, access.overwrites)
        if isinstance(action, Free):
            self._settle(memory, memory.elements(action.buffer))
        elif isinstance(action, Allocate) and self.is_ordered(site):
            memory.renew(memory.aliases.place(op.results[0]).underlying)
        for location in access.reads:
            is_kept = isinstance(action, Load) and location.underlying in memory.aliases.derived(
                _slots
            )
            memory.add(location, demand if is_kept else self._coarse(demand))

    def _unlisted(self, memory: Memory) -> None:
        site, op, action = memory.site, memory.site.op, memory.site.action
        if isinstance(action, ToTensor):
            demand = self._coarse(site.fact(self.owner, op.results[0]))
            memory.add(memory.elements(action.buffer), demand)
        elif isinstance(action, StoreTensor):
            self._settle(memory, memory.elements(action.buffer))
        elif self.hides_regions(site):
            memory.add_to_escaped(Key.UNSEEN, self.anything)
        elif not (effects := self.unseen_effects(site)) & Effect.READ:
            pass
        elif self.only_waits(site):
            memory.forget_escaped()
        else:
            if self.has_variables and effects & Effect.WRITE:
                # It may call what reads a global, even on a path that never reaches a `boundary`.
                inherited = memory.state.inherited.set(Key.UNSEEN, self.anything)
                inherited = inherited.set(Key.SHARED, self.anything)
                memory.state = memory.state._replace(inherited=inherited)
            onward = memory.escaped() if effects & Effect.WRITE else None
            passed = self.facts_of(site, [x for block in op.successors for x in block.args])
            fact = self.join(self.computed(site, op.results), onward, passed)
            memory.add_to_escaped(Key.UNSEEN, self._coarse(fact))

    def enter(self, state: State, call: Invocation, *, site: Site) -> State:  # pyright: ignore[reportIncompatibleMethodOverride]
        caller = self.memory(site, state)
        effects = caller.aliases.shared_effects(caller.aliases.node(call.op))
        if not (effects & Effect.WRITE or self.gives_buffers(site)):
            return State()
        callee, arguments = self.in_callee(site, call, State())
        return tell(caller, callee, arguments, caller.escaped())

    def leave(self, state: State, returned: State, call: Invocation, *, site: Site) -> State:  # pyright: ignore[reportIncompatibleMethodOverride]
        caller, (callee, arguments) = self.memory(site, state), self.in_callee(site, call, returned)
        learn(caller, callee, arguments, lambda fact: fact)
        return caller.state


def _slots(aliases: FunctionAliases) -> set[UnderlyingObject]:
    """The objects that are only ever stored and loaded at one type, and in whole values."""
    found: set[UnderlyingObject] = set()
    for underlying in aliases.objects:
        if underlying.kind is Kind.ALLOCATION and underlying.is_contained:
            accesses = (aliases.accesses[id(op)] for op in underlying.accesses)
            kept = (x for x in accesses if not isinstance(x.action, Free | Lifetime))
            named = [x for each in kept for x in (*each.reads, *each.writes)]
            grids = {x.window or x.path for x in named}
            if len(grids) == 1 and all(x.type for x in named) and not underlying.is_shared:
                found.add(underlying)
    return found
