"""Seeded programs whose helpers store through their arguments, and are called in many ways.

They are defined throughout: each buffer is filled, each index is in bounds, each recursion ends.
"""

from itertools import count
from random import Random

_VIEW = "memref<2xi32, strided<[?], offset: ?>>"
_WHOLE = "memref<6xi32>"


def storing_program(seed):
    return (_Pointers if seed % 2 else _Buffers)(Random(seed)).program()


class _Buffers:
    """Each helper takes two buffers of two elements, which may overlap, an index and numbers."""

    type, index = _VIEW, "index"

    def __init__(self, random):
        self.random, self.pick, self.lines, self.names = random, random.choice, [], count()
        self.helpers = []
        self.signature = f"({self.type}, {self.type}, {self.index}, i32, i1) -> i32"

    def define(self, text):
        self.lines.append(f"%v{(number := next(self.names))} = {text}")
        return f"%v{number}"

    def globals(self):
        return [
            f'memref.global "private" @{x} : {_WHOLE} = dense<[1, 2, 3, 4, 5, 6]>' for x in "gh"
        ]

    def whole(self, name):
        return self.define(f"memref.get_global @{name} : {_WHOLE}")

    def local(self):
        buffer = self.define(f"memref.{self.pick(('alloc', 'alloca'))}() : {_WHOLE}")
        self.lines.append(f"memref.copy {self.whole('h')}, {buffer} : {_WHOLE} to {_WHOLE}")
        return buffer

    def view(self, whole):
        start, step = self.pick(("%i0", "%i1", self.pick(self.indices))), self.pick(("%i1", "%i2"))
        return self.define(f"memref.subview {whole}[{start}] [2] [{step}] : {_WHOLE} to {_VIEW}")

    def load(self, buffer, index):
        return self.define(f"memref.load {buffer}[{index}] : {_VIEW}")

    def store(self, value, buffer, index):
        self.lines.append(f"memref.store {value}, {buffer}[{index}] : {_VIEW}")

    def fill(self, buffer):
        self.lines.append(f"linalg.fill ins({self.number()} : i32) outs({buffer} : {_VIEW})")

    def begin(self, header, buffers=(), indices=(), numbers=(), flags=()):
        self.lines += [header, "%true = arith.constant true", "%false = arith.constant false"]
        self.lines += [f"%i{n} = arith.constant {n} : {self.index}" for n in range(3)]
        self.lines += [f"%k{n} = arith.constant {n + 7} : i32" for n in range(3)]
        self.buffers, self.indices = [*buffers], ["%i0", "%i1", *indices]
        self.numbers, self.flags = ["%k0", "%k1", "%k2", *numbers], ["%true", "%false", *flags]

    def number(self):
        return self.pick(self.numbers[-3:] + self.numbers)

    def place(self):
        return self.pick(self.buffers), self.pick(self.indices)

    def call(self, name, flag):
        buffers = f"{self.pick(self.buffers)}, {self.pick(self.buffers)}"
        passed = f"{buffers}, {self.pick(self.indices)}, {self.number()}, {flag}"
        self.numbers.append(self.define(f"func.call {name}({passed}) : {self.signature}"))

    def nested(self, header, body, indices=()):
        saved = list(self.buffers), list(self.indices), list(self.numbers), list(self.flags)
        self.lines.append(f"{header} {{")
        self.indices += indices
        body()
        self.lines.append("}")
        self.buffers, self.indices, self.numbers, self.flags = saved

    def statement(self, depth=0):
        def some():
            for _ in range(self.random.randint(1, 2)):
                self.statement(depth + 1)

        kinds = "store store store load add call call global choose fill print"
        match self.pick((kinds + " if if for" * (depth < 2)).split()):
            case "load":
                self.numbers.append(self.load(*self.place()))
            case "add":
                self.numbers.append(self.define(f"arith.addi {self.number()}, %k0 : i32"))
                compared = f"arith.cmpi ult, {self.number()}, {self.number()} : i32"
                self.flags.append(self.define(compared))
            case "call" if self.helpers:
                self.call(self.pick(self.helpers), self.pick(self.flags))
            case "global":
                self.buffers.append(self.view(self.whole(self.pick("gh"))))
            case "choose":
                arms = f"{self.pick(self.buffers)}, {self.pick(self.buffers)}"
                self.buffers.append(
                    self.define(f"arith.select {self.flags[-1]}, {arms} : {self.type}")
                )
            case "fill":
                self.fill(self.pick(self.buffers))
            case "print":
                self.lines.append(f"vector.print {self.number()} : i32")
            case "if":
                self.nested(f"scf.if {self.pick(self.flags[2:])}", some)
            case "for":
                counter, end = f"%v{next(self.names)}", self.pick(("%i2", self.indices[-1]))
                typed = "" if self.index == "index" else f" : {self.index}"
                self.nested(f"scf.for {counter} = %i0 to {end} step %i1{typed}", some, [counter])
            case _:
                self.store(self.number(), *self.place())

    def function(self, name, visibility):
        parameters = f"%a: {self.type}, %b: {self.type}, %i: {self.index}, %x: i32, %p: i1"
        header = f"func.func {visibility} {name}({parameters}) -> i32 {{"
        self.begin(header, ["%a", "%b"], ["%i"], ["%x"], ["%p"])

    def program(self):
        for name in ("@first", "@second", "@third"):
            self.function(name, self.pick(("private", "")))
            for _ in range(self.random.randint(1, 4)):
                self.statement()
                if self.random.random() < 0.06:
                    self.nested("scf.if %p", lambda name=name: self.call(name, "%false"))
            self.lines.append(f"return {self.numbers[-1]} : i32\n}}")
            self.helpers.append(name)
        self.function("@f", "")
        self.buffers += [self.view(x) for x in (*[self.local()] * 2, self.local(), self.whole("g"))]
        for _ in range(4):
            every = self.buffers
            self.buffers = self.random.sample(every, 2)
            self.statement()
            self.store(self.number(), *self.place())
            self.call(self.pick(self.helpers), self.pick(self.flags))
            shown = [self.load(x, y) for x in (*self.buffers, every[5]) for y in self.indices]
            self.lines += [f"vector.print {x} : i32" for x in (self.numbers[-1], *shown)]
            self.buffers = every
        self.lines.append("return %x : i32\n}")
        self.begin("func.func @main() {")
        self.buffers = [self.view(x) for x in (self.local(), self.whole("g"), self.whole("g"))]
        for flag in self.flags * 2:
            self.call("@f", flag)
        return "\n".join([*self.globals(), *self.lines, "return\n}"])


