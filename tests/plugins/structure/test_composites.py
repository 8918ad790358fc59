"""Extracts, inserts and casts, where no member is a constant."""

import random

import pytest

from kildall.ir import op_name, walk
from kildall.plugins import parse
from support import mlir_opt, needs_llvm, run_mlir
from support.behaviour import check_behaviour, printed, settled

ARRAY = "!llvm.array<2 x i64>"
STRUCT = f"!llvm.struct<(ptr, i64, {ARRAY})>"
ROW, GRID = "vector<2xi64>", "vector<2x2xi64>"
WORDS = {
    "$A": ARRAY,
    "$S": STRUCT,
    "$V": ROW,
    "$G": GRID,
    "cast ": "builtin.unrealized_conversion_cast ",
    "get ": "llvm.extractvalue ",
    "put ": "llvm.insertvalue ",
}
HEADER = "func.func @f(%x: i64, %y: i64, %n: index, %a: $A, %s: $S, %v: $V, %g: $G)"
UNPACKED = "%0 = get %s[0] : $S\n%1 = get %s[1] : $S\n%2 = get %s[2, 0] : $S\n"
REPACKED = """%u = llvm.mlir.undef : $S
%3 = put %2, %u[2, 0] : $S
%4 = put %1, %3[1] : $S
%5 = put %0, %4[0] : $S
"""

# The ops, the type of %r, and what is left: the names of the ops, and then the value returned.
CASES = [
    ("%0 = llvm.mlir.zero : $S\n%r = get %0[2, 1] : $S", "i64", "constant %c0_i64"),
    ("%0 = put %x, %s[1] : $S\n%1 = put %y, %0[2, 0] : $S\n%r = get %1[1] : $S", "i64", "%x"),
    ("%0 = put %x, %s[1] : $S\n%r = get %0[2, 0] : $S", "i64", "extractvalue %r"),
    ("%0 = put %x, %s[2, 0] : $S\n%r = get %0[2] : $S", "$A", "insertvalue extractvalue %r"),
    ("%0 = put %a, %s[2] : $S\n%r = get %0[2, 1] : $S", "i64", "extractvalue %r"),
    ("%0 = put %x, %a[1] : $A\n%1 = put %0, %s[2] : $S\n%r = get %1[2, 1] : $S", "i64", "%x"),
    ("%0 = put %x, %s[2, 1] : $S\n%1 = get %0[2] : $S\n%r = get %1[1] : $A", "i64", "%x"),
    ("%0 = put %x, %s[2, 1] : $S\n%r = put %a, %0[2] : $S", "$S", "insertvalue %r"),
    ("%0 = put %a, %s[2] : $S\n%r = put %x, %0[2, 1] : $S", "$S", "insertvalue insertvalue %r"),
    ("%0 = get %s[1] : $S\n%r = put %0, %s[1] : $S", "$S", "%s"),
    ("%0 = get %a[1] : $A\n%r = put %0, %a[0] : $A", "$A", "extractvalue insertvalue %r"),
    (f"{UNPACKED}{REPACKED}%6 = get %s[2, 1] : $S\n%r = put %6, %5[2, 1] : $S", "$S", "%s"),
    (f"{UNPACKED}{REPACKED}%r = put %x, %5[2, 1] : $S", "$S", "insertvalue %r"),
    (
        # What is left out is undef, which a member of %a that is poison would not refine.
        "%u = llvm.mlir.undef : $A\n%0 = get %a[0] : $A\n%r = put %0, %u[0] : $A",
        "$A",
        "undef extractvalue insertvalue %r",
    ),
    (
        """%0 = vector.insert %x, %v[%n] : i64 into $V
        %r = vector.extract %0[%n] : i64 from $V""",
        "i64",
        "%x",
    ),
    (
        """%0 = vector.insert %x, %v[%n] : i64 into $V
        %r = vector.extract %0[0] : i64 from $V""",
        "i64",
        "insert extract %r",
    ),
    (
        """%0 = vector.from_elements %x, %x, %y, %x : $G
        %1 = vector.extract %0[1] : $V from $G
        %r, %2 = vector.to_elements %1 : $V""",
        "i64",
        "%y",
    ),
    ("%0:2 = vector.to_elements %v : $V\n%r = vector.from_elements %0#0, %0#1 : $V", "$V", "%v"),
    (
        """%0 = vector.extract %g[1, 0] : i64 from $G
        %1 = vector.extract %g[1, 1] : i64 from $G
        %r = spirv.CompositeConstruct %0, %1 : (i64, i64) -> $V""",
        "$V",
        "extract %0",
    ),
    (
        """%0 = vector.extract %g[1] : $V from $G
        %r = spirv.CompositeExtract %0[1 : i32] : $V""",
        "i64",
        "extract CompositeExtract %r",
    ),
    (
        """%0 = spirv.CompositeConstruct %v, %x : ($V, i64) -> vector<3xi64>
        %r = spirv.CompositeExtract %0[1 : i32] : vector<3xi64>""",
        "i64",
        "CompositeConstruct CompositeExtract %r",
    ),
    (
        "%0 = cast %n : index to i32\n%1 = cast %0 : i32 to f32\n%r = cast %1 : f32 to index",
        "index",
        "%n",
    ),
    ("%0 = cast %x, %y : i64, i64 to !a.b\n%1, %r = cast %0 : !a.b to i64, i64", "i64", "%y"),
]


def function(body, type):
    text = f"{HEADER} -> {type} {{\n{body}\nreturn %r : {type}\n}}"
    for word, meaning in WORDS.items():
        text = text.replace(word, meaning)
    return text


