"""The algebra's operators and their concrete side: one Python expression each.

Operators are total, and agree with SMT-LIB on a zero divisor and on a shift by the width or more.
What MLIR leaves undefined is said by the op's meaning, which must not rely on those cases. In an
expression `{0}` is an operand's bits, `{s0}` its signed reading and `{f0}` its float reading.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache

from . import floats
from .host import call_host, is_host_call
from .sorts import FLOAT_SORTS, Sort, int_sort

_INTEGER = {
    "add": "({0} + {1}) & {mask}",
    "sub": "({0} - {1}) & {mask}",
    "mul": "({0} * {1}) & {mask}",
    "udiv": "{0} // {1} if {1} else {mask}",
    "urem": "{0} % {1} if {1} else {0}",
    "sdiv": "signed_quotient({s0}, {s1}) & {mask}",
    "srem": "({0} - signed_quotient({s0}, {s1}) * {1}) & {mask}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "shl": "({0} << {1}) & {mask} if {1} < {width} else 0",
    "lshr": "{0} >> {1} if {1} < {width} else 0",
    "ashr": "({s0} >> min({1}, {width})) & {mask}",
    "umin": "{0} if {0} < {1} else {1}",
    "umax": "{1} if {0} < {1} else {0}",
    "smin": "{0} if {s0} < {s1} else {1}",
    "smax": "{1} if {s0} < {s1} else {0}",
    "clz": "{width} - ({0}).bit_length()",
    "eq": "1 if {0} == {1} else 0",
    "ult": "1 if {0} < {1} else 0",
    "slt": "1 if {s0} < {s1} else 0",
    "zext": "{0}",
    "sext": "{s0} & {mask}",
    "trunc": "{0} & {mask}",
    "sitofp": "encode({s0}, {sort})",
    "uitofp": "encode({0}, {sort})",
}
_FLOAT = {
    "fadd": "encode({f0} + {f1}, {sort})",
    "fsub": "encode({f0} - {f1}, {sort})",
    "fmul": "encode({f0} * {f1}, {sort})",
    "fdiv": "encode(divide({f0}, {f1}), {sort})",
    "frem": "encode(remainder({f0}, {f1}), {sort})",
    "fma": "fused_multiply_add({f0}, {f1}, {f2}, {sort})",
    "fsqrt": "encode(square_root({f0}), {sort})",
    "fneg": "{0} ^ {sign_bit}",
    "fabs": "{0} & ~{sign_bit}",
    "ffloor": "encode(integral({f0}, math.floor), {sort})",
    "fceil": "encode(integral({f0}, math.ceil), {sort})",
    "ftrunc": "encode(integral({f0}, math.trunc), {sort})",
    "fnearest": "encode(integral({f0}, round), {sort})",
    "feq": "1 if {f0} == {f1} else 0",
    "flt": "1 if {f0} < {f1} else 0",
    "fconvert": "encode({f0}, {sort})",
    # Out of range these two have no agreed value, so a meaning must make that case poison.
    "fptosi": "truncate({f0}) & {mask}",
    "fptoui": "truncate({f0}) & {mask}",
}
OPERATORS = {**_INTEGER, **_FLOAT, "select": "{1} if {0} else {2}", "bitcast": "{0}"}
INTEGER_OPERATORS = frozenset(_INTEGER)
FLOAT_OPERATORS = frozenset(_FLOAT)
FLOAT_ARITHMETIC = FLOAT_OPERATORS - {"fneg", "fabs", "feq", "flt", "fptosi", "fptoui"}
"""Where one of these gives a NaN, a machine may give any NaN. The others keep a NaN's bits."""
COMMUTATIVE_OPERATORS = frozenset(
    ("add", "mul", "and", "or", "xor", "umin", "umax", "smin", "smax", "eq", "fadd", "fmul", "feq")
)


def _signed_quotient(x: int, y: int) -> int:
    if not y:
        return 1 if x < 0 else -1
    return abs(x) // abs(y) if (x < 0) == (y < 0) else -(abs(x) // abs(y))


NAMESPACE = {
    **vars(floats),
    **FLOAT_SORTS,
    "math": math,
    "signed_quotient": _signed_quotient,
    "call_host": call_host,
    "int_sort": int_sort,
}
"""The names that the expressions use."""


def expression(operator: str, names: Sequence[str], sorts: Sequence[Sort], result: Sort) -> str:
    """Python source for `operator` on the variables or literals `names`."""
    readings: dict[str, str] = {}
    for index, (name, sort) in enumerate(zip(names, sorts, strict=True)):
        readings[f"s{index}"] = f"(({name} ^ {sort.sign_bit:#x}) - {sort.sign_bit:#x})"
        readings[f"f{index}"] = f"decode({name}, {sort})"
    if is_host_call(operator):
        numbers = (readings[f"{'f' if x.is_float else 's'}{i}"] for i, x in enumerate(sorts))
        sort = result if result.is_float else f"int_sort({result.width})"
        return f"call_host({operator!r}, {sort}, [{', '.join(numbers)}])"
    return OPERATORS[operator].format(
        *names,
        **readings,
        sort=result,
        width=result.width,
        mask=hex(result.mask),
        sign_bit=hex(result.sign_bit),
    )


@cache
def concrete(operator: str, sorts: tuple[Sort, ...], result: Sort) -> Callable[..., int]:
    """`operator` as a function on bit patterns."""
    names = [f"x{index}" for index in range(len(sorts))]
    source = f"lambda {', '.join(names)}: {expression(operator, names, sorts, result)}"
    return eval(source, NAMESPACE)
