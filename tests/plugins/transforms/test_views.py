"""Constants that are found in memory, however it is viewed, copied, filled or typed."""

import pytest

from support.transforms import returned, transformed

LITTLE = 'dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "little">'
BIG = LITTLE.replace("little", "big")
M = "memref<4xi32>"
GLOBALS = f"""
  memref.global "private" @table : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>
  llvm.mlir.global internal @text("abcd")
  llvm.mlir.global internal @rows(dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>)
    : !llvm.array<2 x array<2 x i32>>
  llvm.mlir.global external @public(7 : i32) : i32
  llvm.mlir.global internal @pair() : !llvm.struct<(ptr, i32)> {{
    %zero = llvm.mlir.zero : !llvm.struct<(ptr, i32)>
    %nine = llvm.mlir.constant(9 : i32) : i32
    %r = llvm.insertvalue %nine, %zero[1] : !llvm.struct<(ptr, i32)>
    llvm.return %r : !llvm.struct<(ptr, i32)>
  }}
  func.func private @keep(!llvm.ptr)
  func.func private @take({M})"""


def found(body, type="i32", attributes="", globals=GLOBALS):
    text = f"""module attributes {{{attributes}}} {{ {globals}
      func.func @f(%p: !llvm.ptr, %m: {M}, %d: memref<?xi32>, %i: index, %x: i32) -> {type} {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %five = arith.constant 5 : i32
        %word = arith.constant 0x01020304 : i32
        %byte = arith.constant 1 : i8
        %eight = arith.constant 8 : i64
        {body}
        return %r : {type}
      }} }}"""
    return returned(transformed(text, "default"))


def at(name, offset, base="%p", type="i8"):
    return f"%{name} = llvm.getelementptr {base}[{offset}] : (!llvm.ptr) -> !llvm.ptr, {type}\n"


def load(pointer, type="i32"):
    return f"%r = llvm.load %{pointer} : !llvm.ptr -> {type}"


def address(name):
    return f"%g = llvm.mlir.addressof @{name} : !llvm.ptr\n"


STORE = "llvm.store %word, %p : i32, !llvm.ptr\n"
MEMSET = (
    '"llvm.intr.memset"(%p, %byte, %eight) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()\n'
)
MEMCPY = """
  "llvm.intr.memcpy"(%q, %p, %eight) <{isVolatile = false}>
  : (!llvm.ptr, !llvm.ptr, i64) -> ()\n"""
FILL = "linalg.fill ins(%five : i32) outs(%d : memref<?xi32>)\n"
SPOIL = f"linalg.fill ins(%five : i32) outs(%m : {M})\n memref.store %x, %m[%c1] : {M}\n"
TABLE = "%g = memref.get_global @table : memref<2x2xi32>\n"
FLAT = f"%flat = memref.collapse_shape %g [[0, 1]] : memref<2x2xi32> into {M}\n"

