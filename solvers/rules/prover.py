"""Proving a rule: every rewrite of it, in every dialect and at every type at which it fires."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute

from ...ir.algebra import FALSE, Term
from ...ir.attributes import attribute_text, bit_width
from ...ir.errors import KildallError, describe_exception
from ...ir.models import Models
from ...ir.rules import Rule, Type, Types
from ...ir.rules.expressions import Variable
from ...ir.rules.instances import IllTypedTarget, Instance
from ...ir.rules.rewrites import Rewrite
from ...ir.rules.variants import lexicon_of
from ...ir.semantics import Unsupported
from ..pool import run_tasks
from ..smt import Answer, find_model
from ..verdicts import Verdict
from .goals import Goals, asymmetries, in_order
from .replay import Replay
from .results import RuleProof

DEFAULT_TIMEOUT = 30.0
_IMPATIENCE = 30
"""Once one query has run out of time, the rule's others get this many times less."""
_MAX_REMEMBERED = 1 << 15

_settled: dict[Term, Answer] = {}
"""Dialects whose ops mean the same give the same goal, and terms that are equal are one object."""


def _solve(goal: Term, timeout: float, *, shrink: bool = True) -> Answer:
    if goal is FALSE:
        return Answer()
    if goal not in _settled:
        answer = find_model(in_order(goal), timeout=timeout, shrink=shrink)
        if answer.reason:
            return answer
        if len(_settled) > _MAX_REMEMBERED:
            _settled.clear()
        _settled[goal] = answer
    return _settled[goal]


class Skipped(NamedTuple):
    """Types at which a rewrite does not fire."""

    reason: str
    source_has_meaning: bool


def instances_of(
    rule: Rule, models: Models, only: Types | None = None
) -> Iterator[Instance | Skipped]:
    """Those at `i8` come first, since they give the counterexamples that read best."""

    def difficulty(pair: tuple[Rewrite, Mapping[Type, Attribute]]) -> list[int]:
        bits = (bit_width(type) or 64 for type in pair[1].values())
        return sorted((0 if width == 8 else width for width in bits), reverse=True)

    pairs = [(each, chosen) for each in rule.rewrites for chosen in rule.choices(each)]
    for rewrite, chosen in sorted(pairs, key=difficulty):
        if only is not None and not all(type in only for type in chosen.values()):
            continue
        for dialect in lexicon_of(models).dialects(rewrite.source):
            named = (*chosen.values(), *(x.type for x in (*rewrite.matched, *rewrite.built)))
            has_index = any(isinstance(type, IndexType) for type in named)
            is_either = has_index and models.index_width is None
            for each in (models, models.narrow) if is_either else (models,):
                try:
                    yield Instance(rewrite, lexicon_of(each), dialect, chosen)
                except Unsupported as error:
                    yield Skipped(str(error), isinstance(error, IllTypedTarget))


def prove_rule(
    rule: Rule, models: Models, *, timeout: float = DEFAULT_TIMEOUT, only: Types | None = None
) -> RuleProof:
    """`timeout` is in seconds, for each query. With `only`, other types are left out."""
    if rule.unsupported:
        return RuleProof(rule.name, Verdict.UNSUPPORTED, reason=rule.unsupported)
    try:
        return _Proof(rule, timeout).run(instances_of(rule, models, only))
    except (TypeError, ValueError, ArithmeticError, AttributeError) as error:
        message = f"rule '{rule.name}': {describe_exception(error)}"
        raise KildallError(message, rule.position) from error


def prove_rules(
    rules: Sequence[Rule], models: Models, *, timeout: float = DEFAULT_TIMEOUT, jobs: int = 1
) -> Iterator[RuleProof]:
    """The proof of each rule, in order, found by `jobs` processes."""
    return run_tasks(
        lambda rule: prove_rule(rule, models, timeout=timeout),
        rules,
        jobs=min(jobs, len(rules)),
        on_death=lambda rule, reason: RuleProof(rule.name, Verdict.UNKNOWN, reason=reason),
        label=lambda rule: rule.name,
    )


