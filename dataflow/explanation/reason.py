"""One link of an explanation, and the words for places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue

from ...ir.adapter.nodes import op_name
from ...ir.errors import Position
from ...ir.symbols import symbol_name
from ...ir.text import position_in_source, position_of, source_name
from ..call_strings import MANY, Callers, Case

_MAX_LISTED = 4


@dataclass(eq=False)
class Reason:
    place: Operation | SSAValue
    text: str
    cause: Reason | None = None

    @property
    def position(self) -> Position | None:
        return position_of(self.place)

    def chain(self) -> list[Reason]:
        """This reason, its cause, and so on to the end."""
        reasons: list[Reason] = [self]
        while reasons[-1].cause is not None:
            reasons.append(reasons[-1].cause)
        return reasons

    def __repr__(self) -> str:
        return f"Reason({self.text!r})"


def value_name(value: SSAValue) -> str:
    """The user's name for a value, or else words for it."""
    if name := source_name(value) or (value.name_hint and f"%{value.name_hint}"):
        return name
    return f"{'result' if isinstance(value, OpResult) else 'argument'} {getattr(value, 'index', 0)}"


def op_words(op: Operation) -> str:
    name = symbol_name(op)
    return f"'{op_name(op)}'" if name is None else f"@{name}"


def line_words(op: Operation) -> str:
    if position := position_in_source(op):
        return f"line {position.line}"
    return str(position_of(op) or op_words(op))


def listed(items: Sequence[str]) -> str:
    shown = list(items[:_MAX_LISTED])
    if len(items) > _MAX_LISTED:
        shown.append(f"{len(items) - _MAX_LISTED} more")
    return _enumerated(shown)


def _enumerated(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def callers_words(callers: Callers) -> str:
    """Such as "from line 6, line 12 > line 3 and 40 more"."""
    items = [
        " > ".join(call if isinstance(call, str) else line_words(call) for call in string)
        for string in callers.strings
    ]
    items = list(dict.fromkeys(items))
    if more := callers.total - len(callers.strings):
        items.append("many more" if callers.total == MANY else f"{more:,} more")
    return f"from {_enumerated(items)}{', merged at the limit' if callers.is_merged else ''}"


def cases_words(cases: Sequence[Case]) -> str:
    return "; ".join(f"{case.text} {callers_words(case.callers)}" for case in cases)
