"""Slots that are split by member, or read at another type."""

import random
import subprocess
from collections import Counter

import pytest

from kildall.ir import op_name, walk
from kildall.ir.interpreter import Interpreter
from kildall.plugins import Registry, parse
from support import CORPUS, LLVM, mlir_opt, needs_corpus, needs_llvm, run_mlir
from support.transforms import returned, transformed

HOST = 'llvm.data_layout = "e-p:64:64-i64:64-i128:128-f80:128"'
BIG = 'llvm.data_layout = "E-p:64:64-i64:64"'
PAIR, PADDED = "!llvm.struct<(i32, i32)>", "!llvm.struct<(i8, i32)>"
MIXED = "!llvm.struct<(ptr, i64, i32)>"
NUMBERS = "".join(
    f"%{name} = llvm.mlir.constant({value}) : {value.split()[-1]}\n"
    for name, value in {
        "one": "1 : i32",
        "two": "2 : i32",
        "word": "0x04030201 : i32",
        "zero": "0 : i8",
        "byte": "3 : i8",
        "n4": "4 : i64",
        "n8": "8 : i64",
        "n24": "24 : i64",
        "real": "1.0 : f32",
    }.items()
)


def slot(name, type, count="one"):
    return f"%{name} = llvm.alloca %{count} x {type} : (i32) -> !llvm.ptr\n"


def part(name, base, path, type):
    return f"%{name} = llvm.getelementptr %{base}[{path}] : (!llvm.ptr) -> !llvm.ptr, {type}\n"


def put(value, pointer, type="i32"):
    return f"llvm.store %{value}, %{pointer} : {type}, !llvm.ptr\n"


def get(name, pointer, type="i32"):
    return f"%{name} = llvm.load %{pointer} : !llvm.ptr -> {type}\n"


def copy(target, source, length="n8", name="memcpy"):
    types = "(!llvm.ptr, !llvm.ptr, i64) -> ()"
    return (
        f'"llvm.intr.{name}"(%{target}, %{source}, %{length}) <{{isVolatile = false}}> : {types}\n'
    )


def fill(target, byte, length="n8"):
    types = "(!llvm.ptr, i8, i64) -> ()"
    return f'"llvm.intr.memset"(%{target}, %{byte}, %{length}) <{{isVolatile = false}}> : {types}\n'


def function(body, type="i32", layout=""):
    signature = f"@f(%p: !llvm.ptr, %x: i32, %c: i1) -> {type}"
    inner = f"llvm.func {signature} {{ {NUMBERS} {body} llvm.return %r : {type} }}"
    return f"module attributes {{{layout}}} {{ {inner} }}"


def names_in(text):
    return Counter(map(op_name, walk(parse(text))))


SPLIT = slot("s", PAIR) + part("t", "s", "0, 1", PAIR)
OF_MIXED = slot("s", MIXED) + part("t", "s", "0, 2", MIXED)
POISON = "%bad = llvm.mlir.poison : i32\n"
BRANCHED = "llvm.cond_br %c, ^a, ^b\n^a: {} llvm.br ^b\n^b:".format
LIFE = "llvm.intr.lifetime.start %s : !llvm.ptr\n"

