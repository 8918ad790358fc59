"""The alignment that a buffer has, and that an access needs. With none given, it is the type's."""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute, Operation

from ...ir.adapter.nodes import get_property
from ...ir.models import Allocate, Global, Load, Models, Store
from .placement import Alignment, natural_alignment

ALIGNMENT = "alignment"
ALIGNED = (Allocate, Global, Load, Store)
"""The actions of the ops whose `ALIGNMENT` is weighed as a number."""


def exactly(attribute: Attribute | None) -> Alignment | None:
    bytes = attribute.value.data if isinstance(attribute, IntegerAttr) else 0
    return Alignment(bytes, bytes) if bytes > 0 else None


def stated_alignment(op: Operation) -> Alignment | None:
    return exactly(get_property(op, ALIGNMENT))


def global_alignment(models: Models, op: Operation, declared: Global) -> Alignment:
    buffer = models.buffer(declared.type)
    element = buffer.element_type if buffer else declared.element_type or declared.type
    return stated_alignment(op) or natural_alignment(models, element)
