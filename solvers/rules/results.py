"""What the prover says of a rule, as text and as JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..verdicts import Verdict


@dataclass(frozen=True)
class Counterexample:
    """Inputs on which the rule's two sides have been run, and gave different results."""

    reason: str
    inputs: Mapping[str, str]
    """The value and type of each of the rule's variables."""
    source: Sequence[str]
    """One line for each op, with what it gave."""
    target: Sequence[str]

    def __str__(self) -> str:
        rows = {
            "inputs": [f"{name} = {value}" for name, value in self.inputs.items()],
            "source": self.source,
            "target": self.target,
        }
        return "\n".join(
            f"  {'' if number else heading:<6}  {line}"
            for heading, lines in rows.items()
            for number, line in enumerate(lines)
        )


@dataclass(frozen=True)
class RuleProof:
    name: str
    verdict: Verdict
    types: str = ""
    """Those that the verdict is about."""
    reason: str = ""
    dialects: Sequence[str] = ()
    proved_types: str = ""
    """For a rule that is neither proved nor refuted: the types at which it does hold."""
    counterexample: Counterexample | None = None

    def __str__(self) -> str:
        text = f"{self.name}: {self.verdict}"
        text += f" at {self.types}" if self.types else ""
        text += f" in {', '.join(self.dialects)}" if self.dialects else ""
        text += f": {self.reason}" if self.reason else ""
        text += f"\n  it is proved at {self.proved_types}" if self.proved_types else ""
        return text + (f"\n{self.counterexample}" if self.counterexample else "")

    def as_json(self) -> dict[str, Any]:
        return asdict(self)
