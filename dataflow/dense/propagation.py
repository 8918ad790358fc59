"""The states of a dense analysis in one frame. The fact at a step is the state on its far side.

Settling each inner loop anew for every change to an outer one would cost the square of the depth,
and so would letting a change leave only one loop a round. So a change goes back to a loop's head,
and on out of the loop, but where it would enter code that this round has visited it waits for the
next, which comes when the outermost loop has been left.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from xdsl.ir import Operation

from ..fixpoint.frames import Row
from ..fixpoint.lattice import join_all
from ..fixpoint.worklist import Worklist
from ..graph.flow import CallSite, Edge, FlowGraph, Node, Segment
from ..propagation import Propagation
from .points import FunctionStates

if TYPE_CHECKING:
    from .run import DenseRun

CLOSED: Any = object()
"""What crosses an edge that no state takes, as things stand."""


class DensePropagation(Propagation):
    run: DenseRun

    def __init__(self, run: DenseRun, graph: FlowGraph, worklist: Worklist, member: int) -> None:
        super().__init__(run, graph, len(graph.steps), worklist, member)
        self._is_forward = run.direction > 0
        reached = run.reached[graph.plain]
        self._live, self._open = reached.live, reached.open
        if graph.second_halves:
            self._live = bytes(self._live).ljust(len(graph.segments), b"\1")
            self._open = bytes(self._open).ljust(graph.edge_count, b"\1")
        self._taken = bytearray(graph.edge_count)
        self._arrivals: dict[Segment, list[Any]] = {}
        """The states that have reached each segment since its last visit."""
        self._heads: set[Segment] = set()
        """Those that one of them reached round a cycle."""
        self._seeds: dict[Segment, Any] = {}
        self._rounds: dict[Segment, int] = {}
        self._stalled: dict[int | Edge, None] = {}
        """The steps and edges whose transfer functions last gave None."""
        self._asked: set[int] = set()
        self._cyclic: set[int] = set()
        """The calls, by number, that close a cycle."""

    def _is_open(self, edge: Edge) -> object:
        # The edge over a call is open even if the callee never returns.
        return self._open[edge.number] and self._live[edge.target.number]

    def _onward(self, segment: Segment) -> list[tuple[Edge, Segment]]:
        if self._is_forward:
            return [(x, x.target) for x in segment.edges if self._is_open(x) or segment.call]
        return [(edge, edge.source) for edge in segment.incoming if self._is_open(edge)]

    def _first(self, segment: Segment) -> int:
        return segment.start if self._is_forward else segment.end

    def _last(self, segment: Segment) -> int:
        return segment.end if self._is_forward else segment.start

    def start(self) -> None:
        run, graph = self.run, self.graph
        if self._is_forward:
            self._seeds = dict.fromkeys(graph.unordered, run.unknown(None))
        else:
            # A loop that never ends is not reached from any exit, yet has states.
            least = run.unknown(None) if run.lattice.bottom is None else run.lattice.bottom
            for end in graph.ends(self._is_open):
                if end is not graph.exit and self._live[end.number]:
                    is_loop = any(map(self._is_open, end.edges))
                    self._seeds[end] = least if is_loop else run.boundary(graph)
        if not run.follows_calls:
            self._seeds[graph.entry if self._is_forward else graph.exit] = run.boundary(graph)
        for segment in self._seeds:
            if self._live[segment.number]:
                self.wake(self._first(segment))

    def from_outside(self) -> Row:
        return (self.run.boundary(self.graph),) if self.run.follows_calls else ()

    def enter(self, row: Row, is_head: bool) -> None:
        segment = self.graph.entry if self._is_forward else self.graph.exit
        if row and self._live[segment.number]:
            self._send(segment, row[0], is_head)

    def resume(self, call: CallSite, row: Row, is_head: bool) -> None:
        segment = call.node.segment
        self._cyclic.update([call.number] if is_head else ())
        is_near = self._is_forward or not self._is_open(segment.edges[0])
        self.wake(segment.end if is_near else segment.edges[0].target.start)

    def summary(self, call: Node) -> Any:
        site = call.segment.call
        if site is None or site.node is not call:
            return self.run.unknown(None)
        if not self.run.follows_calls and site.number not in self._asked:
            self._asked.add(site.number)
            self.outbox[site.number] = ()
        return self.returned.get(site.number, (None,))[0]

    def output(self) -> Row | None:
        state = self.facts[self._last(self.graph.exit if self._is_forward else self.graph.entry)]
        return None if state is None else (state,)

    def dependents(self, number: int) -> Sequence[int]:
        return ()

    def _send(self, segment: Segment, state: Any, is_head: bool, *, may_wait: bool = False) -> None:
        self._arrivals.setdefault(segment, []).append(state)
        if is_head:
            self._heads.add(segment)
        worklist = self.worklist
        if may_wait and worklist.members == 1 and self._rounds.get(segment) == worklist.round:
            worklist.postpone(self._first(segment))
        else:
            self.wake(self._first(segment))

    def visit(self, step: int) -> None:
        self.step, self.run.node, facts = step, None, self.facts
        direction, segment = self.worklist.direction, self.graph.segment_at(step)
        last, steps = self._last(segment), self.graph.steps
        if step == self._first(segment):
            if not self._gather(segment):
                return
        elif facts[step - direction] is None or not self._advance(steps[step], step == last):
            return
        while step != last:
            self.step = step = step + direction
            if self.worklist.members > 1:
                self.wake(step)
                return
            if not self._advance(steps[step], step == last):
                return
        self._leave(segment)

    def _seed(self, segment: Segment) -> Any:
        state, node = self._seeds.get(segment), segment.exit
        if state is None or self._is_forward or node is None:
            return state
        if any(map(self._is_open, segment.edges)):
            return state
        # A call that never returns, or a branch that leads nowhere, still reads its operands.
        found = self.run.cross(state, segment.edges[0]) if segment.call else None
        if found is None or found is CLOSED:
            found = (
                None if segment.call and self.run.follows_calls else self.run.transfer(node, state)
            )
        if found is None:
            self._stalled[segment.end] = None
        return found

    def _gather(self, segment: Segment) -> bool:
        """Join what has reached a segment, and say whether its state grew."""
        number, states = self._first(segment), self._arrivals.pop(segment, [])
        is_head, old = segment in self._heads, self.facts[number]
        self._heads.discard(segment)
        self._rounds[segment] = self.worklist.round
        if segment in self._seeds and (seed := self._seed(segment)) is not None:
            states.append(seed)
        if states:
            is_cyclic = segment.call is not None and segment.call.number in self._cyclic
            self.merge(number, join_all(self.join, states), is_head or is_cyclic)
        return self.facts[number] is not old

    def _advance(self, found: Node | Segment, is_last: bool) -> bool:
        """Take the state over the step being visited, and say whether to go on."""
        step, facts = self.step, self.facts
        state = facts[step - self.worklist.direction]
        if isinstance(found, Node):
            state = self.run.transfer(found, state)
        if state is None:
            self._stalled[step] = None
            return False
        if state is facts[step]:
            return is_last
        facts[step] = state
        if step in self.readers:
            self.notify(step)
        return True

    def _leave(self, segment: Segment) -> None:
        state, direction = self.facts[self.step], self.worklist.direction
        for edge, neighbour in self._onward(segment):
            crossed = self.run.cross(state, edge)
            if crossed is None:
                self._stalled[edge] = None
            elif crossed is not CLOSED and self._live[neighbour.number]:
                self._taken[edge.number] = True
                call = edge.source.call
                is_back = (neighbour.start - segment.start) * direction <= 0
                is_head = is_back or (call is not None and call.number in self._cyclic)
                self._send(neighbour, crossed, is_head, may_wait=not is_back)

    @property
    def is_waiting(self) -> bool:
        return bool(self._stalled)

    def settle(self) -> None:
        stalled, self._stalled, unknown = self._stalled, {}, self.run.unknown(None)
        for place in stalled:
            if isinstance(place, Edge):
                segment = place.target if self._is_forward else place.source
                call = place.source.call
                if call and self.run.follows_calls and not self._taken[place.number]:
                    self.outbox[call.number] = (unknown,)
                if not self._taken[place.number] and self._live[segment.number]:
                    self._taken[place.number], self._seeds[segment] = True, unknown
                    self.wake(self._first(segment))
            elif self.facts[place] is None:
                self.merge(place, unknown)
                self.wake(place + self.worklist.direction)

    def transfer(self, node: Node, inputs: list[Any]) -> list[Any]:
        return [self.run.transfer(node, inputs[0])]

    def recompute(self) -> bool:
        shrank, graph, direction = False, self.graph, self.worklist.direction
        for segment in graph.segments[::direction]:
            first = self._first(segment)
            if self.facts[first] is None:
                continue
            sources = self._sources(segment)
            if sources and None not in sources:
                shrank |= self.shrink(first, join_all(self.join, sources))
            for step in range(first + direction, self._last(segment) + direction, direction):
                self.step = step
                found, state = graph.steps[self.step], self.facts[self.step - direction]
                if isinstance(found, Node) and state is not None:
                    state = self.run.transfer(found, state)
                self.shrink(self.step, state)
        return shrank

    def _sources(self, segment: Segment) -> list[Any]:
        """All that reaches a segment, worked out again."""
        graph = self.graph
        found = [self._seed(segment)] if segment in self._seeds else []
        if segment is (graph.entry if self._is_forward else graph.exit):
            found += [*(self.entered or ()), *(self.from_outside() if self.is_root else ())]
        for edge in segment.incoming if self._is_forward else segment.edges:
            if self._taken[edge.number]:
                self.step = self._last(edge.source if self._is_forward else edge.target)
                found.append(self.run.cross(self.facts[self.step], edge))
        return [state for state in found if state is not CLOSED]

    @property
    def culprit(self) -> Operation:
        return self.run.node.op if self.run.node else super().culprit

    def subject(self, number: int) -> tuple[str, Operation]:
        return "the state", self.graph.op_at(number)

    def solution(self) -> FunctionStates[Any]:
        graph, live, is_open = self.graph, self._live, self._open
        if self._is_forward and (self.run.assume or self.run.follows_calls):
            reached = {x.number for x in graph.segments if self.facts[x.start] is not None}
            live = bytes(number in reached for number in range(len(live)))
            is_open = self._taken
        found = FunctionStates(graph, live, is_open, self.facts)
        return found.going(self.worklist.direction, self.join)
