"""How SPIR-V's control flow is edited.

A selection or a loop needs its header, merge and continue blocks, so their blocks are not free:
such a construct goes as a whole, or keeps its shape.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import get_property
from ....ir.editor import Editor
from ....ir.models import Edits, keywords_of
from ....ir.models.environment import storage_name
from ..common.branch_edits import branch_edits, conditional_edits, switch_edits
from ..common.value_edits import drop_values, yielded_slots
from .constants import can_hold
from .targets import is_at_least, storage_only


def _select(op: Operation, type: Attribute) -> str | None:
    """Selecting a pointer needs a capability, and a vector by one Boolean needs version 1.4."""
    is_allowed = can_hold(type) and (not isinstance(type, VectorType) or is_at_least(op, 1, 4))
    return "spirv.Select" if is_allowed and storage_name(type) not in storage_only(op) else None


def _return_nothing(
    editor: Editor, op: Operation, operands: Collection[int], results: Collection[int]
) -> None:
    editor.create("spirv.Return", before=op)
    editor.erase(op)


BRANCH = branch_edits("spirv.Branch")
_CONDITIONAL = conditional_edits("spirv.Branch", lambda type: None)
SWITCH = switch_edits("spirv.Branch", "literals")
RETURN_VALUE = Edits(drop=_return_nothing)
LOOP = Edits(slots=yielded_slots("spirv.mlir.merge"), drop=drop_values, inlines=True)


def conditional(op: Operation) -> Edits:
    return replace(_CONDITIONAL, select=partial(_select, op))


def selection(op: Operation) -> Edits:
    if "DontFlatten" in keywords_of(get_property(op, "selection_control")):
        return LOOP
    return replace(LOOP, select=partial(_select, op))
