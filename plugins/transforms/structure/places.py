"""Following a member of a composite back through the ops that only moved it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import Attribute, OpResult, SSAValue

from ....ir.models import Models
from ....ir.models.parts import (
    Construct,
    Extract,
    Insert,
    Part,
    Path,
    Split,
    extents_in,
    member_at,
    resolve,
)

MAX_STEPS = 64
"""One member is followed back through so many ops."""


class Place(NamedTuple):
    """The member of `whole` at `path`. With no path, it is `whole` itself."""

    whole: SSAValue
    path: Path = ()


def part_of(models: Models, value: SSAValue) -> Part | None:
    """That of the op which defines `value`."""
    if not isinstance(value, OpResult):
        return None
    model = models.of(value.op)
    return model.part(value.op) if model and model.part else None


def known_path(models: Models, part: Extract | Insert, member: Attribute) -> Path:
    """Empty unless the position is constant, and leads to a `member`."""
    path = resolve(models, part.whole.type, part.path, models.constant_bits)
    return path if path and member_at(models, part.whole.type, path) == member else ()


def insertion(models: Models, value: SSAValue) -> tuple[Insert, Path] | None:
    """The insert at a constant position that defines `value`."""
    part = part_of(models, value)
    if not isinstance(part, Insert) or part.whole.type != value.type:
        return None
    return (part, path) if (path := known_path(models, part, part.member.type)) else None


def prefixes(path: Path) -> Iterator[Path]:
    """From the shortest to `path` itself."""
    return (path[:length] for length in range(1, len(path) + 1))


def earlier(models: Models, place: Place) -> Place | None:
    """Where the member lay before the op that made its whole."""
    whole, path = place
    match part := part_of(models, whole):
        case Extract():
            taken = known_path(models, part, whole.type)
            return Place(part.whole, taken + path) if taken else None
        case Insert() if path and (written := known_path(models, part, part.member.type)):
            if path[: len(written)] == written:
                return Place(part.member, path[len(written) :])
            return None if written[: len(path)] == path else Place(part.whole, path)
        case Split(source, depth) if isinstance(whole, OpResult):
            extents, rest = (
                extents_in(models, source.type, depth, len(whole.op.results)),
                whole.index,
            )
            for extent in reversed(extents or ()):
                rest, index = divmod(rest, extent)
                path = (index, *path)
            return Place(source, path) if extents else None
        case Construct(members, depth) if len(path) >= depth:
            extents, position = extents_in(models, whole.type, depth, len(members)), 0
            for extent, index in zip(extents or (), path, strict=False):
                position = position * extent + index
            return Place(members[position], path[depth:]) if extents else None
        case _:
            return None


def history(models: Models, place: Place) -> list[Place]:
    """The places that have held a member, from `place` back."""
    places = [place]
    while len(places) < MAX_STEPS and (found := earlier(models, places[-1])):
        places.append(found)
    return places
