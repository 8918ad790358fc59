"""The tensor dialect. Every element of a tensor in scope is defined, and an extent may be 0."""

from dataclasses import dataclass
from math import prod

from ..builder import declared, names
from ..kinds import INDEX, Scalar, some_literal
from .builder import Composite, extents, listed, statement
from .views import View, allocate, fill, static, store


@dataclass(frozen=True)
class Tensor(Composite):
    element: Scalar
    shape: tuple
    sizes: tuple
    """The extents that the type says, with None for ?."""

    def __str__(self):
        return f"tensor<{extents(self.sizes)}{self.element}>"

    def make(self, b):
        return cast(b, tensor_of(b, self.shape), self)

    def look(self, b, x):
        if 0 in self.shape or (self.shape and b.chance(0.3)):
            _look_at_all(b, x, len(self.shape))
        else:
            for _ in range(min(2, prod(self.shape))):
                b.observe(_extract(b, x, b.position(self.shape)))


@dataclass(frozen=True)
class _Ragged(Composite):
    """A tensor of one dimension, whose extent differs from value to value."""

    element: Scalar

    def __str__(self):
        return f"tensor<?x{self.element}>"

    def make(self, b):
        return cast(b, tensor_of(b, (b.random.randint(0, 3),)), self)

    def look(self, b, x):
        _look_at_all(b, x, 1)


def begin_program(program):
    shape = program.random.choice(((2,), (3,), (4,), (2, 2), (2, 3)))
    carried = Tensor(program.element, shape, program.random.choice((shape, (None, *shape[1:]))))
    return [carried, carried, program.random.choice((carried, _Ragged(program.element)))]


def begin_function(b, *, may_allocate):
    pass


def _extract(b, x, place):
    return b.define(x.type.element, f"tensor.extract {x}{place} : {x.type}")


def _look_at_all(b, x, rank):
    sizes = [
        b.define(INDEX, f"tensor.dim {x}, {b.constant(INDEX, i)} : {x.type}") for i in range(rank)
    ]
    b.observe(b.random.choice(sizes))
    b.observe(b.digest(sizes, lambda place: _extract(b, x, place)))


def cast(b, x, type):
    return x if x.type == type else b.define(type, f"tensor.cast {x} : {x.type} to {type}")


def exactly(b, shape):
    return Tensor(b.program.element, shape, shape)


def some_extent(b):
    return 0 if b.chance(0.06) else b.choose(1, 2, 2, 3, 3)


def _some_type(b, shape):
    """A type of that shape, and its dynamic extents."""
    sizes = [b.mixed(size) if size else b.number(0) for size in shape]
    dynamic = names(size for size in sizes if static(size) is None)
    return Tensor(b.program.element, shape, tuple(map(static, sizes))), dynamic


def empty(b, shape):
    type, dynamic = _some_type(b, shape)
    return b.once(type, f"tensor.empty({dynamic}) : {type}", keep=False)


def dense(b, element, shape):
    def nested(shape):
        if not shape:
            return some_literal(b.random, element)
        return listed(nested(shape[1:]) for _ in range(shape[0]))

    return f"dense<{nested(() if b.chance(0.3) else shape)}>"


def _yielding(b, type, text, suffix=""):
    """An op whose region gives an element from its position."""
    (result,) = b.define_many([type], f"{text} {{")
    indices = [b.fresh(INDEX) for _ in type.shape]
    with b.region(f"}} : {suffix}{type}", indices):
        b.emit(f"^bb0({declared(indices)}):")
        inputs = [] if type.element.is_float or b.chance(0.3) else indices
        b.emit(f"tensor.yield {b.formula(type.element, inputs)} : {type.element}")
    b.scope.append(result)
    return result


def new_tensor(b, shape):
    element = b.program.element
    how = b.choose("splat", "fill", "generate", *("dense", "dense", "elements") * (0 not in shape))
    if how == "dense":
        type = exactly(b, shape)
        return b.define(type, f"arith.constant {dense(b, element, shape)} : {type}")
    if how == "elements" and prod(shape) <= 6:
        elements = b.picks([element] * prod(shape))
        return b.define(
            exactly(b, shape), f"tensor.from_elements {names(elements)} : {exactly(b, shape)}"
        )
    value = b.choose(b.pick, b.constant)(element)
    if how == "fill":
        x = empty(b, shape)
        return b.define(
            x.type, f"linalg.fill ins({value} : {element}) outs({x} : {x.type}) -> {x.type}"
        )
    type, dynamic = _some_type(b, shape)
    if how == "generate" and shape:
        return _yielding(b, type, f"tensor.generate {dynamic}")
    return b.define(type, f"tensor.splat {value}{f'[{dynamic}]' * bool(dynamic)} : {type}")


def tensor_of(b, shape):
    found = b.some(Tensor, lambda type: type.shape == shape)
    return found if found and b.chance(0.7) else new_tensor(b, shape)


def some_tensor(b, wanted=lambda shape: True):
    """One of rank 1 or 2, and small."""
    found = b.some(
        Tensor, lambda x: len(x.shape) in (1, 2) and max(x.shape) <= 6 and wanted(x.shape)
    )
    if found and b.chance(0.8):
        return found
    while not wanted(shape := tuple(some_extent(b) for _ in range(b.choose(1, 2)))):
        pass
    return new_tensor(b, shape)


