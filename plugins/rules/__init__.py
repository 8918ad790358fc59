"""All that a file of rules imports: the language, and builders for the built-in dialects.

The modules of this package are the rules that we ship.
"""

from ...ir.rules import (
    Bool,
    Const,
    Ops,
    Pattern,
    Rewrite,
    Rewriter,
    Rule,
    Type,
    Types,
    Value,
    booleans,
    common_integers,
    computed,
    floats,
    integers,
    known,
    literal,
    op,
    pattern,
    rule,
    select,
    widths,
)

arith, index, llvm, math, spirv, tosa = map(
    Ops, ("arith", "index", "llvm", "math", "spirv", "tosa")
)

__all__ = [
    "Bool",
    "Const",
    "Ops",
    "Pattern",
    "Rewrite",
    "Rewriter",
    "Rule",
    "Type",
    "Types",
    "Value",
    "arith",
    "booleans",
    "common_integers",
    "computed",
    "floats",
    "index",
    "integers",
    "known",
    "literal",
    "llvm",
    "math",
    "op",
    "pattern",
    "rule",
    "select",
    "spirv",
    "tosa",
    "widths",
]
