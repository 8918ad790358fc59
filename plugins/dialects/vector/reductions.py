"""Reductions and contractions of vectors. `mask` is that of a `vector.mask` around the op."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr
from xdsl.ir.affine import AffineDimExpr

from ....ir.algebra import FALSE, TRUE, Sort, Term, constant
from ....ir.models import Malformed, integers_of, keywords_of
from ....ir.semantics import Lane, Unsupported
from ....ir.spaces import Array, SpaceScope
from ..common.accumulators import Accumulator, exact_product
from ..common.scalars import multiply_add
from ..common.slices import result_extents
from .masking import is_on

_PRIMITIVES = {
    "minui": "umin",
    "minsi": "smin",
    "maxui": "umax",
    "maxsi": "smax",
    "minnumf": "fminnum",
    "maxnumf": "fmaxnum",
    "minimumf": "fminimum",
    "maximumf": "fmaximum",
    **{name: name for name in ("add", "mul", "and", "or", "xor")},
}


def _primitive(at: SpaceScope) -> str:
    kind = max(keywords_of(at.properties.get("kind")), default="add")
    if kind not in _PRIMITIVES:
        raise Unsupported(f"the kind '{kind}'")
    is_arithmetic = at.results[0].sort.is_float and kind in ("add", "mul")
    return f"f{kind}" if is_arithmetic else _PRIMITIVES[kind]


def _identity(primitive: str, sort: Sort) -> Term:
    numbers = {"mul": 1, "fmul": 1, "and": -1, "umin": -1, "smin": sort.sign_bit - 1}
    floats = {"fminimum": "inf", "fmaximum": "-inf", "fminnum": "nan", "fmaxnum": "nan"}
    number = (numbers | {"smax": sort.sign_bit}).get(primitive, 0)
    return constant(0, sort).like(float(floats[primitive]) if primitive in floats else number)


def _reduced(
    at: SpaceScope,
    extents: Sequence[Term],
    kept: Sequence[int],
    initial: Array | Lane | Term,
    element: Callable[[Sequence[Term]], Lane],
    mask: Array | None,
) -> Array | Lane:
    """Combines `element` of each point, over all dimensions but those that the result has."""
    others = [each for each in range(len(extents)) if each not in kept]

    def total(*outer: Term) -> Lane:
        first = initial[outer] if isinstance(initial, Array) else initial
        accumulator = Accumulator(at, _primitive(at), first)
        with at.over((), [extents[each] for each in others]) as inner:
            counters = dict(zip((*kept, *others), (*outer, *inner), strict=True))
            index = [counters[each] for each in range(len(extents))]
            with at.when(is_on(at, mask, index)):
                accumulator.add(element(index))
        return accumulator.total

    return at.generate([extents[x] for x in kept], total) if at.results[0].is_shaped else total()


def reduction(
    at: SpaceScope, source: Array, initial: Lane | None = None, *, mask: Array | None = None
) -> Array | Lane:
    # With no lane on, the result is whatever MLIR takes for the identity.
    at.keep_if(TRUE if mask and not initial and source.sort.is_float else FALSE)
    first = initial or _identity(_primitive(at), source.sort)
    return _reduced(at, source.extents, (), first, source.__getitem__, mask)


def multi_reduction(
    at: SpaceScope, source: Array, initial: Array | Lane, *, mask: Array | None = None
) -> Array | Lane:
    reduced = integers_of(at.properties.get("reduction_dims"))
    kept = [each for each in range(source.rank) if each not in reduced]
    return _reduced(at, source.extents, kept, initial, source.__getitem__, mask)


def _maps(at: SpaceScope) -> tuple[list[list[int]], int]:
    stated = at.properties.get("indexing_maps")
    items = stated.data if isinstance(stated, ArrayAttr) else ()
    maps = [item.data for item in items if isinstance(item, AffineMapAttr)]
    found = [[x.position for x in map.results if isinstance(x, AffineDimExpr)] for map in maps]
    if len(maps) != 3:
        raise Malformed("needs three indexing maps")
    return found, maps[0].num_dims


def _promoted(at: SpaceScope, element: Lane) -> Lane:
    source, target = element.value.sort, at.results[0].sort
    if source is target:
        return element
    if source.is_float != target.is_float or source.width >= target.width:
        raise Unsupported("an accumulator that is not wider than the operands")
    return at.apply("fconvert" if target.is_float else "sext", element, sort=target)


def contract(
    at: SpaceScope, left: Array, right: Array, initial: Array | Lane, *, mask: Array | None = None
) -> Array | Lane:
    (*maps, kept), count = _maps(at)
    sides = list(zip((left, right), maps, strict=True))
    sizes = {x: n for side, map in sides for x, n in zip(map, side.extents, strict=True)}
    if len(sizes) != count:
        raise Unsupported("a dimension that neither operand has")

    def product(index: Sequence[Term]) -> Lane:
        factors = [_promoted(at, side[[index[x] for x in map]]) for side, map in sides]
        return at.apply(exact_product, *factors)

    return _reduced(at, [sizes[x] for x in range(count)], kept, initial, product, mask)


def outerproduct(
    at: SpaceScope,
    left: Array,
    right: Array | Lane,
    initial: Array | None = None,
    *,
    mask: Array | None = None,
) -> Array:
    primitive = _primitive(at)

    def combined(index: Sequence[Term]) -> Lane:
        x, y = left[index[0]], right[index[1]] if isinstance(right, Array) else right
        if initial and primitive == "fadd":
            return at.apply(multiply_add, x, y, initial[index])
        product = at.apply("fmul" if left.sort.is_float else "mul", x, y)
        return at.apply(primitive, product, initial[index]) if initial else product

    def element(*index: Term) -> Lane:
        if initial is None:
            return combined(index)
        old = initial[index]
        return at.choose(is_on(at, mask, index), lambda: combined(index), lambda: old)

    return at.generate(result_extents(at), element)
