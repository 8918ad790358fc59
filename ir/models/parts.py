"""How ops build structs, arrays and vectors from members, and take them apart.

A path has the index of a member at each level of nesting.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from xdsl.ir import SSAValue


class Extract(NamedTuple):
    """The result is the member of `whole` at `path`."""

    whole: SSAValue
    path: tuple[int, ...]


class Insert(NamedTuple):
    """The result is `whole`, with `member` at `path`."""

    member: SSAValue
    whole: SSAValue
    path: tuple[int, ...]


class Construct(NamedTuple):
    """The result is made of these members, in order."""

    members: Sequence[SSAValue]


Part: TypeAlias = Extract | Insert | Construct
