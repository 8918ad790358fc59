"""Where LLVM's types lie in memory, and the offsets that `getelementptr` finds in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.algebra import Term, any_of
from ....ir.attributes import attribute_text
from ....ir.memory import DataLayout, Descriptor, Placement, Viewing, as_address
from ....ir.models import Expression, View, integers_of, required
from ....ir.models.parts import Repeated
from ....ir.semantics import Scope, Unsupported
from ..common.type_text import parameters_of
from .types import members

DYNAMIC = -(1 << 31)
"""Among the constant indices, stands for the next operand."""
MAX_CONSTANT_INDEX = (1 << 28) - 1
_IN_BOUNDS, _NO_SIGNED_WRAP, _NO_UNSIGNED_WRAP = 1, 2, 4
_EXACT = 192
"""A width in which no offset wraps."""


def address_space(type: Attribute) -> int | None:
    """None for any type but an opaque pointer."""
    if attribute_text(type) == "!llvm.ptr":
        return 0
    parameters = parameters_of(type, "!llvm.ptr")
    return int(parameters[0]) if len(parameters) == 1 and parameters[0].isdecimal() else None


def place(layout: DataLayout, type: Attribute) -> Placement | None:
    if (space := address_space(type)) is not None:
        return layout.pointer(space)
    found = members(type)
    if isinstance(found, Repeated):
        return layout.array(found.element, found.length)
    body = (parameters_of(type, "!llvm.struct") or [""])[-1]
    return None if found is None else layout.struct(found, is_packed=body.startswith("packed"))


def element_pointer(op: Operation) -> View | None:
    base, *inputs = operands_of(op)
    indices = tuple(integers_of(required(op, "rawConstantIndices")))
    are_pointers = None not in (address_space(base.type), address_space(op.results[0].type))
    if not are_pointers or indices.count(DYNAMIC) != len(inputs):
        return None
    stated = get_property(op, "noWrapFlags")
    flags = stated.value.data if isinstance(stated, IntegerAttr) else 0
    arguments = (required(op, "elem_type"), indices, flags)
    return View(base, mapping=Expression(_element_pointer, inputs, arguments))


def _steps(
    layout: DataLayout, type: Attribute, indices: Sequence[int], dynamic: Iterator[Term]
) -> Iterator[tuple[Term, int]]:
    """Each index, and the bytes that it counts."""
    whole = layout.array(type, -1)
    for number in indices:
        if whole and whole.element:
            each = layout.placement(whole.element)
            if each is None or each.size != whole.stride:
                raise Unsupported("an index into lanes that do not lie as in an array")
            yield next(dynamic) if number == DYNAMIC else as_address(number), whole.stride
            whole = each
        elif whole and (member := whole.member(number)):
            yield as_address(member[0]), 1
            whole = layout.placement(member[1])
        else:
            raise Unsupported("an index that names no member")


def _element_pointer(
    at: Scope, viewing: Viewing, type: Attribute, indices: Sequence[int], flags: int, *dynamic: Term
) -> Descriptor:
    layout, base = viewing.layout, viewing.source.base
    width = min(layout.offset_width(address_space(viewing.source_type) or 0), base.width)
    steps = [(x.trunc(width), size) for x, size in _steps(layout, type, indices, iter(dynamic))]
    address = base
    signed = unsigned = as_address(0).zext(_EXACT)
    outside = [base.ugt(viewing.object_size)]
    for index, size in steps:
        address += as_address(index) * size
        signed += index.sext(_EXACT) * size
        unsigned += index.zext(_EXACT) * size
        outside.append((base.zext(_EXACT) + signed).ugt(viewing.object_size.zext(_EXACT)))
        if flags & _NO_SIGNED_WRAP:
            at.poison_if(signed.ne(signed.trunc(width).sext(_EXACT)))
    if flags & _NO_UNSIGNED_WRAP:
        # The object's own address is not known, but it only adds to the sum.
        at.poison_if(base.sge(0) & (base.zext(_EXACT) + unsigned).lshr(width).ne(0))
    if flags & _IN_BOUNDS:
        at.poison_if(any_of(outside) & any_of(index.ne(0) for index, _ in steps))
    return Descriptor(as_address(address.trunc(width)))
