"""Functions that the algebra cannot spell, and that the host computes.

A term that calls one can be run, but not handed to a solver. Meanings reach these through
`Scope.library`, which says so of them.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

from . import floats
from .sorts import F64, Sort

HostFunction: TypeAlias = str | Callable[..., float]
"""The name of a function of C's <math.h>, or a function of Python's floats and signed integers."""

_functions: dict[str, HostFunction] = {}


def operator_for(function: HostFunction) -> str:
    # The table keeps a function alive, so no other gets its `id`.
    operator = f"host.{function if isinstance(function, str) else id(function)}"
    _functions.setdefault(operator, function)
    return operator


def is_host_call(operator: str) -> bool:
    return operator in _functions


@cache
def c_function(name: str, sort: Sort, count: int) -> Callable[..., float]:
    """The function that compiled code calls. For a 16-bit format that is the one for `float`."""
    import ctypes

    library = ctypes.CDLL("ucrtbase" if os.name == "nt" else None)
    number, suffix = (ctypes.c_double, "") if sort is F64 else (ctypes.c_float, "f")
    return ctypes.CFUNCTYPE(number, *[number] * count)((name + suffix, library))


def call_host(operator: str, sort: Sort, operands: Sequence[float]) -> int:
    """The bits of the result. Operators are total, so an error of arithmetic gives NaN, or zero."""
    function = _functions[operator]
    if isinstance(function, str):
        function = c_function(function, sort, len(operands))
    try:
        number = function(*operands)
    except (ArithmeticError, ValueError):
        number = math.nan if sort.is_float else 0
    return floats.encode(number, sort) if sort.is_float else int(number) & sort.mask
