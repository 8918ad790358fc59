"""Promoting allocations to SSA values, member by member."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import Operation, OpResult

from ....ir.adapter.nodes import blocks_of, ops_of
from ....ir.editor import Editor
from ....ir.materialize import Materializer
from ....ir.memory import data_layouts, view_chain
from ....ir.models import Allocate, Effect, Models
from .copies import copies_of, expand_copies
from .promotion import Promotion
from .uses import StackSlot


def promote_slots(editor: Editor, is_settled: Callable[[Operation], bool]) -> None:
    """Promote each allocation that does not escape, and is used only at constant offsets."""
    materializer = Materializer(editor)
    for function, allocations in _allocations(editor.root, editor.models, is_settled).items():
        # A slot whose address was kept in another is free once that one has gone.
        while slots := _without_copies(editor, materializer, function, allocations):
            promotion = Promotion(editor, function, materializer)
            for slot in slots:
                promotion.offer(slot)
            if not promotion.apply():
                break


def _allocations(
    root: Operation, models: Models, is_settled: Callable[[Operation], bool]
) -> dict[Operation, dict[Operation, Allocate]]:
    """By function."""
    found: dict[Operation, dict[Operation, Allocate]] = {}
    owners: list[tuple[Operation, Operation | None]] = [(root, None)]
    for owner, function in owners:
        function = owner if (model := models.of(owner)) and model.function else function
        blocks = (block for region in owner.regions for block in blocks_of(region))
        for op in (op for block in blocks for op in ops_of(block)):
            if op.regions:
                owners += [] if is_settled(op) else [(op, function)]
            elif function and (model := models.of(op)) and model.action and op.results:
                is_plain = models.effects(op, model) == Effect.ALLOCATE and len(op.results) == 1
                if is_plain and isinstance(action := model.action(op), Allocate):
                    found.setdefault(function, {})[op] = action
    return found


def _without_copies(
    editor: Editor,
    materializer: Materializer,
    function: Operation,
    allocations: dict[Operation, Allocate],
) -> list[StackSlot]:
    """The slots that have only loads, stores and fills, once copies have been expanded."""
    models, layouts = editor.models, data_layouts(editor.models, function)
    slots: dict[Operation, StackSlot] = {}
    pending = dict.fromkeys(op for op in allocations if op.parent is not None)
    while pending:
        turn, pending = pending, {}
        for op in turn:
            pending.pop(op, None)
            action = models.action(op)
            if (
                not isinstance(action, Allocate)
                or not (slot := StackSlot(op, action, layouts)).survey()
            ):
                continue
            if not copies_of(slot):
                slots[op] = slot
                continue
            for copy in expand_copies(slot, editor, materializer):
                other = view_chain(models, copy.value).base
                pending[op] = None
                if isinstance(other, OpResult) and other.op in allocations:
                    pending[other.op] = None
    return [slots[op] for op in allocations if op in slots and slots[op].has_work]
