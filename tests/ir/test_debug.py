"""Debug ops change nothing that passes do, and what is left of them is true."""

import itertools
import random
import re
import subprocess

import pytest
from xdsl.dialects.builtin import i1

from kildall.ir import op_name, walk
from kildall.ir.attributes import attribute_text
from kildall.ir.interpreter import Interpreter
from kildall.ir.models import Debug, Dialect, Edits, Effect, OpModel
from kildall.plugins import Registry, hookimpl, optimize, parse, to_text
from kildall.plugins.testing import assert_refines
from support import LLVM, needs_llvm
from support.transforms import transformed

MODELS = Registry().models
NAMES = "abc"
PRELUDE = """#file = #llvm.di_file<"f.c" in ".">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C11, file = #file,
  isOptimized = false, emissionKind = Full>
#scope = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "f",
  file = #file, subprogramFlags = Definition, type = #llvm.di_subroutine_type<>>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32>
#long = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "long", sizeInBits = 64>
#named = #llvm.di_derived_type<tag = DW_TAG_typedef, name = "pair", baseType = #long>
#pair = #llvm.di_local_variable<scope = #scope, name = "pair", type = #named>
#at = loc(fused<#scope>["f.c":1:1])
llvm.func @probe()
llvm.func @use(!llvm.ptr)
""" + "".join(
    f'#{x} = #llvm.di_local_variable<scope = #scope, name = "{x}", type = #int>\n' for x in NAMES
)
NUMBERS = "".join(f"%k{x} = llvm.mlir.constant({x} : i32) : i32\n" for x in range(4))


def declared(name, type="i32"):
    slot = f"%{name} = llvm.alloca %k1 x {type} : (i32) -> !llvm.ptr\n"
    return slot + f"llvm.intr.dbg.declare #{name} = %{name} : !llvm.ptr loc(#at)\n"


def put(value, name):
    return f"llvm.store %{value}, %{name} : i32, !llvm.ptr\n"


def function(body, result="k0"):
    body = f"{NUMBERS} {body} llvm.return %{result} : i32"
    return f"{PRELUDE} llvm.func @f(%x: i32, %y: i32) -> i32 {{ {body} }} loc(#at)"


def random_body(rng):
    """Assignments, branches and loops, as a C compiler gives them."""
    fresh = (f"v{number}" for number in itertools.count())

    def operand():
        name, own = rng.choice((*NAMES, *NAMES, "x", "y", "k0", "k1", "k2", "k3")), next(fresh)
        loaded = f"%{own} = llvm.load %{name} : !llvm.ptr -> i32\n"
        return (own, loaded) if name in NAMES else (name, "")

    def statement(depth):
        kind, (x, a), (y, b) = rng.random() * (1 if depth else 0.7), operand(), operand()
        v, first, second, end = itertools.islice(fresh, 4)
        if kind < 0.15:
            return f"llvm.call @probe() {{test.at = {v[1:]}}} : () -> () loc(#at)\n"
        if kind < 0.5:
            return a + put(x, rng.choice(NAMES))
        if kind < 0.7:
            return f"{a}{b}%{v} = llvm.add %{x}, %{y} : i32\n" + put(v, rng.choice(NAMES))
        if kind < 0.9:
            return f"""{a}{b}%{v} = llvm.icmp "slt" %{x}, %{y} : i32
              llvm.cond_br %{v}, ^{first}, ^{second}
              ^{first}: {block(depth - 1)} llvm.br ^{end}
              ^{second}: {block(depth - 1)} llvm.br ^{end}
              ^{end}:"""
        return f"""llvm.br ^{first}(%k0 : i32)
          ^{first}(%{v}: i32): %{v}c = llvm.icmp "slt" %{v}, %{rng.choice(("x", "k2"))} : i32
          llvm.cond_br %{v}c, ^{second}, ^{end}
          ^{second}: {block(depth - 1)} %{v}n = llvm.add %{v}, %k1 : i32
          llvm.br ^{first}(%{v}n : i32)
          ^{end}:"""

    def block(depth):
        return "".join(statement(depth) for _ in range(rng.randint(0, 2)))

    start = "".join(declared(name) + put(rng.choice(("k3", "y")), name) for name in NAMES)
    body = "".join(statement(2) for _ in range(4))
    end = "llvm.call @probe() : () -> () loc(#at)\n%r = llvm.load %a : !llvm.ptr -> i32\n"
    return start + body + end


def seen_by_debugger(text, arguments):
    """At each probe, the variables that have a value. Declared slots are read through stores."""
    module, shown, slots, seen = parse(text), {}, {}, []

    def observe(op, results):
        name = op_name(op) if hasattr(op, "operands") else ""
        if name.startswith("llvm.intr.dbg"):
            variable = re.findall(r'name = "(\w)"', attribute_text(op.properties["varInfo"]))[-1]
            if name.endswith("declare"):
                slots[op.operands[0]] = variable
            else:
                shown[variable] = interpreter.value_of(op.operands[0])
        elif name == "llvm.store":
            shown[slots.get(op.operands[1])] = interpreter.value_of(op.operands[0])

    def probe(op, values):
        seen.append({name: bits for name, bits in shown.items() if name and bits is not None})
        return ()

    interpreter = Interpreter(MODELS, observer=observe, handler=probe)
    interpreter.call(module.body.block.last_op, arguments)
    return seen


def code_of(text):
    ops = (op for op in walk(parse(text)) if not MODELS.edits(op).debug)
    return [op_name(op) for op in ops if not (MODELS.of(op) and MODELS.of(op).constant)]


