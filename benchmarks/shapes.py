"""Programs of about a given number of ops, in the shapes that make analyses slow."""

import random

_BINARY = ("addi", "subi", "muli", "andi", "ori", "xori")


class _Body:
    """A function's text in the making. A third of its integers are constants, or fold to one."""

    def __init__(self, chance):
        self.chance, self.lines, self.count = chance, [], 0
        self.constant, self.varying = [], ["%x", "%y"]

    def emit(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def operand(self):
        """Something to combine with the newest varying value, so that the result varies too."""
        is_constant = self.chance.random() < 0.3
        return self.chance.choice(self.constant[-6:] if is_constant else self.varying[-6:-1])

    def arithmetic(self, count):
        for _ in range(count):
            kind = self.chance.random()
            name = f"arith.{self.chance.choice(_BINARY)}"
            if kind < 0.15 or len(self.constant) < 2:
                self.constant.append(
                    self.emit(f"arith.constant {self.chance.randrange(2, 999)} : i32")
                )
            elif kind < 0.33:
                x, y = self.chance.sample(self.constant[-6:], 2)
                self.constant.append(self.emit(f"{name} {x}, {y} : i32"))
            else:
                other = self.operand()
                # These have no operand that decides the result, as zero does for a product.
                if other in self.constant[-6:]:
                    name = f"arith.{self.chance.choice(('addi', 'subi', 'xori'))}"
                self.varying.append(self.emit(f"{name} {self.varying[-1]}, {other} : i32"))
        return self.varying[-1]

    def nested(self, count):
        """Arithmetic whose values go out of scope."""
        saved = list(self.constant), list(self.varying)
        result = self.arithmetic(count)
        self.constant, self.varying = saved
        return result

    def condition(self):
        return self.emit(f"arith.cmpi slt, {self.varying[-1]}, {self.operand()} : i32")

    def conditional(self):
        result = self.emit(f"scf.if {self.condition()} -> i32 {{")
        for closing in ("} else {", "}"):
            self.lines.append(f"scf.yield {self.nested(4)} : i32\n{closing}")
        self.varying.append(result)

    def loop(self):
        carried = f"%carried{self.count}"
        bounds = f"%i{self.count} = %zero to %n step %one"
        result = self.emit(f"scf.for {bounds} iter_args({carried} = {self.varying[-1]}) -> i32 {{")
        self.varying.append(carried)
        self.lines.append(f"scf.yield {self.nested(6)} : i32\n}}")
        self.varying[-1] = result

    def diamond(self):
        label = f"b{self.count}"
        self.lines.append(f"cf.cond_br {self.condition()}, ^{label}l, ^{label}r")
        for side in "lr":
            self.lines.append(f"^{label}{side}:")
            self.lines.append(f"cf.br ^{label}({self.nested(3)} : i32)")
        self.lines.append(f"^{label}(%{label}: i32):")
        self.varying.append(f"%{label}")

    def memory(self):
        self.lines.append(f"memref.store {self.varying[-1]}, %m[%n] : memref<?xi32>")
        self.varying.append(self.emit("memref.load %m[%zero] : memref<?xi32>"))

    def function(self, name):
        head = f"func.func {name}(%x: i32, %y: i32, %n: index, %m: memref<?xi32>) -> i32 {{"
        indices = ["%zero = arith.constant 0 : index", "%one = arith.constant 1 : index"]
        return "\n".join([head, *indices, *self.lines, f"return {self.varying[-1]} : i32\n}}"])


def mixed(ops):
    """Functions of about 100 ops of arith, scf, cf and memref. Every other one is called."""
    chance, functions = random.Random(0), []
    for number in range(ops // 100):
        body = _Body(chance)
        for part in (body.conditional, body.loop, body.diamond, body.memory) * 2:
            body.arithmetic(4)
            part()
        if number % 2:
            types = "(i32, i32, index, memref<?xi32>) -> i32"
            arguments = f"{body.varying[-1]}, {body.constant[-1]}, %n, %m"
            body.varying.append(body.emit(f"func.call @f{number - 1}({arguments}) : {types}"))
        functions.append(body.function(f"{'' if number % 2 else 'private '}@f{number}"))
    return "\n".join(functions)


def long_block(ops):
    body = _Body(random.Random(0))
    body.arithmetic(ops)
    return body.function("@f")


def diamonds(ops):
    body = _Body(random.Random(0))
    body.arithmetic(10)
    for _ in range(ops // 10):
        body.diamond()
    return body.function("@f")


def call_chain(ops):
    """Each private function passes a constant and an unknown value to the next."""
    count, signature = ops // 5, "(%k: i32, %x: i32) -> i32"
    functions = [
        f"""func.func private @f{n}{signature} {{
          %next = arith.addi %k, %k : i32
          %mixed = arith.xori %x, %k : i32
          %r = func.call @f{n + 1}(%next, %mixed) : (i32, i32) -> i32
          return %r : i32
        }}"""
        for n in range(count)
    ]
    last = f"func.func private @f{count}{signature} {{\nreturn %x : i32\n}}"
    first = """func.func @f(%x: i32) -> i32 {
      %k = arith.constant 3 : i32
      %r = func.call @f0(%k, %x) : (i32, i32) -> i32
      return %r : i32
    }"""
    return "\n".join([first, *functions, last])


def many_callers(ops):
    callee = """func.func private @g(%a: i32, %b: i32) -> i32 {
      %r = arith.muli %a, %b : i32
      return %r : i32
    }"""
    callers = [
        f"""func.func @f{n}(%x: i32) -> i32 {{
          %k = arith.constant {n} : i32
          %r = func.call @g(%k, %x) : (i32, i32) -> i32
          return %r : i32
        }}"""
        for n in range(ops // 4)
    ]
    return "\n".join([callee, *callers])


def wide_switch(ops):
    numbers = range(ops // 3)
    cases = "".join(f",\n{n}: ^case{n}" for n in numbers)
    blocks = "".join(
        f"^case{n}:\n%k{n} = arith.constant {7 * n} : i32\n"
        f"%v{n} = arith.muli %y, %k{n} : i32\ncf.br ^out(%v{n} : i32)\n"
        for n in numbers
    )
    switch = f"cf.switch %x : i32, [default: ^out(%y : i32){cases}]"
    body = f"{switch}\n{blocks}^out(%r: i32):\nreturn %r : i32"
    return f"func.func @f(%x: i32, %y: i32) -> i32 {{\n{body}\n}}"


def guarded_stores(ops):
    """Each buffer is stored to under its own `scf.if`, all on one condition, and then read."""
    numbers = range(ops // 7)
    lines = [
        f"%m{n} = memref.alloca() : memref<i32>\nmemref.store %x, %m{n}[] : memref<i32>"
        for n in numbers
    ]
    lines += [f"scf.if %p {{\nmemref.store %y, %m{n}[] : memref<i32>\n}}" for n in numbers]
    lines += [
        f"%v{n} = memref.load %m{n}[] : memref<i32>\nvector.print %v{n} : i32" for n in numbers
    ]
    return "\n".join(["func.func @f(%x: i32, %y: i32, %p: i1) {", *lines, "return\n}"])


def nested_loops(ops):
    """Nests of loops that carry a value. Both their depth, up to 200, and their number grow."""
    depth = min(200, max(1, ops // 250))
    functions = []
    for number in range(ops // (4 * depth)):
        opening = [
            f"%r{d} = scf.for %i{d} = %zero to %n step %one iter_args(%c{d} = %s{d}) -> i32 {{\n"
            f"%t{d} = arith.index_cast %i{d} : index to i32\n"
            f"%s{d + 1} = arith.addi %c{d}, %t{d} : i32"
            for d in range(depth)
        ]
        closing = [
            f"scf.yield %{'s' if d == depth else 'r'}{d} : i32\n}}" for d in range(depth, 0, -1)
        ]
        head = f"""func.func @f{number}(%n: index) -> i32 {{
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %s0 = arith.constant 0 : i32"""
        functions.append("\n".join([head, *opening, *closing, "return %r0 : i32\n}"]))
    return "\n".join(functions)


def splat(extent):
    type = f"tensor<{extent}x{extent}xf32>"
    body = f"%a = arith.constant dense<1.5> : {type}\n%b = arith.addf %a, %a : {type}"
    return f"func.func @f() -> {type} {{\n{body}\nreturn %b : {type}\n}}"


SHAPES = {
    shape.__name__: shape
    for shape in (
        mixed,
        long_block,
        diamonds,
        call_chain,
        many_callers,
        wide_switch,
        guarded_stores,
        nested_loops,
    )
}
