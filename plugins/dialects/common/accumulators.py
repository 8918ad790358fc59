"""Reductions whose order an implementation may choose.

A sum or a product of floats then depends on that order, and is folded only if none would round.
"""

from __future__ import annotations

from functools import partial

from ....ir.algebra import Term, constant, select
from ....ir.semantics import Lane, Scope
from ....ir.spaces import SpaceScope
from .scalars import is_negative


def _in_any_order(primitive: str, at: Scope, total: Term, size: Term, x: Term) -> tuple[Term, Term]:
    """`size` bounds each partial result, which is exact while it is a small multiple of a unit."""
    precision = x.sort.precision
    is_sum = primitive == "fadd"
    units = x.fabs() * (1 << precision // 3 if is_sum else 1)
    size = size + units if is_sum else size * select(units.feq(0), 1, units)
    total = at.primitive(primitive, total, x)
    is_exact = units.ftrunc().feq(units) & size.flt(1 << precision)
    # A sum that starts from 0.0 loses the sign of -0.0.
    at.unspecified_if(~is_exact | (total.feq(0) & is_negative(total) & is_sum))
    return total, size


def exact_product(at: Scope, x: Term, y: Term) -> Term:
    """A product that goes into a sum, and so may be fused with it or have more precision."""
    if not x.sort.is_float:
        return at.primitive("mul", x, y)
    product = at.primitive("fmul", x, y)
    is_lost = product.feq(0) & ~x.feq(0) & ~y.feq(0)
    at.unspecified_if(is_lost | ~x.fma(y, -product).feq(0))
    return product


class Accumulator:
    """Combines elements by a primitive, starting from `initial`."""

    def __init__(self, at: SpaceScope, primitive: str, initial: Lane | Term) -> None:
        self._at, self._primitive = at, primitive
        self._size = None
        if primitive not in ("fadd", "fmul"):
            self._total = at.filled((), initial)
            return
        zero = constant(0, (initial.value if isinstance(initial, Lane) else initial).sort)
        is_sum = primitive == "fadd"
        self._total = at.filled((), zero.like(-0.0 if is_sum else 1))
        self._size = at.filled((), zero.like(0 if is_sum else 1))
        self.add(initial)

    def add(self, element: Lane | Term) -> None:
        total, size = self._total, self._size
        if size is None:
            total[()] = self._at.apply(self._primitive, total[()], element)
            return
        step = partial(_in_any_order, self._primitive)
        total[()], size[()] = self._at.apply(
            step, total[()], size[()], element, sort=[total.sort] * 2
        )

    @property
    def total(self) -> Lane:
        return self._total[()]
