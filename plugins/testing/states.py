"""Dense analyses against runs: the states must cover each real path, and hold along it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from typing import Any

from xdsl.ir import Operation

from ...dataflow import TOP
from ...dataflow.dense.propagation import CLOSED
from ...dataflow.explanation.reason import line_words, op_words
from ...dataflow.graph import Segment
from ...dataflow.reopening import Reopened
from ...ir.adapter.nodes import Nested, run_nested
from .moments import History, Moment, Recording
from .runs import Activation, Jump, Start, Subject

_ALWAYS_CHECKED = 4
"""A point is checked at its first visits in a run, and then ever more seldom."""
_MAX_STATE = 400


class StateCheck:
    def __init__(self, subject: Subject) -> None:
        self.subject, self.reopened = subject, Reopened(subject.facts)
        self.run, self.count = self.reopened.run, 0

    def check(self, start: Start) -> None:
        __tracebackhide__ = True
        whole = Recording(self.subject, start)
        whole.go()
        if self.subject.analysis.overrides("holds"):
            _Holding(self, whole).go()
        replay = _Replay(self, whole)
        for history in whole.histories.values():
            if not history.activation.site:
                run_nested(replay.function(history, None))

    def show(self, state: Any) -> str:
        text = "missing" if state is None else self.subject.analysis.show(state)
        return text if len(text) <= _MAX_STATE else f"{text[:_MAX_STATE]}..."


class _Holding(Recording):
    """The run once more, now that its future is known."""

    def __init__(self, check: StateCheck, whole: Recording) -> None:
        super().__init__(check.subject, whole.start)
        self.check, self.whole = check, whole
        self._known = iter(whole.histories.values())
        self._own: dict[Activation, tuple[History, History]] = {}
        """Its history in `whole`, and that of the one in which its state was the boundary."""
        self._visits = Counter[tuple[int, int]]()

    def entered(self) -> None:
        super().entered()
        activation, own = self.activation, next(self._known)
        is_entered = activation.site and self.check.run.follows_calls
        self._own[activation] = own, self._own[activation.caller][1] if is_entered else own

    def begins(self, op: Operation) -> None:
        __tracebackhide__ = True
        part, (own, origin) = self.activation.facts, self._own[self.activation]
        self._visits[id(op), id(part)] += 1
        visits = self._visits[id(op), id(part)]
        is_due = visits <= _ALWAYS_CHECKED or not visits & (visits - 1)
        if is_due and (origin.end or self.check.run.direction > 0) and not self._is_midway():
            self.is_deaf = True
            self._confirm(op, part.before(op), Moment(self, self.whole, own, origin))
            self.is_deaf = False
        super().begins(op)

    def _confirm(self, op: Operation, state: Any, moment: Moment) -> None:
        __tracebackhide__ = True
        analysis: Any = self.subject.analysis
        if state is None or not (state is TOP or analysis.holds(state, moment)):
            said = f"the state of '{analysis.name}' is {self.check.show(state)}"
            raise self.fail(op, f"before {op_words(op)}, {said}, which does not hold")
        self.check.count += 1

    def _is_midway(self) -> bool:
        """Within the region of an op that touches memory, some of that is past and some not."""
        around = self._open[: len(self.running) - 1]
        return any(
            self.whole.steps[x.time].reads or self.whole.steps[x.time].writes for x in around
        )


class _Replay:
    """Applies the transfer functions and hooks along one path, with nothing joined."""

    def __init__(self, check: StateCheck, whole: Recording) -> None:
        self.check, self.run, self.whole = check, check.run, whole
        self.is_forward = check.run.direction > 0
        self.state: Any = None
        """That in which the last function was left."""

    def function(self, history: History, state: Any) -> Nested:
        __tracebackhide__ = True
        activation, graph = history.activation, history.activation.graph
        jumps = history.jumps
        if history.end is None and history.callee:
            jumps = [*jumps, (activation.segment.edges, history.callee)]
        if history.end is None and not self.is_forward:
            # Nothing is known of its end, but its callees may be whole.
            yield from (self.function(callee, None) for _, callee in jumps if callee)
            self.state = None
            return
        self.resume(activation)
        if state is None and not (activation.site and self.run.follows_calls):
            state = self.run.boundary(graph)
        state = self.segment(activation, graph.entry if self.is_forward else graph.exit, state)
        for jump, callee in jumps[:: self.run.direction]:
            edge = jump[0]
            if callee is not None and state is not None:
                yield self.function(callee, self.passed(activation, jump, state))
                if callee.end is None:
                    break
                self.resume(activation).returned[callee.activation.site.number] = (self.state,)  # pyright: ignore
            crossed = None if state is None else self.cross(activation, jump, state)
            state = self.segment(
                activation, edge.target if self.is_forward else edge.source, crossed
            )
        self.state = state

    def resume(self, activation: Activation) -> Any:
        reopened, context = self.check.reopened, activation.context
        return reopened.within(context) if context else reopened.at(activation.facts)

    def passed(self, activation: Activation, jump: Jump, state: Any) -> Any:
        frame, call = self.resume(activation), jump[0].source.call
        assert call is not None
        frame.returned, frame.outbox = {}, {}
        self.run.cross(state, jump[0])
        return next(iter(frame.outbox.get(call.number, ())), None)

    def cross(self, activation: Activation, jump: Jump, state: Any) -> Any:
        __tracebackhide__ = True
        source = jump[0].source
        if source.call and self.state is None:
            return None
        reached = self.check.subject.constants.of(activation.graph)
        crossed = [self.run.cross(state, edge) for edge in jump if reached.open[edge.number]]
        states = [each for each in crossed if each is not CLOSED]
        if not states:
            op = activation.graph.op_at(source.end)
            raise self.fail(
                activation, op, f"{op_words(op)} went a way that is said not to be taken"
            )
        return None if any(each is None for each in states) else reduce(self.run.join, states)

    def segment(self, activation: Activation, segment: Segment, state: Any) -> Any:
        """Where a transfer function gives nothing, the path goes on from the solved state."""
        __tracebackhide__ = True
        for op, node, step in self.points(activation.facts, segment):
            solved = activation.facts.facts[step]
            if state is not None and node is not None:
                state = self.run.transfer(node, state)
            self.check.count += 1
            if state is None:
                state = solved
            elif solved is None or self.run.operations.grow(solved, state) is not solved:
                side = "after" if self.is_forward else "before"
                place = f"{side} {op_words(op)}" if node else f"on the way to {line_words(op)}"
                name, show = self.check.subject.analysis.name, self.check.show
                fault = f"{place}, this path gives {show(state)}, but the state of '{name}' is"
                raise self.fail(activation, op, f"{fault} {show(solved)}, which does not cover it")
        return state

    def points(self, part: Any, segment: Segment) -> Iterator[tuple[Operation, Any, int]]:
        """Its first step and its nodes, with their steps in the graph on which it was solved."""
        own = part.derived(_segments)[segment.number]
        first = own.start if self.is_forward else own.end
        nodes = segment.nodes[:: self.run.direction]
        yield nodes[0].op if nodes else segment.graph.op_at(segment.end), None, first
        yield from ((node.op, node, part.node(node.op).step) for node in nodes)

    def fail(self, activation: Activation, op: Operation, fault: str) -> AssertionError:
        self.whole.activation, self.whole.is_followed = activation, True
        return self.whole.fail(op, fault)


def _segments(part: Any) -> dict[int, Segment]:
    return {segment.number: segment for segment in part.graph.segments}
