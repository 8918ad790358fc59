"""Branches that become selects. Branching on poison is UB, so a select's poison refines it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from xdsl.ir import Block, Operation, Region, SSAValue

from ....ir.adapter.nodes import blocks_of, op_name, operands_of, ops_of, successors_of
from ....ir.models import Control, Effect, Jump, Models, Store
from ....ir.purity import purity_of
from ....ir.rules.patterns import Rewriter
from .blocks import always_jump
from .branches import is_free
from .choices import condition_of, control_of
from .kinds import on_forks, on_region_ops
from .regions import ending_of

MAX_SPECULATED = 4
"""The most ops of one arm that are worth running when the other arm is taken."""

_Pairs = Sequence[tuple[Any, Any]]


def _can_select(op: Operation, pairs: _Pairs, models: Models) -> bool:
    select = models.edits(op).select
    return select is not None and all(a is b or select(a.type) for a, b in pairs)


def _select(
    op: Operation, condition: SSAValue, pairs: _Pairs, rewriter: Rewriter
) -> list[SSAValue]:
    """One value of each pair, chosen just ahead of `op`."""
    select = rewriter.models.edits(op).select
    chosen: dict[tuple[SSAValue, SSAValue], SSAValue] = {}
    for a, b in pairs:
        if a is not b and (a, b) not in chosen:
            name = select and select(a.type)
            assert name is not None
            made = rewriter.editor.create(name, (condition, a, b), (a.type,), before=op)
            (chosen[a, b],) = made.results
    return [a if a is b else chosen[a, b] for a, b in pairs]


@on_forks
def branch_to_select(op: Operation, rewriter: Rewriter) -> None:
    """A branch whose two ways, and no others, lead to one block selects what it forwards."""
    models = rewriter.models
    if len(successors_of(op)) != 2 or successors_of(op)[0] is not successors_of(op)[1]:
        return
    control = control_of(op, models)
    condition, (first, second) = condition_of(control), control.jumps
    pairs = list(zip(first.values, second.values, strict=True))
    is_alone = all(use.operation is op for use in successors_of(op)[0].uses)
    if condition and is_alone and is_free(op, rewriter.editor) and _can_select(op, pairs, models):
        always_jump(op, Jump(first.target, _select(op, condition, pairs, rewriter)), rewriter)


class _Arm(NamedTuple):
    speculated: list[Operation]
    store: Operation | None
    onwards: Jump


def _only_jump(control: Control | None) -> Jump | None:
    is_plain = control is not None and control.choice is None and len(control.jumps) == 1
    return control.jumps[0] if control and is_plain else None


@on_region_ops
def if_to_select(op: Operation, rewriter: Rewriter) -> None:
    """An `if` that only yields becomes selects."""
    models = rewriter.models
    blocks = [region.first_block for region in op.regions]
    if not op.results or any(not x or x.args or x.first_op is not x.last_op for x in blocks):
        return
    control = control_of(op, models)
    condition, yielded = condition_of(control), []
    for target, _ in control.jumps:
        block = target.first_block if isinstance(target, Region) else None
        leaving = block and _only_jump(ending_of(block, op, models))
        if condition is None or leaving is None or leaving.target is not None:
            return
        yielded.append(leaving.values)
    pairs = list(zip(*yielded, strict=True))
    if condition is not None and _can_select(op, pairs, models):
        rewriter.editor.replace(op, _select(op, condition, pairs, rewriter))


def _stored(op: Operation, models: Models) -> SSAValue | None:
    """The value that `op` stores, if it is an ordinary store."""
    action = models.action(op) if models.effects(op, models.of(op)) == Effect.WRITE else None
    return action.value if isinstance(action, Store) and not op.results else None


def _arm(jump: Jump, merge: Block, owner: Operation, models: Models) -> _Arm | None:
    block = jump.target
    if block is merge:
        return _Arm([], None, jump)
    if not isinstance(block, Block) or block.args:
        return None
    onwards, body = _only_jump(ending_of(block, owner, models)), ops_of(block)[:-1]
    if onwards is None or onwards.target is not merge or len(body) > MAX_SPECULATED + 1:
        return None
    store = next((op for op in body if _stored(op, models) is not None), None)
    others = [op for op in body if op is not store]
    is_safe = all(purity_of(op, models.of(op), models).is_speculatable for op in others)
    return _Arm(others, store, onwards) if is_safe and len(others) <= MAX_SPECULATED else None


def _stored_position(a: Operation, b: Operation, models: Models) -> int | None:
    """Which operand two stores write, if they differ in nothing else."""
    if (op_name(a), a.properties, a.attributes) != (op_name(b), b.properties, b.attributes):
        return None
    first, second = list(operands_of(a)), list(operands_of(b))
    written, other = _stored(a, models), _stored(b, models)
    if written is None or other is None or written.type != other.type:
        return None
    position = first.index(written)
    if first.count(written) != 1 or second[position : position + 1] != [other]:
        return None
    second[position] = written
    return position if first == second else None


@on_region_ops
def selection_to_select(op: Operation, rewriter: Rewriter) -> None:
    """Two short arms that store to one place, or not at all, become selects and one store."""
    editor, models = rewriter.editor, rewriter.models
    if len(op.regions) != 1 or models.edits(op).select is None:
        return
    blocks, entering = blocks_of(op.regions[0]), _only_jump(control_of(op, models))
    if not 2 <= len(blocks) <= 4 or entering is None or entering.values:
        return
    header, merge = blocks[0], blocks[-1]
    choice, leaving = ending_of(header, op, models), _only_jump(ending_of(merge, op, models))
    condition = choice and condition_of(choice)
    if not choice or condition is None or leaving is None or leaving.target is not None:
        return
    first, second = (_arm(jump, merge, op, models) for jump in choice.jumps)
    if not first or not second or (first.store is None) != (second.store is None):
        return
    pairs = list(zip(first.onwards.values, second.onwards.values, strict=True))
    position = None
    if first.store and second.store:
        if (position := _stored_position(first.store, second.store, models)) is None:
            return
        pairs.append((operands_of(first.store)[position], operands_of(second.store)[position]))
    if not _can_select(op, pairs, models):
        return
    for inner in (*ops_of(header)[:-1], *first.speculated, *second.speculated):
        editor.insert(inner, before=op)
    chosen = _select(op, condition, pairs, rewriter)
    if first.store and position is not None:
        operands = list(operands_of(first.store))
        operands[position] = chosen.pop()
        editor.insert(first.store, before=op)
        editor.modify(first.store, operands=operands)
    given: dict[Any, Any] = dict(zip(merge.args, chosen, strict=True))
    editor.replace_uses(given.items())
    for inner in ops_of(merge)[:-1]:
        editor.insert(inner, before=op)
    editor.replace(op, [given.get(value, value) for value in leaving.values])
