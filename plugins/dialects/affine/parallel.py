"""The index space of `affine.parallel`. Its trips are run in row-major order."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr
from xdsl.ir.affine import AffineExpr, AffineMap

from ....ir.algebra import Sort, Term, constant
from ....ir.attributes import dense_bits
from ....ir.models import Malformed, integer_of
from ....ir.models.properties import split
from ....ir.semantics import Lane, Scope, Unsupported
from ....ir.spaces import Bounds, SpaceScope
from .maps import evaluate

_REDUCTIONS: Sequence[tuple[str, Callable[[Sort], float]] | None] = (
    ("fadd", lambda sort: 0),
    ("add", lambda sort: 0),
    ("and", lambda sort: -1),
    None,
    ("fmaximum", lambda sort: -math.inf),
    ("fmaxnum", lambda sort: math.nan),
    ("smax", lambda sort: sort.sign_bit),
    ("umax", lambda sort: 0),
    ("fminimum", lambda sort: math.inf),
    ("fminnum", lambda sort: math.nan),
    ("smin", lambda sort: sort.sign_bit - 1),
    ("umin", lambda sort: -1),
    ("fmul", lambda sort: 1),
    ("mul", lambda sort: 1),
    ("or", lambda sort: 0),
    ("xor", lambda sort: 0),
)
"""By the number of each kind, its primitive and its identity. `assign` has neither."""


def _integers(at: SpaceScope, key: str) -> list[int]:
    stated = at.properties.get(key)
    if not isinstance(stated, ArrayAttr):
        raise Malformed(f"needs a list for '{key}'")
    return list(map(integer_of, stated.data))


def _map(at: SpaceScope, side: str) -> AffineMap:
    stated = at.properties.get(f"{side}BoundsMap")
    if not isinstance(stated, AffineMapAttr):
        raise Malformed(f"needs a map for its {side} bounds")
    return stated.data


def _bound(
    side: str, group: Sequence[AffineExpr], dimensions: int, at: Scope, *inputs: Term
) -> Term:
    values = (evaluate(at, each, dimensions, inputs).value for each in group)
    return reduce(Term.smax if side == "lower" else Term.smin, values)


def _bounds(at: SpaceScope, side: str, inputs: Sequence[Lane], count: int) -> list[Term]:
    map, stated = _map(at, side), at.properties.get(f"{side}BoundsGroups")
    sizes = list((stated is not None and dense_bits(stated)) or ())
    if 0 in sizes or len(inputs) != map.num_dims + map.num_symbols:
        raise Malformed(f"has {side} bounds that do not fit its operands")
    return [
        at.index(at.apply(partial(_bound, side, group, map.num_dims), *inputs, sort=at.index_sort))
        for group in split(map.results, sizes * count if len(sizes) == 1 else sizes)
    ]


def parallel(at: SpaceScope, *inputs: Lane) -> list[Lane]:
    steps, first = (
        _integers(at, "steps"),
        _map(at, "lower").num_dims + _map(at, "lower").num_symbols,
    )
    lower = _bounds(at, "lower", inputs[:first], len(steps))
    upper = _bounds(at, "upper", inputs[first:], len(steps))
    bounds = list(map(Bounds._make, zip(lower, upper, steps, strict=True)))
    totals = []
    for number, kind in zip(_integers(at, "reductions"), at.results, strict=True):
        reduction = _REDUCTIONS[number]
        if reduction is None or not (kind.layout and kind.layout.is_scalar):
            raise Unsupported("a reduction that has no identity")
        identity = constant(0, kind.sort).like(reduction[1](kind.sort))
        totals.append((reduction[0], at.filled((), identity)))
    with at.over(*(((), bounds) if totals else (bounds, ()))) as index:
        for (primitive, total), value in zip(totals, at.run(index), strict=True):
            total[()] = at.apply(primitive, total[()], value)
    return [total[()] for _, total in totals]
