"""Runs of a program on the interpreter, followed through its flow graphs and its contexts."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from random import Random
from typing import Any, NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from ...dataflow import Context, Facts
from ...dataflow.explanation.reason import line_words, op_words, value_name
from ...dataflow.graph import Edge, FlowGraph, Segment, is_dispatch
from ...ir.adapter.nodes import op_name
from ...ir.interpreter import Handler, Interpreter, ReachedUnsupported, Stopped, Value
from ...ir.interpreter.watching import OnAccess
from ...ir.semantics import Unsupported
from ...ir.text import position_of
from .inputs import arbitrary, realised, shown

_MAX_STEPS = 20_000
_CALLS_SHOWN = 4

Jump = Sequence[Edge]
"""The edges from one segment to another. A run took one of them."""


class Start(NamedTuple):
    """A function, and what to run it on."""

    graph: FlowGraph
    inputs: Sequence[Any]

    def __str__(self) -> str:
        pairs = zip(self.graph.entry.values, self.inputs, strict=True)
        texts = (f"{value_name(x)} = {shown(self.graph.models, y, x.type)}" for x, y in pairs)
        return f"{op_words(self.graph.op)}({', '.join(texts)})"


class Subject:
    """The facts to check on one program, and what its runs share."""

    def __init__(self, facts: Facts[Any], handler: Handler | None, *, invents: bool) -> None:
        """With `invents` and no `handler`, an op with no meaning gives arbitrary values."""
        self.facts, self.analysis, self.models = facts, facts.analysis, facts.calls.models
        self.handler, self.invents = handler, invents
        self.random = Random(0)
        self.obstacles: dict[str, None] = {}
        self.route = cache(_route)

    @cached_property
    def constants(self) -> Any:
        return self.facts.manager.reachability()

    def starts(self, runs: int) -> Iterator[Start]:
        """Each function that outsiders may call, `runs` times if it has arguments."""
        for graph in filter(self.facts.calls.has_unknown_callers, self.facts.calls.graphs):
            types = graph.declaration.argument_types
            for _ in range(runs if types else 1) if graph.is_function else ():
                yield Start(graph, [arbitrary(self.models, x, self.random) for x in types])

    def warn(self) -> None:
        for obstacle in self.obstacles:
            warnings.warn(obstacle, stacklevel=3)


def _route(source: Segment, target: Segment) -> list[Jump] | None:
    """The shortest way on which no op runs, but for those whose regions are being entered."""
    ways: dict[Segment, list[Jump]] = {}
    pending: list[tuple[Segment, list[Jump]]] = [(source, [])]
    for segment, way in pending:
        for after in dict.fromkeys(edge.target for edge in segment.edges):
            if after not in ways:
                ways[after] = [*way, [edge for edge in segment.edges if edge.target is after]]
                if is_dispatch(after) or not (after.nodes or after.exit):
                    pending.append((after, ways[after]))
    return ways.get(target)


def _inputs(segment: Segment) -> Iterator[SSAValue]:
    return filter(None, map(segment.graph.values.__getitem__, segment.inputs))


class Activation:
    """One run of one function."""

    def __init__(
        self, facts: Facts[Any], graph: FlowGraph, caller: Activation | None, call: Operation | None
    ) -> None:
        self.graph, self.caller, self.call, self.segment = graph, caller, call, graph.entry
        self.site = caller.segment.call if caller and caller.segment.exit else None
        """The call, if the flow graph follows it."""
        if self.site and self.site.node.op is not call:
            self.site = None
        self.context: Context[Any] | None = None
        if self.site is None:
            self.context = next((x for x in facts.contexts(graph) if x.has_unknown_callers), None)
        elif caller and caller.context:
            self.context = caller.context.callees.get(self.site.number)
        self.facts: Any = self.context.facts if self.context else facts.of(graph)
        """Those of the context to which the calls so far lead."""

    def __str__(self) -> str:
        calls, each = list[str](), self
        while each.caller and each.call and len(calls) < _CALLS_SHOWN:
            calls.append(line_words(each.call))
            each = each.caller
        return " > ".join(["..."] * (each.caller is not None) + calls[::-1])


class Ended(Exception):
    """The rest of a run tells nothing."""


class Run:
    """One run. A check overrides the methods that tell of it."""

    repeats = 1
    """About how many a check makes from each start. They share its steps."""
    on_access: OnAccess | None = None
    stop: Exception | None = None
    results: Sequence[Value] = ()

    def __init__(self, subject: Subject, start: Start, *, is_followed: bool = True) -> None:
        self.subject, self.start = subject, start
        self.facts: Any = subject.facts
        self.is_followed = is_followed
        """Whether `activation` is known. Threads that take turns at a barrier put an end to it."""
        self.activation: Any = None
        self.running: list[Operation] = []
        """The ops that have begun and not ended."""
        self.path: list[tuple[Operation | Block, list[Value]]] = []
        self.invented: set[Operation] = set()
        self.world = repr(start.inputs)
        """Runs in one world invent the same values, whatever paths they take."""

    def go(self) -> None:
        __tracebackhide__ = True
        subject = self.subject
        self.interpreter = Interpreter(
            subject.models,
            max_steps=_MAX_STEPS // (self.repeats if self.start.inputs else 1),
            observer=self._observe,
            handler=subject.handler or (self._invent if subject.invents else None),
            on_access=self.on_access,
            handles_freezes=False,
        )
        try:
            self.arguments = [realised(self.interpreter, each) for each in self.start.inputs]
            self.results = self.interpreter.call(self.start.graph.op, self.arguments)
        except (Stopped, Ended) as stop:
            self.stop = stop
            if isinstance(stop, ReachedUnsupported) and stop.op is not None:
                place = f"{position_of(stop.op)}: cannot run '{op_name(stop.op)}'"
                text = f"{place}, so a run checks nothing after it: {stop.reason}"
                subject.obstacles[text] = None

    def entered(self) -> None:
        """`activation` has begun."""

    def jumped(self, jump: Jump) -> None:
        """`activation` has moved to another segment."""

    def arrived(self, place: Operation | Block, values: Sequence[Value]) -> None:
        """A block has its arguments, or an op its results."""

    def begins(self, op: Operation) -> None:
        """An op is about to run."""

    def part(self, place: Operation | Block) -> Any:
        """The facts of the running function, in its context if that is known."""
        return self.activation.facts if self.is_followed else self.facts.around(place)

    def fail(self, place: Operation | Block | SSAValue, fault: str) -> AssertionError:
        calls = str(self.activation) if self.is_followed and self.activation else ""
        where = f"in the run of {self.start}{calls and f', called from {calls}'}"
        return AssertionError(f"{position_of(place)}: {fault}\n{where}")

    def require_reachable(self, place: Operation | Block) -> None:
        __tracebackhide__ = True
        if not self.part(place).is_reachable(place):
            raise self.fail(place, "this ran, but is said to be unreachable")

    def keep_to(self, guide: Run | None, place: Operation | Block) -> None:
        """Note that the run is at `place`, and end it if that leaves the path of `guide`."""
        segment = self.activation.segment if self.is_followed else None
        steering: list[Value] = []
        # Two edges to one block are told apart by what steers the branch.
        if segment and segment.exit and segment.exit.op is place and segment.following is None:
            is_plain = len({edge.target for edge in segment.edges}) == len(segment.edges)
            steering = [] if is_plain else list(map(self.interpreter.value_of, _inputs(segment)))
        self.path.append((place, steering))
        if guide and guide.path[len(self.path) - 1 : len(self.path)] != self.path[-1:]:
            raise Ended

    def _invent(self, op: Operation, arguments: Sequence[Value]) -> Sequence[Value]:
        random = Random(f"{self.facts.node(op).step} {self.world}")
        made = [arbitrary(self.subject.models, result.type, random) for result in op.results]
        if any(each is None for each in made):
            raise Unsupported("an op with no meaning, for whose type no value can be made up")
        self.invented.add(op)
        return [realised(self.interpreter, each) for each in made]

    def _observe(self, place: Operation | Block, values: Sequence[Value]) -> None:
        __tracebackhide__ = True
        self.is_followed = self.is_followed and self._follow(place)
        self.arrived(place, values)
        if not self.is_followed:
            return
        following = place.first_op if isinstance(place, Block) else place.next_op
        if following is not None:
            self.running.append(following)
            self.begins(following)
        elif (model := self.subject.models.of(place)) and model.returns:  # pyright: ignore
            self.is_followed = self._move(self.activation.graph.exit)
            self.activation = self.activation.caller

    def _follow(self, place: Operation | Block) -> bool:
        graph = self.facts.calls.graph_of(place)
        if isinstance(place, Block) and place is graph.entry.block:
            call = self.running[-1] if self.running else None
            self.activation = Activation(self.facts, graph, self.activation, call)
            self.entered()
            return True
        if isinstance(place, Block):
            return self._move(graph.segment_of[id(place)])
        if not self.running or self.running.pop() is not place:
            return False
        node = graph.node_of[id(place)]
        ends_segment = node.segment.exit is node or is_dispatch(node.segment)
        after = node.segment.following if ends_segment and place.next_op else None
        return after is None or self._move(after)

    def _move(self, target: Segment) -> bool:
        route = self.subject.route(self.activation.segment, target)
        for jump in route or ():
            self.activation.segment = jump[0].target
            self.jumped(jump)
        return route is not None
