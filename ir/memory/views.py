"""A `View` after tracing: terms from one descriptor to another, ready to run, to fold or to prove.

def first(at, viewing, count):
    at.ub_if(count.ugt(viewing.source.sizes[0]), "there are not so many elements")
    return viewing.source._replace(sizes=(count,))
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from xdsl.ir import Attribute, Operation, SSAValue

from ..algebra import FALSE, SortError, Term, all_of
from ..models import Expression, Malformed, View
from ..semantics import Formula, Lane, Scope, Signature, Unsupported, layout_of
from .data_layout import DataLayout
from .descriptor import ADDRESS, Descriptor, as_address
from .types import element_size_of, strided_of


class Viewing(NamedTuple):
    """What a view's mapping is given before its own arguments."""

    source: Descriptor
    object_size: Term
    """The bytes in the underlying object."""
    layout: DataLayout
    source_type: Attribute
    result_type: Attribute


class Mapped(NamedTuple):
    descriptor: Descriptor
    """What lowered code computes, even where there is UB or poison."""
    further: Sequence[Term]
    """The op's results after the first."""
    ub: Term
    poison: Term


class TracedView(NamedTuple):
    formula: Formula
    """From the object's size, the source's `terms` and the `inputs`, to the result's `terms` and
    the further results."""
    inputs: Sequence[SSAValue]
    rank: int
    """Of the result. Like `element_size`, it is known even if its type is unranked."""
    element_size: int

    def apply(
        self, source: Descriptor, inputs: Sequence[Term], object_size: Term | int = -1
    ) -> Mapped:
        """Constants fold, so with variables for what is unknown, the rest comes out known."""
        terms = (as_address(object_size), *source.terms, *inputs)
        outcome = self.formula.apply([Lane(term, FALSE) for term in terms])
        values, count = [lane.value for lane in outcome.results], 2 + 2 * self.rank
        descriptor = Descriptor.of_terms(values[:count], self.element_size)
        return Mapped(descriptor, values[count:], outcome.ub, outcome.results[0].poison)


def trace_view(
    layout: DataLayout, op: Operation, view: View, rank: int | None = None
) -> TracedView | None:
    """The action of `op`, or None if it has no meaning at its types. A source whose type is
    unranked needs its `rank`. Tracing is done once for each signature."""
    models = layout.models
    function, inputs, arguments = view.mapping or Expression(
        _part, view.indices, (tuple(map(models.constant_bits, view.indices)),)
    )
    types = (view.buffer.type, *(x.type for x in (*inputs, *op.results)))

    def trace() -> tuple[Formula, int, int] | None:
        try:
            return _trace(layout, function, arguments, types, len(inputs), rank)
        except (Unsupported, SortError, Malformed):
            return None

    found = models.remembered((layout, function, arguments, rank, *map(id, types)), trace, types)
    return found and TracedView(found[0], inputs, *found[1:])


