"""What an affine expression computes.

To a proof, a product or a sum that overflows is poison. Compiled code gives it a value, which
passes must keep. Sums and products wrap, however MLIR simplifies them, so the term under the poison
is that value. But MLIR reads `(d0 * 6) floordiv 3` as `d0 * 2`, so the quotient or remainder of a
dividend that overflows is vague.

MLIR also simplifies a map whenever it reads or composes one, and so changes which steps overflow.
An overflow is therefore disputed unless the exact result is out of range.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from ....ir.algebra import FALSE, Term, any_of, constant, int_sort, select
from ....ir.semantics import Lane, Scope

_ADD, _MULTIPLY, _MOD = AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul, AffineBinaryOpKind.Mod
_DIVISIONS: dict[AffineBinaryOpKind, Callable[[Term, Term], Term]] = {
    _MOD: lambda x, y: select(x.srem(y).slt(0), x.srem(y) + y, x.srem(y)),
    AffineBinaryOpKind.FloorDiv: lambda x, y: x.sdiv(y) - x.srem(y).slt(0).zext(x.width),
    AffineBinaryOpKind.CeilDiv: lambda x, y: x.sdiv(y) + x.srem(y).sgt(0).zext(x.width),
}


class _Part(NamedTuple):
    value: Term
    poison: Term = FALSE
    """Whether an input that it reads is poison."""
    may_wrap: Term = FALSE
    """Whether it overflows with its sums in some order, in a form that ranges can decide."""


def evaluate(at: Scope, expression: AffineExpr, dimensions: int, inputs: Sequence[Term]) -> Lane:
    """`inputs` are the values of that many dimensions, then those of the symbols."""

    def part(expression: AffineExpr) -> _Part:
        if isinstance(expression, AffineConstantExpr):
            return _Part(constant(expression.value, at.signature.index_sort))
        if isinstance(expression, AffineDimExpr | AffineSymExpr):
            first = dimensions if isinstance(expression, AffineSymExpr) else 0
            term = inputs[first + expression.position]
            return _Part(term, at.is_poison(term))
        assert isinstance(expression, AffineBinaryOpExpr)
        if expression.kind is _ADD:
            return _sum(at, list(map(part, _addends(expression))))
        if _leaves_no_remainder(expression):
            return part(AffineConstantExpr(0))
        x, y = part(expression.lhs), part(expression.rhs)
        if expression.kind is _MULTIPLY:
            return _product(at, x, y)
        return _division(at, expression.kind, x, y)

    value, poison, _ = part(expression)
    dispute_overflow(at, expression, dimensions, inputs)
    return Lane(value, poison)


def dispute_overflow(
    at: Scope,
    expression: AffineExpr,
    dimensions: int,
    inputs: Sequence[Term],
    *,
    whole: bool = False,
) -> None:
    """With `whole`, the result itself is only a step, which MLIR may add."""
    width = at.signature.index_sort.width

    def condition() -> Term:
        wide = int_sort(max(_bits_needed(expression, width), width) + 1)
        operands = [x.sext(wide.width) for x in inputs]

        def exact(part: AffineExpr) -> tuple[Term, Term]:
            """The value, and a bound on the size of any step towards it, however it is written."""
            if isinstance(part, AffineBinaryOpExpr):
                (x, x_size), (y, y_size) = exact(part.lhs), exact(part.rhs)
                if part.kind is _ADD:
                    return x + y, x_size + y_size
                if part.kind is _MULTIPLY:
                    return x * y, x_size.smax(1) * y_size.smax(1)
                return _DIVISIONS[part.kind](x, y), x_size + y_size
            if isinstance(part, AffineConstantExpr):
                return constant(part.value, wide), constant(abs(part.value), wide)
            assert isinstance(part, AffineDimExpr | AffineSymExpr)
            x = operands[part.position + (dimensions if isinstance(part, AffineSymExpr) else 0)]
            return x, x.smax(x.like(0) - x)

        value, size = exact(expression)
        steps = [size]
        if _is_simplest(expression) and not whole:
            steps = [exact(x)[0] for x in _addends(expression) if isinstance(x, AffineBinaryOpExpr)]
        overflows = any_of(_leave(x, x, width) for x in steps)
        return overflows if whole else overflows & ~_leave(value, value, width)

    if isinstance(expression, AffineBinaryOpExpr):
        at.disputed_if(condition, "an overflow within an affine map, which MLIR may rearrange")


def _bits_needed(expression: AffineExpr, width: int) -> int:
    if not isinstance(expression, AffineBinaryOpExpr):
        is_constant = isinstance(expression, AffineConstantExpr)
        return abs(expression.value).bit_length() + 1 if is_constant else width
    x, y = _bits_needed(expression.lhs, width), _bits_needed(expression.rhs, width)
    return x + y if expression.kind is _MULTIPLY else max(x, y) + 1


def _is_simplest(expression: AffineExpr) -> bool:
    """Whether it is a sum of multiples of different inputs, which MLIR at most reorders."""
    inputs = []
    for part in _addends(expression):
        if isinstance(part, AffineBinaryOpExpr) and part.kind is _MULTIPLY:
            part = part.lhs if isinstance(part.rhs, AffineConstantExpr) else part
        if isinstance(part, AffineBinaryOpExpr):
            return False
        inputs.append(None if isinstance(part, AffineConstantExpr) else part)
    return len(set(inputs)) == len(inputs)


def _addends(expression: AffineExpr) -> list[AffineExpr]:
    if isinstance(expression, AffineBinaryOpExpr) and expression.kind is _ADD:
        return _addends(expression.lhs) + _addends(expression.rhs)
    return [expression]


def _known_factor(expression: AffineExpr) -> int:
    if isinstance(expression, AffineConstantExpr):
        return expression.value
    if not isinstance(expression, AffineBinaryOpExpr) or expression.kind in _DIVISIONS:
        return 1
    x, y = _known_factor(expression.lhs), _known_factor(expression.rhs)
    return x * y if expression.kind is _MULTIPLY else math.gcd(x, y)


def _leaves_no_remainder(expression: AffineBinaryOpExpr) -> bool:
    """MLIR reads such a `mod` as the constant 0, so nothing in it can overflow."""
    divisor = expression.rhs
    if expression.kind is not _MOD or not isinstance(divisor, AffineConstantExpr):
        return False
    return divisor.value > 0 and _known_factor(expression.lhs) % divisor.value == 0


def _unless_it_overflows(at: Scope, value: Term, exact: Term) -> Term:
    overflows = exact.ne(value.sext(exact.width))
    at.poison_if(overflows)
    at.keep_if(overflows)
    return value


def _leave(least: Term, most: Term, width: int) -> Term:
    limit = 1 << (width - 1)
    return least.slt(-limit) | most.sge(limit)


def _sum(at: Scope, parts: Sequence[_Part]) -> _Part:
    """MLIR reorders sums, and lowers them without `nsw`, so only the total has to fit."""

    def total(terms: Sequence[Term]) -> Term:
        return sum(terms[1:], terms[0])

    values, poisons, may_wrap = zip(*parts, strict=True)
    width = values[0].width
    wide = [x.sext(width + (len(parts) - 1).bit_length()) for x in values]
    least, most = total([x.smin(0) for x in wide]), total([x.smax(0) for x in wide])
    return _Part(
        _unless_it_overflows(at, total(values), total(wide)),
        any_of(poisons),
        any_of(may_wrap) | _leave(least, most, width),
    )


def _product(at: Scope, x: _Part, y: _Part) -> _Part:
    width = x.value.width
    exact = x.value.sext(2 * width) * y.value.sext(2 * width)
    return _Part(
        _unless_it_overflows(at, x.value * y.value, exact),
        x.poison | y.poison,
        x.may_wrap | y.may_wrap | _leave(exact, exact, width),
    )


def _division(at: Scope, kind: AffineBinaryOpKind, x: _Part, y: _Part) -> _Part:
    is_undefined = y.value.sle(0)
    at.ub_if(y.poison | is_undefined, "an affine divisor is not positive")
    # Wrapping keeps the remainder by a power of two.
    is_mask = kind is _MOD and (y.value.bits or 0).bit_count() == 1
    differs = is_undefined | y.may_wrap | (FALSE if is_mask else x.may_wrap)
    value = at.vague_if(differs, _DIVISIONS[kind](x.value, y.value))
    return _Part(value, x.poison | y.poison, x.may_wrap | differs)
