"""Memory as bytes: views, pointers, reads at other types, and what folding may not rely on."""

import random

import pytest

from kildall.ir.interpreter import (
    Exhausted,
    Interpreter,
    ReachedUndefined,
    ReachedUnsupported,
    format_event,
    format_value,
)
from kildall.ir.symbols import Symbols
from support import needs_llvm, run_mlir
from support.generator.differential import MODELS, read

LITTLE = 'llvm.data_layout = "e-p:64:64-i64:64"'
BIG = 'llvm.data_layout = "E-p:64:64-i64:64"'
NARROW = 'llvm.data_layout = "e-p:32:32-i64:64"'
PAIR = "!llvm.struct<(i8, i64)>"
NODE = "!llvm.struct<(i32, ptr)>"
GLOBALS = f"""
llvm.mlir.global internal constant @text("abc\\00") : !llvm.array<4 x i8>
llvm.mlir.global internal constant @grid(dense<[[1, 2], [3, 4]]> : tensor<2x2xi16>)
  : !llvm.array<2 x array<2 x i16>>
llvm.mlir.global internal @ring() : {NODE} {{
  %blank = llvm.mlir.undef : {NODE}
  %nine = llvm.mlir.constant(9 : i32) : i32
  %self = llvm.mlir.addressof @ring : !llvm.ptr
  %half = llvm.insertvalue %nine, %blank[0] : {NODE}
  %whole = llvm.insertvalue %self, %half[1] : {NODE}
  llvm.return %whole : {NODE}
}}
llvm.mlir.global internal constant @method() : !llvm.ptr {{
  %f = llvm.mlir.addressof @twice : !llvm.ptr
  llvm.return %f : !llvm.ptr
}}
llvm.func internal @twice(%x: i32) -> i32 {{
  %y = llvm.add %x, %x : i32
  llvm.return %y : i32
}}
memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
"""
PRELUDE = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = llvm.mlir.constant(1 : i32) : i32
  %word = llvm.mlir.constant(0x01020304 : i32) : i32
  %byte = llvm.mlir.constant(5 : i8) : i8
  %null = llvm.mlir.zero : !llvm.ptr
  %p = llvm.alloca %one x !llvm.array<8 x i32> : (i32) -> !llvm.ptr
  %q = llvm.alloca %one x !llvm.array<8 x i32> : (i32) -> !llvm.ptr
  %table = memref.get_global @table : memref<2x3xi32>
