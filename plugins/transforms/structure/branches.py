"""Rewrites of branches between blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Block, Operation

from ....ir.adapter.nodes import NAME_KEY, next_use, op_name, operands_of, successors_of, uses_of
from ....ir.algebra import TRUE
from ....ir.editor import Editor
from ....ir.models import Jump, Models
from ....ir.rules.patterns import Rewriter
from .blocks import always_jump, erase_unreachable, has_free_blocks, retarget, set_jumps
from .choices import Knowledge, condition_of, control_of, decide, negated
from .kinds import on_block_owners, on_branches, on_choices, on_forks
from .slots import is_narrow


def is_free(op: Operation, editor: Editor) -> bool:
    """Whether a branch may be given other successors."""
    return editor.models.edits(op).branch is not None and has_free_blocks(op.parent_op(), editor)


def _is_plain(op: Operation, models: Models) -> bool:
    return len(successors_of(op)) == 1 and models.edits(op).branch == op_name(op)


def _are_alike(a: Jump, b: Jump) -> bool:
    return a.target is b.target and list(map(id, a.values)) == list(map(id, b.values))


def take_known_jump(op: Operation, rewriter: Rewriter, known: Knowledge) -> None:
    models = rewriter.models
    if len(successors_of(op)) > 1 and is_free(op, rewriter.editor):
        control = control_of(op, models)
        if (decision := decide(control, models, known)) is not None:
            always_jump(op, control.jumps[decision.position], rewriter)


@on_block_owners
def erase_unreachable_blocks(op: Operation, rewriter: Rewriter) -> None:
    """Blocks that no branch leads to go."""
    for region in op.regions:
        if region.first_block is not region.last_block and has_free_blocks(op, rewriter.editor):
            erase_unreachable(region, rewriter)


@on_forks
def fold_constant_branch(op: Operation, rewriter: Rewriter) -> None:
    """A branch or a switch on a constant becomes a plain branch."""
    take_known_jump(op, rewriter, rewriter.models.constant_bits)


@on_branches
def merge_identical_successors(op: Operation, rewriter: Rewriter) -> None:
    """Cases that do what the default does go, and a branch with one way left becomes plain."""
    models = rewriter.models
    if _is_plain(op, models) or not is_free(op, rewriter.editor):
        return
    jumps, keep_cases = control_of(op, models).jumps, models.edits(op).keep_cases
    kept = [0, *(index for index, jump in enumerate(jumps) if not _are_alike(jump, jumps[0]))]
    if len(kept) == 1:
        always_jump(op, jumps[0], rewriter)
    elif len(kept) < len(jumps) and keep_cases and (properties := keep_cases(op, kept)) is not None:
        set_jumps(op, [jumps[index] for index in kept], rewriter.editor, properties)


def _is_never_entered(block: Block, models: Models) -> bool:
    op = block.first_op
    model = op and not successors_of(op) and not op.regions and models.of(op)
    if not op or not model or not model.control or models.effects(op, model):
        return False
    jumps, choice = model.control(op)
    formula = None if jumps or choice is None else models.formula(choice)
    return formula is not None and formula.outcome.ub is TRUE


@on_forks
def avoid_unreachable_successor(op: Operation, rewriter: Rewriter) -> None:
    """Of two ways, one that is UB at once is not taken."""
    models = rewriter.models
    for position, block in enumerate(successors_of(op) if len(successors_of(op)) == 2 else ()):
        if _is_never_entered(block, models) and is_free(op, rewriter.editor):
            always_jump(op, control_of(op, models).jumps[1 - position], rewriter)
            return


@on_branches
def merge_blocks(op: Operation, rewriter: Rewriter) -> None:
    """A block that only one plain branch leads to joins that branch's block."""
    if not _is_plain(op, rewriter.models):
        return
    (target,) = successors_of(op)
    is_only_way = target.has_one_use()
    if is_only_way and target is not op.parent and is_free(op, rewriter.editor):
        rewriter.editor.inline(target, operands_of(op), before=op)
        rewriter.editor.erase(op)


def _passes_on(block: Block, branch: str | None) -> Operation | None:
    """The one op of a block that does nothing but go elsewhere by the plain branch named."""
    op = block.first_op
    if op is None or op_name(op) != branch or op.properties or op.attributes.keys() - {NAME_KEY}:
        return None
    for argument in block.args:
        use = argument.first_use
        while use is not None:
            if use.operation is not op:
                return None
            use = next_use(use)
    return op


def _through(passer: Operation, values: Sequence[Any], editor: Editor) -> Jump:
    """Where a jump with these values to the block of `passer` goes next."""
    assert passer.parent is not None
    editor.debug.bypass(passer.parent, successors_of(passer)[0])
    given = dict(zip(map(id, passer.parent.args), values, strict=True))
    return Jump(successors_of(passer)[0], [given.get(id(x), x) for x in operands_of(passer)])


def _shortened(jump: Jump, branch: str | None, rewriter: Rewriter) -> Jump:
    """`jump`, past any empty blocks. Each of those is sent straight to the end too."""
    chain: dict[Operation, None] = {}
    block = jump.target
    while isinstance(block, Block) and (passer := _passes_on(block, branch)):
        if passer in chain:
            return jump
        chain[passer] = None
        block = successors_of(passer)[0]
    if not chain:
        return jump
    following, *earlier = reversed(chain)
    for passer in earlier:
        retarget(passer, [_through(following, operands_of(passer), rewriter.editor)], rewriter)
        following = passer
    return _through(following, jump.values, rewriter.editor)


def _bypass(op: Operation, rewriter: Rewriter) -> None:
    edits = rewriter.models.edits(op)
    if edits.regroup and any(_passes_on(block, edits.branch) for block in successors_of(op)):
        jumps = control_of(op, rewriter.models).jumps
        shortened = [_shortened(jump, edits.branch, rewriter) for jump in jumps]
        if any(new is not old for new, old in zip(shortened, jumps, strict=True)):
            retarget(op, shortened, rewriter)


def _bypass_each(branches: Sequence[Operation], rewriter: Rewriter) -> None:
    for branch in branches:
        if branch.parent is not None:
            _bypass(branch, rewriter)


@on_branches
def bypass_empty_blocks(op: Operation, rewriter: Rewriter) -> None:
    """A branch to a block that only branches on goes straight there."""
    if not is_free(op, rewriter.editor):
        return
    _bypass(op, rewriter)
    if op.parent is not None and op.prev_op is None and _is_plain(op, rewriter.models):
        for source in [use.operation for use in uses_of(op.parent)]:
            if is_narrow(source):
                _bypass_each([source], rewriter)
            else:
                rewriter.postpone(_bypass_each, source)


@on_choices
def invert_negated_condition(op: Operation, rewriter: Rewriter) -> None:
    """A choice on a negation swaps its two ways instead."""
    models = rewriter.models
    invert = models.edits(op).invert
    condition = invert and condition_of(control_of(op, models))
    source = None if condition is None else negated(condition, models)
    if invert and source is not None:
        invert(rewriter.editor, op, source)
