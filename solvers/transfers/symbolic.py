"""Checking an obligation for all facts at once, where the analysis is written in the algebra."""

from __future__ import annotations

import random
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ...dataflow import AlgebraicForward, one_each
from ...ir.algebra import BOOL, FALSE, TRUE, Term, all_of, subterms
from ..resources import Exhausted, time_limit
from ..smt import Answer, find_model
from ..smt.backend import check
from ..smt.bitvectors import encode_bits, is_costly
from ..smt.integers import encode_integers
from ..smt.script import Script
from ..smt.terms import bits_in
from .lemmas import abstract
from .obligations import Obligation, allows
from .results import Outcome, counterexample

_BITWISE = frozenset(("and", "or", "xor", "shl", "lshr", "ashr"))
_WIDEST_COSTLY_CIRCUIT = 8
_ARITHMETIC_EFFORTS = (1_000_000, 1_000_000, 2_000_000, 2_000_000, 4_000_000)
_CIRCUIT_EFFORT = 100_000_000
_valid: set[Term] = set()
"""The lemmas that this process has proved."""


def conjuncts(condition: Term) -> list[Term]:
    """Conditions that all hold just when `condition` does."""
    found: dict[Term, None] = {}
    pending = [condition]
    while pending:
        term = pending.pop()
        if term.operator == "and":
            pending += reversed(term.arguments)
        elif term.operator == "xor" and (~term).operator == "or":
            pending += [~argument for argument in reversed((~term).arguments)]
        elif term is not TRUE:
            found[term] = None
    return list(found)


def _is_about_bits(term: Term) -> bool:
    """Whether it is bitwise logic or a shift, which arithmetic says badly."""
    return term.operator in _BITWISE and term.sort is not BOOL and term.arguments[1].bits is None


def _turns(goal: Term) -> Iterator[tuple[Script, int]]:
    """Encodings that suit a goal which is likely to be unsatisfiable, each with its effort."""
    terms = subterms([goal])
    vast = {x.operator for x in terms if is_costly(x) and x.width > _WIDEST_COSTLY_CIRCUIT}
    is_arithmetic = bool(vast - {"mul"}) or not any(map(_is_about_bits, terms))
    # Only a truncation that drops a carry or two is simple as arithmetic.
    cuts = (x.arguments[0].width - x.width for x in terms if x.operator == "trunc")
    is_arithmetic &= bool(vast) or max(cuts, default=0) <= 2
    # A chain of comparisons is trivial as arithmetic, and slow as a wide circuit. Z3's time on
    # arithmetic depends much on the order of the premises, so it starts afresh in several.
    if is_arithmetic:
        parts, generator = conjuncts(goal), random.Random(0)
        for effort in _ARITHMETIC_EFFORTS:
            yield encode_integers(subterms([all_of(parts)])), effort
            generator.shuffle(parts)
    if not (vast and is_arithmetic):
        yield encode_bits(terms), _CIRCUIT_EFFORT


class SymbolicChecker:
    """One bound at a time. A bound that a flag does not change is not proved again with it."""

    def __init__(self, analysis: AlgebraicForward[Any], timeout: float) -> None:
        self._analysis, self._timeout = analysis, timeout
        self._proved: dict[Term, list[frozenset[Term]]] = {}
        """For each claim, the sets of premises from which it follows."""

    def check(self, obligation: Obligation) -> Outcome:
        analysis, operands = self._analysis, obligation.operands
        facts = [analysis.domain(x.sort).variables(index) for index, x in enumerate(operands)]
        known = all_of(analysis.contains(facts[i], operands[i]) for i in obligation.known)
        premises = conjuncts(known & obligation.premise)
        answer = obligation.function(*(operands if obligation.takes_bits else facts))
        answers = one_each(answer, len(obligation.results))
        claims = all_of(allows(analysis, *x) for x in zip(answers, obligation.results, strict=True))
        values = [*operands, *obligation.results]
        of_bits = any(map(_is_about_bits, subterms([known])))
        for claim in conjuncts(claims):
            proofs = self._proved.setdefault(claim, [])
            if any(proof.issubset(premises) for proof in proofs):
                continue
            found = self._refute(all_of(premises) & ~claim, values, of_bits=of_bits)
            if found.model is not None:
                return self._refutation(obligation, facts, answers, found.model)
            if found.reason is not None:
                return Outcome(reason=f"{obligation.label}: {found.reason}")
            proofs.append(frozenset(premises))
        return Outcome()

    def _solve(self, goal: Term, *, shrink: bool = False) -> Answer:
        with time_limit(self._timeout):
            with suppress(Exhausted):
                for script, effort in () if goal.bits is not None else _turns(goal):
                    found = check(script, effort=effort, seconds=self._timeout / 2)
                    if found is False:
                        return Answer()
                    if found is not None:
                        break
            return find_model(goal, timeout=self._timeout, shrink=shrink)

    def _refute(self, goal: Term, values: Collection[Term], *, of_bits: bool) -> Answer:
        if goal is not FALSE and (found := abstract(goal, values, of_bits=of_bits)):
            simpler, instances = found
            lemmas = (x for instance in instances for x in conjuncts(instance.statement))
            if self._solve(simpler).is_unsatisfiable and all(map(self._is_valid, lemmas)):
                return Answer()
        return self._solve(goal, shrink=True)

    def _is_valid(self, lemma: Term) -> bool:
        if lemma not in _valid and self._solve(~lemma).is_unsatisfiable:
            _valid.add(lemma)
        return lemma in _valid

    def _refutation(
        self,
        obligation: Obligation,
        facts: list[Any],
        answers: list[Any],
        model: Mapping[Term, int],
    ) -> Outcome:
        def evaluated(term: Any) -> Any:
            return bits_in(model, term) if isinstance(term, Term) else term

        def concrete(fact: Any, value: Term) -> Any:
            if not hasattr(fact, "sort"):
                return fact and type(fact)(*(x.like(evaluated(x)) for x in fact))
            domain = self._analysis.domain(value.sort)
            return domain.fact(list(map(evaluated, domain.terms(fact))))

        return counterexample(
            self._analysis,
            obligation,
            list(map(concrete, facts, obligation.operands)),
            list(map(concrete, answers, obligation.results)),
            model,
        )