def check_seed(seed, passes="default"):
    """Gives how many values a debugger could see before, and after."""
    before = function(random_body(random.Random(seed)), "r")
    after = transformed(before, passes)
    assert code_of(after) == code_of(transformed(re.sub(r"llvm.intr.dbg.*", "", before), passes))
    counts = [0, 0]
    for arguments in ((0, 1), (3, 2), (1, 9)):
        runs = (seen_by_debugger(text, arguments) for text in (before, after))
        for truth, shown in zip(*runs, strict=True):
            assert shown.items() <= truth.items(), f"seed {seed}"
            counts = [counts[0] + len(truth), counts[1] + len(shown)]
    return counts


def test_a_debugger_sees_the_truth_or_nothing():
    before, after = map(sum, zip(*map(check_seed, range(26, 42)), strict=True))
    assert after > before / 2


def test_a_pass_that_changes_nothing_leaves_the_ops_where_they_were():
    module = parse(transformed(function(random_body(random.Random(1)), "r"), "default"))
    text, ops = to_text(module), list(walk(module))
    assert not optimize(module, "default")
    assert (to_text(module), list(walk(module))) == (text, ops)


@pytest.mark.parametrize(
    ("start", "inserts"),
    [
        ("zero", [("x", 0), ("y", 1), ("y", 0)]),
        ("other", [("lane", 0), ("y", 1)]),
    ],
)
def test_a_vector_is_not_shown_without_an_insert_that_it_had(start, inserts):
    type = "vector<2xi32>"
    body = f"""%zero = llvm.mlir.zero : {type}
      %other = llvm.insertelement %y, %zero[%x : i32] : {type}
      %source = llvm.insertelement %k3, %zero[%x : i32] : {type}
      %lane = llvm.extractelement %source[%k0 : i32] : {type}
    """
    for number, (member, lane) in enumerate(inserts):
        body += f"""%v{number} = llvm.insertelement %{member}, %{start}[%k{lane} : i32] : {type}
          llvm.intr.dbg.value #a = %v{number} : {type} loc(#at)
          llvm.call @probe() : () -> () loc(#at)
        """
        start = f"v{number}"
    before = function(body + f"%r = llvm.extractelement %{start}[%x : i32] : {type}\n", "r")
    texts = before, transformed(before, "canonicalize")
    *earlier, last = zip(*(seen_by_debugger(text, (1, 9)) for text in texts), strict=True)
    assert all(shown in (truth, {}) for truth, shown in earlier)
    assert last[0] == last[1]


ESCAPES = "llvm.call @use(%a) : (!llvm.ptr) -> () loc(#at)\n"


def test_a_slot_that_stays_is_declared_unless_it_loses_a_store():
    assert "dbg.declare" in transformed(
        function(declared("a") + put("x", "a") + ESCAPES), "default"
    )
    twice = function(declared("a") + put("y", "a") + put("x", "a") + ESCAPES)
    assert "llvm.intr.dbg" not in transformed(twice, "default")


def test_an_argument_that_is_no_longer_passed_is_not_shown():
    caller = f"""llvm.func @g(%x: i32) -> i32 {{ {NUMBERS}
      %y = llvm.mul %x, %x : i32
      %r = llvm.call @f(%x, %y) : (i32, i32) -> i32
      llvm.return %r : i32
    }}"""
    text = transformed(function(declared("a") + put("y", "a"), "x") + caller, "default")
    assert "llvm.mul" not in text
    assert "llvm.intr.dbg" not in text


@needs_llvm
@pytest.mark.parametrize(("length", "fragments"), [(2, ["0, 32", "32, 32"]), (3, ["0, 32"])])
def test_members_become_fragments_within_the_variable(length, fragments):
    last = f"%t = llvm.getelementptr %pair[{length - 1}] : (!llvm.ptr) -> !llvm.ptr, i32\n"
    body = (
        declared("pair", f"!llvm.array<{length} x i32>") + last + put("y", "t") + put("x", "pair")
    )
    text = transformed(function(body), "default")
    assert sorted(re.findall(r"fragment\((.*?)\)", text)) == fragments
    for tool, *flags in (("mlir-translate", "--mlir-to-llvmir"), ("opt", "-passes=verify", "-S")):
        command = [LLVM / "bin" / tool, *flags]
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
        text = done.stdout
        assert not done.stderr
    assert "#dbg_value" in text


def test_proofs_pass_over_debug_ops():
    before = function(declared("a") + put("x", "a") + "%r = llvm.load %a : !llvm.ptr -> i32\n", "r")
    after = transformed(before, "default")
    assert "dbg.value" in after
    assert_refines("default", before)


def test_a_plugin_declares_its_own():
    def edits(op):
        return Edits(debug=Debug(op.properties["name"], ("ub.poison", i1)))

    class Plugin:
        @hookimpl
        def kildall_dialects(self):
            watch = OpModel(
                "acme.watch", 1, 0, properties=["name"], effects=Effect.NONE, edits=edits
            )
            return [Dialect("acme", [watch])]

    text = """func.func @f(%x: i32) {
      "acme.watch"(%x) <{name = "v"}> : (i32) -> ()
      func.call @g() : () -> ()
      %y = arith.muli %x, %x : i32
      "acme.watch"(%y) <{name = "v"}> : (i32) -> ()
      return
    }
    func.func private @g()"""
    after = transformed(text, "dce", Plugin())
    assert (after.count("acme.watch"), after.count("ub.poison"), after.count("muli")) == (2, 1, 0)
