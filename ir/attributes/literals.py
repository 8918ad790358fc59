"""Reading numbers and lists of numbers: scalars, `dense<...>` and `array<...>`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import prod

from xdsl.dialects import builtin
from xdsl.ir import Attribute

from .dense import Shaped, dense_attr, pack, unpack
from .numbers import (
    FLOAT_FORMATS,
    bit_width,
    encode_float,
    float_attr,
    integer_attr,
    is_unsigned,
)
from .opaque import build, opaque
from .scanner import BLANK, Scanner
from .spelling import attribute_text

NUMBER = r"(?:-[ \t]*+)?(?:0x[0-9A-Fa-f]++|[0-9]++(?:\.[0-9]*+(?:[eE][-+]?[0-9]++)?)?)"
_ELEMENT = re.compile(f"{NUMBER}|true|false")
_LAYOUT_NOISE = re.compile(r"\s+")
_COMMENT = re.compile(r"//[^\n]*")
_HEXADECIMAL = re.compile(f'{BLANK}"0x([0-9A-Fa-f]*+)"{BLANK}')


def literal_bits(scanner: Scanner, literal: str, type: Attribute, offset: int) -> int:
    """The bit pattern that a literal, found at `offset`, has in a type with a `bit_width`."""
    width = bit_width(type)
    assert width is not None
    if literal in ("true", "false"):
        if width != 1:
            scanner.fail(f"'{literal}' is not a value of type {attribute_text(type)}", offset)
        return literal == "true"
    if literal[0] == "-":
        literal = "-" + literal[1:].lstrip()
    if type.__class__ in FLOAT_FORMATS:
        if "." in literal:
            return encode_float(float(literal), type)
        if not literal.startswith("0x"):
            scanner.fail("a float needs a decimal point, or its bits in hexadecimal", offset)
    elif "." in literal:
        scanner.fail(f"a float is not a value of type {attribute_text(type)}", offset)
    value = scanner.integer_value(literal, offset)
    if value < 0:
        fits = (~value).bit_length() < width and not is_unsigned(type)
    else:
        fits = value.bit_length() <= max(width - _is_signed(type), 0)
    if not fits:
        scanner.fail(f"this number is out of range for {attribute_text(type)}", offset)
    return value & (1 << width) - 1


def _is_signed(type: Attribute) -> bool:
    if isinstance(type, builtin.IntegerType):
        return type.signedness.data is builtin.Signedness.SIGNED
    return isinstance(type, builtin.IndexType)


def typed_opaque(literal: str, type: Attribute) -> Attribute:
    return opaque(f"{literal} : {attribute_text(type)}", _literal=literal, _type=type)


def number_attribute(scanner: Scanner, literal: str, type: Attribute, offset: int) -> Attribute:
    if bit_width(type) is None:
        if not isinstance(type, builtin.AnyFloat):
            scanner.fail(f"a number is not a value of type {attribute_text(type)}", offset)
        return typed_opaque(literal, type)
    bits = literal_bits(scanner, literal, type, offset)
    is_float = type.__class__ in FLOAT_FORMATS
    attribute = float_attr(bits, type) if is_float else integer_attr(bits, type)
    if is_float or "x" in literal:
        vars(attribute)["_literal"] = literal
    return attribute


def _elements(scanner: Scanner, body: str, type: Attribute, offset: int) -> list[int]:
    """The bits of each literal in `body`, converting each distinct literal once."""
    literals = _ELEMENT.findall(body)
    bits = {each: literal_bits(scanner, each, type, offset) for each in dict.fromkeys(literals)}
    return [bits[each] for each in literals]


def _layout(body: str) -> str:
    """The brackets and commas of `body`, with a `0` for each element."""
    return _LAYOUT_NOISE.sub("", _ELEMENT.sub("0", body))


def _has_shape(layout: str, shape: Sequence[int]) -> bool:
    if 0 in shape:
        shape = shape[: shape.index(0) + 1]
    expected = "0"
    for length in reversed(shape):
        if length * len(expected) > len(layout):
            return False
        expected = f"[{','.join([expected] * length)}]"
    return layout == expected


def _from_hexadecimal(digits: str, width: int, count: int) -> Sequence[int] | None:
    """The elements in MLIR's raw layout; None if there are neither one nor `count` of them."""
    if len(digits) % 2:
        return None
    data = bytes.fromhex(digits)
    if width == 1:  # Eight to a byte.
        if data in (b"\x00", b"\xff"):
            return [data[0] & 1]
        if len(data) == (count + 7) // 8:
            return [data[i >> 3] >> (i & 7) & 1 for i in range(count)]
        return None
    size = (width + 7) // 8
    if len(data) not in (size, size * count):
        return None
    if size in (1, 2, 4, 8):
        return unpack(data, width)
    mask = (1 << width) - 1
    return [int.from_bytes(data[i : i + size], "little") & mask for i in range(0, len(data), size)]


def dense_attribute(scanner: Scanner, bracketed: str, type: Attribute, offset: int) -> Attribute:
    """The attribute `dense` + `bracketed`, of `type`."""
    if not isinstance(type, Shaped):
        if attribute_text(type).startswith("!"):
            return typed_opaque(f"dense{bracketed}", type)
        scanner.fail("a dense attribute needs a vector or tensor type", offset)
    if not type.has_static_shape():
        scanner.fail("a dense attribute needs a type with a static shape", offset)
    width = bit_width(type.element_type)
    if not width:
        return typed_opaque(f"dense{bracketed}", type)
    body, shape = bracketed[1:-1], type.get_shape()
    if match := _HEXADECIMAL.fullmatch(body):
        bits = _from_hexadecimal(match[1], width, prod(shape))
    else:
        body = _COMMENT.sub("", body)
        layout = _layout(body)
        fits = layout == "0" or (not layout and 0 in shape) or _has_shape(layout, shape)
        bits = _elements(scanner, body, type.element_type, offset) if fits else None
    if bits is None:
        scanner.fail(f"these elements do not make a {attribute_text(type)}", offset)
    attribute = dense_attr(type, bits)
    vars(attribute)["_literal"] = f"dense{bracketed}"
    return attribute


def dense_array(values: Sequence[int], element_type: Attribute) -> Attribute:
    """`array<...>` with these integers, or bit patterns of floats."""
    mask = (1 << (bit_width(element_type) or 0)) - 1
    data = build(builtin.BytesAttr, data=pack([value & mask for value in values], element_type))
    return build(builtin.DenseArrayBase, elt_type=element_type, data=data)


def array_attribute(scanner: Scanner, body: str, type: Attribute, offset: int) -> Attribute:
    """The attribute `array<type: body>`."""
    body = _COMMENT.sub("", body)
    layout = _layout(body)
    if layout != ",".join("0" * layout.count("0")):
        scanner.fail("expected numbers with commas between them", offset)
    if isinstance(type, builtin.IndexType) or bit_width(type) not in (1, 8, 16, 32, 64):
        return opaque(f"array<{attribute_text(type)}{':' if layout else ''}{body}>")
    return dense_array(_elements(scanner, body, type, offset), type)
