"""What an analysis found, function by function. Results refuse to answer after an edit."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from operator import or_
from typing import TYPE_CHECKING, Any, Generic, Self, TypeAlias, TypeVar

from xdsl.ir import Block, Operation, Region, SSAValue

from .contexts import Context, single_contexts
from .fixpoint.lattice import Fact
from .graph.flow import FlowGraph, Node

if TYPE_CHECKING:
    from .analysis import Analysis
    from .manager import AnalysisManager

Label: TypeAlias = "tuple[SSAValue | str, Any]"
"""A fact and what it is about: a value, or a word such as "after"."""
_Derived = TypeVar("_Derived")
_Join: TypeAlias = Callable[[Any, Any], Any]


class StaleFacts(RuntimeError):
    """The IR has been edited since the facts were computed."""


class FunctionFacts:
    """What is known in one function. It speaks of the function as it was, whatever is edited."""

    def __init__(self, graph: FlowGraph, live: Sequence[int], is_open: Sequence[int]) -> None:
        self.graph = graph
        self.live = live
        """By segment number, whether it may run."""
        self.open = is_open
        """By edge number, whether it may be taken."""

    def node(self, op: Operation) -> Node:
        return self.graph.node_of[id(op)]

    def is_reachable(self, place: Operation | Block) -> bool:
        """False only for code that can never run."""
        if isinstance(place, Block):
            return bool(self.live[self.graph.segment_of[id(place)].number])
        return bool(self.live[self.graph.node_of[id(place)].segment.number])

    def takes(self, op: Operation) -> list[bool]:
        """For each jump of a branch, a region op or a yield, whether it may be taken."""
        node, halves = self.node(op), self.graph.second_halves
        edges = node.segment.edges if node.segment.exit is node else ()
        return [bool(self.open[halves.get(edge.number, edge.number)]) for edge in edges]

    def derived(self, build: Callable[[Self], _Derived]) -> _Derived:
        """`build(self)`, which is worked out once, and kept for as long as these facts are."""
        found = vars(self).setdefault("_derived", {})
        if build not in found:
            found[build] = build(self)
        return found[build]

    def joined(self, others: Sequence[Any], join: _Join) -> Self:
        """With those of other contexts."""
        raise NotImplementedError

    def is_like(self, other: Any, same: _Join) -> bool:
        """Whether two say the same, if that is cheap to tell. `same` compares rows of facts."""
        return False


class NumberedFacts(FunctionFacts, Generic[Fact]):
    """Those of one of the four kinds of analysis."""

    def __init__(
        self, graph: FlowGraph, live: Sequence[int], is_open: Sequence[int], facts: list[Any]
    ) -> None:
        self.graph, self.live, self.open = graph, live, is_open
        self.facts: Sequence[Fact | None] = facts
        """By value number, or for a dense analysis by step."""

    def joined(self, others: Sequence[Any], join: _Join) -> Self:
        if not others:
            return self
        both = copy.copy(self)
        vars(both).pop("_derived", None)
        for other in others:
            both.live = bytes(map(or_, both.live, other.live))
            both.open = bytes(map(or_, both.open, other.open))
            both.facts = joined_rows(both.facts, other.facts, join)
        return both


def joined_rows(ours: Sequence[Any], theirs: Sequence[Any], join: _Join) -> list[Any]:
    pairs = zip(ours, theirs, strict=True)
    return [b if a is None else a if b is None or a is b else join(a, b) for a, b in pairs]


class FunctionValues(NumberedFacts[Fact]):
    """A value that is never computed has None."""

    widened: frozenset[int] | set[int] = frozenset()
    refined: frozenset[int] | set[int] = frozenset()
    """The values whose facts `refine` changed."""
    chosen: frozenset[int] | set[int] = frozenset()
    """Those whose facts `implicit` changed."""
    governing: Sequence[Fact | None] = ()
    """For an analysis with `implicit`, by segment number: the joined facts of the conditions that
    decide whether it runs."""
    entered: Sequence[Any] | None = None
    returned: Mapping[int, Sequence[Any]] = {}
    """Going backwards, the demands of the callers, and by its number those of each callee."""

    def __getitem__(self, value: SSAValue) -> Fact | None:
        return self.facts[self.graph.value_numbers[id(value)]]

    def __contains__(self, value: SSAValue) -> bool:
        return id(value) in self.graph.value_numbers

    def operands(self, op: Operation) -> list[Fact | None]:
        """The facts of an op's operands there, refined by the branches that lead to it."""
        return [self.facts[number] for number in self.node(op).operands]

    def joined(self, others: Sequence[Any], join: _Join) -> Self:
        both = super().joined(others, join)
        for other in others:
            both.governing = joined_rows(both.governing, other.governing, join)
        return both

    def is_like(self, other: Any, same: _Join) -> bool:
        def outline(x: Self) -> object:
            return x.graph, x.live, x.open, x.widened, x.refined, x.chosen, x.entered, x.returned

        return (
            outline(self) == outline(other)
            and same(self.facts, other.facts)
            and same(self.governing, other.governing)
        )


