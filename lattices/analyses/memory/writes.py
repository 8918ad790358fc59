"""Whether memory may be written between two points, of which the first dominates the second.

For each part of memory we keep the latest step, in the flow graph's order, whose write may reach a
point; a write in a loop also counts at the loop's header. A write lies between the two points just
when its step is not before the first. That takes one sweep, and the answers stay true while reads
are merged and moved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from ....dataflow import join_all
from ....dataflow.graph import Node, Segment
from ....ir.loops import Loops
from ....ir.models import Effect
from ...domains.frozen_map import FrozenMap
from .aliases import FunctionAliases
from .locations import Location, are_disjoint
from .objects import SHARED_CLASSES, Kind, UnderlyingObject


class _Latest(NamedTuple):
    """The last write to a part of memory, and the last that was to another piece of that part."""

    step: int
    piece: Hashable
    other_step: int = -1

    def besides(self, piece: Hashable) -> int:
        return self.other_step if piece is self.piece else self.step


_State = FrozenMap[Hashable, _Latest]
_Write = tuple[Hashable, Hashable]
"""A part of memory and a piece of it: an alias class and an object, or an object and a path."""

_NEVER = _Latest(-1, None)
_ANYTHING, _ESCAPED, _EVERYTHING = -1, -2, -3
"""The parts that any write touches; that a call may touch; and that stands for all others."""
_ALL_WRITES: dict[_Write, None] = {(_ANYTHING, None): None, (_EVERYTHING, None): None}
_MAX_COMPARED = 32
"""In an object with more written locations, only those on one access path are told apart."""
_SPARE_WRITES, _LOOPS_A_WRITE = 1000, 8
"""How often writes are counted at the loops around their own, which in a deep nest is quadratic."""


def _later(a: _Latest, b: _Latest) -> _Latest:
    if a.step < b.step:
        a, b = b, a
    other_step = b.besides(a.piece)
    return a if other_step <= a.other_step else _Latest(a.step, a.piece, other_step)


def _written(state: _State, writes: Iterable[_Write], step: int) -> _State:
    for part, piece in writes:
        state = state.set(part, _Latest(step, piece, state.get(part, _NEVER).besides(piece)))
    return state


class Writes:
    def __init__(self, aliases: FunctionAliases) -> None:
        self._aliases = aliases
        self._accesses = aliases.accesses
        self._before: dict[int, _State] = {}
        self._locations: dict[UnderlyingObject, dict[Location, None]] = defaultdict(dict)
        """Those of each object that are written anywhere."""
        loops = aliases.graph.loops
        steps = {segment: self._steps(segment) for segment in loops.rank}
        repeated = self._repeated(loops, steps)
        leaving: dict[Segment, _State] = {}
        for segment in steps:
            sources = loops.entrances.get(segment) or loops.sources(segment)
            arriving = [leaving[source] for source in sources if source in leaving]
            state = join_all(_join, arriving) if arriving else _State()
            state = _written(state, repeated.get(segment, ()), segment.start)
            for node, step, writes in steps[segment]:
                if node is not None:
                    self._before[id(node)] = state
                state = _written(state, writes, step)
            leaving[segment] = state

    def _steps(self, segment: Segment) -> list[tuple[Node | None, int, Sequence[_Write]]]:
        steps: list[tuple[Node | None, int, Sequence[_Write]]] = []
        # An op's own effects may come after those of its regions as well as before.
        if (before := segment.preceding) and before.exit and before.exit.op.regions:
            steps.append((None, segment.start, self._writes(before.exit)))
        steps += [(node, node.step, self._writes(node)) for node in segment.nodes]
        if segment.exit is not None:
            steps.append((segment.exit, segment.end, self._writes(segment.exit)))
        return steps

    def _writes(self, node: Node) -> Sequence[_Write]:
        access = self._accesses.get(id(node.op))
        if access is None:
            is_write = self._aliases.shared_effects(node) & Effect.WRITE
            return ((_ANYTHING, None), (_ESCAPED, None)) if is_write else ()
        return [write for location in access.writes for write in self._parts(location)]

    def _parts(self, location: Location) -> list[_Write]:
        underlying = location.underlying
        self._locations[underlying][location] = None
        writes: list[_Write] = [(_ANYTHING, None), (underlying, location.path), (location, None)]
        writes.append(((location.path, location.offsets), None))
        # A result or a block argument may be another object, however it is used itself.
        is_alone = (
            underlying.kind is Kind.ALLOCATION
            and underlying.is_contained
            and not underlying.is_shared
        )
        return writes if is_alone else [*writes, (underlying.alias_class, underlying)]

    @staticmethod
    def _repeated(
        loops: Loops[Segment], steps: dict[Segment, list[tuple[Node | None, int, Sequence[_Write]]]]
    ) -> dict[Segment, dict[_Write, None]]:
        """The writes of each loop."""
        repeated: dict[Segment, dict[_Write, None]] = defaultdict(dict)
        for segment, found in steps.items():
            if (loop := loops.innermost.get(segment)) is not None:
                repeated[loop].update((write, None) for _, _, writes in found for write in writes)
        budget = _SPARE_WRITES + _LOOPS_A_WRITE * sum(map(len, repeated.values()))
        for loop in loops.entrances:
            if loop in loops.outer:
                writes = repeated[loop]
                budget -= len(writes)
                repeated[loops.outer[loop]].update(_ALL_WRITES if budget < 0 and writes else writes)
        return repeated

    def latest(self, node: Node) -> int:
        """The latest step at which what an op reads, or else writes, may have been written."""
        state = self._before[id(node)]

        def last(part: Hashable) -> _Latest:
            return state.get(part, _NEVER)

        access = self._accesses.get(id(node.op))
        if node.op.regions:
            return last(_ANYTHING).step
        locations = access and (access.reads or access.writes)
        if not locations:
            return max(last(part).step for part in (_EVERYTHING, _ESCAPED, *SHARED_CLASSES))
        steps = [-1]
        for location in (x for x in locations if not x.underlying.is_constant):
            underlying = location.underlying
            steps += (last(_EVERYTHING).step, last(_ESCAPED).step if underlying.is_shared else -1)
            steps += (last(alias_class).besides(underlying) for alias_class in underlying.may_alias)
            if len(written := self._locations[underlying]) <= _MAX_COMPARED:
                steps += (last(x).step for x in written if not are_disjoint(x, location))
            else:
                steps.append(last((location.path, location.offsets)).step)
                steps.append(last(underlying).besides(location.path))
        return max(steps)


def _join(a: _State, b: _State) -> _State:
    return a.merge(b, _later, union=True)
