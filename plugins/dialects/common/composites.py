"""Ops that take vectors, tensors, arrays and structs apart, and put them together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, TensorType, VectorType, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.algebra import TRUE, Term, all_of, constant, int_sort
from ....ir.attributes import integer_attr
from ....ir.models import Malformed, Models, OpModel, integer_of, integers_of
from ....ir.models.parts import Construct, Extract, Insert, Part, Path, Position, Repeated, Split
from ....ir.semantics import (
    MAX_LANES,
    Aggregate,
    Lane,
    Lanes,
    Layout,
    Scope,
    Unsupported,
    layout_of,
    select_lane,
    struct_layout,
)

_MAX_STRUCTS_IN_ARRAY = 256
_DYNAMIC = -(1 << 63)
"""In a list of positions, stands for the next operand."""


def array_layout(element: Layout | None, count: int) -> Layout | None:
    if element is None or element.size < 0:
        return None
    if not element.members:
        return layout_of(element.sort, (count, *element.shape))
    return record_layout([element] * count) if count <= _MAX_STRUCTS_IN_ARRAY else None


def record_layout(members: Sequence[Layout | None]) -> Layout | None:
    known = [member for member in members if member is not None and member.size > 0]
    if not known or len(known) != len(members):
        return None
    return struct_layout(known) if sum(member.size for member in known) <= MAX_LANES else None


def composite_layout(models: Models, members: Sequence[Attribute] | None) -> Layout | None:
    if isinstance(members, Repeated):
        return array_layout(models.layout(members.element), len(members))
    return record_layout(list(map(models.layout, members or ())))


def _check_size(lanes: Lanes) -> None:
    if lanes.layout.size > MAX_LANES:
        raise Unsupported(f"more than {MAX_LANES} elements")


def listed(lanes: Lanes) -> list[Lane]:
    """Every lane, even of a splat."""
    _check_size(lanes)
    return lanes[:]


def _overwritten(whole: Lanes, part: slice, lanes: Sequence[Lane]) -> Lanes:
    """The other lanes stay as they are stored, since making terms of constants is slow."""
    _check_size(whole)
    stored = list(whole.stored) * (len(whole) if len(whole.stored) == 1 else 1)
    stored[part] = lanes
    return Lanes(whole.layout, stored)


def concatenate(at: Scope, *parts: Lanes) -> Sequence[Lane]:
    lanes = [lane for part in parts for lane in listed(part)]
    if len(lanes) != at.signature.results[0].size:
        raise Unsupported("parts that do not fill the result")
    return lanes


def same_lanes(at: Scope, source: Lanes, *sizes: Lanes) -> Sequence[Lane]:
    """A change of shape alone, or a splat of a scalar."""
    return source


def _integers(attribute: Attribute | None) -> Sequence[int]:
    """The elements of a property such as `[1 : i32, ...]` or `array<i32: 1, ...>`."""
    if isinstance(attribute, ArrayAttr):
        return [integer_of(element) for element in attribute.data]
    return integers_of(attribute)


def _positions(at: Scope, key: str) -> Sequence[int]:
    try:
        return _integers(at.properties.get(key))
    except Malformed as fault:
        raise Unsupported(f"an op that {fault}") from None


def _position(op: Operation, key: str, dynamic: Sequence[SSAValue]) -> Position:
    """Empty if the op is malformed."""
    try:
        steps = _integers(get_property(op, key))
    except Malformed:
        return ()
    operands = iter(dynamic)
    fits = steps.count(_DYNAMIC) == len(dynamic)
    return tuple(next(operands) if step == _DYNAMIC else step for step in steps) if fits else ()


def _locate(layout: Layout, path: Sequence[int]) -> slice:
    """The lanes of the part that `path` leads to. A dynamic step is negative, and unsupported."""
    start = 0
    for index in path:
        if not 0 <= index < (len(layout.members) or next(iter(layout.shape), 0)):
            raise Unsupported("a position outside the composite")
        if layout.members:
            start += sum(member.size for member in layout.members[:index])
            layout = layout.members[index]
        else:
            layout = layout_of(layout.sort, layout.shape[1:] or None)
            start += index * layout.size
    return slice(start, start + layout.size)


def extract_op(name: str, key: str, **fields: Any) -> OpModel:
    """Gives the member at the position that the property `key` lists. Operands after the first
    are its dynamic steps."""

    def meaning(at: Scope, whole: Lanes, *dynamic: Lanes) -> Sequence[Lane]:
        part = _locate(whole.layout, _positions(at, key))
        return whole if whole.is_splat else whole[part]

    def properties_at(like: Attribute | None, path: Path) -> dict[str, Attribute]:
        if isinstance(like, ArrayAttr):
            return {key: ArrayAttr([integer_attr(index, i32) for index in path])}
        return {key: DenseArrayBase.from_list(i64, path)}

    def part(op: Operation) -> Part | None:
        whole, *dynamic = operands_of(op)
        path = _position(op, key, dynamic)
        return Extract(whole, path, partial(properties_at, get_property(op, key))) if path else None

    return OpModel(name, meaning=Aggregate(meaning), part=part, **fields)


def insert_op(name: str, key: str, *, member_first: bool, **fields: Any) -> OpModel:
    """Replaces the member at a position, which is given as for `extract_op`."""

    def meaning(at: Scope, first: Lanes, second: Lanes, *dynamic: Lanes) -> Sequence[Lane]:
        member, whole = (first, second) if member_first else (second, first)
        return _overwritten(whole, _locate(whole.layout, _positions(at, key)), listed(member))

    def part(op: Operation) -> Part | None:
        first, second, *dynamic = operands_of(op)
        member, whole = (first, second) if member_first else (second, first)
        return Insert(member, whole, path) if (path := _position(op, key, dynamic)) else None

    return OpModel(name, meaning=Aggregate(meaning), part=part, **fields)


def _rank(type: Attribute) -> int:
    return type.get_num_dims() if isinstance(type, VectorType | TensorType) else 1


def construct_op(name: str, **fields: Any) -> OpModel:
    """Its operands are the members of a struct or an array, or the elements of a shaped value."""

    def part(op: Operation) -> Part | None:
        depth = _rank(op.results[0].type)
        return Construct(operands_of(op), depth) if depth else None

    return OpModel(name, meaning=Aggregate(concatenate), part=part, **fields)


def split_op(name: str, **fields: Any) -> OpModel:
    """The reverse of `construct_op`."""

    def part(op: Operation) -> Part | None:
        (whole,) = operands_of(op)
        return Split(whole, depth) if (depth := _rank(whole.type)) else None

    return OpModel(name, part=part, **fields)


def shuffle(key: str, *, has_poison: bool = True) -> Aggregate:
    """The lanes of two vectors that the property `key` lists. -1 is poison, or else any value."""

    def meaning(at: Scope, first: Lanes, second: Lanes) -> Sequence[Lane]:
        lanes = [*listed(first), *listed(second), Lane.of(None if has_poison else 0, at.sort)]
        chosen = _positions(at, key)
        if not all(-1 <= index < len(lanes) - 1 for index in chosen):
            raise Unsupported("a position outside the vectors")
        for lane, index in enumerate(chosen):
            if index < 0 and not has_poison:
                at.arbitrary_if(TRUE, lane=lane)
        return [lanes[index] for index in chosen]

    return Aggregate(meaning)


def position_in(layout: Layout, indices: Sequence[Lanes], *, signed: bool) -> tuple[Term, Term]:
    """The row-major position of scalar `indices`, and whether one is poison or out of bounds."""
    if len(indices) != len(layout.shape) or not all(x.layout.is_scalar for x in indices):
        raise Unsupported("indices that are not one scalar for each dimension")
    width = max([64, *(index.layout.sort.width for index in indices)])
    position, valid = constant(0, int_sort(width)), []
    for (lane,), extent in zip(indices, layout.shape, strict=True):
        index = lane.value.resize(width, signed=signed)
        valid.append(~lane.poison & index.ult(extent))
        position = position * extent + index
    return position, ~all_of(valid)


def replace_lane(whole: Lanes, position: Term, element: Lanes) -> Sequence[Lane]:
    if position.bits is not None and position.bits < whole.layout.size:
        return _overwritten(whole, slice(position.bits, position.bits + 1), [element[0]])
    return [select_lane(position.eq(i), element[0], lane) for i, lane in enumerate(listed(whole))]


def element_ops(
    extract_name: str, insert_name: str, *, signed: bool, has_poison: bool = True, **fields: Any
) -> list[OpModel]:
    """Extracting and inserting a vector's element, which out of bounds is poison, or else UB."""

    def position(at: Scope, vector: Lanes, index: Lanes) -> Term:
        found, outside = position_in(vector.layout, [index], signed=signed)
        if has_poison:
            at.poison_if(outside)
        else:
            at.ub_if(outside, "the index is outside the vector")
        return found

    def extract(at: Scope, vector: Lanes, index: Lanes) -> Sequence[Lane]:
        return [vector.pick(position(at, vector, index))]

    def insert(at: Scope, vector: Lanes, element: Lanes, index: Lanes) -> Sequence[Lane]:
        return replace_lane(vector, position(at, vector, index), element)

    def extracted(op: Operation) -> Part:
        vector, index = operands_of(op)
        return Extract(vector, (index,))

    def inserted(op: Operation) -> Part:
        vector, element, index = operands_of(op)
        return Insert(element, vector, (index,))

    return [
        OpModel(extract_name, meaning=Aggregate(extract), part=extracted, **fields),
        OpModel(insert_name, meaning=Aggregate(insert), part=inserted, **fields),
    ]


def in_pairs(function: Callable[[Scope, Term, Term], Sequence[Term]]) -> Aggregate:
    """A struct whose two members are the two results of `function`, lane by lane."""

    def meaning(at: Scope, left: Lanes, right: Lanes) -> Sequence[Lane]:
        if left.layout.size != right.layout.size:
            raise Unsupported("operands of different sizes")
        rows = [
            [Lane(value, x.poison | y.poison) for value in function(at, x.value, y.value)]
            for x, y in zip(listed(left), listed(right), strict=True)
        ]
        return [row[member] for member in (0, 1) for row in rows]

    return Aggregate(meaning)
