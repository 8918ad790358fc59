"""The test kit for plugin authors. Each check raises `AssertionError` and says where."""

from ..validation import assert_refines
from .execution import check_execution
from .laws import check_laws
from .wants import check_wants

__all__ = ["assert_refines", "check_execution", "check_laws", "check_wants"]
