"""Attributes and types: their text, and their exact bits.

Everything here also works on attributes that xDSL's own parser made.
"""

from .dense import dense_attr, dense_bits
from .numbers import bit_width, float_attr, float_bits, integer_attr
from .parser import parse_attribute, parse_type
from .spelling import attribute_text, attribute_type
from .symbols import symbol_references

__all__ = [
    "attribute_text",
    "attribute_type",
    "bit_width",
    "dense_attr",
    "dense_bits",
    "float_attr",
    "float_bits",
    "integer_attr",
    "parse_attribute",
    "parse_type",
    "symbol_references",
]
