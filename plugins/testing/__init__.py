"""The test kit for plugin authors. Each check raises `AssertionError` and says where."""

from ..validation import assert_refines
from .execution import check_execution
from .laws import check_laws
from .rules import assert_proved, check_matcher, rule_tests
from .wants import check_wants

__all__ = [
    "assert_proved",
    "assert_refines",
    "check_execution",
    "check_laws",
    "check_matcher",
    "check_wants",
    "rule_tests",
]
