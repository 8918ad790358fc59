"""Changing where branches go, and at once erasing the blocks that this cuts off.

Those must not linger: values in them may come to depend on themselves. To find them without
searching the region each time, blocks are ranked in reverse postorder. Every block but the entry
has a predecessor of lower rank, so only one that loses its last such can have been cut off.
If one of higher rank still leads there, as in an irreducible loop, the block is ranked anew.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from xdsl.ir import Attribute, Block, Operation, Region

from ....ir.adapter.nodes import blocks_of, next_use, operands_of, successors_of, uses_of
from ....ir.dominance import block_successors, reachable_blocks
from ....ir.editor import Editor
from ....ir.models import Jump
from ....ir.rules.patterns import Rewriter
from .choices import control_of

_ranks: WeakKeyDictionary[Rewriter, dict[Block | None, int]] = WeakKeyDictionary()
_rising_ranks = count()


def has_free_blocks(owner: Operation | None, editor: Editor) -> bool:
    model = owner and editor.models.of(owner)
    if owner is None or model is None:
        return False
    is_free = model.function is not None or editor.models.edits(owner).free_blocks
    return is_free and owner not in editor.pinned


def erase_unreachable(region: Region, rewriter: Rewriter) -> None:
    reached = dict(zip(reachable_blocks(region), _rising_ranks, strict=False))
    _ranks.setdefault(rewriter, {}).update(reached.items())
    rewriter.editor.erase_blocks([block for block in blocks_of(region) if block not in reached])


def set_jumps(
    op: Operation,
    jumps: Sequence[Jump],
    editor: Editor,
    properties: Mapping[str, Attribute] | None = None,
) -> None:
    """Give a branch that can `regroup` other targets and values."""
    regroup = editor.models.edits(op).regroup
    assert regroup is not None
    forwarded = sum(len(jump.values) for jump in control_of(op, editor.models).jumps)
    operands: list[Any] = list(operands_of(op))[: len(operands_of(op)) - forwarded]
    operands += [value for jump in jumps for value in jump.values]
    targets: list[Any] = [jump.target for jump in jumps]
    changed = {**regroup(op, [len(jump.values) for jump in jumps]), **(properties or {})}
    editor.modify(op, operands=operands, successors=targets, properties=changed)


def retarget(op: Operation, jumps: Sequence[Jump], rewriter: Rewriter) -> None:
    former = successors_of(op)
    set_jumps(op, jumps, rewriter.editor)
    _erase_cut_off(op, former, rewriter)


def always_jump(op: Operation, jump: Jump, rewriter: Rewriter) -> None:
    """Replace a branch by its dialect's plain one."""
    name, former = rewriter.models.edits(op).branch, successors_of(op)
    values: Sequence[Any] = jump.values
    assert name is not None and isinstance(jump.target, Block)
    plain = rewriter.editor.create(name, values, before=op, successors=[jump.target])
    rewriter.editor.erase(op)
    _erase_cut_off(plain, former, rewriter)


def _erase_cut_off(branch: Operation, former: Sequence[Block], rewriter: Rewriter) -> None:
    region = branch.parent_region()
    assert region is not None
    try:
        ranks = _ranks[rewriter]
        lost = _unsupported(branch, former, ranks)
    except KeyError:
        # Some block is new, or the region has not been ranked yet.
        erase_unreachable(region, rewriter)
        return
    still_entered = [x for x in lost if any(use.operation.parent not in lost for use in uses_of(x))]
    for block in still_entered:
        if block in lost:
            del lost[block]
            ranks[block] = next(_rising_ranks)
            still_entered += block_successors(block)
    rewriter.editor.erase_blocks(list(lost))


def _unsupported(
    branch: Operation, former: Sequence[Block], ranks: Mapping[Block | None, int]
) -> dict[Block, None]:
    """The blocks that are left with no predecessor of lower rank."""
    lost: dict[Block, None] = {}
    queued: dict[int, Block] = {}
    pending: list[int] = []

    def question(source: Block | None, targets: Sequence[Block]) -> None:
        for target in targets:
            if ranks[target] > ranks[source] and ranks[target] not in queued:
                queued[ranks[target]] = target
                heappush(pending, ranks[target])

    question(branch.parent, former)
    while pending:
        block = queued[rank := heappop(pending)]
        use = block.first_use
        while use and (ranks[use.operation.parent] >= rank or use.operation.parent in lost):
            use = next_use(use)
        if use is None:
            lost[block] = None
            question(block, block_successors(block))
    return lost
