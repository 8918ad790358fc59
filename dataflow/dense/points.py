"""The results of a dense analysis: its state at each point.

A *point* lies just after a step, in the order of the text, and has that step's number.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from xdsl.ir import Block, Operation

from ..fixpoint.lattice import TOP, Fact, join_all
from ..graph.flow import FlowGraph, Node, Segment
from ..results import Facts, Label, NumberedFacts


def point_before(node: Node) -> int:
    segment = node.segment
    if segment.exit is node:
        return segment.end - 1
    is_dispatch = node.op.regions and not (node.model and node.model.function)
    return segment.preceding.end - 1 if is_dispatch and segment.preceding else node.step - 1


def point_after(node: Node) -> int:
    segment = node.segment
    if segment.exit is not node:
        return node.step
    return segment.following.start if segment.following else segment.end - 1


class FunctionStates(NumberedFacts[Fact]):
    """Code that cannot run has None."""

    def going(self, direction: int, join: Callable[[Any, Any], Any]) -> Self:
        self.direction, self._join = direction, join
        return self

    def at(self, point: int) -> Fact | None:
        return self.facts[point + (self.direction < 0)]

    def states(self, segment: Segment) -> list[Any]:
        """At each of its points."""
        return list(map(self.at, range(segment.start, segment.end)))

    def before(self, op: Operation) -> Fact | None:
        return self.at(point_before(self.node(op)))

    def after(self, op: Operation) -> Fact | None:
        node = self.node(op)
        segment = node.segment
        if self.direction < 0 and segment.exit is node and segment.following is None:
            ways = (self.at(x.target.start) for x in segment.edges if self.open[x.number])
            if states := [state for state in ways if state is not None]:
                return join_all(self._join, states)
        return self.at(point_after(node))

    def meeting(self, op: Operation) -> Fact | None:
        """The state in which the analysis comes to `op`."""
        return self.before(op) if self.direction > 0 else self.after(op)


class PointFacts(Facts[Fact]):
    """The states of a dense analysis. Code that cannot run has None."""

    most_shown: int | None = None
    """A state with more entries is shown by how its op changes it."""
    last_abridged: Fact | None = None

    def of(self, graph: FlowGraph) -> FunctionStates[Fact]:
        return self.parts[graph.plain]

    def before(self, op: Operation) -> Fact | None:
        return self._at_op(op).before(op)

    def after(self, op: Operation) -> Fact | None:
        return self._at_op(op).after(op)

    def meeting(self, op: Operation) -> Fact | None:
        return self._at_op(op).meeting(op)

    def labels(self, anchor: Operation | Block, part: Any = None) -> list[Label]:
        states: FunctionStates[Fact] = part or self.around(anchor)
        if isinstance(anchor, Block):
            return [("entry", states.at(states.graph.segment_of[id(anchor)].start))]
        if not states.graph.is_function:
            return []
        if states.direction > 0:
            return [("after", states.after(anchor))]
        return [("before", states.before(anchor))]

    def text(self, anchor: Operation | Block, fact: Fact, part: Any = None) -> str:
        show, excerpt, limit = self.analysis.show, self.analysis.lattice.excerpt, self.most_shown
        if limit is None or fact is TOP:
            return show(fact)
        if fact is not self.last_abridged and excerpt(fact, None, limit) is not None:
            return show(fact)
        self.last_abridged = fact
        former = None if isinstance(anchor, Block) else (part or self).meeting(anchor)
        if former is None or former is TOP:
            return "{...}"
        changes = {"+": excerpt(fact, former, limit), "-": excerpt(former, fact, limit)}
        texts = [
            f" {sign} {'{...}' if entries is None else show(entries)}"
            for sign, entries in changes.items()
            if entries is None or entries
        ]
        return "".join(["{...}", *texts])
