"""How scf's ops are edited."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.adapter.nodes import get_property
from ....ir.editor import Editor
from ....ir.models import Edits, Slot, integer_of, operand_groups
from ..cf.edits import arith_select
from ..common.value_edits import (
    carried_slots,
    carry_as_operands,
    carry_through_empty_regions,
    drop_values,
    endings,
    yielded_slots,
)


def _invert_if(editor: Editor, op: Operation, condition: SSAValue) -> None:
    then, otherwise = op.regions
    if otherwise.first_block is not None:
        op.regions = (otherwise, then)
        editor.modify(op, operands=[condition])


def _while_slots(op: Operation) -> Sequence[Slot]:
    before, after = (region.block for region in op.regions)
    condition, again = endings(op)
    return [
        *(Slot((x,), ((op, x.index), (again, x.index))) for x in before.args),
        *(
            Slot((argument, result), ((condition, result.index + 1),))
            for argument, result in zip(after.args, op.results, strict=True)
        ),
    ]


SWITCH = Edits(
    slots=yielded_slots("scf.yield"),
    drop=drop_values,
    carry=carry_through_empty_regions,
    inlines=True,
)
IF = replace(SWITCH, invert=_invert_if, select=arith_select)
FOR = Edits(
    slots=carried_slots, drop=drop_values, carry=carry_as_operands, inlines=True, frees_stack=True
)
PARALLEL = Edits(frees_stack=True)
WHILE = Edits(slots=_while_slots, drop=drop_values, carry=carry_as_operands, inlines=True)
_REGION = replace(SWITCH, branch="cf.br", free_blocks=True)
_KEPT_REGION = Edits(free_blocks=True)


def execute_region(op: Operation) -> Edits:
    return _REGION if get_property(op, "no_inline") is None else _KEPT_REGION


def rejects_step(op: Operation, position: int, value: Attribute) -> bool:
    """The steps of an `scf.parallel` may be anything at run time, but not a constant below one."""
    lower, upper, steps, _ = operand_groups(op, 4)
    return 0 <= position - len(lower) - len(upper) < len(steps) and integer_of(value) < 1
