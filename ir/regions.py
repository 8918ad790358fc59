"""How an op runs its regions, and whether that surely ends.

A loop that counts to a bound ends. Any other cycle may not, whether branches or yields close it.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Block, Operation, Region

from .adapter.nodes import blocks_of, successors_of
from .dominance import block_successors, reverse_postorder
from .models import Control, Models, OpModel


def resumptions(op: Operation, model: OpModel | None, models: Models) -> dict[int, Control] | None:
    """What each yield in the op's regions does, by its `id`. None if some jump is unknown."""
    if model is None or model.control is None or model.resume is None:
        return None
    resumes: dict[int, Control] = {}
    for region in op.regions:
        for block in blocks_of(region):
            last = block.last_op
            if last is not None and successors_of(last):
                continue
            ending = last and models.of(last)
            if last is None or ending is None or last.regions:
                return None
            if ending.yields and (control := model.resume(op, last)) is not None:
                resumes[id(last)] = control
            elif not (ending.returns or ending.control):
                return None
    return resumes


def unbounded_jumps(op: Operation, model: OpModel | None, models: Models) -> list[Operation]:
    """Where an op with regions may go round without end, leaving out the ops nested in them.

    These are the terminators that close a cycle, and the op itself if nothing says how often it
    runs its regions.
    """
    resumes = resumptions(op, model, models)
    is_finite = resumes is not None or (model and (model.terminates or model.function))
    found = [] if is_finite else [op]
    uncounted = resumes if resumes and model and not model.loop else {}
    successors: dict[Block, Sequence[Block]] = {}
    for region in op.regions:
        for block in blocks_of(region):
            control = uncounted.get(id(block.last_op))
            if targets := _targets(control) if control else block_successors(block):
                successors[block] = targets
    if successors:
        order = reverse_postorder(successors, lambda block: successors.get(block, ()))
        rank = {block: position for position, block in enumerate(order)}
        for block, targets in successors.items():
            if block.last_op and any(rank[target] <= rank[block] for target in targets):
                found.append(block.last_op)
    return found


def _targets(control: Control) -> list[Block]:
    targets = (x.first_block if isinstance(x, Region) else x for x, _ in control.jumps)
    return [block for block in targets if block is not None]
