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
    `join` and from the transfer functions that would read it: their answer is `TOP` too."""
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

    def narrow(self, old: Fact, new: Fact) -> Fact:
        """A fact between `new` and `old`, which widening gave, such that repeating this soon stops.

        Without it, facts are recomputed from their sources only a few times.
        """
        return new

    def leq(self, a: Fact, b: Fact) -> bool:
        """Whether `b` covers `a`. Define it where facts that mean the same may differ by `==`."""
        return self.join(b, a) == b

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


def defines(lattice: Lattice[Any], method: str) -> bool:
    return getattr(type(lattice), method) is not getattr(Lattice, method)


def join_of(lattice: Lattice[Any]) -> Callable[[Any, Any], Any]:
    """The lattice's join, which gives its first fact itself wherever `leq` says that it may."""
    if not defines(lattice, "leq"):
        return lattice.join
    return lambda a, b: a if lattice.leq(b, a) else lattice.join(a, b)


class Operations:
    """What the solver does with the facts of one lattice."""

    def __init__(self, lattice: Lattice[Any], *, hides_top: bool) -> None:
        self.join, self.widen = join_of(lattice), lattice.widen
        self.narrow = lattice.narrow if defines(lattice, "narrow") else None
        if hides_top:
            self.join, self.widen = absorbing(self.join), absorbing(self.widen)
            if self.narrow:
                self.narrow = lambda old, new: new if old is TOP else lattice.narrow(old, new)

    def grow(self, old: Any, fact: Any) -> Any:
        """The join, which is `old` itself if that suffices."""
        joined = self.join(old, fact)
        return old if joined is old or joined == old else joined

    def same(self, a: Any, b: Any) -> bool:
        """Python calls 0.0 equal to -0.0, so the lattice is asked as well."""
        return a == b and self.grow(a, b) is a
