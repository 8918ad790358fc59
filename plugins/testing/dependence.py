"""Dependence analyses against pairs of runs that differ only in the inputs that they mark.

The runs are lined up by execution indices (Xin, Sumner and Zhang, 2008): two values are compared
if the same calls lead to them, on the same trips of the loops around.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from random import Random
from typing import Any

from xdsl.ir import Block, Operation, SSAValue

from ...dataflow import TOP, SparseBackward, SparseForward
from ...dataflow.analysis import AnalysisRef
from ...dataflow.explanation.reason import listed, value_name
from ...dataflow.graph import Segment
from ...dataflow.reopening import Reopened
from ...ir.interpreter import Handler, Pointer, Value
from ...ir.text import position_of
from ..host.api import Program
from ..host.registry import Registry
from .demands import DemandCheck
from .inputs import differ, other_bits, shown, with_lanes
from .programs import solved
from .runs import Activation, Ended, Jump, Run, Start, Subject

_VARIATIONS = 3
"""Of each start: first of all the marked inputs, and then of one."""


def check_dependence(
    analysis: AnalysisRef,
    *programs: Program,
    independent: Callable[[Any], bool] | None = None,
    only: Callable[[SSAValue], bool] | None = None,
    runs: int = 12,
    handler: Handler | None = None,
    registry: Registry | None = None,
) -> int:
    """Vary the inputs that an analysis marks, and assert that what it calls independent stays.

    A value is independent of an input if its fact does not cover the input's, or else if
    `independent` says so of its fact. Values for which `only` is false are kept the same in both
    runs. For a backward analysis, the values that get the bottom are varied, and the outputs that
    it marks must stay. Gives the number of values that were compared.
    """
    __tracebackhide__ = True
    checked = 0
    for facts in solved(analysis, programs, registry):
        subject = Subject(facts, handler, invents=True)
        if isinstance(facts.analysis, SparseBackward):
            check = DemandCheck(subject, data_only=True, only=only)
        else:
            assert isinstance(facts.analysis, SparseForward), "a dependence analysis is sparse"
            check = _DependenceCheck(subject, independent, only)
        for start in subject.starts(runs):
            check.check(start)
        checked += check.count
        subject.warn()
    assert checked, "no run had both a marked input and an independent value: nothing was checked"
    return checked


class _DependenceCheck:
    def __init__(
        self,
        subject: Subject,
        independent: Callable[[Any], bool] | None,
        only: Callable[[SSAValue], bool] | None,
    ) -> None:
        self.subject, self.only, self.count = subject, only, 0
        self._independent, self._operations = independent, Reopened(subject.facts).run.operations
        self.is_implicit = subject.analysis.overrides("implicit")
        self.indices: dict[Hashable, int] = {}

    def index(self, *parts: Hashable) -> int:
        return self.indices.setdefault(parts, len(self.indices))

    def is_marked(self, fact: Any) -> bool:
        if self._independent:
            return fact is TOP or not self._independent(fact)
        return fact != self.subject.analysis.lattice.bottom

    def depends(self, fact: Any, mark: Any) -> bool:
        """Whether a value with `fact` may depend on an input with `mark`."""
        if self._independent:
            return self.is_marked(fact)
        return self._operations.grow(fact, mark) is fact

    def check(self, start: Start) -> None:
        __tracebackhide__ = True
        self.indices.clear()
        first, random = _FirstRun(self, start), self.subject.random
        first.go()
        for variation in range(_VARIATIONS) if first.sources else ():
            chosen, mark = random.choice(list(first.sources.items()))
            alike = [value for value, fact in first.sources.items() if self.depends(fact, mark)]
            _SecondRun(first, {chosen} if variation else set(alike), mark).go()


class _IndexedRun(Run):
    repeats = 1 + _VARIATIONS

    def __init__(self, check: _DependenceCheck, start: Start) -> None:
        super().__init__(check.subject, start)
        self.check = check
        self._scopes: dict[Activation, list[tuple[Segment | None, int]]] = {}
        """The call, and each loop that it is in, with the index of the trip."""

    @property
    def index(self) -> int:
        return self._scopes[self.activation][-1][1]

    def entered(self) -> None:
        caller = self.activation.caller
        outer = self._scopes[caller][-1][1] if caller else None
        self._scopes[self.activation] = [(None, self.check.index(outer, self.activation.call))]

    def jumped(self, jump: Jump) -> None:
        target, scopes = jump[0].target, self._scopes[self.activation]
        around = [None, *list(self.activation.graph.loops.around(target))[::-1]]
        kept = sum(1 for (x, _), y in zip(scopes, around, strict=False) if x is y)
        del scopes[kept:]
        if scopes[-1][0] is target:
            scopes[-1] = target, self.check.index(scopes[-1][1], "next")
        for header in around[kept:]:
            scopes.append((header, self.check.index(scopes[-1][1], header)))

    def arrived(self, place: Operation | Block, values: Sequence[Value]) -> None:
        __tracebackhide__ = True
        if not self.is_followed:
            raise Ended
        self.reached(place)
        defined = place.args if isinstance(place, Block) else place.results
        for value, held in zip(defined, values, strict=False):
            if (fact := self.activation.facts[value]) is not None:
                self.defined(value, held, fact)

    def is_given(self, value: SSAValue) -> bool:
        """Whether the analysis takes its fact on trust, and does not work it out."""
        part = self.activation.facts
        return value.owner in self.invented or part.graph.value_numbers[id(value)] in part.refined

    def reached(self, place: Operation | Block) -> None: ...

    def defined(self, value: SSAValue, held: Value, fact: Any) -> None: ...


class _FirstRun(_IndexedRun):
    def __init__(self, check: _DependenceCheck, start: Start) -> None:
        super().__init__(check, start)
        self.held: dict[tuple[int, SSAValue], Value] = {}
        self.sources: dict[SSAValue, Any] = {}
        """The marked inputs, with their facts."""

    def reached(self, place: Operation | Block) -> None:
        __tracebackhide__ = True
        self.require_reachable(place)
        self.keep_to(None, place)

    def defined(self, value: SSAValue, held: Value, fact: Any) -> None:
        self.held[self.index, value] = held
        is_argument = len(self.path) == 1
        if self.check.is_marked(fact) and (is_argument or self.is_given(value)):
            # What is known of branches and addresses rests on the constants.
            is_free = is_argument or self.subject.constants[value] is TOP
            is_ours = isinstance(held, Pointer) or not self.check.only or self.check.only(value)
            if is_free and is_ours:
                self.sources.setdefault(value, fact)


class _SecondRun(_IndexedRun):
    def __init__(self, first: _FirstRun, varied: set[SSAValue], mark: Any) -> None:
        graph, inputs = first.start
        self.random = Random(first.subject.random.random())
        self.models, self.first, self.varied, self.mark = graph.models, first, varied, mark
        pairs = zip(graph.entry.values, inputs, strict=True)
        other = [self.vary(value, given) if value in varied else given for value, given in pairs]
        super().__init__(first.check, Start(graph, other))
        self.world = first.world
        self._changes: dict[SSAValue, str] = {}

    def vary(self, value: SSAValue, held: Any) -> Any:
        return with_lanes(self.models, held, value.type, partial(other_bits, random=self.random))

    def reached(self, place: Operation | Block) -> None:
        self.keep_to(None if self.check.is_implicit else self.first, place)

    def defined(self, value: SSAValue, held: Value, fact: Any) -> None:
        __tracebackhide__ = True
        check, former = self.check, self.first.held.get((self.index, value))
        depends = check.depends(fact, self.mark)
        if value in self.varied and depends:
            if len(self.path) > 1 and differ(held, other := self.vary(value, held)):
                self.interpreter.assign(value, other)
                texts = (shown(self.models, each, value.type) for each in (other, held))
                self._changes.setdefault(value, f"{value_name(value)} = {' for '.join(texts)}")
        elif former is None or isinstance(held, Pointer):
            return
        elif (check.only and not check.only(value)) or (self.is_given(value) and not depends):
            self.interpreter.assign(value, former)
        elif not depends:
            check.count += 1
            if differ(former, held):
                raise self._disagreement(value, fact, former, held)

    def _disagreement(self, value: SSAValue, fact: Any, former: Value, held: Value) -> Exception:
        analysis, calls = self.subject.analysis, str(self.activation)
        said = f"'{analysis.name}' gives {value_name(value)} the fact {analysis.show(fact)}"
        changes = f", with {listed(list(self._changes.values()))}" if self._changes else ""
        return AssertionError(
            f"{position_of(value)}: {said}{calls and f' when called from {calls}'}, but it was\n"
            f"  {shown(self.models, former, value.type)} in {self.first.start}, and\n"
            f"  {shown(self.models, held, value.type)} in {self.start}{changes}"
        )
