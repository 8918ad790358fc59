"""Constants in the offset, sizes and strides of a memref, from the views that lead to it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

from xdsl.dialects.builtin import IndexType, MemRefType
from xdsl.ir import Attribute, Operation, SSAValue

from ...dataflow import TOP
from ...ir.algebra import Term, constant, variable
from ...ir.conversions import descriptor_fields
from ...ir.memory import (
    ADDRESS,
    DataLayout,
    Descriptor,
    Mapped,
    as_address,
    data_layouts,
    strided_of,
    trace_view,
    unknown_descriptor,
    view_chain,
)
from ...ir.models import Allocate, Extent, Models, View
from ...ir.semantics import layout_of
from ..domains.constants import Constant
from ..domains.members import Converted
from .members import MemberFacts

_MAX_VIEWS = 16
"""Of a longer chain, the earlier views count for no more than their types."""


def _term(fact: Any, otherwise: Term) -> Term:
    if isinstance(fact, Constant) and fact.layout and isinstance(fact.value, int):
        return constant(fact.value, fact.layout.sort)
    return otherwise


class Descriptors:
    def __init__(
        self, models: Models, root: Operation, members: MemberFacts, fact: Callable[[SSAValue], Any]
    ) -> None:
        self._models, self._root, self._members, self._fact = models, root, members, fact

    @cached_property
    def _layout(self) -> DataLayout:
        """Any will do, since all but the base counts elements."""
        return data_layouts(self._models, self._root)[0]

    def results(self, op: Operation) -> list[Any]:
        """The facts of the results of an op that may give a part of a descriptor."""
        action = self._models.action(op)
        facts = [TOP] * len(op.results)
        if isinstance(action, Extent) and (found := self._of(action.buffer)):
            dimension = _term(self._fact(action.dimension), variable("dimension", ADDRESS)).bits
            if dimension is not None and dimension < found.rank:
                facts[0] = self._number(found.sizes[dimension], op.results[0].type)
        elif isinstance(action, View) and len(op.results) > 1:
            mapped = self._mapped(op, action, self._of(action.buffer), "last")
            if mapped is not None:
                facts[1:] = map(self._number, mapped.further, op.result_types[1:])
        return facts

    def described(self, buffer: SSAValue, struct: Attribute, fact: Any) -> Any:
        """`fact`, with what else is known of `buffer` if `struct` is its descriptor."""
        fields = descriptor_fields(self._models, buffer.type, struct)
        found = self._of(buffer) if fields else None
        if found is None or any(size.bits == 0 for size in found.sizes):
            return fact
        # A cast need not keep the stride of a dimension that is never stepped along.
        strides = (
            None if n.bits == 1 else x for n, x in zip(found.sizes, found.strides, strict=True)
        )
        for path, term in zip(fields, (found.offset, *found.sizes, *strides), strict=True):
            if term is not None and self._members.member(fact, struct, path) is TOP:
                fact = self._members.replaced(fact, struct, path, self._number(term, IndexType()))
        return fact

    def _number(self, term: Term, type: Attribute) -> Any:
        layout = self._models.layout(type)
        if term.bits is None or layout is not layout_of(self._models.index_sort):
            return TOP
        number, sort = term.sort.signed(term.bits), self._models.index_sort
        fits = -sort.sign_bit <= number < sort.sign_bit
        return Constant(number & sort.mask, layout) if fits else TOP

    def _of(self, buffer: SSAValue) -> Descriptor | None:
        """With a variable for each term that is not known."""
        base, action, views = view_chain(self._models, buffer)
        if len(views) > _MAX_VIEWS:
            base, action, views = views[_MAX_VIEWS][0].results[0], None, views[:_MAX_VIEWS]
        found = self._of_type(base.type, "base")
        if found and isinstance(action, Allocate):
            found = self._allocated(found, base.type, action.sizes)
        elif found and isinstance(origin := self._fact(base), Converted):
            fields = descriptor_fields(self._models, base.type, origin.type)
            facts = [self._members.member(origin.fact, origin.type, path) for path in fields]
            pairs = zip(facts, found.terms[1:], strict=False)
            terms = [as_address(_term(fact, x)) if x.bits is None else x for fact, x in pairs]
            found = (
                Descriptor.of_terms([found.base, *terms], found.element_size) if terms else found
            )
        for depth, (op, view) in enumerate(reversed(views)):
            mapped = self._mapped(op, view, found, depth)
            found = mapped.descriptor if mapped else self._of_type(op.results[0].type, depth)
        return found

    def _of_type(self, type: Attribute, name: Hashable) -> Descriptor | None:
        is_strided = isinstance(type, MemRefType) and strided_of(self._models, type)
        return unknown_descriptor(self._layout, type, name) if is_strided else None

    def _allocated(
        self, found: Descriptor, type: Attribute, given: Sequence[SSAValue]
    ) -> Descriptor:
        strided, facts = strided_of(self._models, type), map(self._fact, given)
        sizes = [
            as_address(_term(next(facts, TOP), x)) if x.bits is None else x for x in found.sizes
        ]
        is_dense = strided is not None and strided.is_row_major
        return found.reshaped(sizes) if is_dense else found._replace(sizes=tuple(sizes))

    def _mapped(
        self, op: Operation, view: View, source: Descriptor | None, name: Hashable
    ) -> Mapped | None:
        traced = source and trace_view(self._layout, op, view, source.rank)
        if source is None or traced is None:
            return None
        inputs = []
        for position, value in enumerate(traced.inputs):
            layout = self._models.layout(value.type)
            unknown = variable(("input", name, position), layout.sort if layout else ADDRESS)
            inputs.append(_term(self._fact(value), unknown))
        return traced.apply(source, inputs, variable("object size", ADDRESS))
