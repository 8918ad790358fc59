"""What a buffer's type says of its descriptor."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, NoneAttr, StridedLayoutAttr
from xdsl.ir import Attribute
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
)

from ..algebra import Term
from ..semantics import Unsupported
from .descriptor import Descriptor, as_address

if TYPE_CHECKING:
    from ..models import Models
    from .data_layout import DataLayout


class Strided(NamedTuple):
    """The static part of a descriptor. None stands for what is dynamic."""

    offset: int | None = 0
    sizes: tuple[int | None, ...] = ()
    strides: tuple[int | None, ...] = ()
    is_row_major: bool = True

    def refine(self, descriptor: Descriptor) -> Descriptor:
        """`descriptor`, with what is static in place of its own terms, as in lowered code."""
        pairs = zip((None, self.offset, *self.sizes, *self.strides), descriptor.terms, strict=True)
        terms = [term if static is None else as_address(static) for static, term in pairs]
        return Descriptor.of_terms(terms, descriptor.element_size)


def strided_of(models: Models, type: Attribute) -> Strided | None:
    """None if the rank is unknown or the layout is not strided. A pointer has no sizes."""
    buffer = models.buffer(type)
    if buffer is None or buffer.pointee is not None:
        return Strided()
    if buffer.shape is None:
        return None
    sizes = tuple(None if extent < 0 else extent for extent in buffer.shape)
    layout = type.layout if isinstance(type, MemRefType) else NoneAttr()
    if isinstance(layout, StridedLayoutAttr):
        strides = tuple(layout.get_strides())
        fits = len(strides) == len(sizes)
        return Strided(layout.get_offset(), sizes, strides, is_row_major=False) if fits else None
    map = layout.data if isinstance(layout, AffineMapAttr) else None
    if buffer.is_plain or map == AffineMap.identity(len(sizes)):
        running: list[int | None] = [1]
        for size in sizes[:0:-1]:
            running.append(running[-1] * size if running[-1] and size else None)
        return Strided(0, sizes, tuple(running[: len(sizes)])[::-1])
    return _linear(map, sizes) if map and len(map.results) == 1 else None


def _linear(map: AffineMap, sizes: tuple[int | None, ...]) -> Strided | None:
    """For a sum of dimensions, each times a constant or a symbol."""
    factors: dict[int | None, int | None] = dict.fromkeys((None, *range(len(sizes))), 0)
    pending: list[tuple[AffineExpr, int | None]] = [(map.results[0], 1)]
    while pending:
        term, factor = pending.pop()
        if isinstance(term, AffineBinaryOpExpr) and term.kind is AffineBinaryOpKind.Add:
            pending += [(term.lhs, factor), (term.rhs, factor)]
        elif isinstance(term, AffineBinaryOpExpr):
            varying, fixed = (term.rhs, term.lhs) if term.rhs.used_dims() else (term.lhs, term.rhs)
            if term.kind is not AffineBinaryOpKind.Mul or fixed.used_dims():
                return None
            pending.append((varying, _times(factor, fixed)))
        else:
            key = term.position if isinstance(term, AffineDimExpr) else None
            if key not in factors:
                return None
            old, more = factors[key], _times(factor, term) if key is None else factor
            factors[key] = None if old is None or more is None else old + more
    offset, *strides = factors.values()
    return Strided(offset, sizes, tuple(strides), is_row_major=False)


def _times(factor: int | None, fixed: AffineExpr) -> int | None:
    is_known = isinstance(fixed, AffineConstantExpr)
    return factor * fixed.value if is_known and factor is not None else None


def element_size_of(layout: DataLayout, type: Attribute) -> int:
    """That of the descriptors of a buffer type. An opaque pointer counts bytes."""
    buffer = layout.models.buffer(type)
    return 1 if buffer is None else layout.element_size(buffer.pointee or buffer.element_type)


def _required(layout: DataLayout, type: Attribute) -> Strided:
    if (strided := strided_of(layout.models, type)) is None:
        raise Unsupported("a buffer whose rank is unknown, or whose layout is not strided")
    return strided


def fresh_descriptor(layout: DataLayout, type: Attribute, sizes: Sequence[Term] = ()) -> Descriptor:
    """That of a new object of `type`, given its dynamic `sizes`. It is row-major where the type
    leaves that open. Raises `Unsupported`."""
    strided, given = _required(layout, type), iter(sizes)
    if strided.sizes.count(None) != len(sizes):
        raise Unsupported("sizes that do not match the buffer's dynamic extents")
    shape = [as_address(next(given) if size is None else size) for size in strided.sizes]
    return strided.refine(Descriptor.row_major(shape, element_size_of(layout, type)))


def unknown_descriptor(layout: DataLayout, type: Attribute, name: Hashable) -> Descriptor:
    """That of any buffer of `type`, with a variable for whatever the type leaves dynamic.
    Raises `Unsupported`."""
    strided = _required(layout, type)
    rank, element_size = len(strided.sizes), element_size_of(layout, type)
    return strided.refine(Descriptor.of_variables(name, rank, element_size))
