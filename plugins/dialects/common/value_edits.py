"""How ops of several dialects drop values and come to carry more: regions, calls and functions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from xdsl.dialects.builtin import ArrayAttr, FunctionType, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....ir.adapter.nodes import blocks_of, get_property, op_name, operands_of, successors_of
from ....ir.attributes.literals import dense_array
from ....ir.editor import Editor
from ....ir.models import Edits, Slot, integers_of, required
from ....ir.text import inherit_position

_Item = TypeVar("_Item")
SEGMENTS = "operandSegmentSizes"


def without(items: Sequence[_Item], positions: Collection[int]) -> list[_Item]:
    return [item for position, item in enumerate(items) if position not in positions]


def i32_array(numbers: Sequence[int]) -> Attribute:
    return dense_array(numbers, i32)


def _described(
    op: Operation, arguments: Collection[int], results: Collection[int]
) -> dict[str, Attribute | None]:
    """The attributes of the arguments and results that a function or a call is left with."""
    left: dict[str, Attribute | None] = {}
    for key, dropped in (("arg_attrs", arguments), ("res_attrs", results)):
        if isinstance(listed := get_property(op, key), ArrayAttr):
            kept = without(listed.data, dropped)
            left[key] = ArrayAttr(kept) if kept else None
    return left


def drop_values(
    editor: Editor, op: Operation, operands: Collection[int], results: Collection[int]
) -> None:
    properties = _described(op, operands, results)
    if (sizes := get_property(op, SEGMENTS)) is not None:
        groups = pairwise(accumulate(integers_of(sizes), initial=0))
        left = [sum(x not in operands for x in range(*group)) for group in groups]
        properties[SEGMENTS] = i32_array(left)
    editor.erase_results(op, results)
    editor.modify(op, operands=without(operands_of(op), operands), properties=properties)


DROPS_VALUES = Edits(drop=drop_values)


def carry_as_operands(editor: Editor, op: Operation, values: Sequence[SSAValue]) -> None:
    """For a loop whose last operands start what it carries."""
    properties = {}
    if (sizes := get_property(op, SEGMENTS)) is not None:
        *bounds, carried = integers_of(sizes)
        properties[SEGMENTS] = i32_array([*bounds, carried + len(values)])
    editor.modify(op, operands=[*operands_of(op), *values], properties=properties)


def signature_edits(
    shorten: Callable[[Attribute, Collection[int], Collection[int]], Attribute],
) -> Edits:
    """`shorten` gives a function's type without some arguments and results."""

    def drop(
        editor: Editor, op: Operation, arguments: Collection[int], results: Collection[int]
    ) -> None:
        type = shorten(required(op, "function_type"), arguments, results)
        editor.modify(op, properties={"function_type": type, **_described(op, arguments, results)})

    return Edits(drop=drop)


def _shorten(type: Attribute, arguments: Collection[int], results: Collection[int]) -> Attribute:
    assert isinstance(type, FunctionType)
    inputs, outputs = without(type.inputs.data, arguments), without(type.outputs.data, results)
    return FunctionType.from_lists(inputs, outputs)


BUILTIN_SIGNATURE = signature_edits(_shorten)


def endings(op: Operation) -> list[Operation]:
    """The ops that end the blocks of `op` without branching."""
    lasts = (block.last_op for region in op.regions for block in blocks_of(region))
    return [last for last in lasts if last is not None and not successors_of(last)]


def carry_through_empty_regions(editor: Editor, op: Operation, values: Sequence[SSAValue]) -> None:
    """For a choice between regions, of which an empty one stands for a bare yield."""
    name = op_name(endings(op)[0])
    for region in op.regions:
        if region.first_block is None:
            ending = editor.models.factory.create(name, values)
            inherit_position(ending, op)
            region.add_block(Block([ending]))
    editor.modify(op)


def yielded_slots(name: str) -> Callable[[Operation], Sequence[Slot]]:
    """The slots of an op whose results are the operands of the terminator `name`."""

    def slots(op: Operation) -> Sequence[Slot]:
        yields = [last for last in endings(op) if op_name(last) == name] if op.results else ()
        return [Slot((x,), [(last, x.index) for last in yields]) for x in op.results]

    return slots


def carried_slots(op: Operation) -> Sequence[Slot]:
    """The slots of a counted loop, whose last operands start what it carries after its counter."""
    body, first = op.regions[0].block, len(operands_of(op)) - len(op.results)
    last = body.last_op
    assert last is not None
    return [
        Slot((argument, result), ((op, first + result.index), (last, result.index)))
        for argument, result in zip(body.args[1:], op.results, strict=True)
    ]
