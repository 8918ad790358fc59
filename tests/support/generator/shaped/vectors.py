"""Vectors of one or two dimensions: rearranged, masked, reduced, and moved to and from views."""

from dataclasses import dataclass
from math import prod

from ..builder import names
from ..kinds import I1, I32, INDEX, Scalar
from .builder import Composite, extents, has_integers, listed, statement
from .tensors import dense
from .views import around, row_of, some_view, store, view_of

_KINDS = ("add", "add", "mul", "xor", "and", "or", "minsi", "maxsi", "minui", "maxui")


@dataclass(frozen=True)
class _Lanes(Composite):
    element: Scalar
    shape: tuple

    def __str__(self):
        return f"vector<{extents(self.shape)}{self.element}>"

    def make(self, b):
        element, x = self.element, b.recent(lambda type: type == self)
        if x and b.chance(0.5):
            value = b.choose(b.pick, b.constant)(element)
            return b.define(
                self, f"vector.insert {value}, {x}{_lane(b, self)} : {element} into {self}"
            )
        if b.chance(0.5):
            return b.define(self, f"arith.constant {dense(b, element, self.shape)} : {self}")
        if b.chance(0.5) and prod(self.shape) <= 4:
            return b.define(
                self,
                f"vector.from_elements {names(b.picks([element] * prod(self.shape)))} : {self}",
            )
        x = b.pick(
            b.choose(element, _Lanes(element, self.shape[-1:])) if self.shape[1:] else element
        )
        return b.define(self, f"vector.broadcast {x} : {x.type} to {self}")

    def look(self, b, x):
        for _ in range(2):
            b.observe(
                b.define(
                    self.element, f"vector.extract {x}{_lane(b, self)} : {self.element} from {self}"
                )
            )


def _lane(b, type):
    """Only the last index lowers if it is dynamic."""
    *outer, last = type.shape
    return listed(
        [
            *map(b.random.randrange, outer),
            b.below(last) if b.chance(0.2) else b.random.randrange(last),
        ]
    )


def begin_program(program):
    return [_Lanes(program.element, program.random.choice(((2,), (3,), (4,), (2, 2), (2, 3))))] * 2


def begin_function(b, *, may_allocate):
    pass


def _type(b, *shape):
    return _Lanes(b.program.element, shape)


def _some_vector(b, rank):
    found = b.some(_Lanes, lambda type: len(type.shape) == rank)
    return (
        found
        if found and b.chance(0.7)
        else b.pick(_type(b, *(b.choose(2, 3) for _ in range(rank))))
    )


def _mask(b, *shape):
    type = _Lanes(I1, shape)
    if b.chance(0.3):
        return b.once(
            type,
            f"vector.constant_mask {[b.random.randint(1, x) for x in shape]} : {type}",
            keep=False,
        )
    if b.chance(0.3):
        return b.once(type, f"arith.constant {dense(b, I1, shape)} : {type}", keep=False)
    return b.once(
        type, f"vector.create_mask {names(b.below(x + 2) for x in shape)} : {type}", keep=False
    )


@statement("vectors", 3)
def shuffle(b):
    x, y = _some_vector(b, 1), _some_vector(b, 1)
    lanes = b.random.choices(range(x.type.shape[0] + y.type.shape[0]), k=b.choose(2, 3, 4))
    b.observe(
        b.define(_type(b, len(lanes)), f"vector.shuffle {x}, {y} {lanes} : {x.type}, {y.type}")
    )


@statement("vectors", 4)
def rearrange(b):
    x = _some_vector(b, 2)
    rows, columns = x.type.shape
    turned, row, at = _type(b, columns, rows), _type(b, columns), b.random.randrange(rows)
    cast = b.choose(turned, _type(b, rows * columns))
    type, text = b.choose(
        (turned, f"transpose {x}, [1, 0] : {x.type} to"),
        (cast, f"shape_cast {x} : {x.type} to"),
    )
    b.observe(b.define(type, f"vector.{text} {type}"))
    if b.chance(0.4):
        b.observe(b.define(row, f"vector.extract {x}[{at}] : {row} from {x.type}"))


@statement("vectors", 3)
def strided_slice(b):
    x = _some_vector(b, b.choose(1, 2))
    sizes = [b.random.randint(1, size) for size in x.type.shape]
    offsets = [
        b.random.randint(0, whole - size) for whole, size in zip(x.type.shape, sizes, strict=True)
    ]
    part, place = _type(b, *sizes), f"offsets = {offsets}, strides = {[1] * len(sizes)}"
    if b.chance(0.5):
        text = f"vector.extract_strided_slice {x} {{{place}, sizes = {sizes}}} : {x.type} to {part}"
        b.observe(b.define(part, text))
    else:
        text = f"vector.insert_strided_slice {b.pick(part)}, {x} {{{place}}} : {part} into {x.type}"
        b.observe(b.define(x.type, text))


