"""Which calls lead to which of a function's facts, in a few words however many calls there are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from xdsl.ir import Operation

from ..ir.text import position_in_source
from .contexts import Context
from .graph.flow import FlowGraph
from .results import Facts

OUTSIDE, ELIDED = "outside", "..."
Calls: TypeAlias = "tuple[Operation | str, ...]"
"""A call string, the outermost first. It may begin with `OUTSIDE`, and have an `ELIDED` part."""
MANY = 1_000_000
_MAX_STRINGS, _MAX_LENGTH = 4, 6


class Callers(NamedTuple):
    """The ways to some contexts. Each goes back only as far as tells them from the others."""

    strings: Sequence[Calls]
    total: int
    """With those that are left out, up to `MANY`."""
    is_merged: bool = False


class Case(NamedTuple):
    text: str
    contexts: Sequence[Context[Any]]
    callers: Callers


def cases(facts: Facts[Any], graph: FlowGraph, text: Callable[[Any], str]) -> list[Case]:
    """A function's contexts by what `text` says of their facts, unless it says one thing."""
    groups: dict[str, list[Context[Any]]] = {}
    for context in facts.contexts(graph):
        groups.setdefault(text(context.facts), []).append(context)
    if len(groups) < 2:
        return []
    strings = vars(facts).get("_strings") or vars(facts).setdefault("_strings", _Strings(facts))
    found = [Case(words, group, strings.to(tuple(group))) for words, group in groups.items()]
    return sorted(found, key=lambda case: (case.callers.is_merged, _rank(case.callers.strings[0])))


def _rank(string: Calls) -> list[int]:
    positions = (None if isinstance(x, str) else position_in_source(x) for x in string)
    return [position.line if position else 0 for position in positions]


def _gathered(parts: Sequence[Callers], *, is_merged: bool = False) -> Callers:
    strings = sorted({x: None for part in parts for x in part.strings}, key=_rank)
    total = sum(part.total for part in parts) - sum(len(x.strings) for x in parts) + len(strings)
    return Callers(strings[:_MAX_STRINGS], min(total, MANY), is_merged)


class _Strings:
    """Calls that lead to the same contexts make a *class*, and are dealt with at once."""

    def __init__(self, facts: Facts[Any]) -> None:
        self._last: dict[frozenset[Context[Any]], Callers] = {}
        """The calls of each class."""
        self._longer: dict[Context[Any], dict[frozenset[Context[Any]], Callers]] = {}
        """For each class that leads to a context, the strings by which it does."""
        self._known: dict[tuple[Context[Any], ...], Callers] = {}
        for graph in sorted(facts.calls.graphs, key=facts.calls.order.__getitem__):
            self._add(facts.contexts(graph))

    def _add(self, contexts: Sequence[Context[Any]]) -> None:
        targets: dict[Operation, set[Context[Any]]] = {}
        for context in contexts:
            for call in context.calls:
                targets.setdefault(call, set()).add(context)
        classes = {call: frozenset(found) for call, found in targets.items()}
        members: dict[frozenset[Context[Any]], list[Callers]] = {}
        for call, kind in classes.items():
            members.setdefault(kind, []).append(Callers([(call,)], 1))
        self._last.update((kind, _gathered(calls)) for kind, calls in members.items())
        for context in contexts:
            ways: dict[frozenset[Context[Any]], list[Callers]] = {}
            for caller, site in context.callers:
                call = site.node.op
                ways.setdefault(classes[call], []).append(self._through(caller, call))
            self._longer[context] = {kind: _gathered(each) for kind, each in ways.items()}

    def _through(self, caller: Context[Any], call: Operation) -> Callers:
        if caller not in self._longer:  # A recursion.
            return Callers([(ELIDED, call)], 1)
        before = self.to((caller,))
        strings = [(*x, call) for x in before.strings]
        # The outermost call is the one that tells it from others.
        cut = [x if len(x) <= _MAX_LENGTH else (*x[:2], ELIDED, *x[-3:]) for x in strings]
        return Callers(cut, before.total)

    def to(self, group: tuple[Context[Any], ...]) -> Callers:
        if group not in self._known:
            parts = [Callers([(OUTSIDE,)], 1) for x in group if x.has_unknown_callers]
            members, whole = set(group), dict[frozenset[Context[Any]], None]()
            for kind, longer in (each for x in group for each in self._longer[x].items()):
                if kind <= members:
                    whole[kind] = None
                else:
                    parts.append(longer)
            parts += map(self._last.__getitem__, whole)
            self._known[group] = _gathered(parts, is_merged=any(x.is_merged for x in group))
        return self._known[group]
