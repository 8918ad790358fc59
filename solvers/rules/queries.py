"""Deciding a rule's goals, cheaply where that is possible, since each recurs at many widths."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...ir.algebra import BOOL, FALSE, Term, substitute, subterms, variable
from ..smt import Answer, find_model
from ..smt.cases import by_power_of_two, where_equal
from .goals import comparisons, in_order
from .normal_forms import expose_choices, merge_equals

_MAX_REMEMBERED = 1 << 15
_MAX_SPLITS = 3

_settled: dict[tuple[Term, bool], Answer] = {}
"""Dialects whose ops mean the same give the same goal, and terms that are equal are one object."""


def solve(goal: Term, timeout: float, *, shrink: bool = False) -> Answer:
    if goal is FALSE:
        return Answer()
    if (goal, shrink) not in _settled:
        answer = find_model(in_order(goal), timeout=timeout, shrink=shrink)
        if answer.reason:
            return answer
        if len(_settled) > _MAX_REMEMBERED:
            _settled.clear()
        _settled[goal, shrink] = answer
    return _settled[goal, shrink]


def find_fault(goal: Term, timeout: float, incidental: Sequence[Term]) -> Answer:
    """Like `solve`, for a goal that should have no model, whatever the `incidental` conditions."""
    if goal is FALSE or (goal, True) in _settled:
        return solve(goal, timeout, shrink=True)
    if _fails_by_algebra(goal, timeout) or (
        incidental and solve(_leave_open(goal, incidental), timeout / 10).is_unsatisfiable
    ):
        _settled[goal, True] = Answer()
    return solve(goal, timeout, shrink=True)


def _fails_by_algebra(goal: Term, timeout: float) -> bool:
    """Whether normal forms and logic show that the goal has no model."""

    def is_absurd(merged: Term) -> bool:
        # With its comparisons left open, a goal is the same at every width, and so is solved once.
        return solve(_leave_open(merged, comparisons(merged)), timeout).is_unsatisfiable

    def fails_by_cases(case: Term, splits: int) -> bool:
        choices = (x for x in subterms([case]) if x.operator == "select" and x.sort is not BOOL)
        choice = next(choices, None) if splits else None
        if choice is None:
            return is_absurd(merge_equals(case))
        cases = (where_equal(case, choice.arguments[0], truth) for truth in (0, 1))
        return all(is_absurd(each) or fails_by_cases(each, splits - 1) for each in cases)

    merged = merge_equals(goal)
    if is_absurd(merged):
        return True
    cases = by_power_of_two(goal, subterms([goal])) or [merged]
    return all(fails_by_cases(expose_choices(case), _MAX_SPLITS) for case in cases)


def _leave_open(goal: Term, conditions: Iterable[Term]) -> Term:
    """A goal that has a model if this one has."""
    free = {term: variable(("open", number), BOOL) for number, term in enumerate(conditions)}
    return substitute([goal], free)[0]
