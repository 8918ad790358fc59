"""What is found of each instance of a rule, and the one verdict that those add up to.

Findings hold only text, since they come back from other processes.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute

from ...ir.attributes import attribute_text
from ...ir.rules import Rule, Type, Types
from ...ir.rules.expressions import Variable
from ...ir.rules.instances import Instance
from ..verdicts import Verdict
from .results import Counterexample, RuleProof


class Place(NamedTuple):
    chosen: Mapping[int, str]
    """The type of each type variable, by its position in the rule. Their names may be alike."""
    inputs: Sequence[str] = ()
    """Their types, which are named where there is no type variable."""
    index_width: int | None = None
    dialect: str | None = None
    """For a rule over primitives, whose dialects are proved apart."""


class Finding(NamedTuple):
    place: Place
    verdict: Verdict
    reason: str = ""
    counterexample: Counterexample | None = None
    fires: bool | None = False
    """Whether the rule can fire, here or at an earlier place. None if the solver could not tell."""


class Skipped(NamedTuple):
    """Types at which a rewrite does not fire."""

    reason: str
    source_has_meaning: bool


def numbered(rule: Rule, chosen: Mapping[Type, Attribute]) -> dict[int, str]:
    return {n: attribute_text(chosen[x]) for n, x in enumerate(rule.domains) if x in chosen}


def place_of(rule: Rule, instance: Instance) -> Place:
    source, types = instance.rewrite.source, instance.types
    inputs = [node for node in instance.rewrite.matched if isinstance(node, Variable)] or [source]
    has_index = any(isinstance(type, IndexType) for type in types.values())
    return Place(
        numbered(rule, instance.chosen),
        [] if instance.chosen else [attribute_text(x.whole_type or types[x]) for x in inputs],
        instance.lexicon.models.index_sort.width if has_index else None,
        instance.dialect if source.name is None else None,
    )


def conclude(rule: Rule, findings: Iterable[Finding | Skipped]) -> RuleProof:
    """Reads no further than a refutation."""
    reasons: dict[bool, str] = {}
    found: list[Finding] = []
    for each in findings:
        if isinstance(each, Skipped):
            reasons.setdefault(each.source_has_meaning, each.reason)
        elif each.verdict is Verdict.REFUTED:
            about = _types(rule, [each]), each.reason, _dialects([each])
            return RuleProof(rule.name, each.verdict, *about, counterexample=each.counterexample)
        else:
            found.append(each)
    proved = [x for x in found if x.verdict is Verdict.PROVED]
    if undecided := [x for x in found if x.verdict not in (Verdict.PROVED, Verdict.VACUOUS)]:
        failing = {tuple(x.place.chosen.values()) for x in undecided}
        holds = _types(rule, [x for x in proved if tuple(x.place.chosen.values()) not in failing])
        first, types = undecided[0], _types(rule, undecided)
        return RuleProof(rule.name, first.verdict, types, first.reason, proved_types=holds)
    if not proved and (True in reasons or not found):
        reason = reasons.get(True) or reasons.get(False, "it declares no types")
        return RuleProof(rule.name, Verdict.UNSUPPORTED, reason=reason)
    if any(x.fires for x in proved):
        types, dialects = _types(rule, proved), _dialects(proved)
        return RuleProof(rule.name, Verdict.PROVED, types, rule.note, dialects)
    if any(x.fires is None for x in proved):
        return RuleProof(rule.name, Verdict.UNKNOWN, reason="it holds, but it may never fire")
    reason = "its guard never holds, or its source always has undefined behaviour"
    return RuleProof(rule.name, Verdict.VACUOUS, reason=reason)


def _types(rule: Rule, findings: Sequence[Finding]) -> str:
    """Such as "i8, i16", or with several type variables "i8, i16 (wide: i32)"."""
    places = [finding.place for finding in findings]
    groups: list[str] = []
    for number, (variable, domain) in enumerate(rule.domains.items()):
        if used := {place.chosen.get(number) for place in places} - {None}:
            text = str(Types(*(name for name in domain.names if name in used)))
            groups.append(f"({variable.name}: {text})" if groups else text)
    text = " ".join(groups) or str(Types(*(type for place in places for type in place.inputs)))
    bits = " and ".join(map(str, sorted({x.index_width for x in places if x.index_width})))
    if not bits:
        return text
    sized = f"index of {bits} bits"
    # Where only a result is an index, its width still decides what the rule means.
    named, count = re.subn(r"(?<=[ ,])index\b(?!:)|^index\b", sized, text)
    return named if count else f"{text}, with {sized}"


def _dialects(findings: Sequence[Finding]) -> list[str]:
    return sorted({x.place.dialect for x in findings if x.place.dialect})
