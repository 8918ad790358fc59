"""Whether two types that are not equal to us may yet be one type to MLIR.

Only a dialect knows which of its parameters have defaults, and in what order they may come. So
passes take unequal types to differ, which is safe, while checks refuse only those that surely do.
"""

from __future__ import annotations

import re

from xdsl.dialects import builtin
from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.ir.affine import AffineMap

from ..adapter.stock import is_imitation
from .opaque import OpaqueAttribute
from .spelling import attribute_text
from .synonyms import KNOWN_TYPES, normalised, respelt

_NAME = re.compile(r"[#!][\w$.-]+").match
_ONE_WORD = re.compile(r"[#!][\w$.-]+<[A-Za-z_]\w*>").fullmatch
_NAMED_STRUCT = re.compile(r"\bstruct<\w").search
_TOKEN = re.compile(r"\w+|\S")


def may_be_same(one: Attribute, other: Attribute) -> bool:
    """False only if MLIR is sure to tell the two apart."""
    if one is other or one == other:
        return True
    if _is_text(one) and _is_text(other):
        return _texts_may_agree(*(normalised(respelt(attribute_text(x))) for x in (one, other)))
    if isinstance(one, builtin.MemRefType) and isinstance(other, builtin.MemRefType):
        return (
            one.shape == other.shape
            and may_be_same(one.element_type, other.element_type)
            and may_be_same(one.memory_space, other.memory_space)
            and _layouts_may_agree(one, other)
        )
    if isinstance(one, builtin.ArrayAttr) and isinstance(other, builtin.ArrayAttr):
        return len(one) == len(other) and all(map(may_be_same, one.data, other.data))
    if isinstance(one, builtin.DictionaryAttr) and isinstance(other, builtin.DictionaryAttr):
        return one.data.keys() == other.data.keys() and all(
            may_be_same(value, other.data[key]) for key, value in one.data.items()
        )
    return (
        isinstance(one, ParametrizedAttribute)
        and isinstance(other, type(one))
        and all(map(may_be_same, one.parameters, other.parameters))
    )


def _is_text(attribute: Attribute) -> bool:
    """Whether we have only the text of a dialect's attribute, or a class that imitates it."""
    if isinstance(attribute, OpaqueAttribute | builtin.UnregisteredAttr):
        return True
    return is_imitation(type(attribute)) and type(attribute).__module__ != builtin.__name__


def _texts_may_agree(one: str, other: str) -> bool:
    names = _NAME(one), _NAME(other)
    if one == other or not names[0] or not names[1] or names[0][0] != names[1][0]:
        return one == other
    if one.startswith("!spirv.") and "struct<" in one:
        # Decorations come in any order, and a recursive struct unrolls from any member.
        is_shuffled = sorted(_TOKEN.findall(one)) == sorted(_TOKEN.findall(other))
        return (is_shuffled and "[" in one) or bool(_NAMED_STRUCT(one) and _NAMED_STRUCT(other))
    return not one.startswith(KNOWN_TYPES) and not (_ONE_WORD(one) and _ONE_WORD(other))


def _layouts_may_agree(one: builtin.MemRefType, other: builtin.MemRefType) -> bool:
    """MLIR simplifies a map as it reads it, so only maps that differ in value surely differ."""
    first, second = _layout_map(one), _layout_map(other)
    if first is None or second is None:
        return may_be_same(one.layout, other.layout)
    dimensions = [1009 + 997 * i for i in range(first.num_dims)]
    symbols = [13 + 7 * i for i in range(first.num_symbols)]
    if (first.num_dims, first.num_symbols) != (second.num_dims, second.num_symbols):
        return False
    try:
        return first.eval(dimensions, symbols) == second.eval(dimensions, symbols)
    except ZeroDivisionError:
        return True


def _layout_map(type: builtin.MemRefType) -> AffineMap | None:
    if isinstance(type.layout, builtin.NoneAttr):
        return AffineMap.identity(len(type.shape))
    return type.layout.data if isinstance(type.layout, builtin.AffineMapAttr) else None
