"""The index spaces of linalg's ops. A named one is the `linalg.generic` that it stands for."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, VectorType
from xdsl.ir.affine import AffineDimExpr, AffineExpr

from ....ir.algebra import TRUE, Term, constant
from ....ir.attributes import dense_bits
from ....ir.models import Malformed, integer_of, integers_of, keywords_of
from ....ir.semantics import Lane, Scope, Unsupported
from ....ir.spaces import Array, SpaceScope
from ..affine.maps import evaluate
from ..common.elementary import ELEMENTARY
from ..common.slices import groups_of
from .maps import MAPS

Operand: TypeAlias = Array | Lane
Subscript: TypeAlias = int | Callable[[Sequence[Term]], Term]
"""A dimension of the space, or a function of all its counters."""


def index_key(dimension: int) -> tuple[str, int]:
    return "linalg.index", dimension


def _generic(
    at: SpaceScope,
    operands: Sequence[Operand],
    outputs: int,
    maps: Sequence[Sequence[Subscript]],
    reduces: Sequence[bool],
) -> list[Array]:
    """The last `outputs` operands are updated."""
    given = [
        at.whole(x) if isinstance(kind.type, VectorType) else x
        for x, kind in zip(operands, at.operands, strict=True)
    ]
    extents: list[list[Term]] = [[] for _ in reduces]
    for operand, map in zip(given, maps, strict=True):
        for subscript, extent in zip(map, getattr(operand, "extents", ()), strict=True):
            if isinstance(subscript, int):
                extents[subscript].append(extent)
    inputs = len(given) - outputs
    written = [at.destination(x) for x in given[inputs:] if isinstance(x, Array)]
    given[inputs:] = written
    with at.nest(zip([at.agree(*each) for each in extents], reduces, strict=True)) as index:
        places = [[index[x] if isinstance(x, int) else x(index) for x in map] for map in maps]
        # Before MLIR 22, the body of `linalg.map` had no argument for its output.
        arguments = [
            None if not is_used else operand[place] if isinstance(operand, Array) else operand
            for operand, place, is_used in zip(given, places, at.body().is_used, strict=False)
        ]
        yields = at.run(arguments, ambient={index_key(i): x for i, x in enumerate(index)})
        for array, place, element in zip(written, places[inputs:], yields, strict=True):
            array[place] = element
    return [array for array in written if not array.is_buffer]


def _with_one_output(
    at: SpaceScope, operands: Sequence[Operand], maps: Sequence[Sequence[Subscript]], count: int
) -> list[Array]:
    return _generic(at, operands, 1, maps, [each not in maps[-1] for each in range(count)])


def _subscript(at: SpaceScope, expression: AffineExpr) -> Subscript:
    if isinstance(expression, AffineDimExpr):
        return expression.position

    def meaning(scope: Scope, *counters: Term) -> Term:
        return evaluate(scope, expression, len(counters), counters).value

    return lambda index: at.index(at.apply(meaning, *index, sort=at.index_sort))


def _stated_maps(at: SpaceScope) -> tuple[list[list[Subscript]], int]:
    """The op's `indexing_maps`, and the number of their dimensions."""
    stated = at.properties.get("indexing_maps")
    items = stated.data if isinstance(stated, ArrayAttr) else ()
    maps = [item.data for item in items if isinstance(item, AffineMapAttr)]
    if not maps or any(map.num_symbols or map.num_dims != maps[0].num_dims for map in maps):
        raise Malformed("needs an affine map for each operand, of the same dimensions")
    return [[_subscript(at, x) for x in map.results] for map in maps], maps[0].num_dims


def generic(at: SpaceScope, *operands: Operand) -> list[Array]:
    (maps, count), kinds = _stated_maps(at), at.properties.get("iterator_types")
    if not isinstance(kinds, ArrayAttr) or len(kinds.data) != count:
        raise Malformed("needs an iterator type for each dimension")
    reduces = [keywords_of(kind) != {"parallel"} for kind in kinds.data]
    return _generic(at, operands, len(groups_of(at, operands)[1]), maps, reduces)


def _rank(operand: Operand) -> int:
    return operand.rank if isinstance(operand, Array) else 0


