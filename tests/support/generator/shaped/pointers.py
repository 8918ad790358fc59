"""llvm pointers into bytes that are all written and hold no address.

Types are laid out as on the 64-bit little-endian hosts that run the programs.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ..builder import can_loop, names
from ..control import conditional, index_loop
from ..kinds import (
    F32,
    F64,
    I1,
    I8,
    I16,
    I32,
    I64,
    MACHINE_INTEGERS,
    Scalar,
    dense_literal,
    some_literal,
)
from .builder import Composite, statement

PTR = "!llvm.ptr"
_SCALARS = (I8, I16, I32, I32, I64, F32, F64)


class _Aggregate(NamedTuple):
    spelling: str
    members: tuple
    offsets: tuple
    size: int
    alignment: int

    def __str__(self):
        return self.spelling


def _size(type):
    return type.width // 8 if isinstance(type, Scalar) else type.size


def _alignment(type):
    return type.width // 8 if isinstance(type, Scalar) else type.alignment


def _array(element, count):
    offsets = tuple(index * _size(element) for index in range(count))
    spelling = f"!llvm.array<{count} x {element}>"
    return _Aggregate(
        spelling, (element,) * count, offsets, count * _size(element), _alignment(element)
    )


def _struct(members, is_packed):
    end, offsets = 0, []
    for member in members:
        offsets.append(end if is_packed else end + -end % _alignment(member))
        end = offsets[-1] + _size(member)
    alignment = 1 if is_packed else max(map(_alignment, members))
    spelling = f"!llvm.struct<{'packed ' * is_packed}({names(members)})>"
    return _Aggregate(spelling, tuple(members), tuple(offsets), end + -end % alignment, alignment)


def _some_type(random, depth):
    if not depth:
        return random.choice(_SCALARS)
    members = [_some_type(random, random.randrange(depth)) for _ in range(random.randint(2, 3))]
    if random.random() < 0.3:
        return _array(members[0], len(members))
    return _struct(members, random.random() < 0.25)


@dataclass(frozen=True)
class Pointer(Composite):
    size: int
    """At least this many bytes follow."""
    alignment: int = 1
    pointee: object = None
    """The type of the first of them, if they have one."""

    is_reference = True

    def __str__(self):
        return PTR

    def make(self, b):
        return _bytes_of(b, self.size)._replace(type=self)

    def look(self, b, x):
        b.observe(load(b, *_scalar_in(b, x)))


def declare_globals(program):
    random, element = program.random, program.element
    count = 16 // _size(element)
    program.array = type = _array(element, count)
    for name, qualifier in (("@state", ""), ("@unwritten", ""), ("@table", "constant ")):
        initial = f"{dense_literal(random, element, count)} : tensor<{count}x{element}>"
        program.lines.append(f"llvm.mlir.global internal {qualifier}{name}({initial}) : {type}")
    initial = f"{some_literal(random, element)} : {element}"
    program.lines.append(f"llvm.mlir.global internal @scalar({initial}) : {element}")


def address_of(b, name, **options):
    type = b.program.element if name == "@scalar" else b.program.array
    pointer = Pointer(_size(type), _alignment(type), type)
    return b.once(pointer, f"llvm.mlir.addressof {name} : {PTR}", **options)


def alloca(b, type, count=1):
    """Not in scope, since it is not yet written."""
    return b.once(
        Pointer(0), f"llvm.alloca {b.number(count, I32)} x {type} : (i32) -> {PTR}", keep=False
    )


def slot(b):
    """A written slot of at least 8 bytes, which is not yet in scope."""
    type = _some_type(b.random, b.choose(0, 1, 1, 2, 2))
    count = max(b.choose(1, 1, 1, 2, 3), -(-8 // _size(type)))
    return alloca(b, type, count)._replace(
        type=Pointer(count * _size(type), _alignment(type), type)
    )


def initialize(b, x):
    if x.type.size == 8 and b.chance(0.5):
        store(b, x, I64)
    elif x.type.size <= 16 and b.chance(0.3):
        transfer(b, "memcpy", x, address_of(b, "@table", keep=False), x.type.size)
    else:
        _memset(b, x, x.type.size)
    return x


def _memset(b, x, length):
    operands = f"{x}, {b.choose(b.constant, b.pick)(I8)}, {b.number(length, I64)}"
    b.emit(f'"llvm.intr.memset"({operands}) <{{isVolatile = false}}> : ({PTR}, i8, i64) -> ()')


def transfer(b, op, target, source, length):
    operands = f"{target}, {source}, {b.number(length, I64)}"
    b.emit(f'"llvm.intr.{op}"({operands}) <{{isVolatile = false}}> : ({PTR}, {PTR}, i64) -> ()')


def gep(b, x, type, indices, result):
    types = names([PTR, *(index.type for index in indices if not isinstance(index, int))])
    text = f"{b.choose('', 'inbounds ')}{x}[{names(indices)}] : ({types}) -> {PTR}, {type}"
    return b.define(result, f"llvm.getelementptr {text}", keep=False)


def _after(x, offset, pointee=None):
    alignment = min(x.type.alignment, offset & -offset or 8)
    return Pointer(x.type.size - offset, alignment, pointee)


def _advance(b, x, offset):
    """One of several spellings of the address `offset` bytes after `x`."""
    if offset == 0 and b.chance(0.7):
        return x
    result = _after(x, offset)
    if offset + 1 < x.type.size and b.chance(0.2):
        further = b.random.randrange(offset + 1, x.type.size)
        return gep(b, _advance(b, x, further), I8, [offset - further], result)
    unit = b.choose(*(type for type in MACHINE_INTEGERS if offset % _size(type) == 0))
    count = offset // _size(unit)
    index = b.number(count, b.choose(I32, I64)) if b.chance(0.3) else count
    if b.chance(0.2):
        return gep(b, x, _array(unit, x.type.size // _size(unit)), [0, index], result)
    return gep(b, x, unit, [index], result)


def _member(b, x):
    """The address and type of a scalar that the pointee's type declares."""
    type = x.type.pointee
    first = b.random.randrange(x.type.size // _size(type))
    indices, offset = [b.number(first, I64) if b.chance(0.2) else first], first * _size(type)
    while isinstance(type, _Aggregate):
        index = b.random.randrange(len(type.members))
        is_array = type.spelling.startswith("!llvm.array")
        indices.append(b.number(index, I32) if is_array and b.chance(0.3) else index)
        type, offset = type.members[index], offset + type.offsets[index]

    def address():
        if b.chance(0.4):
            return _advance(b, x, offset)
        return gep(b, x, x.type.pointee, indices, _after(x, offset))

    return address, type, offset


def _place_in(b, x):
    """A function that spells one address in `x`, the scalar type there, and its likely offset."""
    if x.type.pointee and b.chance(0.7):
        return _member(b, x)
    type = b.choose(*(type for type in _SCALARS if _size(type) <= x.type.size))
    size = _size(type)
    if b.is_hiding():
        index = b.bounded(I64, 0, x.type.size // size - 1)
        return lambda: gep(b, x, type, [index], Pointer(size, min(size, x.type.alignment))), type, 0
    offset = b.random.randrange(0, x.type.size - size + 1, b.choose(1, size, size))
    return lambda: _advance(b, x, offset), type, offset


def _scalar_in(b, x):
    address, type, _ = _place_in(b, x)
    return address(), type


def _near(b, x, offset, size):
    """The address of `size` bytes that overlap or adjoin those at `offset`."""
    start = offset + b.choose(0, 0, -size, 1 - size, -1, 1, 2, 4, 8)
    return _advance(b, x, max(0, min(start, x.type.size - size)))


def _bytes_of(b, size):
    x = b.some(Pointer, lambda type: type.size >= size)
    return _near(b, x, 0, size)


def _aligned(x, type):
    return "" if x.type.alignment >= _alignment(type) else " {alignment = 1 : i64}"


def load(b, x, type):
    return b.once(type, f"llvm.load {x}{_aligned(x, type)} : {PTR} -> {type}")


def store(b, x, type):
    value = b.choose(b.pick, b.constant)(type)
    b.emit(f"llvm.store {value}, {x}{_aligned(x, type)} : {type}, {PTR}")


def _disturb(b, x, offset):
    """Write or read near `offset` in `x`, or through another pointer."""
    if b.chance(0.3):
        x, offset = b.some(Pointer), 0
    type = b.choose(*(type for type in _SCALARS if _size(type) <= x.type.size))
    length = b.random.randint(1, min(x.type.size, 8))
    how = b.choose("store", "store", "store", "load", "memset", "memmove", "memcpy")
    if how == "store":
        store(b, _near(b, x, offset, _size(type)), type)
    elif how == "load":
        b.observe(load(b, _near(b, x, offset, _size(type)), type))
    elif how == "memset":
        _memset(b, _near(b, x, offset, length), b.choose(0, length, length, length))
    elif how == "memmove":
        transfer(b, how, _near(b, x, offset, length), _bytes_of(b, length), length)
    elif length := min(length, x.type.size // 2):
        ends = [x, _advance(b, x, b.random.randint(length, x.type.size - length))]
        transfer(b, how, *b.random.sample(ends, 2), length)


def exercise(b, x):
    """Access a scalar in `x`, do what may overwrite it, and read it by another spelling."""
    address, type, offset = _place_in(b, x)
    b.choose(load, store, store, store)(b, address(), type)
    for _ in range(b.choose(0, 1, 1, 2)):
        _disturb(b, x, offset)
    b.meanwhile()
    if b.chance(0.2):
        store(b, address(), type)
        _disturb(b, x, offset)
    narrower = [other for other in _SCALARS if other.width <= type.width]
    b.observe(load(b, address(), type if b.chance(0.7) else b.random.choice(narrower)))


@statement("pointers", 10)
def overlap(b):
    exercise(b, b.some(Pointer))


@statement("pointers", 3)
def local_slot(b):
    """A slot that no other statement sees, which may live twice."""
    x, is_marked = slot(b), b.chance(0.6)
    for _ in range(b.choose(1, 2) if is_marked else 1):
        if is_marked:
            b.emit(f"llvm.intr.lifetime.start {x} : {PTR}")
        exercise(b, initialize(b, x))
        if is_marked:
            b.emit(f"llvm.intr.lifetime.end {x} : {PTR}")


@statement("pointers", 4, can_loop)
def sparse_slot(b):
    """As a C local: only some members are written, and a branch or a loop then changes them."""
    x = slot(b)
    members = [_member(b, x)[:2] for _ in range(b.choose(2, 3))]
    for address, type in members:
        store(b, address(), type)

    def change(*_):
        (source, old), (target, new) = b.random.choices(members, k=2)
        load(b, source(), old)
        store(b, target(), new)
        return []

    if b.chance(0.5):
        conditional(b, b.condition(), [], change, b.choose(change, None))
    else:
        index_loop(b, b.below(3), [], change)
    for address, type in members:
        b.observe(load(b, address(), type))


@statement("pointers", 3)
def copy_out(b):
    """A copy keeps what its source held then."""
    source = b.some(Pointer)
    type, size = source.type.pointee or I8, source.type.size
    target = alloca(b, type, size // _size(type))._replace(
        type=Pointer(size, _alignment(type), type)
    )
    store(b, *_scalar_in(b, source))
    transfer(b, "memcpy", target, source, size)
    store(b, *_scalar_in(b, source))
    for _ in range(2):
        b.observe(target)


@statement("pointers", 2)
def either(b):
    x, y = b.picks([Pointer(8)] * 2)
    chosen = b.define(x.type, f"llvm.select {b.condition()}, {x}, {y} : i1, {PTR}")
    store(b, x, I32)
    store(b, chosen, b.choose(I8, I32, I64))
    b.observe(load(b, b.choose(x, y), I32))


@statement("pointers", 2)
def compare_pointers(b):
    """Only addresses in one object have an order. None is past its object's end."""
    base = b.some(Pointer)
    x, y = _near(b, base, 0, 1), _near(b, base, 0, 1)
    predicate = b.choose("eq", "ne", "ult", "uge")
    if predicate in ("eq", "ne") and b.chance(0.6):
        null = b.chance(0.2) and b.once(base.type, f"llvm.mlir.zero : {PTR}", keep=False)
        y = null or _bytes_of(b, 1)
    b.observe(b.define(I1, f'llvm.icmp "{predicate}" {x}, {y} : {PTR}'))


@statement("pointers", 3)
def use_global(b):
    name = b.choose("@state", "@scalar", "@unwritten", "@table")
    x = b.observe(address_of(b, name, keep=False))
    if name in ("@state", "@scalar") and b.chance(0.4):
        store(b, *_scalar_in(b, x))
