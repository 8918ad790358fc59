"""Writes one function as text, keeping track of the values in scope and of the work it may do.

No value in scope is ever poison, and every buffer in scope is live and fully written. A statement
that needs a risky intermediate defines it with `keep=False`, which hides it from the others.
"""

import re
from contextlib import contextmanager
from typing import NamedTuple

from .kinds import I1, I64, INDEX, Memref, Scalar, integer, literal, some_literal

STATEMENTS = []
"""Each is a function of the builder, with its weight and a test of where it may stand."""

_VALUE = re.compile(r"%v\d+")
_MAX_DEPTH = 3
_MAX_TRIPS = 40


def statement(weight, when=lambda builder: True):
    def register(function):
        STATEMENTS.append((function, weight, when))
        return function

    return register


def can_nest(builder):
    return builder.depth < _MAX_DEPTH and builder.fuel > 0


def can_loop(builder):
    return can_nest(builder) and builder.trips * 4 <= _MAX_TRIPS


class Value(NamedTuple):
    name: str
    type: object
    text: str = ""
    """The op that defined it, if running that op again is safe."""

    def __str__(self):
        return self.name


def names(values):
    return ", ".join(map(str, values))


def types_of(values):
    return names(value.type for value in values)


def typed(values):
    """Operands as a terminator spells them."""
    return f"{names(values)} : {types_of(values)}" if values else ""


def declared(values):
    return ", ".join(f"{value}: {value.type}" for value in values)


