"""Views of memrefs. Every underlying buffer has `_CELLS` elements, all of them written."""

from dataclasses import dataclass, replace
from math import prod

from ..builder import names
from ..control import index_loop
from ..kinds import I8, INDEX, MACHINE_INTEGERS, Scalar, dense_literal
from .builder import Composite, extents, listed, statement

_CELLS = 12
_WHOLE_SHAPES = ((12,), (12,), (3, 4), (4, 3), (2, 6))
_SHAPES = ((1,), (2,), (3,), (4,), (2, 2), (2, 3), (3, 2))


def static(entry):
    return entry if isinstance(entry, int) else None


def _times(x, y):
    return 0 if 0 in (x, y) else None if None in (x, y) else x * y


def _row_major(sizes):
    return tuple(
        None if None in sizes[i + 1 :] else prod(sizes[i + 1 :]) for i in range(len(sizes))
    )


@dataclass(frozen=True)
class View(Composite):
    """`shape` is what the extents are. The other fields are what the type says, with None for ?."""

    element: Scalar
    shape: tuple
    sizes: tuple
    strides: tuple | None = None
    """None is the identity layout."""
    offset: int | None = 0

    is_reference = True

    def __str__(self):
        layout = ""
        if self.strides is not None:
            layout = f", strided<{list(self.strides)}, offset: {self.offset}>".replace("None", "?")
        return f"memref<{extents(self.sizes)}{self.element}{layout}>"

    @property
    def steps(self):
        return self.strides or _row_major(self.sizes)

    def make(self, b):
        return cast(b, view_of(b, self.shape, self.element), self)

    def look(self, b, x):
        if self.shape and b.chance(0.25):
            sizes = [_extent(b, x, axis) for axis in range(len(self.shape))]
            b.observe(b.digest(sizes, lambda place: load(b, x, place)))
        else:
            b.observe(load(b, x))


@dataclass(frozen=True)
class _Ragged(Composite):
    """A view of one dimension, whose extent differs from value to value."""

    element: Scalar

    is_reference = True

    def __str__(self):
        return f"memref<?x{self.element}, strided<[?], offset: ?>>"

    def make(self, b):
        return cast(b, view_of(b, (b.random.randint(1, 4),), self.element), self)

    def look(self, b, x):
        size = b.observe(_extent(b, x, 0))
        store(b, x, listed([b.binary("subi", size, 1)]))
        b.observe(b.digest([size], lambda place: load(b, x, place)))


def begin_program(program):
    random, element = program.random, program.element
    for name, qualifier in (("@cells", ""), ("@table", "constant ")):
        initial = dense_literal(random, element, _CELLS)
        program.lines.append(
            f'memref.global "private" {qualifier}{name} : {_whole(element)} = {initial}'
        )
    shape = random.choice(_SHAPES)
    unknown = (None,) * len(shape)
    carried = View(element, shape, random.choice((shape, unknown)), unknown, None)
    return [carried, carried, random.choice((carried, _Ragged(element)))]


def begin_function(b, *, may_allocate):
    element = b.program.element
    if not may_allocate or b.chance(0.15):
        _global(b, "@cells")
    elif b.chance(0.3):
        _view_bytes(b)
    else:
        for _ in range(b.choose(1, 1, 2)):
            b.scope.append(fill(b, allocate(b, element, b.random.choice(_WHOLE_SHAPES))))


def _whole(element):
    return View(element, (_CELLS,), (_CELLS,))


def _global(b, name, **options):
    type = _whole(b.program.element)
    return b.define(type, f"memref.get_global {name} : {type}", **options)


def allocate(b, element, shape, ops=("alloca", "alloc")):
    """A buffer that is not yet written, and so not in scope."""
    sizes = [b.mixed(size) if b.chance(0.5) else size for size in shape]
    type = View(element, shape, tuple(map(static, sizes)))
    operands = names(size for size in sizes if static(size) is None)
    text = f"memref.{b.choose(*ops)}({operands}) {{alignment = 8}} : {type}"
    return b.once(type, text, keep=False)


def fill(b, x):
    element, shape = x.type.element, x.type.shape
    if shape == (_CELLS,) and element == b.program.element and b.chance(0.5):
        copy(b, _global(b, "@table", keep=False, repeatable=False), x)
    elif b.program.has_linalg and b.chance(0.8):
        b.emit(f"linalg.fill ins({b.pick(element)} : {element}) outs({x} : {x.type})")
    else:
        _fill_by_loops(b, x, [])
    return x


def _fill_by_loops(b, x, counters):
    element, left = x.type.element, x.type.shape[len(counters) :]
    if left:
        index_loop(b, b.number(left[0]), [], lambda i, _: _fill_by_loops(b, x, [*counters, i]))
    else:
        store(b, x, listed(counters), b.formula(element, [] if element.is_float else counters))
    return []


