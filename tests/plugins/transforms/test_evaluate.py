from dataclasses import replace

import pytest

from kildall.ir.adapter.nodes import op_name, walk
from kildall.ir.interpreter import Interpreter
from kildall.ir.models import Dialect
from kildall.ir.symbols import Symbols
from kildall.plugins import Registry, hookimpl, optimize, parse, to_text
from kildall.plugins.dialects.common.families import constant_op
from support import CASES, header
from support.generator.differential import MODELS, REGISTRY, read


def evaluated(text, passes="evaluate", registry=REGISTRY):
    """`@f` after the passes, written and read back."""
    module = parse(text, mlir_opt="none", registry=registry)
    optimize(module, passes, registry=registry)
    module = parse(to_text(module, registry=registry), mlir_opt="none", registry=registry)
    return Symbols(registry.models).members(module)["f"]


def names_in(function):
    return {op_name(op) for op in walk(function)} - {"func.func", "func.return", "arith.constant"}


def returned(function):
    last = function.regions[0].last_block.last_op
    return [value.owner.properties["value"].value.data for value in last.operands]


def calling(body, others="", argument=5, result="i32"):
    return f"""{others}
    func.func @g(%x: i32) -> {result} {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      {body}
      return %r : {result}
    }}
    func.func @f() -> {result} {{
      %x = arith.constant {argument} : i32
      %r = func.call @g(%x) : (i32) -> {result}
      return %r : {result}
    }}"""


@pytest.mark.parametrize("name", ["two-calls", "for-four-trips"])
@pytest.mark.parametrize("passes", ["evaluate,sccp", "default"])
def test_samples(name, passes):
    path = CASES / "constants" / f"{name}.mlir"
    assert returned(evaluated(path.read_text(), passes)) == [int(header(path, "RETURNS"))]


