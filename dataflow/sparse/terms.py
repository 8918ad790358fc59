"""Applying an analysis's transfer functions to terms, which need belong to no op."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NoReturn

from ...ir.algebra import TRUE, Sort, Term, subterms
from ...ir.semantics import Lane, Unsupported, primitive_formula
from ..analysis import EVERY_OP, hides_top
from ..fixpoint.lattice import TOP
from ..site import Site, if_it_ignores_the_op

if TYPE_CHECKING:
    from .analyses import SparseForward

_PARTIAL = frozenset(("udiv", "urem", "sdiv", "srem", "shl", "lshr", "ashr"))


class _Absent:
    def __getattr__(self, name: str) -> NoReturn:
        raise Unsupported("it reads more of its site than the sorts and flags")


NOWHERE = Site(_Absent(), _Absent())  # pyright: ignore[reportArgumentType]
"""A site with no op, to be `narrowed` to the sorts and flags of a primitive."""


def holds(analysis: SparseForward[Any], condition: Term, facts: Mapping[Term, Any]) -> bool:
    """Whether `condition` is surely true, given the facts of some of its variables.

        holds(ranges, x.sge(0), {x: facts[value]})

    Like the facts, the answer says nothing of a value that is poison. A fact may be None.
    """
    if condition.bits is not None:
        return bool(condition.bits)
    known = [analysis.unknown(term.sort) if x is None else x for term, x in facts.items()]
    (fact,) = _through_condition(analysis, tuple(facts), condition)(*known)
    return fact is not TOP and analysis.as_constant(fact) == 1


@lru_cache(maxsize=4096)
def _through_condition(
    analysis: SparseForward[Any], inputs: tuple[Term, ...], condition: Term
) -> Callable[..., list[Any]]:
    return through(analysis, inputs, [condition], NOWHERE)


def constant_fact(analysis: SparseForward[Any], bits: int, sort: Sort, site: Site) -> Any:
    transfer = analysis.bind("constant", site.narrowed((), sort))
    fact = transfer(bits) if transfer else None
    return analysis.unknown(sort) if fact is None else fact


def _where_defined(
    analysis: SparseForward[Any], term: Term, transfer: Callable[..., Any]
) -> Callable[..., Any]:
    """Operators are total, but the transfer function for a division or a shift may ignore the
    operands for which the primitive is undefined."""
    formula = primitive_formula(term.operator, (term.sort, term.sort), term.sort, frozenset())
    names = [lane.value for lane in formula.inputs]
    lanes = [
        Lane(name if x.bits is None else x) for name, x in zip(names, term.arguments, strict=True)
    ]
    outcome = formula.apply(lanes)
    defined = ~(outcome.ub | outcome.results[0].poison)
    if defined is TRUE:
        return transfer
    return lambda x, y: (
        transfer(x, y) if holds(analysis, defined, {names[0]: x, names[1]: y}) else None
    )


def through(
    analysis: SparseForward[Any],
    inputs: Sequence[Term],
    outputs: Sequence[Term],
    site: Site,
    *,
    is_defined: bool = False,
) -> Callable[..., list[Any]]:
    """A transfer function from `inputs` to `outputs`, made of those for their operators.

    `is_defined` promises that the outputs matter only where every division and shift is defined.
    """
    is_top_hidden = hides_top(analysis)
    positions = {term: index for index, term in enumerate(inputs)}
    plan: list[tuple[Callable[..., Any] | None, tuple[int, ...], Any]] = []
    for term in subterms(outputs, positions):
        transfer, default = None, analysis.unknown(term.sort)
        arguments = tuple(positions[argument] for argument in term.arguments)
        if term.bits is not None and "constant" in analysis.transfers:
            default = constant_fact(analysis, term.bits, term.sort, site)
        elif term.operator != "variable":
            exact = site.narrowed([argument.sort for argument in term.arguments], term.sort)
            transfer = analysis.bind(term.operator, exact)
            if transfer and term.operator in _PARTIAL and not is_defined:
                transfer = _where_defined(analysis, term, transfer)
            elif transfer is None and site is not NOWHERE:
                step = site.of_step(exact.operand_sorts, term.sort)
                transfer = if_it_ignores_the_op(partial(analysis.bind, EVERY_OP, step))
        positions[term] = len(positions)
        plan.append((transfer, arguments, default))
    wanted = [positions[output] for output in outputs]

    def run(*given: Any) -> list[Any]:
        facts = list(given)
        for transfer, arguments, default in plan:
            operands = [facts[position] for position in arguments]
            is_hidden = is_top_hidden and any(fact is TOP for fact in operands)
            fact = transfer(*operands) if transfer and not is_hidden else None
            fact = fact[0] if type(fact) is list else fact
            facts.append(default if fact is None else fact)
        return [facts[position] for position in wanted]

    return run