class FunctionOps(FunctionFacts, Generic[Fact]):
    """Facts about the ops and regions of one function."""

    def __init__(self, reachability: FunctionFacts, by_id: Mapping[int, Fact]) -> None:
        super().__init__(reachability.graph, reachability.live, reachability.open)
        self.by_id = by_id

    def __getitem__(self, place: Operation | Region) -> Fact:
        return self.by_id[id(place)]

    def __contains__(self, place: Operation | Region) -> bool:
        return id(place) in self.by_id


class Facts(Generic[Fact]):
    visits = 0
    """The steps that were visited to find them, which leaves out what an edit left as it was."""

    def __init__(
        self, analysis: Analysis[Fact], manager: AnalysisManager, parts: Mapping[FlowGraph, Any]
    ) -> None:
        """`parts` has the `FunctionFacts` of each of `manager.calls.graphs`."""
        self.analysis, self.manager, self.parts = analysis, manager, parts
        self.calls = manager.calls
        self._count: int | None = manager.count

    def check_fresh(self) -> None:
        if self._count is not None and self._count != self.manager.revision.count:
            raise StaleFacts(f"the IR has changed since '{self.analysis.name}' was solved")

    def snapshot(self) -> Self:
        """These facts, still answering about the IR as it was after it has been edited."""
        self.check_fresh()
        snapshot = copy.copy(self)
        snapshot._count = None
        return snapshot

    def of(self, graph: FlowGraph) -> FunctionFacts:
        """Those of one function, joined over its contexts."""
        return self.parts[graph.plain]

    def around(self, place: Operation | Block | SSAValue, wanted: str = "ops") -> Any:
        """Those of the function that has an op, a block or a value."""
        self.check_fresh()
        try:
            return self.parts[self.calls.graph_of(place)]
        except KeyError:
            raise self._no_fact(wanted, place) from None

    def _no_fact(self, wanted: str, given: object) -> KeyError:
        return KeyError(
            f"ask '{self.analysis.name}' about {wanted} of the IR that it was solved on, "
            f"and not about this {type(given).__name__}"
        )

    def _at_op(self, op: Operation) -> Any:
        if not isinstance(op, Operation):
            raise self._no_fact("ops", op)
        return self.around(op)

    def node(self, op: Operation) -> Node:
        return self._at_op(op).node(op)

    def is_reachable(self, place: Operation | Block) -> bool:
        """False only for code that can never run."""
        part = self.around(place) if isinstance(place, Block) else self._at_op(place)
        return part.is_reachable(place)

    def takes(self, op: Operation) -> list[bool]:
        """For each jump of a branch, a region op or a yield, whether it may be taken."""
        return self._at_op(op).takes(op)

    def conditions(self, op: Operation) -> list[SSAValue]:
        """The values that decide whether `op` runs once its function does, the nearest first."""
        return self._at_op(op).graph.plain.conditions_of(op)

    @cached_property
    def all_contexts(self) -> list[Context[Any]]:
        return single_contexts(self.calls, self.parts.values())

    @cached_property
    def _contexts(self) -> dict[FlowGraph, list[Context[Any]]]:
        found: dict[FlowGraph, list[Context[Any]]] = {}
        for context in self.all_contexts:
            found.setdefault(context.facts.graph.plain, []).append(context)
        return found

    def contexts(self, function: Operation | FlowGraph) -> Sequence[Context[Any]]:
        """Those in which a function runs. An analysis with no `context` has one at most."""
        self.check_fresh()
        graph = function.plain if isinstance(function, FlowGraph) else None
        graph = graph or self.calls.functions.get(function)  # pyright: ignore[reportArgumentType]
        if graph is None:
            raise self._no_fact("functions that have a body,", function)
        return self._contexts.get(graph, ())

    def called_from(self, *calls: Operation) -> Any:
        """The facts in the callee of the last of `calls`, when each has led to the next. They are
        those of all its contexts in which that may be so."""
        found: Sequence[Context[Any]] = ()
        callee = None
        for op in calls:
            node = self.node(op)
            graph, call = node.segment.graph.plain, node.segment.call
            if call is None or call.node is not node or callee not in (None, graph):
                raise self._no_fact("calls that lead, one to the next, into bodies", op)
            callers = found if callee else self.contexts(graph)
            found = [*dict.fromkeys(filter(None, (x.callees.get(call.number) for x in callers)))]
            callee = self.calls.callee(call)
        run = self.analysis.begin(self.manager)
        if callee is None or run is None:
            raise TypeError("give the calls, to an analysis of one of the four kinds")
        return run.joined([context.facts for context in found]) if found else run.nothing(callee)

    def labels(self, anchor: Operation | Block, part: Any = None) -> list[Label]:
        """The facts to show beside an op, or beside a block's label. `part` is one context's."""
        return []

    def text(self, anchor: Operation | Block, fact: Fact, part: Any = None) -> str:
        """One of the facts that `labels` gives, as it is shown there."""
        return self.analysis.show(fact)


