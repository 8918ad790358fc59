"""Block arguments, results and carried values: finding their slots, and dropping them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, count

from xdsl.ir import Block, BlockArgument, Operation, OpResult

from ....ir.adapter.nodes import blocks_of, operands_of, successors_of, uses_of
from ....ir.editor import Editor
from ....ir.models import Jump, Models, Slot
from .blocks import set_jumps
from .choices import control_of

MAX_NARROW = 8


def is_narrow(branch: Operation) -> bool:
    """Whether a branch is cheap enough to look at for the sake of one of its successors."""
    return len(successors_of(branch)) <= MAX_NARROW


def _starts(branch: Operation, models: Models) -> Sequence[int] | None:
    """For each successor, the position of the first operand that it is given."""
    if models.edits(branch).regroup is None:
        return None
    counts = [len(jump.values) for jump in control_of(branch, models).jumps]
    return list(accumulate(counts, initial=len(operands_of(branch)) - sum(counts)))


def block_slots(blocks: Iterable[Block], models: Models) -> list[Slot]:
    """The arguments of those blocks that only editable branches lead to."""
    starts: dict[Operation, Sequence[int] | None] = {}
    slots: list[Slot] = []
    for block in blocks:
        ways: list[tuple[Operation, int]] = []
        for use in uses_of(block) if block.args else ():
            branch = use.operation
            if branch not in starts:
                starts[branch] = _starts(branch, models)
            if (found := starts[branch]) is None:
                break
            ways.append((branch, found[use.index]))
        else:
            for argument in block.args if ways else ():
                slots.append(Slot((argument,), [(op, at + argument.index) for op, at in ways]))
    return slots


def region_slots(op: Operation, models: Models) -> Sequence[Slot]:
    """The results and carried values of an op, unless a stranger ends one of its blocks."""
    model, slots = models.of(op), models.edits(op).slots
    if model is None or model.resume is None or slots is None:
        return ()
    for region in op.regions:
        for last in (block.last_op for block in blocks_of(region)):
            if last is None or (ending := models.of(last)) is None:
                return ()
            if ending.yields:
                if models.edits(last).drop is None or model.resume(op, last) is None:
                    return ()
            elif not successors_of(last) and (
                model.loop or region.first_block is region.last_block
            ):
                return ()
    return slots(op)


def drop_slots(slots: Iterable[Slot], editor: Editor) -> None:
    """Drop slots whose parameters have no uses but the feeds of those same slots."""
    losses: dict[Operation, tuple[set[int], set[int]]] = {}
    arguments: dict[Block, set[int]] = {}
    for parameters, feeds in slots:
        for op, position in feeds:
            losses.setdefault(op, (set(), set()))[0].add(position)
        for value in parameters:
            if isinstance(value, OpResult):
                losses.setdefault(value.op, (set(), set()))[1].add(value.index)
            elif isinstance(value, BlockArgument):
                arguments.setdefault(value.block, set()).add(value.index)
    for op, (operands, results) in losses.items():
        if op.parent is None:
            continue
        if successors_of(op):
            _drop_forwarded(op, operands, editor)
        else:
            drop = editor.models.edits(op).drop
            assert drop is not None, "an op in a slot has no `drop`"
            drop(editor, op, operands, results)
    for block, positions in arguments.items():
        editor.erase_arguments(block, positions)


def _drop_forwarded(branch: Operation, dropped: set[int], editor: Editor) -> None:
    jumps = control_of(branch, editor.models).jumps
    position = count(len(operands_of(branch)) - sum(len(jump.values) for jump in jumps))
    left = [Jump(to, [x for x in values if next(position) not in dropped]) for to, values in jumps]
    set_jumps(branch, left, editor)
