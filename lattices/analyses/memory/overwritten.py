"""The locations that no longer matter: on every path they are overwritten or end unread."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from xdsl.ir import Operation, SSAValue

from ....dataflow import DenseBackward, Passage, Site, transfer
from ....ir.models import Allocate, Effect, Free, Lifetime
from .accesses import Access
from .aliases import Aliasing, FunctionAliases
from .locations import AccessPath, Location, covers, needs_bounds
from .objects import UnderlyingObject
from .state import (
    EMPTY,
    Intersection,
    State,
    entries_of,
    forget,
    forget_shared,
    paths_of,
    record,
    with_paths,
)

_DEAD, _DEAD_IF_IN_BOUNDS = 1, 2
"""A later store may never run, as when the program stops first, so its indices may be out of
bounds. What rests on them holds only for a store that has the same ones."""


def is_dead(state: State, location: Location) -> bool:
    underlying = location.underlying
    paths = paths_of(state, underlying)
    if underlying.anywhere in paths:
        return True
    own = paths.get(location.path, EMPTY).get(location.offsets)
    if own and (own.fact == _DEAD or own.location is location):
        return True
    others = entries_of(state, underlying, location.path) or ()
    return any(fact == _DEAD and covers(other, location) for other, fact in others)


def only_stores(aliases: FunctionAliases, access: Access) -> bool:
    """Whether the op may go if what it writes does not matter."""
    op = access.op
    if not access.writes or op.results or isinstance(access.action, Free | Lifetime):
        return False
    return all(aliases.purities[region].is_removable for region in op.regions)


def is_dead_store(aliases: FunctionAliases, access: Access, after: State) -> bool:
    return (
        only_stores(aliases, access)
        and aliases.scopes.is_ordered(aliases.node(access.op).segment)
        and all(is_dead(after, location) for location in access.writes)
    )


def _before_reading(state: State, read: Location) -> State:
    state, underlying = forget(state, read), read.underlying
    others = entries_of(state, underlying, None if read.has_dynamic_strides else read.path)
    if others is None:
        return with_paths(state, underlying, EMPTY)
    for location, fact in others:
        if fact == _DEAD and needs_bounds(location, read):
            state = record(state, location, _DEAD_IF_IN_BOUNDS)
    return state


class Overwritten(DenseBackward[Any]):
    name = "overwritten"
    requires = (Aliasing,)
    is_local = True

    @property
    def lattice(self) -> Intersection:  # pyright: ignore[reportIncompatibleVariableOverride]
        return Intersection(max)

    def boundary(self, function: Operation, *, site: Site) -> State:  # pyright: ignore
        return _of(site).ending

    def cross(self, state: State, passage: Passage, *, site: Site) -> State:  # pyright: ignore
        return _of(site).before_defining(state, passage.defines) if state else state

    @transfer()
    def before(self, state: State, *, site: Site) -> State:
        return _of(site).before(state, site.op)


def _of(site: Site) -> _Function:
    return site.local(Aliasing).derived(_Function)


class _Function:
    def __init__(self, aliases: FunctionAliases) -> None:
        self._aliases = aliases
        self.ending: State = EMPTY
        """The buffers that nothing can read after the function."""
        self._named: dict[int, dict[AccessPath, None]] = defaultdict(dict)
        """For each value, by its `id`, the access paths that it is part of."""
        paths = [underlying.anywhere for underlying in aliases.objects]
        paths += (x.overwrites.path for x in aliases.accesses.values() if x.overwrites)
        for path in dict.fromkeys(paths):
            for value in path.values:
                self._named[id(value)][path] = None
        for op, action, *_ in aliases.accesses.values():
            if isinstance(action, Allocate) and aliases.graph.is_function:
                underlying = aliases.place(op.results[0]).underlying
                is_own = not aliases.models.is_shared(op.results[0].type)
                if (is_own and underlying.is_on_stack) or not underlying.is_shared:
                    self.ending = self._all_dead(self.ending, underlying)

    def _all_dead(self, state: State, underlying: UnderlyingObject) -> State:
        anywhere = self._aliases.places.anywhere(underlying)
        return record(with_paths(state, underlying, EMPTY), anywhere, _DEAD)

    def before_defining(self, state: State, values: Iterable[SSAValue]) -> State:
        """Earlier on, in the last trip of a loop, these values named other locations."""
        for value in values:
            for path in self._named.get(id(value), ()):
                if path in (paths := paths_of(state, path.underlying)):
                    state = with_paths(state, path.underlying, paths.without(path))
        return state

    def before(self, state: State, op: Operation) -> State:
        aliases = self._aliases
        access = aliases.accesses.get(id(op))
        if access is None:
            # A program may stop at an observable op, and whoever ran it may then look at memory.
            node = aliases.node(op)
            if aliases.shared_effects(node) or aliases.purities[op].effects & Effect.OBSERVABLE:
                state = forget_shared(state)
            return self.before_defining(state, op.results)
        if access.reads and is_dead_store(aliases, access, state):
            # It will go, so a whole chain of unread copies is found at once.
            return state
        action, written = access.action, access.overwrites
        ended = access.writes[0].underlying if isinstance(action, Free | Lifetime) else None
        if ended and (isinstance(action, Free) or ended.is_on_stack):
            state = self._all_dead(state, ended)
        elif written is not None and not is_dead(state, written):
            state = record(state, written, _DEAD)
        state = self.before_defining(state, op.results)
        if (
            isinstance(action, Allocate)
            and (underlying := aliases.place(op.results[0]).underlying).is_contained
        ):
            # Nothing still names the buffer that the last trip of a loop made.
            state = self._all_dead(state, underlying)
        for location in access.reads:
            state = _before_reading(state, location)
        return state