PROMOTED = {
    "a member": (SPLIT + put("x", "s") + put("two", "t") + get("r", "t"), "", "2"),
    "another spelling": (
        SPLIT + part("u", "s", "4", "i8") + put("two", "t") + get("r", "u"),
        "",
        "2",
    ),
    "a count": (
        slot("s", "i32", "two") + part("t", "s", "1", "i32") + put("two", "t") + get("r", "t"),
        "",
        "2",
    ),
    "offsets that differ between targets": (
        OF_MIXED + put("p", "s", "!llvm.ptr") + put("two", "t") + get("r", "t"),
        "",
        "2",
    ),
    "a whole load": (
        SPLIT
        + put("x", "s")
        + put("two", "t")
        + get("w", "s", PAIR)
        + f"%r = llvm.extractvalue %w[1] : {PAIR}\n",
        "",
        "2",
    ),
    "a whole store": (
        SPLIT
        + get("v", "p", PAIR)
        + f"%w = llvm.insertvalue %two, %v[1] : {PAIR}\n"
        + put("w", "s", PAIR)
        + get("r", "t"),
        "",
        "2",
    ),
    "a bitcast": (slot("s", "f32") + put("real", "s", "f32") + get("r", "s"), "", "1065353216"),
    "the low half": (SPLIT + put("n24", "s", "i64") + get("r", "s"), HOST, "24"),
    "the low half, big-endian": (SPLIT + put("n24", "s", "i64") + get("r", "t"), BIG, "24"),
    "a byte replaced": (
        SPLIT + put("word", "s") + put("zero", "s", "i8") + get("r", "s"),
        HOST,
        str(0x04030200),
    ),
    "a fill": (SPLIT + fill("s", "byte") + get("r", "t"), "", str(0x03030303)),
    "a fill over a pointer": (
        OF_MIXED + fill("s", "zero", "n24") + get("q", "s", "!llvm.ptr") + get("r", "t"),
        "",
        "0",
    ),
    "a chain of copies": (
        SPLIT
        + slot("a", PAIR)
        + slot("b", PAIR)
        + put("two", "s")
        + put("x", "t")
        + copy("a", "s")
        + copy("b", "a")
        + get("r", "b"),
        "",
        "2",
    ),
    "a copy within": (
        SPLIT + put("two", "s") + copy("t", "s", "n4", "memmove") + get("r", "t"),
        "",
        "2",
    ),
    "a copy in": (SPLIT + copy("s", "p") + get("r", "t"), "", "?"),
    "a copy out": (SPLIT + put("x", "t") + copy("p", "s") + get("r", "s"), "", "0"),
    "a slot that holds a slot": (
        SPLIT
        + slot("h", "!llvm.ptr")
        + put("t", "h", "!llvm.ptr")
        + get("q", "h", "!llvm.ptr")
        + put("two", "q")
        + get("r", "t"),
        "",
        "2",
    ),
    "a pointer that may be unwritten": (
        slot("s", "!llvm.ptr")
        + BRANCHED(put("p", "s", "!llvm.ptr"))
        + get("q", "s", "!llvm.ptr")
        + get("r", "q"),
        "",
        "?",
    ),
    "a new lifetime": (SPLIT + LIFE + POISON + put("bad", "t") + LIFE + get("r", "t"), "", "0"),
}


@pytest.mark.parametrize(("body", "layout", "value"), PROMOTED.values(), ids=PROMOTED)
def test_promoted(body, layout, value):
    text = transformed(function(body, layout=layout), "forward-stores,canonicalize")
    assert "llvm.alloca" not in text
    assert returned(text) == value


UNSTEADY = BRANCHED(put("x", "s"))
KEPT = {
    "an unknown byte order": SPLIT + put("n24", "s", "i64") + UNSTEADY + get("r", "t"),
    "an offset that differs between targets": (
        OF_MIXED + part("u", "s", "16", "i8") + put("two", "t") + UNSTEADY + get("r", "u")
    ),
    "a volatile load": SPLIT + put("x", "s") + "%r = llvm.load volatile %t : !llvm.ptr -> i32\n",
    "an address that escapes": SPLIT + put("t", "p", "!llvm.ptr") + UNSTEADY + get("r", "s"),
    "the bits beside an i1": SPLIT + put("c", "s", "i1") + UNSTEADY + get("r", "s"),
    "bytes that pass through": SPLIT + copy("s", "p") + UNSTEADY + copy("p", "s") + get("r", "s"),
    "poison under padding": (
        slot("s", PADDED)
        + get("w", "p", PADDED)
        + POISON
        + put("bad", "s")
        + BRANCHED(put("w", "s", PADDED))
        + get("r", "s")
    ),
}


@pytest.mark.parametrize("name", KEPT)
def test_kept(name):
    layout = "" if "unknown" in name or "targets" in name else HOST
    assert "llvm.alloca" in transformed(function(KEPT[name], layout=layout), "forward-stores")


