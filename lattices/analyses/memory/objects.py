"""Underlying objects: the buffers that are not views of others.

They fall into *alias classes*, and each lists the classes in which others may overlap it. So
forgetting all the other objects that an access may touch takes constant time.
"""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

from xdsl.ir import Operation, SSAValue

from ....ir.symbols import symbol_name
from ...domains.combinators import show_item

if TYPE_CHECKING:
    from ....dataflow.graph import FlowGraph
    from .locations import AccessPath


class Kind(IntEnum):
    ALLOCATION = 0
    GLOBAL = 1
    """One that is defined in this module."""
    ARGUMENT = 2
    """It existed before the function began: an argument, or a global that is defined elsewhere."""
    OTHER = 3
    """It was chosen, loaded or returned, and may be any of the others."""


_OVERLAPS = {
    Kind.ALLOCATION: (Kind.OTHER,),
    Kind.GLOBAL: (Kind.ARGUMENT, Kind.OTHER),
    Kind.ARGUMENT: (Kind.GLOBAL, Kind.ARGUMENT, Kind.OTHER),
    Kind.OTHER: tuple(Kind),
}

SHARED_CLASSES = tuple(map(int, Kind))
"""The memory that a call or an unknown op can reach."""


class UnderlyingObject:
    anywhere: AccessPath
    """The path of the location that stands for any part of it."""

    def __init__(self, origin: SSAValue | Operation, kind: Kind, graph: FlowGraph) -> None:
        self.graph = graph
        """That of the function in which it is known by this name."""
        self.origin = origin
        """A value, or the op that defines a global."""
        self.kind = kind
        self.is_contained = True
        """Every use of it is an access or a view whose object is known."""
        self.is_constant = self.is_on_stack = False
        self.sizes: tuple[int, ...] | None = None
        """Its bytes in each data layout, if they are known."""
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