def pointwise(at: SpaceScope, *operands: Operand) -> list[Array]:
    """Each operand is a scalar, or has the output's shape."""
    if "indexing_maps" in at.properties:
        return _with_one_output(at, operands, *_stated_maps(at))
    ranks = [
        0 if isinstance(kind.type, VectorType) else _rank(x)
        for x, kind in zip(operands, at.operands, strict=True)
    ]
    return _with_one_output(at, operands, [range(rank) for rank in ranks], ranks[-1])


def _steps(at: SpaceScope, key: str, count: int) -> list[int]:
    stated = at.properties.get(key)
    bits = (1,) if stated is None else dense_bits(stated)
    if not bits:
        raise Unsupported(f"{key} that are not known")
    return [at.index_sort.signed(x & at.index_sort.mask) for x in bits] * (count // len(bits))


def _window(outer: int, stride: int, inner: int, dilation: int, index: Sequence[Term]) -> Term:
    return index[outer] * stride + index[inner] * dilation


def named(name: str, at: SpaceScope, *operands: Operand) -> list[Array]:
    """An op whose maps are in `MAPS`, unless it states others."""
    if "indexing_maps" in at.properties:
        return _with_one_output(at, operands, *_stated_maps(at))
    inputs, _, output = MAPS[name].partition("->")
    letters, count = sorted(set(filter(str.isalpha, MAPS[name]))), inputs.count("+")
    windows = zip(_steps(at, "strides", count), _steps(at, "dilations", count), strict=True)

    def subscript(word: str) -> Subscript:
        outer, *inner = map(letters.index, word.split("+"))
        if not inner:
            return outer
        stride, dilation = next(windows)
        return partial(_window, outer, stride, inner[0], dilation)

    maps = [list(map(subscript, each.split())) for each in (*inputs.split(","), output)]
    maps[-1:-1] = [[]] * (len(operands) - len(maps))
    return _with_one_output(at, operands, maps, len(letters))


def contract(at: SpaceScope, *operands: Operand) -> list[Array]:
    return _with_one_output(at, operands, *_stated_maps(at))


def transpose(at: SpaceScope, source: Array, output: Array) -> list[Array]:
    order = integers_of(at.properties.get("permutation"))
    maps = [[order.index(each) for each in range(source.rank)], range(output.rank)]
    return _with_one_output(at, (source, output), maps, output.rank)


def broadcast(at: SpaceScope, source: Array, output: Array) -> list[Array]:
    added = integers_of(at.properties.get("dimensions"))
    maps = [[each for each in range(output.rank) if each not in added], range(output.rank)]
    return _with_one_output(at, (source, output), maps, output.rank)


def reduce(at: SpaceScope, *operands: Array) -> list[Array]:
    reduced, count = integers_of(at.properties.get("dimensions")), len(operands) // 2
    space = range(operands[0].rank)
    maps = [space] * count + [[each for each in space if each not in reduced]] * count
    return _generic(at, operands, count, maps, [each in reduced for each in space])


def softmax(at: SpaceScope, source: Array, output: Array) -> list[Array]:
    """As MLIR decomposes it. Others may round differently, so it is never folded."""
    axis = integer_of(at.properties.get("dimension"))
    extents = list(map(at.agree, source.extents, output.extents))
    at.keep_if(TRUE)
    result, zero = at.destination(output), constant(0, source.sort)
    with at.over(extents[:axis] + extents[axis + 1 :]) as outer:
        largest, total = at.filled((), zero.like(-math.inf)), at.filled((), zero)

        def row(position: Term) -> tuple[Term, ...]:
            return (*outer[:axis], position, *outer[axis:])

        def power(position: Term) -> Lane:
            return at.apply(ELEMENTARY["exp"], at.apply("fsub", source[row(position)], largest[()]))

        with at.over((), [extents[axis]]) as (i,):
            largest[()] = at.apply("fmaxnum", source[row(i)], largest[()])
        with at.over((), [extents[axis]]) as (i,):
            total[()] = at.apply("fadd", power(i), total[()])
        with at.over([extents[axis]]) as (i,):
            result[row(i)] = at.apply("fdiv", power(i), total[()])
    return [] if result.is_buffer else [result]
