"""Ops on numbers that also take pointers."""

from __future__ import annotations

from xdsl.dialects.builtin import i1, i64
from xdsl.ir import Operation

from ..adapter.nodes import operands_of
from ..models import Models, OpModel
from ..semantics import Formula


def pointer_comparison(models: Models, op: Operation, model: OpModel) -> Formula | None:
    """If `op` compares two pointers: what it gives for their addresses, as 64-bit integers."""
    operands = operands_of(op)
    if len(operands) != 2 or op.result_types != (i1,) or models.layout(operands[0].type):
        return None
    found = models.semantics_at(model, (i64, i64), (i1,), op.properties)
    return found.formula if found and found.formula and found.formula.primitive else None