def test_poison_in_one_member_does_not_spread():
    wide = "%w = llvm.zext %x : i32 to i64\n" + put("w", "s", "i64")
    body = SPLIT + wide + POISON + BRANCHED(put("bad", "t")) + get("v", "s", "i64") + get("r", "s")
    text = transformed(function(body, layout=HOST), "forward-stores")
    (found,) = (op for op in walk(parse(text)) if op_name(op) == "llvm.func")
    assert "llvm.alloca" not in text
    assert Interpreter(Registry().models).call(found, [0, 7, 1]) == [7]


def test_poison_that_is_copied_in_and_overwritten_does_not_spread():
    source = slot("u", PAIR) + part("v", "u", "1", "i32") + POISON + put("bad", "u")
    source += put("two", "v") + "%from = llvm.select %c, %u, %p : i1, !llvm.ptr\n"
    body = source + slot("s", "i64") + copy("s", "from") + put("x", "s") + get("r", "s", "i64")
    text = transformed(function(body, "i64", HOST), "forward-stores")
    (found,) = (op for op in walk(parse(text)) if op_name(op) == "llvm.func")
    assert "memcpy" not in text
    assert Interpreter(Registry().models).call(found, [0, 7, 1]) == [2 << 32 | 7]


def test_a_copy_keeps_only_the_alignment_that_it_promised():
    aligned = "arg_attrs = [{}, {llvm.align = 8 : i64}, {}], isVolatile"
    body = SPLIT + copy("s", "p").replace("isVolatile", aligned) + get("q", "s") + get("r", "t")
    text = transformed(function(body), "forward-stores")
    assert "alignment = 8" in text
    assert "alignment = 4" in text


SPIRV = """!s = !spirv.struct<(i32, !spirv.array<2 x i32>)>
spirv.func @f(%w: !s, %c: i1) -> !s "None" {
  %one = spirv.Constant 1 : i32
  %v = spirv.Variable : !spirv.ptr<!s, Function>
  spirv.Store "Function" %v, %w : !s
  %p = spirv.AccessChain %v[%one, %one] : !spirv.ptr<!s, Function>, i32, i32
    -> !spirv.ptr<i32, Function>
  spirv.BranchConditional %c, ^a, ^b
^a:
  spirv.Store "Function" %p, %one : i32
  spirv.Branch ^b
^b:
  %r = spirv.Load "Function" %v : !s
  spirv.ReturnValue %r : !s
}"""

MEMREF = """func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f32
  %bytes = memref.alloca() : memref<16xi8>
  %floats = memref.view %bytes[%c0][] : memref<16xi8> to memref<2x2xf32>
  %ints = memref.view %bytes[%c4][] : memref<16xi8> to memref<3xi32>
  %row = memref.subview %floats[1, 0] [1, 2] [1, 1]
    : memref<2x2xf32> to memref<2xf32, strided<[1], offset: 2>>
  memref.store %one, %floats[%c1, %c0] : memref<2x2xf32>
  scf.for %i = %c0 to %c4 step %c1 {
    %old = memref.load %row[%c0] : memref<2xf32, strided<[1], offset: 2>>
    %new = arith.addf %old, %old : f32
    memref.store %new, %row[%c0] : memref<2xf32, strided<[1], offset: 2>>
  }
  %r = memref.load %ints[%c1] : memref<3xi32>
  vector.print %r : i32
  return
}"""


@needs_llvm
def test_a_spirv_variable_is_split():
    text = mlir_opt(transformed(SPIRV, "forward-stores"))
    assert "spirv.Variable" not in text
    assert names_in(text)["spirv.CompositeInsert"] == 4


@needs_llvm
def test_a_memref_is_promoted_through_views():
    text = transformed(MEMREF, "forward-stores")
    assert "memref." not in text
    assert run_mlir(text) == [str(0x41800000)]


_SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "f32": 4, "vector<2xi32>": 8, PAIR: 8}
_SIZES |= {"vector<4xi16>": 8, "!llvm.ptr": 8, "!llvm.array<2 x struct<packed (i8, i16)>>": 6}


