"""Constants in the members of a struct or a small vector, though other members are unknown."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from xdsl.ir import Attribute

from ...dataflow import TOP
from ...dataflow.graph import Node
from ...ir.adapter.nodes import operands_of
from ...ir.algebra import FALSE, TRUE
from ...ir.models import Models
from ...ir.models.parts import (
    Construct,
    Extract,
    Insert,
    Part,
    Path,
    Split,
    Zero,
    member_at,
    members_of,
    paths_in,
    resolve,
)
from ...ir.semantics import Lanes, Semantics, Unsupported
from ...ir.semantics.formula import unknown_lane
from ..domains.constants import POISON, Constant
from ..domains.members import (
    MAX_MEMBERS,
    Converted,
    compose,
    is_small,
    lanes_of,
    of_lanes,
    split,
)


class MemberFacts:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._applied = lru_cache(maxsize=1024)(_applied)

    def _tracked(self, type: Attribute) -> tuple[Sequence[Attribute], int]:
        """The members that have facts of their own, if any do, and how many facts that makes."""

        def count() -> tuple[Sequence[Attribute], int]:
            members = members_of(self._models, type)
            if not members or len(members) > MAX_MEMBERS:
                return (), 1
            total = sum(self._tracked(member)[1] for member in members)
            return (members, total) if total <= MAX_MEMBERS else ((), 1)

        return self._models.remembered((MemberFacts, id(type)), count, type)

    def member(self, fact: Any, type: Attribute, path: Path) -> Any:
        """The fact of the member at `path`, or None if it lies too deep to have one."""
        for index in path:
            members = self._tracked(type)[0]
            if not members:
                return None
            fact, type = split(fact, len(members))[index], members[index]
        return fact

    def replaced(self, fact: Any, type: Attribute, path: Path, member: Any) -> Any:
        """The fact of a composite once `member` is at `path`."""
        if not path:
            # It could hold the composite itself, and so nest deeper on each trip of a loop.
            return TOP if isinstance(member, Converted) else member
        members = self._tracked(type)[0]
        if not members:
            return TOP
        facts, index = list(split(fact, len(members))), path[0]
        facts[index] = self.replaced(facts[index], members[index], path[1:], member)
        return compose(facts, self._models.layout(type))

    def _zero(self, type: Attribute) -> Any:
        layout = self._models.layout(type)
        if layout is not None:
            return Constant(layout.normalize([0]), layout) if layout.size > 0 else TOP
        members = self._tracked(type)[0]
        return compose(list(map(self._zero, members)), None) if members else TOP

    def evaluate(self, node: Node, part: Part, operands: Sequence[Any]) -> Sequence[Any] | None:
        """The facts of the results, or None where the op's meaning may say more."""
        models, types = self._models, node.op.result_types
        is_constant = all(isinstance(fact, Constant) and fact is not POISON for fact in operands)
        if (
            operands
            and is_constant
            and (layout := models.layout(types[0]))
            and not is_small(layout)
        ):
            return None
        facts = dict(zip(map(id, operands_of(node.op)), operands, strict=True))

        def bits_of(step: object) -> Any:
            return facts[id(step)].value if isinstance(facts[id(step)], Constant) else None

        def paths(whole: Attribute, depth: int, members: Sequence[Attribute]) -> list[Path]:
            return paths_in(models, whole, depth, members) if self._tracked(whole)[0] else []

        found: list[Any] = []
        match part:
            case Extract(whole, position):
                path = resolve(models, whole.type, position, bits_of)
                if path and member_at(models, whole.type, path) == types[0]:
                    found = [self.member(facts[id(whole)], whole.type, path)]
            case Insert(member, whole, position):
                path = resolve(models, whole.type, position, bits_of)
                if path and member_at(models, whole.type, path) == member.type:
                    found = [self.replaced(facts[id(whole)], whole.type, path, facts[id(member)])]
            case Construct(members, depth):
                fact = TOP
                listed = paths(types[0], depth, [member.type for member in members])
                for path, member in zip(listed, members, strict=False):
                    fact = self.replaced(fact, types[0], path, facts[id(member)])
                found = [fact]
            case Split(whole, depth):
                listed = paths(whole.type, depth, types)
                found = [self.member(facts[id(whole)], whole.type, path) for path in listed]
            case Zero():
                found = [] if (zero := self._zero(types[0])) is TOP else [zero]
            case _:
                pass
        return found if found and None not in found else None

    def by_lanes(self, semantics: Semantics, operands: Sequence[Any]) -> Sequence[Any] | None:
        """What any meaning gives on small values, from the lanes that are known."""
        signature = semantics.signature
        if semantics.narrow or not all(map(is_small, (*signature.operands, *signature.results))):
            return None
        lanes = map(lanes_of, operands, signature.operands)
        return self._applied(semantics, tuple(map(tuple, lanes)))


def _applied(semantics: Semantics, operands: tuple[tuple[Any, ...], ...]) -> Sequence[Any] | None:
    given: list[Lanes] = []
    for position, layout in enumerate(semantics.signature.operands):
        stored = [
            unknown_lane((position, lane), layout.sort_at(lane)) if bits is TOP else bits
            for lane, bits in enumerate(operands[position])
        ]
        given.append(Lanes(layout, stored))
    try:
        outcome = semantics.apply(given)
    except Unsupported:
        return None
    if outcome.ub is not FALSE or outcome.unfoldable is not FALSE or outcome.vague is not FALSE:
        return None
    facts = []
    for lanes in outcome.results:
        known = [
            None if poison is TRUE else TOP if value.bits is None else value.bits
            for value, poison in lanes[:]
        ]
        facts.append(of_lanes(known, lanes.layout))
    return facts
