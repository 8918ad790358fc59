"""SPIR-V's own types: the lanes of its composites, and what its pointers point at."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Attribute

from ....ir.models import Buffer, Models
from ....ir.models.parts import Repeated
from ....ir.semantics import Layout
from ..common.composites import composite_layout
from ..common.type_text import parameters_of, repeated, split_list, top_level, type_from

_OF_ONE_THREAD = ("Function", "Private", "Input", "Output")
_READ_ONLY = ("Input", "PushConstant", "UniformConstant")


def array_of(type: Attribute) -> tuple[int, Attribute] | None:
    """The length and element type of an array or a matrix. A runtime array's length is -1."""
    if parameters := parameters_of(type, "!spirv.array") or parameters_of(type, "!spirv.matrix"):
        return repeated(parameters[0])
    parameters = parameters_of(type, "!spirv.rtarray")
    element = type_from(parameters[0]) if parameters else None
    return None if element is None else (-1, element)


def _members_of(type: Attribute) -> list[Attribute | None]:
    """The member types of a struct, without their offsets and decorations."""
    listed = next((x for x in parameters_of(type, "!spirv.struct") if x.startswith("(")), "()")
    members = split_list(listed[1:-1])
    return [type_from(x[: min(top_level(x, "["), default=None)].strip()) for x in members]


def members(type: Attribute) -> Sequence[Attribute] | None:
    if array := array_of(type):
        return Repeated(*array) if array[0] > 0 else None
    found = _members_of(type)
    known = [member for member in found if member is not None]
    return known if known and len(known) == len(found) else None


def lay_out(models: Models, type: Attribute) -> Layout | None:
    return composite_layout(models, members(type))


def buffer_of(type: Attribute) -> Buffer | None:
    """Each array is a dimension, and so is a struct of one member. The rest is the element."""
    parameters = parameters_of(type, "!spirv.ptr")
    element = type_from(parameters[0]) if parameters else None
    shape: list[int] = []
    while element is not None:
        if array := array_of(element):
            extent, element = array
        elif len(fields := _members_of(element)) == 1:
            extent, element = 1, fields[0]
        else:
            is_shared, is_read_only = (
                parameters[-1] not in _OF_ONE_THREAD,
                parameters[-1] in _READ_ONLY,
            )
            return Buffer(element, tuple(shape), is_shared=is_shared, is_read_only=is_read_only)
        shape.append(extent)
    return None
