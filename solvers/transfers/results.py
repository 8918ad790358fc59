"""What checking a transfer function concludes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, NamedTuple

from ...dataflow import SparseForward
from ...ir.algebra import FALSE, Term
from ...ir.semantics import layout_of
from ..verdicts import Verdict
from .obligations import Obligation, OnlyValue, allows


@dataclass(frozen=True)
class TransferProof:
    analysis: str
    function: str
    """A transfer function's key, a method such as "join", or "" for the whole analysis."""
    verdict: Verdict | None
    """None if there is nothing to check it against, which is no failure."""
    widths: tuple[int, ...] = ()
    """The widths at which it is proved."""
    is_enumerated: bool = False
    """It was checked on some facts, with all their values, and not on all facts."""
    details: tuple[str, ...] = ()
    """A counterexample, or why there is no proof."""

    @property
    def name(self) -> str:
        return f"{self.analysis}: {self.function}" if self.function else self.analysis

    @property
    def scope(self) -> str:
        """Such as "for all facts at i1-i8, i16"."""
        runs = groupby(enumerate(self.widths), lambda pair: pair[1] - pair[0])
        spans = [[width for _, width in run] for _, run in runs]
        names = [f"i{x[0]}" if len(x) == 1 else f"i{x[0]}-i{x[-1]}" for x in spans]
        facts = "on enumerated facts" if self.is_enumerated else "for all facts"
        return f"{facts} at {', '.join(names)}" if names else ""

    def __str__(self) -> str:
        heading = " ".join(filter(None, (self.verdict or "not checkable", self.scope)))
        return "\n  ".join((f"{self.name}: {heading}", *self.details))

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}


class Outcome(NamedTuple):
    """Of one obligation. With neither field, it holds."""

    counterexample: tuple[str, ...] = ()
    reason: str | None = None


def counterexample(
    analysis: SparseForward[Any],
    obligation: Obligation,
    facts: Sequence[Any],
    answers: Sequence[Any],
    bits_of: Callable[[Term], int],
) -> Outcome:
    """Describe concrete facts and values that break an obligation, after replaying them."""

    def shown(term: Term) -> str:
        return layout_of(term.sort).show(bits_of(term))

    lines = [obligation.label]
    for index, operand in enumerate(obligation.operands):
        if obligation.takes_bits:
            lines.append(f"{operand.name} = {shown(operand)}")
        elif obligation.given is None or index in obligation.given:
            lines.append(f"{operand.name} = {shown(operand)}, in {analysis.show(facts[index])}")
        else:
            lines.append(f"the other fact is {analysis.show(facts[index])}")
    for answer, result in zip(answers, obligation.results, strict=True):
        if allows(analysis, answer, result.like(bits_of(result))) is FALSE:
            if isinstance(answer, OnlyValue):
                said = layout_of(result.sort).show(answer.value.bits)
            else:
                said = "no value" if answer is None else analysis.show(answer)
            return Outcome((*lines, f"it gives {said}, but the value can be {shown(result)}"))
    return Outcome(reason=f"{obligation.label}: a counterexample did not replay")
