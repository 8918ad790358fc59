"""What validation reports: a verdict for each function, and the run that refutes one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from ..verdicts import Verdict, exit_code, tally, weakest

Difference: TypeAlias = Literal["ub", "poison", "value", "memory", "events"]


@dataclass(frozen=True)
class Binding:
    """A value in a counterexample, as the user would spell it."""

    name: str
    type: str
    value: str

    def __str__(self) -> str:
        return f"{self.name} = {self.value} : {self.type}"


@dataclass(frozen=True)
class Step:
    """An op that ran, or a block that was entered, and the values that it defined."""

    line: int | None
    op: str
    values: Sequence[Binding] = ()

    def __str__(self) -> str:
        place = "" if self.line is None else f"line {self.line}: "
        return f"{place}{self.op}  {', '.join(map(str, self.values))}".rstrip()


@dataclass(frozen=True)
class Trace:
    steps: Sequence[Step]
    ending: str


@dataclass(frozen=True)
class Counterexample:
    difference: Difference
    message: str
    inputs: Sequence[Binding]
    """The arguments, and then the cells of memory that were read."""
    source: Trace
    target: Trace

    def lines(self) -> Iterator[str]:
        if self.inputs:
            yield "inputs"
            yield from (f"  {binding}" for binding in self.inputs)
        for side, trace in (("source", self.source), ("target", self.target)):
            yield side
            yield from (f"  {line}" for line in (*trace.steps, trace.ending))


@dataclass(frozen=True)
class FunctionVerdict:
    function: str
    """The function's symbol, such as `@f` or `@kernels::@f`."""
    verdict: Verdict
    reason: str = ""
    counterexample: Counterexample | None = None
    notes: Sequence[str] = ()
    """What the verdict assumes."""

    def __str__(self) -> str:
        heading = f"{self.function}: {self.verdict}" + (f": {self.reason}" if self.reason else "")
        details = self.counterexample.lines() if self.counterexample else ()
        return "\n  ".join([heading, *details, *(f"note: {note}" for note in self.notes)])


@dataclass(frozen=True)
class Validation:
    """The verdicts on a pair of modules. `str` gives what `kildall validate` prints."""

    functions: Sequence[FunctionVerdict]
    unpaired: Sequence[str] = ()
    """Functions that outsiders can call in only one of the modules. Each is *unsupported*."""

    @property
    def verdict(self) -> Verdict:
        """*Refuted* if any function is, else the first that is undecided, else *proved*."""
        return weakest(function.verdict for function in self.functions)

    @property
    def exit_code(self) -> int:
        return exit_code(function.verdict for function in self.functions)

    def __bool__(self) -> bool:
        """Whether everything is proved, so that `assert validate(...)` means what it says."""
        return self.verdict is Verdict.PROVED

    def as_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict, **asdict(self)}

    def __str__(self) -> str:
        lines = [*map(str, self.functions)]
        if len(self.functions) > 1:
            lines.append(tally(function.verdict for function in self.functions))
        return "\n".join(lines)
