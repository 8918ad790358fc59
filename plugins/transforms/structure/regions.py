"""Replacing an op with regions by what is in them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from xdsl.ir import Block, Operation, Region, SSAValue

from ....ir.adapter.nodes import blocks_of, ops_of, successors_of
from ....ir.dominance import block_successors
from ....ir.models import Allocate, Computed, Control, Effect, Models
from ....ir.rules.patterns import Rewriter
from ....ir.semantics import Data
from .blocks import erase_unreachable, has_free_blocks
from .choices import Knowledge, control_of, decide
from .kinds import on_block_owners, on_region_ops


class _Path(NamedTuple):
    blocks: list[Block]
    given: list[tuple[SSAValue, SSAValue | int]]
    """What each block argument on the way receives, and then each result."""


def ending_of(block: Block, owner: Operation, models: Models) -> Control | None:
    """Where a block of `owner` leads, if its terminator does nothing else."""
    last, model = block.last_op, models.of(owner)
    ending = last and models.of(last)
    if not last or not ending or last.regions or last.results or models.effects(last, ending):
        return None
    if ending.control:
        return ending.control(last)
    return model.resume(owner, last) if ending.yields and model and model.resume else None


def _known_path(op: Operation, models: Models, known: Knowledge) -> _Path | None:
    """The one way through `op`, if it meets no block twice."""
    blocks: dict[Block, None] = {}
    given: list[tuple[SSAValue, SSAValue | int]] = []
    passed: dict[int, Data] = {}

    def bits_of(value: SSAValue) -> Data:
        return passed[id(value)] if id(value) in passed else known(value)

    control: Control | None = control_of(op, models)
    while control is not None and (decision := decide(control, models, bits_of)) is not None:
        target, values = control.jumps[decision.position]
        block = target.first_block if isinstance(target, Region) else target
        if block in blocks:
            return None
        for parameter, value in zip(block.args if block else op.results, values, strict=True):
            source = decision.computed[value.position] if isinstance(value, Computed) else value
            if source is None:
                return None
            passed[id(parameter)] = source if isinstance(source, int) else bits_of(source)
            given.append((parameter, source))
        if block is None:
            return _Path(list(blocks), given)
        blocks[block] = None
        control = ending_of(block, op, models)
    return None


def _allocates_on_stack(blocks: Sequence[Block], models: Models) -> bool:
    pending = list(blocks)
    while pending:
        for op in ops_of(pending.pop()):
            model = models.of(op)
            effects = models.effects(op, model)
            if model and effects & Effect.ALLOCATE and not effects & Effect.FREE:
                action = models.action(op)
                if not isinstance(action, Allocate) or action.on_stack:
                    return True
            if op.regions and not models.frees_stack(op):
                pending += [block for region in op.regions for block in blocks_of(region)]
    return False


def _runs_once_a_scope(op: Operation, models: Models) -> bool:
    owner = op.parent_op()
    is_in_entry = op.parent is not None and op.parent.prev_block is None
    return is_in_entry and owner is not None and models.frees_stack(owner)


def inline_known_path(op: Operation, rewriter: Rewriter, known: Knowledge) -> None:
    editor, models = rewriter.editor, rewriter.models
    edits = models.edits(op)
    path = _known_path(op, models, known) if edits.inlines else None
    if path is None or op in editor.pinned:
        return
    # In a loop, stack memory that the op used to give back would pile up.
    may_pile_up = edits.frees_stack and not _runs_once_a_scope(op, models)
    if may_pile_up and _allocates_on_stack(path.blocks, models):
        return
    values: dict[SSAValue, SSAValue] = {}
    for parameter, source in path.given:
        if not isinstance(source, int):
            values[parameter] = values.get(source, source)
        elif parameter.first_use is not None or parameter.owner is op:
            constant = rewriter.materializer.value(source, parameter.type, frozenset(), near=op)
            if constant is None:
                return
            values[parameter] = constant
    results = [values.pop(result) for result in op.results]
    editor.replace_uses(values.items())
    for block in path.blocks:
        editor.splice(block, before=op, but_last=True)
    editor.debug.account_for(op, is_lost=False)
    editor.replace(op, results)


@on_region_ops
def inline_region(op: Operation, rewriter: Rewriter) -> None:
    """A constant `if` or switch, or a loop of no trip or one, becomes the ops that run."""
    inline_known_path(op, rewriter, rewriter.models.constant_bits)


@on_block_owners
def splice_region(op: Operation, rewriter: Rewriter) -> None:
    """An op that only runs a region of several blocks gives them to the region around it."""
    models = rewriter.models
    if not has_free_blocks(op, rewriter.editor):
        return
    for region in op.regions:
        pending, before = blocks_of(region), rewriter.editor.revision.count
        while pending:
            # Last first, so that each op is moved to a new block only once.
            for inner in reversed(ops_of(pending.pop())):
                if inner.regions and _can_splice(inner, models):
                    pending += blocks_of(inner.regions[0])
                    _splice(inner, rewriter)
        if rewriter.editor.revision.count != before:
            erase_unreachable(region, rewriter)


def _can_splice(op: Operation, models: Models) -> bool:
    if len(op.regions) != 1 or op.regions[0].first_block is op.regions[0].last_block:
        return False
    if models.edits(op).branch is None or control_of(op, models).choice is not None:
        return False
    exits = [block for block in blocks_of(op.regions[0]) if not block_successors(block)]
    endings = [ending_of(block, op, models) for block in exits]
    return all(x and len(x.jumps) == 1 and x.jumps[0].target is None for x in endings)


def _splice(op: Operation, rewriter: Rewriter) -> None:
    editor, models, head = rewriter.editor, rewriter.models, op.parent
    branch, blocks = models.edits(op).branch, blocks_of(op.regions[0])
    assert branch is not None and head is not None and head.parent is not None
    tail = editor.split_block(op, op.result_types)
    for block in blocks:
        last, ending = block.last_op, ending_of(block, op, models)
        if last and ending and not successors_of(last):
            yielded: Sequence[Any] = ending.jumps[0].values
            editor.create(branch, yielded, before=last, successors=[tail])
            editor.erase(last)
    entering: Sequence[Any] = control_of(op, models).jumps[0].values
    editor.move_blocks(blocks, head.parent, before=tail)
    editor.create(branch, entering, before=op, successors=blocks[:1])
    editor.replace(op, tail.args)