def _slice(b, x):
    """The text of a window in `x`, and the type of what it holds, perhaps of a lower rank."""
    shape = [
        b.choose(size, b.random.randint(1, size), 1) if b.chance(0.93) else 0
        for size in x.type.shape
    ]
    offsets, sizes, steps = b.window(x.type.shape, shape)
    text, spelt = f"{listed(offsets)} {listed(sizes)} {listed(steps)}", list(map(static, sizes))
    if len(shape) == 2 and spelt.count(1) == 1 and b.chance(0.6):
        del shape[spelt.index(1)]
        spelt.remove(1)
    return text, Tensor(x.type.element, tuple(shape), tuple(spelt))


@statement("tensors", 3)
def extract_slice(b):
    x = some_tensor(b, all)
    window, type = _slice(b, x)
    b.observe(b.define(type, f"tensor.extract_slice {x}{window} : {x.type} to {type}"))


@statement("tensors", 3)
def insert_slice(b):
    x = some_tensor(b, all)
    window, type = _slice(b, x)
    text = f"tensor.insert_slice {b.pick(type)} into {x}{window} : {type} into {x.type}"
    b.observe(b.define(x.type, text))


@statement("tensors", 3)
def insert(b):
    x = old = some_tensor(b, all)
    for _ in range(b.choose(1, 2)):
        value, place = b.pick(x.type.element), b.position(x.type.shape)
        x = b.define(x.type, f"tensor.insert {value} into {x}{place} : {x.type}")
    b.observe(x)
    if b.chance(0.3):
        b.observe(old)


@statement("tensors", 3)
def pad(b):
    x = some_tensor(b)
    margins = [(b.choose(0, 1, 2), b.choose(0, 0, 1)) for _ in x.type.shape]
    spelt = [tuple(map(b.mixed, pair)) for pair in margins]
    shape = tuple(size + sum(pair) for size, pair in zip(x.type.shape, margins, strict=True))
    parts = [(size, *map(static, pair)) for size, pair in zip(x.type.sizes, spelt, strict=True)]
    type = Tensor(
        x.type.element, shape, tuple(None if None in part else sum(part) for part in parts)
    )
    low, high = map(listed, zip(*spelt, strict=True))
    b.observe(_yielding(b, type, f"tensor.pad {x} low{low} high{high}", f"{x.type} to "))


@statement("tensors", 2)
def concat(b):
    x = some_tensor(b)
    axis, shape = b.random.randrange(len(x.type.shape)), list(x.type.shape)
    shape[axis] = some_extent(b)
    parts = b.random.sample((x, tensor_of(b, tuple(shape))), 2)
    shape[axis] += x.type.shape[axis]
    sizes = [size or None for size in shape]
    if any(part.type.sizes[axis] is None for part in parts):
        sizes[axis] = None
    type = Tensor(x.type.element, tuple(shape), tuple(sizes))
    text = f"tensor.concat dim({axis}) {names(parts)} : ({names(x.type for x in parts)}) -> {type}"
    b.observe(b.define(type, text))


@statement("tensors", 3)
def reshape(b):
    x = some_tensor(b, all)
    old, count = x.type, prod(x.type.shape)
    if len(old.shape) == 2:
        type = Tensor(old.element, (count,), (None if None in old.sizes else count,))
        x = b.define(type, f"tensor.collapse_shape {x} [[0, 1]] : {old} into {type}")
    if len(old.shape) == 1 or b.chance(0.5):
        columns = b.choose(*(size for size in range(1, 7) if count % size == 0))
        shape = count // columns, columns
        sizes = shape if x.type.sizes[0] else (b.number(shape[0]), columns)
        type = Tensor(old.element, shape, tuple(map(static, sizes)))
        text = f"{x} [[0, 1]] output_shape {listed(sizes)} : {x.type} into {type}"
        x = b.define(type, f"tensor.expand_shape {text}")
    b.observe(x)


@statement("tensors", 2)
def elementwise(b):
    x = some_tensor(b)
    op = (
        b.choose("addf", "mulf")
        if x.type.element.is_float
        else b.choose("addi", "subi", "muli", "andi")
    )
    b.observe(b.binary(op, x, b.pick(x.type)))


@statement("tensors", 1.5)
def from_buffer(b):
    """Nothing writes the buffer afterwards, as `restrict` demands, and it outlives the call."""
    shape = b.choose((2, 2), (3, 1), (2, 3))
    buffer = fill(b, allocate(b, b.program.element, shape, ["alloc"]))
    store(b, buffer)
    type = Tensor(buffer.type.element, buffer.type.shape, buffer.type.sizes)
    b.observe(b.once(type, f"bufferization.to_tensor {buffer} restrict : {buffer.type} to {type}"))


@statement("tensors", 1.5)
def to_buffer(b):
    x = some_tensor(b, all)
    type = View(x.type.element, x.type.shape, x.type.sizes, (None,) * len(x.type.shape), None)
    b.observe(
        b.once(type, f"bufferization.to_buffer {x} read_only : {x.type} to {type}", keep=False)
    )
