"""tosa ops on static tensors of i32. What is added or multiplied is first made small."""

from ..builder import names, types_of
from ..kinds import I32
from .builder import statement
from .tensors import Tensor, cast, dense, exactly, tensor_of


def _has_i32(b):
    return b.program.element == I32


def _operand(b, shape):
    if b.chance(0.3):
        return _constant(b, shape, dense(b, I32, shape))
    return cast(b, tensor_of(b, shape), exactly(b, shape))


def _constant(b, shape, values):
    type = exactly(b, shape)
    return b.once(type, f'"tosa.const"() <{{values = {values} : {type}}}> : () -> {type}')


def _shape(b, numbers):
    type = f"!tosa.shape<{len(numbers)}>"
    values = f"dense<{list(numbers)}> : tensor<{len(numbers)}xindex>"
    return b.once(type, f"tosa.const_shape {{values = {values}}} : () -> {type}", keep=False)


def _op(b, name, operands, shape, attributes=""):
    type = Tensor(I32, tuple(shape), tuple(shape))
    text = f"tosa.{name} {names(operands)} {{{attributes}}} : ({types_of(operands)}) -> {type}"
    return b.once(type, text)


def _small(b, shape):
    mask = _constant(b, (1,) * len(shape), "dense<255>")
    return _op(b, "bitwise_and", [_operand(b, shape), mask], shape)


def _some_shape(b):
    return b.choose(2, 3), b.choose(1, 2, 3)


@statement("tensors", 4, _has_i32)
def tosa_movement(b):
    rows, columns = _some_shape(b)
    x = _operand(b, (rows, columns))
    name = b.choose("transpose", "reverse", "tile", "slice", "concat", "reshape", "pad")
    if name == "transpose":
        y = _op(b, name, [x], (columns, rows), "perms = array<i32: 1, 0>")
    elif name == "reverse":
        y = _op(b, name, [x], (rows, columns), f"axis = {b.choose(0, 1)} : i32")
    elif name == "tile":
        y = _op(b, name, [x, _shape(b, (1, 2))], (rows, columns * 2))
    elif name == "slice":
        shape = rows - 1, columns
        y = _op(b, name, [x, _shape(b, (b.choose(0, 1), 0)), _shape(b, shape)], shape)
    elif name == "concat":
        y = _op(b, name, [x, _operand(b, (rows, 2))], (rows, columns + 2), "axis = 1 : i32")
    elif name == "reshape":
        y = _op(b, name, [x, _shape(b, (columns, rows))], (columns, rows))
    else:
        y = _op(b, name, [x, _shape(b, (1, 0, 0, 1)), _operand(b, (1,))], (rows + 1, columns + 1))
    b.observe(y)


@statement("tensors", 4, _has_i32)
def tosa_arithmetic(b):
    rows, columns = shape = _some_shape(b)
    name = b.choose("add", "sub", "maximum", "reduce_sum", "reduce_max", "reduce_min", "matmul")
    if name == "matmul":
        zero = _constant(b, (1,), "dense<0>")
        y = _op(
            b, name, [_small(b, (1, *shape)), _small(b, (1, columns, 2)), zero, zero], (1, rows, 2)
        )
    elif name.startswith("reduce"):
        axis, result = b.choose((0, (1, columns)), (1, (rows, 1)))
        x = (_small if name == "reduce_sum" else _operand)(b, shape)
        y = _op(b, name, [x], result, f"axis = {axis} : i32")
    else:
        y = _op(b, name, [_small(b, shape), _small(b, b.choose((1, columns), (rows, 1)))], shape)
    b.observe(y)
