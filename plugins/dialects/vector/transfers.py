"""The ops that read vectors from a buffer or a tensor, and write them there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr
from xdsl.ir.affine import AffineDimExpr

from ....ir.algebra import Term, all_of
from ....ir.models import Malformed, integer_of
from ....ir.semantics import Lane, Unsupported
from ....ir.spaces import WHOLE, Array, SpaceScope
from ..common.slices import groups_of, result_extents
from .masking import is_on

_Offset: TypeAlias = Callable[[Sequence[Term]], Sequence[Any]]
"""From the index of a lane to how far it is from the start, in the last dimensions."""


def _check_packing(base: Array) -> None:
    """In a vector, lanes such as i1 and i24 lie closer than they do in a buffer."""
    width = base.sort.width
    if base.sort is WHOLE or width < 8 or width.bit_count() > 1:
        raise Unsupported("elements that do not lie in a vector as they do in memory")


def _written(array: Array) -> list[Array]:
    return [] if array.is_buffer else [array]


class _Transfer:
    def __init__(
        self, at: SpaceScope, base: Array, start: Sequence[Lane], mask: Array | None
    ) -> None:
        _check_packing(base)
        map, bounds = at.properties.get("permutation_map"), at.properties.get("in_bounds")
        if not isinstance(map, AffineMapAttr) or not isinstance(bounds, ArrayAttr):
            raise Malformed("needs a permutation map and a list of what is in bounds")
        self._at, self._base, self._start, self._mask = at, base, at.indices(start), mask
        results = enumerate(map.data.results)
        self._lanes = {x.position: lane for lane, x in results if isinstance(x, AffineDimExpr)}
        """For each dimension of the base that is transferred, that of the vector."""
        self._in_bounds = [integer_of(each) for each in bounds.data]

    def position(self, index: Sequence[Term]) -> list[Term]:
        lanes = self._lanes
        return [x + index[lanes[i]] if i in lanes else x for i, x in enumerate(self._start)]

    def is_active(self, index: Sequence[Term]) -> Term:
        """The mask's dimensions are in the base's order."""
        position, extents, lanes = self.position(index), self._base.extents, self._lanes
        checked = [each for each, lane in lanes.items() if not self._in_bounds[lane]]
        is_inside = all_of(position[each].slt(extents[each]) for each in checked)
        return is_inside & is_on(self._at, self._mask, [index[lanes[x]] for x in sorted(lanes)])


def _one_mask(own: Sequence[Array], around: Array | None) -> Array | None:
    if own and around:
        raise Unsupported("two masks")
    return own[0] if own else around


def transfer_read(at: SpaceScope, *operands: Any, mask: Array | None = None) -> Array:
    (base,), start, (padding,), own = groups_of(at, operands)
    transfer = _Transfer(at, base, start, _one_mask(own, mask))
    return at.generate(
        result_extents(at),
        lambda *i: at.choose(
            transfer.is_active(i), lambda: base[transfer.position(i)], lambda: padding
        ),
    )


def transfer_write(at: SpaceScope, *operands: Any, mask: Array | None = None) -> list[Array]:
    (vector,), (base,), start, own = groups_of(at, operands)
    transfer, target = _Transfer(at, base, start, _one_mask(own, mask)), at.destination(base)
    with at.over(vector.extents) as index, at.when(transfer.is_active(index)):
        target[transfer.position(index)] = vector[index]
    return _written(target)


def _shifted(
    at: SpaceScope, base: Array, start: Sequence[Lane], index: Sequence[Any]
) -> list[Term]:
    """`start`, with `index` added to its last dimensions."""
    _check_packing(base)
    if len(index) > base.rank:
        raise Unsupported("a vector of a higher rank than the buffer's")
    steps = at.indices([*[0] * (base.rank - len(index)), *index])
    position = [x + y for x, y in zip(at.indices(start), steps, strict=True)]
    # Lowered code runs on into the next row, and MLIR leaves that to the implementation.
    is_inside = all_of(map(Term.ult, position, base.extents))
    at.unsupported_if(~is_inside, "lanes that are out of bounds, though perhaps in the buffer")
    return position


def load(at: SpaceScope, base: Array, *start: Lane) -> Array | Lane:
    if base.sort is WHOLE and at.results[0].sort is not WHOLE:
        return base[start]
    return at.generate(result_extents(at), lambda *i: base[_shifted(at, base, start, i)])


def store(at: SpaceScope, vector: Array, base: Array, *start: Lane) -> None:
    if base.sort is WHOLE and vector.sort is not WHOLE:
        base[start] = at.whole(vector)
        return
    with at.over(vector.extents) as index:
        base[_shifted(at, base, start, index)] = vector[index]


def _load_lanes(at: SpaceScope, base: Array, others: Sequence[Any], offset: _Offset) -> Array:
    *start, mask, other = others

    def element(*index: Term) -> Lane:
        return at.choose(
            is_on(at, mask, index),
            lambda: base[_shifted(at, base, start, offset(index))],
            lambda: other[index],
        )

    return at.generate(other.extents, element)


def _store_lanes(
    at: SpaceScope, base: Array, others: Sequence[Any], offset: _Offset
) -> list[Array]:
    *start, mask, vector = others
    target = at.destination(base)
    with at.over(vector.extents) as index, at.when(is_on(at, mask, index)):
        target[_shifted(at, base, start, offset(index))] = vector[index]
    return _written(target)


def _one_by_one(at: SpaceScope) -> _Offset:
    count = at.filled((), at.index(0))

    def following(index: Sequence[Term]) -> list[Term]:
        offset = at.index(count[()])
        count[()] = offset + 1
        return [offset]

    return following


def maskedload(at: SpaceScope, base: Array, *others: Any) -> Array:
    return _load_lanes(at, base, others, list)


def maskedstore(at: SpaceScope, base: Array, *others: Any) -> list[Array]:
    return _store_lanes(at, base, others, list)


def expandload(at: SpaceScope, base: Array, *others: Any) -> Array:
    return _load_lanes(at, base, others, _one_by_one(at))


def compressstore(at: SpaceScope, base: Array, *others: Any) -> list[Array]:
    return _store_lanes(at, base, others, _one_by_one(at))


def gather(at: SpaceScope, base: Array, *others: Any) -> Array:
    *start, offsets, mask, other = others
    return _load_lanes(at, base, (*start, mask, other), lambda index: [offsets[index]])


def scatter(at: SpaceScope, base: Array, *others: Any) -> list[Array]:
    *start, offsets, mask, vector = others
    return _store_lanes(at, base, (*start, mask, vector), lambda index: [offsets[index]])
