"""The types that generated programs use, and the constants most likely to expose a fault."""

import struct
from typing import NamedTuple


class Scalar(NamedTuple):
    name: str
    width: int
    is_float: bool = False

    def __str__(self):
        return self.name

    @property
    def least(self):
        return -(1 << self.width - 1)

    @property
    def greatest(self):
        return (1 << self.width - 1) - 1

    def wrap(self, number):
        return (number - self.least) % (1 << self.width) + self.least


class Vector(NamedTuple):
    element: Scalar
    length: int

    def __str__(self):
        return f"vector<{self.length}x{self.element}>"


class Memref(NamedTuple):
    element: Scalar
    shape: tuple
    """None is a dynamic extent, which is never below `LEAST_DYNAMIC_EXTENT`."""

    def __str__(self):
        extents = "".join(f"{extent or '?'}x" for extent in self.shape)
        return f"memref<{extents}{self.element}>"


LEAST_DYNAMIC_EXTENT = 2


def integer(width):
    return Scalar(f"i{width}", width)


I1, I8, I16, I32, I64 = map(integer, (1, 8, 16, 32, 64))
INDEX = Scalar("index", 64)
F16, BF16 = Scalar("f16", 16, True), Scalar("bf16", 16, True)
F32, F64 = Scalar("f32", 32, True), Scalar("f64", 64, True)
MACHINE_INTEGERS = (I8, I16, I32, I64)

_FLOATS = (0.0, -0.0, 0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, 0.1, -7.25, 255.0, 1e-3, 2049.0, 6e4)
_SPECIAL_FLOATS = (float("inf"), float("-inf"), float("nan"))


def some_integer(random, type):
    """A signed number of the type, most often small or at a boundary."""
    power = 1 << random.randrange(type.width)
    choices = [
        random.choice((0, 1, -1)),
        random.randint(-4, 9),
        random.randint(0, 100),
        random.choice((type.least, type.greatest, type.least + 1, type.greatest - 1)),
        random.choice((power, power - 1, -power, power + 1)),
        random.getrandbits(type.width),
    ]
    return type.wrap(random.choice(choices))


def literal(type, number):
    if type == I1:
        return "true" if number & 1 else "false"
    if not type.is_float:
        return str(type.wrap(number))
    packed = struct.pack({F16: ">e", F64: ">d"}.get(type, ">f"), number)
    return f"0x{packed[: type.width // 8].hex().upper()}"


def some_literal(random, type):
    if isinstance(type, Vector):
        return dense_literal(random, type.element, type.length)
    if not type.is_float:
        return literal(type, some_integer(random, type))
    if random.random() < 0.1:
        # A subnormal, the greatest finite number, or any bits that are not a NaN's.
        finite = {F16: 0x7BFF, BF16: 0x7F7F, F32: 0x7F7FFFFF, F64: 0x7FEFFFFFFFFFFFFF}[type]
        return f"0x{random.choice((1, finite, random.randrange(finite))):0{type.width // 4}X}"
    return literal(type, random.choice(_SPECIAL_FLOATS if random.random() < 0.12 else _FLOATS))


def dense_literal(random, element, length):
    if random.random() < 0.3:
        return f"dense<{some_literal(random, element)}>"
    return f"dense<[{', '.join(some_literal(random, element) for _ in range(length))}]>"
