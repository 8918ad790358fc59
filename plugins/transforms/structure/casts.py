"""The casts that partial lowering leaves go where they undo each other."""

from __future__ import annotations

from xdsl.ir import Operation, OpResult, SSAValue

from ....ir.conversions import cancelled
from ....ir.models import Models
from ....ir.operands import is_rejected
from ....ir.rules.patterns import Rewriter
from .kinds import on_parts


def _hides(models: Models, result: SSAValue, origin: SSAValue) -> bool:
    """Whether `result` keeps a constant from an op that cannot take it."""
    model = models.by_name(origin.op) if isinstance(origin, OpResult) else None
    literal = models.literal(origin.op, model) if model and isinstance(origin, OpResult) else None
    return literal is not None and is_rejected(result, literal, models)


@on_parts
def cancel_casts(op: Operation, rewriter: Rewriter) -> None:
    """Casts that lead back to the types that they began with go."""
    origins = cancelled(rewriter.models, op)
    pairs = zip(op.results, origins, strict=False)
    if origins and not any(_hides(rewriter.models, *pair) for pair in pairs):
        rewriter.editor.replace(op, origins)
