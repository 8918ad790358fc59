"""Constants in the members of composites, and through the casts that lowering leaves."""

import pytest

from kildall.dataflow import TOP
from kildall.ir import op_name, walk
from kildall.plugins import analyze, parse
from support import mlir_opt, needs_llvm
from support.transforms import returned, transformed

WORDS = {
    "$S": "!llvm.struct<(ptr, i64, array<2 x i64>)>",
    "$D": "!llvm.struct<(ptr, ptr, i64, array<2 x i64>, array<2 x i64>)>",
    "$V": "vector<2xi64>",
    "cast ": "builtin.unrealized_conversion_cast ",
    "get ": "llvm.extractvalue ",
    "put ": "llvm.insertvalue ",
}
PROGRAM = """
func.func private @second(%s: $S) -> i64 {
  %r = get %s[1] : $S
  return %r : i64
}
func.func @f(%x: i64, %c: i1, %n: index, %s: $S, %v: $V, %d: $D, %m: memref<?x4xf32>) -> TYPE {
  %seven = arith.constant 7 : i64
  %eight = arith.constant 8 : i64
  %one = arith.constant 1 : index
  %nine = arith.constant 9 : index
  %s7 = put %seven, %s[1] : $S
  %v7 = vector.insert %seven, %v[1] : i64 into $V
  BODY
  return %r : TYPE
}"""


def loop(start, step):
    return f"""%a = {start}
    %l = scf.for %i = %one to %n step %one iter_args(%t = %a) -> $S {{
      {step}
      scf.yield %u : $S
    }}
    %r = get %l[1] : $S"""


def either(other):
    return f"{other}\n%j = arith.select %c, %s7, %b : $S\n%r = get %j[1] : $S"


def field(path, type, view=""):
    source = f"%w = {view}" if view else f'%w = "some.buffer"() : () -> {type}'
    return f"{source}\n%a = cast %w : {type} to $D\n%r = get %a[{path}] : $D"


def back(via, type="index", value="%nine"):
    hops = [type, *via, type]
    names = [value, *(f"%t{i}" for i in range(len(via))), "%r"]
    steps = zip(names[1:], names, hops, hops[1:], strict=False)
    return "\n".join("{} = cast {} : {} to {}".format(*step) for step in steps)


