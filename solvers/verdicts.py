"""What a proof attempt can conclude, and the exit code that follows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    PROVED = "proved"
    """Holds for all inputs, at the types named."""
    REFUTED = "refuted"
    """Comes with a counterexample that has been replayed."""
    BOUNDED = "bounded"
    """No counterexample within the loop bound, but some run exceeds it."""
    VACUOUS = "vacuous"
    """The rule can never fire, or the source always has undefined behaviour."""
    UNKNOWN = "unknown"
    """The solver gave up."""
    UNSUPPORTED = "unsupported"
    """An op, type or attribute has no meaning yet."""


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """*Refuted* if any is, else the first that is undecided, else *proved*."""
    unproved = [verdict for verdict in verdicts if verdict is not Verdict.PROVED]
    return Verdict.REFUTED if Verdict.REFUTED in unproved else [*unproved, Verdict.PROVED][0]


def exit_code(verdicts: Iterable[Verdict]) -> int:
    """1 if anything is refuted, else 3 if anything is undecided, else 0."""
    unproved = set(verdicts) - {Verdict.PROVED}
    return 1 if Verdict.REFUTED in unproved else 3 if unproved else 0


def tally(verdicts: Iterable[Verdict]) -> str:
    """Such as "3 proved, 1 bounded"."""
    counts = Counter(verdicts)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
