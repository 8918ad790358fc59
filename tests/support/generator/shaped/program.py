"""A whole program of one kind. The first family's control flow carries its composites."""

from random import Random

from .. import branches, control, integers
from ..builder import STATEMENTS as SCALAR_STATEMENTS
from ..builder import declared, names, typed
from ..calls import Function, arguments_for, emit_call
from ..kinds import F32, I32, I64, INDEX, MACHINE_INTEGERS, some_literal

# Importing a module registers its statements.
from . import linalg, numbers, parallel, pointers, spirv, structs, tensors, tosa, vectors, views  # noqa: F401
from .builder import STATEMENTS, Composite, ShapedBuilder

_MODULES = {"views": views, "pointers": structs, "tensors": tensors, "vectors": vectors}
KINDS = tuple(_MODULES)

_SHARED = (control.scf_if, control.scf_for, control.twin_arms, integers.repeated)
_SHARED += (branches.cf_diamond, branches.cf_loop, branches.same_successor_twice)


def kind_of(seed):
    return KINDS[seed % len(KINDS)]


def generate_shaped(seed, *, size=4):
    """The text of a program that ends, has no UB, and prints only what its semantics fix.

    `size` is about the number of statements in a function. The text is in MLIR's custom syntax.
    """
    return _Program(seed, size).text()


def _call(b, function=None):
    function = function or b.random.choice(_callable(b))
    arguments = arguments_for(b, function.argument_types, constant=b.chance(0.4))
    results = emit_call(b, function, arguments)
    written = [x for x in arguments if isinstance(x.type, Composite) and x.type.is_reference]
    for x in [*results, *written[:1]]:
        b.observe(x)
    if b.program.kind == "tensors":
        # Bufferization would write a result in place, even one that is a constant.
        b.scope[:] = [x for x in b.scope if x not in results[1:]]


def _callable(b):
    return [function for function in b.program.functions if function.is_pure or not b.is_pure]


def _observing(write):
    """The statement, and then a look at the composites that it gave."""

    def observing(b):
        since = len(b.scope)
        write(b)
        for x in [x for x in b.scope[since:] if isinstance(x.type, Composite)][-2:]:
            b.observe(x)

    return observing


class _Program:
    def __init__(self, seed, size):
        self.random = random = Random(seed)
        self.size = size
        self.kind = kind = kind_of(seed)
        self.mixing = 0
        self.opacity = random.choice((0, 0.1, 0.3))
        """How often an index or an extent is hidden from analyses."""
        self.element = random.choice((I32, I32, *MACHINE_INTEGERS))
        self.integer_types = [self.element, self.element, INDEX]
        if kind in ("tensors", "vectors") and random.random() < 0.15:
            self.element = F32
        self.lines = [
            f"memref.global @hidden : memref<2xi64> = dense<[0, {some_literal(random, I64)}]>"
        ]
        self.functions = []
        self.has_linalg = kind == "views" and random.random() < 0.5
        """If so no view is returned, since bufferization changes the type of one that is a cast."""
        self.composites = _MODULES[kind].begin_program(self)
        """The types that joins, loops and calls carry."""

        # Bufferization lets an scf.while write over a tensor that is still needed.
        shared = _SHARED if kind == "tensors" else (*_SHARED, control.scf_while)
        # A few statements to a program, so that they meet one another.
        own = [
            (f, weight * random.choice((0.02, 1, 3)), when) for f, weight, when in STATEMENTS[kind]
        ]
        share = sum(weight for _, weight, _ in own) / 3 / len(shared)
        self.statements = [*own, (_call, share * 2, _callable)]
        self.statements += [
            (_observing(f), share, when) for f, _, when in SCALAR_STATEMENTS if f in shared
        ]

    def taste(self, statement):
        return 1

    def integer_type(self):
        return self.random.choice(self.integer_types)

    def value_types(self, least, most):
        count = self.random.randint(max(least, 1), min(most, 2))
        return self.random.choices([*self.composites, self.element], k=count)

    def text(self):
        for index in range(self.random.choice((1, 1, 1, 2))):
            self._function(f"@f{index}")
        b = ShapedBuilder(self, fuel=self.size // 2, is_pure=False)
        _MODULES[self.kind].begin_function(b, may_allocate=True)
        for function in [self.functions[0], self.functions[-1]]:
            _call(b, function)
            if b.fuel > 0:
                b.statements(1)
        return "\n".join([*self.lines, "func.func @main() {", *b.lines, "  return", "}\n"])

    def _function(self, name):
        random = self.random
        # Two arguments of one type may be the same, or overlap.
        types = (self.integer_types[0], *self.value_types(1, 1) * random.choice((1, 2)))
        results = (I64, *self.value_types(1, 1) * (not self.has_linalg and random.random() < 0.6))
        function = Function(name, types, results, random.random() < 0.25, False)
        b = ShapedBuilder(self, fuel=self.size, is_pure=function.is_pure)
        arguments = [b.fresh(type) for type in types]
        b.scope += arguments
        escapes = any(isinstance(x, Composite) and x.is_reference for x in results)
        _MODULES[self.kind].begin_function(b, may_allocate=not escapes)
        while b.fuel > 0:
            b.statements(1)
        b.emit(f"return {typed([b.summary(), *b.picks(results[1:])])}")
        visibility = random.choice(("", "private ", "private "))
        header = f"func.func {visibility}{name}({declared(arguments)}) -> ({names(results)}) {{"
        self.lines += [header, *b.lines, "}"]
        self.functions.append(function)
