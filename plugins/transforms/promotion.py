"""Promoting the locations of local buffers to block arguments, results and loop-carried values.

This is SSA construction after Cytron et al. (1991), one location at a time. A *port* is a segment
where a location may arrive with several values: a block on the dominance frontier of a store, or
the results and the loop arguments of an op that holds one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dataflow.graph.flow import Edge, EdgeKind, Node, Segment
from ...dataflow.graph.scopes import is_dispatch
from ...ir.adapter.nodes import operands_of, successors_of
from ...ir.editor import Editor
from ...ir.materialize import Materializer
from ...ir.models import Allocate, Free, Store
from ...lattices.analyses.memory.aliases import Access, Aliases
from ...lattices.analyses.memory.locations import Kind, Location, UnderlyingObject
from .equivalence import Merges

_SPARE_EDGES, _EDGES_AN_ACCESS = 128, 8
"""How many edges may pass a location along. Without a limit the IR could grow quadratically."""

_Source: TypeAlias = "SSAValue | Segment | None"
"""What a location holds: a stored value, what arrived at a port, or nothing yet."""


class _Plan(NamedTuple):
    loads: list[tuple[Operation, _Source]]
    ports: list[Segment]
    passed: dict[Segment, _Source]
    """What the location holds at the end of each segment that jumps to one of the ports."""


class Promotion:
    def __init__(self, editor: Editor, aliases: Aliases, merges: Merges) -> None:
        self._editor, self._aliases, self._merges = editor, aliases, merges
        self._graph, self._scopes, self._models = aliases.graph, aliases.scopes, aliases.models
        self._frontiers: dict[Segment, list[Segment]] = defaultdict(list)
        self._starts: dict[Segment, Segment] = {}
        """The first segment of each segment's block."""
        self._types: dict[Segment, list[Attribute]] = defaultdict(list)
        self._plans: list[tuple[_Plan, dict[Segment, int], SSAValue | None]] = []

    def run(self, materializer: Materializer) -> None:
        """Give `merges` a value for each load that is left of a location that can be promoted."""
        for underlying in self._aliases.objects:
            for location, accesses in self._locations(underlying):
                plan = self._plan(underlying, accesses)
                assert location.path.type is not None
                if plan is not None:
                    self._accept(plan, location.path.type, materializer)
        self._apply()

    def _locations(self, underlying: UnderlyingObject) -> Iterator[tuple[Location, list[Access]]]:
        """The locations that are still loaded, if all the object's accesses are to fixed ones."""
        if underlying.kind is not Kind.ALLOCATION or not underlying.is_contained:
            return
        locations: dict[Location, list[Access]] = defaultdict(list)
        for op in underlying.accesses:
            access = self._aliases.accesses[id(op)]
            location = access.reads or access.writes
            if location is not None and not isinstance(access.action, Free):
                locations[location].append(access)
        if not self._scopes.is_ordered(self._node(underlying.accesses[0]).segment):
            return
        if len({location.path for location in locations}) == 1 and next(iter(locations)).is_fixed:
            for location, accesses in locations.items():
                left = [each for each in accesses if not self._merges.is_merged(each.op)]
                if any(each.reads for each in left):
                    yield location, left

    def _node(self, op: Operation) -> Node:
        return self._graph.node_of[id(op)]

    def _find_frontiers(self) -> None:
        parent, starts = self._scopes.parent, self._starts
        for segment in self._scopes.order:
            starts[segment] = starts[segment.preceding] if segment.preceding else segment
        for join in self._scopes.order:
            above = parent[join.number]
            if above is None or not _is_branched_to(join):
                continue
            for edge in join.incoming:
                start = starts.get(edge.source)
                while (
                    start and start is not starts[above] and self._frontiers[start][-1:] != [join]
                ):
                    self._frontiers[start].append(join)
                    start = starts.get(parent[start.number] or start)

    def _ports(
        self, home: Segment, stores: list[Segment], budget: int
    ) -> dict[Segment, list[Segment]] | None:
        """Each port, with those that can only be added together with it."""
        if not self._starts:
            self._find_frontiers()
        ports: dict[Segment, list[Segment]] = {}
        seen: set[Segment] = set()
        pending = [self._starts[segment] for segment in stores]
        while pending:
            start = pending.pop()
            if start in seen or start.block is None:
                continue
            seen.add(start)
            groups = [[join] for join in self._frontiers.get(start, ())]
            owner = start.block.parent_op()
            if home.block and start.block.parent is not home.block.parent and owner is not None:
                node = self._node(owner)
                groups += [] if node.segment.following in ports else [self._ports_of(node)]
            for group in groups:
                if group[0] not in ports and self._scopes.encloses(home, group[0]):
                    ports.update(dict.fromkeys(group, group))
                    pending.append(self._starts[group[0]])
                    budget -= sum(len(port.incoming) for port in group)
            if budget < 0:
                return None
        return ports

    def _ports_of(self, node: Node) -> list[Segment]:
        """The segment after an op with regions, and the regions that it may enter again."""
        before, after = node.segment, node.segment.following
        assert after is not None
        blocks = filter(None, (region.first_block for region in node.op.regions))
        entries = [self._graph.segment_of[id(block)] for block in blocks]
        return [
            after,
            *(
                x
                for x in entries
                if is_dispatch(before) or any(e.source is not before for e in x.incoming)
            ),
        ]

    def _plan(self, underlying: UnderlyingObject, accesses: list[Access]) -> _Plan | None:
        allocation = self._node(underlying.accesses[0])
        stores = [self._node(each.op).segment for each in accesses if each.writes]
        budget = _SPARE_EDGES + _EDGES_AN_ACCESS * len(accesses)
        ports = self._ports(allocation.segment, stores, budget)
        if ports is None:
            return None
        held = self._reaching(allocation, accesses, ports)
        loads = [(each.op, held[self._node(each.op).step]) for each in accesses if each.reads]
        needed: dict[Segment, None] = {}
        passed: dict[Segment, _Source] = {}
        pending = [source for _, source in loads]
        while pending:
            source = pending.pop()
            if not isinstance(source, Segment) or source in needed:
                continue
            if not self._can_grow(ports[source][0]):
                return None
            needed.update(dict.fromkeys(ports[source]))
            for edge in (edge for port in ports[source] for edge in port.incoming):
                passed[edge.source] = held.get(edge.source.end)
                pending.append(passed[edge.source])
        return _Plan(loads, list(needed), passed)

    def _reaching(
        self, allocation: Node, accesses: list[Access], ports: dict[Segment, list[Segment]]
    ) -> dict[int, _Source]:
        """By step, what the location holds at each load and at each jump to a port."""
        defined: dict[int, _Source] = {port.start: port for port in ports}
        defined[allocation.step] = None
        points = {port.start: port for port in ports} | {allocation.step: allocation.segment}
        points.update((edge.source.end, edge.source) for port in ports for edge in port.incoming)
        for op, action, *_ in accesses:
            node = self._node(op)
            points[node.step] = node.segment
            if isinstance(action, Store | Allocate):
                defined[node.step] = action.value if isinstance(action, Store) else action.initial
        rank, held = self._scopes.rank, {}
        visible: list[tuple[Segment, _Source]] = []
        for step, segment in sorted(points.items(), key=lambda x: (rank[x[1].number], x[0])):
            while visible and not self._scopes.encloses(visible[-1][0], segment):
                visible.pop()
            if step in defined:
                visible.append((segment, defined[step]))
            held[step] = visible[-1][1] if visible else None
        return held

    def _can_grow(self, port: Segment) -> bool:
        edits = self._models.edits
        if port.preceding is not None:
            return bool(port.preceding.exit and edits(port.preceding.exit.op).carry)
        owner = port.block and port.block.parent_op()
        model = owner and self._models.of(owner)
        return bool(owner and model and (model.function or edits(owner).free_blocks)) and all(
            edge.kind is EdgeKind.JUMP and edge.source.exit and edits(edge.source.exit.op).regroup
            for edge in port.incoming
        )

    def _accept(self, plan: _Plan, type: Attribute, materializer: Materializer) -> None:
        unwritten = None
        if any(source is None for source in (*plan.passed.values(), *(x for _, x in plan.loads))):
            # Unwritten memory holds some value, which may as well be zero.
            layout = self._models.layout(type)
            if layout is None or layout.size <= 0:
                return
            zero = 0 if layout.is_scalar else (0,)
            unwritten = materializer.value(zero, type, frozenset(), near=plan.loads[0][0])
            if unwritten is None:
                return
        positions = {port: len(self._types[port]) for port in plan.ports}
        for port in plan.ports:
            self._types[port].append(type)
        self._plans.append((plan, positions, unwritten))

    def _apply(self) -> None:
        added: dict[Segment, list[SSAValue]] = {}
        for port, types in self._types.items():
            before = port.preceding
            owner: Operation | Block | None = (
                before.exit.op if before and before.exit else port.block
            )
            assert owner is not None
            added[port] = self._editor.add_values(owner, types)
        extra: dict[Segment, dict[Edge, list[SSAValue]]] = defaultdict(lambda: defaultdict(list))
        for plan, positions, unwritten in self._plans:
            values: dict[_Source, SSAValue] = {x: added[x][positions[x]] for x in plan.ports}
            if unwritten is not None:
                values[None] = unwritten
            for op, source in plan.loads:
                self._merges.replace(op, (_value_of(source, values),))
            for edge in (edge for port in plan.ports for edge in port.incoming):
                extra[edge.source][edge].append(_value_of(plan.passed[edge.source], values))
        for segment, by_edge in extra.items():
            self._pass_along(segment, by_edge)

    def _pass_along(self, segment: Segment, extra: dict[Edge, list[SSAValue]]) -> None:
        assert segment.exit is not None
        op = segment.exit.op
        edits, operands = self._models.edits(op), list(operands_of(op))
        if edits.regroup and successors_of(op):
            position = len(operands) - sum(len(edge.values) for edge in segment.edges)
            grown, counts = operands[:position], []
            for edge in segment.edges:
                values = operands[position : position + len(edge.values)] + extra.get(edge, [])
                position += len(edge.values)
                grown += values
                counts.append(len(values))
            self._editor.modify(op, operands=grown, properties=edits.regroup(op, counts))
        elif edits.carry and op.regions:
            edits.carry(self._editor, op, next(iter(extra.values())))
        else:
            self._editor.modify(op, operands=operands + next(iter(extra.values())))


def _value_of(source: _Source, made: dict[_Source, SSAValue]) -> SSAValue:
    return source if isinstance(source, SSAValue) else made[source]


def _is_branched_to(segment: Segment) -> bool:
    return segment.preceding is None and bool(segment.block and segment.block.prev_block)
