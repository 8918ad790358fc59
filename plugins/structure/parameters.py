"""Rewrites of the values that control flow passes: those that never vary, repeat or go unused.

A slot that is fed one value, or itself, is that value: the "trivial phi" of Braun et al., "Simple
and efficient construction of static single assignment form" (2013).
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import islice

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...ir.editor import Editor
from ...ir.models import Slot
from ...ir.rules.patterns import Rewriter
from .blocks import reachable_blocks
from .choices import control_of, decide
from .kinds import on_block_owners, on_branches, on_region_ops
from .slots import MAX_NARROW, block_slots, drop_slots, is_narrow, region_slots

_IsVisible = Callable[[SSAValue, Slot], bool]


def _block_of(value: SSAValue) -> Block | None:
    owner = value.owner
    return owner if isinstance(owner, Block) else owner.parent


def _is_unused(slot: Slot) -> bool:
    feeds = None
    for parameter in slot.parameters:
        use = parameter.first_use
        while use is not None:
            feeds = feeds or set(slot.feeds)
            if (use._operation, use._index) not in feeds:
                return False
            use = use._next_use
    return True


def _simplify(slots: Sequence[Slot], is_visible: _IsVisible, editor: Editor) -> None:
    equals: dict[int, SSAValue] = {}

    def source(value: SSAValue) -> SSAValue:
        while id(value) in equals:
            value = equals[id(value)]
        return value

    def sources(slot: Slot) -> list[SSAValue]:
        return [source(op._operands[position]) for op, position in slot.feeds]

    # The second pass sees what the first learnt about the values that come round a loop.
    for slot in (*slots, *slots):
        if id(slot.parameters[0]) not in equals:
            others = {id(value): value for value in sources(slot)}
            for parameter in slot.parameters:
                others.pop(id(parameter), None)
            if len(others) == 1:
                equals.update(dict.fromkeys(map(id, slot.parameters), *others.values()))
    replacements: list[tuple[SSAValue, SSAValue]] = []
    twins: dict[Hashable, Slot] = {}
    for slot in slots:
        first = slot.parameters[0]
        if id(first) in equals and is_visible(only := source(first), slot):
            replacements += [(parameter, only) for parameter in slot.parameters]
        else:
            key = (id(first.owner), *(id(op) for op, _ in slot.feeds), *map(id, sources(slot)))
            twin = twins.setdefault(key, slot) if slot.feeds else slot
            replacements += zip(slot.parameters, twin.parameters, strict=True)
    # A value that stands in for another may have a twin itself, so twins are replaced last.
    replacements.sort(key=lambda pair: id(pair[0]) not in equals)
    editor.replace_uses(replacements)
    drop_slots([slot for slot in slots if _is_unused(slot)], editor)


def _dominates(value: SSAValue, slot: Slot) -> bool:
    """What every branch to a block passes dominates it, unless nothing else leads there."""
    return _block_of(value) is not slot.parameters[0].owner


@on_block_owners
def simplify_block_arguments(op: Operation, rewriter: Rewriter) -> None:
    """Block arguments that are always one value, repeat another or are unused go."""
    for region in op.regions:
        if region._first_block is not region._last_block:
            slots = block_slots(reachable_blocks(region), rewriter.models)
            _simplify(slots, _dominates, rewriter.editor)


def _has_few_ways_in(block: Block) -> bool:
    ways = list(islice(block.uses, MAX_NARROW + 1))
    return len(ways) <= MAX_NARROW and all(is_narrow(use._operation) for use in ways)


@on_branches
def simplify_forwarded_values(op: Operation, rewriter: Rewriter) -> None:
    """The same for the successors of one branch, as soon as what it forwards changes."""
    blocks = [x for x in dict.fromkeys(op._successors) if x._args and _has_few_ways_in(x)]
    if blocks:
        _simplify(block_slots(blocks, rewriter.models), _dominates, rewriter.editor)


@on_region_ops
def simplify_carried_values(op: Operation, rewriter: Rewriter) -> None:
    """Results and loop-carried values that are always one value, repeat or are unused go."""

    def is_from_outside(value: SSAValue, slot: Slot) -> bool:
        block = _block_of(value)
        return block is not None and block.parent_op() is not op

    models = rewriter.models
    slots = region_slots(op, models) if op.results or op._operands else ()
    last_words: list[tuple[SSAValue, SSAValue]] = []
    for slot in slots:
        result = slot.parameters[-1]
        if isinstance(result, OpResult) and result.first_use is not None and slot.parameters[1:]:
            yielded = {feed._operands[at] for feed, at in slot.feeds if feed is not op}
            if len(yielded) == 1 and is_from_outside(only := yielded.pop(), slot):
                last_words.append((result, only))
    if last_words:
        # A loop that surely runs gives what it always yields, whatever it started with.
        control = control_of(op, models)
        decision = decide(control, models, models.constant_bits)
        if decision and control.jumps[decision.position].target is not None:
            rewriter.editor.replace_uses(last_words)
    _simplify(slots, is_from_outside, rewriter.editor)
