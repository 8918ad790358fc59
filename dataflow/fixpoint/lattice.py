"""The lattice protocol. Facts are immutable values that compare with `==`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any, Generic, TypeVar

Fact = TypeVar("Fact")


class _Top(Enum):
    TOP = "?"

    def __repr__(self) -> str:
        return "TOP"

    def __str__(self) -> str:
        return self.value


TOP: Any = _Top.TOP
"""Anything at all: the top of a lattice that has no more natural one."""


def absorbing(combine: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A join or a widening that gives `TOP` for `TOP`, without `combine` seeing it."""
    return lambda a, b: TOP if a is TOP or b is TOP else combine(a, b)


def join_all(join: Callable[[Any, Any], Any], states: list[Any]) -> Any:
    """Join in pairs. A join costs as much as its states differ, and a running total of many
    would differ from each by more and more."""
    while len(states) > 1:
        odd = states[-1:] if len(states) % 2 else []
        states = [*map(join, states[::2], states[1::2]), *odd]
    return states[0]


class Lattice(ABC, Generic[Fact]):
    """Only `join` is required. None is never a fact: it means "no value yet"."""

    top: Fact | None = None
    """What is assumed of the unknown. Without one the engine uses `TOP`, and keeps it from
    `join` and from transfer functions: whatever reads it becomes `TOP` too."""
    bottom: Fact | None = None
    """What joins to no effect. A sparse backward analysis starts every value here."""

    @abstractmethod
    def join(self, a: Fact, b: Fact) -> Fact:
        """The least fact that covers both. Returning `a` itself when it suffices is fastest."""

    def widen(self, old: Fact, new: Fact) -> Fact:
        """A fact that covers `new`, which covers `old`, such that repeating this soon stops.

        Only a lattice with very long chains needs it.
        """
        return new

    def samples(self) -> Iterable[Fact]:
        """Some facts, of use for a value of any type, on which to test laws and transfers."""
        return ()

    def show(self, fact: Fact) -> str:
        return str(fact)

    def excerpt(self, fact: Fact, known: Fact | None, limit: int) -> Fact | None:
        """For facts made of entries: those that `known` lacks, or None if they exceed `limit`.

        With this, a report shows only the changes of a state that is too large to repeat.
        """
        return fact
