"""What passes find across calls: a call's own constant result, and what a callee stores."""

import pytest

from kildall.plugins import optimize, parse
from support import needs_llvm
from support.behaviour import settled
from support.generator.native import run_natively
from support.storing_calls import storing_program
from support.transforms import returned, transformed

NUMBERS = "".join(f"%k{n} = arith.constant {n} : i32\n" for n in range(10))
INDICES = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(5))
CONSTANTS = f"{NUMBERS}{INDICES}%yes = arith.constant true\n%no = arith.constant false\n"


def scaling(body, *passed, visibility="private", more=""):
    """`@f` returns what `@g(%x, %k, %p)` gives for each pair of constants."""
    calls = [f"%r{n} = call @g(%x, {x}) : (i32, i32, i1) -> i32" for n, x in enumerate(passed)]
    results, types = (
        ", ".join(f"%r{n}" for n in range(len(passed))),
        ", ".join(["i32"] * len(passed)),
    )
    lines = "\n".join(calls)
    return f"""{more}
    func.func {visibility} @g(%x: i32, %k: i32, %p: i1) -> i32 {{
      {CONSTANTS} vector.print %x : i32
      {body}
      return %r : i32
    }}
    func.func @f(%x: i32) -> ({types}) {{ {CONSTANTS} {lines}
      return {results} : {types}
    }}"""


NEXT = "%r = arith.addi %k, %k1 : i32"
INNER = (
    f"func.func @h(%k: i32) -> i32 {{ {NUMBERS} vector.print %k : i32\n{NEXT} return %r : i32 }}"
)
BY_CALL = {
    "a public callee": (scaling(NEXT, "%k1, %no", "%k5, %no", visibility=""), "2; 6"),
    "a chain": (
        scaling("%r = call @h(%k) : (i32) -> i32", "%k1, %no", "%k5, %no", more=INNER),
        "2; 6",
    ),
    "a flag": (
        scaling(
            "%r = scf.if %p -> i32 { scf.yield %k7 : i32 } else { scf.yield %x : i32 }",
            *("%x, %yes", "%x, %no"),
        ),
        "7; ?",
    ),
    "recursion": (
        scaling(
            """%end = arith.cmpi eq, %k, %k0 : i32
            %r = scf.if %end -> i32 { scf.yield %k1 : i32 } else {
              %less = arith.subi %k, %k1 : i32
              %rest = func.call @g(%x, %less, %p) : (i32, i32, i1) -> i32
              %all = arith.muli %rest, %k : i32
              scf.yield %all : i32
            }""",
            *("%k4, %no", "%x, %no"),
        ),
        "24; ?",
    ),
    "a member of a struct": (
        """!pair = !llvm.struct<(i32, i32)>
        llvm.func @first(%s: !pair) -> i32 {
          %r = llvm.extractvalue %s[0] : !pair
          llvm.return %r : i32
        }
        llvm.func @f(%s: !pair) -> i32 {
          %k = llvm.mlir.constant(3 : i32) : i32
          %t = llvm.insertvalue %k, %s[0] : !pair
          %r = llvm.call @first(%t) : (!pair) -> i32
          llvm.return %r : i32
        }""",
        "3",
    ),
    "vectors that agree in one lane": (
        """func.func private @g(%v: vector<2xi32>) -> i32 {
          %r = vector.extract %v[1] : i32 from vector<2xi32>
          return %r : i32
        }
        func.func @f() -> (i32, i32) {
          %a = arith.constant dense<[1, 2]> : vector<2xi32>
          %b = arith.constant dense<[1, 3]> : vector<2xi32>
          %r = call @g(%a) : (vector<2xi32>) -> i32
          %s = call @g(%b) : (vector<2xi32>) -> i32
          return %r, %s : i32, i32
        }""",
        "2; 3",
    ),
    "several results": (
        f"""func.func @g(%a: i32, %b: i32) -> (i32, i32) {{ return %b, %a : i32, i32 }}
        func.func @f(%x: i32) -> (i32, i32) {{ {NUMBERS}
          %r:2 = call @g(%k3, %x) : (i32, i32) -> (i32, i32)
          return %r#0, %r#1 : i32, i32
        }}""",
        "?; 3",
    ),
    "SPIR-V": (
        """spirv.module Logical GLSL450 {
          spirv.func @g(%a: i32, %b: i32) -> i32 "None" {
            %r = spirv.IMul %a, %b : i32
            spirv.ReturnValue %r : i32
          }
          spirv.func @f(%x: i32) -> i32 "None" {
            %k = spirv.Constant 0 : i32
            %r = spirv.FunctionCall @g(%x, %k) : (i32, i32) -> i32
            spirv.ReturnValue %r : i32
          }
        }""",
        "0",
    ),
}


@pytest.mark.parametrize("name", BY_CALL)
def test_a_call_has_its_own_result(name):
    text, expected = BY_CALL[name]
    assert set(returned(transformed(text, "sccp"))) <= set("?; ")
    assert returned(settled(text, "sccp{contexts=8}")) == expected
    assert returned(settled(text, "default")) == expected


