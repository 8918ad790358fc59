"""How each view of a memref maps its source's descriptor."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, MemRefType
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import AffineDimExpr

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.algebra import Term, any_of
from ....ir.memory import Descriptor, Strided, Viewing, as_address, fresh_descriptor, strided_of
from ....ir.models import Expression, Malformed, View, integer_of, integers_of
from ....ir.semantics import Scope, Unsupported

_DYNAMIC = -(1 << 63)
_Numbers = tuple[int, ...]


def view(
    mapping: Callable[..., Any], *readers: Callable[[Operation], Any]
) -> Callable[[Operation], View | None]:
    """The action that views the first operand, with what `readers` give and the other operands."""

    def action(op: Operation) -> View | None:
        source, *inputs = operands_of(op)
        try:
            return View(source, mapping=Expression(mapping, inputs, (*(f(op) for f in readers),)))
        except Malformed:
            return None

    return action


def numbers(key: str) -> Callable[[Operation], _Numbers]:
    return lambda op: tuple(integers_of(get_property(op, key)))


def _items(attribute: Attribute | None) -> Sequence[Attribute]:
    if not isinstance(attribute, ArrayAttr):
        raise Malformed("needs an array")
    return attribute.data


def groups_of(op: Operation) -> tuple[_Numbers, ...]:
    groups = _items(get_property(op, "reassociation"))
    return tuple(tuple(map(integer_of, _items(group))) for group in groups)


def permutation_of(op: Operation) -> _Numbers:
    map = get_property(op, "permutation")
    results = map.data.results if isinstance(map, AffineMapAttr) else ()
    return tuple(x.position if isinstance(x, AffineDimExpr) else -1 for x in results)


def _mixed(lists: Sequence[_Numbers], dynamic: Sequence[Term]) -> list[tuple[Term, ...]]:
    """The lists, with the next operand in place of each number that is dynamic."""
    if sum(each.count(_DYNAMIC) for each in lists) != len(dynamic):
        raise Unsupported("operands that do not match the dynamic numbers")
    rest = iter(dynamic)
    return [(*(next(rest) if x == _DYNAMIC else as_address(x) for x in xs),) for xs in lists]


def _require(condition: object) -> None:
    if not condition:
        raise Unsupported("a view whose properties do not fit its types")


def _static(viewing: Viewing, type: Attribute) -> Strided:
    found = strided_of(viewing.layout.models, type)
    if found is None or not isinstance(type, MemRefType):
        raise Unsupported("a view that needs a ranked memref")
    return found


def _no_negative(at: Scope, sizes: Sequence[Term]) -> None:
    at.ub_if(any_of(size.slt(0) for size in sizes), "a size of the view is negative")


def subview(
    at: Scope, viewing: Viewing, starts: _Numbers, sizes: _Numbers, steps: _Numbers, *dynamic: Term
) -> Descriptor:
    source = viewing.source
    _require(len(starts) == len(sizes) == len(steps) == source.rank)
    firsts, counts, strides = _mixed((starts, sizes, steps), dynamic)
    _no_negative(at, counts)
    for first, count, step, size in zip(firsts, counts, strides, source.sizes, strict=True):
        last = first.sext(128) + (count - 1).sext(128) * step.sext(128)
        is_outside = first.uge(size) | last.uge(size.zext(128))
        at.ub_if(count.ne(0) & is_outside, "the subview is out of bounds")
    strides = [step * stride for step, stride in zip(strides, source.strides, strict=True)]
    kept = list(_kept_dimensions(viewing, sizes, steps))
    return source._replace(
        offset=source.position(firsts),
        sizes=tuple(counts[dimension] for dimension in kept),
        strides=tuple(strides[dimension] for dimension in kept),
    )


def _kept_dimensions(viewing: Viewing, sizes: _Numbers, steps: _Numbers) -> Iterator[int]:
    """Which dimensions of size 1 a subview drops shows only in the strides of its two types. Of
    those that have the same stride, the first go."""
    given, result = (_static(viewing, x) for x in (viewing.source_type, viewing.result_type))
    strides = [
        None if stride is None or step == _DYNAMIC else stride * step
        for stride, step in zip(given.strides, steps, strict=True)
    ]
    surplus = len(sizes) - len(result.sizes)
    for dimension, size in enumerate(sizes):
        position = len(result.sizes) - (len(sizes) - dimension - surplus)
        stride, wanted = strides[dimension], result.strides[position:]
        is_needed = strides[dimension:].count(stride) <= wanted.count(stride)
        if surplus and size == 1 and not (is_needed and result.sizes[position] == 1):
            surplus -= 1
        else:
            yield dimension


def reinterpret(
    at: Scope, viewing: Viewing, offset: _Numbers, sizes: _Numbers, steps: _Numbers, *dynamic: Term
) -> Descriptor:
    _require(len(offset) == 1)
    (start,), counts, strides = _mixed((offset, sizes, steps), dynamic)
    return viewing.source._replace(offset=start, sizes=counts, strides=strides)


def typed_bytes(at: Scope, viewing: Viewing, shift: Term, *sizes: Term) -> Descriptor:
    fresh = fresh_descriptor(viewing.layout, viewing.result_type, sizes)
    return fresh._replace(base=viewing.source.address() + shift)


def transpose(at: Scope, viewing: Viewing, order: _Numbers) -> Descriptor:
    source = viewing.source
    _require(sorted(order) == list(range(source.rank)))
    sizes, strides = ((*(xs[x] for x in order),) for xs in (source.sizes, source.strides))
    return source._replace(sizes=sizes, strides=strides)


def _are_in_order(groups: Sequence[_Numbers], rank: int) -> bool:
    return not groups or (all(groups) and [x for xs in groups for x in xs] == list(range(rank)))


def expand(
    at: Scope, viewing: Viewing, groups: Sequence[_Numbers], shape: _Numbers, *dynamic: Term
) -> Descriptor:
    source, (sizes,) = viewing.source, _mixed((shape,), dynamic)
    _require(len(groups) == source.rank and _are_in_order(groups, len(sizes)))
    _no_negative(at, sizes)
    strides: list[Term] = [] if groups else [as_address(1)] * len(sizes)
    for group, size, stride in zip(groups, source.sizes, source.strides, strict=True):
        split = Descriptor.row_major([sizes[dimension] for dimension in group])
        at.ub_if(split.elements.ne(size), "the expanded sizes do not multiply to the source's")
        strides += (stride * step for step in split.strides)
    return source._replace(sizes=sizes, strides=tuple(strides))


def collapse(at: Scope, viewing: Viewing, groups: Sequence[_Numbers]) -> Descriptor:
    source, static = viewing.source, _static(viewing, viewing.source_type)
    _require(_are_in_order(groups, source.rank))
    sizes: list[Term] = []
    strides: list[Term] = []
    for group in groups:
        merged = Descriptor.row_major([source.sizes[dimension] for dimension in group])
        innermost = next((x for x in reversed(group) if static.sizes[x] != 1), group[0])
        stride = source.strides[innermost]
        gaps = (
            source.sizes[dimension].ne(1) & source.strides[dimension].ne(stride * step)
            for dimension, step in zip(group, merged.strides, strict=True)
        )
        at.ub_if(any_of(gaps) & ~source.is_empty, "the collapsed dimensions are not contiguous")
        sizes.append(merged.elements)
        strides.append(stride)
    return source._replace(sizes=tuple(sizes), strides=tuple(strides))


def metadata(at: Scope, viewing: Viewing) -> Sequence[Any]:
    base, *numbers = viewing.source.terms
    return Descriptor(base), *numbers
