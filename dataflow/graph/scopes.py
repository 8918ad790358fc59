"""Which segments see which values: dominance as the IR defines it, over the flow graph.

This is stricter than dominance along the graph's edges. A value defined in a region is not visible
after the region's op, even if the region always runs, and no value is visible inside an op that
may be isolated.
"""

from __future__ import annotations

from xdsl.ir import Block

from ...ir.dominance import Dominators, block_successors
from ...ir.models import Effect
from .flow import FlowGraph, Node, Segment


def region_op_after(segment: Segment) -> Node | None:
    """The call or the op with regions that ends a segment in the middle of its block."""
    following = segment.following
    if following is None or is_dispatch(segment):
        return None
    return segment.exit or following.nodes[0]


def is_dispatch(segment: Segment) -> bool:
    """Whether the segment holds just an op that runs its regions in no known order."""
    if segment.following is None or not segment.nodes:
        return False
    node = segment.nodes[0]
    return bool(node.op.regions) and not (node.model and node.model.function)


class Scopes:
    """A forest of segments, in which each sees the values of those above it.

    Lists are by segment number. Blocks that no branch leads to are left out, with their contents.
    """

    def __init__(self, graph: FlowGraph) -> None:
        count = len(graph.segments)
        self.graph = graph
        self.parent: list[Segment | None] = [None] * count
        self.root: list[Segment | None] = [None] * count
        """None for a segment that is left out."""
        self.depth = [0] * count
        self.order: list[Segment] = []
        """Each segment before those below it, and an op's regions before what follows the op."""
        self.rank = [-1] * count
        """The position in `order`."""
        self._last_rank = [-1] * count
        self._leaps: list[Segment | None] = [None] * count
        self._number(self._link())

    def _link(self) -> list[list[Segment]]:
        children: list[list[Segment]] = [[] for _ in self.parent]
        dominators: dict[int, Dominators[Block]] = {}
        ends: dict[int, Segment] = {}
        for segment in self.graph.segments:
            block, parent = segment.block, segment.preceding
            ends[id(block)] = segment
            if parent is None and block is not None and block.prev_block is None:
                parent = self._around(block)
            elif parent is None and block is not None:
                region = block.parent
                assert region is not None and region.first_block is not None
                if id(region) not in dominators:
                    dominators[id(region)] = Dominators(region.first_block, block_successors)
                above = dominators[id(region)].parent.get(block)
                if above is None:
                    continue
                parent = ends[id(above)]
            if parent is None:
                self.root[segment.number] = self._leaps[segment.number] = segment
            elif self.root[parent.number] is not None:
                self._attach(segment, parent)
                if segment.preceding is None:
                    children[parent.number].append(segment)
        return children

    def _around(self, entry: Block) -> Segment | None:
        """The segment before the op that owns a region, if the region surely sees its values."""
        node = self.graph.node_of.get(id(entry.parent_op()))
        if node is None or node.model is None or not (node.model.control or node.model.terminates):
            return None
        if node.model.meaning and self._is_apart(node):
            return None
        return node.segment if node.segment.exit is node else node.segment.preceding

    def _is_apart(self, node: Node) -> bool:
        """Whether a space may run elsewhere, as on a device, or gives pure ops their values."""
        effects = self.graph.models.effects(node.op, node.model)
        return effects == Effect.ANY or node.op in self.graph.relays.givers

    def _attach(self, segment: Segment, parent: Segment) -> None:
        number, depth = segment.number, self.depth
        self.parent[number], self.root[number] = parent, self.root[parent.number]
        depth[number] = depth[parent.number] + 1
        # Myers, "An applicative random-access stack" (1983): any ancestor is O(log n) leaps away.
        near = self._leaps[parent.number] or parent
        far = self._leaps[near.number] or near
        is_even = depth[parent.number] + depth[far.number] == 2 * depth[near.number]
        self._leaps[number] = far if is_even else parent

    def _number(self, children: list[list[Segment]]) -> None:
        pending = [s for s in reversed(self.graph.segments) if self.root[s.number] is s]
        while pending:
            segment = pending.pop()
            self.rank[segment.number] = self._last_rank[segment.number] = len(self.order)
            self.order.append(segment)
            if segment.following is not None:
                pending.append(segment.following)
            pending += reversed(children[segment.number])
        last = self._last_rank
        for segment in reversed(self.order):
            if (parent := self.parent[segment.number]) is not None:
                last[parent.number] = max(last[parent.number], last[segment.number])

    def encloses(self, above: Segment, below: Segment) -> bool:
        """Whether the end of `below` sees the values of `above`. A segment encloses itself."""
        rank = self.rank
        return 0 <= rank[above.number] <= rank[below.number] <= self._last_rank[above.number]

    def is_ordered(self, segment: Segment) -> bool:
        """Whether `segment` is in a function, and not inside an op there that has no model. In
        such an op the order of the text may mean nothing."""
        return self.graph.is_function and self.root[segment.number] is self.graph.entry

    def meet(self, first: Segment, second: Segment) -> Segment:
        """The lowest segment that encloses two with one root."""
        while not self.encloses(first, second):
            leap, parent = self._leaps[first.number], self.parent[first.number]
            assert leap is not None and parent is not None, "the segments have different roots"
            first = parent if self.encloses(leap, second) else leap
        return first

    def home(self, number: int) -> Segment | None:
        """The segment that defines a value, unless its value comes from outside the graph."""
        step = self.graph.definers[number]
        return None if step < 0 else self.graph.segment_at(step)

    def sees(self, node: Node, number: int) -> bool:
        """Whether the op of `node` could have `number` as an operand."""
        home = self.home(number)
        if home is node.segment:
            return node.segment.exit is node or self.graph.definers[number] < node.step
        return home is not None and self.encloses(home, node.segment)
