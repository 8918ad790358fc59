"""The test kit for plugin authors. Each check raises `AssertionError` and says where."""

# Packages load before the modules in them, or racing threads can deadlock.
from ...dataflow import AnalysisManager as _AnalysisManager  # noqa: F401
from ...ir import interpreter as _interpreter  # noqa: F401
from ...lattices import Flat as _Flat  # noqa: F401
from ...solvers import transfers as _transfers  # noqa: F401
from ..host.validation import assert_refines
from .dependence import check_dependence
from .edits import check_edits
from .execution import check_execution
from .laws import check_laws
from .moments import Moment, Step
from .rules import assert_proved, check_matcher, rule_tests
from .wants import check_wants

__all__ = [
    "Moment",
    "Step",
    "assert_proved",
    "assert_refines",
    "check_dependence",
    "check_edits",
    "check_execution",
    "check_laws",
    "check_matcher",
    "check_wants",
    "rule_tests",
]
