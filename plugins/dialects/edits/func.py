"""How func's functions are edited."""

from xdsl.ir import Operation

from ....ir.models import Edits
from ....ir.nodes import get_property
from .shared import BUILTIN_SIGNATURE


def function(op: Operation) -> Edits:
    is_called_from_c = get_property(op, "llvm.emit_c_interface") is not None
    return Edits() if is_called_from_c else BUILTIN_SIGNATURE
