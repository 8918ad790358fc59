"""Identities that hold for every value, applied as terms are built.

They let a fold succeed with unknown operands (`x * 0`), and keep proofs small. A commutative
operator arrives with its constant on the right.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import TYPE_CHECKING

from . import floats
from .sorts import BOOL, Sort

if TYPE_CHECKING:
    from .terms import Term

_IDEMPOTENT = frozenset(("and", "or", "umin", "umax", "smin", "smax"))
_ZERO_ON_EQUAL_OPERANDS = frozenset(("sub", "xor", "ult", "slt", "flt"))
_CASTS = frozenset(("zext", "sext", "trunc", "bitcast"))


@cache
def _right_identities(sort: Sort) -> dict[str, int]:
    """`x op c` is `x`."""
    zero = dict.fromkeys(("add", "sub", "or", "xor", "shl", "lshr", "ashr", "umax"), 0)
    one = dict.fromkeys(("mul", "udiv", "sdiv"), 1)
    extremes = {"and": sort.mask, "umin": sort.mask, "smin": sort.mask >> 1, "smax": sort.sign_bit}
    return zero | one | extremes


@cache
def _absorbing(sort: Sort) -> dict[tuple[str, int, int], int]:
    """The result of an operator whose operand at this position has this value."""
    if sort.is_float:
        quiet = floats.encode(math.nan, sort)
        nans = (quiet, quiet | sort.sign_bit, sort.mask, sort.mask >> 1)
        return dict.fromkeys(product(("feq", "flt"), (0, 1), nans), 0)
    ones, least, greatest = sort.mask, sort.sign_bit, sort.mask >> 1
    itself = [("mul", 1, 0), ("and", 1, 0), ("or", 1, ones), ("umin", 1, 0), ("umax", 1, ones)]
    itself += [("smin", 1, least), ("smax", 1, greatest), ("shl", 0, 0), ("lshr", 0, 0)]
    itself += [("ashr", 0, 0), ("ashr", 0, ones), ("urem", 0, 0), ("srem", 0, 0)]
    zero = [("urem", 1, 1), ("srem", 1, 1), ("ult", 1, 0), ("ult", 0, ones)]
    zero += [("slt", 1, least), ("slt", 0, greatest)]
    return {case: case[2] for case in itself} | dict.fromkeys(zero, 0)


@cache
def notable_values(sort: Sort) -> frozenset[int]:
    """The operands that can decide a result whatever the other operands are."""
    return frozenset(bits for _, _, bits in _absorbing(sort))


def simplify(operator: str, sort: Sort, arguments: Sequence[Term]) -> Term | int | None:
    """A simpler term or the bits of a constant, if an identity applies."""
    if operator == "select":
        return _simplify_select(*arguments)
    if operator in _CASTS:
        return _simplify_cast(operator, sort, arguments[0])
    return _simplify_binary(operator, *arguments) if len(arguments) == 2 else None


def _simplify_select(condition: Term, if_true: Term, if_false: Term) -> Term | None:
    if condition.bits is not None:
        return if_true if condition.bits else if_false
    if if_true is if_false:
        return if_true
    if if_true.sort is BOOL and if_true.bits is not None:
        return condition | if_false if if_true.bits else ~condition & if_false
    if if_true.sort is BOOL and if_false.bits is not None:
        return ~condition | if_true if if_false.bits else condition & if_true
    return None


def _simplify_cast(operator: str, sort: Sort, x: Term) -> Term | None:
    if x.sort is sort:
        return x
    undone = ("bitcast",) if operator == "bitcast" else ("zext", "sext")
    if x.operator in undone and x.arguments[0].sort is sort:
        return x.arguments[0]
    return None


def _simplify_binary(operator: str, x: Term, y: Term) -> Term | int | None:
    if x is y:
        if operator in _IDEMPOTENT:
            return x
        return 0 if operator in _ZERO_ON_EQUAL_OPERANDS else 1 if operator == "eq" else None
    if x.bits is not None:
        return _absorbing(x.sort).get((operator, 0, x.bits))
    if y.bits is None:
        if operator in ("and", "or") and (_is_inverse(x, y) or _is_inverse(y, x)):
            return 0 if operator == "and" else x.sort.mask
        return None
    if _right_identities(x.sort).get(operator) == y.bits:
        return x
    if operator == "eq" and x.sort is BOOL:
        return x if y.bits else ~x
    if operator == "xor" == x.operator and x.arguments[1].bits is not None:
        return x.arguments[0] ^ (x.arguments[1] ^ y)
    return _absorbing(x.sort).get((operator, 1, y.bits))


def _is_inverse(x: Term, y: Term) -> bool:
    return x.operator == "xor" and x.arguments[0] is y and x.arguments[1].bits == x.sort.mask