STRIDED = "memref<2x?xf32, strided<[?, 3], offset: 5>>"
BUILT = "%a = put %seven, %d[3, 0] : $D\n%b = cast %a : $D to memref<?x4xf32>\n"
WINDOW = "memref<?x?xf32, strided<[?, 1], offset: ?>>"
VIEWED = f"""%a = memref.alloc(%n, %nine) : memref<?x?xf32>
%b = memref.subview %a[%one, 2] [%n, %one] [2, 1] : memref<?x?xf32> to {WINDOW}
"""
METADATA = f"""%p:6 = memref.extract_strided_metadata %b
: {WINDOW} -> memref<f32>, index, index, index, index, index
"""
FOLDS = [
    (f"{VIEWED}%r = memref.dim %b, %one : {WINDOW}", "1", "index"),
    (f"{VIEWED}%r = memref.dim %b, %n : {WINDOW}", "?", "index"),
    *(
        (f"{VIEWED}{METADATA}%r = cast %p#{position} : index to i64", expected)
        for position, expected in enumerate(["11", "?", "1", "18", "1"], 1)
    ),
    (
        """%a = arith.constant dense<0> : vector<100xi64>
        %b = vector.insert %seven, %a[99] : i64 into vector<100xi64>
        %r = vector.extract %b[99] : i64 from vector<100xi64>""",
        "7",
    ),
    (
        """%a = llvm.mlir.zero : !llvm.struct<(i64, array<100 x i64>)>
        %b = put %seven, %a[1, 99] : !llvm.struct<(i64, array<100 x i64>)>
        %r = get %b[1, 99] : !llvm.struct<(i64, array<100 x i64>)>""",
        "7",
    ),
    (
        """%a = complex.constant [1.0, 2.0] : complex<f64>
        %b = cast %a : complex<f64> to !llvm.struct<(f64, f64)>
        %r = get %b[1] : !llvm.struct<(f64, f64)>""",
        "2.0",
        "f64",
    ),
    ("%r = func.call @second(%s7) : ($S) -> i64", "7"),
    ("%r = func.call @second(%s7) : ($S) -> i64\n%q = func.call @second(%s) : ($S) -> i64", "?"),
    (
        """%a = put %eight, %s7[2, 1] : $S
        %b = get %a[2] : $S
        %r = get %b[1] : !llvm.array<2 x i64>""",
        "8",
    ),
    ("%a = put %x, %s7[1] : $S\n%r = get %a[1] : $S", "?"),
    ("%a = llvm.mlir.zero : $S\n%r = get %a[2, 1] : $S", "0"),
    ("%a = llvm.freeze %s7 : $S\n%r = get %a[1] : $S", "?"),
    (either("%b = put %x, %s7[2, 0] : $S"), "7"),
    (either("%b = put %eight, %s7[1] : $S"), "?"),
    (either("%b = llvm.mlir.poison : $S"), "7"),
    (either("%b = llvm.mlir.undef : $S"), "?"),
    (loop("put %x, %s7[2, 0] : $S", "%u = put %eight, %t[2, 1] : $S"), "7"),
    # The 8 takes two trips to reach the member.
    (
        loop(
            "put %seven, %s7[2, 0] : $S",
            "%e = get %t[2, 0] : $S\n%w = put %e, %t[1] : $S\n%u = put %eight, %w[2, 0] : $S",
        ),
        "?",
    ),
    (
        loop(
            "put %x, %s7[2, 0] : $S",
            "%p = cast %t : $S to !llvm.ptr\n%u = put %p, %t[0] : $S",
        ),
        "7",
    ),
    (
        """%a = arith.constant dense<[1, 2]> : $V
        %b = arith.constant dense<[3, 2]> : $V
        %j = arith.select %c, %a, %b : $V
        %r = vector.extract %j[1] : i64 from $V""",
        "2",
    ),
    ("%a = arith.muli %v7, %v7 : $V\n%r = vector.extract %a[%one] : i64 from $V", "49"),
    ("%a = arith.muli %v7, %v7 : $V\n%r = vector.extract %a[0] : i64 from $V", "?"),
    ("%a = llvm.shufflevector %v, %v7 [3, 0] : $V\n%r = vector.extract %a[0] : i64 from $V", "7"),
    ("%a = vector.insert %x, %v7[%n] : i64 into $V\n%r = vector.extract %a[1] : i64 from $V", "?"),
    ("%r = llvm.extractelement %v7[%x : i64] : $V", "?"),
    ("%r = llvm.extractelement %v7[%seven : i64] : $V", "?"),
    (
        """%a = vector.from_elements %x, %x, %eight, %x : vector<2x2xi64>
        %b = vector.extract %a[1] : $V from vector<2x2xi64>
        %r, %q = vector.to_elements %b : $V""",
        "8",
    ),
    ("%r = vector.insert %eight, %v7[0] : i64 into $V", "dense<[8, 7]>", "$V"),
    ("%r = cast %nine : index to i64", "9"),
    ("%r = cast %nine : index to i32", "?", "i32"),
    ("%r = cast %seven : i64 to f64", "?", "f64"),
    ("%r = cast %seven : i64 to i32", "?", "i32"),
    ("%a = cast %seven : i64 to ui64\n%r = cast %a : ui64 to index", "7", "index"),
    ("%a = cast %seven : i64 to !some.type\n%r = cast %a : !some.type to index", "?", "index"),
    ("%a = cast %nine : index to i32\n%r = cast %a : i32 to i64", "?"),
    (back([]), "9", "index"),
    (back(["i32"]), "9", "index"),
    (back(["!some.type", "f32", "i64"]), "9", "index"),
    ("%a:2 = cast %seven : i64 to i32, i32\n%r = cast %a#0, %a#1 : i32, i32 to i64", "7"),
    ("%a:2 = cast %seven : i64 to i32, i32\n%r = cast %a#1, %a#0 : i32, i32 to i64", "?"),
    (
        """%a = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xindex>
        %b = cast %a : vector<2x2xindex> to !llvm.array<2 x $V>
        %r = get %b[1] : !llvm.array<2 x $V>""",
        "dense<[3, 4]>",
        "$V",
    ),
    (
        """%a = cast %v7 : $V to vector<2xindex>
        %r = vector.extract %a[1] : index from vector<2xindex>""",
        "7",
        "index",
    ),
    ("%a = arith.constant dense<3> : vector<1xi64>\n%r = cast %a : vector<1xi64> to i64", "3"),
    (field("2", STRIDED), "5"),
    (field("3, 0", STRIDED), "2"),
    (field("3, 1", STRIDED), "?"),
    (field("4, 0", STRIDED), "?"),
    (field("4, 1", STRIDED), "3"),
    (field("4, 0", "memref<?x4xf32>"), "4"),
    (field("2", "memref<4xf32>"), "?"),
    (field("3, 0", "memref<?x4xf32>", "memref.alloc(%nine) : memref<?x4xf32>"), "9"),
    (
        BUILT
        + """%z = arith.subi %one, %one : index
        %r = memref.dim %b, %z : memref<?x4xf32>""",
        "7",
        "index",
    ),
    *(
        (
            BUILT
            + f"""%j = scf.if %c -> memref<?x4xf32> {{ scf.yield %b : memref<?x4xf32> }}
            else {{ scf.yield {other} : memref<?x4xf32> }}
            %e = cast %j : memref<?x4xf32> to $D
            %r = get %e[3, {index}] : $D""",
            expected,
        )
        for other, index, expected in (("%b", 0, "7"), ("%b", 1, "4"), ("%m", 0, "?"))
    ),
]


