"""Float formats and arithmetic, against `struct` and exact fractions."""

import math
import operator
import random
import struct
from bisect import bisect_left
from fractions import Fraction
from functools import cache
from itertools import pairwise

import pytest

from kildall.ir.algebra import BF16, F16, F32, F64, Term, apply, constant, floats, int_sort
from support.ops import boundary_values

SORTS = pytest.mark.parametrize("sort", [F16, BF16, F32, F64], ids=str)
CODES = {F16: "<e", F32: "<f", F64: "<d"}


@cache
def unpack(bits, sort):
    if sort is BF16:
        return unpack(bits << 16, F32)
    return struct.unpack(CODES[sort], bits.to_bytes(sort.width // 8, "little"))[0]


def magnitude(bits, sort):
    """For rounding, infinity stands where the next float would be."""
    if bits < floats.infinity(sort):
        return Fraction(unpack(bits, sort))
    return 2 * magnitude(bits - 1, sort) - magnitude(bits - 2, sort)


def nearest(exact, sort):
    """The bits nearest to a fraction, by searching the ordered floats."""
    ordered = range(floats.infinity(sort))
    above = bisect_left(ordered, abs(exact), key=lambda bits: unpack(bits, sort))
    candidates = (max(above - 1, 0), above)
    bits = min(candidates, key=lambda x: (abs(magnitude(x, sort) - abs(exact)), x % 2))
    return bits | (sort.sign_bit if exact < 0 else 0)


def finite_samples(sort, count):
    generator = random.Random(sort.width)
    values = [*boundary_values(sort), *(generator.getrandbits(sort.width) for _ in range(count))]
    return [bits for bits in values if math.isfinite(unpack(bits, sort))]


@SORTS
def test_decoding_and_back(sort):
    for bits in range(0, 1 << 16, 3) if sort.width == 16 else finite_samples(sort, 2000):
        number, expected = floats.decode(bits, sort), unpack(bits, sort)
        assert repr(number) == repr(expected)
        assert floats.encode(number, sort) == (
            floats.quiet_nan(sort) if math.isnan(number) else bits
        )


@pytest.mark.parametrize("sort", [F16, BF16, F32], ids=str)
def test_narrowing_rounds_ties_to_even(sort):
    for bits in finite_samples(sort, 150):
        low = bits & ~sort.sign_bit
        tie = float((magnitude(low, sort) + magnitude(low + 1, sort)) / 2)
        for number in (math.nextafter(tie, 0), tie, math.nextafter(tie, math.inf)):
            wide = constant(floats.encode(-number, F64), F64)
            assert apply("fconvert", sort, wide).bits == nearest(Fraction(-number), sort)


@SORTS
def test_integers_are_rounded_once(sort):
    tie = 2**100 + 2 ** (100 - sort.precision)
    for number in (0, 1, -3, 65519, 65520, 2**63 - 1, tie - 1, tie, tie + 1, -tie - 1):
        assert apply("sitofp", sort, constant(number, int_sort(128))).bits == nearest(number, sort)


@SORTS
def test_arithmetic_is_correctly_rounded(sort):
    values = finite_samples(sort, 150)
    neighbours = [(x, x ^ sort.mask >> sort.width // 2) for x in values]
    for x, y in [*pairwise(values), *neighbours]:
        if not math.isfinite(unpack(y, sort)) or not unpack(y, sort):
            continue
        for symbolic, exact in [
            *((each, each) for each in (operator.add, operator.sub, operator.mul)),
            (Term.fdiv, operator.truediv),
            (Term.frem, lambda a, b: a - math.trunc(a / b) * b),
        ]:
            if result := exact(Fraction(unpack(x, sort)), Fraction(unpack(y, sort))):
                assert symbolic(constant(x, sort), constant(y, sort)).bits == nearest(result, sort)


@SORTS
def test_square_root_is_correctly_rounded(sort):
    for bits in finite_samples(sort, 100):
        if unpack(bits, sort) > 0:
            scaled = Fraction(unpack(bits, sort)) * 4**700
            root = Fraction(math.isqrt(int(scaled)), 2**700)
            assert constant(bits, sort).fsqrt().bits == nearest(root, sort)


@SORTS
def test_special_values(sort):
    zero, one, infinity, nan = map(constant(0, sort).like, (0.0, 1.0, math.inf, math.nan))
    assert [one - one, -zero + -zero, -one * zero, (-zero).fsqrt()] == [zero, -zero, -zero, -zero]
    assert [one.fdiv(-zero), (-one).frem(one), one.frem(infinity)] == [-infinity, -zero, one]
    invalid = [
        infinity - infinity,
        zero * infinity,
        zero.fdiv(zero),
        one.frem(zero),
        (-one).fsqrt(),
    ]
    assert set(invalid) == {nan}
    assert [(-one * 0.5).fceil(), (one * 2.5).fnearest()] == [-zero, one + one]
    assert [zero.feq(-zero).bits, nan.feq(nan).bits, nan.flt(one).bits] == [1, 0, 0]