class Builder:
    def __init__(self, program, *, fuel, is_pure):
        self.program = program
        self.random = program.random
        self.fuel = fuel
        """How many more statements the function should get."""
        self.is_pure = is_pure
        self.result_types = ()
        self.lines = []
        self.scope = []
        self.cleanups = []
        """Lines that end the current scope."""
        self.affine_dimensions = []
        self.depth = 0
        self.regions = 0
        self.can_branch = True
        self.trips = 1
        """How often the current point can run in one call."""
        self.cost = 0
        """A bound on the ops that one call runs."""
        self._count = 0
        self._used = set()

    def chance(self, probability):
        return self.random.random() < probability

    def choose(self, *options):
        return self.random.choice(options)

    def emit(self, line):
        self.cost += self.trips
        self._used.update(_VALUE.findall(line.partition(" = ")[2] or line))
        self.lines.append("  " * (self.regions + (not line.startswith("^"))) + line)

    def fresh(self, type):
        self._count += 1
        return Value(f"%v{self._count}", type)

    def label(self):
        self._count += 1
        return f"^bb{self._count}"

    def define(self, type, text, *, keep=True, repeatable=True):
        value = self.fresh(type)._replace(text=text if repeatable else "")
        self.emit(f"{value} = {text}")
        if keep:
            self.scope.append(value)
        return value

    def define_many(self, types, text):
        """The results are not yet in scope, since the op's regions may follow."""
        results = [self.fresh(type) for type in types]
        self.emit(f"{names(results)} = {text}" if results else text)
        return results

    def constant(self, type, number=None):
        spelt = some_literal(self.random, type) if number is None else literal(type, number)
        attribute = spelt if type == I1 else f"{spelt} : {type}"
        if isinstance(type, Scalar) and self.chance(self.program.mixing / 2):
            if type == INDEX:
                return self.define(type, f"index.constant {spelt}")
            return self.define(type, f"llvm.mlir.constant({attribute}) : {type}")
        return self.define(type, f"arith.constant {attribute}")

    def binary(self, op, x, y, flags="", **options):
        """An arith op. `y` may be a Python number."""
        y = y if isinstance(y, Value) else self.constant(x.type, y)
        return self.define(x.type, f"arith.{op} {x}, {y}{flags} : {x.type}", **options)

    def compare(self, predicate, x, y, **options):
        y = y if isinstance(y, Value) else self.constant(x.type, y)
        op = "cmpf" if x.type.is_float else "cmpi"
        return self.define(I1, f"arith.{op} {predicate}, {x}, {y} : {x.type}", **options)

    def select(self, condition, x, y):
        return self.define(x.type, f"arith.select {condition}, {x}, {y} : {x.type}")

    def cast(self, op, x, type, flags="", **options):
        return self.define(type, f"arith.{op} {x}{flags} : {x.type} to {type}", **options)

    def resize(self, x, type):
        if x.type == type:
            return x
        if INDEX in (x.type, type):
            return self.cast(self.choose("index_cast", "index_castui"), x, type)
        narrows = type.width < x.type.width
        return self.cast("trunci" if narrows else self.choose("extsi", "extui"), x, type)

    def recent(self, wanted):
        """A value in scope whose type is `wanted`, most often a late one, or None."""
        found = [value for value in self.scope if wanted(value.type)]
        if not found:
            return None
        return self.random.choice(found[-3:] if self.chance(0.5) else found)

    def pick(self, type):
        """Some value of a scalar or vector type."""
        if self.chance(0.12):
            return self.constant(type)
        computed = [x for x in self.scope if x.type == type and "constant" not in x.text]
        if computed and self.chance(0.85):
            return self.random.choice(computed[-3:] if self.chance(0.5) else computed)
        other = self.recent(is_integer)
        if other is None or not is_integer(type):
            return self.constant(type)
        return self.resize(other, type)

    def picks(self, types):
        return [self.pick(type) for type in types]

    def condition(self):
        if self.chance(0.25):
            return self.pick(I1)
        type = self.program.integer_type()
        predicate = self.random.choice(INTEGER_PREDICATES)
        return self.compare(predicate, self.pick(type), self.pick(type))

    def bounded(self, type, low, high):
        """A value that is `low` plus at most `high - low`, wrapping if it must."""
        count = high - low + 1
        if count == 1 or self.chance(0.2):
            return self.constant(type, self.choose(low, high, self.random.randint(low, high)))
        x = self.pick(type)
        if count >= 1 << type.width:
            return x
        if type.least <= low and high <= type.greatest and self.chance(0.35):
            return self.binary("minsi", self.binary("maxsi", x, low), high)
        if self.chance(0.5):
            x = self.binary("remui", x, count)
        else:
            x = self.binary("andi", x, (1 << count.bit_length() - 1) - 1)
        return self.binary("addi", x, low) if low else x

    def statements(self, most):
        for _ in range(self.random.randint(min(1, most), most)):
            statements = self.program.statements
            allowed = [(function, weight) for function, weight, when in statements if when(self)]
            functions = [function for function, _ in allowed]
            weights = [weight * self.program.taste(function) for function, weight in allowed]
            self.fuel -= 1
            self.random.choices(functions, weights)[0](self)

    def without_nan(self, x):
        return self.select(self.compare("uno", x, x), self.constant(x.type, 42.0), x)

    def bits_of(self, x):
        return self.cast("bitcast", self.without_nan(x), integer(x.type.width))

    def outcome(self, type, since):
        """A value that takes in most of the scalars, after the first `since`, that lack a use."""
        x = self.pick(type)
        unused = [
            value
            for value in self.scope[since:]
            if isinstance(value.type, Scalar) and value.name not in self._used and value != x
        ]
        if not is_integer(type) or self.chance(0.1):
            return x
        for value in unused:
            if self.chance(0.5 if type.width < 8 else 0.8):
                other = self.resize(self.bits_of(value) if value.type.is_float else value, type)
                x = self.binary(self.choose("xori", "addi"), x, other)
        return x

    def body(self, types=(), most=3):
        """Statements, and then values of `types` that use them."""
        since = len(self.scope)
        self.statements(most if self.fuel > 0 else 1)
        return self.finish(types, since)

    def finish(self, types, since, *, printing=0.25):
        if not self.is_pure and len(self.scope) > since and self.chance(printing):
            self.emit(f"vector.print {self.outcome(I64, since)} : i64")
        results = [self.outcome(type, since) for type in types]
        self.clean_up()
        return results

    def clean_up(self):
        while self.cleanups:
            line, buffer = self.cleanups.pop()
            self.emit(line)
            # Any buffer defined since may be an alias of the one that was freed.
            start = self.scope.index(buffer)
            self.scope[start:] = [x for x in self.scope[start:] if not isinstance(x.type, Memref)]

    @contextmanager
    def block(self, arguments=(), trips=1):
        """A scope whose values are not seen after it."""
        saved = self.scope, self.cleanups, self.trips, self.depth
        self.scope, self.cleanups = [*self.scope, *arguments], []
        self.trips, self.depth = self.trips * trips, self.depth + 1
        yield
        self.scope, self.cleanups, self.trips, self.depth = saved

    @contextmanager
    def region(self, closing="}", arguments=(), trips=1, *, can_branch=False):
        saved, self.can_branch = self.can_branch, can_branch
        self.regions += 1
        with self.block(arguments, trips):
            yield
        self.regions -= 1
        self.can_branch = saved
        self.emit(closing)


INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


def is_integer(type):
    return isinstance(type, Scalar) and not type.is_float
