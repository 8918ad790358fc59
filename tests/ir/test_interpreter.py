import pytest
from xdsl.dialects.builtin import i32
from xdsl.ir import Block

from kildall.ir.adapter.nodes import op_name
from kildall.ir.interpreter import (
    AssertionFailed,
    Exhausted,
    Interpreter,
    ReachedUndefined,
    ReachedUnsupported,
    format_event,
)
from kildall.ir.symbols import Symbols
from support.generator.differential import MODELS, read

PRELUDE = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %minus = arith.constant -1 : index
  %zero = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  %poison = ub.poison : i32
"""
OTHERS = """
memref.global constant @table : memref<2xi32> = dense<[3, 4]>
memref.global @unwritten : memref<2xi32> = uninitialized
memref.global @elsewhere : memref<2xi32>
llvm.mlir.global internal @counter(5 : i32) : i32
func.func private @external(i32) -> i32
func.func @leak() -> memref<2xi32> {
  %m = memref.alloca() : memref<2xi32>
  return %m : memref<2xi32>
}
"""
HEAP = "%m = memref.alloc() : memref<2xi32>\n"
LOAD = "%x = memref.load %m[%c0] : memref<2xi32>\n"
FREE = "memref.dealloc %m : memref<2xi32>\n"
TABLE = "%m = memref.get_global @table : memref<2xi32>\n"


def symbols(text):
    return Symbols(MODELS).members(read(text))


def program(body):
    return symbols(f"{OTHERS}func.func @main() {{{PRELUDE}{body}\nreturn\n}}")["main"]


def printed(body, **options):
    interpreter = Interpreter(MODELS, **options)
    interpreter.call(program(body))
    return "".join(format_event(MODELS, event) for event in interpreter.events).strip()


@pytest.mark.parametrize(
    ("body", "op", "reason"),
    [
        ("%x = arith.divui %seven, %zero : i32", "arith.divui", "zero"),
        ("%x = arith.remsi %seven, %poison : i32", "arith.remsi", "poison"),
        (HEAP + "%x = memref.load %m[%c2] : memref<2xi32>", "memref.load", "index 2 is out"),
        (HEAP + "memref.store %zero, %m[%minus] : memref<2xi32>", "memref.store", "index -1"),
        (
            "%m = memref.alloc() : memref<2x2xi32>\n"
            "%x = memref.load %m[%c0, %c2] : memref<2x2xi32>",
            "memref.load",
            "out of bounds",
        ),
        (
            HEAP + "%i = ub.poison : index\n%x = memref.load %m[%i] : memref<2xi32>",
            "memref.load",
            "index is poison",
        ),
        ("%m = ub.poison : memref<2xi32>\n" + LOAD, "memref.load", "buffer is poison"),
        (HEAP + FREE + LOAD, "memref.load", "freed"),
        (HEAP + FREE + FREE, "memref.dealloc", "freed"),
        ("%m = memref.alloca() : memref<2xi32>\n" + FREE, "memref.dealloc", "on the stack"),
        (TABLE + FREE, "memref.dealloc", "a global"),
        ("%m = func.call @leak() : () -> memref<2xi32>\n" + LOAD, "memref.load", "has ended"),
        (
            """%m = "memref.alloca_scope"() ({
              %inner = memref.alloca() : memref<2xi32>
              "memref.alloca_scope.return"(%inner) : (memref<2xi32>) -> ()
            }) : () -> memref<2xi32>
            """
            + LOAD,
            "memref.load",
            "has ended",
        ),
        (TABLE + "memref.store %zero, %m[%c0] : memref<2xi32>", "memref.store", "constant"),
        ("%m = memref.alloc(%minus) : memref<?xi32>", "memref.alloc", "negative"),
        (
            "%d = memref.alloc(%c1) : memref<?xi32>\n"
            "%m = memref.cast %d : memref<?xi32> to memref<2xi32>",
            "memref.cast",
            "does not fit",
        ),
        (
            HEAP + "%d = memref.alloc(%c1) : memref<?xi32>\n"
            "memref.copy %m, %d : memref<2xi32> to memref<?xi32>",
            "memref.copy",
            "differ in shape",
        ),
        (HEAP + "%x = memref.dim %m, %c1 : memref<2xi32>", "memref.dim", "dimension"),
        ("%c = ub.poison : i1\nscf.if %c {\n}", "scf.if", "poison"),
        ("cf.switch %poison : i32, [default: ^next]\n^next:", "cf.switch", "poison"),
        ('%c = ub.poison : i1\ncf.assert %c, "no"', "cf.assert", "poison"),
        (
            HEAP
            + """%last = scf.for %i = %c0 to %c1 step %c1 iter_args(%p = %m) -> memref<2xi32> {
              %inner = memref.alloca() : memref<2xi32>
              scf.yield %inner : memref<2xi32>
            }
            %x = memref.load %last[%c0] : memref<2xi32>""",
            "memref.load",
            "has ended",
        ),
        (
            "%s = arith.subi %c1, %c1 : index\nscf.for %i = %c0 to %c2 step %s {\n}",
            "scf.for",
            "step",
        ),
        (
            "%f = ub.poison : () -> ()\nfunc.call_indirect %f() : () -> ()",
            "func.call_indirect",
            "poison",
        ),
    ],
)
def test_undefined_behaviour_names_its_op_and_reason(body, op, reason):
    with pytest.raises(ReachedUndefined, match=reason) as stop:
        printed(body)
    assert op_name(stop.value.op) == op


@pytest.mark.parametrize(
    ("body", "op"),
    [
        ('"test.op"() : () -> ()', "test.op"),
        ('"some.region"() ({\n"some.end"() : () -> ()\n}) : () -> ()', "some.region"),
        ('%x = "arith.addi"(%zero, %zero) <{mystery}> : (i32, i32) -> i32', "arith.addi"),
        ("%x = func.call @external(%zero) : (i32) -> i32", "func.call"),
        ("%m = memref.get_global @elsewhere : memref<2xi32>\n" + LOAD, "memref.load"),
        ("%m = memref.alloc() : memref<4xi32, affine_map<(i) -> (i floordiv 2)>>", "memref.alloc"),
    ],
)
def test_what_has_no_meaning_is_unsupported(body, op):
    with pytest.raises(ReachedUnsupported) as stop:
        printed(body)
    assert op_name(stop.value.op) == op


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (HEAP + LOAD, "0"),
        (
            HEAP + "%u = memref.load %m[%c0] : memref<2xi32>\n"
            "%z = arith.andi %u, %zero : i32\n%x = arith.ori %z, %seven : i32",
            "7",
        ),
        (TABLE + LOAD, "3"),
        (
            "%p = llvm.mlir.addressof @counter : !llvm.ptr\n%x = llvm.load %p : !llvm.ptr -> i32",
            "5",
        ),
        ("%m = memref.get_global @unwritten : memref<2xi32>\n" + LOAD, "0"),
        ("%t = arith.constant true\n%x = arith.select %t, %seven, %poison : i32", "7"),
        ("%n = arith.constant 32 : i32\n%x = arith.shli %seven, %n : i32", "poison"),
        (
            "%f = arith.constant false\n"
            'scf.if %f {\n"test.op"() : () -> ()\n}\n%x = arith.addi %seven, %zero : i32',
            "7",
        ),
        (
            "%huge = arith.constant 1000000000 : index\n"
            "%m = memref.alloc(%huge, %huge) : memref<?x?xi32>\n"
            "memref.store %seven, %m[%c2, %c1] : memref<?x?xi32>\n"
            "%x = memref.load %m[%c2, %c1] : memref<?x?xi32>",
            "7",
        ),
        (
            "%one = llvm.mlir.constant(1 : i32) : i32\n"
            "%p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr\n"
            "llvm.store %seven, %p : i32, !llvm.ptr\n"
            "%x = llvm.load %p : !llvm.ptr -> i32",
            "7",
        ),
    ],
)
def test_values(body, expected):
    assert printed(body + "\nvector.print %x : i32") == expected


def test_poison_is_per_lane_even_through_memory():
    body = """
      %v = arith.constant dense<[1, 40]> : vector<2xi32>
      %shifted = arith.shli %v, %v : vector<2xi32>
      %m = memref.alloca() : memref<2xvector<2xi32>>
      memref.store %shifted, %m[%c1] : memref<2xvector<2xi32>>
      %x = memref.load %m[%c1] : memref<2xvector<2xi32>>
      vector.print %x : vector<2xi32>
    """
    assert printed(body) == "( 2, poison )"


def test_spirv_pointers_reach_into_composites():
    whole = "!spirv.struct<(f32, !spirv.array<2 x vector<2xi32>>)>"
    pointer, inner = f"!spirv.ptr<{whole}, Function>", "!spirv.ptr<i32, Function>"
    row = "!spirv.ptr<vector<2xi32>, Function>"
    text = f"""
    func.func @f(%i: i32, %x: i32) -> vector<2xi32> {{
      %one = "spirv.Constant"() <{{value = 1 : i32}}> : () -> i32
      %p = "spirv.Variable"() <{{storage_class = #spirv.storage_class<Function>}}> : () -> {pointer}
      %lane = "spirv.AccessChain"(%p, %one, %i, %one) : ({pointer}, i32, i32, i32) -> {inner}
      "spirv.Store"(%lane, %x) : ({inner}, i32) -> ()
      %row = "spirv.AccessChain"(%p, %one, %one) : ({pointer}, i32, i32) -> {row}
      %v = "spirv.Load"(%row) : ({row}) -> vector<2xi32>
      return %v : vector<2xi32>
    }}"""
    function = symbols(text)["f"]
    assert Interpreter(MODELS).call(function, [1, 9]) == [(0, 9)]
    assert Interpreter(MODELS).call(function, [0, 9]) == [(0,)]
    with pytest.raises(ReachedUndefined):
        Interpreter(MODELS).call(function, [2, 9])


COUNTDOWN = """
func.func @f(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %done = arith.cmpi eq, %n, %zero : i32
  cf.cond_br %done, ^base, ^deeper(%one : i32)
^base:
  return %zero : i32
^deeper(%step: i32):
  %less = arith.subi %n, %step : i32
  %inner = func.call @f(%less) : (i32) -> i32
  %sum = arith.addi %inner, %step : i32
  return %sum : i32
}
"""


def test_deep_recursion_does_not_recurse_in_python():
    assert Interpreter(MODELS).call(symbols(COUNTDOWN)["f"], [20_000]) == [20_000]


@pytest.mark.parametrize(("limit", "reason"), [("max_steps", "steps"), ("max_cells", "memory")])
def test_limits_stop_a_run_and_leave_the_interpreter_usable(limit, reason):
    function, interpreter = symbols(COUNTDOWN)["f"], Interpreter(MODELS, **{limit: 1000})
    with pytest.raises(Exhausted, match=reason):
        interpreter.call(function, [1 << 30])
    interpreter.allow(1000)
    assert interpreter.call(function, [50]) == [50]


def test_the_observer_sees_every_block_and_op_in_order():
    seen = []

    def observer(site, values):
        seen.append(("block" if isinstance(site, Block) else op_name(site).split(".")[1], *values))

    Interpreter(MODELS, observer=observer).call(symbols(COUNTDOWN)["f"], [1])
    constants = [("constant", 0), ("constant", 1)]
    assert seen == [
        *[("block", 1), *constants, ("cmpi", 0), ("cond_br",), ("block", 1), ("subi", 0)],
        *[("block", 0), *constants, ("cmpi", 1), ("cond_br",), ("block",), ("return",)],
        *[("call", 0), ("addi", 1), ("return",)],
    ]


def test_a_failed_assertion_is_an_event_that_stops_the_program():
    interpreter = Interpreter(MODELS)
    body = 'vector.print %seven : i32\n%f = arith.constant false\ncf.assert %f, "wrong"'
    with pytest.raises(AssertionFailed, match="wrong"):
        interpreter.call(program(body))
    events = [(event.kind, *event.values, event.text) for event in interpreter.events]
    assert events == [("print", 7, "\n"), ("assertion", "wrong")]


REPLAY = """
memref.global @state : memref<2xi32> = dense<0>
func.func private @external(memref<?xi32>) -> i32
func.func @f(%a: memref<?xi32>, %b: memref<?xi32>) -> (i32, i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %state = memref.get_global @state : memref<2xi32>
  %s = memref.load %state[%c1] : memref<2xi32>
  memref.store %s, %a[%c1] : memref<?xi32>
  %overlapped = memref.load %b[%c0] : memref<?xi32>
  %called = func.call @external(%b) : (memref<?xi32>) -> i32
  %unknown = "some.op"(%b) : (memref<?xi32>) -> i32
  %written = memref.load %b[%c1] : memref<?xi32>
  return %overlapped, %called, %unknown, %written : i32, i32, i32, i32
}
"""


def test_a_replay_supplies_buffers_globals_and_the_outside_world():
    def handler(op, arguments):
        (buffer,) = arguments
        before = buffer.read(1)
        buffer.write(1, before + 10)
        return [before]

    members, interpreter = symbols(REPLAY), Interpreter(MODELS, handler=handler)
    interpreter.global_buffer(members["state"], lambda position: 40 + position)
    whole = interpreter.allocate(i32, [4], [1, 2, 3])
    results = interpreter.call(members["f"], [whole.window(0, [2]), whole.window(1, [2])])
    assert results == [41, 3, 13, 23]
    assert [whole.read(position) for position in range(4)] == [1, 41, 23, None]
    assert [event.kind for event in interpreter.events] == ["external", "external"]
