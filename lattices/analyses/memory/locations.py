"""Names for memory, arranged so that forgetting all that an access may touch takes constant time.

An *underlying object* is a buffer that is not a view of another. Objects fall into *alias classes*,
and each lists the classes in which others may overlap it. The accesses to an object fall into
*access paths*: those of one path differ only by constant offsets, so they name the same *location*
or disjoint ones.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple, TypeAlias

from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.algebra import Term
from ....ir.symbols import symbol_name
from ...domains.combinators import show_item


class Kind(IntEnum):
    ALLOCATION = 0
    GLOBAL = 1
    """One that is defined in this module."""
    ARGUMENT = 2
    """It existed before the function began: an argument, or a global that is defined elsewhere."""
    OTHER = 3


_OVERLAPS = {
    Kind.ALLOCATION: (Kind.OTHER,),
    Kind.GLOBAL: (Kind.ARGUMENT, Kind.OTHER),
    Kind.ARGUMENT: (Kind.GLOBAL, Kind.ARGUMENT, Kind.OTHER),
    Kind.OTHER: tuple(Kind),
}

SHARED_CLASSES = tuple(map(int, Kind))
"""The memory that a call or an unknown op can reach."""


class UnderlyingObject:
    def __init__(self, origin: SSAValue | Operation, kind: Kind, *, is_plain: bool) -> None:
        self.origin = origin
        """A value, or the op that defines a global."""
        self.kind = kind
        self.is_plain = is_plain
        """Whether different indices surely name different locations."""
        self.is_contained = True
        """Every use of it is an access or a view whose object is known."""
        self.is_constant = False
        self.whole = Location(AccessPath(self, (), None), ())
        self.accesses: list[Operation] = []
        self.join_group(0)

    def join_group(self, group: int) -> None:
        """Objects of different groups never overlap. Group 0 is the memory that has escaped."""
        first = group * len(Kind)
        self.is_shared = group == 0
        self.alias_class = first + self.kind
        self.may_alias = tuple(first + kind for kind in _OVERLAPS[self.kind])

    def __str__(self) -> str:
        origin = self.origin
        return f"@{symbol_name(origin)}" if isinstance(origin, Operation) else show_item(origin)


class Derived(NamedTuple):
    """An index that an op computes for itself, as an affine map does."""

    term: Term
    inputs: tuple[SSAValue, ...]
    """What each variable of the term stands for."""


Base: TypeAlias = "SSAValue | Derived | None"
"""What an index adds its constant offset to."""


class AccessPath:
    __slots__ = ("bases", "type", "underlying")

    def __init__(
        self, underlying: UnderlyingObject, bases: tuple[Base, ...], type: Attribute | None
    ) -> None:
        self.underlying = underlying
        self.bases = bases
        self.type = type
        """What is loaded or stored. None stands for any part of the object."""

    def values(self) -> list[SSAValue]:
        """The SSA values that say which memory this is."""
        found = [self.underlying.origin] if isinstance(self.underlying.origin, SSAValue) else []
        for base in self.bases:
            found += base.inputs if isinstance(base, Derived) else () if base is None else (base,)
        return found


class Location(NamedTuple):
    path: AccessPath
    offsets: tuple[int, ...]

    @property
    def underlying(self) -> UnderlyingObject:
        return self.path.underlying

    @property
    def is_exact(self) -> bool:
        return self.path.type is not None

    @property
    def is_fixed(self) -> bool:
        """Whether it is one location, at constant indices."""
        return self.is_exact and all(base is None for base in self.path.bases)

    def __str__(self) -> str:
        indices = ", ".join(map(_show_index, self.path.bases, self.offsets))
        return f"{self.underlying}[{indices if self.is_exact else '*'}]"


def _show_index(base: Base, offset: int) -> str:
    if base is None:
        return str(offset)
    if isinstance(base, Derived):
        text = f"f({', '.join(map(show_item, base.inputs))})"
    else:
        text = show_item(base)
    return f"{text} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else text