"""
COLUMN = "memref<2xi32, strided<[3], offset: 1>>"
SLICE = f"%column = memref.subview %table[0, 1] [2, 1] [1, 1] : memref<2x3xi32> to {COLUMN}"


def gep(name, base, indices, type="i8", flags=""):
    signature = f"(!llvm.ptr) -> !llvm.ptr, {type}"
    return f"%{name} = llvm.getelementptr {flags} %{base}[{indices}] : {signature}"


def load(name, pointer, type):
    return f"%{name} = llvm.load %{pointer} : !llvm.ptr -> {type}"


def store(value, pointer, type):
    return f"llvm.store %{value}, %{pointer} : {type}, !llvm.ptr"


def move(target, source, length, op="memcpy", type="!llvm.ptr"):
    size = f"%n_{op}_{target}_{source}"
    return (
        f"{size} = llvm.mlir.constant({length} : i64) : i64\n"
        f'"llvm.intr.{op}"(%{target}, %{source}, {size}) <{{isVolatile = false}}>'
        f" : (!llvm.ptr, {type}, i64) -> ()"
    )


def fill(target, length, byte="byte"):
    return move(target, byte, length, "memset", "i8")


def address(name, symbol):
    return f"%{name} = llvm.mlir.addressof @{symbol} : !llvm.ptr"


def compare(predicate, left, right):
    return f'%x = llvm.icmp "{predicate}" %{left}, %{right} : !llvm.ptr'


def result(type, lines, layout="", **options):
    """`%x`, as it prints."""
    function = "\n".join([f"func.func @f() -> {type} {{", PRELUDE, *lines, f"return %x : {type}}}"])
    module = read(f"module attributes {{{layout}}} {{{GLOBALS}{function}}}")
    entry = Symbols(MODELS).members(module)["f"]
    (value,) = Interpreter(MODELS, **options).call(entry)
    return format_value(MODELS, value, entry.regions[0].blocks[-1].last_op.operand_types[0])


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


WORD = store("word", "p", "i32")
POINTER = [WORD, store("p", "q", "!llvm.ptr")]
FOLLOW = [load("back", "q", "!llvm.ptr"), load("x", "back", "i32")]
SLOT = f"%slot = llvm.alloca %one x {PAIR} : (i32) -> !llvm.ptr"
BYTES = "%bytes = memref.alloca() : memref<16xi8>"
BUFFER = ["%m = memref.alloc() : memref<2xi32>", "memref.store %one, %m[%c1] : memref<2xi32>"]
ASSUME = '"llvm.intr.assume"(%t) <{op_bundle_sizes = array<i32>}> : (i1) -> ()'

CERTAIN = {
    "a column": ("i32", "5", SLICE, f"%x = memref.load %column[%c1] : {COLUMN}"),
    "a strided copy": (
        *("i32", "5", SLICE, *BUFFER, f"memref.copy %column, %m : {COLUMN} to memref<2xi32>"),
        "%x = memref.load %m[%c1] : memref<2xi32>",
    ),
    "a rank": (
        *("index", "2", "%u = memref.cast %table : memref<2x3xi32> to memref<*xi32>"),
        "%x = memref.rank %u : memref<*xi32>",
    ),
    "a stride": (
        *("index", "3", SLICE),
        f"%b, %o, %n, %x = memref.extract_strided_metadata %column : {COLUMN}"
        " -> memref<i32>, index, index, index",
    ),
    "a reshape": (
        *("i32", "3", "%s = memref.alloca() : memref<2xindex>", "%c3 = arith.constant 3 : index"),
        *(
            "memref.store %c3, %s[%c0] : memref<2xindex>",
            "memref.store %c2, %s[%c1] : memref<2xindex>",
        ),
        "%r = memref.reshape %table(%s) : (memref<2x3xi32>, memref<2xindex>) -> memref<?x?xi32>",
        "%x = memref.load %r[%c1, %c0] : memref<?x?xi32>",
    ),
    "a realloc": (
        *("i32", "1", *BUFFER, "%r = memref.realloc %m : memref<2xi32> to memref<9xi32>"),
        "%x = memref.load %r[%c1] : memref<9xi32>",
    ),
    "a constant as a tensor": (
        *("tensor<2xi32>", "( 2, 5 )", SLICE),
        f"%x = bufferization.to_tensor %column restrict : {COLUMN} to tensor<2xi32>",
    ),
    "a string": ("i8", "99", address("s", "text"), gep("e", "s", 2), load("x", "e", "i8")),
    "nested arrays": (
        *("i16", "3", address("g", "grid"), gep("e", "g", 2, "i16"), load("x", "e", "i16")),
    ),
    "bits as a float": ("f32", "2.38794e-38", WORD, load("x", "p", "f32")),
    "a fill": ("i16", "1285", fill("p", 3), load("x", "p", "i16")),
    "a fill of it all": ("i16", "1285", WORD, fill("p", 32), load("x", "p", "i16")),
    "a copy with holes": ("i32", "16909060", WORD, move("q", "p", 12), load("x", "q", "i32")),
    "a copy of nothing": ("i32", "1", move("null", "null", 0), "%x = llvm.or %one, %one : i32"),
    "a slot for a pointer": (
        *("i32", "16909060", WORD, "%s = llvm.alloca %one x !llvm.ptr : (i32) -> !llvm.ptr"),
        *(store("p", "s", "!llvm.ptr"), load("back", "s", "!llvm.ptr"), load("x", "back", "i32")),
    ),
    "a call through a global": (
        *("i32", "2", address("g", "method"), load("f", "g", "!llvm.ptr")),
        "%x = llvm.call %f(%one) : !llvm.ptr, (i32) -> i32",
    ),
    "order in one object": ("i1", "1", gep("e", "p", 32), compare("ult", "p", "e")),
    "a slot is not null": ("i1", "0", compare("eq", "p", "null")),
}
BY_LAYOUT = {
    "a low byte": ("i8", "4", WORD, load("x", "p", "i8")),
    "a word of a string": ("i16", "25185", address("s", "text"), load("x", "s", "i16")),
    "a patched word": ("i32", "16909061", WORD, store("byte", "p", "i8"), load("x", "p", "i32")),
    "a member's offset": (
        *("i64", "8", gep("e", "null", "0, 1", PAIR), "%x = llvm.ptrtoint %e : !llvm.ptr to i64"),
    ),
    "a member by its bytes": (
        *("i8", "5", SLOT, gep("e", "slot", 8), store("byte", "e", "i8"), load("x", "e", "i8")),
    ),
    "a stored pointer": ("i32", "16909060", *POINTER, *FOLLOW),
    "a pointer copied in halves": (
        *("i32", "16909060", WORD, gep("a", "p", 8), gep("b", "p", 11), gep("c", "q", 3)),
        *(store("p", "a", "!llvm.ptr"), move("q", "a", 3), move("c", "b", 5), *FOLLOW),
    ),
    "zeros as a null pointer": (
        *("i1", "1", "%z = llvm.mlir.constant(0 : i8) : i8", fill("p", 9, "z")),
        *(load("n", "p", "!llvm.ptr"), compare("eq", "n", "null")),
    ),
    "a struct that holds a pointer": (
        *("i32", "16909060", WORD, f"%z = llvm.mlir.zero : {NODE}"),
        *(f"%s = llvm.insertvalue %p, %z[1] : {NODE}", store("s", "q", NODE), load("t", "q", NODE)),
        *(f"%back = llvm.extractvalue %t[1] : {NODE}", load("x", "back", "i32")),
    ),
}
OURS = {
    "unwritten bytes": ("i32", "5", store("byte", "p", "i8"), load("x", "p", "i32")),
    "a hole that was copied": ("i8", "0", fill("q", 32), move("q", "p", 4), load("x", "q", "i8")),
    "padding": (
        *("i8", "0", fill("p", 32), f"%z = llvm.mlir.zero : {PAIR}", store("z", "p", PAIR)),
        *(gep("e", "p", 1), load("x", "e", "i8")),
    ),
    "what a marker forgets": (
        *("i32", "0", "llvm.intr.lifetime.start %p : !llvm.ptr", WORD),
        *("llvm.intr.lifetime.start %p : !llvm.ptr", load("x", "p", "i32")),
    ),
    "the byte of a boolean": (
        *("i8", "1", "%t = arith.constant true", store("t", "p", "i1"), load("x", "p", "i8")),
    ),
    "the bits of a NaN": (
        *("i32", "2143289344", "%n = arith.constant 0x7FC00000 : f32", store("n", "p", "f32")),
        load("x", "p", "i32"),
    ),
    "an address": ("i12", "0", "%x = llvm.ptrtoint %p : !llvm.ptr to i12"),
    "a pointer by way of a number": (
        *("i32", "16909060", WORD, "%n = llvm.ptrtoint %p : !llvm.ptr to i64"),
        *("%back = llvm.inttoptr %n : i64 to !llvm.ptr", load("x", "back", "i32")),
    ),
    "a pointer copied as a number": (
        *("i32", "16909060", *POINTER, load("n", "q", "i64"), store("n", "q", "i64"), *FOLLOW),
    ),
    "the end of another object": ("i1", "0", gep("e", "p", 32), compare("eq", "e", "q")),
    "null in another space": (
        "i64",
        "0",
        "%e = llvm.addrspacecast %null : !llvm.ptr to !llvm.ptr<5>",
        "%x = llvm.ptrtoint %e : !llvm.ptr<5> to i64",
    ),
    "signed order": ("i1", "1", gep("e", "p", 4), compare("slt", "p", "e")),
    "a global that names itself": (
        *("i32", "9", address("g", "ring"), gep("e", "g", "0, 1", NODE)),
        *(load("back", "e", "!llvm.ptr"), load("x", "back", "i32")),
    ),
    "bytes as an index": (
        *("index", "2", BYTES, "%v = memref.view %bytes[%c0][] : memref<16xi8> to memref<2xindex>"),
        *(
            "memref.store %c2, %v[%c1] : memref<2xindex>",
            "%x = memref.load %v[%c1] : memref<2xindex>",
        ),
    ),
    "a buffer that changes under its tensor": (
        *("i32", "1", *BUFFER, "memref.store %one, %m[%c0] : memref<2xi32>"),
        "%t = bufferization.to_tensor %m restrict : memref<2xi32> to tensor<2xi32>",
        *(
            "memref.store %word, %m[%c1] : memref<2xi32>",
            "%x = tensor.extract %t[%c1] : tensor<2xi32>",
        ),
    ),
    "the strides of a tensor's buffer": (
        *("memref<2x2xi32, strided<[?, 2], offset: ?>>", "( ( 1, 2 ), ( 3, 4 ) )"),
        "%t = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>",
        "%x = bufferization.to_buffer %t"
        " : tensor<2x2xi32> to memref<2x2xi32, strided<[?, 2], offset: ?>>",
    ),
    "a dynamic tensor into a buffer": (
        *("memref<?xi32>", "( 1, 1 )", "%t = tensor.splat %one[%c2] : tensor<?xi32>"),
        "%x = memref.alloc(%c2) : memref<?xi32>",
        "bufferization.materialize_in_destination %t in writable %x"
        " : (tensor<?xi32>, memref<?xi32>) -> ()",
    ),
}


@cases(CERTAIN)
def test_what_holds_on_every_target_folds(case):
    type, expected, *lines = case
    assert result(type, lines) == result(type, lines, folding=True) == expected


@cases(BY_LAYOUT)
def test_what_a_layout_decides_folds_only_where_it_is_stated(case):
    type, expected, *lines = case
    assert result(type, lines) == result(type, lines, LITTLE, folding=True) == expected
    with pytest.raises(ReachedUnsupported):
        result(type, lines, folding=True)


@cases(OURS)
def test_what_the_interpreter_chose_never_folds(case):
    type, expected, *lines = case
    assert result(type, lines) == expected
    with pytest.raises(ReachedUnsupported):
        result(type, lines, LITTLE, folding=True)


def test_a_run_follows_the_stated_layout():
    assert result("i8", [WORD, load("x", "p", "i8")], BIG) == "1"
    size = [gep("e", "null", 1, NODE), "%x = llvm.ptrtoint %e : !llvm.ptr to i64"]
    assert (result("i64", size), result("i64", size, NARROW)) == ("16", "8")


def test_an_object_has_the_alignment_that_it_asks_for():
    lines = [
        "%m = memref.alloc() {alignment = 2097152} : memref<4xi8>",
        "%x = memref.extract_aligned_pointer_as_index %m : memref<4xi8> -> index",
    ]
    assert int(result("index", lines)) % 2097152 == 0


def test_a_read_outside_a_lifetime_gives_poison():
    start, end = (f"llvm.intr.lifetime.{x} %p : !llvm.ptr" for x in ("start", "end"))
    assert result("i32", [load("x", "p", "i32"), start]) == "poison"
    assert result("i32", [start, WORD, end, move("q", "p", 4), load("x", "q", "i32")]) == "poison"


def test_a_gpu_stack_may_begin_at_null():
    lines = [
        "%s = llvm.alloca %one x i32 : (i32) -> !llvm.ptr<5>",
        "%z = llvm.mlir.zero : !llvm.ptr<5>",
        '%x = llvm.icmp "eq" %s, %z : !llvm.ptr<5>',
    ]
    with pytest.raises(ReachedUnsupported, match="space"):
        result("i1", lines, folding=True)


def test_poison_is_kept_by_byte_and_by_packed_lane():
    spoilt = [WORD, "%b = llvm.mlir.poison : i8", store("b", "p", "i8")]
    assert result("vector<2xi16>", [*spoilt, load("x", "p", "vector<2xi16>")]) == "( poison, 258 )"
    lanes = [
        "%v = arith.constant dense<[1, 5, 2, 1]> : vector<4xi4>",
        "%s = arith.shli %v, %v : vector<4xi4>",
        store("s", "p", "vector<4xi4>"),
    ]
    assert result("vector<2xi4>", [*lanes, load("x", "p", "vector<2xi4>")]) == "( 2, poison )"
    assert result("vector<2xi8>", [*lanes, load("x", "p", "vector<2xi8>")]) == "( poison, 40 )"


def test_device_buffers_and_hints_run():
    lines = [
        "%d = gpu.alloc (%c2) : memref<?xi32>",
        "gpu.memset %d, %word : memref<?xi32>, i32",
        "%x = memref.alloc(%c2) : memref<?xi32>",
        "gpu.memcpy %x, %d : memref<?xi32>, memref<?xi32>",
        "gpu.dealloc %d : memref<?xi32>",
        "memref.prefetch %x[%c2], read, locality<0>, data : memref<?xi32>",
        "affine.prefetch %x[9], read, locality<0>, data : memref<?xi32>",
        '"llvm.intr.prefetch"(%null) <{rw = 0 : i32, hint = 0 : i32, cache = 1 : i32}>'
        " : (!llvm.ptr) -> ()",
        "%t = arith.constant true",
        ASSUME,
    ]
    assert result("memref<?xi32>", lines) == "( 16909060, 16909060 )"
    later = "%done = gpu.memset async %x, %one : memref<?xi32>, i32"
    with pytest.raises(ReachedUnsupported):
        result("memref<?xi32>", [*lines, later])


READ = load("y", "e", "i32")
UNDEFINED = {
    "across the end": ("bytes 29 to 32 is out of bounds", gep("e", "p", 29), READ),
    "before the start": ("bytes -4 to -1 is out of bounds", gep("e", "p", -4), READ),
    "far outside": ("poison", gep("e", "p", 33, flags="inbounds"), READ),
    "null": ("null", gep("e", "null", 4), READ),
    "before a lifetime": ("lifetime", WORD, "llvm.intr.lifetime.start %p : !llvm.ptr"),
    "after a lifetime": ("lifetime", "llvm.intr.lifetime.end %p : !llvm.ptr", WORD),
    "a constant": ("constant", address("s", "text"), fill("s", 1)),
    "a long copy": ("out of bounds", move("q", "p", 33)),
    "an overlap": ("overlap", gep("e", "p", 3), move("e", "p", 4)),
    "after a realloc": (
        *("freed", *BUFFER, "%r = memref.realloc %m : memref<2xi32> to memref<1xi32>"),
        BUFFER[1],
    ),
    "a view larger than its object": (
        *(
            "out of bounds",
            BYTES,
            "%v = memref.view %bytes[%c2][] : memref<16xi8> to memref<2xi64>",
        ),
        "%y = memref.load %v[%c1] : memref<2xi64>",
    ),
    "a false assumption": ("assumption", "%t = arith.constant false", ASSUME),
}


@cases(UNDEFINED)
def test_undefined_behaviour(case):
    reason, *lines = case
    with pytest.raises(ReachedUndefined, match=reason):
        result("i32", [*lines, "%x = llvm.or %one, %one : i32"])


def test_a_vast_object_costs_only_what_is_touched():
    vast = [
        f"%{name} = llvm.alloca %one x !llvm.array<{1 << 31} x i32> : (i32) -> !llvm.ptr"
        for name in "ab"
    ]
    lines = [*vast, fill("a", 1 << 33), gep("e", "a", 1 << 30), load("x", "e", "i8")]
    assert result("i8", lines, max_cells=100) == "5"
    with pytest.raises(Exhausted):
        result("i8", [*lines, move("b", "a", 1 << 33)])


NUMBERS = ("i8", "i16", "i32", "i64")
MOVED = (*NUMBERS, "i24", "f32", "vector<3xi16>", "vector<16xi1>", "!llvm.struct<packed (i8, i32)>")


def unaligned(access):
    return access.replace(" :", " {alignment = 1} :")


def punning(seed):
    """Unaligned stores, fills and moves over one another, and loads across them."""
    rng, lines = random.Random(seed), [fill("p", 32)]
    for step in range(40):
        type, moved = rng.choice(NUMBERS), rng.choice(MOVED)
        at, other, value = f"a{step}", f"b{step}", f"v{step}"
        lines += [gep(at, "p", rng.randrange(24)), gep(other, "p", rng.randrange(24))]
        number = f"%{value} = arith.constant {rng.getrandbits(int(type[1:]) - 1)} : {type}"
        shown = [unaligned(load(value, at, type)), f"vector.print %{value} : {type}"]
        lines += rng.choice(
            [
                *(shown, shown),
                [number, unaligned(store(value, at, type))],
                [unaligned(load(value, at, moved)), unaligned(store(value, other, moved))],
                [move(at, other, rng.randrange(9), "memmove")],
                [fill(at, rng.randrange(4))],
            ]
        )
    return "\n".join([f"func.func @f{seed}() {{", PRELUDE, *lines, "return\n}\n"])


@needs_llvm
def test_reads_at_other_types_agree_with_compiled_code():
    seeds = range(10)
    calls = "".join(f"func.call @f{seed}() : () -> ()\n" for seed in seeds)
    text = f"{GLOBALS}{''.join(map(punning, seeds))}func.func @main() {{{calls}return\n}}"
    interpreter = Interpreter(MODELS)
    interpreter.call(Symbols(MODELS).members(read(text))["main"])
    printed = "".join(format_event(MODELS, event) for event in interpreter.events)
    assert printed.split() == run_mlir(text)
