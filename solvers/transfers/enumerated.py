"""Checking an obligation on chosen facts, where transfer functions are ordinary Python.

Each chosen fact is checked with every value that it contains: one by one at narrow widths, and
with Z3 at the others.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, product
from math import prod
from typing import Any

from ...dataflow import TOP, SparseForward, one_each
from ...dataflow.analysis import hides_top
from ...dataflow.sparse.terms import NOWHERE, constant_fact
from ...ir.algebra import (
    TRUE,
    Sort,
    Term,
    all_of,
    any_of,
    compile_terms,
    constant,
    subterms,
)
from ..smt import find_model
from ..smt.terms import bits_in
from .obligations import Obligation, allows
from .results import Outcome, counterexample

_NARROW = 4
_MAX_FACTS = 140
"""For one sort. It is enough for every interval of four bits."""
_NARROW_TRIALS = 1500
_WIDE_TRIALS = 36
_MAX_SUBSET_UNIVERSE = 7


def _subsets(top: Any) -> Iterator[Any]:
    if isinstance(top, frozenset) and len(top) <= _MAX_SUBSET_UNIVERSE:
        members = sorted(top, key=repr)
        for size in range(len(members) + 1):
            yield from map(frozenset, combinations(members, size))


def _notable(sort: Sort) -> Iterable[int]:
    if sort.width <= _NARROW:
        return range(sort.mask + 1)
    numbers = (0, 1, -1, 2, 3, -2, sort.width - 1, sort.sign_bit - 1, sort.sign_bit)
    return dict.fromkeys(number & sort.mask for number in numbers)


class EnumeratingChecker:
    def __init__(self, analysis: SparseForward[Any], timeout: float) -> None:
        self._analysis, self._timeout = analysis, timeout
        self._hides_top = hides_top(analysis)
        self._facts: dict[Sort, list[Any]] = {}
        self._members: dict[tuple[int, Sort], tuple[Any, list[int]]] = {}

    def facts(self, sort: Sort) -> list[Any]:
        """The lattice's samples and small universe, those of constants, and their joins."""
        if sort not in self._facts:
            analysis, lattice = self._analysis, self._analysis.lattice
            seeds = [*lattice.samples(), *_subsets(lattice.top)]
            seeds += [constant_fact(analysis, bits, sort, NOWHERE) for bits in _notable(sort)]
            found: list[Any] = []
            pairs = combinations([seed for seed in seeds if seed is not TOP], 2)
            joins = (lattice.join(*pair) for pair in islice(pairs, 20 * _MAX_FACTS))
            for fact in (*seeds, analysis.unknown(sort), *joins):
                is_hidden = fact is TOP and self._hides_top
                if len(found) < _MAX_FACTS and not is_hidden and fact not in found:
                    found.append(fact)
            self._facts[sort] = found
        return self._facts[sort]

    def _members_of(self, fact: Any, sort: Sort) -> list[int]:
        if (id(fact), sort) not in self._members:
            every = (constant(bits, sort) for bits in range(sort.mask + 1))
            allowed = [x.bits or 0 for x in every if allows(self._analysis, fact, x) is TRUE]
            self._members[id(fact), sort] = fact, allowed
        return self._members[id(fact), sort][1]

    def check(self, obligation: Obligation) -> Outcome:
        operands = obligation.operands
        roots = [*operands, obligation.premise, *obligation.results]
        variables = [term for term in subterms(roots) if term.operator == "variable"]
        is_narrow = all(term.width <= _NARROW for term in variables)
        if obligation.takes_bits:
            pools = [list(_notable(operand.sort)) for operand in operands]
        else:
            pools = [self.facts(operand.sort) for operand in operands]
        if not all(pools):
            return Outcome(reason="there are no facts to try: give the lattice `samples`")
        trials = _some(pools, _NARROW_TRIALS if is_narrow else _WIDE_TRIALS)
        cases = [(x, one_each(obligation.function(*x), len(obligation.results))) for x in trials]
        if is_narrow:
            return self._by_running(obligation, variables, cases)
        return self._by_solving(obligation, cases)

    def _by_running(
        self, obligation: Obligation, variables: list[Term], cases: list[tuple[Any, list[Any]]]
    ) -> Outcome:
        run = compile_terms(variables, [obligation.premise, *obligation.results])
        table = {x: run(*x) for x in product(*(range(term.sort.mask + 1) for term in variables))}
        for facts, answers in cases:
            choices: list[Sequence[int]] = [range(term.sort.mask + 1) for term in variables]
            for index in obligation.known:
                choices[index] = self._members_of(facts[index], variables[index].sort)
            if obligation.takes_bits:
                choices = [facts]
            seen = {table[values]: values for values in product(*choices) if table[values][0]}
            for position, (answer, result) in enumerate(
                zip(answers, obligation.results, strict=True)
            ):
                for bits, values in {x[position + 1]: seen[x] for x in seen}.items():
                    if allows(self._analysis, answer, result.like(bits)) is not TRUE:
                        model = dict(zip(variables, values, strict=True))
                        return counterexample(self._analysis, obligation, facts, answers, model)
        return Outcome()

    def _by_solving(self, obligation: Obligation, cases: list[tuple[Any, list[Any]]]) -> Outcome:
        analysis, operands = self._analysis, obligation.operands
        failures: list[Term] = []
        for facts, answers in cases:
            known = all_of(allows(analysis, facts[i], operands[i]) for i in obligation.known)
            if obligation.takes_bits:
                known = operands[0].eq(facts[0])
            pairs = zip(answers, obligation.results, strict=True)
            failures.append(known & ~all_of(allows(analysis, *pair) for pair in pairs))
        found = find_model(obligation.premise & any_of(failures), timeout=self._timeout)
        if found.model is None:
            return Outcome(reason=found.reason and f"{obligation.label}: {found.reason}")
        case = next(
            x for x, fails in zip(cases, failures, strict=True) if bits_in(found.model, fails)
        )
        return counterexample(analysis, obligation, *case, found.model)


def _some(pools: Sequence[Sequence[Any]], most: int) -> Iterable[Sequence[Any]]:
    """Every combination, or if there are too many a seeded choice of them."""
    if prod(map(len, pools)) <= most:
        return product(*pools)
    generator = random.Random(0)
    return [[generator.choice(pool) for pool in pools] for _ in range(most)]
