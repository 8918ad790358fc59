"""Hoisting: moving ops up where that merges copies, leaves a loop or empties a branch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator

from ...dataflow.graph import EdgeKind, Node, Segment, is_dispatch, region_op_after
from ...ir.adapter.nodes import ops_of
from ...ir.editor import until_settled
from ...ir.pins import Pins
from ...lattices.analyses.memory.aliases import Aliasing, FunctionAliases
from ..host.passes import transform
from ..host.workspace import Workspace
from .equivalence import only_computes
from .motion import Motion
from .unsettled import unsettled

_MAX_OPS_IN_AN_ARM = 4
_MAX_LANES_IN_AN_ARM = 16
"""Emptying a branch runs both its arms, so they must be cheap. Constants are free."""
_MAX_LOOPS_PASSED = 8
"""How many loops that precede its own, with no block between, an op may rise through."""


@transform("hoist", requires=[Aliasing])
def hoist(work: Workspace) -> None:
    """Move ops up where that merges copies, leaves a loop or empties a branch."""
    until_settled(work.editor, lambda: _sweep(work))


def _sweep(work: Workspace) -> None:
    aliases, pins = work.facts(Aliasing), Pins(work.module, work.models)
    for graph in unsettled(work, aliases):
        # Any other is one block with no regions, which its calls have cut up, and its exit.
        if len(graph.segments) > len(graph.calls) + 2:
            _hoist(work, aliases.of(graph), pins)


def _hoist(work: Workspace, aliases: FunctionAliases, pins: Pins) -> None:
    movable = [node for node in _movable(aliases) if not pins.is_exclusive(node.op)]
    motion = Motion(work.editor, aliases, movable)
    _merge_copies(motion, [node for node in movable if not node.op.regions])
    motion.merges.apply()
    # Emptying comes before any op with regions has moved, and taken its segments along.
    for segment in motion.scopes.order:
        _empty_branch(motion, segment)
    for node in movable:
        if node.op.parent is not None:
            _leave_loops(motion, node)


def _movable(aliases: FunctionAliases) -> Iterator[Node]:
    """Each op after those that dominate it, and after those inside it."""
    for segment in aliases.scopes.order:
        ended = segment.preceding and region_op_after(segment.preceding)
        for node in (*filter(None, [ended]), *(() if is_dispatch(segment) else segment.nodes)):
            is_steering = node.model is not None and (node.model.yields or node.model.returns)
            is_finite = not aliases.purities[node.op].may_not_terminate
            if is_finite and not is_steering and only_computes(node, aliases.purities):
                yield node


def _merge_copies(motion: Motion, nodes: list[Node]) -> None:
    """Goes by the length of the chain of ops that feeds each, so that all the copies of an op
    have had their operands merged before any is looked at."""
    heights: dict[int, int] = {}
    levels: dict[int, list[Node]] = defaultdict(list)
    for node in nodes:
        height = max((heights.get(number, 0) for number in node.operands), default=0)
        heights.update((number, height + 1) for number in node.results)
        levels[height].append(node)
    for height in sorted(levels):
        copies: dict[Hashable, list[Node]] = defaultdict(list)
        for node in levels[height]:
            copies[motion.scopes.root[node.segment.number], motion.merges.key(node.op)].append(node)
        for group in copies.values():
            if len(group) > 1:
                _Copies(motion).merge(group)


class _Copies:
    """The copies of one op, taken in the order of the dominator tree."""

    def __init__(self, motion: Motion) -> None:
        self.motion = motion
        self.kept: list[Node] = []
        self.arms: dict[Segment, tuple[set[Segment], dict[Segment, Node]]] = {}
        """For each fork its ways, and the copy that is certain to run on each way that has one."""

    def merge(self, group: list[Node]) -> None:
        kept, is_merged = self.kept, self.motion.merges.is_merged
        for node in group:
            while True:
                while kept and (kept[-1] is node or is_merged(kept[-1].op)):
                    kept.pop()
                survivor = self.unite(kept[-1], node) if kept else None
                survivor = survivor or self.lift_from_arms(node)
                if survivor is None:
                    break
                node = survivor
            kept.append(node)

    def unite(self, first: Node, second: Node) -> Node | None:
        motion, loops = self.motion, self.motion.graph.loops
        (above, step), (below, _) = motion.place(first), motion.place(second)
        target = motion.scopes.meet(above, below)
        if target is above:
            if not motion.is_unwritten_since(second, step):
                return None
        else:
            loop = loops.innermost.get(target)
            if target is below or not (
                (loop is None or loop in loops.around(above) or loop in loops.around(below))
                and any(self.may_rise(each, target, loop) for each in (first, second))
                and motion.can_reach(first, target)
                and motion.can_reach(second, target)
            ):
                return None
            motion.move(first, target)
        motion.merges.replace(second.op, first.op.results)
        return first

    def may_rise(self, node: Node, target: Segment, loop: Segment | None) -> bool:
        motion = self.motion
        is_free = motion.may_run_more_often if loop else motion.is_speculatable
        return is_free(node) or motion.is_certain_at(node, target)

    def lift_from_arms(self, node: Node) -> Node | None:
        """An op that may trap rises above a fork once it is certain to run on every way."""
        motion = self.motion
        if motion.may_run_more_often(node):
            return None
        head = motion.must_execute.head(*motion.place(node))
        fork = head and motion.scopes.parent[head.number]
        if head is None or fork is None or not motion.can_reach(node, fork):
            return None
        if fork not in self.arms:
            self.arms[fork] = set(motion.must_execute.ways(fork)), {}
        ways, found = self.arms[fork]
        if head not in ways or len(ways) < 2:
            return None
        found.setdefault(head, node)
        if len(found) < len(ways):
            return None
        first, *others = found.values()
        found.clear()
        if any(motion.merges.is_merged(each.op) for each in (first, *others)):
            return None
        if motion.scopes.encloses(motion.place(first)[0], fork):
            return None
        motion.move(first, fork)
        for other in others:
            motion.merges.replace(other.op, first.op.results)
        return first


def _leave_loops(motion: Motion, node: Node) -> None:
    scopes, loops = motion.scopes, motion.graph.loops
    segment, _ = motion.place(node)
    around = loops.innermost.get(segment)
    nearest = around and scopes.parent[around.number]
    if nearest is None or not motion.is_safe_at(node, nearest):
        return
    least = motion.least_depth(node, nearest)
    loop, best, passed = around, None, 0
    while loop is not None and passed <= _MAX_LOOPS_PASSED:
        target = scopes.parent[loop.number]
        if (
            target is None
            or scopes.depth[target.number] < least
            or not scopes.encloses(target, segment)
            or not motion.is_safe_at(node, target)
            or not motion.is_unwritten_since(node, target.end)
        ):
            break
        loop = loops.innermost.get(target)
        if around is not None and loop is loops.outer.get(around):
            best, around = target, loop
        else:
            passed += 1
    if best is not None and motion.can_reach(node, best):
        motion.move(node, best)


def _empty_branch(motion: Motion, fork: Segment) -> None:
    """Lift all the ops of a two-way branch's arms, so that it only chooses between values."""
    if len(fork.edges) != 2 or any(edge.kind is not EdgeKind.JUMP for edge in fork.edges):
        return
    ends: set[Segment] = set()
    nodes: list[Node] = []
    for edge in fork.edges:
        arm = edge.target
        if len(arm.incoming) > 1 or arm.preceding or arm.block is None:
            ends.add(arm)
            continue
        if arm.following or len(arm.edges) != 1 or arm.edges[0].kind is not EdgeKind.JUMP:
            return
        ends.add(arm.edges[0].target)
        inside = [motion.graph.node_of[id(op)] for op in ops_of(arm.block)[:-1]]
        if not _is_cheap(motion, inside) or any(x.first_use for x in arm.values):
            return
        nodes += inside
    # An arm that returns is not left empty: the branch would still choose between returns.
    if len(ends) == 1 and ends.pop().block is not None:
        for node in nodes:
            if not motion.can_reach(node, fork):
                return
            motion.move(node, fork)


def _is_cheap(motion: Motion, nodes: list[Node]) -> bool:
    if not all(node.results and motion.may_run_more_often(node) for node in nodes):
        return False
    costly = [node for node in nodes if not (node.model and node.model.constant)]
    layouts = [motion.graph.models.layout(x.type) for node in costly for x in node.op.results]
    return len(costly) <= _MAX_OPS_IN_AN_ARM and all(
        layout is None or 0 <= layout.size <= _MAX_LANES_IN_AN_ARM for layout in layouts
    )
