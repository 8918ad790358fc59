"""The `memory` analysis: what it knows, what it must not claim, and its facts against real runs."""

from contextlib import suppress

import pytest

from kildall.ir import op_name, walk
from kildall.ir.interpreter import Interpreter, Stopped
from kildall.ir.symbols import Symbols
from kildall.lattices.analyses.memory.indices import evaluated
from kildall.lattices.memory import cells_of
from kildall.plugins import analyze, parse
from support import CASES
from support.generator import generate
from support.memory_programs import memory_program

M, STRIDED = "memref<4xi32>", "memref<4xi32, strided<[?]>>"
PROGRAM = f"""
memref.global @g : {M} = dense<0>
memref.global @h : {M} = dense<0>
func.func private @opaque()
func.func private @take({M})
func.func private @pure() {{ return }}
func.func @f(%a: {M}, %b: {M}, %s: {STRIDED}, %p: i1, %x: i32, %y: i32, %i: index, %j: index) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : {M}
  %n = memref.alloc() : {M}
  %g = memref.get_global @g : {M}
  %h = memref.get_global @h : {M}
  BODY
  func.return
}}"""


def store(value, place, type=M):
    return f"memref.store %{value}, %{place} : {type}\n"


TAKE_M, OPAQUE = f"func.call @take(%m) : ({M}) -> ()\n", "func.call @opaque() : () -> ()\n"
M0, A0, G0 = store("x", "m[%c0]"), store("x", "a[%c0]"), store("x", "g[%c0]")
LOOP = "scf.for %k = %c0 to %i step %c1"
SLOT = """%one = llvm.mlir.constant(1 : i32) : i32
    %q = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
    llvm.store %x, %q : i32, !llvm.ptr
"""

STATES = {
    "distinct allocations": (M0 + store("y", "n[%c0]"), "%m[0]: %x, %n[0]: %y"),
    "constant indices": (A0 + store("y", "a[%c1]"), "%a[0]: %x, %a[1]: %y"),
    "a symbolic index may be any": (M0 + store("y", "m[%i]"), "%m[%i]: %y"),
    "two symbolic indices": (store("x", "m[%j]") + store("y", "m[%i]"), "%m[%i]: %y"),
    "offsets from one index": (
        "%next = arith.addi %i, %c1 : index\n" + store("x", "m[%i]") + store("y", "m[%next]"),
        "%m[%i]: %x, %m[%i + 1]: %y",
    ),
    "affine subscripts": (
        store("x", "m[%i]") + f"affine.store %y, %m[symbol(%i) - 1] : {M}",
        "%m[%i]: %x, %m[%i - 1]: %y",
    ),
    "a stride may be zero": (
        store("x", "s[%c0]", STRIDED) + store("y", "s[%c1]", STRIDED),
        "%s[1]: %y",
    ),
    "arguments may alias": (A0 + store("y", "b[%c1]"), "%b[1]: %y"),
    "an argument may be a global": (G0 + store("y", "a[%c1]"), "%a[1]: %y"),
    "globals differ": (G0 + store("y", "h[%c0]"), "@g[0]: %x, @h[0]: %y"),
    "an argument is no new allocation": (TAKE_M + M0 + A0, "%a[0]: %x, %m[0]: %x"),
    "a cast": (
        f"{M0} %w = memref.cast %m : {M} to memref<?xi32>\n"
        + store("y", "w[%c0]", "memref<?xi32>"),
        "%m[0]: %y",
    ),
    "a subview": (
        f"{M0} %w = memref.subview %m[0][2][1] : {M} to memref<2xi32, strided<[1]>>\n"
        + store("y", "w[%c1]", "memref<2xi32, strided<[1]>>"),
        "%m[0]: %x, %w[1]: %y",
    ),
    "a select": (
        f"{M0}{A0} %w = arith.select %p, %m, %n : {M}\n" + store("y", "w[%c1]"),
        "%a[0]: %x, %w[1]: %y",
    ),
    "a carried buffer": (
        f"{M0} {LOOP} iter_args(%w = %n) -> {M} {{ {store('y', 'w[%c0]')} scf.yield %m : {M} }}",
        "",
    ),
    "a call spares what has not escaped": (M0 + A0 + G0 + OPAQUE, "%m[0]: %x"),
    "a call forgets what has": (TAKE_M + M0 + OPAQUE, ""),
    "a pure call": (A0 + "func.call @pure() : () -> ()", "%a[0]: %x"),
    "a print": (A0 + "vector.print %x : i32", "%a[0]: %x"),
    "an unknown op": (M0 + A0 + '"acme.op"() : () -> ()', "%m[0]: %x"),
    "a closure": (f'"acme.later"() ({{ {store("y", "m[%c0]")} }}) : () -> ()\n{M0}{OPAQUE}', ""),
    "a stored pointer": (
        f"%box = memref.alloca() : memref<{M}>\n memref.store %m, %box[] : memref<{M}>\n"
        f"%w = memref.load %box[] : memref<{M}>\n {M0} {store('y', 'w[%c1]')}",
        "%box[]: %m, %w[1]: %y",
    ),
    "a free": (f"{M0} memref.dealloc %m : {M}", ""),
    "a copy": (
        f"{M0} {store('y', 'n[%c1]')} memref.copy %m, %n : {M} to {M}",
        "%m[0]: %x, %n[0]: %x",
    ),
    "a copy between aliases": (f"{A0} memref.copy %a, %b : {M} to {M}", ""),
    "one arm": (f"{M0} scf.if %p {{ {store('y', 'm[%c0]')} }}", ""),
    "equal constants on both arms": (
        f"scf.if %p {{ %u = arith.constant 7 : i32\n {store('u', 'm[%c0]')} }}"
        f"else {{ %v = llvm.mlir.constant(7 : i32) : i32\n {store('v', 'm[%c0]')} }}",
        "%m[0]: 7",
    ),
    "a loop's index means another cell each trip": (f"{LOOP} {{ {store('x', 'm[%k]')} }}", ""),
    "a loop that stores the same": (f"{M0} {LOOP} {{ {M0} }}", "%m[0]: %x"),
    "an opaque pointer": (SLOT + OPAQUE, "%q[]: %x"),
    "another type": (SLOT + "llvm.store %p, %q : i1, !llvm.ptr", "%q[]: %p"),
    "a volatile store": (SLOT + "llvm.store volatile %y, %q : i32, !llvm.ptr", ""),
    "pointer arithmetic": (
        SLOT + "%r = llvm.getelementptr %q[1] : (!llvm.ptr) -> !llvm.ptr, i8\n"
        "llvm.store %y, %r : i32, !llvm.ptr",
        "%q[byte 1]: %y",
    ),
    "a pointer rebuilt from a number": (
        SLOT + "%k = llvm.ptrtoint %q : !llvm.ptr to i64\n"
        "%r = llvm.inttoptr %k : i64 to !llvm.ptr\n llvm.store %y, %r : i32, !llvm.ptr",
        "%r[]: %y",
    ),
    "a spirv variable": (
        "%v = spirv.Variable init(%x) : !spirv.ptr<i32, Function>",
        "%v[]: %x",
    ),
}


