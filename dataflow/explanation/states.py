"""Follows the part of a dense state that concerns a value back to where it last changed.

It goes into a callee that made the change, and out to the caller whose state came in. No two
values can share a search, so each gives up after a number of ops and edges.
"""

from __future__ import annotations

from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from xdsl.ir import OpResult, SSAValue

from ..call_strings import cases
from ..contexts import Context
from ..dense.points import PointFacts
from ..dense.propagation import CLOSED
from ..graph.flow import CallSite, Edge, FlowGraph, Segment
from ..graph.guards import Guard, guards_in
from ..reopening import Reopened
from .places import segment_defining
from .reason import Reason, cases_words, line_words, listed, op_words, value_name

_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


class _Point(NamedTuple):
    context: Context[Any]
    segment: Segment
    at: int
    """How many of its nodes come before."""
    value: SSAValue
    is_within_call: bool = False
    """The search came in by a call, so the callers are not its affair."""


class _Link(NamedTuple):
    reason: Reason
    onward: _Point | None = None


class StateCauses:
    def __init__(self, facts: PointFacts[Any], max_steps: int) -> None:
        self._facts, self._max_steps, self._left = facts, max_steps, 0
        self._analysis: Any = facts.analysis
        self._ways_in, self._guards = cache(_ways_in), cache(guards_in)
        self._words: dict[tuple[int, int], tuple[str, Any]] = {}

    @cached_property
    def _reopened(self) -> Reopened:
        return Reopened(self._facts)

    def _about(self, state: Any, value: SSAValue) -> str:
        if state is None or state is CLOSED:
            return "no state"
        key = id(state), id(value)
        if key not in self._words:  # Most ops pass on the very state that they get.
            self._words[key] = self._analysis.about(state, value), state
        return self._words[key][0]

    def explain(self, value: SSAValue) -> Reason:
        self._words, self._left = {}, self._max_steps
        joined = self._facts.around(value)
        graph, segment, at = joined.graph, segment_defining(joined.graph, value), 0
        if isinstance(value, OpResult) and (node := joined.node(value.op)).segment is segment:
            at = node.step - segment.start - (joined.direction > 0)

        def said(part: Any) -> str:
            return self._about(part.at(segment.start + at), value)

        chain = [Reason(value, f"at {value_name(value)}, {said(joined)}")]
        if found := cases(self._facts, graph, said):
            chain.append(Reason(value, f"it depends on the call: {cases_words(found)}"))
        contexts = [x for x in self._facts.contexts(graph) if x.facts.live[segment.number]]
        contexts.sort(key=lambda context: said(context.facts) != said(joined))
        point = _Point(contexts[0], segment, at, value) if contexts else None
        seen: set[_Point] = set()
        while point is not None and point not in seen and (link := self._search(point)):
            seen.add(point)
            chain.append(link.reason)
            point = link.onward
        for reason, cause in pairwise(chain):
            reason.cause = cause
        return chain[0]

    def _search(self, start: _Point) -> _Link | None:
        """The op or the edge that changes what is said, or else a join or the function's end."""
        context, segment, at, value, _ = start
        facts, about = context.facts, self._about
        is_forward, said = facts.direction > 0, about(facts.at(segment.start + at), value)
        pending, seen = [(segment, at)], {segment.number}
        meeting: _Link | None = None
        end: Segment | None = None
        while pending and self._left >= 0:
            segment, at = pending.pop()
            edges = self._ways_in(facts, segment)
            count = segment.end - segment.start
            upstream = range(at - 1, -1, -1) if is_forward else range(at + 1, count)
            for index in upstream[: self._left]:
                if (other := about(facts.at(segment.start + index), value)) != said:
                    op = segment.nodes[index if is_forward else index - 1].op
                    side = "before" if is_forward else "after"
                    return _Link(Reason(op, f"{op_words(op)} makes it so; {side} it, {other}"))
            self._left -= len(upstream)
            for edge, neighbour in edges[: max(self._left, 0)]:
                state = facts.at(neighbour.end - 1 if is_forward else neighbour.start)
                if (other := about(state, value)) == said:
                    if neighbour.number not in seen:
                        seen.add(neighbour.number)
                        pending.append((neighbour, len(neighbour.nodes) if is_forward else 0))
                elif edge.source.call:
                    return self._at_call(start, edge.source.call, state)
                elif len(edges) == 1 or about(self._cross(context, state, edge), value) == said:
                    return _Link(self._at_edge(start, edge, state))
                else:
                    op = facts.graph.op_at(edge.source.end)
                    text = f"paths meet, and on the one through {line_words(op)}, {other}"
                    meeting = _Link(Reason(op, text))
            self._left -= len(edges)
            if not edges and self._left >= 0 and facts.graph.is_function:
                end = end if end is facts.graph.exit else segment
        if end is not None and not start.is_within_call:
            words = f"it is so when the function {'starts' if is_forward else 'ends'}"
            link = self._from_callers(start, end, said) or meeting
            return link or _Link(Reason(facts.graph.op, words))
        if meeting is None and self._left < 0:
            words = f"no change is within the {self._max_steps:,} steps searched"
            return _Link(Reason(value, words))
        return meeting

    def _cross(self, context: Context[Any], state: Any, edge: Edge) -> Any:
        """With nothing known yet of any callee."""
        frame = self._reopened.within(context)
        frame.returned, frame.outbox = {}, {}
        return None if state is None else self._reopened.run.cross(state, edge)

    def _at_edge(self, point: _Point, edge: Edge, state: Any) -> Reason:
        graph, assume = edge.source.graph, self._reopened.run.assume
        op, other = graph.op_at(edge.source.end), self._about(state, point.value)
        self._reopened.within(point.context)
        guards = (
            self._guards(graph.plain).get(edge.number, ()) if assume and state is not None else ()
        )
        for guard in () if self._reopened.run.is_hidden(state) else guards:
            if self._about(assume(edge.source.exit, state, guard), point.value) != other:
                since = f"{op_words(op)} goes this way only if {_guard_words(guard)}"
                return Reason(op, f"{since}, which makes it so; on its other side, {other}")
        return Reason(op, f"{op_words(op)} makes it so; on its other side, {other}")

    def _at_call(self, point: _Point, call: CallSite, state: Any) -> _Link:
        context, op, is_forward = point.context, call.node.op, point.context.facts.direction > 0
        other, side = self._about(state, point.value), "before" if is_forward else "after"
        text = f"the call of {op_words(call.callee)} makes it so; {side} it, {other}"
        crossed = self._cross(context, state, call.node.segment.edges[0])
        callee = context.callees.get(call.number)
        if callee is None or not (crossed is None or crossed is CLOSED):
            return _Link(Reason(op, text))
        graph = callee.facts.graph
        value = next((y for x, y in _passed(call, graph) if x is point.value), point.value)
        end = graph.exit if is_forward else graph.entry
        return _Link(Reason(op, text), _Point(callee, end, 0, value, is_within_call=True))

    def _from_callers(self, point: _Point, end: Segment, said: str) -> _Link | None:
        """None if no caller's state comes in, or the boundary accounts for it."""
        context, value, run = point.context, point.value, self._reopened.run
        graph, is_forward = context.facts.graph, run.direction > 0
        if not run.follows_calls or end is not (graph.entry if is_forward else graph.exit):
            return None
        self._reopened.within(context)
        if context.has_unknown_callers and self._about(run.boundary(graph), value) == said:
            return None
        others: list[str] = []
        for caller, plain in context.callers[: max(self._left, 1)]:
            self._left -= 1
            call = caller.facts.graph.calls[plain.number]
            edge, op = call.node.segment.edges[0], call.node.op
            segment, at = (edge.source, len(edge.source.nodes)) if is_forward else (edge.target, 0)
            self._cross(caller, caller.facts.at(segment.start + at), edge)
            passed = self._about(next(iter(run.frame.outbox.get(call.number, ())), None), value)
            if passed == said:
                outer = next((x for x, y in _passed(call, graph) if y is value), value)
                there = self._about(caller.facts.at(segment.start + at), outer)
                reason = Reason(
                    op, f"it comes in by this call of {op_words(graph.op)}, where {there}"
                )
                return _Link(reason, _Point(caller, segment, at, outer))
            others.append(f"from {line_words(op)} {passed}")
        return _Link(Reason(graph.op, f"calls meet: {listed(others)}")) if others else None


