"""How the integers of a vector or a tensor run along one dimension, after Triton's AxisInfo."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from math import gcd, prod
from typing import Any, NamedTuple, TypeAlias

from xdsl.dialects.builtin import IntegerAttr

from ...dataflow.fixpoint.lattice import TOP, Lattice
from .constants import Constant

Shape: TypeAlias = tuple[Any, ...]
_MOST_DIVISIBLE = 1 << 32


class Axis(NamedTuple):
    """A line along the dimension is cut into equal runs. Numbers are modulo 2 ** width, so a run
    may wrap, and only powers of two are divisors."""

    contiguity: int = 1
    """The length of the runs that count up by one."""
    constancy: int = 1
    """The length of the runs that repeat one number."""
    divisibility: int = 1
    """It divides the first number of each run that counts up."""
    number: int | None = None
    """The bits of every element, if those are known."""

    @staticmethod
    def of_multiples(divisor: IntegerAttr | int | None, shape: Shape) -> tuple[Axis, ...]:
        """For a value all of whose elements are multiples of `divisor`, if that is a number."""
        number = divisor.value.data if isinstance(divisor, IntegerAttr) else divisor
        axis = _multiple(number) if isinstance(number, int) else Axis()
        return TOP if shape is TOP else (axis,) * (len(shape) or 1)

    @staticmethod
    def of_constant(fact: Any, shape: Shape) -> tuple[Axis, ...]:
        """From what the analysis `constant` says of a value."""
        layout = fact.layout if isinstance(fact, Constant) else None
        data = fact.value if layout and not (layout.sort.is_float or layout.members) else None
        numbers: Any = data if isinstance(data, tuple) else (data,)
        if shape is TOP or {*map(type, numbers)} != {int}:
            return TOP
        extents = _static(shape)
        if len(numbers) == 1:
            return tuple(_multiple(numbers[0], n)._replace(number=numbers[0]) for n in extents)
        return tuple(_along(numbers, n, prod(extents[at + 1 :])) for at, n in enumerate(extents))

    @staticmethod
    def broadcast(axes: tuple[Axis, ...], source: Shape, target: Shape) -> tuple[Axis, ...]:
        """Dimensions are added in front, and those of extent one are stretched."""
        kept = [None] * (len(target or (1,)) - len(source)) + [*zip(axes, source, strict=False)]
        return tuple(
            old[0] if old and old[1] != 1 else _anywhere(axes)._replace(constancy=n)
            for old, n in zip(kept, _static(target), strict=True)
        )

    @staticmethod
    def reshaped(axes: tuple[Axis, ...], source: Shape, target: Shape) -> tuple[Axis, ...]:
        """Runs are kept only if no more than dimensions of extent one come or go."""
        is_alike = [n for n in source if n != 1] == [n for n in target if n != 1]
        kept = (axis for axis, n in zip(axes, source, strict=False) if n != 1)
        is_sure = is_alike and source.count(TOP) < 2
        return tuple(next(kept) if is_sure and n != 1 else _anywhere(axes) for n in target or (1,))

    def every(self, step: int) -> int:
        """A divisor of the elements at the multiples of `step`."""
        if step % self.contiguity == 0:
            return self.divisibility
        return gcd(self.divisibility, self.contiguity, step)

    def plus(self, other: Axis) -> Axis:
        run = max(gcd(self.contiguity, other.constancy), gcd(self.constancy, other.contiguity))
        divisor = gcd(self.every(run), other.every(run))
        return Axis(run, gcd(self.constancy, other.constancy), divisor)

    def times(self, other: Axis) -> Axis:
        return _multiple(self.every(1) * other.every(1), gcd(self.constancy, other.constancy))

    def shifted(self, amount: Axis) -> Axis:
        """To the left."""
        return self.times(_multiple(1 << min(amount.number or 0, 32), amount.constancy))


def _multiple(number: int, constancy: int = 1) -> Axis:
    return Axis(1, constancy, gcd(number, _MOST_DIVISIBLE))


def _anywhere(axes: Sequence[Axis]) -> Axis:
    """What holds of each element by itself."""
    return Axis(1, 1, max(axis.every(1) for axis in axes), axes[0].number)


def _static(shape: Shape) -> list[int]:
    """The longest runs that surely divide its extents."""
    return [1 if n is TOP else n or 1 for n in shape or (1,)]


def _along(numbers: Sequence[int], extent: int, stride: int) -> Axis:
    contiguity = constancy = extent
    for at, number in enumerate(numbers):
        if index := at // stride % extent:
            step = number - numbers[at - stride]
            contiguity = contiguity if step == 1 else gcd(contiguity, index)
            constancy = constancy if step == 0 else gcd(constancy, index)
    firsts = (x for at, x in enumerate(numbers) if at // stride % contiguity == 0)
    return Axis(contiguity, constancy, gcd(_MOST_DIVISIBLE, *firsts))


class Axes(Lattice[Axis]):
    top = Axis()

    def join(self, a: Axis, b: Axis) -> Axis:
        run = gcd(a.contiguity, b.contiguity)
        number = a.number if a.number == b.number else None
        return Axis(run, gcd(a.constancy, b.constancy), gcd(a.every(run), b.every(run)), number)

    def samples(self) -> Iterable[Axis]:
        runs = [(1, 1), (2, 1), (6, 1), (8, 1), (1, 3), (1, 8)]
        return [Axis(*run, divisor) for run, divisor in product(runs, (1, 4, 16))]

    def show(self, fact: Axis) -> str:
        known = [f"{name} {n}" for name, n in zip(fact._fields, fact[:3], strict=False) if n > 1]
        return " ".join(known) or "?"
