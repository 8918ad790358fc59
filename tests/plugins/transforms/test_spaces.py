"""The passes on ops with index spaces."""

# ruff: noqa: E501
import pytest

from kildall.ir.spaces.folding import MAX_FOLDED_ELEMENTS, MAX_FOLDED_TRIPS
from support import mlir_opt, needs_llvm, run_mlir
from support.transforms import returned, transformed


def matmul(m, k, n, left="2", right="3"):
    a, b, c = (f"tensor<{x}x{y}xi32>" for x, y in ((m, k), (k, n), (m, n)))
    return f"""func.func @f() -> {c} {{
      %a = arith.constant dense<{left}> : {a}
      %b = arith.constant dense<{right}> : {b}
      %one = arith.constant 1 : i32
      %empty = tensor.empty() : {c}
      %c = linalg.fill ins(%one : i32) outs(%empty : {c}) -> {c}
      %r = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
      return %r : {c}
    }}"""


def iota(count, body="linalg.yield %v : i32"):
    return f"""func.func @f() -> tensor<{count}xi32> {{
      %empty = tensor.empty() : tensor<{count}xi32>
      %r = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}}
          outs(%empty : tensor<{count}xi32>) {{
      ^bb0(%old: i32):
        %i = linalg.index 0 : index
        %v = arith.index_cast %i : index to i32
        {body}
      }} -> tensor<{count}xi32>
      return %r : tensor<{count}xi32>
    }}"""


BRANCHING = """%odd = arith.trunci %v : i32 to i1
  %w = scf.if %odd -> i32 { scf.yield %v : i32 } else { %k = arith.constant 9 : i32
    scf.yield %k : i32 }
  linalg.yield %w : i32"""
SMALL = matmul(2, 2, 2, "[[1, 2], [3, 4]]", "[[5, 6], [7, 8]]")


@pytest.mark.parametrize(
    ("text", "passes", "expected"),
    [
        (matmul(100_000, 512, 100_000), "sccp", "dense<3073>"),
        (matmul(2, MAX_FOLDED_TRIPS + 1, 2), "default", "?"),
        (matmul(2, 10**9, 2, left="0"), "sccp", "dense<1>"),
        (SMALL, "sccp", "dense<[20, 23, 44, 51]>"),
        (SMALL, "evaluate", "dense<[20, 23, 44, 51]>"),
        (iota(3), "sccp", "dense<[0, 1, 2]>"),
        (iota(MAX_FOLDED_ELEMENTS + 1), "default", "?"),
        (iota(4, BRANCHING), "evaluate", "dense<[9, 1, 9, 3]>"),
        (iota(2, "%w = arith.addi %v, %old : i32\nlinalg.yield %w : i32"), "default", "?"),
        (iota(2, "%w = arith.divui %v, %v : i32\nlinalg.yield %w : i32"), "evaluate", "?"),
    ],
    ids=range(10),
)
def test_constants(text, passes, expected):
    result = transformed(text, passes)
    assert returned(result) == expected
    assert ("linalg" in result) == (expected == "?")


def test_a_large_destination_is_still_filled_in_place():
    text = matmul(64, 64, 64).replace("@f()", "@f(%a: tensor<64x64xi32>)")
    result = transformed(text.replace("%a = arith", "%unused = arith"), "default")
    assert "linalg.fill" in result and "dense<1>" not in result


def test_the_body_of_a_named_op_stays():
    text = """func.func @f(%a: tensor<2x2xi8>, %c: tensor<2x2xi32>, %x: tensor<2xf32>) -> (tensor<2x2xi32>, tensor<2xf32>, f32) {
      %one = arith.constant 1.0 : f32
      %zero = arith.constant 0 : i32
      %ones = arith.constant dense<1> : tensor<2x2xi8>
      %q = linalg.quantized_matmul ins(%a, %ones, %zero, %zero : tensor<2x2xi8>, tensor<2x2xi8>, i32, i32) outs(%c : tensor<2x2xi32>) -> tensor<2x2xi32>
      %p = linalg.matmul ins(%a, %ones : tensor<2x2xi8>, tensor<2x2xi8>) outs(%q : tensor<2x2xi32>) -> tensor<2x2xi32>
      %r = linalg.reciprocal ins(%x : tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
      return %p, %r, %one : tensor<2x2xi32>, tensor<2xf32>, f32
    }"""
    result = transformed(text, "default")
    assert "linalg.yield" not in result and result.count("linalg.") == 3


