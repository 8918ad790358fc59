"""Writes a function whose values may be composites: views, pointers, structs, tensors, vectors.

The generator knows every extent, so accesses stay in bounds. The program often does not, since
`number` hides it. Whatever may outlive a region is allocated at the function's entry.
"""

from collections import defaultdict
from functools import reduce

from ..builder import Builder, is_integer
from ..calls import show
from ..control import index_loop
from ..kinds import I64, INDEX, Scalar

STATEMENTS = defaultdict(list)
"""For each kind of program, entries as in the first family's list."""

_LINES_A_STATEMENT = 12

COMMUTATIVE = ("addi", "addi", "xori", "muli", "maxsi", "minui", "andi", "ori")


def statement(kind, weight, when=lambda builder: True):
    def register(function):
        STATEMENTS[kind].append((function, weight, when))
        return function

    return register


def has_integers(b):
    return is_integer(b.program.element)


def listed(items):
    return f"[{', '.join(map(str, items))}]"


def extents(sizes):
    return "".join(f"{'?' if size is None else size}x" for size in sizes)


class Composite:
    """A type, with what the generator knows of its values."""

    is_reference = False

    def make(self, b):
        """A value of this type."""
        raise NotImplementedError

    def look(self, b, x):
        """Observe some of `x`."""
        raise NotImplementedError


class ShapedBuilder(Builder):
    def __init__(self, program, *, fuel, is_pure):
        super().__init__(program, fuel=fuel, is_pure=is_pure)
        # Bufferization goes wrong across blocks.
        self.can_branch = program.kind != "tensors"
        self._most_lines = fuel * _LINES_A_STATEMENT
        self._observed = []
        self._zero = None
        if not is_pure:
            # A public global, which anyone may have written.
            hidden = self.once(None, "memref.get_global @hidden : memref<2xi64>", keep=False)
            zero, noise = (
                self.once(I64, f"memref.load {hidden}[{self.constant(INDEX, i)}] : memref<2xi64>")
                for i in range(2)
            )
            self._zero = self.resize(zero, INDEX)
            self.resize(noise, program.integer_type())

    def emit(self, line):
        super().emit(line)
        if len(self.lines) > self._most_lines:
            self.fuel = 0

    def statements(self, most):
        super().statements(min(most, max(self.fuel, int(self.depth < 2))))

    def once(self, type, text, *, keep=True):
        return self.define(type, text, keep=keep, repeatable=False)

    def constant(self, type, number=None):
        return type.make(self) if isinstance(type, Composite) else super().constant(type, number)

    def pick(self, type):
        if not isinstance(type, Composite):
            return super().pick(type)
        found = self.recent(lambda other: other == type)
        return found if found and self.chance(0.6) else type.make(self)

    def some(self, kind, wanted=lambda type: True):
        return self.recent(lambda type: isinstance(type, kind) and wanted(type))

    def is_hiding(self):
        return self.chance(self.program.opacity)

    def number(self, number, type=INDEX):
        """A value that is `number`, though an analysis may know only bounds on it, or nothing."""
        if self._zero is None or not self.is_hiding():
            known = (x for x in self.scope if x.text == f"arith.constant {number} : {type}")
            return next(known, None) or self.constant(type, number)
        x = self.binary("addi", self.resize(self._zero, type), number)
        return self.binary("minui", x, number + self.choose(0, 1)) if self.chance(0.4) else x

    def mixed(self, number):
        """An entry of a list such as a slice's sizes: a Python number or a value."""
        return self.number(number) if self.chance(0.3) else number

    def below(self, count, type=INDEX):
        """An index, which favours a few places so that accesses meet."""
        if self.is_hiding():
            return self.bounded(type, 0, count - 1)
        return self.number(self.choose(0, count - 1, self.random.randrange(count)), type)

    def position(self, shape):
        return listed(self.below(size) for size in shape)

    def window(self, shape, sizes):
        """The offsets, sizes and steps of a slice of `sizes` that fits in `shape`."""
        offsets, steps = [], []
        for whole, size in zip(shape, sizes, strict=True):
            step = self.choose(*(x for x in (1, 1, 2, 3) if (size - 1) * x < max(whole, 1)))
            room = max(whole - max(size - 1, 0) * step, 1)
            offsets.append(self.below(room) if self.chance(0.3) else self.random.randrange(room))
            steps.append(self.mixed(step))
        return offsets, [self.mixed(size) if size else self.number(0) for size in sizes], steps

    def formula(self, type, inputs):
        """A scalar that pure ops compute from `inputs`, and perhaps from values in scope."""
        terms = [x if type.is_float else self.resize(x, type) for x in inputs]
        if not terms or self.chance(0.4):
            terms.append(self.choose(self.pick, self.constant)(type))
        self.random.shuffle(terms)
        x = terms.pop()
        for term in terms:
            ops = ("addf", "subf", "mulf") if type.is_float else ("subi", "addi", *COMMUTATIVE)
            x = self.binary(self.random.choice(ops), x, term)
        if not type.is_float and self.chance(0.3):
            # On a counter, this is a test that its range nearly decides.
            tested = self.random.choice([x, *inputs])
            holds = self.compare(self.choose("slt", "ule", "eq"), tested, self.random.randint(0, 4))
            x = self.select(holds, x, self.constant(type))
        return x

    def observe(self, x):
        """In a pure function a scalar shows only in the `summary`."""
        if not isinstance(x.type, Scalar):
            x.type.look(self, x)
        elif self.is_pure:
            self._observed.append(x)
        else:
            show(self, x)
        return x

    def _mix(self, total, x):
        x = self.resize(self.bits_of(x) if x.type.is_float else x, I64)
        return self.binary("addi", self.binary("muli", total, self.number(31, I64)), x)

    def summary(self):
        """A hash of what was observed but not printed, as far as it is in scope."""
        return reduce(self._mix, [x for x in self._observed if x in self.scope], self.pick(I64))

    def digest(self, sizes, read, indices=()):
        """A hash of what `read` gives at every position below `sizes`, which are values."""

        def step(counter, carried):
            inner = (*indices, counter)
            x = self.digest(sizes[1:], read, inner) if sizes[1:] else read(listed(inner))
            return [self._mix(carried[0], x)]

        return index_loop(self, sizes[0], [self.number(1, I64)], step)[0]

    def meanwhile(self):
        """A chance for something else to happen between two accesses."""
        if self.fuel > 0 and self.chance(0.5):
            self.statements(1)
