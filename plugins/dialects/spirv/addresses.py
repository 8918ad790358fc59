"""Where SPIR-V's types lie in memory. One with no decoration lies as it would in C."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import get_property, op_name, operands_of
from ....ir.algebra import Term
from ....ir.memory import DataLayout, Descriptor, Placement, Viewing
from ....ir.memory.views import descend
from ....ir.models import Expression, View
from ....ir.semantics import Scope
from ..common.type_text import parameters_of, split_list, top_level, type_from
from .types import array_of

_stride = re.compile(r"stride\s*=\s*(\d+)").fullmatch
_offset = re.compile(r"\[\s*(\d+)").match


def pointee_of(type: Attribute) -> Attribute | None:
    parameters = parameters_of(type, "!spirv.ptr")
    return type_from(parameters[0]) if parameters else None


def place(layout: DataLayout, type: Attribute) -> Placement | None:
    if parameters_of(type, "!spirv.ptr"):
        return layout.pointer()
    if array := array_of(type):
        parameters = parameters_of(type, "!spirv.array") or parameters_of(type, "!spirv.rtarray")
        stated = _stride(parameters[-1]) if parameters else None
        each = layout.placement(array[1])
        if each is None or (stated and 0 < int(stated[1]) < each.stored):
            return None
        return layout.array(array[1], array[0], stated and int(stated[1]))
    listed = next((x for x in parameters_of(type, "!spirv.struct") if x.startswith("(")), None)
    if listed is None:
        return None
    types: list[Attribute] = []
    offsets: list[int] = []
    for text in split_list(listed[1:-1]):
        end = min(top_level(text, "["), default=len(text))
        if (member := type_from(text[:end].strip())) is None:
            return None
        types.append(member)
        offsets += [int(stated[1])] if (stated := _offset(text[end:])) else []
    return layout.struct(types, offsets=offsets if len(offsets) == len(types) else ())


def pointer_chain(op: Operation) -> View:
    """An access chain whose first index steps over whole pointees."""
    base, *indices = operands_of(op)
    return View(base, mapping=Expression(_pointer_chain, indices, (_constants(op),)))


def _constants(op: Operation) -> tuple[int | None, ...]:
    sources = (x.owner for x in operands_of(op)[2:])
    values = (
        get_property(x, "value")
        if isinstance(x, Operation) and op_name(x) == "spirv.Constant"
        else None
        for x in sources
    )
    return tuple(x.value.data if isinstance(x, IntegerAttr) else None for x in values)


def _pointer_chain(
    at: Scope, viewing: Viewing, known: tuple[int | None, ...], element: Term, *indices: Term
) -> Descriptor:
    source = viewing.source
    offset, _ = descend(at, viewing.layout, pointee_of(viewing.source_type), known, indices)
    return Descriptor(source.base + element * source.element_size + offset)
