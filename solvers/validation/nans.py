"""The bits of NaNs. Arithmetic may give any NaN, and moves, negation and `abs` keep the bits.

Each result of arithmetic is wrapped in a choice of its NaN. Further arithmetic reads the plain
value inside, so the choices show only where bits are looked at. If a choice of the source's is seen
in one place at most it is *wild*: it matches whatever NaN the target has there. The others need a
witness, for which see `Nans.guesses`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ...ir.algebra import FALSE, TRUE, Term, constant, int_sort, select, subterms
from ...ir.algebra.operators import COMMUTATIVE_OPERATORS, FLOAT_OPERATORS
from ...ir.dominance import reverse_postorder
from ...ir.semantics import Lane, Lanes, Semantics, Unsupported
from ...ir.semantics.formula import unknown_lane
from ..smt.terms import same_bits, same_value, with_arguments
from .limits import check_lanes
from .world import World

_ON_SIGNS = ("fneg", "fabs")
_ARITHMETIC = FLOAT_OPERATORS.difference(_ON_SIGNS)
_NEVER_NAN = ("sitofp", "uitofp")


class Treatment(NamedTuple):
    """What an op does with the bits of its operands."""

    computes: bool = False
    shown: tuple[int, ...] = ()
    """The operands whose bits it turns into something else, as a bitcast does."""


def _treatment(semantics: Semantics) -> Treatment:
    layouts = semantics.signature.operands
    if semantics.formula:
        operands = [[lane] for lane in semantics.formula.inputs]
        outcome, outputs = semantics.formula.outcome, semantics.formula.outputs
    else:
        operands = [
            [unknown_lane((n, i), x.sort_at(i)) for i in range(x.size if x.members else 1)]
            for n, x in enumerate(layouts)
        ]
        try:
            outcome = semantics.apply(list(map(Lanes, layouts, operands)))
        except Unsupported:
            return Treatment(shown=tuple(range(len(layouts))))
        outputs = [x[i].value for x in outcome.results for i in range(len(x.stored))]
    terms = subterms(outputs)
    computes = any(term.operator in _ARITHMETIC for term in terms)
    if semantics.formula and any(output.sort.is_float for output in outputs):
        computes = any(where is not FALSE for where in semantics.formula.any_nan)
    # Arithmetic may look at a sign, but then declines to fold wherever that of a NaN would show.
    if computes and outcome.unfoldable is outcome.unspecified:
        return Treatment(computes)
    cast = set(subterms(term for term in terms if term.operator == "bitcast"))
    shown = (n for n, x in enumerate(operands) if any(y.sort.is_float and y in cast for y, _ in x))
    return Treatment(computes, tuple(shown))


class _Choice(NamedTuple):
    variable: Term
    """The NaN that is chosen. If it is no NaN, the choice is the interpreter's."""
    plain: Term
    operands: Sequence[Term]


