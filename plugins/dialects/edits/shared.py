"""Edits that several dialects make alike."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, FunctionType, VectorType, i32
from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.attributes import attribute_type, dense_attr, dense_bits
from ....ir.editor import Editor
from ....ir.models import Edits, Slot, integers_of, required
from ....ir.nodes import blocks_of, get_property, op_name

_Item = TypeVar("_Item")
_SEGMENTS = "operandSegmentSizes"
_WEIGHTS = "branch_weights"


def without(items: Sequence[_Item], positions: Collection[int]) -> list[_Item]:
    return [item for position, item in enumerate(items) if position not in positions]


def _array(numbers: Sequence[int]) -> Attribute:
    return DenseArrayBase.from_list(i32, numbers)


def _weights_of(op: Operation, successors: Sequence[int]) -> dict[str, Attribute]:
    """The branch's weights, if it has any, for a new choice or order of its successors."""
    weights = get_property(op, _WEIGHTS)
    if isinstance(weights, ArrayAttr) and len(weights.data) == len(op._successors):
        return {_WEIGHTS: ArrayAttr([weights.data[index] for index in successors])}
    if isinstance(weights, DenseArrayBase) and len(weights) == len(op._successors):
        numbers = integers_of(weights)
        return {_WEIGHTS: _array([numbers[index] for index in successors])}
    return {}


def branch_edits(name: str) -> Edits:
    return Edits(branch=name, regroup=lambda op, counts: {})


def _invert_branch(editor: Editor, op: Operation, condition: SSAValue) -> None:
    _, first, second = integers_of(required(op, _SEGMENTS))
    forwarded = list(op._operands)[1:]
    editor.modify(
        op,
        operands=[condition, *forwarded[first:], *forwarded[:first]],
        successors=list(reversed(op._successors)),
        properties={_SEGMENTS: _array([1, second, first]), **_weights_of(op, (1, 0))},
    )


def conditional_edits(branch: str, select: Callable[[Attribute], str | None]) -> Edits:
    return Edits(
        branch=branch,
        regroup=lambda op, counts: {_SEGMENTS: _array([1, *counts])},
        invert=_invert_branch,
        select=select,
    )


def _regroup_switch(op: Operation, counts: Sequence[int]) -> Mapping[str, Attribute]:
    default, *cases = counts
    return {_SEGMENTS: _array([1, default, sum(cases)]), "case_operand_segments": _array(cases)}


def switch_edits(branch: str, values_key: str = "case_values") -> Edits:
    def keep_cases(op: Operation, kept: Sequence[int]) -> Mapping[str, Attribute] | None:
        listed = required(op, values_key)
        values, type = dense_bits(listed) or (), attribute_type(listed)
        # Of equal cases the first wins, so dropping it would wake the second.
        if len(set(values)) != len(op._successors) - 1 or not isinstance(type, VectorType):
            return None
        left = [values[index - 1] for index in kept[1:]]
        shorter = VectorType(type.element_type, [len(left)])
        return {values_key: dense_attr(shorter, left), **_weights_of(op, kept)}

    return Edits(branch=branch, regroup=_regroup_switch, keep_cases=keep_cases)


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
    if (sizes := get_property(op, _SEGMENTS)) is not None:
        groups = pairwise(accumulate(integers_of(sizes), initial=0))
        left = [sum(x not in operands for x in range(*group)) for group in groups]
        properties[_SEGMENTS] = _array(left)
    editor.erase_results(op, results)
    editor.modify(op, operands=without(op._operands, operands), properties=properties)


DROPS_VALUES = Edits(drop=drop_values)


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
    lasts = (block._last_op for region in op.regions for block in blocks_of(region))
    return [last for last in lasts if last is not None and not last._successors]


def yielded_slots(name: str) -> Callable[[Operation], Sequence[Slot]]:
    """The slots of an op whose results are the operands of the terminator `name`."""

    def slots(op: Operation) -> Sequence[Slot]:
        yields = [last for last in endings(op) if op_name(last) == name] if op.results else ()
        return [Slot((x,), [(last, x.index) for last in yields]) for x in op.results]

    return slots


def carried_slots(op: Operation) -> Sequence[Slot]:
    """The slots of a counted loop, whose last operands start what it carries after its counter."""
    body, first = op.regions[0].block, len(op._operands) - len(op.results)
    last = body._last_op
    assert last is not None
    return [
        Slot((argument, result), ((op, first + result.index), (last, result.index)))
        for argument, result in zip(body._args[1:], op.results, strict=True)
    ]
