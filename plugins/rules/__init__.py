"""All that a file of rules imports: the language, and builders for the built-in dialects.

The modules of this package are the rules that we ship.
"""

from ...ir import rules as _language
from ...ir.rules import *  # noqa: F403

arith, index, llvm, math, spirv, tosa = map(
    _language.Ops, ("arith", "index", "llvm", "math", "spirv", "tosa")
)

__all__ = ["arith", "index", "llvm", "math", "spirv", "tosa"]
__all__ += _language.__all__
