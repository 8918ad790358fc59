"""Seeded programs that are nearly all control flow: empty blocks, constant and repeated branches,
irreducible loops and dead arguments. A counter that every backward branch tests makes them end."""

from random import Random


def flow_graph(seed):
    random = Random(seed)
    count = random.randint(2, 9)
    arities = [random.randint(0, 3) for _ in range(count)]
    lines = [
        "func.func private @f(%x: i32, %y: i32, %p: i1, %fuel: memref<i32>) -> i32 {",
        "%zero = arith.constant 0 : i32",
        "%one = arith.constant 1 : i32",
        "%yes = arith.constant true",
        "%no = arith.constant false",
        "%not = arith.xori %p, %yes : i1",
    ]

    def jump(lowest, values):
        target = random.randrange(lowest, min(count, lowest + random.choice((2, count))))
        passed = [random.choice(values) for _ in range(arities[target])]
        types = ", ".join(["i32"] * len(passed))
        return f"^b{target}" + f"({', '.join(passed)} : {types})" * bool(passed)

    outer = ["%x", "%y", "%one"]
    lines.append(f"cf.cond_br {random.choice(('%p', '%no'))}, {jump(0, outer)}, {jump(0, outer)}")
    for block, arity in enumerate(arities):
        own = [f"%a{block}_{index}" for index in range(arity)]
        lines.append(f"^b{block}({', '.join(f'{name}: i32' for name in own)}):")
        values, onward = [*own, *own, *outer], block + 1
        if random.random() < 0.4:
            lines.append(f"%s{block} = arith.addi {random.choice(values)}, %one : i32")
            values += [f"%s{block}"] * 3
        if random.random() < 0.3:
            lines.append(f"vector.print {random.choice(values)} : i32")
        match "return" if onward == count else random.choice(("br", "br", "if", "switch", "loop")):
            case "return":
                lines.append(f"return {random.choice(values)} : i32")
            case "br":
                lines.append(f"cf.br {jump(onward, values)}")
            case "if":
                condition = random.choice(("%p", "%not", "%yes", "%no"))
                lines.append(
                    f"cf.cond_br {condition}, {jump(onward, values)}, {jump(onward, values)}"
                )
            case "switch":
                ways = ", ".join(f"{case}: {jump(onward, values)}" for case in ("default", 1, 2, 3))
                lines.append(f"cf.switch {random.choice(values)} : i32, [{ways}]")
            case _:
                lines += [
                    f"%had{block} = memref.load %fuel[] : memref<i32>",
                    f"%left{block} = arith.subi %had{block}, %one : i32",
                    f"memref.store %left{block}, %fuel[] : memref<i32>",
                    f"%go{block} = arith.cmpi sgt, %left{block}, %zero : i32",
                    f"cf.cond_br %go{block}, {jump(0, values)}, {jump(onward, values)}",
                ]
    lines += ["}", "func.func @main() {", "%fuel = memref.alloca() : memref<i32>"]
    for run, (x, y, p) in enumerate(((1, 2, "true"), (3, 0, "false"), (2, 1, "false"))):
        lines += [
            f"%x{run} = arith.constant {x} : i32",
            f"%y{run} = arith.constant {y} : i32",
            f"%p{run} = arith.constant {p}",
            f"%f{run} = arith.constant 4 : i32",
            f"memref.store %f{run}, %fuel[] : memref<i32>",
            f"%r{run} = func.call @f(%x{run}, %y{run}, %p{run}, %fuel)"
            " : (i32, i32, i1, memref<i32>) -> i32",
            f"vector.print %r{run} : i32",
        ]
    return "\n".join([*lines, "return", "}"])
