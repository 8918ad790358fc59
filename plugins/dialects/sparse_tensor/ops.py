"""The ops of sparse_tensor of which TableGen says too little."""

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation

from ....ir.models import Dialect, Effect, OpModel, integer_of
from ..common.families import effects_only


def _rejects_level(op: Operation, position: int, value: Attribute) -> bool:
    """A tensor has at least a level for each dimension. Only its encoding tells of more."""
    source = op.operand_types[0]
    rank = source.get_num_dims() if isinstance(source, TensorType) else 0
    return position == 1 and integer_of(value) not in range(rank)


_OPS = [
    OpModel("sparse_tensor.lvl", rejects=_rejects_level),
    # It reads a file.
    *effects_only("sparse_tensor", "new", effects=Effect.READ | Effect.ALLOCATE),
]

DIALECT = Dialect("sparse_tensor", _OPS)
