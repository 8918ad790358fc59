"""The condition under which the target does something that the source does not allow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ...ir.algebra import FALSE, Term, all_of, any_of
from ...ir.semantics import Lanes, layout_of
from .behaviour import Behaviour, Event
from .memory import Seen, identity_of
from .values import (
    ADDRESS,
    IDENTITY,
    Block,
    Pointer,
    Value,
    lane_refines,
    paired_lanes,
)
from .world import World


class Comparison:
    """Memory is compared at one arbitrary place, the probe, which stands for them all."""

    def __init__(self, world: World, source: Behaviour, target: Behaviour) -> None:
        self._world, self._source, self._target = world, source, target
        self.probe_identity = world.variable(IDENTITY) & (IDENTITY.mask >> 1)
        self.probe_address = world.variable(ADDRESS)
        self.probe_sorts = list(source.memory.sorts | target.memory.sorts)
        self._probes = [
            Block("argument", layout_of(sort), identity=self.probe_identity)
            for sort in self.probe_sorts
        ]
        self._seen: dict[int, list[Seen]] = {}
        differs = any_of([source.total.ne(target.total), *self._mismatches()])
        self.fails = target.ub | (~target.exceeds & differs)
        """It means nothing where the source has UB or exceeds the bound."""

    def _mismatches(self) -> Iterator[Term]:
        by_clock: dict[int | None, list[Event]] = defaultdict(list)
        for event in self._target.events:
            by_clock[event.clock.bits].append(event)
        for ours in self._source.events:
            clock = ours.clock.bits
            rivals = self._target.events if clock is None else by_clock[clock] + by_clock[None]
            for theirs in rivals:
                self._world.budget.spend(1)
                together = ours.happens & theirs.happens & ours.clock.eq(theirs.clock)
                if together is not FALSE:
                    yield from (together & ~x for x in self._agreements(ours, theirs))

    def _agreements(self, ours: Event, theirs: Event) -> Iterator[Term]:
        if ours.label != theirs.label:
            yield FALSE
            return
        for source, target in zip(ours.values, theirs.values, strict=True):
            yield from self._refinements(source, target, ours, theirs)
        if not ours.sees_memory:
            return
        seen = self._observe(self._source, ours), self._observe(self._target, theirs)
        for source, target in zip(*seen, strict=True):
            usable = target.is_live & source.is_writable.implies(target.is_writable)
            yield source.is_live.implies(usable & lane_refines(source.lane, target.lane))
            # What the caller handed over to be freed must be freed.
            yield source.is_live | source.is_local | ~target.is_live

    def _refinements(
        self, source: Value, target: Value, ours: Event, theirs: Event
    ) -> Iterator[Term]:
        if isinstance(source, Lanes) and isinstance(target, Lanes):
            yield from (lane_refines(*pair) for pair in paired_lanes(source, target))
            return
        assert isinstance(source, Pointer) and isinstance(target, Pointer)
        yield source.poison | any_of(
            x_holds
            & y_holds
            & identity_of(x.block, ours.moment.escaped).eq(
                identity_of(y.block, theirs.moment.escaped)
            )
            & all_of(map(Term.eq, (x.offset, *x.shape), (y.offset, *y.shape)))
            for x_holds, x in source.choices
            for y_holds, y in target.choices
            if len(x.shape) == len(y.shape)
        )

    def _observe(self, side: Behaviour, event: Event) -> list[Seen]:
        if id(event) not in self._seen:
            self._seen[id(event)] = [
                side.memory.observe(probe, self.probe_address, event.moment)
                for probe in self._probes
            ]
        return self._seen[id(event)]
