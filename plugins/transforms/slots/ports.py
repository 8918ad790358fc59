"""Which write each load of a slice sees, and the values that control flow must carry for that.

This is SSA construction after Cytron et al. (1991), one slice at a time. A *port* is a segment
where a slice may arrive with several values: a block on the dominance frontier of a write, or the
results and the loop arguments of an op that holds one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....dataflow.graph import Edge, EdgeKind, Node, Segment, flow_graph
from ....ir.adapter.nodes import operands_of, successors_of
from ....ir.editor import Editor

_SPARE_EDGES, _EDGES_AN_ACCESS = 512, 8
"""How many edges may pass a slice along. Without a limit the IR could grow quadratically."""

Source: TypeAlias = Any
"""What a slice holds: the caller's name for a write, the `Segment` of a port, or None."""


class Flow(NamedTuple):
    loads: dict[Operation, Source]
    ports: dict[Segment, int]
    """Each with the position of the slice among the values that are added there."""
    passed: dict[Segment, Source]
    """What the slice holds at the end of each segment that jumps to one of the ports."""

    def sources(self) -> list[Source]:
        return [*self.loads.values(), *self.passed.values()]


class Ports:
    """Those of one function. Call `reserve`, `add_values`, `feed` and `pass_values` in order."""

    def __init__(self, editor: Editor, function: Operation) -> None:
        self._editor, self._models = editor, editor.models
        self._graph = flow_graph(function, self._models)
        self._scopes = self._graph.scopes
        self._frontiers: dict[Segment, list[Segment]] = defaultdict(list)
        self._starts: dict[Segment, Segment] = {}
        """The first segment of each segment's block."""
        self._types: dict[Segment, list[Attribute]] = defaultdict(list)
        self._added: dict[Segment, list[SSAValue]] = {}
        self._extra: dict[Segment, dict[Edge, list[SSAValue]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._fences = self._find_fences()

    def _find_fences(self) -> dict[Segment, Segment]:
        """For each segment that can run, the start of the code around it that runs in order."""
        fences: dict[Segment, Segment] = {}
        for segment in self._scopes.order:
            parent = self._scopes.parent[segment.number]
            is_entry = parent and segment.preceding is None and not _is_branched_to(segment)
            owner = parent.exit if parent and is_entry else None
            edits = owner and self._models.edits(owner.op)
            is_open = not is_entry or (edits and (edits.carry or edits.inlines))
            fences[segment] = fences[parent] if parent and is_open else segment
        return fences

    def are_together(self, ops: Sequence[Operation]) -> bool:
        """Whether `ops` are in one function's own code, and not in what may be a closure."""
        if not all(id(op) in self._graph.node_of for op in ops):
            return False
        home, *others = (self._node(op).segment for op in ops)
        root = self._scopes.root
        return self._scopes.is_ordered(home) and all(
            root[each.number] in (root[home.number], None) for each in others
        )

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
        return [after, *(x for x in entries if any(e.source is not before for e in x.incoming))]

    def flow(
        self, allocation: Operation, loads: Sequence[Operation], writes: Mapping[Operation, Source]
    ) -> Flow | None:
        """None if the ops around cannot carry the slice. The allocation is one of `writes`."""
        home, fences = self._node(allocation).segment, self._fences
        nodes = {self._node(op): source for op, source in writes.items()}
        nodes = {node: source for node, source in nodes.items() if node.segment in fences}
        if any(fences[node.segment] is not fences[home] for node in nodes):
            # Other threads may write there too.
            return None
        firsts = {node.segment: node.step for node in sorted(nodes, key=lambda x: -x.step)}
        readers = list(map(self._node, loads))
        is_local = all(firsts.get(node.segment, node.step) < node.step for node in readers)
        budget = _SPARE_EDGES + _EDGES_AN_ACCESS * (len(loads) + len(writes))
        ports = {} if is_local else self._ports(home, list(firsts), budget)
        if ports is None:
            return None
        held = self._reaching(readers, nodes, ports)
        flow = Flow({node.op: held[node.step] for node in readers}, {}, {})
        pending = flow.sources()
        while pending:
            source = pending.pop()
            if not isinstance(source, Segment) or source in flow.ports:
                continue
            if not self._can_grow(ports[source][0]):
                return None
            flow.ports.update(dict.fromkeys(ports[source], -1))
            for edge in (edge for port in ports[source] for edge in port.incoming):
                flow.passed[edge.source] = held.get(edge.source.end)
                pending.append(flow.passed[edge.source])
        return flow

    def _reaching(
        self, loads: list[Node], writes: dict[Node, Source], ports: dict[Segment, list[Segment]]
    ) -> dict[int, Source]:
        """By step, what the slice holds at each load and at each jump to a port."""
        defined = {port.start: port for port in ports} | {x.step: y for x, y in writes.items()}
        points = {port.start: port for port in ports}
        points.update((edge.source.end, edge.source) for port in ports for edge in port.incoming)
        points.update((node.step, node.segment) for node in (*loads, *writes))
        rank, held = self._scopes.rank, {}
        visible: list[tuple[Segment, Source]] = []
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

    def reserve(self, flow: Flow, type: Attribute) -> None:
        for port in flow.ports:
            flow.ports[port] = len(self._types[port])
            self._types[port].append(type)

    def add_values(self) -> None:
        for port, types in self._types.items():
            before = port.preceding
            owner: Operation | Block | None = (
                before.exit.op if before and before.exit else port.block
            )
            assert owner is not None
            self._added[port] = self._editor.add_values(owner, types)

    def value(self, flow: Flow, port: Segment) -> SSAValue:
        return self._added[port][flow.ports[port]]

    def feed(self, flow: Flow, value_of: Callable[[Source], SSAValue]) -> None:
        """Flows are fed in the order in which they were reserved."""
        for edge in (edge for port in flow.ports for edge in port.incoming):
            self._extra[edge.source][edge].append(value_of(flow.passed[edge.source]))

    def pass_values(self) -> None:
        for segment, by_edge in self._extra.items():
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


def _is_branched_to(segment: Segment) -> bool:
    return segment.preceding is None and bool(segment.block and segment.block.prev_block)
