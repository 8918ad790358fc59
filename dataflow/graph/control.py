"""Control dependence: which branches decide that code runs, and which choose a value.

The first is that of Ferrante, Ottenstein and Warren (1987). The second is the sync dependence of
divergence analysis: a branch chooses a value where its ways join, or by ending the loop that
changes the value. Whether a program stops or runs for ever counts as neither.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ...ir.dominance import Dominators
from ...ir.models import Effect
from .flow import Edge, FlowGraph, Segment
from .scopes import is_dispatch

_SPARE_FORKS, _FORKS_AN_EDGE = 64, 4
"""How far a join looks for the branches that choose there. Past that it takes all that decide
whether its ways run, or a ladder of joins would be quadratic."""
_COPY_PASSES = 4
"""Each finds the values that one more level of loops carries unchanged."""


class ControlDependence:
    """A *fork* is a segment with several edges."""

    def __init__(self, graph: FlowGraph) -> None:
        self._graph = graph
        self.deciders: dict[Segment, list[Segment]] = {segment: [] for segment in graph.segments}
        """The forks of which one way is sure to reach a segment, and another may miss it."""
        ends: Sequence[Segment] = graph.ends()
        after = Dominators[Segment | None](None, lambda x: _sources(x) if x else ends).parent
        for fork in (segment for segment in graph.segments if len(segment.edges) > 1):
            for edge in fork.edges:
                for segment in self._decided(edge, after):
                    if self.deciders[segment][-1:] == [fork]:
                        break
                    self.deciders[segment].append(fork)

    def _decided(self, edge: Edge, after: Mapping[Any, Segment | None]) -> Iterator[Segment]:
        """What an edge is sure to reach before it meets the other ways from its fork."""
        loops, segment, restarted = self._graph.loops, edge.target, set[Segment]()
        while segment and segment is not after[edge.source]:
            yield segment
            if segment in loops.entrances and segment in loops.around(edge.source):
                restarted.add(segment)
            segment = after[segment]
        # Past a `continue`, the ways may meet only on a later trip, and so on which is decided.
        while segment and restarted and not restarted.isdisjoint(loops.around(segment)):
            yield segment
            segment = after[segment]

    def conditions(self, fork: Segment) -> Sequence[int]:
        """The values that steer a fork."""
        if fork.exit is not None or not fork.nodes:
            return fork.inputs
        node = fork.nodes[-1]
        relay = self._graph.relays.by_step.get(node.step)
        if relay is not None and relay.links is not None:
            return [relay.inputs[position].number for position in sorted(relay.links.steering)]
        yielded = (x.source.inputs for x in fork.incoming if x.source.start >= fork.start)
        return [*node.operands, *(number for each in yielded for number in each)]

    def reads_memory(self, fork: Segment) -> bool:
        """Whether memory may steer it too, as when a call throws. That is a part of `whether`."""
        if fork.exit is not None or len(fork.edges) < 2 or not fork.nodes or is_dispatch(fork):
            return False
        node = fork.nodes[-1]
        is_call = node.model is not None and node.model.call is not None
        return is_call or bool(self._graph.models.effects(node.op, node.model) & Effect.READ)

    def forks_above(self, segment: Segment) -> list[Segment]:
        """Those that decide whether a segment runs, directly or not, the nearest first."""
        found = list(self.deciders[segment])
        seen = set(found)
        for fork in found:
            found += [x for x in self.deciders[fork] if x not in seen]
            seen.update(self.deciders[fork])
        return found

    def whether(self, segment: Segment) -> int:
        """A number, past those of the values, for all that decides whether a segment runs."""
        return self._graph.value_count + segment.number

    @cached_property
    def choices(self) -> dict[int, Sequence[int]]:
        """For each value that branches choose, their conditions."""
        found: dict[int, Sequence[int]] = {}
        for number, conditions in (*self._at_joins(), *self._after_loops(), *self._by_relays()):
            if conditions and found.setdefault(number, conditions) is not conditions:
                found[number] = [*dict.fromkeys((*found[number], *conditions))]
        return found

    @cached_property
    def _dominators(self) -> Dominators[Segment]:
        return Dominators(self._graph.entry, lambda x: [edge.target for edge in x.edges])

    @cached_property
    def _nesting(self) -> _Nesting:
        return _Nesting(self._graph, self._originals)

    @cached_property
    def _originals(self) -> list[int]:
        return _originals(self._graph)

    def _at_joins(self) -> Iterator[tuple[int, Sequence[int]]]:
        for join in self._graph.segments:
            if len(join.incoming) < 2 or not join.parameters or join not in self._dominators.parent:
                continue
            # No branch chooses between entering a loop and going round it.
            back = [x for x in join.incoming if self._dominators.dominates(join, x.source)]
            forward = [x for x in join.incoming if not self._dominators.dominates(join, x.source)]
            for edges, top in ((forward, self._dominators.parent[join]), (back, join)):
                if differing := _differing(join, edges, self._originals):
                    # Which way leaves a loop depends on all that decides the trip.
                    left = list(self._nesting.left(top, join))
                    conditions = self._taking(edges, self._start_of(left[-1]) if left else top)
                    yield from ((number, conditions) for number in differing)

    def _start_of(self, header: Segment) -> Segment:
        """The nearest segment that dominates a whole loop, even one with several ways in."""
        dominators, top = self._dominators, header
        for edge in (x for source in self._graph.loops.entrances[header] for x in source.edges):
            is_inside = header in self._graph.loops.around(edge.target)
            while is_inside and top in dominators.parent:
                if dominators.dominates(top, edge.target):
                    break
                top = dominators.parent[top]
        return top

    def _taking(self, edges: Sequence[Edge], top: Segment) -> list[int]:
        """The conditions that decide, once `top` has begun, whether some edges are taken."""
        sources = list(dict.fromkeys(edge.source for edge in edges))
        pending, seen = list(sources), set(sources)
        for segment in pending:
            if len(pending) > _SPARE_FORKS + _FORKS_AN_EDGE * len(edges):
                return [*self._of_forks(sources), *map(self.whether, sources)]
            for fork in () if segment is top else self.deciders[segment]:
                if fork not in seen and self._dominators.dominates(top, fork):
                    seen.add(fork)
                    pending.append(fork)
        return self._of_forks(pending)

    def _of_forks(self, segments: Iterable[Segment]) -> list[int]:
        forks = [segment for segment in segments if len(segment.edges) > 1]
        found = dict.fromkeys(number for fork in forks for number in self.conditions(fork))
        return [*found, *map(self.whether, filter(self.reads_memory, forks))]

    def _by_relays(self) -> Iterator[tuple[int, Sequence[int]]]:
        for relay in self._graph.relays.by_step.values():
            if is_dispatch(relay.node.segment):
                conditions = self.conditions(relay.node.segment)
                yield from ((number, conditions) for number in relay.node.results)

    def _after_loops(self) -> Iterator[tuple[int, Sequence[int]]]:
        """A value that a loop changes is chosen by what ends the loop, if it is used after it."""
        graph, loops = self._graph, self._nesting
        if not loops.depths:
            return
        exits: dict[Segment, list[Edge]] = {}
        for segment in graph.segments:
            for edge in segment.edges:
                for header in loops.left(segment, edge.target):
                    exits.setdefault(header, []).append(edge)
        ending = {x: self._taking(edges, self._start_of(x)) for x, edges in exits.items()}

        def of(number: int, user: Segment) -> Iterator[list[int]]:
            if depth := loops.changing[number]:
                left = loops.left(graph.segment_at(graph.definers[number]), user)
                yield from (ending.get(x, []) for x in left if loops.depths[x] <= depth)

        for segment in graph.segments:
            used = [*segment.inputs, *(segment.call.arguments if segment.call else ())]
            used += (number for node in segment.nodes for number in node.operands)
            for number in dict.fromkeys(used):
                yield from ((number, conditions) for conditions in of(number, segment))
            for edge in segment.edges:
                for number, parameter in zip(edge.values, edge.target.parameters, strict=False):
                    yield from ((parameter, conditions) for conditions in of(number, edge.target))


class _Nesting:
    """The loops that branches end. That of a dispatch is its relay's affair."""

    def __init__(self, graph: FlowGraph, originals: Sequence[int]) -> None:
        self._loops = loops = graph.loops
        self.depths: dict[Segment, int] = {}
        for header in reversed(loops.entrances):
            self.depths[header] = self.depths.get(loops.outer.get(header, header), 0) + 1
        deepest = max(self.depths.values(), default=0)
        self.changing = [0 if step < 0 else deepest for step in graph.definers]
        """For each value, the depth of the innermost loop in which it may change."""
        for segment in graph.segments if self.depths else ():
            depth = self._depth(loops.innermost.get(segment))
            for number in (*segment.parameters, *segment.computed):
                self.changing[number] = min(depth, self.changing[originals[number]])
            for node in segment.nodes:
                model = node.model if depth else None
                is_plain = model and not (node.op.regions or model.call or model.ambient)
                own = depth
                if is_plain and not graph.models.effects(node.op, model):
                    own = min(depth, max(map(self.changing.__getitem__, node.operands), default=0))
                for number in node.results:
                    self.changing[number] = own

    def _depth(self, header: Segment | None) -> int:
        return self.depths[header] if header else 0

    def left(self, source: Segment, target: Segment) -> Iterator[Segment]:
        """The loops that hold `source` and not `target`."""
        loops = self._loops
        ours, theirs = loops.innermost.get(source), loops.innermost.get(target)
        while ours is not None and ours is not theirs:
            if theirs is not None and self._depth(theirs) >= self._depth(ours):
                theirs = loops.outer.get(theirs)
            else:
                if not is_dispatch(ours):
                    yield ours
                ours = loops.outer.get(ours)


