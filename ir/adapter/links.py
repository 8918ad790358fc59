"""Linking xDSL's nodes without its checks, some of which take time in proportion to the IR."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue, SSAValues


def empty_block() -> Block:
    """`Block()`, at a fraction of its cost."""
    block = object.__new__(Block)
    block._args = ()
    block._first_op = block._last_op = block._next_block = block._prev_block = None
    block.parent = block.first_use = block._name = None
    return block


def region_of(blocks: list[Block]) -> Region:
    """`Region(blocks)`, at a fraction of its cost."""
    region = object.__new__(Region)
    region.parent = region._first_block = previous = None
    for block in blocks:
        block.parent, block._prev_block = region, previous
        if previous is None:
            region._first_block = block
        else:
            previous._next_block = block
        previous = block
    region._last_block = previous
    return region


def fill_block(block: Block, ops: Iterable[Operation]) -> None:
    """Give an empty block its ops."""
    previous = None
    for op in ops:
        op.parent, op._prev_op = block, previous
        if previous is None:
            block._first_op = op
        else:
            previous._next_op = op
        previous = op
    block._last_op = previous


def link_before(op: Operation, before: Operation) -> None:
    block, previous = before.parent, before._prev_op
    assert block is not None, "the op to insert before has been erased"
    op.parent, op._prev_op, op._next_op = block, previous, before
    before._prev_op = op
    if previous is None:
        block._first_op = op
    else:
        previous._next_op = op


def unlink(op: Operation) -> None:
    block, previous, following = op.parent, op._prev_op, op._next_op
    assert block is not None, "the op has been erased"
    if previous is None:
        block._first_op = following
    else:
        previous._next_op = following
    if following is None:
        block._last_op = previous
    else:
        following._prev_op = previous
    op.parent = op._prev_op = op._next_op = None


def set_arguments(block: Block, arguments: Iterable[BlockArgument]) -> None:
    block._args = tuple(arguments)


def set_type(value: SSAValue, type: Attribute) -> None:
    value._type = type


def set_name_hint(named: SSAValue | Block, hint: str | None) -> None:
    named._name = hint


def move_uses(
    replacements: Iterable[tuple[SSAValue, SSAValue]],
) -> Collection[tuple[Operation, list[SSAValue]]]:
    """Hand the uses of each first value to the second. Each user then needs `swap_operands`."""
    users: dict[int, tuple[Operation, list[SSAValue]]] = {}
    for old, new in replacements:
        use = last = old.first_use
        if use is None or old is new:
            continue
        while use is not None:
            op = use._operation
            if id(op) not in users:
                users[id(op)] = op, list(op._operands)
            users[id(op)][1][use._index] = new
            last, use = use, use._next_use
        assert last is not None
        last._next_use = new.first_use
        if new.first_use is not None:
            new.first_use._prev_use = last
        new.first_use, old.first_use = old.first_use, None
    return users.values()


def swap_operands(op: Operation, operands: Sequence[SSAValue]) -> Sequence[SSAValue]:
    """Set operands whose uses are in place already, and give the former ones."""
    former, op._operands = op._operands, SSAValues(operands)
    return former


def drop_uses(op: Operation) -> None:
    """Stop `op` counting as a user. Its operands can still be read."""
    for operand, use in zip(op._operands, op._operand_uses, strict=True):
        previous, following = use._prev_use, use._next_use
        if previous is None:
            operand.first_use = following
        else:
            previous._next_use = following
        if following is not None:
            following._prev_use = previous
    op._operand_uses = ()
    if op._successors:
        op.successors = ()