def random_function(name, rng):
    """Accesses to two slots. Values come from the buffer `%p`, and go back to it."""
    types = rng.sample(sorted(_SIZES), 3)
    count = iter(range(10**6))

    def place(base, size, limit=16):
        own = f"v{next(count)}"
        offset = rng.randrange(0, limit - size + 1, rng.choice((min(size, 4), size)))
        return own, part(own, base, offset, "i8")

    def access():
        kind, type, base, value = (
            rng.random(),
            rng.choice(types),
            rng.choice("st"),
            f"v{next(count)}",
        )
        length = rng.choice((4, 8))
        size = _SIZES[type] if kind < 0.8 else length
        (inner, a), (outer, b) = (
            place(base, size),
            place(rng.choice("stp") if kind > 0.87 else "p", size),
        )
        if kind < 0.8:
            source, target = (inner, outer) if kind < 0.45 else (outer, inner)
            moves = get(value, source, type) + put(value, target, type)
            return a + b + moves.replace(" :", " {alignment = 1} :")
        if kind < 0.87:
            return (
                a
                + get(value, "p", "i8")
                + fill(inner, rng.choice((value, "zero", "byte")), f"n{size}")
            )
        return a + b + copy(*rng.sample((inner, outer), 2), f"n{size}", "memmove")

    first, second, third, fourth = (
        "".join(access() for _ in range(rng.randint(1, 3))) for _ in "1234"
    )
    slots = "".join(slot(x, "!llvm.array<3 x i64>") + fill(x, "zero", "n24") for x in "st")
    return f"""llvm.func @{name}(%p: !llvm.ptr, %c: i1) {{ {NUMBERS} {slots} {first}
      %no = llvm.mlir.constant(false) : i1
      llvm.br ^loop(%c : i1)
    ^loop(%again: i1): {second} llvm.cond_br %again, ^back, ^end
    ^back: {third} llvm.br ^loop(%no : i1)
    ^end: {fourth} llvm.return
    }}"""


def random_program(seeds):
    calls = "".join(
        f"llvm.store %start, %p {{alignment = 8}} : vector<2xi64>, !llvm.ptr\n"
        f"llvm.call @f{seed}(%p, %c) : (!llvm.ptr, i1) -> ()\n"
        + "".join(f"{get(f'{x}{seed}', x, 'i64')} vector.print %{x}{seed} : i64\n" for x in "pq")
        for seed in seeds
    )
    functions = "\n".join(random_function(f"f{seed}", random.Random(seed)) for seed in seeds)
    return f"""module attributes {{{HOST}}} {{ {functions}
    llvm.func @main() {{ {NUMBERS} {slot("p", "i64", "two")} {part("q", "p", 1, "i64")}
      %start = llvm.mlir.constant(dense<[0x1122334455667708, 0x192a3b4c5d6e7f10]> : vector<2xi64>)
        : vector<2xi64>
      %c = llvm.mlir.constant(true) : i1
      {calls} llvm.return
    }} }}"""


@needs_llvm
def test_random_accesses_print_the_same():
    before = random_program(range(40))
    after = transformed(before, "forward-stores")
    assert names_in(after)["llvm.alloca"] < 20
    assert run_mlir(after) == run_mlir(before)


def _printed(text, arguments):
    for tool in (["mlir-translate", "--mlir-to-llvmir"], ["lli", "-O0", "-", *arguments]):
        command = [LLVM / "bin" / tool[0], *tool[1:]]
        done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, "")
        text = done.stdout
    return text


@needs_llvm
@needs_corpus
@pytest.mark.parametrize(
    ("name", "arguments"), [("enough-debug", ["20", "6", "9"]), ("xxhash", [])]
)
def test_compiled_programs_print_the_same_with_fewer_ops(name, arguments):
    before = (CORPUS / "compiled" / f"{name}.mlir").read_text()
    after = transformed(before, "default")
    peer = mlir_opt(before, "-sroa", "-mem2reg", *["-sccp", "-canonicalize", "-cse"] * 2)
    assert _printed(after, arguments) == _printed(before, arguments)
    ours, theirs = names_in(after), names_in(peer)
    assert ours.total() <= theirs.total()
    assert ours["llvm.alloca"] <= theirs["llvm.alloca"]