FIBONACCI = """
  %small = arith.cmpi sle, %x, %one : i32
  %r = scf.if %small -> i32 {
    scf.yield %x : i32
  } else {
    %a = arith.subi %x, %one : i32
    %b = arith.subi %a, %one : i32
    %p = func.call @g(%a) : (i32) -> i32
    %q = func.call @g(%b) : (i32) -> i32
    %sum = arith.addi %p, %q : i32
    scf.yield %sum : i32
  }
"""
LOAD_GLOBAL = "%m = memref.get_global @cell : memref<i32>\n%r = memref.load %m[] : memref<i32>"
LOCAL = "%m = memref.alloca() : memref<i32>\n"
LOAD = "%r = memref.load %m[] : memref<i32>"
STORE = "memref.store %x, %m[] : memref<i32>\n"
PLUS_ONE = "%r = arith.addi %x, %one : i32"
WIDE = """
  %big = index.constant 4294967296
  %i = index.casts %x : i32 to index
  %q = index.minu %big, %i
  %r = index.casts %q : index to i32
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (calling(FIBONACCI, argument=40), 102334155),
        (calling(LOCAL + STORE + LOAD), 5),
        (calling(LOAD_GLOBAL, "memref.global constant @cell : memref<i32> = dense<9>"), 9),
        (calling("%unused = ub.poison : i32\n" + PLUS_ONE), 6),
        (calling('%t = arith.constant true\ncf.assert %t, "holds"\n' + PLUS_ONE), 6),
    ],
    ids=["memoised", "local memory", "constant global", "unused poison", "passing assertion"],
)
def test_calls_become_constants(text, expected):
    function = evaluated(text)
    assert (names_in(function), returned(function)) == (set(), [expected])


LEFT_ALONE = {
    "undefined": calling("%r = arith.divui %x, %zero : i32"),
    "poison": calling("%r = arith.shli %one, %x : i32", argument=32),
    "unwritten": calling(LOCAL + LOAD),
    "prints": calling("vector.print %x : i32\n" + PLUS_ONE),
    "fails": calling('%no = arith.constant false\ncf.assert %no, "fails"\n' + PLUS_ONE),
    "unknown op": calling('"some.op"() : () -> ()\n' + PLUS_ONE),
    "external": calling("%r = func.call @h() : () -> i32", "func.func private @h() -> i32"),
    "mutable global": calling(LOAD_GLOBAL, "memref.global @cell : memref<i32> = dense<9>"),
    "returns a buffer": calling("%r = memref.alloc() : memref<i32>", result="memref<i32>"),
    "endless loop": calling(PLUS_ONE + "\ncf.br ^spin\n^spin:\ncf.br ^spin\n^never:"),
    "endless recursion": calling("%r = func.call @g(%x) : (i32) -> i32"),
    "index widths differ": calling(WIDE),
    "either zero": calling(
        "%p = arith.sitofp %zero : i32 to f32\n%n = arith.negf %p : f32\n"
        "%r = arith.minnumf %p, %n : f32",
        result="f32",
    ),
    "bits of a NaN": calling(
        "%z = arith.sitofp %zero : i32 to f32\n%n = arith.divf %z, %z : f32\n"
        "%r = arith.bitcast %n : f32 to i32"
    ),
    "a poison lane": calling(
        "%v = arith.constant dense<[1, 40]> : vector<2xi32>\n"
        "%r = arith.shli %v, %v : vector<2xi32>",
        result="vector<2xi32>",
    ),
}


@pytest.mark.parametrize("case", LEFT_ALONE)
def test_calls_that_must_stay(case):
    assert names_in(evaluated(LEFT_ALONE[case])) == {"func.call"}


def test_a_given_index_width_settles_it():
    registry = Registry(index_width=64, installed=False)
    assert returned(evaluated(calling(WIDE), registry=registry)) == [5]


@pytest.mark.parametrize("distinct", [False, True])
def test_no_constant_stands_in_for_a_distinct_one(distinct):
    class Plugin:
        @hookimpl
        def kildall_dialects(self):
            op = replace(constant_op("reg.constant"), operands=0, results=1, properties=["value"])
            return [Dialect("reg", [op], distinct=distinct)]

    text = calling('%r = "reg.constant"() <{value = 3 : i32}> : () -> i32')
    function = evaluated(text, registry=Registry([Plugin()], installed=False))
    assert ("func.call" in names_in(function)) == distinct


def test_a_chain_of_dependent_calls_takes_one_pass():
    steps = "".join(
        f"%y{i} = func.call @g(%x{i}) : (i32) -> i32\n%x{i + 1} = arith.addi %y{i}, %x0 : i32\n"
        for i in range(50)
    )
    text = f"""
    func.func @g(%x: i32) -> i32 {{
      %r = arith.addi %x, %x : i32
      return %r : i32
    }}
    func.func @f() -> i32 {{
      %x0 = arith.constant 1 : i32
      {steps}
      return %x50 : i32
    }}"""
    function = evaluated(text, "evaluate,sccp")
    assert (names_in(function), returned(function)) == (set(), [-1])


def test_long_runs_share_one_budget_and_leave_room_for_short_ones(monkeypatch):
    def loop(name, trips):
        return f"""%n{name} = arith.constant {trips} : index
        %{name} = scf.for %i = %c0 to %n{name} step %c1 iter_args(%sum = %c0) -> index {{
          %next = arith.addi %sum, %i : index
          scf.yield %next : index
        }}
        """

    text = f"""func.func @f() -> index {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {"".join(loop(f"long{index}", 10**9) for index in range(100))}{loop("short", 10)}
      return %short : index
    }}"""
    steps, allow = [], Interpreter.allow
    monkeypatch.setattr(Interpreter, "allow", lambda i, n: (steps.append(i.steps), allow(i, n)))
    assert returned(evaluated(text)) == [45]
    assert 100_000 < steps[-1] < 130_000


def counting(inside="", start="%zero"):
    """Sums 0 to 9 in a loop of blocks, between two effects."""
    return f"""
    memref.global constant @table : memref<i32> = dense<1>
    func.func @f(%x: i32) -> (i32, i32) {{
      %zero = arith.constant 0 : i32
      %ten = arith.constant 10 : i32
      %table = memref.get_global @table : memref<i32>
      %skip = arith.cmpi eq, %x, %zero : i32
      vector.print %x : i32
      cf.cond_br %skip, ^early, ^head({start}, %zero : i32, i32)
    ^early:
      return %x, %x : i32, i32
    ^head(%i: i32, %sum: i32):
      %more = arith.cmpi slt, %i, %ten : i32
      cf.cond_br %more, ^body, ^done(%sum : i32)
    ^body:
      %one = memref.load %table[] : memref<i32>
      %j = arith.addi %i, %one : i32
      %next = arith.addi %sum, %i : i32
      {inside}
      cf.br ^head(%j, %next : i32, i32)
    ^done(%total: i32):
      vector.print %i : i32
      return %total, %i : i32, i32
    }}"""


def test_a_loop_of_blocks_becomes_a_branch():
    function = evaluated(counting(), "evaluate,sccp")
    assert "arith.addi" not in names_in(function)
    assert returned(function) == [45, 10]
    assert [Interpreter(MODELS).call(function, [x]) for x in (0, 1)] == [[0, 0], [45, 10]]


@pytest.mark.parametrize(
    "text",
    [
        counting(start="%x"),
        counting("vector.print %i : i32"),
        counting("%q = arith.divui %ten, %x : i32"),
        counting().replace("return %x, %x : i32, i32", "cf.br ^head(%ten, %ten : i32, i32)"),
    ],
    ids=["unknown start", "effect", "unknown input", "two ways in"],
)
def test_loops_of_blocks_that_must_stay(text):
    assert not optimize(read(text), "evaluate", registry=REGISTRY)


def test_an_inner_loop_of_blocks_goes_though_the_outer_one_stays():
    text = """
    llvm.func @f(%n: i32) -> i32 {
      %zero = llvm.mlir.constant(0 : i32) : i32
      %three = llvm.mlir.constant(3 : i32) : i32
      llvm.br ^outer(%zero : i32)
    ^outer(%total: i32):
      llvm.br ^inner(%three : i32)
    ^inner(%power: i32):
      %next = llvm.mul %power, %three : i32
      %limit = llvm.mlir.constant(50 : i32) : i32
      %small = llvm.icmp "slt" %next, %limit : i32
      llvm.cond_br %small, ^inner(%next : i32), ^latch
    ^latch:
      %sum = llvm.add %total, %next : i32
      %more = llvm.icmp "slt" %sum, %n : i32
      llvm.cond_br %more, ^outer(%sum : i32), ^done
    ^done:
      llvm.return %sum : i32
    }"""
    function = evaluated(text)
    assert "llvm.mul" not in names_in(function)
    assert all(op_name(op).startswith("llvm.") for op in walk(function))
    assert Interpreter(MODELS).call(function, [100]) == [162]
