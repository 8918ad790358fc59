"""The built-in dialects. Each module reads as a table of its dialect."""

from importlib import import_module

_NAMES = (
    "affine arith builtin cf func index linalg llvm math memref pdl scf spirv tensor tosa ub vector"
)

DIALECTS = [import_module(f".{name}", __package__).DIALECT for name in _NAMES.split()]
