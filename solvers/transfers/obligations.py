"""What must be true of an analysis, one function and one width at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

from ...dataflow import TOP, AlgebraicForward, Site, SparseForward
from ...dataflow.analysis import EVERY_OP
from ...dataflow.sparse.terms import NOWHERE
from ...ir.algebra import BOOL, FALSE, TRUE, Sort, SortError, Term, int_sort, select, variable
from ...ir.algebra.sorts import FLOAT_SORTS
from ...ir.semantics import INTEGER_PREDICATES, PRIMITIVES, Formula, Lane, primitive_formula

_OVERFLOW, _EXACT = ("nsw", "nuw"), ("exact",)
_FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl", "trunc"), _OVERFLOW),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), _EXACT),
    **dict.fromkeys(("zext", "uitofp"), ("nneg",)),
    "or": ("disjoint",),
}
_USUAL_WIDTHS = (1, 8, 16, 32, 64)


class Obligation(NamedTuple):
    """Given `operands` in their facts and `premise`, `results` are in the facts of `function`."""

    label: str
    """The case, such as "add nsw at i8"."""
    operands: Sequence[Term]
    premise: Term
    results: Sequence[Term]
    function: Callable[..., Any]
    """From one fact for each operand. It gives None, for a result, to say there is no value."""
    given: Sequence[int] | None = None
    """Which operands are known to be in their facts, if not all."""
    takes_bits: bool = False
    """The function takes the operand itself, as the one for "constant" does."""

    @property
    def known(self) -> Sequence[int]:
        """The positions of the operands that are in their facts."""
        return range(len(self.operands)) if self.given is None else self.given


def _values(*sorts: Sort) -> list[Term]:
    return [variable("xyz"[i] if i < 3 else f"x{i}", sort) for i, sort in enumerate(sorts)]


def of_formula(label: str, formula: Formula, function: Callable[..., Any]) -> Iterator[Obligation]:
    operands = _values(*(lane.value.sort for lane in formula.inputs))
    outcome = formula.apply([Lane(operand) for operand in operands])
    premise = ~(outcome.ub | outcome.results[0].poison)
    results = [lane.value for lane in outcome.results]
    if outcome.arbitrary is not FALSE:
        chosen = (variable(("chosen", index), x.sort) for index, x in enumerate(results))
        results = [select(outcome.arbitrary, *pair) for pair in zip(chosen, results, strict=True)]
    whole = Obligation(label, operands, premise, results, function)
    if formula.primitive != "select":
        yield whole
        return
    # The arm that is not chosen may be poison, and then its fact may be one with no value at all.
    yield whole._replace(premise=premise & operands[0], given=(0, 1))
    yield whole._replace(premise=premise & ~operands[0], given=(0, 2))


def _signatures(name: str, width: int) -> Iterator[tuple[tuple[Sort, ...], Sort]]:
    """The operands' sorts and the result's. A cast is taken between `width` and the one just
    below it, and between any two usual widths."""
    sort = int_sort(width)
    others = {width - 1, *(_USUAL_WIDTHS if width in _USUAL_WIDTHS else ())}
    narrower = [int_sort(other) for other in sorted(others) if 0 < other < width]
    floats = [each for each in FLOAT_SORTS.values() if each.width == width]
    for each in (sort, *floats):
        if name == "select":
            yield (BOOL, each, each), each
        yield from (((each, each), each), ((each, each), BOOL), ((each,), each))
    if name in ("zext", "sext"):
        yield from (((each,), sort) for each in narrower)
    elif name == "trunc":
        yield from (((sort,), each) for each in narrower)
    for each in FLOAT_SORTS.values() if width in _USUAL_WIDTHS else ():
        for other in (sort, *floats):
            yield from (((each,), other), ((other,), each))


def written(analysis: SparseForward[Any], key: str, site: Site) -> Any:
    """A transfer function as its author wrote it: on terms, if it is in the algebra."""
    return (analysis.traced if isinstance(analysis, AlgebraicForward) else analysis.bind)(key, site)


def _of_primitive(analysis: SparseForward[Any], name: str, width: int) -> Iterator[Obligation]:
    names = _FLAGS.get(name, ())
    for operands, result in dict.fromkeys(_signatures(name, width)):
        has_floats = any(sort.is_float for sort in (*operands, result))
        is_identity = name in ("zext", "sext", "trunc") and operands == (result,)
        if is_identity or (has_floats and isinstance(analysis, AlgebraicForward)):
            continue
        for flags in (x for count in range(len(names) + 1) for x in combinations(names, count)):
            try:
                formula = primitive_formula(name, operands, result, frozenset(flags))
            except (SortError, TypeError):  # The primitive does not take these sorts.
                break
            site = NOWHERE.narrowed(operands, result, frozenset(flags))
            types = f"{operands[0]} to {result}" if len(operands) == 1 else operands[-1]
            label = f"{' '.join((name, *flags))} at {types}"
            yield from of_formula(label, formula, written(analysis, name, site))


def _of_constant(analysis: SparseForward[Any], sort: Sort) -> Iterator[Obligation]:
    x, function = _values(sort), written(analysis, "constant", NOWHERE.narrowed((), sort))
    yield Obligation(f"constant at {sort}", x, TRUE, x, function, given=(), takes_bits=True)


def _of_assume(analysis: SparseForward[Any], sort: Sort) -> Iterator[Obligation]:
    x, y = _values(sort, sort)
    for predicate in INTEGER_PREDICATES:
        function = partial(analysis.assume, predicate, site=NOWHERE.narrowed((sort, sort), sort))
        holds = getattr(x, predicate)(y)
        yield Obligation(f"assume {predicate} at {sort}", (x, y), holds, (x,), function)


def _of_counter(analysis: SparseForward[Any], sort: Sort) -> Iterator[Obligation]:
    lower, upper, step, counter = (
        variable(name, sort) for name in ("lower", "upper", "step", "counter")
    )
    for flags, less in (((), Term.slt), (("unsigned",), Term.ult)):
        site = NOWHERE.narrowed((sort,) * 3, sort, frozenset(flags))
        is_reached = ~less(counter, lower) & (counter - lower).urem(step).eq(0)
        premise = less(step.like(0), step) & less(counter, upper) & is_reached
        label = f"{' '.join(('counter', *flags))} at {sort}"
        function = partial(analysis.counter, site=site)
        yield Obligation(label, (lower, upper, step), premise, (counter,), function)


def _of_join(analysis: SparseForward[Any], sort: Sort) -> Iterator[Obligation]:
    x, y = _values(sort, sort)
    join = analysis.join if isinstance(analysis, AlgebraicForward) else analysis.lattice.join
    for position, value in enumerate((x, y)):
        yield Obligation(f"join at {sort}", (x, y), TRUE, (value,), join, given=(position,))


def _of_unknown(analysis: SparseForward[Any], sort: Sort) -> Iterator[Obligation]:
    yield Obligation(f"unknown at {sort}", (), TRUE, _values(sort), partial(analysis.unknown, sort))


def _of_tighten(analysis: Any, sort: Sort) -> Iterator[Obligation]:
    x = _values(sort)
    yield Obligation(f"tighten at {sort}", x, TRUE, x, analysis.tighten)


def _of_nothing(analysis: Any, sort: Sort) -> Iterator[Obligation]:
    (x,) = _values(sort)
    is_allowed = analysis.contains(analysis.nothing(sort), x)
    yield Obligation(f"nothing at {sort}", (), is_allowed, (x,), lambda: None)


def _of_as_constant(analysis: SparseForward[Any], sort: Sort) -> Iterator[Obligation]:
    def only(fact: Any) -> Any:
        if isinstance(analysis, AlgebraicForward):
            return OnlyValue(*analysis.only_value(fact))
        bits = analysis.as_constant(fact)
        return OnlyValue(TRUE.like(int(bits is not None)), x[0].like(bits or 0))

    x = _values(sort)
    yield Obligation(f"as_constant at {sort}", x, TRUE, x, only)


class OnlyValue(NamedTuple):
    """Stands in for a fact, where the answer of `as_constant` is what is checked."""

    is_known: Term
    value: Term


METHODS: dict[str, Callable[[Any, Sort], Iterator[Obligation]]] = {
    "unknown": _of_unknown,
    "join": _of_join,
    "as_constant": _of_as_constant,
    "tighten": _of_tighten,
    "nothing": _of_nothing,
    "assume": _of_assume,
    "counter": _of_counter,
}


def function_names(analysis: SparseForward[Any]) -> list[str]:
    """The keys of the transfer functions, and the other methods that soundness rests on."""
    optional = [x for x in METHODS if x in ("unknown", "join") or _defines(analysis, x)]
    return [*optional, *analysis.transfers]


def _defines(analysis: SparseForward[Any], method: str) -> bool:
    is_known = isinstance(analysis, AlgebraicForward) or hasattr(SparseForward, method)
    return is_known and analysis.overrides(method)


def is_about_ops(name: str) -> bool:
    return name == EVERY_OP or "." in name


def obligations(analysis: SparseForward[Any], name: str, width: int) -> Iterator[Obligation]:
    """Those of one function, unless it `is_about_ops`, for integers and floats of one width."""
    if name in PRIMITIVES:
        return _of_primitive(analysis, name, width)
    return (_of_constant if name == "constant" else METHODS[name])(analysis, int_sort(width))


def allows(analysis: SparseForward[Any], answer: Any, value: Term) -> Term:
    """Whether what a function gave admits `value`."""
    if isinstance(answer, OnlyValue):
        return answer.is_known.implies(value.eq(answer.value))
    if answer is None or answer is TOP:
        return FALSE if answer is None else TRUE
    return TRUE.like(analysis.contains(answer, value))  # Its author may have given a plain bool.
