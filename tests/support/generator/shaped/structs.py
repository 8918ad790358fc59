"""llvm struct values, pointers that memory holds, and the casts that partial lowering leaves."""

from dataclasses import dataclass

from ..builder import can_nest, names
from ..control import conditional
from ..kinds import I8, I32, I64, INDEX
from .builder import Composite, statement
from .pointers import (
    PTR,
    Pointer,
    address_of,
    alloca,
    declare_globals,
    exercise,
    gep,
    initialize,
    slot,
    transfer,
)

_POINTER = Pointer(8)


@dataclass(frozen=True)
class _Struct(Composite):
    members: tuple
    is_array: bool = False

    def __str__(self):
        if self.is_array:
            return f"!llvm.array<{len(self.members)} x {self.members[0]}>"
        return f"!llvm.struct<({names(self.members)})>"

    @property
    def is_reference(self):
        return any(isinstance(x, Composite) and x.is_reference for x in self.members)

    def make(self, b):
        x = b.recent(lambda type: type == self)
        if x and b.chance(0.7):
            return _insert(b, x, *_some_path(b, self))
        start = b.choose("undef", "poison", "zero")
        x = b.once(self, f"llvm.mlir.{start} : {self}", keep=False)
        for index, member in b.random.sample(list(enumerate(self.members)), len(self.members)):
            if start != "zero" or isinstance(member, Composite) or b.chance(0.6):
                x = _insert(b, x, [index], member, keep=False)
        b.scope.append(x)
        return x

    def look(self, b, x):
        for _ in range(2):
            path, member = _some_path(b, self)
            b.observe(b.define(member, f"llvm.extractvalue {x}{path} : {self}"))


def _some_path(b, type):
    path = []
    while isinstance(type, _Struct) and (not path or b.chance(0.8)):
        path.append(b.random.randrange(len(type.members)))
        type = type.members[path[-1]]
    return path, type


def _insert(b, x, path, member, **options):
    value = b.choose(b.pick, b.constant)(member)
    return b.define(x.type, f"llvm.insertvalue {value}, {x}{path} : {x.type}", **options)


def begin_program(program):
    declare_globals(program)
    random, element = program.random, program.element
    inner = random.choice((_Struct((element, element), True), _Struct((I8, element)), I64))
    members = [element, inner, random.choice((_POINTER, element))]
    random.shuffle(members)
    program.struct = _Struct(tuple(members))
    return [_POINTER, program.struct]


def begin_function(b, *, may_allocate):
    if not may_allocate or b.chance(0.1):
        address_of(b, "@state")
        return
    for _ in range(b.choose(1, 2)):
        b.scope.append(initialize(b, slot(b)))


@statement("pointers", 4)
def struct_value(b):
    type = b.program.struct
    x = type.make(b)
    if b.chance(0.3):
        x = b.define(type, f"llvm.select {b.condition()}, {x}, {b.pick(type)} : i1, {type}")
    b.observe(x)


@statement("pointers", 4, can_nest)
def struct_in_memory(b):
    """A struct, which may hold pointers, is stored whole, changed in part, copied and read."""
    type = b.choose(
        b.program.struct, _Struct((_POINTER, I32, _POINTER)), _Struct((_POINTER,) * 2, True)
    )
    holder = alloca(b, type)
    b.emit(f"llvm.store {b.pick(type)}, {holder} : {type}, {PTR}")

    def member():
        path, member = _some_path(b, type)
        return gep(b, holder, type, [0, *path], Pointer(0)), member

    def change():
        address, inner = member()
        b.emit(f"llvm.store {b.pick(inner)}, {address} : {inner}, {PTR}")
        return []

    b.choose(change, lambda: conditional(b, b.condition(), [], change, None), b.meanwhile)()
    if type.is_array and b.chance(0.6):
        original, holder = holder, alloca(b, type)
        transfer(b, "memcpy", holder, original, 16)
    address, inner = (holder, type) if b.chance(0.3) else member()
    x = b.once(inner, f"llvm.load {address} : {PTR} -> {inner}")
    if inner == _POINTER:
        exercise(b, x)
    b.observe(x)


def _cast(b, x, type):
    return b.define(type, f"builtin.unrealized_conversion_cast {x} : {x.type} to {type}")


@statement("pointers", 1.5)
def between_index_and_i64(b):
    x = _cast(b, b.choose(b.pick, b.constant)(INDEX), I64)
    y = b.define(I64, f"llvm.{b.choose('add', 'mul', 'xor')} {x}, {b.constant(I64)} : i64")
    b.observe(b.binary("addi", _cast(b, y, INDEX), 1))


@statement("pointers", 1)
def descriptor(b):
    """A memref is written through the pointer in its descriptor."""
    type = "memref<2xi32>"
    fields = "!llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>"
    buffer = b.once(type, f"memref.alloca() : {type}", keep=False)
    index = b.random.randrange(2)
    place = f"{buffer}[{b.number(index)}] : {type}"
    b.emit(f"memref.store {b.pick(I32)}, {place}")
    x = b.once(
        fields, f"builtin.unrealized_conversion_cast {buffer} : {type} to {fields}", keep=False
    )
    base = b.once(Pointer(0), f"llvm.extractvalue {x}[1] : {fields}", keep=False)
    address = gep(b, base, I32, [b.random.randrange(2)], Pointer(0))
    b.emit(f"llvm.store {b.constant(I32)}, {address} : i32, {PTR}")
    b.observe(b.once(I32, f"memref.load {place}"))
    b.observe(b.define(I64, f"llvm.extractvalue {x}{b.choose([2], [3, 0], [4, 0])} : {fields}"))