class ValueFacts(Facts[Fact]):
    """The facts of a sparse analysis. A value that is never computed has None."""

    analysis: Any
    """It may go either way, and have hooks such as `as_constant`."""

    def of(self, graph: FlowGraph) -> FunctionValues[Fact]:
        return self.parts[graph.plain]

    def __getitem__(self, value: SSAValue) -> Fact | None:
        wanted = "SSA values, such as op.results[0],"
        if not isinstance(value, SSAValue):
            raise self._no_fact(wanted, value)
        return self.around(value, wanted)[value]

    def __contains__(self, value: SSAValue) -> bool:
        """Whether `value` existed when the analysis ran."""
        return isinstance(value, SSAValue) and value in self.calls

    def operands(self, op: Operation) -> list[Fact | None]:
        """The facts of an op's operands there, refined by the branches that lead to it."""
        return self._at_op(op).operands(op)

    def labels(self, anchor: Operation | Block, part: Any = None) -> list[Label]:
        values = anchor.args if isinstance(anchor, Block) else anchor.results
        return [(value, (self if part is None else part)[value]) for value in values]


class OpFacts(Facts[Fact]):
    """Facts about ops and regions, for an analysis that defines `solve`."""

    def of(self, graph: FlowGraph) -> FunctionOps[Fact]:
        return self.parts[graph.plain]

    def __getitem__(self, place: Operation | Region) -> Fact:
        self.check_fresh()
        if place not in self:
            raise self._no_fact("ops and regions", place)
        return self._holding(place)[place]

    def __contains__(self, place: Operation | Region) -> bool:
        return place in self._holding(place)

    def _holding(self, place: object) -> Any:
        op = place.parent if isinstance(place, Region) else place
        if not isinstance(op, Operation) or op not in self.calls:
            return ()
        body = None if op is place else self.calls.functions.get(op)
        return self.parts[body or self.calls.graph_of(op)]

    def labels(self, anchor: Operation | Block, part: Any = None) -> list[Label]:
        is_known = isinstance(anchor, Operation) and anchor in self
        return [("op", self[anchor])] if is_known and isinstance(anchor, Operation) else []
