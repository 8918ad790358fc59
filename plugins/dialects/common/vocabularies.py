"""Tests of the element types that an op takes, for the dialects' vocabularies."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import IndexType, Signedness
from xdsl.ir import Attribute

from ....ir.attributes import bit_width
from .families import signedness_of

Types = Sequence[Attribute]


def is_index(type: Attribute) -> bool:
    return isinstance(type, IndexType)


def is_signless(type: Attribute) -> bool:
    return signedness_of(type) is Signedness.SIGNLESS


def growth(operands: Types, results: Types) -> int:
    return (bit_width(results[0]) or 0) - (bit_width(operands[0]) or 0)


def is_uniform(name: str, operands: Types, results: Types) -> bool:
    """For an op that is no cast: whether the values that it computes with have one type."""
    values = operands[1:] if name.lower().endswith("select") else operands
    return len(set(values)) == 1 and (results[0] == values[0] or bit_width(results[0]) == 1)


def casts_properly(name: str, operands: Types, results: Types) -> bool:
    bits = growth(operands, results)
    return bits > 0 if "ext" in name else bits < 0 if "trunc" in name else True
