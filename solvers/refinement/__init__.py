"""Translation validation: does one function refine another?

Both run symbolically (`execution`) in one `World`; `Comparison` says when the target goes wrong;
the solver looks for such inputs, and the interpreter replays them. After Lopes et al., "Alive2:
bounded translation validation for LLVM", 2021.
"""

from .functions import DEFAULT_TIMEOUT, DEFAULT_UNROLL, Options
from .modules import validate_changes, validate_modules, validate_pairs
from .program import is_same
from .results import Counterexample, FunctionVerdict, Validation

__all__ = [
    "DEFAULT_TIMEOUT",
    "DEFAULT_UNROLL",
    "Counterexample",
    "FunctionVerdict",
    "Options",
    "Validation",
    "is_same",
    "validate_changes",
    "validate_modules",
    "validate_pairs",
]