class _Pointers(_Buffers):
    type, index = "!llvm.ptr", "i64"

    def globals(self):
        initial = "dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>"
        return [f"llvm.mlir.global internal @{x}({initial}) : !llvm.array<6 x i32>" for x in "gh"]

    def whole(self, name):
        return self.define(f"llvm.mlir.addressof @{name} : !llvm.ptr")

    def local(self):
        buffer = self.define("llvm.alloca %i2 x !llvm.array<3 x i32> : (i64) -> !llvm.ptr")
        self.intrinsic("memcpy", f"{buffer}, {self.whole('h')}", "!llvm.ptr", 24)
        return buffer

    def intrinsic(self, name, operands, type, length):
        size, types = self.define(f"arith.constant {length} : i64"), f"(!llvm.ptr, {type}, i64)"
        call = f'"llvm.intr.{name}"({operands}, {size})'
        self.lines.append(f"{call} <{{isVolatile = false}}> : {types} -> ()")

    def at(self, buffer, index, type="i32"):
        types = f"(!llvm.ptr, i64) -> !llvm.ptr, {type}"
        return self.define(f"llvm.getelementptr {buffer}[{index}] : {types}")

    def view(self, whole):
        return self.at(whole, self.pick(("%i2", *self.indices)))

    def load(self, buffer, index):
        return self.define(f"llvm.load {self.at(buffer, index)} : !llvm.ptr -> i32")

    def store(self, value, buffer, index):
        type = self.pick(("i32",) * 5 + ("i16",))
        stored = value if type == "i32" else self.define(f"arith.trunci {value} : i32 to i16")
        self.lines.append(
            f"llvm.store {stored}, {self.at(buffer, index, type)} : {type}, !llvm.ptr"
        )

    def fill(self, buffer):
        byte = self.define(f"arith.trunci {self.number()} : i32 to i8")
        self.intrinsic("memset", f"{buffer}, {byte}", "i8", self.pick((3, 4, 8)))
