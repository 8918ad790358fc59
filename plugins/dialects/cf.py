"""The cf dialect."""

from ...ir.models import Assert, Dialect, Effect, OpModel, string_of
from ...ir.nodes import get_property
from .edits import cf as edits
from .patterns import branch, conditional_branch, forms_of, switch

_OPS = [
    branch("cf.br", edits=edits.BRANCH),
    conditional_branch("cf.cond_br", "branch_weights", edits=edits.CONDITIONAL),
    switch("cf.switch", edits=edits.SWITCH),
    OpModel(
        "cf.assert",
        1,
        0,
        properties=("msg",),
        effects=Effect.OBSERVABLE,
        action=lambda op: Assert(op.operands[0], string_of(get_property(op, "msg")) or ""),
    ),
]

DIALECT = Dialect("cf", _OPS, syntax=forms_of("cf"))
