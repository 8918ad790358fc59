"""Running the casts that partial lowering leaves, where their types give them no meaning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Operation

from ..adapter.nodes import operands_of, uses_of
from ..conversions import MAX_CHAIN, cancelled, converted
from ..models import Models
from ..semantics import Unsupported
from .expressions import reader
from .machine import Compute, Event, Machine, Values


def _is_always_undone(models: Models, chain: Sequence[Operation]) -> bool:
    """Whether the last of a chain of casts leads only to casts that give back an earlier value."""

    def undoes(user: Operation) -> bool:
        model, origins = models.of(user), cancelled(models, user)
        is_earlier = bool(origins) and origins[0].owner not in chain
        if model and is_earlier and models.semantics(user, model) is None:
            return True
        return bool(converted(models, user)) and _is_always_undone(models, [*chain, user])

    users = {use.operation for result in chain[-1].results for use in uses_of(result)}
    return len(chain) < MAX_CHAIN and all(map(undoes, users))


def decode_conversion(machine: Machine, op: Operation) -> Compute:
    if origins := cancelled(machine.models, op):
        machine.operands.update((id(origin), origin) for origin in origins)
        return reader(origins)
    read, handler = reader(operands_of(op)), machine.handler
    if handler is None:
        if machine.folding or not _is_always_undone(machine.models, [op]):
            raise Unsupported("a cast whose meaning depends on how its types are lowered")
        return lambda values: [None] * len(op.results)

    def handled(values: Values) -> Sequence[Any]:
        machine.emit(Event("external", op, read(values)))
        return handler(op, read(values))

    return handled
