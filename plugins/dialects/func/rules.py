"""Rewrites that are particular to func's calls."""

from __future__ import annotations

from xdsl.ir import Operation, OpResult

from ....ir.adapter.nodes import NAME_KEY, op_name, operands_of
from ....ir.models import required
from ....ir.rules.patterns import Rewriter, pattern


@pattern("func.call_indirect")
def call_directly(op: Operation, rewriter: Rewriter) -> bool:
    """A call through a constant becomes a direct one."""
    editor, models = rewriter.editor, rewriter.models
    callee = operands_of(op)[0] if models.of(op) else None
    if not isinstance(callee, OpResult) or op_name(callee.op) != "func.constant":
        return False
    if models.of(callee.op) is None:
        return False
    direct = editor.create(
        "func.call",
        operands_of(op)[1:],
        op.result_types,
        {**op.properties, "callee": required(callee.op, "value")},
        attributes={key: value for key, value in op.attributes.items() if key != NAME_KEY},
        before=op,
    )
    editor.replace(op, direct.results)
    return True


PATTERNS = [call_directly]
