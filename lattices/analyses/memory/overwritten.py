"""The locations that no longer matter: on every path they are overwritten or end unread."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from xdsl.ir import Operation, SSAValue

from ....dataflow import DenseBackward, Passage, Site, transfer
from ....ir.models import Allocate, Effect, Free
from .aliases import Aliases
from .locations import AccessPath, Location, UnderlyingObject
from .state import (
    EMPTY,
    Intersection,
    Known,
    State,
    forget_aliases,
    forget_shared,
    known_of,
    lookup,
    record,
    with_known,
)


def is_dead(state: State, location: Location) -> bool:
    known = known_of(state, location.underlying)
    return known is not None and (known.path.type is None or lookup(state, location) is not None)


def _all_dead(state: State, underlying: UnderlyingObject) -> State:
    return with_known(state, underlying, Known(underlying.whole.path, EMPTY))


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
        for access in aliases.accesses.values():
            op = access.op
            if access.writes is not None:
                for value in access.writes.path.values():
                    self._named[id(value)][access.writes.path] = None
            function = aliases.node(op).segment.function
            if function and isinstance(access.action, Allocate):
                underlying = aliases.underlying_object(op.results[0])
                is_own = not aliases.models.is_shared(op.results[0].type)
                if (is_own and access.action.on_stack) or not underlying.is_shared:
                    self._ending[id(function.op)] = _all_dead(
                        self.boundary(function.op), underlying
                    )

    def boundary(self, function: Operation) -> State:
        return self._ending.get(id(function), EMPTY)

    def cross(self, state: State, passage: Passage) -> State:
        return self._before_defining(state, passage.defines)

    def _before_defining(self, state: State, values: Iterable[SSAValue]) -> State:
        """Earlier on, in the last trip of a loop, these values named other locations."""
        for value in values:
            for path in self._named.get(id(value), ()):
                known = known_of(state, path.underlying)
                if known and (known.path is path or path.underlying.origin is value):
                    state = with_known(state, path.underlying, None)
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
        _, action, read, written = access
        if written is not None and isinstance(action, Free):
            state = _all_dead(state, written.underlying)
        elif written is not None and written.is_exact and not is_dead(state, written):
            state = record(state, written, True)
        state = self._before_defining(state, op.results)
        if (
            isinstance(action, Allocate)
            and (underlying := aliases.underlying_object(op.results[0])).is_contained
        ):
            # Nothing still names the buffer that the last trip of a loop made.
            state = _all_dead(state, underlying)
        if read is not None:
            state = record(forget_aliases(state, read.underlying), read, None)
        return state
