"""The built-in dialects. Each module reads as a table of its dialect."""

from importlib import import_module

from ...ir.models import LazyDialect
from .arith import ops as arith
from .builtin import ops as builtin

_LAZY = "affine cf func index linalg llvm math memref pdl scf spirv tensor tosa ub vector"


def _lazy(name: str) -> LazyDialect:
    return LazyDialect(name, lambda: import_module(f".{name}.ops", __package__).DIALECT)


DIALECTS = [arith.DIALECT, builtin.DIALECT, *map(_lazy, _LAZY.split())]