@statement("vectors", 3)
def masked_arithmetic(b):
    x = _some_vector(b, b.choose(1, 2))
    y = b.binary(b.choose("addi", "muli", "andi") if has_integers(b) else "mulf", x, b.pick(x.type))
    mask = _mask(b, *x.type.shape)
    b.observe(b.define(x.type, f"arith.select {mask}, {x}, {y} : {mask.type}, {x.type}"))


@statement("vectors", 3, has_integers)
def reduction(b):
    x, element = _some_vector(b, 1), b.program.element
    operands = names([x, *b.picks([element] * b.choose(0, 1))])
    text = f"vector.reduction <{b.choose(*_KINDS)}>, {operands} : {x.type} into {element}"
    if b.chance(0.3):
        mask = b.once(
            _Lanes(I1, x.type.shape),
            f"vector.create_mask {b.bounded(INDEX, 1, 4)} : {_Lanes(I1, x.type.shape)}",
            keep=False,
        )
        text = f"vector.mask {mask} {{ {text} }} : {mask.type} -> {element}"
    b.observe(b.define(element, text))


@statement("vectors", 3, has_integers)
def contraction(b):
    sizes = {axis: b.choose(2, 3) for axis in "ijk"}
    *maps, space = b.choose(
        ("ik", "kj", "ij", "ijk"),
        ("ik", "jk", "ij", "ijk"),
        ("ik", "k", "i", "ik"),
        ("k", "k", "", "k"),
    )
    x, y, start = (
        b.pick(_type(b, *map(sizes.get, axes)) if axes else b.program.element) for axes in maps
    )
    maps = listed(f"affine_map<({names(space)}) -> ({names(axes)})>" for axes in maps)
    kinds = listed('"reduction"' if axis == "k" else '"parallel"' for axis in space)
    text = f"{{indexing_maps = {maps}, iterator_types = {kinds}}} {x}, {y}, {start}"
    b.observe(
        b.define(start.type, f"vector.contract {text} : {x.type}, {y.type} into {start.type}")
    )


@statement("views", 4)
def vector_access(b):
    x, type = row_of(b, 4), _type(b, b.choose(2, 3))
    place, value = f"{x}[{b.below(5 - type.shape[0])}]", b.pick(type)
    mask = _mask(b, *type.shape)
    masked = f"{place}, {mask}, {value} : {x.type}, {mask.type}, {type}"
    if b.chance(0.5):
        text = b.choose(f"store {value}, {place} : {x.type}, {type}", f"maskedstore {masked}")
        around(b, b.choose(x, some_view(b)), lambda: b.emit(f"vector.{text}"))
        return
    lanes = _Lanes(I32, type.shape)
    offsets = b.random.choices(range(type.shape[0]), k=type.shape[0])
    offsets = b.once(lanes, f"arith.constant dense<{offsets}> : {lanes}", keep=False)
    types = names([x.type, lanes, mask.type, type])
    gather = f"gather {place}[{offsets}], {mask}, {value} : {types} into {type}"
    text = b.choose(f"load {place} : {x.type}, {type}", f"maskedload {masked} into {type}", gather)
    for _ in range(b.choose(1, 2)):
        store(b, x)
        b.observe(b.once(type, f"vector.{text}"))


@statement("views", 4)
def vector_transfer(b):
    """A transfer may run off the end of its view, where it reads padding and writes nothing."""
    x = view_of(b, b.choose((3,), (4,), (2, 3), (3, 2)))
    shape = x.type.shape
    type = _type(b, *(b.choose(2, 3) for _ in range(b.random.randint(1, len(shape)))))
    dimensions = [f"d{axis}" for axis in range(len(shape))]
    axes = names(b.random.sample(dimensions, len(type.shape)))
    order = f"{{permutation_map = affine_map<({names(dimensions)}) -> ({axes})>}}"
    place = f"{x}{b.position(shape)}"
    if b.chance(0.5):
        text = f"vector.transfer_write {b.pick(type)}, {place} {order} : {type}, {x.type}"
        around(b, b.choose(x, some_view(b)), lambda: b.emit(text))
    else:
        text = f"vector.transfer_read {place}, {b.pick(type.element)} {order} : {x.type}, {type}"
        for _ in range(b.choose(1, 2)):
            store(b, x)
            b.observe(b.once(type, text))
