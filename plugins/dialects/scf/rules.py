"""Rewrites that are particular to the `if` of scf and of affine."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from xdsl.ir import Block, Operation, SSAValue

from ....ir.adapter.nodes import NAME_KEY, dialect_of, op_name, operands_of, ops_of, uses_of, walk
from ....ir.editor import Editor
from ....ir.rules.patterns import Rewriter, pattern
from ...transforms.structure.choices import negated
from ..common.value_edits import endings


def _is_plain(op: Operation, rewriter: Rewriter) -> bool:
    lasts = map(rewriter.models.of, endings(op))
    return rewriter.models.of(op) is not None and all(last and last.yields for last in lasts)


@pattern("scf.if", "affine.if")
def drop_empty_else(op: Operation, rewriter: Rewriter) -> bool:
    """An `else` that does nothing goes."""
    block = op.regions[1].first_block if op.regions[1:] else None
    if op.results or block is None or block.first_op is not block.last_op:
        return False
    if not _is_plain(op, rewriter):
        return False
    rewriter.editor.erase_blocks([block])
    return True


@pattern("scf.if")
def combine_ifs(op: Operation, rewriter: Rewriter) -> bool:
    """Neighbouring `scf.if`s on one condition, or on its negation, become one."""
    if op.next_op is None or op_name(op.next_op) != "scf.if":
        return False
    run = _neighbours(op, rewriter)
    if len(run) < 2:
        return False
    editor, results = rewriter.editor, [result for member in run for result in member.results]
    blocks = [block for side in (0, 1) if (block := _join_arms(editor, run, side))]
    regions, op.regions = op.regions, ()
    types = [result.type for result in results]
    combined = editor.create("scf.if", operands_of(op), types, before=op, regions=regions)
    _use_own_values(editor, combined, blocks, results)
    editor.replace_uses(zip(results, combined.results, strict=True))
    editor.erase_all(run)
    return True


def _neighbours(op: Operation, rewriter: Rewriter) -> dict[Operation, bool]:
    """`op` and the like `if`s after it, each with whether its condition is the opposite."""
    models, condition = rewriter.models, operands_of(op)[0]
    run: dict[Operation, bool] = {}
    member: Operation | None = op
    while member and op_name(member) == "scf.if" and member.attributes.keys() <= {NAME_KEY}:
        own = operands_of(member)[0]
        is_related = (
            own is condition
            or negated(own, models) is condition
            or negated(condition, models) is own
        )
        if not is_related or not _is_plain(member, rewriter) or _may_take_symbols(member, run):
            break
        run[member] = own is not condition
        member = member.next_op
    return run


def _may_take_symbols(op: Operation, earlier: Collection[Operation]) -> bool:
    """A result of an earlier `if` may be an affine symbol where the value yielded for it is not."""
    inner = list(walk(op)) if earlier else ()
    return any(dialect_of(op_name(each)) == "affine" for each in inner) and any(
        value.owner in earlier for each in inner for value in operands_of(each)
    )


def _join_arms(editor: Editor, run: dict[Operation, bool], side: int) -> Block | None:
    """Gather one arm of each `if` in that of the first."""
    regions = [member.regions[side ^ is_opposite] for member, is_opposite in run.items()]
    arms = [region.block for region in regions if region.first_block is not None]
    if not arms:
        return None
    first, *others = arms
    editor.move_blocks([first], regions[0])
    last = first.last_op
    assert last is not None
    yielded = list(operands_of(last))
    for arm in others:
        yielded += operands_of(ops_of(arm)[-1])
        editor.splice(arm, before=last, but_last=True)
    editor.modify(last, operands=yielded)
    return first


def _use_own_values(
    editor: Editor, combined: Operation, arms: list[Block], results: Sequence[SSAValue]
) -> None:
    """Inside an arm, a result of an earlier `if` is what that arm yields for it."""
    users: dict[Block | None, dict[Operation, None]] = {}
    for result in results:
        for use in uses_of(result):
            block = use.operation.parent
            while block and block is not combined.parent and block not in arms:
                block = block.parent_block()
            users.setdefault(block, {})[use.operation] = None
    for arm in arms:
        assert arm.last_op is not None
        own: dict[int, SSAValue] = {}
        for result, value in zip(results, operands_of(arm.last_op), strict=True):
            own[id(result)] = own.get(id(value), value)
        for user in users.get(arm, ()):
            editor.modify(user, operands=[own.get(id(x), x) for x in operands_of(user)])


PATTERNS = [drop_empty_else, combine_ifs]
