"""Applying a sparse forward analysis's transfer functions to the steps of an index space."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

from ...ir.algebra import Sort, Term, variable
from ...ir.semantics import Formula
from ...ir.spaces.dependence import dependence_of, dynamic_extents, inner_inputs
from ...ir.spaces.elements import Summary, buffers_of, summarize, variables_of
from ...ir.spaces.steps import WHOLE, Dimension, Kind, Space
from ..analysis import EVERY_OP
from ..fixpoint.lattice import TOP
from ..graph.pi_nodes import counts_regularly
from ..site import Site, if_it_ignores_the_op
from .terms import through
from .transfers import one_each

if TYPE_CHECKING:
    from .forward import ForwardRun

_MAX_TRIPS = 64
"""A reduction with no region is followed trip by trip, if it has no more."""
_COUNTER_ROUNDS = 8


class SpaceTransfers:
    """The `Domain` of an analysis. Ops may share one, unless the analysis reads their sites."""

    rounds: float = 3

    def __init__(
        self,
        run: ForwardRun,
        site: Site,
        by_formula: Callable[[Formula], Callable[..., Any] | None],
    ) -> None:
        self._run, self._analysis, self._site = run, run.analysis, site
        self._by_formula = by_formula
        self._bound: dict[Hashable, Any] = {}
        self._summaries: dict[Hashable, Summary | None] = {}
        self._anything = self._analysis.unknown(None)
        self._decides = self._analysis.overrides("as_constant")
        self._mixes = run.transfers.can_mix
        self.join = run.join

    def follow(
        self, space: Space, inputs: Sequence[Any], *, has_contents: bool = False
    ) -> Summary | None:
        """`inputs` has the facts of the operands, and then of what comes out of the regions."""
        key = (space, has_contents, *inputs)
        try:
            is_new = key not in self._summaries
        except TypeError:  # A fact need not be hashable.
            return self._follow(space, inputs, has_contents)
        if is_new:
            self._summaries[key] = self._follow(space, inputs, has_contents)
        return self._summaries[key]

    def _follow(self, space: Space, inputs: Sequence[Any], has_contents: bool) -> Summary | None:
        operands, trips = inputs[: len(space.operands)], 0 if space.runs else _MAX_TRIPS
        extents = dynamic_extents(space) if self._mixes else {}
        summary = summarize(
            space,
            self,
            operands,
            inner_inputs(space, inputs),
            extents={x: inputs[at] for x, (at, _) in extents.items() if inputs[at] is not None},
            trips=trips,
            has_contents=has_contents,
        )
        if not self._mixes:
            return summary
        dependence = dependence_of(space)
        if summary is None or dependence is None:
            return self._all_mixed(space, inputs, has_contents)
        # Like taint, such a fact follows every operand of a slice, and so those of a pad too.
        placing = [inputs[at] for at in dependence.placing if inputs[at] is not None]

        def mixed(fact: Any) -> Any:
            return None if fact is None else reduce(self.join, placing, fact)

        stored = {at: mixed(fact) for at, fact in summary.stored.items()}
        return summary._replace(results=list(map(mixed, summary.results)), stored=stored)

    def _all_mixed(self, space: Space, inputs: Sequence[Any], has_contents: bool) -> Summary | None:
        """Whatever an op does where its space gives up, it has only its inputs to do it with."""
        buffers = buffers_of(space)
        if buffers and not has_contents:
            return None
        known = [fact for fact in inputs if fact is not None]
        fact = reduce(self.join, known, self.mixed(WHOLE, known))
        lanes = (x for run in space.runs for x in (*run.arguments, *run.ambient.values()) if x)
        stored = {at: fact for array, at in buffers.items() if array in space.written}
        results = [fact] * len(space.results)
        return Summary(results, dict.fromkeys(lanes, fact), lambda _: fact, stored)

    def mixed(self, sort: Sort | None, facts: Sequence[Any]) -> Any:
        """What the transfer function for every op makes of some facts, in no particular op."""
        sort = sort or WHOLE
        step = self._site.of_step([sort] * len(facts), sort)
        transfer = if_it_ignores_the_op(partial(self._analysis.bind, EVERY_OP, step))
        fact = None
        if transfer and not self._is_hidden(facts):
            # It may be written for other numbers of operands.
            with suppress(TypeError, ValueError, IndexError):
                (fact,) = one_each(transfer(*facts), 1)
        return self.unknown(sort) if fact is None else fact

    def unknown(self, sort: Sort) -> Any:
        return self._anything if sort is WHOLE else self._analysis.unknown(sort)

    def arbitrary(self, sort: Sort) -> Any:
        return self.mixed(sort, ()) if self._mixes else self.unknown(sort)

    def _is_hidden(self, facts: Sequence[Any]) -> bool:
        return self._run.hides_top and any(fact is TOP for fact in facts)

    def term(self, term: Term, facts: Mapping[Term, Any]) -> Any:
        variables = variables_of(term)
        if term not in self._bound:
            # A fact says nothing of a value that is poison.
            is_plain = not any(x.sort is WHOLE or _is_poison(x) for x in variables)
            self._bound[term] = is_plain and through(self._analysis, variables, [term], self._site)
        if not (self._bound[term] or self._mixes):
            return self.unknown(term.sort)
        given = [facts[x] if x in facts else self.arbitrary(x.sort) for x in variables]
        if not self._bound[term]:
            return self.mixed(term.sort, given)
        return self._bound[term](*given)[0]

    def bits(self, fact: Any) -> int | None:
        return self._analysis.as_constant(fact) if self._decides and fact is not TOP else None

    def compute(self, formula: Formula, arguments: Sequence[Any]) -> Sequence[Any]:
        if formula not in self._bound:
            self._bound[formula] = self._by_formula(formula)
        transfer, outputs = self._bound[formula], formula.outputs
        if transfer is None or self._is_hidden(arguments):
            return [self.unknown(output.sort) for output in outputs]
        return one_each(transfer(*arguments), len(outputs))

    def counter(self, dimension: Dimension, lower: Any, upper: Any, step: Any) -> Any:
        analysis, sort = self._analysis, dimension.counter.sort
        terms = [variable(name, sort) for name in ("counter", "upper", "step")]
        if analysis.overrides("counter") and not self._is_hidden((lower, upper, step)):
            fact = analysis.counter(lower, upper, step, site=self._site.narrowed((sort,) * 3, sort))
            if fact is None or dimension.step.bits == 1:
                return fact
            known = dict(zip(terms, (fact, upper, step), strict=True))
            if analysis.implies(known, counts_regularly(*terms, unsigned=False)):
                return fact
        counter, _, increment = terms
        for _ in range(_COUNTER_ROUNDS):
            after = self.term(counter + increment, {counter: lower, increment: step})
            last, lower = lower, self.join(lower, after)
            if lower == last:
                return lower
            lower = self._run.operations.widen(last, lower)
        return self.unknown(sort)

    def element(self, fact: Any, kind: Kind) -> Any:
        return self.unknown(kind.sort) if fact == self._anything else fact

    def whole(self, fact: Any, kind: Kind) -> Any:
        return fact


def _is_poison(variable: Term) -> bool:
    return isinstance(variable.name, tuple) and variable.name[0] == "poison"
