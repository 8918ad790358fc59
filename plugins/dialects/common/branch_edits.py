"""How the plain branches, conditional branches and switches of several dialects are edited."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, VectorType
from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.adapter.nodes import get_property, operands_of, successors_of
from ....ir.attributes import attribute_type, dense_attr, dense_bits
from ....ir.editor import Editor
from ....ir.models import Edits, integers_of, required
from .value_edits import SEGMENTS, i32_array

_WEIGHTS = "branch_weights"


def _weights_of(op: Operation, successors: Sequence[int]) -> dict[str, Attribute]:
    """The branch's weights, if it has any, for a new choice or order of its successors."""
    weights = get_property(op, _WEIGHTS)
    if isinstance(weights, ArrayAttr) and len(weights.data) == len(successors_of(op)):
        return {_WEIGHTS: ArrayAttr([weights.data[index] for index in successors])}
    if isinstance(weights, DenseArrayBase) and len(weights) == len(successors_of(op)):
        numbers = integers_of(weights)
        return {_WEIGHTS: i32_array([numbers[index] for index in successors])}
    return {}


def branch_edits(name: str) -> Edits:
    return Edits(branch=name, regroup=lambda op, counts: {})


def _invert_branch(editor: Editor, op: Operation, condition: SSAValue) -> None:
    _, first, second = integers_of(required(op, SEGMENTS))
    forwarded = list(operands_of(op))[1:]
    editor.modify(
        op,
        operands=[condition, *forwarded[first:], *forwarded[:first]],
        successors=list(reversed(successors_of(op))),
        properties={SEGMENTS: i32_array([1, second, first]), **_weights_of(op, (1, 0))},
    )


def conditional_edits(branch: str, select: Callable[[Attribute], str | None]) -> Edits:
    return Edits(
        branch=branch,
        regroup=lambda op, counts: {SEGMENTS: i32_array([1, *counts])},
        invert=_invert_branch,
        select=select,
    )


def _regroup_switch(op: Operation, counts: Sequence[int]) -> Mapping[str, Attribute]:
    default, *cases = counts
    return {
        SEGMENTS: i32_array([1, default, sum(cases)]),
        "case_operand_segments": i32_array(cases),
    }


def switch_edits(branch: str, values_key: str = "case_values") -> Edits:
    def keep_cases(op: Operation, kept: Sequence[int]) -> Mapping[str, Attribute] | None:
        listed = required(op, values_key)
        values, type = dense_bits(listed) or (), attribute_type(listed)
        # Of equal cases the first wins, so dropping it would wake the second.
        if len(set(values)) != len(successors_of(op)) - 1 or not isinstance(type, VectorType):
            return None
        left = [values[index - 1] for index in kept[1:]]
        shorter = VectorType(type.element_type, [len(left)])
        return {values_key: dense_attr(shorter, left), **_weights_of(op, kept)}

    return Edits(branch=branch, regroup=_regroup_switch, keep_cases=keep_cases)