def _view_bytes(b):
    """Views of one buffer of bytes at several types, a few elements apart."""
    elements = (b.program.element, b.program.element, b.random.choice(MACHINE_INTEGERS))
    length = (_CELLS + 2) * max(x.width for x in elements) // 8
    buffer = fill(b, allocate(b, I8, (length,)))
    for element in elements:
        shift = b.binary("muli", b.below(3), element.width // 8)
        shape = b.random.choice(_WHOLE_SHAPES)
        sizes = [b.mixed(size) for size in shape]
        type = View(element, shape, tuple(map(static, sizes)))
        operands = listed(size for size in sizes if static(size) is None)
        b.define(type, f"memref.view {buffer}[{shift}]{operands} : {buffer.type} to {type}")


def _extent(b, x, axis):
    return b.define(INDEX, f"memref.dim {x}, {b.constant(INDEX, axis)} : {x.type}")


def load(b, x, place=None):
    return b.once(x.type.element, f"memref.load {x}{place or b.position(x.type.shape)} : {x.type}")


def store(b, x, place=None, value=None):
    value = value or b.choose(b.pick, b.constant)(x.type.element)
    b.emit(f"memref.store {value}, {x}{place or b.position(x.type.shape)} : {x.type}")


def copy(b, source, target):
    b.emit(f"memref.copy {source}, {target} : {source.type} to {target.type}")


def cast(b, x, type):
    return x if x.type == type else b.define(type, f"memref.cast {x} : {x.type} to {type}")


def subview(b, x, shape, window=None, *, drop=None, **options):
    """`drop` is an axis of extent 1 that the result lacks."""
    offsets, sizes, steps = window or b.window(x.type.shape, shape)
    parts = [_times(static(at), step) for at, step in zip(offsets, x.type.steps, strict=True)]
    offset = None if None in (*parts, x.type.offset) else x.type.offset + sum(parts)
    strides = [_times(static(by), step) for by, step in zip(steps, x.type.steps, strict=True)]
    if drop is not None:
        sizes[drop] = 1
    fields = (shape, map(static, sizes), strides)
    kept = (tuple(x for axis, x in enumerate(field) if axis != drop) for field in fields)
    type = View(x.type.element, *kept, offset)
    text = f"memref.subview {x}{listed(offsets)} {listed(sizes)} {listed(steps)}"
    return b.define(type, f"{text} : {x.type} to {type}", **options)


def _reinterpret(b, x, shape, strides=None):
    """The offset counts from the start of the buffer, wherever `x` begins."""
    options = (
        ((1,), (1,), (2,), (3,)) if len(shape) == 1 else ((shape[1], 1), (4, 1), (1, shape[0]))
    )
    strides = strides or b.random.choice(options)
    room = _CELLS - sum((size - 1) * step for size, step in zip(shape, strides, strict=True))
    offset = b.below(room) if b.chance(0.3) else b.random.randrange(min(room, 4))
    sizes = [b.mixed(size) for size in shape]
    steps = [step if step == 1 else b.mixed(step) for step in strides]
    spelt = (tuple(map(static, entries)) for entries in (sizes, steps))
    type = View(x.type.element, shape, *spelt, static(offset))
    text = f"{x} to offset: [{offset}], sizes: {listed(sizes)}, strides: {listed(steps)}"
    return b.define(type, f"memref.reinterpret_cast {text} : {x.type} to {type}")


def some_view(b):
    return b.some(View)


def view_of(b, shape, element=None):
    """A view of `shape`, which has one or two extents."""
    element = element or b.program.element
    x = b.some(View, lambda type: type.element == element)
    outer = x.type.shape
    if outer == shape and b.chance(0.5):
        return x
    if len(outer) == len(shape) and all(map(int.__le__, shape, outer)) and b.chance(0.8):
        return subview(b, x, shape)
    if (len(outer), len(shape)) == (2, 1) and shape[0] > 1:
        for axis in b.random.sample((0, 1), 2):
            if shape[0] <= outer[1 - axis]:
                return subview(b, x, (1, *shape) if axis == 0 else (*shape, 1), drop=axis)
    return _reinterpret(b, x, shape)


def disjoint_views(b):
    """Two views of one shape, with no cell in common: interleaved, adjacent, or of two buffers."""
    if b.chance(0.35):
        x = view_of(b, b.random.choice(_SHAPES))
        return b.random.sample((x, fill(b, allocate(b, x.type.element, x.type.shape))), 2)
    rows, *rest = shape = b.choose((2,), (2,), (1, 2), (1, 3))
    x = view_of(b, (2 * rows, *rest))
    second, step = b.choose((1, 2), (rows, 1))

    def part(start):
        offsets, steps = [b.mixed(start), *[0] * len(rest)], [b.mixed(step), *[1] * len(rest)]
        return subview(b, x, shape, (offsets, list(shape), steps))

    return b.random.sample((part(0), part(second)), 2)


def around(b, x, write):
    """Access `x`, do what may overwrite it, and read it again."""
    place = b.position(x.type.shape)
    b.choose(load, store, store)(b, x, place)
    write()
    b.meanwhile()
    b.observe(load(b, x, place))


@statement("views", 8)
def overlap(b):
    x = some_view(b)
    y = b.choose(some_view, lambda b: view_of(b, b.random.choice(_SHAPES), x.type.element))(b)

    def write():
        for _ in range(b.choose(1, 2)):
            store(b, y)

    around(b, x, write)


@statement("views", 3)
def overwrite(b):
    """A store that is dead unless the read between sees it."""
    x, y = some_view(b), some_view(b)
    place = b.position(x.type.shape)
    store(b, x, place)
    b.observe(y)
    store(b, x, place)


def _both_ways(b, x, y):
    x, y = b.random.sample((x, y), 2)
    around(b, x, lambda: store(b, y))


@statement("views", 2)
def transpose(b):
    x = view_of(b, b.choose((2, 2), (2, 3)))
    old = x.type
    type = replace(old, shape=old.shape[::-1], sizes=old.sizes[::-1], strides=old.steps[::-1])
    _both_ways(b, x, b.define(type, f"memref.transpose {x} (i, j) -> (j, i) : {old} to {type}"))


@statement("views", 2)
def expand(b):
    shape = b.choose((2, 2), (1, 3), (3, 1))
    x = view_of(b, (prod(shape),))
    old, (step,) = x.type, x.type.steps
    sizes = shape if old.sizes[0] else (b.number(shape[0]), shape[1])
    strides = None if (step, old.offset) == (1, 0) else (_times(step, shape[1]), step)
    type = replace(old, shape=shape, sizes=tuple(map(static, sizes)), strides=strides)
    text = f"memref.expand_shape {x} [[0, 1]] output_shape {listed(sizes)} : {old} into {type}"
    _both_ways(b, x, b.define(type, text))


@statement("views", 2)
def collapse(b):
    shape = b.choose((2, 2), (2, 3), (3, 2))
    x = _reinterpret(b, some_view(b), shape, (shape[1], 1))
    old, size = x.type, _times(*x.type.sizes)
    type = replace(old, shape=(prod(shape),), sizes=(size,), strides=(1 if old.sizes[1] else None,))
    _both_ways(b, x, b.define(type, f"memref.collapse_shape {x} [[0, 1]] : {old} into {type}"))


@statement("views", 2)
def metadata(b):
    """Take a view apart, and put it together again."""
    x = some_view(b)
    element, shape = x.type.element, x.type.shape
    types = [View(element, (), ()), *[INDEX] * (1 + 2 * len(shape))]
    text = f"memref.extract_strided_metadata {x} : {x.type} -> {names(types)}"
    base, offset, *numbers = b.define_many(types, text)
    b.scope += [offset, *numbers]
    sizes, strides = numbers[: len(shape)], numbers[len(shape) :]
    # The stride of a dimension of one element says nothing.
    telling = [step for step, size in zip(strides, shape, strict=True) if size > 1]
    b.scope[:] = [value for value in b.scope if value in telling or value not in strides]
    b.observe(b.choose(offset, *sizes, *telling))
    unknown = (None,) * len(shape)
    type = View(element, shape, unknown, unknown, None)
    text = f"{base} to offset: [{offset}], sizes: {listed(sizes)}, strides: {listed(strides)}"
    _both_ways(b, x, b.define(type, f"memref.reinterpret_cast {text} : {base.type} to {type}"))


@statement("views", 2)
def either(b):
    x, y = b.picks(b.program.composites[:1] * 2)
    _both_ways(b, x, b.select(b.condition(), x, y))


@statement("views", 3)
def copy_between(b):
    source, target = disjoint_views(b)
    store(b, source)
    around(b, target, lambda: copy(b, source, target))


@statement("views", 1)
def read_table(b):
    table = _global(b, "@table", keep=False, repeatable=False)
    b.observe(subview(b, table, (b.random.randint(1, 4),), keep=False))


def row_of(b, length):
    """A view whose type says that its elements are adjacent."""
    x = view_of(b, (length,))
    return x if x.type.steps == (1,) else _reinterpret(b, x, (length,), (1,))