class Nans:
    def __init__(self, world: World) -> None:
        self._world = world
        self.treatment = cache(_treatment)
        self._choices: dict[Term, _Choice] = {}
        """By the term that stands for the result."""
        self._ours: dict[Term, _Choice] = {}
        """Those of the source, in the order of time."""
        self._pinned: list[Term] = []
        self._tame: set[Term] = set()
        """The source's choices that may be seen twice."""
        self._witnesses: dict[Term, list[tuple[Term, Term]]] = defaultdict(list)
        self._memos: dict[str, dict[Term, Term]] = defaultdict(dict)

    def _moved(self, term: Term) -> Sequence[Term]:
        """The floats whose bits `term` passes on."""
        if term in self._choices or not term.sort.is_float:
            return ()
        if term.operator == "select":
            return term.arguments[1:]
        return term.arguments if term.operator in _ON_SIGNS else ()

    def _fold(self, name: str, root: Term, step: Callable[[Term, list[Term]], Term]) -> Term:
        """`step` from the origins of a float's bits up to `root`. It is not given a select."""
        known, pending = self._memos[name], [root]
        while pending:
            term = pending.pop()
            if term in known:
                continue
            moved = self._moved(term)
            if missing := [x for x in moved if x not in known]:
                pending += (term, *missing)
            elif len(moved) == 2:
                known[term] = select(term.arguments[0], *map(known.__getitem__, moved))
            else:
                known[term] = step(term, [known[x] for x in moved])
        return known[root]

    def plain(self, root: Term) -> Term:
        """A float with each NaN as the interpreter makes it."""

        def step(term: Term, inner: list[Term]) -> Term:
            choice = self._choices.get(term)
            return choice.plain if choice else with_arguments(term, inner)

        return self._fold("plain", root, step) if self._choices and root.sort.is_float else root

    def plain_terms(self, value: Lanes) -> list[Term]:
        """Terms that are equal for two values that differ at most in a choice of NaN."""
        lanes = (value[index] for index in range(len(value.stored)))
        pairs = ((p, select(p, constant(0, x.sort), self.plain(x))) for x, p in lanes)
        return [term for pair in pairs for term in pair]

    def _is_chosen(self, root: Term) -> Term:
        return self._fold("chosen", root, lambda x, y: y[0] if y else _truth(x in self._ours))

    def _is_wild(self, root: Term) -> Term:
        def step(term: Term, inner: list[Term]) -> Term:
            return inner[0] if inner else _truth(term in self._ours and term not in self._tame)

        return self._fold("wild", root, step)

    def _has_free_sign(self, root: Term) -> Term:
        def step(term: Term, inner: list[Term]) -> Term:
            return inner[0] if term.operator == "fneg" else _truth(not inner)

        return self._fold("sign", root, step)

    def stripped(self, operand: Lanes) -> Lanes:
        """An operand as arithmetic reads it."""
        if not self._choices:
            return operand
        stored = [
            Lane(self.plain(x.value), x.poison) if isinstance(x, Lane) else x
            for x in operand.stored
        ]
        if stored == operand.stored:
            return operand
        is_splat = not operand.layout.members and len(set(stored)) == 1
        return Lanes(operand.layout, stored[:1] if is_splat else stored)

    def computed(self, result: Lanes, operands: Sequence[Lanes], *, is_target: bool) -> Lanes:
        """A result of arithmetic, each lane of which may choose its NaN."""
        layout = result.layout
        lanes = (result[index] for index in range(len(result.stored)))
        if not any(_may_be_nan(lane.value) for lane in lanes):
            return result
        check_lanes(layout.size)
        self._world.budget.spend(layout.size - 1)
        alike = [operand for operand in operands if operand.layout is layout]
        stored = []
        for index in range(layout.size):
            value, poison = result[index]
            if _may_be_nan(value):
                variable = self._world.variable(value.sort)
                choice = _Choice(variable, value, [x[index].value for x in alike])
                value = select(value.is_nan() & variable.is_nan(), variable, value)
                self._choices[value] = choice
                if not is_target:
                    self._ours[value] = choice
            stored.append(Lane(value, poison))
        return Lanes(layout, stored)

    def pin(self, operand: Lanes) -> Term:
        """Note that the source looks at an operand's bits. Gives where those are a choice."""
        found = FALSE
        for lane in operand.stored:
            if isinstance(lane, Lane) and (is_chosen := self._is_chosen(lane.value)) is not FALSE:
                self._pinned.append(lane.value)
                found |= is_chosen & self.plain(lane.value).is_nan()
        return found

    def settle(self, seen: Iterable[Term]) -> None:
        """Find the wild choices. `seen` has a float once for each place where it shows."""
        if not self._ours:
            return
        seers: dict[Term, int | None] = {}
        pending: list[tuple[Term, int | None]] = [(term, None) for term in self._pinned]
        pending += ((term, number) for number, term in enumerate(seen))
        while pending:
            term, seer = pending.pop()
            if term in seers and seers[term] in (seer, None):
                continue
            seers[term] = seer = None if term in seers else seer
            pending += ((x, seer) for x in self._moved(term))
        self._tame = {x for x in self._ours if seers.get(x, 0) is None}

    def refines(self, source: Term, target: Term) -> Term:
        """Whether the source can have the target's bits."""
        ours, theirs = self.plain(source), self.plain(target)
        if ours is source and theirs is target:
            return same_bits(source, target)
        signs = (x.bitcast(int_sort(x.width)).slt(0) for x in (source, target))
        matches = self._is_wild(source) & (self._has_free_sign(source) | Term.eq(*signs))
        return same_value(ours, theirs) & (~ours.is_nan() | matches | same_bits(source, target))

    def is_tame(self, source: Term) -> Term:
        """Where a float of the source's is a choice, if it is a NaN, that needs a witness."""
        return self._is_chosen(source) & ~self._is_wild(source) if self._tame else FALSE

    def suggest(self, condition: Term, source: Term, target: Term) -> None:
        """Where `condition` holds, the source would do well to have the bits of `target`."""
        reached = {(source, target): condition}
        for term in reversed(self._origins(source)):
            for wanted in (target, -target):
                if (holds := reached.get((term, wanted))) is None:
                    continue
                self._world.budget.spend(1)
                if term in self._tame:
                    self._witnesses[term].append((holds, wanted))
                moved = self._moved(term)
                ways = (term.arguments[0], ~term.arguments[0]) if len(moved) == 2 else (TRUE,)
                flipped = -target if wanted is target else target
                for inner, way in zip(moved, ways, strict=False):
                    key = inner, flipped if term.operator == "fneg" else wanted
                    reached[key] = reached.get(key, FALSE) | (holds & way)

    def _origins(self, root: Term) -> list[Term]:
        """The terms whose bits `root` may pass on, each after those whose bits it passes on."""
        return reverse_postorder([root], self._moved)[::-1]

    def witnesses(self) -> dict[Term, Term]:
        """What was suggested for each variable. None is for a choice that bears on the run."""
        pinned = set(reverse_postorder(self._pinned, self._moved))
        found: dict[Term, Term] = {}
        for term, suggestions in self._witnesses.items():
            if term not in pinned:
                witness = variable = self._ours[term].variable
                for holds, wanted in reversed(suggestions):
                    witness = select(holds, wanted, witness)
                found[variable] = witness
        return found

    def guesses(self, *, propagate: bool, tame: bool) -> Mapping[Term, Term]:
        """For each choice of the source's, the target's for the same arithmetic in the same turn.

        Failing that it is an operand that is a NaN if `propagate`, and else the target's for the
        same operator. Without `tame`, only the wild choices are guessed.
        """
        theirs: dict[Hashable, list[Term]] = defaultdict(list)
        for term, choice in self._choices.items():
            for key in _keys(choice.plain) if term not in self._ours else ():
                theirs[key].append(choice.variable)
        turns: Counter[Hashable] = Counter()
        guessed: dict[Term, Term] = {}
        rebuilt: dict[Term, Term] = {}
        for term, (variable, plain, operands) in self._ours.items():
            for inner in subterms([plain, *operands], rebuilt):
                rebuilt[inner] = with_arguments(inner, [rebuilt[x] for x in inner.arguments])
            guess = constant(0, variable.sort)
            for operand in reversed(operands) if propagate else ():
                guess = select(rebuilt[operand].is_nan(), rebuilt[operand], guess)
            for key in _keys(rebuilt[plain])[propagate:]:
                if partners := theirs.get(key):
                    guess = partners[min(turns[key], len(partners) - 1)]
                turns[key] += 1
            if tame or term not in self._tame:
                guessed[variable] = rebuilt[variable] = guess
        return guessed

    @property
    def variables(self) -> list[Term]:
        return [choice.variable for choice in self._choices.values()]

    @property
    def tame_variables(self) -> list[Term]:
        return [choice.variable for term, choice in self._ours.items() if term in self._tame]


def _truth(holds: bool) -> Term:
    return TRUE if holds else FALSE


def _may_be_nan(term: Term) -> bool:
    return term.sort.is_float and term.operator not in _NEVER_NAN and term.is_nan() is not FALSE


def _keys(plain: Term) -> tuple[Hashable, Hashable]:
    """What two results of arithmetic share if they are of one operator, and if they are one."""
    commutes = plain.operator in COMMUTATIVE_OPERATORS
    same = (plain.operator, frozenset(plain.arguments)) if commutes else plain
    return (plain.operator, plain.sort), same
