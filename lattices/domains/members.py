"""What is known of a value that is not wholly constant.

These facts lie between a constant and `TOP` while constants are being solved, and are `TOP` to
whoever reads the results.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import is_
from typing import Any, NamedTuple

from xdsl.ir import Attribute

from ...dataflow.fixpoint.lattice import TOP
from ...ir.semantics import Layout, layout_of
from .constants import POISON, Constant, ConstantLattice

MAX_MEMBERS = 64
"""A composite of more scalars has one fact for all of them. Each may grow twice, so this also
bounds how often a value is visited."""


class Members(NamedTuple):
    """A fact for each member of a composite. Make it with `compose`."""

    facts: tuple[Any, ...]
    layout: Layout | None


class Converted(NamedTuple):
    """The value stands for one of another type, which has this fact."""

    type: Attribute
    fact: Any


PARTIAL = frozenset((Members, Converted))
_join_constants = ConstantLattice().join


def whole(fact: Any) -> Any:
    """What `fact` says of the value as a whole."""
    return TOP if type(fact) in PARTIAL else fact


def is_small(layout: Layout | None) -> bool:
    return layout is not None and 0 < layout.size <= MAX_MEMBERS


def _inner(layout: Layout) -> Sequence[Layout]:
    if layout.members or not layout.shape:
        return layout.members
    return [layout_of(layout.sort, layout.shape[1:] or None)] * layout.shape[0]


def _has_bits(fact: Any) -> bool:
    return type(fact) is Constant and isinstance(fact.value, int | tuple) and not fact.is_distinct


def split(fact: Any, count: int) -> Sequence[Any]:
    """The facts of the `count` members of a composite."""
    if type(fact) is Members:
        found = fact.facts
    elif _has_bits(fact) and isinstance(fact.value, tuple):
        found, start = [], 0
        for layout in _inner(fact.layout):
            lanes = fact.value if len(fact.value) == 1 else fact.value[start : start + layout.size]
            found.append(Constant(layout.normalize(lanes), layout, fact.dialects))
            start += layout.size
    else:
        found = [POISON] * count if fact is POISON else ()
    return found if len(found) == count else [TOP] * count


def compose(facts: Sequence[Any], layout: Layout | None) -> Any:
    """The fact of a composite whose members have `facts`."""
    if facts[0] is TOP or facts[0] is POISON:
        if all(fact is facts[0] for fact in facts):
            return facts[0]
    elif layout and is_small(layout) and all(map(_has_bits, facts)):
        lanes = [bits for fact in facts for bits in lanes_of(fact, fact.layout)]
        dialects = frozenset[str]().union(*(fact.dialects for fact in facts))
        return Constant(layout.normalize(lanes), layout, dialects)
    return Members(tuple(facts), layout)


def lanes_of(fact: Any, layout: Layout) -> list[Any]:
    """For each lane of a small layout its bits, None for poison, or `TOP`."""
    if type(fact) is Members:
        inner = _inner(layout)
        return [
            x for pair in zip(split(fact, len(inner)), inner, strict=True) for x in lanes_of(*pair)
        ]
    if not _has_bits(fact):
        return [None if fact is POISON else TOP] * layout.size
    lanes = list(fact.value) if isinstance(fact.value, tuple) else [fact.value]
    return lanes * layout.size if len(lanes) == 1 else lanes


def of_lanes(lanes: Sequence[Any], layout: Layout) -> Any:
    """The reverse of `lanes_of`."""
    if TOP not in lanes and None not in lanes:
        return Constant(layout.normalize(lanes), layout)
    if len(lanes) == 1:
        return TOP if lanes[0] is TOP else POISON
    facts, start = [], 0
    for inner in _inner(layout):
        facts.append(of_lanes(lanes[start : start + inner.size], inner))
        start += inner.size
    return compose(facts, layout)


def join(a: Any, b: Any) -> Any:
    """That of `ConstantLattice`, but member by member where the wholes differ."""
    if a is b or a is TOP or b is POISON:
        return a
    if b is TOP or a is POISON:
        return b
    if type(a) is Converted or type(b) is Converted:
        if type(a) is not type(b) or a.type != b.type or (inner := join(a.fact, b.fact)) is TOP:
            return TOP
        return a if inner is a.fact else Converted(a.type, inner)
    if type(a) is Members or type(b) is Members:
        count = len((a if type(a) is Members else b).facts)
    elif (joined := _join_constants(a, b)) is not TOP or not is_small(a.layout):
        return joined
    else:
        count = len(_inner(a.layout))
    if not count or a.layout is not b.layout:
        return TOP
    old = split(a, count)
    facts = list(map(join, old, split(b, count)))
    return a if old[0] is not TOP and all(map(is_, facts, old)) else compose(facts, a.layout)


class MemberLattice(ConstantLattice):
    """Constants, with a fact for each member of a composite."""

    join = staticmethod(join)  # pyright: ignore[reportAssignmentType]