CASES = {
    "a fill of any extent": (FILL + "%r = memref.load %d[%i] : memref<?xi32>", "5"),
    "beside a store in a fill": (SPOIL + f"%r = memref.load %m[%c0] : {M}", "5"),
    "perhaps at that store": (SPOIL + f"%r = memref.load %m[%i] : {M}", "?"),
    "a fill of another argument": (SPOIL + FILL + f"%r = memref.load %m[%c1] : {M}", "?"),
    "a memset": (MEMSET + at("q", 4) + load("q"), "16843009"),
    "past a memset": (MEMSET + at("q", 5) + load("q"), "?"),
    "a memcpy": (STORE + at("q", 8) + MEMCPY + load("q"), "16909060"),
    "a store in the middle": (
        STORE + at("q", 3) + "llvm.store %byte, %q : i8, !llvm.ptr\n" + load("p"),
        "?",
    ),
    "a pointer in memory": (
        at("q", 8)
        + "llvm.store %q, %p : !llvm.ptr, !llvm.ptr\n llvm.store %five, %q : i32, !llvm.ptr\n"
        "%again = llvm.load %p : !llvm.ptr -> !llvm.ptr\n" + load("again"),
        "5",
    ),
    "a view of a global": (TABLE + FLAT + f"%r = memref.load %flat[%c1] : {M}", "2"),
    "a global that escapes": (
        TABLE + FLAT + f"func.call @take(%flat) : ({M}) -> ()\n %r = memref.load %flat[%c1] : {M}",
        "?",
    ),
    "a global that linalg writes": (
        TABLE
        + FLAT
        + f"%r = memref.load %flat[%c1] : {M}\n linalg.copy ins(%m : {M}) outs(%flat : {M})",
        "?",
    ),
    "nested arrays": (address("rows") + at("q", 2, "%g", "i32") + load("q"), "3"),
    "past their end": (address("rows") + at("q", 4, "%g", "i32") + load("q"), "?"),
    "an initialiser": (
        address("pair") + at("q", "0, 1", "%g", "!llvm.struct<(ptr, i32)>") + load("q"),
        "9",
    ),
    "an offset that the target decides": (address("pair") + at("q", 8, "%g") + load("q"), "?"),
    "a public global": (address("public") + load("g"), "?"),
    "an internal one that escapes": (
        address("rows") + "func.call @keep(%g) : (!llvm.ptr) -> ()\n" + load("g"),
        "?",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_load(name):
    body, expected = CASES[name]
    assert found(body) == expected


@pytest.mark.parametrize(
    ("attributes", "stored", "text"), [("", "?", "?"), (LITTLE, "3", "25185"), (BIG, "2", "24930")]
)
def test_a_part_is_read_only_in_a_known_byte_order(attributes, stored, text):
    assert found(STORE + at("q", 1) + load("q", "i8"), "i8", attributes) == stored
    assert found(address("text") + load("g", "i16"), "i16", attributes) == text


def test_another_type_of_the_same_size_needs_no_byte_order():
    one = "%one = arith.constant 1.0 : f32\n llvm.store %one, %p : f32, !llvm.ptr\n"
    assert found(one + load("p")) == "1065353216"
    assert found(one.replace("1.0", "0x7FC00000") + load("p")) == "?"


@pytest.mark.parametrize(
    ("later", "stays"),
    [
        (f"linalg.fill ins(%x : i32) outs(%m : {M})", False),
        (f"linalg.add ins(%m, %m : {M}, {M}) outs(%m : {M})", True),
        (
            f"%half = memref.subview %m[0] [2] [2] : {M} to memref<2xi32, strided<[2]>>\n"
            "linalg.fill ins(%x : i32) outs(%half : memref<2xi32, strided<[2]>>)",
            True,
        ),
    ],
)
def test_a_store_goes_if_a_structured_op_overwrites_it(later, stays):
    text = f"""func.func @f(%m: {M}, %x: i32) {{
      %c1 = arith.constant 1 : index
      memref.store %x, %m[%c1] : {M}
      {later}
      return
    }}"""
    assert ("memref.store" in transformed(text, "forward-stores")) == stays


ROW = "memref<2xi32, strided<[1], offset: 2>>"
SECOND = TABLE + f"%row = memref.subview %g[1, 0] [1, 2] [1, 1] : memref<2x2xi32> to {ROW}\n"


@pytest.mark.parametrize(
    "body",
    [
        f"%v = vector.load %row[%c0] : {ROW}, vector<2xi32>\n"
        "%r = vector.extract %v[1] : i32 from vector<2xi32>",
        f"%t = bufferization.to_tensor %row restrict : {ROW} to tensor<2xi32>\n"
        "%r = tensor.extract %t[%c1] : tensor<2xi32>",
    ],
)
def test_a_constant_global_is_read_whole(body):
    assert found(SECOND + body, globals=GLOBALS.replace('"private"', '"private" constant')) == "4"
    assert found(SECOND + body, globals=GLOBALS.replace('"private"', "")) == "?"
