"""The cf dialect."""

from ....ir.adapter.nodes import get_property
from ....ir.models import Assert, Dialect, Effect, OpModel, string_of
from ..common.control_flow import branch, conditional_branch, switch
from . import edits

_OPS = [
    branch("cf.br", edits=edits.BRANCH),
    conditional_branch("cf.cond_br", edits=edits.CONDITIONAL),
    switch("cf.switch", edits=edits.SWITCH),
    OpModel(
        "cf.assert",
        effects=Effect.OBSERVABLE,
        action=lambda op: Assert(op.operands[0], string_of(get_property(op, "msg")) or ""),
    ),
]

DIALECT = Dialect("cf", _OPS, hints=("branch_weights",), is_settled=True)
