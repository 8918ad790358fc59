"""linalg ops, on tensors and on views that do not overlap. Only integers are reduced.

MLIR's bufferization drops the old contents of an output that the body does not read. So where
some may survive, the body adds to the output, which no folding can stop it from reading.
"""

from ..builder import declared, names, typed
from ..kinds import INDEX
from .builder import COMMUTATIVE, has_integers, listed, statement
from .tensors import Tensor, empty, some_extent, some_tensor, tensor_of
from .views import allocate, around, disjoint_views, fill, some_view, view_of


def _operands(inputs, outputs):
    return f"{f'ins({typed(inputs)}) ' * bool(inputs)}outs({typed(outputs)})"


def _generic(b, inputs, outputs, maps, iterators, accumulate):
    """`accumulate` lists the ops that may join an output's old element to its new one."""
    dimensions = names(f"d{axis}" for axis in range(len(iterators)))
    maps = listed(f"affine_map<({dimensions}) -> ({names(results)})>" for results in maps)
    kinds = listed(f'"{kind}"' for kind in iterators)
    types = [x.type for x in outputs if isinstance(x.type, Tensor)]
    text = f"{{indexing_maps = {maps}, iterator_types = {kinds}}} {_operands(inputs, outputs)}"
    results = b.define_many(types, f"linalg.generic {text} {{")
    read, old = ([b.fresh(x.type.element) for x in group] for group in (inputs, outputs))
    with b.region(f"}} -> ({names(types)})" if types else "}"):
        b.emit(f"^bb0({declared(read + old)}):")
        if has_integers(b) and b.chance(0.5):
            read.append(b.once(INDEX, f"linalg.index {b.random.randrange(len(iterators))} : index"))
        new = [b.formula(x.type, [y for y in read if b.chance(0.85)]) for x in old]
        if accumulate:
            new = [b.binary(b.choose(*accumulate), *pair) for pair in zip(old, new, strict=True)]
        b.emit(f"linalg.yield {typed(new)}")
    b.scope += results
    return results


def _adding(b):
    return ("addi", "xori") if has_integers(b) else ("addf",)


@statement("tensors", 8)
def generic(b):
    space = [some_extent(b) for _ in range(b.choose(1, 2, 2, 3))]
    axes = range(len(space))
    reduced = [axis for axis in axes if has_integers(b) and b.chance(0.3)]

    def operand(chosen, make=tensor_of):
        return make(b, tuple(space[axis] for axis in chosen)), [f"d{axis}" for axis in chosen]

    inputs = [
        operand(b.random.sample(axes, b.random.randint(0, len(space))))
        for _ in range(b.choose(0, 1, 1))
    ]
    if reduced or b.chance(0.7):
        inputs.append(operand(b.random.sample(axes, len(space))))
    accumulate = _adding(b) if reduced or b.chance(0.4) else ()
    if reduced and all(space):
        accumulate = COMMUTATIVE
    kept = [axis for axis in axes if axis not in reduced]
    outputs = [
        operand(
            b.random.sample(kept, len(kept)), tensor_of if accumulate or b.chance(0.4) else empty
        )
        for _ in range(b.choose(1, 1, 2))
    ]
    iterators = ["reduction" if axis in reduced else "parallel" for axis in axes]
    operands = ([x for x, _ in group] for group in (inputs, outputs))
    for result in _generic(b, *operands, [m for _, m in inputs + outputs], iterators, accumulate):
        b.observe(result)


@statement("tensors", 3)
def partial_output(b):
    """A map that reaches only a diagonal, a row, or every other element."""
    size = b.choose(2, 3)
    shape, written = b.choose(
        ((size, size), ["d0", "d0"]),
        ((2, size), [b.choose(0, 1), "d0"]),
        ((2 * size,), [b.choose("d0 * 2", "d0 * 2 + 1", "d0 + 1")]),
    )
    inputs, outputs = [tensor_of(b, (size,))], [tensor_of(b, shape)]
    b.observe(*_generic(b, inputs, outputs, [["d0"], written], ["parallel"], _adding(b)))


def _named(b, op, inputs, output, attributes=""):
    text = f"linalg.{op} {attributes}{_operands(inputs, [output])} -> {output.type}"
    b.observe(b.define(output.type, text))


