"""Finding the slots that are not needed: those that never vary, repeat another or go unused.

A slot that is fed one value, or itself, is that value: the "trivial phi" of Braun et al., "Simple
and efficient construction of static single assignment form" (2013). One redundant slot may make
another so. Such chains are followed to their end here, as an edit for each link is quadratic.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Sequence

from xdsl.ir import Operation, OpResult, SSAValue, Use

from ....ir.adapter.nodes import next_use, operand_uses, operands_of
from ....ir.models import Models, Slot
from ....ir.removal import DeadOps

IsVisible = Callable[[SSAValue, Slot], bool]
"""Whether a value can be used wherever the parameters of a slot can."""

_FindEquals = Callable[[Slot, list[SSAValue]], Sequence[SSAValue] | None]
"""Given the values that feed a slot, one that equals each of its parameters."""


def stand_ins(slots: Sequence[Slot], is_visible: IsVisible) -> list[tuple[SSAValue, SSAValue]]:
    """Each parameter that another value can replace, with that value."""
    twins: dict[Hashable, Slot] = {}

    def visible_source_or_twin(slot: Slot, sources: list[SSAValue]) -> Sequence[SSAValue] | None:
        only = _only_source(slot, sources)
        if only and is_visible(only[0], slot):
            return only
        owner = id(slot.parameters[0].owner)
        key = (owner, *(id(op) for op, _ in slot.feeds), *map(id, sources))
        twin = twins.setdefault(key, slot) if slot.feeds else slot
        return None if twin is slot else twin.parameters

    # A value may come round a loop by way of a slot in which it is not visible.
    passed, equals = _Equalities(), _Equalities()
    passed.settle(slots, _only_source)
    for slot in slots:
        only = passed.source(slot.parameters[0])
        if only is not slot.parameters[0] and is_visible(only, slot):
            equals.add(slot, [only] * len(slot.parameters))
    equals.settle(slots, visible_source_or_twin)
    return [(x, equals.source(x)) for slot in slots for x in slot.parameters if x in equals]


def _only_source(slot: Slot, sources: list[SSAValue]) -> Sequence[SSAValue] | None:
    others = {id(value): value for value in sources}
    for parameter in slot.parameters:
        others.pop(id(parameter), None)
    return [*others.values()] * len(slot.parameters) if len(others) == 1 else None


class _Equalities:
    """For some parameters, a value that each is equal to."""

    def __init__(self) -> None:
        self._equals: dict[int, SSAValue] = {}

    def __contains__(self, value: SSAValue) -> bool:
        return id(value) in self._equals

    def add(self, slot: Slot, values: Sequence[SSAValue]) -> None:
        self._equals.update(zip(map(id, slot.parameters), values, strict=True))

    def source(self, value: SSAValue) -> SSAValue:
        """The end of the chain of values that `value` equals. The chain is halved on the way."""
        equals = self._equals
        while (key := id(value)) in equals:
            value = equals[key] = equals.get(id(equals[key]), equals[key])
        return value

    def settle(self, slots: Sequence[Slot], find: _FindEquals) -> None:
        """Try `find` on each slot, and again whenever a value that feeds it proves equal."""
        pending = deque(slot for slot in slots if slot.parameters[0] not in self)
        queued = set(map(id, pending))
        readers: dict[int, list[Slot]] = {}
        while pending:
            slot = pending.popleft()
            queued.remove(id(slot))
            sources = [self.source(operands_of(op)[position]) for op, position in slot.feeds]
            if (found := find(slot, sources)) is None:
                for value in sources:
                    readers.setdefault(id(value), []).append(slot)
                continue
            self.add(slot, found)
            for parameter in slot.parameters:
                for reader in readers.pop(id(parameter), ()):
                    if id(reader) not in queued and reader.parameters[0] not in self:
                        queued.add(id(reader))
                        pending.append(reader)


def unused(slots: Sequence[Slot], models: Models) -> tuple[list[Slot], list[Operation]]:
    """The slots that nothing needs, and the ops without effects that only served to feed those."""
    slot_of = {id(parameter): slot for slot in slots for parameter in slot.parameters}
    lost = {
        id(operand_uses(op)[position])
        for slot in slots
        for op, position in slot.feeds
        if slot_of.get(id(operands_of(op)[position])) is slot
    }
    first_kept: dict[int, Use | None] = {}

    def is_unused(value: SSAValue) -> bool:
        use = first_kept.get(id(value), value.first_use)
        while use is not None and id(use) in lost:
            use = next_use(use)
        first_kept[id(value)] = use
        return use is None

    is_removable = DeadOps(models).is_removable
    dead_slots: dict[int, Slot] = {}
    dead_ops: dict[Operation, None] = {}
    pending = [slot.parameters[0] for slot in slots]
    while pending:
        value, uses = pending.pop(), ()
        if (slot := slot_of.get(id(value))) is not None:
            if id(slot) not in dead_slots and all(map(is_unused, slot.parameters)):
                dead_slots[id(slot)] = slot
                uses = [operand_uses(op)[position] for op, position in slot.feeds]
        elif isinstance(value, OpResult) and not (op := value.op).regions:
            is_idle = op not in dead_ops and all(map(is_unused, op.results))
            if is_idle and is_removable(op):
                dead_ops[op] = None
                uses = operand_uses(op)
        lost.update(map(id, uses))
        pending += [operands_of(use.operation)[use.index] for use in uses]
    return list(dead_slots.values()), list(dead_ops)
