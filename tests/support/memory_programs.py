"""Seeded programs dense in aliasing, repeated ops and control flow of every kind.

They end, but may divide by zero or read unwritten memory: what they print before that must stay.
"""

from itertools import count
from random import Random

_BUFFER = "memref<4xindex>"
_PRELUDE = f"""
memref.global "private" @g : {_BUFFER} = dense<[1, 2, 3, 4]>
memref.global "private" @k : {_BUFFER} = dense<[3, 0, 2, 1]>
func.func private @bump(%m: {_BUFFER}) {{
  %c1 = arith.constant 1 : index
  %v = memref.load %m[%c1] : {_BUFFER}
  %w = arith.addi %v, %c1 : index
  memref.store %w, %m[%c1] : {_BUFFER}
  return
}}
func.func private @peek(%m: {_BUFFER}) -> index {{
  %c1 = arith.constant 1 : index
  %v = memref.load %m[%c1] : {_BUFFER}
  return %v : index
}}
"""


def memory_program(seed):
    return _Writer(Random(seed)).program()


class _Writer:
    def __init__(self, random):
        self.random, self.lines, self.names = random, [], count()
        self.numbers, self.buffers = ["%x", "%y", "%c1"], ["%a", "%b"]
        self.indices = ["%c0", "%c1"] + ["%i"] * (random.random() < 0.5)
        self.history, self.depth = [], 0
        simple = [self.compute, self.load, self.store, self.repeat, self.repeat, self.show]
        rare = [self.allocate, self.choose, self.call, self.copy, self.index]
        nested = [self.branch, self.counted, self.until, self.blocks]
        self.statements = simple * 2 + random.sample(rare, 2) + random.sample(nested, 3)

    def program(self):
        pick = self.random.choice
        if self.random.random() < 0.7:
            self.buffers = self.buffers[: pick((0, 0, 1))]
            self.allocate()
        self.allocate()
        if self.random.random() < 0.3:
            self.buffers.append(self.define(f"memref.get_global {pick(('@g', '@k'))} : {_BUFFER}"))
        self.some(10)
        self.show()
        calls = [
            f"func.call @f(%m, {pick(('%m', '%n', '%g'))}, %c{x}, %c{y}, %c{x % 3}) : "
            f"({_BUFFER}, {_BUFFER}, index, index, index) -> ()"
            for x, y in ((1, 2), (3, 1), (2, 2), (0, 3))
        ]
        constants = [f"%c{n} = arith.constant {n} : index" for n in range(4)]
        main = [f"%g = memref.get_global @g : {_BUFFER}"]
        for name in "mn":
            main += [f"%{name} = memref.alloc() : {_BUFFER}"]
            main += [f"memref.copy %g, %{name} : {_BUFFER} to {_BUFFER}"]
        for call in calls:
            main.append(call)
            for name in (f"%v{next(self.names)}" for _ in range(2)):
                place = f"{pick(('%m', '%g'))}[%c{pick('01')}]"
                main += [
                    f"{name} = memref.load {place} : {_BUFFER}",
                    f"vector.print {name} : index",
                ]
        signature = f"%a: {_BUFFER}, %b: {_BUFFER}, %x: index, %y: index, %i: index"
        parts = [_PRELUDE, f"func.func @f({signature}) {{", *constants, *self.lines, "return }"]
        return "\n".join([*parts, "func.func @main() {", *constants, *main, "return }"])

    def define(self, text):
        name = f"%v{next(self.names)}"
        self.lines.append(f"{name} = {text}")
        return name

    def number(self):
        return self.random.choice(self.numbers[-4:] + self.numbers[:3])

    def buffer(self):
        return self.random.choice(self.buffers)

    def place(self, buffer):
        return f"{buffer}[{self.random.choice(self.indices)}] : {_BUFFER}"

    def condition(self):
        return self.define(f"arith.cmpi ult, {self.number()}, {self.number()} : index")

    def some(self, most):
        for _ in range(self.random.randint(most // 2, most)):
            self.random.choice(self.statements if self.depth < 3 else self.statements[:6])()

    def scoped(self, most=4, *, numbers=(), indices=(), buffers=(), ending=lambda: ""):
        saved = self.numbers, self.indices, self.buffers
        self.numbers, self.indices = [*self.numbers, *numbers], [*self.indices, *indices]
        self.buffers = [*self.buffers, *buffers]
        self.depth += 1
        self.some(most)
        self.lines.append(ending())
        self.depth -= 1
        self.numbers, self.indices, self.buffers = saved

    def remember(self, text):
        self.history.append(text)
        self.numbers.append(self.define(text))

    def compute(self):
        name = self.random.choice(("addi", "muli", "subi", "addi", "divui"))
        self.remember(f"arith.{name} {self.number()}, {self.number()} : index")

    def load(self):
        self.remember(f"memref.load {self.place(self.buffer())}")

    def repeat(self):
        """An earlier op again, wherever it was, if its operands are visible here."""
        visible = {*self.numbers, *self.indices, *self.buffers}
        for text in self.random.sample(self.history[-5:], len(self.history[-5:])):
            words = text.translate(str.maketrans("[](),", "     ")).split()
            if all(word in visible for word in words if word[0] == "%"):
                self.remember(text)
                return

    def store(self):
        self.lines.append(f"memref.store {self.number()}, {self.place(self.buffer())}")

    def show(self):
        self.random.choice((self.load, self.repeat))()
        self.lines.append(f"vector.print {self.numbers[-1]} : index")

    def index(self):
        small = self.define(f"arith.remui {self.number()}, %c3 : index")
        self.indices += [small, self.define(f"arith.addi {small}, %c1 : index")]

    def allocate(self):
        buffer = self.define(f"memref.{self.random.choice(('alloc', 'alloca'))}() : {_BUFFER}")
        for index in range(4) if self.random.random() < 0.95 else ():
            self.lines.append(f"memref.store {self.number()}, {buffer}[%c{index}] : {_BUFFER}")
        self.buffers.append(buffer)

    def choose(self):
        condition, first, second = self.condition(), self.buffer(), self.buffer()
        arms = " else ".join(f"{{ scf.yield {each} : {_BUFFER} }}" for each in (first, second))
        selected = f"arith.select {condition}, {first}, {second} : {_BUFFER}"
        chosen = self.random.choice((selected, f"scf.if {condition} -> {_BUFFER} {arms}"))
        self.buffers.append(self.define(chosen))

    def call(self):
        if self.random.random() < 0.5:
            self.lines.append(f"func.call @bump({self.buffer()}) : ({_BUFFER}) -> ()")
        else:
            self.remember(f"func.call @peek({self.buffer()}) : ({_BUFFER}) -> index")

    def copy(self):
        source = self.buffer()
        self.allocate()
        source, target = self.random.sample((source, self.buffers[-1]), 2)
        self.lines.append(f"memref.copy {source}, {target} : {_BUFFER} to {_BUFFER}")

    def branch(self):
        if self.random.random() < 0.5:
            self.lines.append(f"scf.if {self.condition()} {{")
            self.scoped(ending=lambda: "}")
            return
        result = self.define(f"scf.if {self.condition()} -> index {{")
        self.scoped(3, ending=lambda: f"scf.yield {self.number()} : index }} else {{")
        self.scoped(3, ending=lambda: f"scf.yield {self.number()} : index }}")
        self.numbers.append(result)

    def counted(self):
        counter, carried = (f"%v{next(self.names)}" for _ in range(2))
        loop = f"scf.for {counter} = %c0 to {self.random.choice(('%c3', '%x'))} step %c1"
        if self.random.random() < 0.7:
            self.lines.append(f"{loop} {{")
            self.scoped(numbers=[counter], indices=[counter], ending=lambda: "}")
            return
        result = self.define(f"{loop} iter_args({carried} = {self.buffer()}) -> {_BUFFER} {{")
        self.scoped(buffers=[carried], ending=lambda: f"scf.yield {self.buffer()} : {_BUFFER} }}")
        self.buffers.append(result)

    def until(self):
        first, second, following = (f"%v{next(self.names)}" for _ in range(3))
        self.define(f"scf.while ({first} = %c0) : (index) -> index {{")
        goes_on = self.define(f"arith.cmpi ult, {first}, %y : index")
        ending = f"scf.condition({goes_on}) {first} : index }} do {{ ^body({second}: index):"
        self.scoped(indices=[first], ending=lambda: ending)
        self.lines.append(f"{following} = arith.addi {second}, %c1 : index")
        self.scoped(indices=[second, following], ending=lambda: f"scf.yield {following} : index }}")

    def blocks(self):
        """Any graph of blocks, irreducible ones too. Each jump back burns fuel."""
        labels = [f"^b{next(self.names)}" for _ in range(self.random.randint(3, 5))]
        self.lines += ["scf.execute_region {"]
        for position, label in enumerate(labels[:-1]):
            fuel = f"%v{next(self.names)}" if position else "%c3"
            if position:
                self.lines.append(f"{label}({fuel}: index):")

            def ending(position=position, fuel=fuel):
                onward = f"{labels[position + 1]}({fuel} : index)"
                target = self.random.randrange(1, len(labels))
                if target > position:
                    other = f"{self.condition()}, {labels[target]}({fuel} : index)"
                else:
                    has_fuel = self.define(f"arith.cmpi ne, {fuel}, %c0 : index")
                    less = self.define(f"arith.subi {fuel}, %c1 : index")
                    other = f"{has_fuel}, {labels[target]}({less} : index)"
                if self.random.random() < 0.2:
                    return f"cf.br {self.random.choice(labels[position + 1 :])}({fuel} : index)"
                return f"cf.cond_br {other}, {onward}"

            self.scoped(3, numbers=[fuel], indices=[fuel], ending=ending)
        self.lines.append(f"{labels[-1]}(%v{next(self.names)}: index):")
        self.scoped(2, ending=lambda: "scf.yield }")