def function(body, type="i64"):
    text = PROGRAM.replace("BODY", body).replace("TYPE", type)
    for word, meaning in WORDS.items():
        text = text.replace(word, meaning)
    return text


@pytest.mark.parametrize("case", FOLDS)
def test_fold(case):
    body, expected, *type = case
    assert returned(transformed(function(body, *type), "sccp")) == expected


@needs_llvm
@pytest.mark.parametrize("passes", ["sccp", "default"])
def test_the_results_are_valid(passes):
    outputs = (transformed(function(body, *type), passes) for body, _, *type in FOLDS)
    assert mlir_opt("\n".join(outputs)).count("@f(") == len(FOLDS)


def test_a_value_that_is_partly_constant_is_top():
    module = parse(function("%r = get %s7[1] : $S"))
    facts = analyze(module, "constant")
    assert [facts[x.results[0]] for x in walk(module) if "insert" in op_name(x)] == [TOP, TOP]


@pytest.mark.parametrize(("type", "expected"), [("i32", "9"), ("i64", "?")])
def test_an_index_is_the_integer_of_its_declared_width(type, expected):
    text = function(f"%r = cast %nine : index to {type}", type)
    spec = "dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>"
    assert returned(transformed(f"module attributes {{{spec}}} {{{text}}}", "sccp")) == expected


def test_ranges_and_bits_pass_through_casts():
    module = parse(
        function("%a = arith.andi %x, %seven : i64\n%r = cast %a : i64 to index", "index")
    )
    (cast,) = (op for op in walk(module) if "cast" in op_name(op))
    for name in ("range", "known-bits"):
        facts = analyze(module, name)
        assert facts[cast.results[0]] == facts[cast.operands[0]] != facts[cast.parent.args[0]]


@needs_llvm
@pytest.mark.parametrize("via", [[], ["i64"], ["!some.type"]])
def test_a_constant_stays_hidden_from_an_op_that_rejects_it(via):
    body = f"""%zero = arith.constant 0 : index
    {back(via, value="%zero")}
    scf.parallel (%i) = (%one) to (%n) step (%r) {{ vector.print %i : index }}"""
    output = transformed(function(body, "index"), "default")
    assert "unrealized_conversion_cast" in mlir_opt(output)
    assert transformed(output, "default") == output
