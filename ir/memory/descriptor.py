"""A buffer's place in its underlying object, as terms, and the arithmetic of its addresses.

The fields are those of MLIR's memref descriptor. A pointer is a descriptor with no sizes.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..algebra import Term, all_of, any_of, compile_terms, constant, int_sort, select, variable

ADDRESS = int_sort(64)
"""The sort of every term of a descriptor, whatever the width of an index or a pointer."""
ZERO, ONE = constant(0, ADDRESS), constant(1, ADDRESS)


def as_address(number: Term | int) -> Term:
    """A signed number as a term of the sort `ADDRESS`."""
    if isinstance(number, int):
        return constant(number, ADDRESS)
    return number.resize(ADDRESS.width, signed=True)


class Descriptor(NamedTuple):
    base: Term
    """The bytes from the start of the underlying object to a pointer, or to a memref's aligned
    pointer."""
    offset: Term = ZERO
    """From `base` to the first element. Like the strides, it counts elements."""
    sizes: tuple[Term, ...] = ()
    strides: tuple[Term, ...] = ()
    element_size: int = 1

    @staticmethod
    def row_major(sizes: Sequence[Term], element_size: int = 1, base: Term = ZERO) -> Descriptor:
        strides = [ONE]
        for size in sizes[:0:-1]:
            strides.append(strides[-1] * size)
        return Descriptor(base, ZERO, tuple(sizes), (*strides[: len(sizes)],)[::-1], element_size)

    @staticmethod
    def of_terms(terms: Sequence[Term], element_size: int = 1) -> Descriptor:
        """The inverse of `terms`."""
        base, offset, *rest = terms
        rank = len(rest) // 2
        return Descriptor(base, offset, tuple(rest[:rank]), tuple(rest[rank:]), element_size)

    @staticmethod
    def of_variables(name: Hashable, rank: int, element_size: int = 1) -> Descriptor:
        terms = [variable((name, position), ADDRESS) for position in range(2 + 2 * rank)]
        return Descriptor.of_terms(terms, element_size)

    @property
    def terms(self) -> tuple[Term, ...]:
        """The base, the offset, the sizes and the strides, as compiled code takes them."""
        return (self.base, self.offset, *self.sizes, *self.strides)

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def elements(self) -> Term:
        """How many there are."""
        count = ONE
        for size in self.sizes:
            count *= size
        return count

    @property
    def is_empty(self) -> Term:
        return any_of(size.eq(0) for size in self.sizes)

    @property
    def is_contiguous(self) -> Term:
        """Whether the elements lie side by side in row-major order."""
        dense = zip(self.sizes, self.strides, self.row_major(self.sizes).strides, strict=True)
        return self.is_empty | all_of(size.eq(1) | x.eq(y) for size, x, y in dense)

    def position(self, indices: Sequence[Term]) -> Term:
        """The elements from `base` to the one at `indices`. Those left out count as zero."""
        position = self.offset
        for index, stride in zip(indices, self.strides, strict=False):
            position += index * stride
        return position

    def address(self, indices: Sequence[Term] = ()) -> Term:
        """The bytes from the start of the underlying object to the element at `indices`."""
        return self.base + self.position(indices) * self.element_size

    def contains(self, indices: Sequence[Term]) -> Term:
        """Whether `indices` are within the sizes. The object may yet be too small."""
        return all_of(map(Term.ult, indices, self.sizes))

    def part(self, indices: Sequence[Term]) -> Descriptor:
        """What is left once the first dimensions are fixed at `indices`."""
        sizes, strides = self.sizes[len(indices) :], self.strides[len(indices) :]
        return self._replace(offset=self.position(indices), sizes=sizes, strides=strides)

    def reshaped(self, sizes: Sequence[Term]) -> Descriptor:
        """Row-major at other sizes, from the same first element."""
        return self.row_major(sizes, self.element_size, self.base)._replace(offset=self.offset)

    @property
    def span(self) -> tuple[Term, Term]:
        """The first byte of its lowest element, and the byte after its highest."""
        low = high = self.offset
        for size, stride in zip(self.sizes, self.strides, strict=True):
            low += (size - 1) * stride.smin(0)
            high += (size - 1) * stride.smax(0)
        start, end = (self.base + x * self.element_size for x in (low, high + 1))
        first = self.address()
        return select(self.is_empty, first, start), select(self.is_empty, first, end)


@lru_cache(maxsize=256)
def locator(rank: int, element_size: int) -> Callable[..., tuple[int, ...]]:
    """`address` and `contains`, compiled: from the bits of `terms` and then of the indices."""
    buffer = Descriptor.of_variables("buffer", rank, element_size)
    indices = [variable(("index", dimension), ADDRESS) for dimension in range(rank)]
    outputs = [buffer.address(indices), buffer.contains(indices)]
    return compile_terms([*buffer.terms, *indices], outputs)