def summary(text):
    *ops, _ = (op_name(op).split(".")[-1] for op in list(walk(parse(text)))[2:])
    return " ".join([*ops, text.split("return ")[1].split()[0]])


@pytest.mark.parametrize(("body", "type", "expected"), CASES)
def test_rewrite(body, type, expected):
    assert summary(settled(function(body, type), "canonicalize")) == expected


@needs_llvm
def test_the_results_are_valid():
    outputs = (settled(function(body, type), "canonicalize") for body, type, _ in CASES)
    assert mlir_opt("\n".join(outputs)).count("@f(") == len(CASES)


def test_a_long_chain_is_gone_through_once():
    count = 300
    type = f"!llvm.array<{count + 1} x array<1 x i64>>"
    lines = [f"func.func @f(%w0: {type}, {', '.join(f'%x{i}: i64' for i in range(count))}) {{"]
    lines += [f"%w{i + 1} = llvm.insertvalue %x{i}, %w{i}[{i}, 0] : {type}" for i in range(count)]
    for i in range(count + 1):
        lines += [
            f"%r{i} = llvm.extractvalue %w{count}[{i}, 0] : {type}",
            f"vector.print %r{i} : i64",
        ]
    output = settled("\n".join([*lines, "return }"]), "canonicalize")
    shown = [line.split()[1] for line in output.splitlines() if "print" in line]
    assert shown == [*(f"%x{i}" for i in range(count)), f"%r{count}"]
    assert "insertvalue" not in output


PLACES = {
    STRUCT: [("1", "i64"), ("2", ARRAY), ("2, 0", "i64"), ("2, 1", "i64")],
    ARRAY: [("0", "i64"), ("1", "i64")],
    GRID: [("0", ROW), ("1", ROW), ("0, 1", "i64"), ("1, 0", "i64"), ("1, 1", "i64")],
    ROW: [("0", "i64"), ("1", "i64")],
}


def random_op(rng, pool, depth):
    """An op on the values of `pool`, without its result's name, and that result's type."""
    type = rng.choice(list(PLACES))
    (path, inner), is_vector = rng.choice(PLACES[type]), type.startswith("vector")
    whole, other, member = (rng.choice(pool[each][-4:]) for each in (type, type, inner))
    kind = rng.choice("eeeiiiisacfl" if depth else "eeiia")
    if kind == "e" and is_vector:
        return f"vector.extract {whole}[{path}] : {inner} from {type}", inner
    if kind == "e":
        return f"llvm.extractvalue {whole}[{path}] : {type}", inner
    if kind == "i" and is_vector:
        return f"vector.insert {member}, {whole}[{path}] : {inner} into {type}", type
    if kind == "i":
        return f"llvm.insertvalue {member}, {whole}[{path}] : {type}", type
    if kind == "s":
        return f"arith.select {rng.choice(['%p', '%q'])}, {whole}, {other} : {type}", type
    if kind in "ac":
        type = rng.choice(["i64", ROW])
        x, y = rng.choices(pool[type], k=2)
        if kind == "a":
            return f"arith.{rng.choice(['addi', 'muli', 'andi'])} {x}, {y} : {type}", type
        if type == ROW:
            return f"llvm.shufflevector {x}, {y} {rng.choices(range(4), k=2)} : {ROW}", ROW
        return f"vector.from_elements {x}, {y} : {ROW}", ROW
    inside = {key: list(values) for key, values in pool.items()}
    inside[type] += ["%t"] * 3 if kind == "l" else []
    body = f"{{ {random_ops(rng, inside, 6, 0)} scf.yield {inside[type][-1]} : {type} }}"
    if kind == "f":
        return f"scf.if %p -> {type} {body} else {{ scf.yield {other} : {type} }}", type
    return f"scf.for %i = %c0 to %n step %c1 iter_args(%t = {whole}) -> {type} {body}", type


def random_ops(rng, pool, count, depth):
    text = ""
    for _ in range(count):
        (op, type), name = random_op(rng, pool, depth), f"%v{rng.getrandbits(40)}"
        text += f"{name} = {op}\n"
        if type == "i64":
            text += f"vector.print {name} : {type}\n"
        pool[type].append(name)
    return text


def random_program(seed):
    rng = random.Random(seed)
    pool = {"i64": ["%x", "%k", "%j"], STRUCT: ["%s"], ARRAY: ["%a"], GRID: ["%g"], ROW: ["%r"]}
    return f"""func.func @f(%x: i64, %p: i1, %q: i1, %n: index) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %k = arith.constant 3 : i64
      %j = arith.constant 5 : i64
      %s = llvm.mlir.zero : {STRUCT}
      %a = llvm.mlir.zero : {ARRAY}
      %g = vector.from_elements %x, %k, %j, %x : {GRID}
      %r = vector.broadcast %x : i64 to {ROW}
      {random_ops(rng, pool, 60, 1)}
      return
    }}
    func.func @main() {{
      %x = arith.constant 11 : i64
      %yes = arith.constant true
      %no = arith.constant false
      %n = arith.constant 3 : index
      call @f(%x, %yes, %no, %n) : (i64, i1, i1, index) -> ()
      call @f(%x, %no, %yes, %n) : (i64, i1, i1, index) -> ()
      return
    }}"""


@pytest.mark.parametrize("seed", range(8))
def test_a_random_program_prints_the_same(seed):
    check_behaviour(random_program(seed), "sccp")
    check_behaviour(random_program(seed), "canonicalize")


@needs_llvm
def test_compiled_code_agrees():
    text = random_program(100)
    assert run_mlir(settled(text, "default")) == printed(parse(text))[0]
