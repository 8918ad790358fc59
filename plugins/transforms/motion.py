"""Moving ops up to the end of an enclosing segment, where that is safe.

The flow graph is not rebuilt as ops move. Branches and writes stay where they are, so what it says
of paths and of memory stays true, and each op's present place is kept here.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from xdsl.dialects.builtin import IndexType, TensorType
from xdsl.ir import OpResult, SSAValue

from ...dataflow.graph import Node, Segment, region_op_after
from ...ir.adapter.nodes import operands_of, walk
from ...ir.editor import Editor
from ...lattices.analyses.memory.aliases import FunctionAliases
from ...lattices.analyses.memory.writes import Writes
from .equivalence import Merges
from .must_execute import MustExecute


class Motion:
    def __init__(self, editor: Editor, aliases: FunctionAliases, movable: Sequence[Node]) -> None:
        self.graph, self.scopes, self.purities = aliases.graph, aliases.scopes, aliases.purities
        self.merges = Merges(editor)
        self._editor, self._aliases = editor, aliases
        self._moved: dict[int, Segment] = {}
        readers = [node for node in movable if self.purities[node.op].effects]
        writes = Writes(aliases) if readers else None
        self._written = {id(node): writes.latest(node) for node in readers} if writes else {}
        """For each op that reads memory, the latest step that may have written it."""
        self._floors: dict[Segment, int] = {}
        """The least depth to which the ops of a segment may rise."""
        for segment in self.scopes.order:
            parent = self.scopes.parent[segment.number]
            is_free = parent is not None and not _is_fenced(segment, parent)
            depth = self.scopes.depth[segment.number]
            self._floors[segment] = self._floors[parent] if parent and is_free else depth

    @cached_property
    def must_execute(self) -> MustExecute:
        return MustExecute(self._aliases)

    def place(self, node: Node) -> tuple[Segment, int]:
        """The segment and the step at which an op now begins."""
        segment = self._moved.get(id(node.op))
        if segment is not None:
            return segment, segment.end
        segment = node.segment
        if segment.exit is node:
            return segment, segment.end
        if node.op.regions and segment.preceding is not None:
            return segment.preceding, segment.preceding.end
        return segment, node.step

    def is_speculatable(self, node: Node) -> bool:
        return self.purities[node.op].is_speculatable

    def may_run_more_often(self, node: Node) -> bool:
        """A tensor becomes a buffer on the heap, and in a loop those may pile up."""
        is_constant = node.model is not None and node.model.constant is not None
        allocates = not is_constant and any(isinstance(x.type, TensorType) for x in node.op.results)
        is_in_loop = self.place(node)[0] in self.graph.loops.innermost
        return self.is_speculatable(node) and not (allocates and is_in_loop)

    def is_unwritten_since(self, node: Node, step: int) -> bool:
        return self._written.get(id(node), -1) < step

    def is_safe_at(self, node: Node, target: Segment) -> bool:
        """Whether running the op at the end of `target` could do no harm that it would not do."""
        return self.is_speculatable(node) or self.is_certain_at(node, target)

    def is_certain_at(self, node: Node, target: Segment) -> bool:
        return self.scopes.depth[target.number] >= self.must_execute.least_depth(*self.place(node))

    def least_depth(self, node: Node, target: Segment) -> int:
        """How high an op's operands and the ops around it let it rise, if as far as `target`."""
        scopes, (segment, _) = self.scopes, self.place(node)
        least, own = self._floors[segment], scopes.depth[segment.number]
        for home in self._homes(node):
            if home is None or not scopes.encloses(home, segment):
                return own
            least = max(least, scopes.depth[home.number])
            if least > scopes.depth[target.number]:
                break
        return least

    def _homes(self, node: Node) -> Iterable[Segment | None]:
        """Where the values that an op takes from around it are defined."""
        yield from map(self._home, operands_of(node.op))
        if node.op.regions:
            inner = {id(op): op for op in walk(node.op)}
            for op in inner.values():
                for value in map(self.merges.current, operands_of(op)):
                    owner = value.op if isinstance(value, OpResult) else value.owner.parent_op()
                    if id(owner) not in inner:
                        yield self._home(value)

    def _home(self, value: SSAValue) -> Segment | None:
        value = self.merges.current(value)
        moved = self._moved.get(id(value.op)) if isinstance(value, OpResult) else None
        return moved or self.scopes.home(self.graph.value_numbers[id(value)])

    def can_reach(self, node: Node, target: Segment) -> bool:
        """Whether the op would give the same results at the end of `target`, which encloses it."""
        return (
            (target.exit or region_op_after(target)) is not None
            and self.least_depth(node, target) <= self.scopes.depth[target.number]
            and self.is_unwritten_since(node, target.end)
        )

    def move(self, node: Node, target: Segment) -> None:
        """Move an op to the end of `target`, or out of the region that `target` begins if that
        region always runs: a structured region may allow nothing but a branch there."""
        self._moved[id(node.op)] = target
        while target.preceding is None and len(target.incoming) == 1:
            parent = self.scopes.parent[target.number]
            if parent is None or parent.following is None or len(parent.edges) != 1:
                break
            if not (self.can_reach(node, parent) and self.is_safe_at(node, parent)):
                break
            target = self._moved[id(node.op)] = parent
        anchor = target.exit or region_op_after(target)
        assert anchor is not None
        self._editor.insert(node.op, before=anchor.op)


def _is_fenced(segment: Segment, parent: Segment) -> bool:
    """Whether a segment begins a region whose ops are part of what its op means, as the body of
    a reduction is. Of the ops with no declared control flow, only loops over indices let go."""
    if segment.preceding is not None or parent.following is None or parent.exit is not None:
        return False
    return not segment.values or any(not isinstance(x.type, IndexType) for x in segment.values)