def _ways_in(part: Any, segment: Segment) -> list[tuple[Edge, Segment]]:
    """The open edges by which states reach a segment, each with the one at its other end."""
    edges = segment.incoming if part.direction > 0 else segment.edges
    usable = [edge for edge in edges if part.open[edge.number] and part.live[edge.target.number]]
    return [(edge, edge.source if part.direction > 0 else edge.target) for edge in usable]


def _passed(call: CallSite, callee: FlowGraph) -> list[tuple[SSAValue, SSAValue]]:
    """Values of the caller, each with what the callee calls it."""
    origins = call.node.segment.graph.origins
    pairs = list(zip(map(origins.__getitem__, call.arguments), callee.entry.values, strict=True))
    for edge in callee.exit.incoming:
        pairs += zip(
            call.node.op.results, map(callee.origins.__getitem__, edge.values), strict=False
        )  # pyright: ignore
    return [(ours, theirs) for ours, theirs in pairs if ours and theirs]


def _guard_words(guard: Guard) -> str:
    predicate, x, y, sort, _ = guard
    if isinstance(y, int) and sort.width == 1 and predicate == "eq":
        return f"{value_name(x)} is {'true' if y else 'false'}"
    is_unsigned = predicate.startswith("u")
    other = (y if is_unsigned else sort.signed(y)) if isinstance(y, int) else value_name(y)
    return f"{value_name(x)} {_RELATIONS[predicate[-2:]]} {other}{' unsigned' * is_unsigned}"
