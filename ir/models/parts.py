"""How ops build structs, arrays and vectors from members, and take them apart.

A path has the index of a member at each level of nesting. A member of a vector of several
dimensions is a vector of the others.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from xdsl.dialects.builtin import TensorType, VectorType
from xdsl.ir import Attribute, SSAValue

if TYPE_CHECKING:
    from .table import Models

Path: TypeAlias = tuple[int, ...]
Position: TypeAlias = tuple[int | SSAValue, ...]
"""A path of which operands may give steps. It says nothing of a step that is out of bounds."""


class Extract(NamedTuple):
    """The result is the member of `whole` at `path`."""

    whole: SSAValue
    path: Position
    properties_at: Callable[[Path], Mapping[str, Attribute]] | None = None
    """The properties with which such an op, given only a whole, takes the member at a path."""


class Insert(NamedTuple):
    """The result is `whole`, with `member` at `path`."""

    member: SSAValue
    whole: SSAValue
    path: Position


class Construct(NamedTuple):
    """The result is made of these members, in order. They lie `depth` levels down."""

    members: Sequence[SSAValue]
    depth: int = 1


class Split(NamedTuple):
    """The results are all the members of `whole` that lie `depth` levels down, in order."""

    whole: SSAValue
    depth: int = 1


class Zero(NamedTuple):
    """Every number in the result is zero, and every pointer is null."""


class Convert(NamedTuple):
    """The results stand for `sources` in other types, so converting them back gives `sources`."""

    sources: Sequence[SSAValue]


Part: TypeAlias = Extract | Insert | Construct | Split | Zero | Convert


class Repeated(Sequence[Attribute]):
    """The members of an array, in a space that does not grow with its length."""

    def __init__(self, length: int, element: Attribute) -> None:
        self.length, self.element = length, element

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self.length)[index]
        return Repeated(len(chosen), self.element) if isinstance(chosen, range) else self.element


def members_of(models: Models, type: Attribute) -> Sequence[Attribute] | None:
    """The types of the members of a composite. None for another type, or if they are not known."""
    return models.remembered((members_of, id(type)), lambda: _members(models, type), type)


def _members(models: Models, type: Attribute) -> Sequence[Attribute] | None:
    if not isinstance(type, VectorType | TensorType):
        found = (each.members(type) for each in models.describers(type) if each.members)
        return next((members for members in found if members is not None), None)
    shape = type.get_shape()
    if isinstance(type, VectorType):
        is_fixed = not any(type.get_scalable_dims())
    else:
        is_fixed = models.layout(type) is not None
    if not shape or min(shape) < 0 or not is_fixed:
        return None
    row = type.__class__(type.element_type, shape[1:]) if shape[1:] else type.element_type
    return Repeated(shape[0], row)


def member_at(models: Models, type: Attribute, path: Path) -> Attribute | None:
    """The type at the end of `path`, or None if the path leads out of `type`."""
    for index in path:
        members = members_of(models, type)
        if members is None or not 0 <= index < len(members):
            return None
        type = members[index]
    return type


def resolve(
    models: Models, type: Attribute, position: Position, bits_of: Callable[[SSAValue], Any]
) -> Path | None:
    """`position` as a path within `type`, if `bits_of` gives a number for each of its operands."""
    path: list[int] = []
    for step in position:
        if isinstance(step, SSAValue):
            bits, layout = bits_of(step), models.layout(step.type)
            if not isinstance(bits, int) or layout is None:
                return None
            step = layout.sort.signed(bits)
        path.append(step)
    return None if member_at(models, type, tuple(path)) is None else tuple(path)


def extents_in(models: Models, type: Attribute, depth: int, count: int) -> list[int] | None:
    """The members at each of `depth` levels, if that makes `count` of them in all."""
    extents: list[int] = []
    for _ in range(depth):
        members = members_of(models, type)
        if not members:
            return None
        extents.append(len(members))
        type = members[0]
    return extents if prod(extents) == count else None


def paths_in(
    models: Models, type: Attribute, depth: int, members: Sequence[Attribute]
) -> list[Path]:
    """The paths of the members that lie `depth` levels down, if they have these types."""
    extents = extents_in(models, type, depth, len(members))
    paths = list(product(*map(range, extents))) if extents else []
    return paths if [member_at(models, type, path) for path in paths] == list(members) else []
