"""Blame for the facts of sparse analyses.

Each value blames the values that its fact came from, and one that blames none is a cause. A search
outwards from the causes gives every value its shortest chain. What it misses lies on a cycle that
feeds itself, and there the place where the cycle meets something else is the cause. A value is
taken once in each context, so a chain leaves a function by the call that matters.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from xdsl.ir import Operation, SSAValue

from ..analysis import Analysis
from ..call_strings import cases
from ..contexts import Context
from ..graph.flow import Node
from ..graph.pi_nodes import PiNode
from ..reopening import Reopened
from ..results import FunctionValues, ValueFacts
from .reason import Reason, cases_words, op_words, value_name

if TYPE_CHECKING:
    from .memory import Stores

Suspect: TypeAlias = "tuple[Causes, int]"
"""A value in a context."""


class Lead(NamedTuple):
    """A value that a chain may go on to."""

    suspect: Suspect
    words: str
    """What to say then."""
    by_way_of: tuple[Operation, str] | None = None
    """A link between the two, such as a store."""


class Blame(NamedTuple):
    cause: str
    """What to say if the chain ends here."""
    leads: Sequence[Lead] = ()
    meets_other_facts: bool = False


def fact_words(analysis: Analysis[Any], fact: Any) -> str:
    text = "never computed" if fact is None else analysis.show(fact)
    return "unknown" if text == "?" else text


class Causes(ABC):
    """Those in one context."""

    direction = 1

    def __init__(self, whole: ValueCauses, context: Context[FunctionValues[Any]]) -> None:
        self.whole, self.context, self.analysis = whole, context, whole.results.analysis
        self.part, self.graph = context.facts, context.facts.graph
        self.facts: Sequence[Any] = context.facts.facts

    @abstractmethod
    def blame(self, number: int) -> Blame: ...

    def by_hook(self, name: str) -> Blame:
        return Blame(f"the `{name}` method of '{self.analysis.name}' says so")

    def show(self, number: int) -> str:
        return fact_words(self.analysis, self.facts[number])

    def name(self, number: int) -> str:
        value, step = self.graph.values[number], self.graph.definers[number]
        if value is not None or step < 0:
            return "a value from outside" if value is None else value_name(value)
        found = self.graph.steps[step]
        if isinstance(found, Node):
            return self.name(self._unrefined[number])
        if found is self.graph.exit:
            return f"the result of {op_words(self.graph.op)}"
        return "the next value of the counter"

    @cached_property
    def _unrefined(self) -> dict[int, int]:
        """For the result of each pi node, the number of the value itself."""
        origins: dict[int, int] = {}
        for node in self.graph.steps:  # A definition's step comes before those that it dominates.
            if isinstance(node, PiNode):
                source = node.operands[0]
                origins.update(dict.fromkeys(node.results, origins.get(source, source)))
        return origins

    def place(self, number: int) -> Operation | SSAValue:
        return self.graph.values[number] or self.graph.op_at(max(self.graph.definers[number], 0))


class ValueCauses:
    def __init__(
        self,
        facts: ValueFacts[Any],
        kind: Callable[[ValueCauses, Context[Any]], Causes],
        count: int,
    ) -> None:
        """If more than one value will be asked about, all are explained at once."""
        self.results, self._wants_all = facts, count > 1
        self.within = {context: kind(self, context) for context in facts.all_contexts}
        self._reasons: dict[Suspect, Reason] = {}

    @cached_property
    def stores(self) -> Stores | None:
        from .memory import Stores

        companion = self.results.manager.companion(self.results.analysis)
        return companion and Stores(self, companion)

    @cached_property
    def reopened(self) -> Reopened:
        return Reopened(self.results)

    def explain(self, value: SSAValue) -> Reason:
        results, graph = self.results, self.results.calls.graph_of(value)
        number, joined = graph.value_numbers[id(value)], results[value]
        every = [self.within[x] for x in results.contexts(graph) if x.facts[value] is not None]
        if not every:
            return Reason(value, f"{value_name(value)} is without a fact")
        chosen = next((each for each in every if each.facts[number] == joined), every[0])
        if (chosen, number) not in self._reasons:
            everything = ((x, y) for x in self.within.values() for y in range(len(x.facts)))
            self._work_out(everything if self._wants_all else [(chosen, number)])
        reason = self._reasons[chosen, number]
        found = cases(results, graph, lambda part: fact_words(results.analysis, part[value]))
        if not found:
            return reason
        return Reason(
            value, f"{value_name(value)} depends on the call: {cases_words(found)}", reason
        )

    def _blames(self, keys: Iterable[Suspect]) -> dict[Suspect, Blame]:
        """Of these values and all that they lead to, in the order in which facts flow."""
        pending, found = deque(keys), dict[Suspect, Blame]()
        while pending:
            if (key := pending.popleft()) not in found:
                found[key] = key[0].blame(key[1])
                pending += (lead.suspect for lead in found[key].leads)
        ranks = {causes: rank for rank, causes in enumerate(self.within.values())}

        def order(key: Suspect) -> tuple[int, int, int]:
            causes, number = key
            return ranks[causes], causes.graph.definers[number] * causes.direction, number

        return {key: found[key] for key in sorted(found, key=order)}

    def _work_out(self, keys: Iterable[Suspect]) -> None:
        blames, reasons = self._blames(keys), dict[Suspect, Reason]()
        accusers: dict[Suspect, list[tuple[Suspect, Lead]]] = {}
        for accuser, blame in blames.items():
            for lead in blame.leads:
                accusers.setdefault(lead.suspect, []).append((accuser, lead))

        def add(key: Suspect, words: str, cause: Reason | None) -> None:
            causes, number = key
            text = f"{causes.name(number)} is {causes.show(number)}: {words}"
            reasons[key] = Reason(causes.place(number), text, cause)

        def spread(keys: Iterable[Suspect]) -> None:
            pending = deque(key for key in keys if key not in reasons)
            for key in pending:
                add(key, blames[key].cause, None)
            while pending:
                cause = reasons[suspect := pending.popleft()]
                for key, (_, words, link) in accusers.get(suspect, ()):
                    if key not in reasons:
                        add(key, words, Reason(*link, cause) if link else cause)
                        pending.append(key)

        spread(key for key, blame in blames.items() if not blame.leads)
        for key in (*(x for x, blame in blames.items() if blame.meets_other_facts), *blames):
            spread((key,))
        # Whoever asks about a second value will ask about more.
        self._reasons, self._wants_all = reasons, True
