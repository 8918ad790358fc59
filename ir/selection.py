"""Ops such as `arith.select`, which also take pointers and other values that have no lanes."""

from __future__ import annotations

from xdsl.dialects.builtin import i1
from xdsl.ir import Operation

from .adapter.nodes import operands_of
from .models import Models, OpModel


def is_selection(models: Models, op: Operation, model: OpModel) -> bool:
    """Whether the op picks one of two values whole, which needs no layout for them."""
    if len(operands_of(op)) != 3 or operands_of(op)[0].type != i1:
        return False
    on_booleans = models.semantics_at(model, (i1, i1, i1), (i1,), op.properties)
    return bool(on_booleans and on_booleans.formula and on_booleans.formula.primitive == "select")