def test_a_loop_that_stores_outlives_its_constant_result():
    text = """func.func @f(%m: memref<?xi1>, %n: index) -> i32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %true = arith.constant true
      %all = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%true) -> i1 {
        %inside = arith.cmpi sge, %i, %c0 : index
        memref.store %true, %m[%i] : memref<?xi1>
        scf.reduce(%inside : i1) {
        ^bb0(%a: i1, %b: i1):
          %both = arith.andi %a, %b : i1
          scf.reduce.return %both : i1
        }
      }
      %r = arith.extui %all : i1 to i32
      return %r : i32
    }"""
    result = transformed(text, "default")
    assert returned(result) == "1" and "memref.store" in result


LAUNCH = """func.func @f(%m: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %square = arith.muli %n, %n : index
  memref.store %square, %m[%c0] : memref<?xindex>
  scf.for %trip = %c0 to %n step %c1 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
        workgroup(%shared : memref<1xindex, #gpu.address_space<workgroup>>) {
      %id = gpu.thread_id x
      %again = arith.muli %n, %n : index
      memref.store %id, %shared[%c0] : memref<1xindex, #gpu.address_space<workgroup>>
      gpu.barrier
      %seen = memref.load %shared[%c0] : memref<1xindex, #gpu.address_space<workgroup>>
      %first = memref.load %m[%c0] : memref<?xindex>
      %sum = arith.addi %seen, %first : index
      memref.store %sum, %m[%again] : memref<?xindex>
      gpu.terminator
    }
  }
  return
}"""


def test_nothing_crosses_a_launch():
    outside, inside = transformed(LAUNCH, "default").split("gpu.launch")
    assert "thread_id" not in outside and "arith.muli" in inside
    assert inside.count("memref.load") == 2 and "gpu.barrier" in inside


@needs_llvm
def test_what_is_left_still_lowers():
    text = """func.func private @show(%t: tensor<4xi32>) {
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0 : i32
      %v = vector.transfer_read %t[%c0], %zero : tensor<4xi32>, vector<4xi32>
      vector.print %v : vector<4xi32>
      return
    }
    func.func @main() {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %seven = arith.constant 7 : i32
      %empty = tensor.empty() : tensor<4xi32>
      %sevens = linalg.fill ins(%seven : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
      %same = scf.forall (%i) in (4) shared_outs(%o = %sevens) -> tensor<4xi32> {
        %one = tensor.extract_slice %o[%i] [1] [1] : tensor<4xi32> to tensor<1xi32>
        vector.print %i : index
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %one into %o[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
        }
      }
      %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%t = %same) -> tensor<4xi32> {
        func.call @show(%t) : (tensor<4xi32>) -> ()
        %twice = linalg.add ins(%t, %sevens : tensor<4xi32>, tensor<4xi32>) outs(%t : tensor<4xi32>) -> tensor<4xi32>
        scf.yield %twice : tensor<4xi32>
      }
      %part = tensor.extract_slice %sevens[0] [2] [1] : tensor<4xi32> to tensor<2xi32>
      %padded = tensor.pad %part nofold low[1] high[1] {
      ^bb0(%i: index):
        %k = arith.index_cast %i : index to i32
        tensor.yield %k : i32
      } : tensor<2xi32> to tensor<4xi32>
      func.call @show(%padded) : (tensor<4xi32>) -> ()
      func.call @show(%last) : (tensor<4xi32>) -> ()
      return
    }"""
    result = transformed(text, "default")
    assert "tensor.pad" not in result and mlir_opt(transformed(LAUNCH, "default"))
    assert run_mlir(result) == run_mlir(text)
