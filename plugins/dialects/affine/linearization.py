"""Between a linear index and its digits in a mixed basis, as the affine maps that they stand for.

The outer bound of a basis takes no part in the result, and `disjoint` is only a promise. The
lowering ignores both, so no fact rests on either.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineExpr

from ....ir.algebra import Term, any_of, constant
from ....ir.models import OpModel, integers_of
from ....ir.semantics import Elementwise, Scope, Unsupported
from ..common.families import is_set
from ..common.indices import rejects_basis
from .maps import evaluate

_DYNAMIC = -(1 << 63)
_MAX_DIGITS = 32
_times = partial(AffineBinaryOpExpr, AffineBinaryOpKind.Mul)
_plus = partial(AffineBinaryOpExpr, AffineBinaryOpKind.Add)
_modulo = partial(AffineBinaryOpExpr, AffineBinaryOpKind.Mod)
_over = partial(AffineBinaryOpExpr, AffineBinaryOpKind.FloorDiv)


def _split(at: Scope, operands: Sequence[Term]) -> tuple[Sequence[Term], list[Term]]:
    """The indices and the basis."""
    written = integers_of(at.properties.get("static_basis"))
    count = len(operands) - written.count(_DYNAMIC)
    if count < 0 or not at.signature.results or any(x <= 0 for x in written if x != _DYNAMIC):
        raise Unsupported("a basis that does not fit the op")
    if any(x >= at.sort.sign_bit for x in written):
        raise Unsupported("a basis that does not fit an index")
    dynamic = iter(operands[count:])
    basis = [next(dynamic) if x == _DYNAMIC else constant(x, at.sort) for x in written]
    return operands[:count], basis


def _inner(basis: Sequence[Term], digits: int) -> Sequence[Term]:
    """The basis without its outer bound."""
    if len(basis) not in (digits - 1, digits) or not 0 < digits <= _MAX_DIGITS:
        raise Unsupported("a basis that does not fit the op, or is too long")
    return basis[len(basis) - digits + 1 :]


def _strides(count: int) -> list[AffineExpr]:
    """The weight of each digit but the last, over `count` symbols for the inner basis."""
    symbols = [AffineExpr.symbol(position) for position in range(count)]
    return [reduce(_times, reversed(symbols[first:])) for first in range(count)]


def _linearize(at: Scope, *operands: Term) -> Term:
    digits, basis = _split(at, operands)
    inner = _inner(basis, len(digits))
    *leading, last = map(AffineExpr.dimension, range(len(digits)))
    total = reduce(_plus, map(_times, leading, _strides(len(inner))), last)
    value, at.inherited_poison = evaluate(at, total, len(digits), [*digits, *inner])
    promise = at.properties.get("disjoint")
    if isinstance(promise, UnitAttr) or is_set(promise):
        bounded = zip(reversed(digits), reversed(basis), strict=False)
        broken = any_of(digit.sge(bound) for digit, bound in bounded)
        broken |= any_of(x.slt(0) for x in (*digits[1:], *basis))
        at.poison_if(broken)
        at.keep_if(broken)
    return value


def _delinearize(at: Scope, *operands: Term) -> Sequence[Term]:
    indices, basis = _split(at, operands)
    if len(indices) != 1:
        raise Unsupported("a basis that does not fit the op")
    inner = _inner(basis, len(at.signature.results))
    at.ub_if(any_of(at.is_poison(x) | x.sle(0) for x in basis), "the basis is not positive")
    index, strides = AffineExpr.dimension(0), _strides(len(inner))
    rests = [index, *(_modulo(index, stride) for stride in strides)]
    maps = [*map(_over, rests, strides), rests[-1]]
    first, *others = (evaluate(at, each, 1, [*indices, *inner]).value for each in maps)
    at.ub_if(at.withdraw_poison(), "the product of the basis overflows")
    if len(basis) > len(inner):
        at.disputed_if(lambda: first.uge(basis[0]), "an index beyond the outer bound of its basis")
    # The minimum changes no digit. It shows the bound to an analysis that relates no two values.
    is_vague = any_of(at.vague.values()) | any_of(x.sle(0) for x in inner)
    bounded = (digit.umin(bound - 1) for digit, bound in zip(others, inner, strict=True))
    return [first, *(at.vague_if(is_vague, digit) for digit in bounded)]


OPS = [
    OpModel(f"affine.{name}_index", meaning=Elementwise(each), rejects=rejects_basis, varies=True)
    for name, each in (("linearize", _linearize), ("delinearize", _delinearize))
]
