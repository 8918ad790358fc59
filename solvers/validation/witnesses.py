"""Deciding a goal in which the source has choices: it holds only if it does for all of them.

The solver finds inputs that defeat the choices tried so far. Either no choice copes with those
inputs, or one does and is tried next, as a term that has its value there. After Ge and de Moura,
"Complete instantiation for quantified formulas in SMT", 2009.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias

from ...ir.algebra import BOOL, Term, constant, substitute, subterms, variable

Model: TypeAlias = Mapping[Term, int]

_MAX_ROUNDS = 24


class GaveUp(Exception):
    """The choices tried neither cope with all inputs nor show that none can."""


def _independent_terms(goal: Term, choices: Collection[Term]) -> list[Term]:
    """The subterms that no choice bears on, each after its arguments."""
    independent: dict[Term, None] = {}
    for term in subterms([goal]):
        if term not in choices and all(x in independent for x in term.arguments):
            independent[term] = None
    return list(independent)


def defeat_all(
    goal: Term,
    choices: Collection[Term],
    solve: Callable[[Term], Model | None],
    later: Collection[Term] = (),
) -> Model | None:
    """Values that make `goal` true whatever the variables `choices` are, or None if none do.

    The variables `later` are picked after the choices, as the place at which memory is compared is,
    so each choice that is tried meets a copy of them. Only None then means what it says.
    """
    (goal,) = substitute([goal], {x: constant(0, x.sort) for x in later if x in choices})
    choices, later = {x: None for x in choices if x not in later}, set(later)
    terms = _independent_terms(goal, {*choices, *later})
    candidates = [term for term in reversed(terms) if term.bits is None and term.sort is not BOOL]
    (tried,) = substitute([goal], {x: constant(0, x.sort) for x in choices})
    anywhere = goal
    for round in range(_MAX_ROUNDS):
        if (model := solve(tried)) is None:
            return None
        inputs = (x for x in subterms([anywhere]) if x.operator == "variable" and x not in choices)
        fixed = {x: constant(model.get(x, 0), x.sort) for x in inputs}
        there, *values = substitute([anywhere, *candidates], fixed)
        if (escape := solve(~there)) is None:
            return model
        general = dict(zip(values[::-1], candidates[::-1], strict=True))
        chosen = {x: constant(escape.get(x, 0), x.sort) for x in choices}
        (copy,) = substitute([goal], {x: variable((x.name, round), x.sort) for x in later})
        anywhere |= copy
        tried &= substitute([copy], {x: general.get(y, y) for x, y in chosen.items()})[0]
    raise GaveUp