@pytest.mark.parametrize("name", STATES)
def test_state_at_the_end(name):
    body, expected = STATES[name]
    module = parse(PROGRAM.replace("BODY", body))
    facts = analyze(module, "memory")
    end = [op for op in walk(module) if op_name(op) == "func.return"][-1]
    shown = facts.analysis.show(facts.before(end))
    assert set(shown[1:-1].split(", ")) == set(expected.split(", "))


def confirm_facts(text):
    """Run `@main`, and compare memory with the state after each op. Counts the cells compared."""
    module = parse(text)
    facts, compared = analyze(module, "memory"), 0
    models = facts.calls.models

    def observe(op, values):
        nonlocal compared
        if not hasattr(op, "results") or op.regions or op.parent.last_op is op:
            return
        for cell, content in cells_of(facts.after(op)):
            origin, spans = cell.underlying.origin, cell.spans
            start = spans and spans[0].start.given(
                lambda x: evaluated(x, interpreter.value_of, models)
            )
            is_global = hasattr(origin, "regions")
            buffer = (interpreter.global_buffer if is_global else interpreter.value_of)(origin)
            if cell.type is None or not start or start.terms or not buffer.shape:
                continue
            position = start.constant // buffer.element.size
            if buffer.is_live:
                held, compared = buffer.read(position), compared + 1
                assert not content.value or held == interpreter.value_of(content.value), cell
                assert not content.constant or held in (None, content.constant.value), cell

    interpreter = Interpreter(models, observer=observe, max_steps=3000)
    with suppress(Stopped):
        interpreter.call(Symbols(models).members(module)["main"])
    return compared


def test_facts_hold_on_the_traps():
    assert sum(confirm_facts(path.read_text()) for path in (CASES / "traps").glob("*.mlir")) > 10


def test_facts_hold_on_generated_programs():
    assert sum(confirm_facts(generate(seed)) for seed in range(8)) > 1000
    assert sum(confirm_facts(memory_program(seed)) for seed in range(40)) > 10_000
