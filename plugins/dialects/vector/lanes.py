"""The ops that move the lanes of vectors about, and those that make masks."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr

from ....ir.algebra import TRUE, Term, all_of, any_of, int_sort
from ....ir.models import Malformed, integer_of, integers_of
from ....ir.semantics import Lane, Unsupported
from ....ir.spaces import Array, SpaceScope
from ..common.slices import DYNAMIC, Slice, result_extents

_MAX_PIECES = 128


def broadcast(at: SpaceScope, source: Array | Lane) -> Array:
    extents = result_extents(at)
    if not isinstance(source, Array):
        return at.filled(extents, source)

    def element(*index: Term) -> Lane:
        pairs = zip(index[len(index) - source.rank :], source.extents, strict=True)
        return source[[0 if extent.bits == 1 else each for each, extent in pairs]]

    return at.generate(extents, element)


def shape_cast(at: SpaceScope, source: Array) -> Array:
    return at.reshaped(source, result_extents(at))


def transpose(at: SpaceScope, source: Array) -> Array:
    order = integers_of(at.properties.get("permutation"))
    return at.generate(
        [source.extents[each] for each in order],
        lambda *index: source[[index[order.index(each)] for each in range(source.rank)]],
    )


def shuffle(at: SpaceScope, left: Array, right: Array) -> Array:
    result, first = at.assembled(result_extents(at), left.sort), _length(left)
    for position, chosen in enumerate(integers_of(at.properties.get("mask"))):
        if not -1 <= chosen < first + _length(right):
            raise Unsupported("a position outside the vectors")
        source, number = (left, chosen) if chosen < first else (right, chosen - first)
        row = (number,) if source.rank else ()
        with at.over(result.extents[1:]) as rest:
            element = Lane.of(None, result.sort) if chosen < 0 else source[(*row, *rest)]
            result[(position, *rest)] = element
    return result


def _length(vector: Array) -> int:
    return vector.extents[0].bits or 0 if vector.rank else 1


def interleave(at: SpaceScope, even: Array, odd: Array) -> Array:
    def element(*index: Term) -> Lane:
        place = (*index[:-1], index[-1].lshr(1))[: even.rank]
        return at.choose(index[-1].bit(0), lambda: odd[place], lambda: even[place])

    return at.generate(result_extents(at), element)


def deinterleave(at: SpaceScope, source: Array) -> list[Array]:
    def half(first: int) -> Array:
        return at.generate(result_extents(at), lambda *i: source[(*i[:-1], i[-1] * 2 + first)])

    return [half(0), half(1)]


def _position(at: SpaceScope, whole: Array, dynamic: Sequence[Lane]) -> tuple[list[Term], Term]:
    """The leading indices, and whether they are in bounds. Otherwise the result is poison."""
    static = integers_of(at.properties.get("static_position"))
    if static.count(DYNAMIC) != len(dynamic):
        raise Malformed("needs an operand for each dynamic position")
    given = iter(dynamic)
    lanes = [next(given) if each == DYNAMIC else Lane(at.index(each)) for each in static]
    pairs = zip(lanes, whole.extents, strict=False)
    return [x.value for x in lanes], all_of(~x.poison & x.value.ult(n) for x, n in pairs)


def extract(at: SpaceScope, source: Array, *dynamic: Lane) -> Array | Lane:
    position, is_inside = _position(at, source, dynamic)

    def element(*index: Term) -> Lane:
        poison = Lane.of(None, source.sort)
        return at.choose(is_inside, lambda: source[(*position, *index)], lambda: poison)

    return at.generate(result_extents(at), element) if at.results[0].is_shaped else element()


def insert(at: SpaceScope, part: Array | Lane, whole: Array, *dynamic: Lane) -> Array:
    position, is_inside = _position(at, whole, dynamic)
    result = at.destination(whole)
    with at.when(is_inside), at.over(whole.extents[len(position) :]) as index:
        result[(*position, *index)] = part[index] if isinstance(part, Array) else part
    with at.when(~is_inside), at.over(whole.extents) as index:
        result[index] = Lane.of(None, whole.sort)
    return result


def _listed(at: SpaceScope, key: str) -> list[int]:
    stated = at.properties.get(key)
    if not isinstance(stated, ArrayAttr):
        raise Malformed(f"needs a list for '{key}'")
    return list(map(integer_of, stated.data))


def _unit_slice(at: SpaceScope, whole: Array, part: Sequence[Term]) -> Slice:
    if set(_listed(at, "strides")) - {1}:
        raise Unsupported("a stride other than one")
    offsets = _listed(at, "offsets")
    offsets += [0] * (whole.rank - len(offsets))
    sizes = [1] * (whole.rank - len(part)) + list(part)
    return Slice(*map(at.indices, (offsets, sizes, [1] * whole.rank)))


def extract_strided_slice(at: SpaceScope, source: Array) -> Array:
    return _unit_slice(at, source, result_extents(at)).extract(at, source, at.results[0].shape)


def insert_strided_slice(at: SpaceScope, part: Array, whole: Array) -> Array:
    result, place = at.destination(whole), _unit_slice(at, whole, part.extents)
    with at.over(part.extents) as index:
        result[place.position(range(whole.rank - part.rank, whole.rank), index)] = part[index]
    return result


def step(at: SpaceScope) -> Array:
    return at.generate(result_extents(at), lambda index: index)


def _mask(at: SpaceScope, sizes: Sequence[Lane]) -> Array:
    def element(*index: Term) -> Lane:
        pairs = zip(index or [at.index(0)], sizes, strict=True)
        return Lane(all_of(x.slt(n.value) for x, n in pairs), any_of(n.poison for n in sizes))

    return at.generate(result_extents(at), element)


def constant_mask(at: SpaceScope) -> Array:
    return _mask(at, [Lane(at.index(x)) for x in integers_of(at.properties.get("mask_dim_sizes"))])


def create_mask(at: SpaceScope, *sizes: Lane) -> Array:
    for size, _ in sizes:
        # By default MLIR compares in 32 bits.
        at.keep_if(size.resize(32, signed=True).resize(size.width, signed=True).ne(size))
    return _mask(at, sizes)


def bitcast(at: SpaceScope, source: Array) -> Array:
    sort = at.results[0].sort
    if sort.width == source.sort.width:
        return at.generate(source.extents, lambda *i: at.apply("bitcast", source[i], sort=sort))
    narrow, wide = sorted((sort.width, source.sort.width))
    ratio = wide // narrow
    if wide % narrow or ratio > _MAX_PIECES:
        raise Unsupported("elements that do not divide into each other")
    # The order of the pieces is that of the target's bytes. Here the lowest comes first.
    at.keep_if(TRUE)

    def joined(*index: Term) -> Lane:
        pieces = [source[(*index[:-1], index[-1] * ratio + each)] for each in range(ratio)]
        bits = [x.value.bitcast(int_sort(narrow)).zext(wide) for x in pieces]
        whole = sum((x.shl(narrow * each) for each, x in enumerate(bits[1:], 1)), bits[0])
        return Lane(whole.bitcast(sort), any_of(x.poison for x in pieces))

    def piece(*index: Term) -> Lane:
        whole, poison = source[(*index[:-1], index[-1].udiv(ratio))]
        shift = index[-1].urem(ratio).resize(wide, signed=False) * narrow
        return Lane(whole.bitcast(int_sort(wide)).lshr(shift).trunc(narrow).bitcast(sort), poison)

    return at.generate(result_extents(at), joined if sort.width == wide else piece)
