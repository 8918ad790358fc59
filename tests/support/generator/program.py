"""A whole program: its palette of types, its globals, its functions and `@main`."""

from random import Random

from . import dialects, floats, integers  # noqa: F401  These register their statements.
from .builder import STATEMENTS, Builder, declared, names, typed
from .calls import MAX_RECURSION, Function, arguments_for, call, emit_call, show
from .control import conditional
from .kinds import (
    BF16,
    F16,
    F32,
    F64,
    I1,
    I32,
    I64,
    INDEX,
    MACHINE_INTEGERS,
    Memref,
    Vector,
    dense_literal,
    integer,
)
from .outside import exporting

_ATTRIBUTES = ("no_inline", "test.hot", 'tag = "f"')


def generate(seed, *, size=12, spirv=False, outside=False):
    """The text of a program that ends, has no UB, and prints only what its semantics fix.

    `size` is about the number of statements in a function. With `spirv`, the program needs
    `--convert-spirv-to-llvm` before the usual lowering. With `outside`, it runs only once it is
    `linked`, and has loops of no trip whose steps only the lowering allows.
    """
    return _Program(seed, size, spirv, outside).text()


class _Program:
    statements = STATEMENTS

    def __init__(self, seed, size, has_spirv, has_outside):
        self.random = random = Random(seed)
        self.size = size
        self.has_spirv = has_spirv
        self.has_outside = has_outside
        self.mixing = random.choice((0, 0.2, 0.5))
        # A few types to a program, so that its values meet one another.
        odd = integer(random.choice((random.randint(2, 63), random.randint(2, 7), 65, 128)))
        usual = random.sample((I32, I32, INDEX, *MACHINE_INTEGERS), 2)
        self.integer_types = [*usual, *usual, odd, odd, random.choice((I1, INDEX))]
        self._float_types = [random.choice((F32, F64)), random.choice((F16, BF16, F32, F64))]
        element = random.choice((*MACHINE_INTEGERS, F32, F64))
        self.vector_type = Vector(element, random.choice((1, 2, 3, 4)))
        # mlir-runner allocates too little for elements wider than 64 bits.
        other = self.scalar_type()
        self._elements = [usual[0], usual[0], other if other.width <= 64 else I64]
        # Each program leans on some statements and omits others ("Swarm Testing", Groce et al.).
        self._tastes = {
            function: random.choice((0.02, 1, 1, 3))
            for function in sorted((entry[0] for entry in STATEMENTS), key=lambda f: f.__name__)
        }
        self.globals = []
        self.functions = []
        self._lines = [f"// Generated from seed {seed}."]

    def taste(self, statement):
        return self._tastes[statement]

    def integer_type(self):
        return self.random.choice(self.integer_types)

    def float_type(self):
        return self.random.choice(self._float_types)

    def scalar_type(self):
        return self.float_type() if self.random.random() < 0.15 else self.integer_type()

    def value_types(self, least, most):
        count = self.random.randint(least, most)
        return [
            self.vector_type if self.random.random() < 0.05 else self.scalar_type()
            for _ in range(count)
        ]

    def buffer_type(self):
        shape = self.random.choice(((), (2,), (4,), (4,), (None,), (None,), (2, 2)))
        return Memref(self.random.choice(self._elements), shape)

    def text(self):
        self._global("@hidden", I64, "")
        self._global("@table", self._elements[0], '"private" constant ')
        self._global("@state", self.random.choice(self._elements), '"private" ')
        for index in range(self.random.randint(2, 4)):
            self._function(f"@f{index}")
        self._main()
        if self.has_outside:
            self._lines = [self._lines[0], "module {", *self._lines[1:], "}"]
        return "\n".join(self._lines) + "\n"

    def _global(self, name, element, qualifiers):
        type, initial = Memref(element, (4,)), dense_literal(self.random, element, 4)
        self._lines.append(f"memref.global {qualifiers}{name} : {type} = {initial}")
        self.globals.append((name, type, "constant" in qualifiers))

    def _signature(self, name):
        random = self.random
        if self.functions and random.random() < 0.25:
            return random.choice(self.functions)._replace(name=name, cost=0)
        is_recursive = random.random() < 0.2
        buffers = [self.buffer_type()] * random.choice((0, 0, 1, 2))
        arguments = (*[I32] * is_recursive, *self.value_types(1, 4), *buffers)
        results = tuple(self.value_types(random.choice((0, 1, 1, 1)), 3))
        return Function(name, arguments, results, random.random() < 0.4, is_recursive)

    def _function(self, name):
        function = self._signature(name)
        size = self.size // 2 if function.is_recursive else self.size
        b = Builder(self, fuel=size, is_pure=function.is_pure)
        b.result_types = function.result_types
        arguments = [b.fresh(type) for type in function.argument_types]
        b.scope += arguments
        while b.fuel > 0:
            b.statements(1)
        if function.is_recursive:
            self._recurse(b, function, arguments[0])
        b.emit(f"return {typed(b.finish(function.result_types, 0, printing=0.8))}".rstrip())
        visibility = self.random.choice(("", "private "))
        header = f"{visibility}{name}({declared(arguments)}) -> ({names(function.result_types)})"
        attributes = self.random.sample(_ATTRIBUTES, self.random.choice((0, 0, 1, 2)))
        if self.has_outside and visibility:
            attributes += exporting(self.random, function.argument_types, function.result_types)
        if self.has_outside and self.random.random() < 0.3:
            attributes.append('denormal_fp_math = "dynamic,dynamic"')
        header += f" attributes {{{', '.join(attributes)}}}" if attributes else ""
        self._lines += [f"func.func {header} {{", *b.lines, "}"]
        calls = MAX_RECURSION + 1 if function.is_recursive else 1
        self.functions.append(function._replace(cost=b.cost * calls))

    def _recurse(self, b, function, depth):
        def deeper():
            arguments = [b.binary("subi", depth, 1), *arguments_for(b, function.argument_types[1:])]
            results = emit_call(b, function, arguments)
            b.clean_up()
            return results

        types = function.result_types
        conditional(b, b.compare("sgt", depth, 0), types, deeper, lambda: b.picks(types))

    def _main(self):
        b = Builder(self, fuel=self.size // 2, is_pure=False)
        name, type, _ = self.globals[0]
        hidden = b.define(type, f"memref.get_global {name} : {type}")
        for index in range(3):
            place = f"{hidden}[{b.constant(INDEX, index)}] : {type}"
            b.define(I64, f"memref.load {place}", repeatable=False)
        for function in self.functions * 2:
            for result in call(b, function, constant=b.chance(0.5)):
                show(b, result)
            if b.fuel > 0:
                b.statements(1)
        b.finish((), 0, printing=1)
        self._lines += ["func.func @main() {", *b.lines, "  return", "}"]
