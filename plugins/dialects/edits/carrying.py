"""How ops with regions come to carry more values."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import DenseArrayBase, i32
from xdsl.ir import Block, Operation, SSAValue

from ....ir.editor import Editor
from ....ir.models import integers_of
from ....ir.nodes import get_property, op_name
from ....ir.text import inherit_position
from .shared import endings

_SEGMENTS = "operandSegmentSizes"


def carry_as_operands(editor: Editor, op: Operation, values: Sequence[SSAValue]) -> None:
    """For a loop whose last operands start what it carries."""
    properties = {}
    if (sizes := get_property(op, _SEGMENTS)) is not None:
        *bounds, carried = integers_of(sizes)
        properties[_SEGMENTS] = DenseArrayBase.from_list(i32, [*bounds, carried + len(values)])
    editor.modify(op, operands=[*op._operands, *values], properties=properties)


def carry_through_empty_regions(editor: Editor, op: Operation, values: Sequence[SSAValue]) -> None:
    """For a choice between regions, of which an empty one stands for a bare yield."""
    name = op_name(endings(op)[0])
    for region in op.regions:
        if region._first_block is None:
            ending = editor.models.factory.create(name, values)
            inherit_position(ending, op)
            region.add_block(Block([ending]))
    editor.modify(op)
