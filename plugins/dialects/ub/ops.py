"""The ub dialect."""

from __future__ import annotations

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property
from ....ir.attributes import attribute_text
from ....ir.models import Dialect, OpModel
from ....ir.semantics import Unsupported
from ..common.control_flow import unreachable


def _poison(op: Operation) -> None:
    # Another dialect's attribute here may stand for a value that is only partly poison.
    value = get_property(op, "value")
    if value is not None and attribute_text(value) != "#ub.poison":
        raise Unsupported("another dialect's poison")


_OPS = [OpModel("ub.poison", constant=_poison), unreachable("ub.unreachable")]

DIALECT = Dialect("ub", _OPS, is_settled=True)
