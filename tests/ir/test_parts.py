import pytest

from kildall.ir.interpreter import ReachedUnsupported
from kildall.plugins import parse
from support import mlir_opt, needs_llvm, run_mlir
from support.behaviour import printed

S = "!llvm.struct<(ptr, i64, array<2 x struct<(i32, ptr)>>, array<2 x i64>)>"
PROGRAM = f"""
func.func @main() {{
  %one = llvm.mlir.constant(1 : i64) : i64
  %five = llvm.mlir.constant(5 : i32) : i32
  %six = llvm.mlir.constant(6 : i32) : i32
  %p = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  llvm.store %six, %p : i32, !llvm.ptr
  %0 = llvm.mlir.START : {S}
  %1 = llvm.insertvalue %p, %0[2, 1, 1] : {S}
  %2 = llvm.insertvalue %five, %1[2, 0, 0] : {S}
  %3 = llvm.insertvalue %one, %2[3, 1] : {S}
  %inner = llvm.extractvalue %3[2, 1] : {S}
  %q = llvm.extractvalue %inner[1] : !llvm.struct<(i32, ptr)>
  %a = llvm.load %q : !llvm.ptr -> i32
  %b = llvm.extractvalue %3[2, 0, 0] : {S}
  %c = llvm.extractvalue %3[3, 1] : {S}
  %zero = llvm.mlir.zero : {S}
  %d = llvm.extractvalue %zero[3, 0] : {S}
  %v = vector.from_elements %a, %b, %b, %b, %a, %a : vector<2x3xi32>
  %i = arith.constant 1 : index
  %w = vector.insert %b, %v[%i, 2] : i32 into vector<2x3xi32>
  %row = vector.extract %w[%i] : vector<3xi32> from vector<2x3xi32>
  %e:3 = vector.to_elements %row : vector<3xi32>
  %none = llvm.mlir.START : vector<2x!llvm.ptr>
  %some = llvm.insertelement %p, %none[%one : i64] : vector<2x!llvm.ptr>
  %r = llvm.extractelement %some[%one : i64] : vector<2x!llvm.ptr>
  %f = llvm.load %r : !llvm.ptr -> i32
  vector.print %c : i64
  vector.print %d : i64
  vector.print %e#0 : i32
  vector.print %e#1 : i32
  vector.print %e#2 : i32
  vector.print %f : i32
  return
}}"""
EXPECTED = ["1", "0", "5", "6", "5", "6"]


@pytest.mark.parametrize("start", ["poison", "undef", "zero"])
def test_composites_may_hold_pointers(start):
    assert printed(parse(PROGRAM.replace("START", start))) == (EXPECTED, False)


@needs_llvm
def test_compiled_code_agrees():
    assert run_mlir(PROGRAM.replace("START", "poison")) == EXPECTED


def test_a_huge_array_of_pointers_is_not_expanded():
    body = "%0 = llvm.mlir.zero : !llvm.array<1000000000000 x ptr>"
    with pytest.raises(ReachedUnsupported, match="too large"):
        printed(parse(f"func.func @main() {{\n{body}\nreturn\n}}"))


VIEW = "memref<2x?xi32, strided<[4, 1], offset: ?>>"
HALF_LOWERED = f"""
func.func @corner(%m: {VIEW}) -> i32 {{
  %one = arith.constant 1 : index
  %n = memref.dim %m, %one : {VIEW}
  %last = arith.subi %n, %one : index
  %r = memref.load %m[%one, %last] : {VIEW}
  return %r : i32
}}
func.func @main() {{
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %five = arith.constant 5 : i32
  %m = memref.alloca() : memref<4x4xi32>
  memref.store %five, %m[%two, %two] : memref<4x4xi32>
  %v = memref.subview %m[%one, %one] [2, %two] [1, 1] : memref<4x4xi32> to {VIEW}
  %r = call @corner(%v) : ({VIEW}) -> i32
  vector.print %r : i32
  return
}}"""


@needs_llvm
@pytest.mark.parametrize(
    "passes",
    [
        "--convert-func-to-llvm",
        "--convert-arith-to-llvm",
        "--expand-strided-metadata --lower-affine --finalize-memref-to-llvm",
    ],
)
def test_a_module_runs_when_half_lowered(passes):
    text = mlir_opt(HALF_LOWERED, *passes.split())
    assert "unrealized_conversion_cast" in text
    assert printed(parse(text)) == (["5"], False)


@pytest.mark.parametrize(("shown", "expected"), [("%c", ["7"]), ("%a", None)])
def test_a_cast_with_no_meaning_runs_only_if_it_is_undone(shown, expected):
    module = parse(f"""func.func @main() {{
      %x = arith.constant 7 : i64
      %a = builtin.unrealized_conversion_cast %x : i64 to i32
      %b = builtin.unrealized_conversion_cast %a : i32 to index
      %c = builtin.unrealized_conversion_cast %b : index to i64
      vector.print {shown} : {"i64" if expected else "i32"}
      return
    }}""")
    if expected:
        assert printed(module) == (expected, False)
    else:
        with pytest.raises(ReachedUnsupported, match="how types are lowered"):
            printed(module)
