"""What lanes do not say of a type: how they lie in bytes, and how the whole is aligned.

Both depend on the machine. So types are only compared, and an alignment is only bounded.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from xdsl.ir import Attribute

from ...ir.attributes import attribute_text
from ...ir.models import Models
from ...ir.semantics import Layout

_SPELLING = re.compile(r"\s+|!\w+\.")
"""A type inside another of its dialect may go without its prefix."""
_SURE_OF_SCALARS, _SURE_OF_VECTORS = 8, 16
"""Past so many bytes, machines differ in whether they align a type to its size."""


def _spelling(type: Attribute) -> str:
    return _SPELLING.sub("", attribute_text(type))


def _bytes(bits: int) -> int:
    """Rounded up to a power of two."""
    return 1 << (max(bits - 1, 0) // 8).bit_length()


def packing_of(models: Models, type: Attribute) -> str | None:
    """None if the lanes lie as in an array. Types with equal lanes and packings are alike in bytes.

    A struct may be padded or packed, `vector<3xi32>` is padded, and `vector<8xi1>` is one byte.
    """
    layout, text = models.layout(type), _spelling(type)
    if layout is None or layout.is_scalar:
        return None
    if layout.members:
        return text
    sizes = layout.sort.width, layout.sort.width * (layout.shape or (1,))[-1]
    return text if "vector<" in text and any(8 * _bytes(x) != x for x in sizes) else None


class Alignment(NamedTuple):
    """In bytes."""

    least: int
    most: int
    type: str | None = None
    """The type whose own alignment it is, if no number was given."""

    def covers(self, other: Alignment) -> bool:
        """Whether an address that has this alignment surely has the other."""
        return self.least >= other.most or self == other


def natural_alignment(models: Models, type: Attribute) -> Alignment:
    layout, text = models.layout(type), _spelling(type)
    if layout is None:
        return Alignment(1, 1 << 64, text)

    def widest(part: Layout, *, as_vector: bool) -> int:
        if part.members:
            return max(widest(member, as_vector=as_vector) for member in set(part.members))
        return _bytes(part.sort.width * (part.shape[-1] if as_vector and part.shape else 1))

    has_vector = "vector<" in text
    most = widest(layout, as_vector=has_vector)
    if has_vector and not layout.members:
        return Alignment(min(most, _SURE_OF_VECTORS), most, text)
    least = 1 if "packed" in text else min(widest(layout, as_vector=False), _SURE_OF_SCALARS)
    return Alignment(least, most, text)
