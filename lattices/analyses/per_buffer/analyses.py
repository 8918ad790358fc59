"""What dense analyses with a fact for each buffer share: aliasing, and names across calls."""

# A hook may add `site` to its parameters.
# pyright: reportIncompatibleMethodOverride=false

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property, reduce
from typing import Any, TypeAlias

from xdsl.ir import Operation, OpResult, SSAValue

from ....dataflow import (
    TOP,
    DenseBackward,
    DenseForward,
    Invocation,
    Lattice,
    Site,
    transfer,
)
from ....ir.models import Allocate, Effect, Global
from ...domains.combinators import Map, show_item
from ...domains.frozen_map import FrozenMap
from ..memory.aliases import Aliases, Aliasing
from ..memory.objects import Kind
from .keys import ESCAPED, GLOBALS, Keys, Touch, Via

State: TypeAlias = FrozenMap[Any, Any]


class PerBuffer(Map):
    """A fact of `values` for each buffer, which covers all its bytes. None there is the bottom."""

    def __init__(self, values: Lattice[Any]) -> None:
        if values.bottom is None:
            raise TypeError("`PerBuffer` needs a lattice with a `bottom`, such as Powerset()")
        super().__init__(values, missing="bottom")
        self._memo: dict[Any, Any] = {}

    def join_one(self, a: Any, b: Any) -> Any:
        return TOP if a is TOP or b is TOP else self.values.join(a, b)

    def join(self, a: State, b: State) -> State:
        # Contexts are joined at every point, and neighbouring points differ little.
        return a.merge(b, self.join_one, union=True, memo=self._memo)

    def show(self, fact: State) -> str:
        show = self.values.show
        named = sorted(
            (show_item(x), "?" if y is TOP else show(y)) for x, y in _named(fact).items()
        )
        return "{" + ", ".join(f"{key}: {text}" for key, text in named) + "}"

    def excerpt(self, fact: State, known: State | None, limit: int) -> State | None:
        found = super().excerpt(fact, known, limit)
        return found and _named(found)


def _named(state: State) -> State:
    return reduce(FrozenMap.without, (key for key in state if type(key) is Via), state)