@statement("tensors", 3, has_integers)
def contraction(b):
    m, n, k = (some_extent(b) for _ in range(3))
    op, *shapes = b.choose(
        ("matmul", (m, k), (k, n), (m, n)),
        ("matmul", (m, k), (k, n), (m, n)),
        ("matvec", (m, k), (k,), (m,)),
        ("dot", (k,), (k,), ()),
        ("batch_matmul", (2, m, k), (2, k, n), (2, m, n)),
    )
    *inputs, output = (tensor_of(b, shape) for shape in shapes)
    _named(b, op, inputs, output)


@statement("tensors", 2, has_integers)
def convolution(b):
    size, taps, stride, dilation = (b.choose(1, 2) for _ in range(4))
    width = size * stride + (taps - 1) * dilation + 1
    op, weights = b.choose(("conv_1d_nwc_wcf", (taps, 2, 2)), ("pooling_nwc_max", (taps,)))
    inputs = [tensor_of(b, (1, width, 2)), tensor_of(b, weights)]
    steps = (
        f"dilations = dense<{dilation}> : tensor<1xi64>, strides = dense<{stride}> : tensor<1xi64>"
    )
    _named(b, op, inputs, tensor_of(b, (1, size + 1, 2)), f"{{{steps}}} ")


def _output(b, x, axes):
    """A tensor with those extents of `x`, spelt as there. An axis of None is a new one."""
    extents = [
        (2, 2) if axis is None else (x.type.shape[axis], x.type.sizes[axis]) for axis in axes
    ]
    return b.pick(Tensor(x.type.element, *(tuple(pair[i] for pair in extents) for i in (0, 1))))


@statement("tensors", 3)
def rearrange(b):
    x = some_tensor(b)
    if b.chance(0.6):
        axes = list(range(len(x.type.shape)))
        axes.insert(new := b.random.randint(0, len(axes)), None)
        y = _output(b, x, axes)
        x = b.define(y.type, f"linalg.broadcast {_operands([x], [y])} dimensions = [{new}]")
    if b.chance(0.7):
        order = b.random.sample(range(len(x.type.shape)), len(x.type.shape))
        y = _output(b, x, order)
        x = b.define(y.type, f"linalg.transpose {_operands([x], [y])} permutation = {order}")
    b.observe(x)


@statement("tensors", 2, has_integers)
def reduce(b):
    x = some_tensor(b)
    shape = x.type.shape
    axes = sorted(b.random.sample(range(len(shape)), b.random.randint(1, len(shape))))
    output = _output(b, x, [axis for axis in range(len(shape)) if axis not in axes])
    op = b.choose(*(COMMUTATIVE if all(shape) else _adding(b)))
    text = f"linalg.reduce {{ arith.{op} }} {_operands([x], [output])} dimensions = {axes}"
    b.observe(b.define(output.type, text))


@statement("tensors", 2)
def map_elements(b):
    x = some_tensor(b)
    y, output = b.pick(x.type), b.pick(x.type)
    if b.chance(0.5):
        _named(b, b.choose("add", "sub", "mul"), [x, y], output)
    else:
        op = "subi" if has_integers(b) else "subf"
        b.observe(b.define(x.type, f"linalg.map {{ arith.{op} }} {_operands([x, y], [output])}"))


def _has_linalg(b):
    return b.program.has_linalg


@statement("views", 3, _has_linalg)
def fill_view(b):
    x = some_view(b)
    y = view_of(b, b.choose((2,), (3,), (2, 2)), x.type.element)
    around(b, x, lambda: fill(b, y))


@statement("views", 6, _has_linalg)
def generic_on_views(b):
    source, target = disjoint_views(b)
    rank = len(source.type.shape)
    maps = [[f"d{axis}" for axis in range(rank)]] * 2
    accumulate = b.choose((), COMMUTATIVE)

    def write():
        if b.chance(0.25):
            b.emit(f"linalg.copy {_operands([source], [target])}")
        else:
            _generic(
                b,
                [b.choose(source, source, target)],
                [target],
                maps,
                ["parallel"] * rank,
                accumulate,
            )

    around(b, b.choose(target, target, some_view(b)), write)


@statement("views", 2, _has_linalg)
def matmul_on_views(b):
    inputs = [view_of(b, (2, 3)), view_of(b, (3, 2))]
    output = fill(b, allocate(b, b.program.element, (2, 2)))
    around(b, output, lambda: b.emit(f"linalg.matmul {_operands(inputs, [output])}"))