def test_calls_past_the_limit_take_their_turn_unless_they_are_a_crowd():
    text = scaling(NEXT, *(f"%k{n}, {flag}" for flag in ("%no", "%yes") for n in range(10)))
    assert returned(settled(text, "sccp{contexts=2}")) == "; ".join(map(str, [*range(1, 11)] * 2))
    assert not optimize(parse(transformed(text, "sccp")), "sccp{contexts=1}")


def test_a_crowd_is_counted_through_the_callers_between():
    def wrapper(n):
        return f"""func.func @w{n}(%k: i32) -> i32 {{
          %r = call @h(%k) : (i32) -> i32
          return %r : i32
        }}
        func.func @f{n}() -> i32 {{ {NUMBERS}
          %r = call @w{n}(%k{n % 10}) : (i32) -> i32
          return %r : i32
        }}"""

    few, many = (INNER + "".join(map(wrapper, range(count))) for count in (2, 33))
    assert returned(settled(few, "sccp{contexts=2}"), "f0") == "1"
    assert returned(settled(many, "sccp{contexts=2}"), "f0") == "?"


M = "memref<4xi32>"
HALF = "memref<2xi32, strided<[1], offset: ?>>"


def store(value, place):
    return f"memref.store %{value}, %{place} : {M}\n"


def call(passed="%m, %n, %k4, %c1, %yes", name="g"):
    return f"func.call @{name}({passed}) : ({M}, {M}, i32, index, i1) -> ()\n"


def storing(callee, caller=None, reads="m[%c0]", inner="", attributes=""):
    """`@g` and `@h` take `%a, %b, %v, %i, %p`, and `@f` returns what it then reads."""
    places = reads.split()
    loads = "".join(f"%r{n} = memref.load %{x} : {M}\n" for n, x in enumerate(places))
    results, types = (
        ", ".join(f"%r{n}" for n in range(len(places))),
        ", ".join(["i32"] * len(places)),
    )
    parameters = f"%a: {M}, %b: {M}, %v: i32, %i: index, %p: i1"
    return f"""memref.global @shared : {M} = dense<0>
    func.func private @unknown()
    func.func @h({parameters}) {{ {CONSTANTS} {inner} return }}
    func.func @g({parameters}) {attributes} {{ {CONSTANTS} {callee} return }}
    func.func @f(%x: i32, %j: index, %q: i1, %u: {M}) -> ({types}) {{ {CONSTANTS}
      %m = memref.alloc() : {M}
      %n = memref.alloc() : {M}
      {GLOBAL} {caller or call()} {loads} return {results} : {types}
    }}"""


GLOBAL = f"%s = memref.get_global @shared : {M}\n"
UNKNOWN = "func.call @unknown() : () -> ()\n"
SEVEN, BOTH = store("k7", "a[%c0]"), store("k7", "a[%c0]") + store("k8", "b[%c0]")
MORE = "%w = arith.addi %v, %k1 : i32\n"
ONWARD = call("%a, %b, %v, %i, %p", "h")
UNSURE = call("%m, %n, %k4, %j, %q")
LOOP = "scf.for %t = %c0 to %i step %c1 {{ {} }}\n".format
BUMP = f"%v1 = memref.load %a[%c0] : {M}\n%w = arith.addi %v1, %v : i32\n" + store("w", "a[%c0]")
VIEWED = f"""%half = memref.subview %a[%i] [2] [1] : {M} to {HALF}
memref.store %v, %half[%c1] : {HALF}
"""
STORED = {
    "a constant": (storing(SEVEN), "7"),
    "after any other code": (storing(UNKNOWN + LOOP(UNKNOWN) + SEVEN, UNSURE), "7"),
    "before an unknown call": (storing(SEVEN + UNKNOWN), "?"),
    "an argument, at an argument": (storing(store("v", "a[%i]"), reads="m[%c1] m[%c0]"), "4; ?"),
    "at an unknown index": (storing(store("v", "a[%i]"), UNSURE, "m[%j] m[%c0]"), "4; ?"),
    "through a view": (storing(VIEWED, reads="m[%c2] m[%c1]"), "4; ?"),
    "a fill": (storing(f"linalg.fill ins(%v : i32) outs(%a : {M})\n", UNSURE, "m[%j]"), "4"),
    "a global, by a chain": (storing(ONWARD, None, "s[%c0]", GLOBAL + store("v", "s[%c0]")), "4"),
    "a value of each call's own": (
        storing(
            ONWARD,
            call() + call("%n, %n, %k8, %c1, %no"),
            "m[%c0] n[%c0]",
            MORE + store("w", "a[%c0]"),
        ),
        "5; 9",
    ),
    "such a value, in a long callee": (
        storing(LOOP(UNKNOWN) + MORE + store("w", "a[%c0]"), UNSURE),
        "5",
    ),
    "two buffers": (storing(BOTH, reads="m[%c0] n[%c0]"), "7; 8"),
    "one buffer twice": (storing(BOTH, call("%m, %m, %k4, %c1, %yes")), "8"),
    "two that may be one": (storing(BOTH, call("%u, %s, %x, %j, %q"), "u[%c0] s[%c0]"), "?; 8"),
    "under a known flag": (storing(f"scf.if %p {{ {SEVEN} }}\n"), "7"),
    "under an unknown one": (
        storing(f"scf.if %p {{ {SEVEN} }}\n", store("k1", "m[%c0]") + UNSURE),
        "?",
    ),
    "a loop of known trips": (storing(LOOP(store("v", "a[%t]")), reads="m[%c0] m[%c1]"), "4; ?"),
    "a sum": (storing(BUMP, store("k1", "m[%c0]") + call() + call()), "9"),
    "another cell": (storing(SEVEN, store("k1", "m[%c1]") + call(), "m[%c1]"), "1"),
    "a buffer that a loop leaves alone": (
        storing(
            LOOP(store("v", "a[%t]")),
            store("k1", "m[%c0]") + store("k2", "n[%c0]") + UNSURE,
            "m[%c0] n[%c0]",
        ),
        "?; 2",
    ),
    "a buffer that is freed": (
        storing(SEVEN + f"memref.dealloc %b : {M}\n", call("%u, %s, %x, %j, %q"), "u[%c0]"),
        "?",
    ),
    "a recursion that stores last": (
        storing(store("v", "a[%c0]") + f"scf.if %p {{ {MORE} {call('%a, %b, %w, %i, %no')} }}\n"),
        "?",
    ),
    "a callee that may be replaced": (
        storing(SEVEN, attributes="attributes {llvm.linkage = #llvm.linkage<weak>}"),
        "?",
    ),
}


