"""The companion of a forward analysis: the facts of what memory may hold.

Where facts are about dependence, the address of an access and the branches that lead to a store
are part of what a load depends on. The fact of a buffer then also stands for all that was in it
before anything was stored. Where facts are about values, a load gets one only if each way to it has
stored whole values of its type there.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

from xdsl.ir import Attribute, Operation, SSAValue

from ....dataflow import DenseForward, Invocation, Site, ValueFacts, transfer
from ....dataflow.graph import CallGraph
from ....ir.adapter.nodes import operands_of
from ....ir.function_like import looks_like_function
from ....ir.models import (
    Allocate,
    Copy,
    CopyBytes,
    Effect,
    Free,
    Lifetime,
    Load,
    Reallocate,
    Reshape,
    StoreTensor,
    ToBuffer,
    ToTensor,
)
from ..memory.accesses import Access
from ..memory.aliases import Aliasing
from ..memory.locations import Location
from ..memory.objects import Kind
from ..memory.state import EMPTY, forget
from .calls import learn, learn_of_allocations, tell
from .companion import Following
from .initializers import initial_facts
from .leftovers import Leftovers
from .memory import Memory
from .objects import touched_operands
from .regions import inputs_of_unfollowed
from .state import Cell, Key, State, Totals
from .writers import writers_of

_ROUNDS = 4
"""How often what an op writes is fed back to what it reads, before that is taken as unknown."""


class Contents(Following, DenseForward[Any]):  # pyright: ignore[reportIncompatibleVariableOverride]
    def __init__(self, owner: Any, calls: CallGraph) -> None:
        super().__init__(owner, calls)
        self.gathers = self.mixes
        self._leftovers = Leftovers(self, calls)
        self._initial = initial_facts(self, calls)
        is_shared = self.has_variables or self._leftovers.callbacks or self._initial
        self.is_local = not (self.mixes and is_shared)

    def boundary(self, function: Operation) -> State:
        return State(may_alias=True)

    def adjust(self, site: Site) -> Literal["replace", "join", "space"] | None:
        return self._reading(site) or ("join" if site.op in self._initial else None)

    def _reading(self, site: Site) -> Literal["replace", "join", "space"] | None:
        if self.mixes and inputs_of_unfollowed(site) is not None:
            return "replace"
        access = site.local(Aliasing).accesses.get(id(site.op)) if site.effects else None
        if access and access.action is None:
            return "space"
        if isinstance(action := site.action, Load | ToTensor):
            return "replace" if self.mixes or (access and isinstance(action, Load)) else None
        if access is None:
            return "join" if self.mixes and self.unseen_effects(site) & Effect.READ else None
        return "join" if self.mixes and isinstance(action, Reshape) else None

    def stored(self, site: Site) -> Any:
        if (initial := self._initial.get(site.op)) is None:
            return self._loaded(site)
        return self.join(initial, self._loaded(site) if self._reading(site) else None)

    def _loaded(self, site: Site) -> Any:
        memory, op = self.memory(site), site.op
        access = memory.aliases.accesses.get(id(op))
        if (values := inputs_of_unfollowed(site)) is not None:
            later = self.so_far(site, op, after=True)
            return self._of_unfollowed(self.memory(site, later), values)
        if access and access.action is None:
            inputs = self.contents(site)
            return self.join(*(inputs[at] for at in self.buffers(site).reads))
        if isinstance(action := site.action, ToTensor):
            return self._read(memory, memory.elements(action.buffer), None, [action.buffer])
        if access is None:
            return self._reachable(memory)
        return self._read(memory, access.reads[0], op.results[0].type, operands_of(op))

    def _read(
        self,
        memory: Memory,
        location: Location,
        type: Attribute | None,
        address: Sequence[SSAValue],
    ) -> Any:
        site, (cell, is_exact) = memory.site, memory.cell(location, type)
        if not self.mixes:
            return cell.fact if cell else self.anything
        if cell is None or cell.is_given or cell.fact is None:
            return self.join(memory.at(location), self.facts_of(site, address))
        if is_exact and cell.store and (value := _still_named(memory, cell.store)):
            return site.fact(self.owner, value)
        fact = cell.fact if is_exact else self.join(cell.fact, self._placing(memory, address))
        if self.notable(fact) is None:
            return fact
        return memory.better(
            fact, self.join(memory.gathered(location), self.facts_of(site, address))
        )

    def _placing(self, memory: Memory, address: Sequence[SSAValue]) -> Any:
        """What decides where an access goes. The fact of a parameter may be about its contents."""
        if not self.mixes:
            return None
        site, given, positions = memory.site, memory.state.given, memory.objects.parameters
        chosen = (given.get((Key.CHOICE, positions[x])) for x in address if x in positions)
        return self.join(*chosen, self.facts_of(site, [x for x in address if x not in positions]))

    def _escaped(self, memory: Memory) -> Any:
        given = self.facts_of(memory.site, [*memory.objects.parameters]) if self.mixes else None
        return self.join(memory.escaped(), given, self.left_over(memory.site).get(Key.RETURNED))

    def _of_unfollowed(self, memory: Memory, values: Sequence[SSAValue]) -> Any:
        site = memory.site
        read = self._escaped(memory) if site.effects else None
        return self.join(
            self.computed(site, operands_of(site.op)), self.facts_of(site, values), read
        )

    def _reachable(self, memory: Memory) -> Any:
        """All that an op may read, if its accesses are not known exactly."""
        buffers = touched_operands(memory.site, Effect.READ)
        if buffers is None:
            return self._escaped(memory)
        return self.join(*(self._read(memory, memory.anywhere(x), None, [x]) for x in buffers))

    def _write(
        self, memory: Memory, location: Location, cell: Cell, address: Any, *, is_sure: bool
    ) -> None:
        site = memory.site
        fact = None if cell.fact is None else site.implicit(self.owner, cell.fact)
        spread = None if fact is None else self.join(fact, self._placing(memory, address))
        cell = cell._replace(fact=fact, type=None if self.mixes else cell.type)
        if is_sure and self.may_settle(location, site):
            memory.overwrite(location, cell, spread)
        else:
            memory.add(location, spread, cell.type)

    @transfer()
    def after(self, state: State, *, site: Site) -> State:
        if not self.is_local and site.op is self._leftovers.root:
            return self._leftovers.gathered(state, site)
        if site.op.regions and looks_like_function(site.op):
            return state if site.model else State(may_alias=True)
        if not (site.effects or site.op.regions or isinstance(site.action, ToBuffer)):
            return state
        memory = self.memory(site, state)
        access = memory.aliases.accesses.get(id(site.op))
        if access is None:
            self._unlisted(memory)
        elif access.action is None:
            self._of_space(memory)
        else:
            self._of_action(memory, access)
        return memory.state

    def _of_action(self, memory: Memory, access: Access) -> None:
        site, op, action = memory.site, access.op, access.action
        if isinstance(action, Allocate) and self.is_ordered(site):
            memory.renew(memory.aliases.place(op.results[0]).underlying)
        if not access.writes:
            return
        (location,), operands = access.writes, operands_of(op)
        if isinstance(action, Free | Lifetime):
            if not self.mixes:
                memory.add(location, self.anything)
            return
        if isinstance(action, Copy | CopyBytes):
            (source,), type = access.reads, None
            if isinstance(action, Copy) and memory.aliases.are_apart(source, location):
                type = _element_type(site, action.source)
            rest = [x for x in operands if x is not action.source and x is not action.target]
            cell = Cell(self._read(memory, source, type, [action.source, *rest]), type)
            address = [action.target, *rest]
        else:
            assert access.stored is not None
            fact = site.fact(self.owner, access.stored)
            cell = Cell(fact, location.type, op if location.type else None)
            address = list(operands)
            address.remove(access.stored)
        self._write(memory, location, cell, address, is_sure=access.overwrites is not None)

    def _unlisted(self, memory: Memory) -> None:
        site, op, action = memory.site, memory.site.op, memory.site.action
        if isinstance(action, StoreTensor):
            cell = Cell(site.fact(self.owner, action.tensor), _element_type(site, action.buffer))
            self._write(memory, memory.elements(action.buffer), cell, [action.buffer], is_sure=True)
        elif isinstance(action, Reallocate | ToBuffer):
            self._of_duplicate(memory, action[0])
        elif self.mixes and (values := inputs_of_unfollowed(site)) is not None:
            if site.effects:
                fact = self._governed(site, self._of_unfollowed(memory, values))
                memory.add_to_escaped(Key.UNSEEN, fact)
        elif not (self.unseen_effects(site) & Effect.WRITE or self.hides_regions(site)):
            pass
        elif not self.mixes or self.hides_regions(site):
            memory.add_to_escaped(Key.UNSEEN, self.anything)
        elif self.only_waits(site):
            memory.forget_escaped()
        else:
            operands = operands_of(op)
            own = self.facts_of(site, op.results) if op.results else self.computed(site, operands)
            fact = self.join(own, self.facts_of(site, operands), self._reachable(memory))
            fact, buffers = self._governed(site, fact), touched_operands(site, Effect.WRITE)
            if buffers is None:
                memory.add_to_escaped(Key.UNSEEN, fact)
            for buffer in buffers or ():
                # If it is atomic, the stores of other threads may show from here on.
                memory.forget_escaped()
                memory.add(memory.anywhere(buffer), fact)

    def _of_duplicate(self, memory: Memory, source: SSAValue) -> None:
        """The result may be any buffer that has escaped, but it begins as a copy of `source`."""
        site = memory.site
        if self.mixes and self.is_ordered(site):
            fact = site.fact(self.owner, source)
            if site.models.buffer(source.type):
                fact = self._read(memory, memory.elements(source), None, [source])
            memory.know(memory.elements(site.op.results[0]), Cell(fact, is_given=True))
        elif not self.mixes and isinstance(site.action, Reallocate):
            cells = forget(memory.state.cells, memory.elements(source))
            memory.state = memory.state._replace(cells=cells)

    def _governed(self, site: Site, fact: Any) -> Any:
        return None if fact is None else site.implicit(self.owner, fact)

    def contents(self, site: Site) -> Sequence[Any]:
        memories = [self.memory(site)]
        if not self.buffers(site).has_pure_regions:
            later = self.so_far(site, site.op, after=True)
            memories += [self.memory(site, later)] if later else []
        return self._flows(site, memories)[0]

    def _flows(self, site: Site, memories: Sequence[Memory]) -> tuple[list[Any], Mapping[int, Any]]:
        """The facts of the inputs of a space, and of what it writes to each buffer."""
        buffers = self.buffers(site)
        values, types = buffers.inputs, buffers.types
        inputs = [site.fact(self.owner, value) for value in values]
        for at, location in buffers.reads.items():
            inputs[at] = self.join(
                *(self._read(x, location, types[at], [values[at]]) for x in memories)
            )
        unknown = dict.fromkeys(buffers.writes, self.anything)
        for _ in range(_ROUNDS):
            stored, last = self.written(site, buffers.space, inputs), list(inputs)
            stored = unknown if stored is None else stored
            for written, read in buffers.feedback:
                is_alike = buffers.writes[written] is buffers.reads[read] and types[read]
                fact = stored.get(written) if self.mixes or is_alike else self.anything
                inputs[read] = self.join(inputs[read], fact)
            if inputs == last:
                return inputs, stored
        for _, read in buffers.feedback:
            inputs[read] = self.anything
        return inputs, unknown

    def _of_space(self, memory: Memory) -> None:
        site, buffers = memory.site, self.buffers(memory.site)
        # The state that comes round from the regions has what the op itself has written.
        is_round = site.op.regions and buffers.has_pure_regions
        _, stored = self._flows(site, [self.memory(site) if is_round else memory])
        for at, location in buffers.writes.items():
            cell, address = Cell(stored.get(at), buffers.types[at]), [buffers.inputs[at]]
            self._write(memory, location, cell, address, is_sure=at in buffers.overwritten)

    def enter(self, state: State, call: Invocation, *, site: Site) -> State:  # pyright: ignore[reportIncompatibleMethodOverride]
        caller = self.memory(site, state)
        if not caller.aliases.shared_effects(caller.aliases.node(call.op)):
            return State()
        callee, arguments = self.in_callee(site, call, State())
        state = tell(caller, callee, arguments, self._escaped(caller) if self.mixes else None)
        for argument, parameter in arguments:
            key = Key.CHOICE, callee.objects.parameters[parameter]
            choice = self.notable(self._placing(caller, [argument]))
            state = state._replace(given=state.given.set(key, choice))
        return state

    def leave(self, state: State, returned: State, call: Invocation, *, site: Site) -> State:  # pyright: ignore[reportIncompatibleMethodOverride]
        caller, (callee, arguments) = self.memory(site, state), self.in_callee(site, call, returned)
        learn(caller, callee, arguments, partial(self._governed, site))
        if self.gives_buffers(site) and call.knows_returns:
            if self.mixes and self.owner.lattice.bottom is not None and self.is_ordered(site):
                learn_of_allocations(caller, callee, call.results)
            for result in call.op.results:
                self._of_result(caller, callee, result, [y for x, y in call.results if x is result])
        return caller.state

    def _of_result(
        self, caller: Memory, callee: Memory, result: SSAValue, returned: Sequence[SSAValue]
    ) -> None:
        """A buffer that the callee has made holds just what the callee has put there."""
        type = _element_type(caller.site, result)
        if type is None or len(returned) != 1 or not self.is_ordered(caller.site):
            return
        whole = callee.elements(returned[0])
        if whole.underlying.kind is Kind.ALLOCATION and not whole.is_anywhere:
            cell = Cell(callee.at(whole, type), None if self.mixes else type, is_given=True)
            caller.know(caller.elements(result), cell)

    def writers(self, facts: ValueFacts[Any], op: Operation) -> list[tuple[Operation, Any]]:
        return writers_of(facts.manager.facts(Aliasing), facts.manager.facts(self).before(op), op)

    def left_over(self, site: Site) -> Totals:
        return EMPTY if self.is_local else self._leftovers.so_far(site)

    def passed(self, site: Site, function: Operation) -> Any:
        is_called = function in self._leftovers.callbacks
        return self.left_over(site).get(Key.UNSEEN) if is_called else None


def _element_type(site: Site, buffer: SSAValue) -> Attribute | None:
    found = site.models.buffer(buffer.type)
    return found and found.element_type


def _still_named(memory: Memory, store: Operation) -> SSAValue | None:
    """The value that a store has written, unless a loop has ended since. A branch that has led to
    the store has then led here too, and so has chosen nothing."""
    aliases = memory.aliases
    innermost = aliases.graph.loops.innermost
    loop, own = (innermost.get(aliases.node(op).segment) for op in (store, memory.site.op))
    return aliases.accesses[id(store)].stored if loop is None or loop is own else None