def _trace(
    layout: DataLayout,
    function: Any,
    arguments: Sequence[Any],
    types: Sequence[Attribute],
    count: int,
    rank: int | None,
) -> tuple[Formula, int, int]:
    models, source_type, result_type = layout.models, types[0], types[count + 1]
    given, claimed = strided_of(models, source_type), strided_of(models, result_type)
    rank = len(given.sizes) if given else rank
    buffers = [models.buffer(type) for type in (source_type, result_type)]
    pairs = zip(buffers, (given, claimed), strict=True)
    if rank is None or any(x and x.shape is not None and not strided for x, strided in pairs):
        raise Unsupported("a buffer whose rank is unknown, or whose layout is not strided")
    scalars: list[Any] = [
        models.layout(type) for type in (*types[1 : count + 1], *types[count + 2 :])
    ]
    if not all(x and x.is_scalar and not x.sort.is_float for x in scalars):
        raise Unsupported("an input or a further result that is not an integer")
    fields, ranks = 2 + 2 * rank, list[int]()

    def mapping(at: Scope, object_size: Term, *terms: Term) -> Sequence[Term]:
        source = Descriptor.of_terms(terms[:fields], element_size_of(layout, source_type))
        source = given.refine(source) if given else source
        viewing = Viewing(source, object_size, layout, source_type, result_type)
        found = function(at, viewing, *arguments, *map(as_address, terms[fields:]))
        given_back: Any = [found] if isinstance(found, Descriptor) else found
        result, *further = given_back
        is_of_rank = not claimed or len(claimed.sizes) == result.rank == len(result.strides)
        if not is_of_rank or len(further) != len(scalars) - count:
            raise Unsupported("a view that does not fit its results' types")
        result = claimed.refine(result) if claimed else result
        ranks.append(result.rank)
        widths = (x.sort.width for x in scalars[count:])
        resized = (x.resize(width, signed=True) for x, width in zip(further, widths, strict=True))
        return (*result.terms, *resized)

    operands = [layout_of(ADDRESS)] * (1 + fields) + scalars[:count]
    formula = Formula(mapping, Signature((), (), operands, (), {}, models.index_sort))
    return formula, ranks[0], element_size_of(layout, result_type)


def _part(at: Scope, viewing: Viewing, known: Sequence[Any], *indices: Term) -> Descriptor:
    """The mapping of a view that has none of its own."""
    source, _, layout, source_type, result_type = viewing
    part, inside = source.part(indices[: source.rank]), source.contains(indices)
    whole, result = map(layout.models.buffer, (source_type, result_type))
    type = whole and (whole.pointee or whole.element_type)
    # Naming a place is harmless: it is the access that is undefined.
    at.poison_if(~inside)
    if rest := indices[source.rank :]:
        offset, type = descend(at, layout, type, known[source.rank :], rest)
        part = Descriptor(part.address() + offset)
    if result is None or result.pointee:
        return Descriptor(part.address())
    if type not in (None, result.element_type):
        raise Unsupported("a view that changes the type of the memory")
    if (claimed := strided_of(layout.models, result_type)) is None:
        return part
    if len(claimed.sizes) != part.rank:
        if whole is None or whole.shape is not None:
            raise Unsupported("a view that changes the shape of the memory")
        at.ub_if(inside, f"a buffer of rank {part.rank} does not fit the cast")
        return Descriptor.row_major([as_address(0)] * len(claimed.sizes))
    if indices and claimed.offset == 0:
        part = part._replace(base=part.address(), offset=as_address(0))
    wanted = claimed.refine(part)
    fits = all_of(map(Term.eq, part.sizes, wanted.sizes))
    at.ub_if(inside & ~fits, "the buffer's shape does not fit the cast")
    steps = zip(part.sizes, part.strides, wanted.strides, strict=True)
    is_alike = part.offset.eq(wanted.offset) & all_of(n.eq(1) | x.eq(y) for n, x, y in steps)
    at.ub_if(inside & ~is_alike & ~part.is_empty, "the buffer's layout does not fit the cast")
    return part


def descend(
    at: Scope,
    layout: DataLayout,
    type: Attribute | None,
    known: Sequence[Any],
    indices: Sequence[Term],
) -> tuple[Term, Attribute | None]:
    """The offset and the type of the member of `type` at `indices`, of which those into a struct
    must be `known`. An index out of bounds gives poison."""
    offset = as_address(0)
    for bits, index in zip(known, indices, strict=True):
        whole = type and layout.placement(type)
        if whole and whole.stride:
            at.poison_if(index.slt(0) if whole.length < 0 else index.uge(whole.length))
            offset, type = offset + index * whole.stride, whole.element
        elif whole and isinstance(bits, int) and (member := whole.member(bits)):
            offset, type = offset + member[0], member[1]
        else:
            raise Unsupported("an index that names no member with an address")
    return offset, type


def unchanged(at: Scope, viewing: Viewing) -> Descriptor:
    """The mapping of a view that is more than a cast, but has the descriptor of its source."""
    return viewing.source
