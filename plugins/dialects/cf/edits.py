"""How cf's branches are edited."""

from xdsl.dialects.builtin import TensorType, UnrankedTensorType
from xdsl.ir import Attribute

from ..common.branch_edits import branch_edits, conditional_edits, switch_edits


def arith_select(type: Attribute) -> str | None:
    """Being elementwise, it needs two tensors to have one shape."""
    is_shaped_late = isinstance(type, TensorType) and min(type.get_shape(), default=0) < 0
    return None if is_shaped_late or isinstance(type, UnrankedTensorType) else "arith.select"


BRANCH = branch_edits("cf.br")
CONDITIONAL = conditional_edits("cf.br", arith_select)
SWITCH = switch_edits("cf.br")
