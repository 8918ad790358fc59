"""Passes leave alone the tensors whose buffers matter, and the lowered program prints the same."""

# ruff: noqa: E501
import pytest

from support import needs_llvm, run_mlir
from support.transforms import returned, transformed

T = "tensor<4xi32>"
PASSES = ("default", "sccp", "simplify-ranges", "evaluate", "canonicalize,cse,hoist")


def fill(name, value, type=T):
    return f"""%{name}_empty = tensor.empty() : {type}
      %{name} = linalg.fill ins({value} : i32) outs(%{name}_empty : {type}) -> {type}"""


def show(name, type=T):
    return f"""%{name}_shown = vector.transfer_read %{name}[%c0], %seven : {type}, vector<4xi32>
      vector.print %{name}_shown : vector<4xi32>"""


def scattered(name, output):
    return f"""%{name}_in = tensor.splat %v : tensor<2xi32>
      %{name} = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}}
          ins(%{name}_in : tensor<2xi32>) outs({output} : {T}) {{
      ^bb0(%x: i32, %old: i32):
        linalg.yield %x : i32
      }} -> {T}"""


CONSTANTS = """%c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %nine = arith.constant 9 : i32"""

CALLEES = f"""func.func @large() -> tensor<2000xi32> {{
  {CONSTANTS}
  {fill("t", "%seven", "tensor<2000xi32>")}
  return %t : tensor<2000xi32>
}}
func.func @either(%n: index) -> {T} {{
  {CONSTANTS}
  %is_zero = arith.cmpi eq, %n, %c0 : index
  %wide = scf.if %is_zero -> tensor<8xi32> {{
    {fill("a", "%seven", "tensor<8xi32>")}
    scf.yield %a : tensor<8xi32>
  }} else {{
    %b = tensor.splat %nine : tensor<8xi32>
    scf.yield %b : tensor<8xi32>
  }}
  %t = tensor.extract_slice %wide[0] [4] [1] : tensor<8xi32> to {T}
  return %t : {T}
}}
func.func @twins(%v: i32) -> ({T}, {T}) {{
  {fill("a", "%v")}
  {fill("b", "%v")}
  return %a, %b : {T}, {T}
}}"""

# Each knows `%n`, which is 2, and `%v`, which is the same as an i32, only at run time.
BODIES = {
    "large_result": f"""%t = func.call @large() : () -> tensor<2000xi32>
      %r = tensor.insert %v into %t[%n] : tensor<2000xi32>
      {show("r", "tensor<2000xi32>")}""",
    "view_of_a_choice": f"""%t = func.call @either(%n) : (index) -> {T}
      %r = tensor.insert %v into %t[%n] : {T}
      {show("r")}""",
    "equal_results": f"""%a, %b = func.call @twins(%v) : (i32) -> ({T}, {T})
      %r = tensor.insert %nine into %a[%n] : {T}
      {show("r")}
      {show("b")}""",
    "partial_output": f"""{fill("a", "%seven")}
      {fill("b", "%seven")}
      {scattered("r", "%a")}
      {scattered("s", "%b")}
      {show("r")}
      {show("s")}""",
    "empty_reduction": """%c2 = arith.constant 2 : index
      %none = arith.subi %n, %c2 : index
      %t = tensor.splat %seven[%none] : tensor<?xi32>
      %first = arith.constant dense<9> : tensor<i32>
      %r = linalg.reduce ins(%t : tensor<?xi32>) outs(%first : tensor<i32>) dimensions = [0] (%x: i32, %old: i32) {
        %least = arith.minsi %x, %old : i32
        linalg.yield %least : i32
      }
      %x = tensor.extract %r[] : tensor<i32>
      vector.print %x : i32""",
    "masked_writes": f"""{fill("a", "%seven")}
      {fill("b", "%nine")}
      %mask = vector.create_mask %n : vector<4xi1>
      %lanes = vector.broadcast %v : i32 to vector<4xi32>
      %r = vector.mask %mask {{ vector.transfer_write %lanes, %a[%c0] : vector<4xi32>, {T} }} : vector<4xi1> -> {T}
      %s = vector.transfer_write %lanes, %b[%c0], %mask : vector<4xi32>, {T}
      {show("r")}
      {show("s")}""",
    "one_row": f"""{fill("a", "%seven", "tensor<2x4xi32>")}
      %lanes = vector.broadcast %v : i32 to vector<4xi32>
      %r = vector.transfer_write %lanes, %a[%c0, %c0] : vector<4xi32>, tensor<2x4xi32>
      %c1 = arith.constant 1 : index
      %x = tensor.extract %r[%c1, %n] : tensor<2x4xi32>
      vector.print %x : i32""",
    "destination": f"""{fill("a", "%seven")}
      %t = tensor.splat %v : {T}
      %r = bufferization.materialize_in_destination %t in %a : ({T}, {T}) -> {T}
      {show("r")}""",
    "freed": f"""%t = bufferization.alloc_tensor() : {T}
      %r = linalg.fill ins(%seven : i32) outs(%t : {T}) -> {T}
      {show("r")}
      bufferization.dealloc_tensor %r : {T}""",
    "two_buffers": f"""%t = tensor.splat %v : {T}
      %a = bufferization.to_buffer %t : {T} to memref<4xi32>
      %b = bufferization.to_buffer %t : {T} to memref<4xi32>
      memref.store %nine, %a[%n] : memref<4xi32>
      %x = memref.load %b[%n] : memref<4xi32>
      vector.print %x : i32""",
}

FUNCTIONS = "\n".join(
    f"""func.func @{name}(%n: index, %v: i32) {{
      {CONSTANTS}
      {body}
      return
    }}"""
    for name, body in BODIES.items()
)
CALLS = "\n".join(f"func.call @{name}(%n, %v) : (index, i32) -> ()" for name in BODIES)
PROGRAM = f"""{CALLEES}
{FUNCTIONS}
func.func @main() {{
  %n = arith.constant 2 : index
  %v = arith.constant 2 : i32
  {CALLS}
  return
}}"""


@pytest.fixture(scope="module")
def printed():
    return run_mlir(PROGRAM)


@needs_llvm
@pytest.mark.parametrize("passes", PASSES)
def test_the_lowered_program_prints_the_same(passes, printed):
    assert run_mlir(transformed(PROGRAM, passes)) == printed


def test_a_result_that_its_caller_only_reads_is_folded():
    text = f"""func.func @f() -> {T} {{
      {CONSTANTS}
      {fill("t", "%seven")}
      return %t : {T}
    }}
    func.func @g(%n: index) -> i32 {{
      %t = func.call @f() : () -> {T}
      %x = tensor.extract %t[%n] : {T}
      return %x : i32
    }}"""
    assert returned(transformed(text, "sccp")) == "dense<7>"


def test_a_shuffle_costs_nothing_for_the_lanes_that_it_leaves():
    text = """func.func @f() -> vector<2xi32> {
      %a = arith.constant dense<1> : vector<1000000000xi32>
      %b = arith.constant dense<2> : vector<1000000000xi32>
      %r = vector.shuffle %a, %b [1000000000, 999999999] : vector<1000000000xi32>, vector<1000000000xi32>
      return %r : vector<2xi32>
    }"""
    assert returned(transformed(text, "sccp")) == "dense<[2, 1]>"