def _sources(segment: Segment) -> list[Segment]:
    return [edge.source for edge in segment.incoming]


def _originals(graph: FlowGraph) -> list[int]:
    """For each value, the one that it is surely a copy of, or else itself. These are the trivial
    phis of Braun et al., "Simple and efficient construction of SSA form" (2013)."""
    found, constants = list(range(graph.value_count)), dict[Any, int]()

    def original(number: int) -> int:
        while found[number] != number:
            found[number] = found[found[number]]
            number = found[number]
        return number

    for node in (x for segment in graph.segments for x in segment.nodes if not x.operands):
        for number, value in zip(node.results, node.op.results, strict=False):
            if isinstance(bits := graph.models.constant_bits(value), int):
                found[number] = constants.setdefault((value.type, bits), number)
    joins = [x for x in graph.segments if x.incoming and all(y.values for y in x.incoming)]
    for join in joins * _COPY_PASSES:
        for at, number in enumerate(join.parameters):
            if found[number] == number:
                sources = {original(edge.values[at]) for edge in join.incoming} - {number}
                found[number] = sources.pop() if len(sources) == 1 else number
    return list(map(original, range(len(found))))


def _differing(join: Segment, edges: Sequence[Edge], originals: Sequence[int]) -> list[int]:
    """The parameters to which the edges do not all forward one value."""
    if len(edges) < 2 or not all(edge.values for edge in edges):
        return list(join.parameters) if len(edges) > 1 else []
    columns = zip(*(map(originals.__getitem__, edge.values) for edge in edges), strict=True)
    return [x for x, column in zip(join.parameters, columns, strict=True) if len(set(column)) > 1]
