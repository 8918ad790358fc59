"""What a call does to the memory that its caller knows.

A small callee is stepped through on the caller's own state, so that it sees which arguments
overlap, which way its flags send it, and what it loads. Of any other, the caller forgets what it
may write. Either way the caller learns what the callee's memory holds as it ends, which is true
whatever its arguments are.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, TypeGuard

from xdsl.ir import SSAValue

from ....dataflow.graph import CallSite, Edge, Node, Segment
from ....ir.models import Effect, Load
from ....ir.semantics import layout_of
from ...domains.constants import Constant
from .aliases import FunctionAliases
from .bindings import Binding
from .cells import Content, common, overwrite
from .locations import Location
from .objects import Kind
from .reading import held
from .side_effects import FunctionEffects, in_caller
from .state import EMPTY, Intersection, State, cells_of, forget, forget_shared, lookup, record

_MAX_STEPS, _MAX_FORKS = 500, 3
"""For one call, over all the ways through its callee. A fork is a branch left undecided."""
_MAX_LEARNT = 128
"""With more known locations at its end, a callee tells nothing of them."""


class Outcome(NamedTuple):
    state: State
    results: Sequence[Content | None]


def after_call(
    call: CallSite, caller: FunctionAliases, callee: FunctionEffects, state: State, returned: State
) -> State:
    """`returned` is the state in which the callee ends."""
    if outcome := stepped_through(call, caller, callee, state):
        state = outcome.state
    elif callee.written is None:
        state = forget_shared(state)
    else:
        for underlying in callee.written if state else ():
            state = forget(state, caller.places.anywhere(in_caller(underlying, call, caller)))
    outer = EMPTY
    for alias_class in map(int, (Kind.GLOBAL, Kind.ARGUMENT)):
        outer = outer.set(alias_class, returned.get(alias_class))
    entries = list(islice(cells_of(outer), _MAX_LEARNT + 1))
    if not 0 < len(entries) <= _MAX_LEARNT:
        return state
    binding = Binding(call, caller, callee.aliases)
    for location, content in sorted(entries, key=lambda x: (x[0].path.number, x[0].offsets)):
        target, stored = binding.location(location), binding.stored(content)
        if stored and _is_exact(target) and not lookup(state, target):
            state = record(state, target, stored)
    return state


def stepped_through(
    call: CallSite, caller: FunctionAliases, callee: FunctionEffects, state: State
) -> Outcome | None:
    """None if the callee is too large, or has a loop whose trips are not known."""
    if callee.size is None:
        return None
    last = caller.derived(_last_outcomes)
    if call not in last or last[call][0] is not callee or last[call][1] is not state:
        outcome = _Stepper().call(Binding(call, caller, callee.aliases), callee, state)
        last[call] = callee, state, outcome
    return last[call][2]


def _last_outcomes(_: FunctionAliases) -> dict[CallSite, tuple[object, State, Outcome | None]]:
    """The analysis and `forward-stores` ask the same."""
    return {}


def _is_exact(location: Location | bool) -> TypeGuard[Location]:
    return isinstance(location, Location) and not location.is_anywhere


class _Stepper:
    def __init__(self) -> None:
        self._steps, self._forks = _MAX_STEPS, _MAX_FORKS
        self._join = Intersection(common).join

    def call(self, binding: Binding, effects: FunctionEffects, state: State) -> Outcome | None:
        graph, found = effects.graph, None
        pending = [(graph.entry, state, binding.known)]
        while pending:
            segment, state, binding.known = pending.pop()
            self._steps -= 1 + len(segment.nodes)
            if self._steps < 0:
                return None
            # An op that steers may have effects of its own, as it begins and as it ends.
            if (before := segment.preceding) and before.exit and not before.call:
                state = _past(binding, before.exit, state)
            for node in segment.nodes:
                state = _step(binding, node, state)
            if call := segment.call:
                callee = effects.callees[call.number]
                inner = Binding(call, binding.callee, callee.aliases, binding)
                if (outcome := self.call(inner, callee, state)) is None:
                    return None
                binding.known.update(zip(call.node.op.results, outcome.results, strict=True))
                pending.append((segment.edges[0].target, outcome.state, binding.known))
                continue
            state = _past(binding, segment.exit, state) if segment.exit else state
            if (ways := _ways(binding, segment)) is None:
                return None
            self._forks -= len(ways[1:])
            if self._forks < 0:
                return None
            for edge, passed in ways:
                if edge.target is graph.exit:
                    found = self._either(found, Outcome(state, passed))
                else:
                    known = dict(binding.known) if len(ways) > 1 else binding.known
                    known.update(zip(edge.target.values, passed, strict=True))
                    pending.append((edge.target, state, known))
        return found

    def _either(self, a: Outcome | None, b: Outcome) -> Outcome:
        if a is None:
            return b
        results = [x and y and common(x, y) for x, y in zip(a.results, b.results, strict=True)]
        return Outcome(self._join(a.state, b.state), results)


def _past(binding: Binding, node: Node, state: State) -> State:
    """Past an op whose part in memory is not known exactly."""
    return forget_shared(state) if binding.callee.shared_effects(node) & Effect.WRITE else state


def _step(binding: Binding, node: Node, state: State) -> State:
    # They are computed if they are asked for, and what an earlier trip gave is out of date.
    for result in node.op.results:
        binding.known.pop(result, None)
    access, places = binding.callee.accesses.get(id(node.op)), binding.outermost.places
    if access is None:
        return _past(binding, node, state)
    if isinstance(access.action, Load):
        read = binding.is_in(state, access.reads[0]) and binding.location(access.reads[0])
        binding.known[node.op.results[0]] = held(places, state, read) if _is_exact(read) else None
    for location in access.writes:
        written = binding.location(location)
        if location is access.overwrites and _is_exact(written):
            value = access.stored
            stored = value and Content(value, None, None if written.type else value.type)
            state = overwrite(places, state, written, stored and binding.stored(stored))
        elif isinstance(written, Location):
            state = forget(state, written)
        elif written:
            state = forget_shared(state)
    return state


def _ways(binding: Binding, segment: Segment) -> list[tuple[Edge, list[Content | None]]] | None:
    """The edges that may be taken, each with what it forwards. None if a loop may go on."""
    callee, formula = binding.callee, segment.formula
    values: Sequence[SSAValue | None] = callee.graph.values
    edges, computed = [x for x in segment.edges if callee.open[x.number]], {}
    inputs = [(value := values[number]) and binding.bits(value) for number in segment.inputs]
    outputs = formula.fold(*inputs) if formula and None not in inputs else None
    if formula and outputs and None not in outputs:
        count = len(segment.edges)
        edges = [x for x, guard in zip(segment.edges, outputs, strict=False) if guard]
        facts = zip(outputs[count:], formula.outputs[count:], strict=True)
        contents = (Content(None, Constant(bits, layout_of(term.sort))) for bits, term in facts)
        computed = dict(zip(segment.computed, contents, strict=False))
    if len(edges) > 1 and segment in callee.graph.loops.innermost:
        return None

    def content(number: int) -> Content | None:
        return binding.content(value) if (value := values[number]) else computed.get(number)

    return [(edge, list(map(content, edge.values))) for edge in edges]