class _Buffers:
    lattice: Any
    requires: Any = (Aliasing,)
    outside: Any = TOP
    """The fact for what unknown callers do to the buffers that they can reach."""

    def record(self, state: State, fact: Any, effects: Effect, *, site: Site) -> State:
        """`state`, where each buffer that the op surely reads or writes whole has `fact`, and each
        that it may touch has the join. `effects` says whether reads count, and writes and frees."""
        if site.model is None and site.op.regions:
            # It may keep a region and run it at any time.
            fact = TOP
        if not site.effects or _only_declares(site):
            return state
        keys = _keys(site)
        return self._apply(state, fact, keys.touches(site.node, effects), keys)

    def fact_of(self, state: State, buffer: SSAValue, aliases: Aliases) -> Any:
        """The fact in `state` for any buffer of its function, such as a view."""
        return self._lookup(state, buffer, Keys.of(aliases, aliases.around(buffer)))

    def about(self, state: State, value: SSAValue) -> str:
        """The value's own entry, or those of the buffers that it comes from, if there are any."""
        near = (value, *value.op.operands) if isinstance(value, OpResult) else (value,)
        entries = {} if state is TOP else {x: state[x] for x in near if x in state}
        shown = "?" if state is TOP else self.lattice.show(FrozenMap(entries) or state)
        return f"the state has {shown}"

    @cached_property
    def _lattice(self) -> PerBuffer:
        if not isinstance(self.lattice, PerBuffer):
            raise TypeError("write `lattice = PerBuffer(...)`, around the lattice for one buffer")
        return self.lattice

    def _apply(self, state: State, fact: Any, touches: Iterable[Touch], keys: Keys) -> State:
        wholes = []
        for reached, whole in touches:
            wholes.append(whole)
            for key in reached:
                if (old := state.get(key)) is not None:
                    state = (
                        state if old is TOP else state.set(key, self._lattice.join_one(old, fact))
                    )
                elif type(key) is Via or key in keys.allocations:
                    # Their absence means the bottom, and that of a call's result the top.
                    state = state.set(key, fact)
        for key in wholes:
            state = state.set(key, fact) if key in state else state
        return state

    def _lookup(self, state: State, buffer: SSAValue, keys: Keys) -> Any:
        underlying = keys.object_of(buffer)
        if state is TOP or underlying.origin in state:
            return state if state is TOP else state[underlying.origin]
        objects, is_complete = keys.aliases.underlying_objects(buffer)
        is_chosen = underlying.kind is Kind.OTHER
        if not is_complete or (is_chosen and any(map(keys.is_repeated, objects))):
            return TOP
        bottom = self._lattice.values.bottom
        facts = (TOP if x.is_constant else state.get(x.origin, bottom) for x in objects)
        return reduce(self._lattice.join_one, facts, bottom)

    def _from_outside(self, keys: Keys) -> State:
        return FrozenMap(dict.fromkeys([*keys.parameters, *keys.variables], self.outside))

    def enter(self, state: State, call: Invocation, *, site: Site) -> State:
        keys = _keys(site)
        passed = {y: self._lookup(state, x, keys) for x, y in call.arguments if keys.is_buffer(x)}
        # A map that is cut from the caller's shares its nodes, and so is quick to join and compare.
        shared = reduce(FrozenMap.without, [x for x in state if x not in keys.variables], state)
        return reduce(lambda found, entry: found.set(*entry), passed.items(), shared)

    def leave(self, state: State, returned: State, call: Invocation, *, site: Site) -> State:
        keys = _keys(site)
        buffers = [(x, y) for x, y in call.arguments if keys.is_buffer(x)]
        ways = [(Via(y), keys.reached(keys.object_of(x))) for x, y in buffers]
        for via, reached in [*ways, (GLOBALS, keys.beside_globals), (ESCAPED, keys.escaped)]:
            if via in returned:
                state = self._apply(state, returned[via], [Touch(reached)], keys)
        # The callee knows better what became of the buffers that it has whole.
        wholes = {x: x for x, _ in state.items_not_in(returned) if x in keys.variables}
        wholes |= {keys.named_whole(x): y for x, y in buffers}
        for key, name in wholes.items():
            state = state.set(key, returned.get(name)) if key in state else state
        return state


def _only_declares(site: Site) -> bool:
    model = site.model
    return bool(model and (model.symbol_table or model.function)) or isinstance(site.action, Global)


def _keys(site: Site, function: Operation | None = None) -> Keys:
    aliases = site.facts(Aliasing)
    own = aliases.of(aliases.calls.functions[function]) if function else site.local(Aliasing)
    return Keys.of(aliases, own)


class BuffersForward(_Buffers, DenseForward[State]):
    """Give it a `PerBuffer` lattice, and transfer functions that `record` facts."""

    def boundary(self, function: Operation, *, site: Site) -> State:
        return self._from_outside(_keys(site))

    def leave(self, state: State, returned: State, call: Invocation, *, site: Site) -> State:
        state, theirs = super().leave(state, returned, call, site=site), _keys(site, call.callee)
        results: dict[SSAValue, Any] = {}
        for result, value in call.results:
            if theirs.is_buffer(value):
                fact = self._lookup(returned, value, theirs) if call.knows_returns else TOP
                results[result] = self._lattice.join_one(results.get(result, fact), fact)
        return reduce(lambda found, entry: found.set(*entry), results.items(), state)


class BuffersBackward(_Buffers, DenseBackward[State]):
    """As `BuffersForward`."""

    def boundary(self, function: Operation, *, site: Site) -> State:
        keys = _keys(site)
        return _with(self._from_outside(keys), keys.lasting, self.outside)

    def enter(self, state: State, call: Invocation, *, site: Site) -> State:
        return _with(super().enter(state, call, site=site), _keys(site, call.callee).lasting, TOP)

    @transfer(Allocate)
    def allocate(self, state: State, *, site: Site) -> State:
        """Before this op its result names the buffer of an earlier trip, if any."""
        keys = _keys(site)
        made = keys.object_of(site.op.results[0])
        return state.set(
            made.origin, TOP if keys.is_repeated(made) and not made.is_contained else None
        )


def _with(state: State, keys: Iterable[Hashable], fact: Any) -> State:
    return reduce(lambda found, key: found.set(key, fact), keys, state)
