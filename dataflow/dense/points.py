"""The results of a dense analysis: its state at each point, replayed when it is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from xdsl.ir import Block, Operation

from ..fixpoint.lattice import TOP, Fact, join_all
from ..graph.flow import Segment
from ..results import Facts, Label

if TYPE_CHECKING:
    from .propagation import DensePropagation


class PointFacts(Facts[Fact]):
    """The states of a dense analysis. Code that cannot run has None."""

    def __init__(self, run: DensePropagation) -> None:
        super().__init__(run.analysis, run.manager, run.reachability)
        self.run = run
        self.most_shown: int | None = None
        """A state with more entries is shown by how its op changes it."""
        self.last_abridged: Fact | None = None
        self._replayed: dict[int, list[Any]] = {}

    def states(self, segment: Segment) -> list[Any]:
        """In the order of the text."""
        if segment.number not in self._replayed:
            with self.run.manager.blaming(self.run):
                self._replayed[segment.number] = self.run.replay(segment)[:: self.run.direction]
        return self._replayed[segment.number]

    def before(self, op: Operation) -> Fact | None:
        node = self.node(op)
        segment = node.segment
        if op.regions and segment.exit is not node and segment.preceding and segment.following:
            return self.states(segment.preceding)[-1]
        return self.states(segment)[-1 if segment.exit is node else node.step - segment.start - 1]

    def after(self, op: Operation) -> Fact | None:
        node = self.node(op)
        segment = node.segment
        if segment.exit is not node:
            return self.states(segment)[node.step - segment.start]
        if segment.following is not None:
            return self.states(segment.following)[0]
        if self.run.direction > 0:
            return self.states(segment)[-1]
        taken = [edge for edge in segment.edges if self.reachability.open[edge.number]]
        states = [state for edge in taken if (state := self.states(edge.target)[0]) is not None]
        return join_all(self.run.join, states) if states else self.states(segment)[-1]

    def labels(self, anchor: Operation | Block) -> list[Label]:
        if isinstance(anchor, Block):
            self.check_fresh()
            return [("entry", self.states(self.graph.segment_of[id(anchor)])[0])]
        if self.node(anchor).segment.function is None:
            return []
        if self.run.direction > 0:
            return [("after", self.after(anchor))]
        return [("before", self.before(anchor))]

    def text(self, anchor: Operation | Block, fact: Fact) -> str:
        show, excerpt, limit = self.analysis.show, self.analysis.lattice.excerpt, self.most_shown
        if limit is None or fact is TOP:
            return show(fact)
        if fact is not self.last_abridged and excerpt(fact, None, limit) is not None:
            return show(fact)
        self.last_abridged = fact
        far_side = self.before if self.run.direction > 0 else self.after
        former = None if isinstance(anchor, Block) else far_side(anchor)
        if former is None or former is TOP:
            return "{...}"
        changes = {"+": excerpt(fact, former, limit), "-": excerpt(former, fact, limit)}
        texts = [
            f" {sign} {'{...}' if part is None else show(part)}"
            for sign, part in changes.items()
            if part is None or part
        ]
        return "".join(["{...}", *texts])
