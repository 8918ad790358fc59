"""The builtin dialect's two ops."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ComplexType
from xdsl.ir import Attribute

from ....ir.models import Dialect, OpModel
from ..common.environments import environment_of
from .casts import CAST

_OPS = [
    OpModel("builtin.module", symbol_table=True),
    CAST,
]


def _members(type: Attribute) -> Sequence[Attribute] | None:
    return [type.element_type] * 2 if isinstance(type, ComplexType) else None


DIALECT = Dialect(
    "builtin", _OPS, members=_members, environment=environment_of, is_settled=True, is_open=True
)
