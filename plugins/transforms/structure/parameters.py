"""Rewrites of the values that control flow passes: those that never vary, repeat or go unused."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ....ir.adapter.nodes import operands_of, successors_of
from ....ir.dominance import reachable_blocks
from ....ir.editor import Editor
from ....ir.models import Slot
from ....ir.rules.patterns import Rewriter
from .choices import control_of, decide
from .kinds import on_block_owners, on_branches, on_region_ops
from .redundancy import IsVisible, stand_ins, unused
from .slots import MAX_NARROW, block_slots, drop_slots, is_narrow, region_slots


def _block_of(value: SSAValue) -> Block | None:
    owner = value.owner
    return owner if isinstance(owner, Block) else owner.parent


def _simplify(slots: Sequence[Slot], is_visible: IsVisible, editor: Editor) -> None:
    if slots:
        editor.replace_uses(stand_ins(slots, is_visible))
        dead_slots, dead_ops = unused(slots, editor.models)
        editor.erase_all(dead_ops)
        drop_slots(dead_slots, editor)


def _dominates(value: SSAValue, slot: Slot) -> bool:
    """What every branch to a block passes dominates it, unless nothing else leads there."""
    return _block_of(value) is not slot.parameters[0].owner


def _simplify_blocks(blocks: Sequence[Block], rewriter: Rewriter) -> None:
    _simplify(block_slots(blocks, rewriter.models), _dominates, rewriter.editor)


@on_block_owners
def simplify_block_arguments(op: Operation, rewriter: Rewriter) -> None:
    """Block arguments that are always one value, repeat another or are unused go."""
    for region in op.regions:
        if region.first_block is not region.last_block:
            _simplify_blocks(reachable_blocks(region), rewriter)


def _has_few_ways_in(block: Block) -> bool:
    ways = list(islice(block.uses, MAX_NARROW + 1))
    return len(ways) <= MAX_NARROW and all(is_narrow(use.operation) for use in ways)


@on_branches
def simplify_forwarded_values(op: Operation, rewriter: Rewriter) -> None:
    """The same for the successors of one branch, as soon as what it forwards changes."""
    blocks: list[Block] = []
    for block in dict.fromkeys(x for x in successors_of(op) if x.args):
        if _has_few_ways_in(block):
            blocks.append(block)
        else:
            rewriter.postpone(_simplify_blocks, block)
    if blocks:
        _simplify_blocks(blocks, rewriter)


@on_region_ops
def simplify_carried_values(op: Operation, rewriter: Rewriter) -> None:
    """Results and loop-carried values that are always one value, repeat or are unused go."""

    def is_from_outside(value: SSAValue, slot: Slot) -> bool:
        block = _block_of(value)
        return block is not None and block.parent_op() is not op

    models = rewriter.models
    slots = region_slots(op, models) if op.results or operands_of(op) else ()
    settled: list[tuple[SSAValue, SSAValue]] = []
    for slot in slots:
        result = slot.parameters[-1]
        if isinstance(result, OpResult) and result.first_use is not None and slot.parameters[1:]:
            yielded = {operands_of(feed)[at] for feed, at in slot.feeds if feed is not op}
            if len(yielded) == 1 and is_from_outside(only := yielded.pop(), slot):
                settled.append((result, only))
    if settled:
        # A loop that surely runs gives what it always yields, whatever it started with.
        control = control_of(op, models)
        decision = decide(control, models, models.constant_bits)
        if decision and control.jumps[decision.position].target is not None:
            rewriter.editor.replace_uses(settled)
    _simplify(slots, is_from_outside, rewriter.editor)
