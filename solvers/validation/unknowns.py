"""Ops with no meaning. A proof must hold whatever they do, and so must a counterexample.

A pure one is an unknown function of its operands. In a proof any other is an event, as a call is.
It may not be one in truth, so a counterexample gets an encoding that is `doubting`: there its
results and its writes are more unknowns, all of which the counterexample must withstand.

Such an op may also stop the program, as an `assume` does, on some operands or some paths. So there
the inputs that bear on those count as unknowns too, and we presume only that some run gets by.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ...ir.algebra import BOOL, FALSE, Term, all_of, select
from ...ir.semantics import Lane, Lanes, Layout
from ..smt.terms import same_bits
from .limits import check_lanes
from .values import paired_lanes, select_value
from .world import World


class Application(NamedTuple):
    operands: Sequence[Lanes]
    results: Sequence[Lanes]
    ub: Term


class Unknowns:
    def __init__(self, world: World, *, doubting: bool) -> None:
        self._world, self.doubting = world, doubting
        self._applied: dict[Hashable, list[Application]] = defaultdict(list)
        self._answers: dict[Hashable, Application] = {}
        self._results: dict[Hashable, Sequence[Lanes]] = {}
        self.conditions: list[Term] = []
        """What may decide whether one of the ops stops the program."""

    @property
    def operands(self) -> list[Term]:
        """All that the unknown functions were applied to."""
        return [x for each in self._applied.values() for y in each for x in terms_of(y.operands)]

    def _lanes(self, layout: Layout, *, may_be_poison: bool) -> Lanes:
        check_lanes(layout.size)
        self._world.budget.spend(layout.size)
        unknown = self._world.unknown
        sorts = map(layout.sort_at, range(layout.size))
        return Lanes(
            layout, [Lane(unknown(x), unknown(BOOL) if may_be_poison else FALSE) for x in sorts]
        )

    def apply(
        self, label: Hashable, operands: Sequence[Lanes], layouts: Sequence[Layout], *, total: bool
    ) -> Application:
        """The function that `label` names. One that is not `total` may have UB."""
        key = label, *terms_of(operands)
        if key not in self._answers:
            results = [self._lanes(layout, may_be_poison=True) for layout in layouts]
            ub = FALSE if total or self.doubting else self._world.unknown(BOOL)
            earlier = list(self._applied[label])
            self._applied[label].append(Application(operands, results, ub))
            for other in reversed(earlier):
                self._world.budget.spend(1)
                same = _same_operands(operands, other.operands)
                pairs = zip(other.results, results, strict=True)
                results = [select_value(same, x, y) for x, y in pairs]
                ub = select(same, other.ub, ub)
            self._answers[key] = Application(operands, results, ub)  # pyright: ignore
        return self._answers[key]

    def results(self, history: Hashable, layouts: Sequence[Layout]) -> Sequence[Lanes]:
        """The results of an op that is not pure. Two sides with one `history` get the same."""
        if history not in self._results:
            self._results[history] = [self._lanes(x, may_be_poison=False) for x in layouts]
        return self._results[history]


def terms_of(values: Sequence[Lanes]) -> list[Term]:
    return [term for x in values for index in range(len(x.stored)) for term in x[index]]


def _same_operands(ours: Sequence[Lanes], theirs: Sequence[Lanes]) -> Term:
    return all_of(
        x.poison.eq(y.poison) & (x.poison | same_bits(x.value, y.value))
        for pair in zip(ours, theirs, strict=True)
        for x, y in paired_lanes(*pair)
    )
