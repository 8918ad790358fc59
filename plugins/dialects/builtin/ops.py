"""The builtin dialect's two ops."""

from xdsl.dialects.builtin import ComplexType

from ....ir.models import Dialect, Effect, OpModel
from ..common.environments import environment_of

_OPS = [
    OpModel("builtin.module", symbol_table=True),
    OpModel("builtin.unrealized_conversion_cast", effects=Effect.NONE, speculatable=True),
]

DIALECT = Dialect(
    "builtin",
    _OPS,
    environment=environment_of,
    members=lambda type: [type.element_type] * 2 if isinstance(type, ComplexType) else None,
    is_settled=True,
)
