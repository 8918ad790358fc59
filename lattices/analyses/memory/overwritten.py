"""The locations that no longer matter: on every path they are overwritten or end unread."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from xdsl.ir import Operation, SSAValue

from ....dataflow import DenseBackward, Passage, Site, transfer
from ....ir.models import Allocate, Effect, Free, Lifetime
from .aliases import Aliases
from .locations import AccessPath, Location, covers
from .objects import UnderlyingObject
from .state import (
    EMPTY,
    Intersection,
    State,
    entries_of,
    forget,
    forget_shared,
    lookup,
    paths_of,
    record,
    with_paths,
)


def is_dead(state: State, location: Location) -> bool:
    underlying = location.underlying
    if underlying.anywhere in paths_of(state, underlying) or lookup(state, location):
        return True
    others = entries_of(state, underlying, location.path) or ()
    return any(covers(entry.location, location) for entry in others)


class Overwritten(DenseBackward[Any]):
    """Make one for each state of the IR, from its aliases."""

    name = "overwritten"

    def __init__(self, aliases: Aliases) -> None:
        self.lattice = Intersection(lambda a, b: a)
        self._aliases = aliases
        self._ending: dict[int, State] = {}
        """For each function, by its op's `id`, the buffers that nothing can read after it."""
        self._named: dict[int, dict[AccessPath, None]] = defaultdict(dict)
        """For each value, by its `id`, the access paths that it is part of."""
        paths = [underlying.anywhere for underlying in aliases.objects]
        paths += (x.overwrites.path for x in aliases.accesses.values() if x.overwrites)
        for path in dict.fromkeys(paths):
            for value in path.values:
                self._named[id(value)][path] = None
        for op, action, *_ in aliases.accesses.values():
            function = isinstance(action, Allocate) and aliases.node(op).segment.function
            if function:
                underlying = aliases.place(op.results[0]).underlying
                is_own = not aliases.models.is_shared(op.results[0].type)
                if (is_own and underlying.is_on_stack) or not underlying.is_shared:
                    ending = self._all_dead(self.boundary(function.op), underlying)
                    self._ending[id(function.op)] = ending

    def _all_dead(self, state: State, underlying: UnderlyingObject) -> State:
        anywhere = self._aliases.places.anywhere(underlying)
        return record(with_paths(state, underlying, EMPTY), anywhere, True)

    def boundary(self, function: Operation) -> State:
        return self._ending.get(id(function), EMPTY)

    def cross(self, state: State, passage: Passage) -> State:
        return self._before_defining(state, passage.defines)

    def _before_defining(self, state: State, values: Iterable[SSAValue]) -> State:
        """Earlier on, in the last trip of a loop, these values named other locations."""
        for value in values:
            for path in self._named.get(id(value), ()):
                if path in (paths := paths_of(state, path.underlying)):
                    state = with_paths(state, path.underlying, paths.without(path))
        return state

    @transfer()
    def before(self, state: State, *, site: Site) -> State:
        aliases, op = self._aliases, site.op
        access = aliases.accesses.get(id(op))
        if access is None:
            # A program may stop at an observable op, and whoever ran it may then look at memory.
            node = aliases.node(op)
            if aliases.shared_effects(node) or aliases.purities[op].effects & Effect.OBSERVABLE:
                state = forget_shared(state)
            return self._before_defining(state, op.results)
        action, written = access.action, access.overwrites
        ended = access.writes[0].underlying if isinstance(action, Free | Lifetime) else None
        if ended and (isinstance(action, Free) or ended.is_on_stack):
            state = self._all_dead(state, ended)
        elif written is not None and not is_dead(state, written):
            state = record(state, written, True)
        state = self._before_defining(state, op.results)
        if (
            isinstance(action, Allocate)
            and (underlying := aliases.place(op.results[0]).underlying).is_contained
        ):
            # Nothing still names the buffer that the last trip of a loop made.
            state = self._all_dead(state, underlying)
        for location in access.reads:
            state = forget(state, location)
        return state