@pytest.mark.parametrize("name", STORED)
def test_a_load_gives_what_a_callee_stored(name):
    text, expected = STORED[name]
    assert returned(settled(text, "forward-stores")) == expected


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [("llvm.noundef", "7"), ("llvm.byval = i32", "?"), ("llvm.dead_on_return", "?")],
)
def test_a_store_to_a_copy_is_not_the_callers(attribute, expected):
    text = f"""llvm.func @set(%a: !llvm.ptr {{{attribute}}}) {{ {NUMBERS}
      llvm.store %k7, %a : i32, !llvm.ptr
      llvm.return
    }}
    llvm.func @f(%m: !llvm.ptr) -> i32 {{
      llvm.call @set(%m) : (!llvm.ptr) -> ()
      %r = llvm.load %m : !llvm.ptr -> i32
      llvm.return %r : i32
    }}"""
    assert returned(settled(text, "default")) == expected


def test_a_callee_loads_what_its_caller_stored():
    text = f"""func.func @get(%a: {M}, %i: index) -> i32 {{
      %r = memref.load %a[%i] : {M}
      return %r : i32
    }}
    func.func @f(%m: {M}) -> (i32, i32) {{ {CONSTANTS} {store("k7", "m[%c0]")}
      %r = call @get(%m, %c0) : ({M}, index) -> i32
      %s = call @get(%m, %c1) : ({M}, index) -> i32
      return %r, %s : i32, i32
    }}"""
    assert returned(settled(text, "forward-stores")) == "7; ?"


@needs_llvm
def test_programs_whose_helpers_store_print_the_same():
    texts = list(map(storing_program, range(4)))
    after = [settled(x, "forward-stores" if n else "default") for n, x in enumerate(texts)]
    outputs = run_natively(texts + after)
    assert all(isinstance(x, list) for x in outputs) and outputs[:4] == outputs[4:]


@pytest.mark.parametrize(
    "call",
    [
        "llvm.call @set(%m) : (!llvm.ptr {llvm.byval = i32}) -> ()",
        "func.call @set(%m) {arg_attrs = [{llvm.byval = i32}]} : (!llvm.ptr) -> ()",
    ],
)
def test_a_call_may_itself_pass_a_copy(call):
    text = f"""{call[:4]}.func @set(%a: !llvm.ptr) {{ {NUMBERS}
      llvm.store %k7, %a : i32, !llvm.ptr
      {call[:4]}.return
    }}
    func.func @f(%m: !llvm.ptr) -> i32 {{
      {call}
      %r = llvm.load %m : !llvm.ptr -> i32
      return %r : i32
    }}"""
    assert returned(settled(text, "default")) == "?"


def test_a_store_stays_where_the_callee_may_have_left_poison():
    text = """func.func @set(%m: memref<i32>, %c: i1, %x: i32, %y: i32) {
      %v = arith.select %c, %x, %y : i32
      memref.store %v, %m[] : memref<i32>
      return
    }
    func.func @f(%m: memref<i32>, %maybe_poison: i1, %x: i32, %y: i32) {
      %yes = arith.constant true
      %c = arith.ori %maybe_poison, %yes : i1
      call @set(%m, %c, %x, %y) : (memref<i32>, i1, i32, i32) -> ()
      memref.store %x, %m[] : memref<i32>
      return
    }"""
    assert "memref.store %x" in transformed(text, "forward-stores")
