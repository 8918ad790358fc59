"""One link of an explanation, and the words for places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.ir import Operation, OpResult, SSAValue

from ...ir.adapter.nodes import op_name
from ...ir.errors import Position
from ...ir.symbols import symbol_name
from ...ir.text import position_in_source, position_of, source_name
from ..contexts import Context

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
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def context_words(contexts: Sequence[Context[Any]]) -> str:
    """Such as "when called from line 6 and line 9"."""
    places = ["outside" for context in contexts if context.has_unknown_callers]
    places += (line_words(call) for context in contexts for call in context.calls)
    return f"when called from {listed(list(dict.fromkeys(places)))}"
