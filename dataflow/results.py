"""What an analysis found. Results refuse to answer once the IR has changed."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeAlias

from xdsl.ir import Block, Operation, Region, SSAValue

from .fixpoint.lattice import Fact
from .graph.flow import FlowGraph, Node

if TYPE_CHECKING:
    from .analysis import Analysis
    from .fixpoint.worklist import Propagation
    from .manager import AnalysisManager

Label: TypeAlias = "tuple[SSAValue | str, Any]"
"""A fact and what it is about: a value, or a word such as "after"."""


class StaleFacts(RuntimeError):
    """The IR has been edited since the facts were computed."""


class Reachability(NamedTuple):
    graph: FlowGraph
    live: bytearray
    """By segment number."""
    open: bytearray
    """By edge number."""


class Facts(Generic[Fact]):
    def __init__(
        self, analysis: Analysis[Fact], manager: AnalysisManager, reachability: Reachability
    ) -> None:
        self.analysis = analysis
        self.reachability = reachability
        self.graph = reachability.graph
        self.plain_graph = manager.graph
        """The flow graph without pi nodes and their segments."""
        self._revision = manager.revision
        self._count: int | None = manager.count

    def check_fresh(self) -> None:
        if self._count is not None and self._count != self._revision.count:
            raise StaleFacts(f"the IR has changed since '{self.analysis.name}' was solved")

    def snapshot(self) -> Self:
        """These facts, still answering about the IR as it was after it has been edited."""
        self.check_fresh()
        snapshot = copy.copy(self)
        snapshot._count = None
        return snapshot

    def node(self, op: Operation) -> Node:
        self.check_fresh()
        try:
            return self.graph.node_of[id(op)]
        except KeyError:
            raise self._no_fact("ops", op) from None

    def _no_fact(self, wanted: str, given: object) -> KeyError:
        return KeyError(
            f"ask '{self.analysis.name}' about {wanted} of the IR that it was solved on, "
            f"and not about this {type(given).__name__}"
        )

    def is_reachable(self, place: Operation | Block) -> bool:
        """False only for code that can never run."""
        self.check_fresh()
        if isinstance(place, Block):
            return bool(self.reachability.live[self.graph.segment_of[id(place)].number])
        return bool(self.reachability.live[self.node(place).segment.number])

    def takes(self, op: Operation) -> list[bool]:
        """For each jump of a branch, a region op or a yield, whether it may be taken."""
        node = self.node(op)
        edges = node.segment.edges if node.segment.exit is node else ()
        is_open, refined = self.reachability.open, self.graph.second_halves
        return [bool(is_open[refined.get(edge.number, edge.number)]) for edge in edges]

    def labels(self, anchor: Operation | Block) -> list[Label]:
        """The facts to show beside an op, or beside a block's label."""
        return []

    def text(self, anchor: Operation | Block, fact: Fact) -> str:
        """One of the facts that `labels` gives, as it is shown there."""
        return self.analysis.show(fact)


class ValueFacts(Facts[Fact]):
    """The facts of a sparse analysis. A value that is never computed has None."""

    def __init__(self, run: Propagation, reachability: Reachability) -> None:
        super().__init__(run.analysis, run.manager, reachability)
        self.run = run

    def __getitem__(self, value: SSAValue) -> Fact | None:
        self.check_fresh()
        try:
            return self.run.facts[self.graph.value_numbers[id(value)]]
        except KeyError:
            raise self._no_fact("SSA values, such as op.results[0],", value) from None

    def __contains__(self, value: SSAValue) -> bool:
        """Whether `value` existed when the analysis ran."""
        return id(value) in self.graph.value_numbers

    def operands(self, op: Operation) -> list[Fact | None]:
        """The facts of an op's operands there, refined by the branches that lead to it."""
        return [self.run.facts[number] for number in self.node(op).operands]

    def labels(self, anchor: Operation | Block) -> list[Label]:
        values = anchor.args if isinstance(anchor, Block) else anchor.results
        return [(value, self[value]) for value in values]


class OpFacts(Facts[Fact]):
    """Facts about ops and regions, for an analysis that defines `solve`."""

    def __init__(
        self, analysis: Analysis[Fact], manager: AnalysisManager, by_id: Mapping[int, Fact]
    ) -> None:
        super().__init__(analysis, manager, manager.reachability())
        self._by_id = by_id

    def __getitem__(self, place: Operation | Region) -> Fact:
        self.check_fresh()
        try:
            return self._by_id[id(place)]
        except KeyError:
            raise self._no_fact("ops and regions", place) from None

    def __contains__(self, place: Operation | Region) -> bool:
        return id(place) in self._by_id

    def labels(self, anchor: Operation | Block) -> list[Label]:
        is_known = isinstance(anchor, Operation) and anchor in self
        return [("op", self[anchor])] if is_known and isinstance(anchor, Operation) else []
