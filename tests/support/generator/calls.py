"""Calls and output. A function calls only earlier ones, or itself with a count that falls."""

from typing import NamedTuple

from .builder import is_integer, names, statement
from .kinds import I32, I64, Memref, Vector
from .memory import buffer_of
from .vectors import lane_of

MAX_RECURSION = 3
_MAX_CALL_COST = 4000


class Function(NamedTuple):
    name: str
    argument_types: tuple
    result_types: tuple
    is_pure: bool
    is_recursive: bool
    """Its first argument is then how deep it goes."""
    cost: int = 0

    @property
    def type(self):
        return f"({names(self.argument_types)}) -> ({names(self.result_types)})"


def arguments_for(b, types, *, constant=False):
    scalar = b.constant if constant else b.pick
    return [buffer_of(b, type) if isinstance(type, Memref) else scalar(type) for type in types]


def emit_call(b, function, arguments, through=None):
    callee = f"func.call_indirect {through}" if through else f"func.call {function.name}"
    text = f"{callee}({names(arguments)}) : {function.type}"
    results = b.define_many(function.result_types, text)
    b.cost += b.trips * function.cost
    b.scope += results
    return results


def call(b, function, *, constant=False):
    arguments = arguments_for(b, function.argument_types, constant=constant)
    if function.is_recursive:
        arguments[0] = b.bounded(I32, 0, MAX_RECURSION)
    if not b.chance(0.2):
        return emit_call(b, function, arguments)

    def address(target):
        return b.define(function.type, f"func.constant {target.name} : {function.type}", keep=False)

    through = address(function)
    twins = [other for other in _callable(b) if other.type == function.type]
    twins = [other for other in twins if other.is_recursive == function.is_recursive]
    if twins and b.chance(0.7):
        other, condition = address(b.random.choice(twins)), b.condition()
        text = f"arith.select {condition}, {through}, {other} : {function.type}"
        through = b.define(function.type, text, keep=False)
    return emit_call(b, function, arguments, through)


def _callable(b):
    return [
        function
        for function in b.program.functions
        if function.cost * b.trips <= _MAX_CALL_COST and (function.is_pure or not b.is_pure)
    ]


@statement(6, _callable)
def some_call(b):
    call(b, b.random.choice(_callable(b)), constant=b.chance(0.3))


def show(b, x):
    """Print all of a scalar, or one lane of a vector."""
    if isinstance(x.type, Vector):
        x = lane_of(b, x)
    if x.type.is_float:
        x = b.choose(b.bits_of, b.bits_of, b.without_nan)(x)
    if x.type.width > 64:
        show(b, b.cast("trunci", b.binary("shrui", x, 64), I64))
        x = b.cast("trunci", x, I64)
    b.emit(f"vector.print {x} : {x.type}")


@statement(5, lambda b: not b.is_pure)
def output(b):
    show(b, b.recent(lambda type: not isinstance(type, Memref)) or b.pick(I32))


@statement(0.5, lambda b: not b.is_pure)
def assertion(b):
    x = b.recent(is_integer) or b.pick(I32)
    holds = b.compare("uge", b.binary("ori", x, b.pick(x.type)), x)
    b.emit(f'cf.assert {holds}, "an or lost bits"')
