"""Reading properties alike from our reader's attributes and from xDSL's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from xdsl.dialects.builtin import BytesAttr, DenseArrayBase, IntegerAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation, SSAValue

from ..adapter.nodes import get_property, operands_of
from ..attributes import attribute_text

_Item = TypeVar("_Item")


class Malformed(Exception):
    """An op lacks what its model needs. Verification reports this at the op."""


def required(op: Operation, name: str) -> Attribute:
    found = get_property(op, name)
    if found is None:
        raise Malformed(f"needs the property '{name}'")
    return found


def integer_of(attribute: Attribute | None) -> int:
    if not isinstance(attribute, IntegerAttr):
        raise Malformed("needs an integer property")
    return attribute.value.data


def integers_of(attribute: Attribute | None) -> Sequence[int]:
    """The elements of an `array<i32: ...>`."""
    if not isinstance(attribute, DenseArrayBase):
        raise Malformed("needs a property that is an array of integers")
    return [int(element) for element in attribute.get_values()]


def string_of(attribute: Attribute | None) -> str | None:
    if isinstance(attribute, StringAttr):
        return attribute.data
    is_bytes = isinstance(attribute, BytesAttr)
    return attribute.data.decode(errors="surrogateescape") if is_bytes else None


def symbol_of(attribute: Attribute | None) -> tuple[str, ...]:
    if not isinstance(attribute, SymbolRefAttr):
        raise Malformed("needs a property that is a symbol")
    nested = attribute.nested_references.data
    return (attribute.root_reference.data, *(name.data for name in nested))


def keywords_of(attribute: Attribute | None) -> frozenset[str]:
    """The cases set in an enum such as `#arith.overflow<nsw, nuw>`, leaving out `none`."""
    if attribute is None:
        return frozenset()
    words = re.findall(r"\w+", attribute_text(attribute).partition("<")[2])
    return frozenset(word for word in words if word.lower() != "none")


def split(items: Sequence[_Item], sizes: Sequence[int]) -> list[Sequence[_Item]]:
    if sum(sizes) != len(items) or min(sizes, default=0) < 0:
        raise Malformed(f"has {len(items)} operands, which do not split into {list(sizes)}")
    return [items[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def operand_groups(op: Operation, count: int) -> list[Sequence[SSAValue]]:
    """The op's operands, split by its `operandSegmentSizes`."""
    sizes = integers_of(required(op, "operandSegmentSizes"))
    if len(sizes) != count:
        raise Malformed(f"needs {count} operand segment sizes, not {len(sizes)}")
    return split(tuple(operands_of(op)), sizes)