class _Proof:
    def __init__(self, rule: Rule, timeout: float) -> None:
        self._rule, self._timeout, self._patience = rule, timeout, timeout
        self._proved: list[Instance] = []
        self._undecided: list[Instance] = []
        self._doubt: tuple[Verdict, str] | None = None
        self._fires: bool | None = False
        """None if the solver could not tell."""

    def run(self, instances: Iterable[Instance | Skipped]) -> RuleProof:
        name = self._rule.name
        reasons: dict[bool, str] = {}
        is_guarded_out = False
        for instance in instances:
            if isinstance(instance, Skipped):
                reasons.setdefault(instance.source_has_meaning, instance.reason)
            elif instance.guard is FALSE:
                is_guarded_out = True
            elif refutation := self._check(instance):
                return refutation
        if self._doubt:
            verdict, reason = self._doubt
            types = self._types(self._undecided)
            failing = {_key(instance) for instance in self._undecided}
            proved = self._types([x for x in self._proved if _key(x) not in failing])
            return RuleProof(name, verdict, types, reason, proved_types=proved)
        if not self._proved and (True in reasons or not is_guarded_out):
            reason = reasons.get(True) or reasons.get(False, "it declares no types")
            return RuleProof(name, Verdict.UNSUPPORTED, reason=reason)
        if self._fires is None:
            return RuleProof(name, Verdict.UNKNOWN, reason="it holds, but it may never fire")
        if not self._fires:
            reason = "its guard never holds, or its source always has undefined behaviour"
            return RuleProof(name, Verdict.VACUOUS, reason=reason)
        types, dialects = self._types(self._proved), _dialects(self._proved)
        return RuleProof(name, Verdict.PROVED, types, self._rule.note, dialects)

    def _check(self, instance: Instance) -> RuleProof | None:
        variants = (variant for each in instance.variants.values() for variant in each)
        if flag := next(filter(None, (variant.formula.unprovable for variant in variants)), None):
            return self._give_up(instance, Verdict.UNSUPPORTED, f"{flag} has no meaning yet")
        goals = Goals(instance)
        answer = _solve(goals.wrong, self._patience)
        if answer.model is not None:
            found = Replay(goals, answer.model).counterexample()
            if found is None:
                return self._give_up(instance, Verdict.UNKNOWN, "a counterexample did not replay")
            types, dialects = self._types([instance]), _dialects([instance])
            return RuleProof(
                self._rule.name,
                Verdict.REFUTED,
                types,
                found.reason,
                dialects,
                counterexample=found,
            )
        doubts = [
            ("it depends on a result that is left to the implementation", goals.doubtful),
            *((f"{op} is not commutative", goal) for op, goal in asymmetries(instance)),
        ]
        for reason, goal in doubts:
            if answer.is_unsatisfiable:
                answer = _solve(goal, self._patience, shrink=False)
                if answer.model is not None:
                    return self._give_up(instance, Verdict.UNKNOWN, reason)
        if answer.reason:
            self._patience = self._timeout / _IMPATIENCE
            return self._give_up(instance, Verdict.UNKNOWN, answer.reason)
        self._proved.append(instance)
        if not self._fires:
            answer = _solve(goals.alive, self._patience, shrink=False)
            if not answer.is_unsatisfiable:
                self._fires = None if answer.reason else True
        return None

    def _give_up(self, instance: Instance, verdict: Verdict, reason: str) -> None:
        self._undecided.append(instance)
        self._doubt = self._doubt or (verdict, reason)

    def _types(self, instances: Sequence[Instance]) -> str:
        """Such as "i8, i16", or with several type variables "i8, i16 (wide: i32)"."""
        groups: list[str] = []
        for variable, domain in self._rule.domains.items():
            used = {attribute_text(x.chosen[variable]) for x in instances if variable in x.chosen}
            if used:
                text = _with_index_widths(Types(*(x for x in domain.names if x in used)), instances)
                groups.append(f"({variable.name}: {text})" if groups else text)
        if groups:
            return " ".join(groups)
        fixed = (
            node.whole_type or instance.types[node]
            for instance in instances
            for node in _inputs(instance) or [instance.rewrite.source]
        )
        return _with_index_widths(Types(*map(attribute_text, fixed)), instances)


def _inputs(instance: Instance) -> list[Variable]:
    return [node for node in instance.rewrite.matched if isinstance(node, Variable)]


def _key(instance: Instance) -> tuple[Attribute, ...]:
    return tuple(instance.chosen.values())


def _with_index_widths(types: Types, instances: Sequence[Instance]) -> str:
    indexed = (x for x in instances if any(isinstance(t, IndexType) for t in x.types.values()))
    bits = sorted({instance.lexicon.models.index_sort.width for instance in indexed})
    return str(types).replace("index", f"index of {' and '.join(map(str, bits))} bits")


def _dialects(instances: Sequence[Instance]) -> list[str]:
    """Those that were proved apart, for a rule over primitives."""
    return sorted({x.dialect for x in instances if x.rewrite.source.name is None})
