"""Generic files from other versions of MLIR come back as they were."""

import subprocess
from pathlib import Path

import pytest

from kildall.ir import KildallError, op_name, walk
from kildall.ir.text import notes_on
from kildall.plugins import optimize, parse, to_text

MLIR_19 = Path("/usr/lib/llvm-19/bin/mlir-opt")
T = "tensor<1x2x2xf32>"
OTHER_SHAPES = {
    "has 2 operands": f'%r = "tosa.matmul"(%t, %t) : ({T}, {T}) -> {T}',
    "has the unknown property 'shift'": (
        f'%r = "tosa.mul"(%t, %t) <{{shift = 0 : i8}}> : ({T}, {T}) -> {T}'
    ),
    "has the unknown property 'novel'": '%r = "arith.addi"(%x, %x) <{novel}> : (i8, i8) -> i8',
    "lacks the property 'operandSegmentSizes'": '"llvm.call"() <{callee = @g}> : () -> ()',
    "has 0 results": (
        '"memref.assume_alignment"(%m) <{alignment = 4 : i32}> : (memref<2xi8>) -> ()'
    ),
    "has 2 groups of operands": (
        '%r = "gpu.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xi8>'
    ),
}


def function(body):
    return f"func.func @f(%x: i8, %t: {T}, %m: memref<2xi8>) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize(("departure", "op"), OTHER_SHAPES.items())
@pytest.mark.parametrize("flags", [(), ("--print-op-generic",)])
def test_an_op_in_another_shape_is_kept_with_one_note(kildall, departure, op, flags):
    twin, name = op.replace("%r", "%s"), op.split('"')[1]
    done = kildall("opt", "-", *flags, stdin=function(f"{op}\n{twin}"))
    assert done.code == 0
    assert op in done.output and twin in done.output
    (note,) = done.errors.splitlines()
    assert note.startswith(f"<stdin>:2:1: note: '{name}' {departure}, ")


@pytest.mark.parametrize("op", OTHER_SHAPES.values())
def test_a_clone_is_kept_too(op):
    module = parse(function(op)).clone()
    assert not optimize(module)
    assert len(notes_on(module)) == 1


def test_a_slip_in_an_op_that_never_changed_is_an_error():
    with pytest.raises(KildallError, match="needs 2 operands, but has 1"):
        parse(function('%r = "arith.addi"(%x) : (i8) -> i8'))


@pytest.mark.parametrize(
    "op",
    [
        '%r = "arith.trunci"(%x) : (i8) -> i4',
        '%r = "arith.trunci"(%x) <{overflowFlags = #arith.overflow<none>}> : (i8) -> i4',
        f'%r = "tosa.maximum"(%t, %t) : ({T}, {T}) -> {T}',
        '%r = "arith.constant"() {value = 1 : i8} : () -> i8',
    ],
)
def test_an_op_gains_and_loses_no_property(op):
    module = parse(function(op))
    assert op in to_text(module, generic=True)
    assert op in to_text(module.clone(), generic=True)
    assert not notes_on(module)


def test_ops_merge_whether_or_not_they_state_a_default():
    module = parse(
        function("""
        %a = "arith.trunci"(%x) : (i8) -> i4
        %b = "arith.trunci"(%x) <{overflowFlags = #arith.overflow<none>}> : (i8) -> i4
        "my.use"(%a, %b) : (i4, i4) -> ()""")
    )
    optimize(module, "cse")
    assert [op_name(op) for op in walk(module)].count("arith.trunci") == 1


OF_19 = """
llvm.func @g(!llvm.ptr) -> i32
func.func @f(%p: !llvm.ptr, %i: index, %x: i64, %t: tensor<1x2x2xf32>, %m: memref<4xi32>)
    -> (i32, tensor<1x2x2xf32>) {
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  %q = llvm.getelementptr inbounds %p[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %c = llvm.call @g(%q) : (!llvm.ptr) -> i32
  %n = arith.trunci %x : i64 to i32
  %w = llvm.add %n, %two overflow<nsw> : i32
  memref.assume_alignment %m, 4 : memref<4xi32>
  affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
    memref.store %w, %m[%i] : memref<4xi32>
  }
  %k = "tosa.const"() <{value = dense<2.0> : TENSOR}> : () -> TENSOR
  %a = tosa.mul %t, %k {shift = 0 : i8} : (TENSOR, TENSOR) -> TENSOR
  %b = tosa.matmul %a, %t : (TENSOR, TENSOR) -> TENSOR
  %d = tosa.maximum %a, %b : (TENSOR, TENSOR) -> TENSOR
  return %c, %d : i32, TENSOR
}""".replace("TENSOR", T)


def through_19(text):
    command = [MLIR_19, "--mlir-print-op-generic"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(not MLIR_19.exists(), reason="needs mlir-19-tools")
@pytest.mark.parametrize("generic", [False, True])
def test_mlir_19_takes_back_its_file(generic):
    text = through_19(OF_19)
    module = parse(text, mlir_opt="none")
    assert through_19(to_text(module, generic=generic)) == text
    optimize(module)
    assert "value = 2 : i32" in through_19(to_text(module, generic=generic))


REWRITTEN_IN_19 = {
    "a default": "%a = arith.trunci %x : i64 to i32\n%r = arith.trunci %a : i32 to i8",
    "a flag": """%k = llvm.mlir.constant(3 : i8) : i8
      %a = llvm.add %y, %k overflow<nsw> : i8\n%r = llvm.add %a, %k overflow<nsw> : i8""",
    "no flag": """%k = llvm.mlir.constant(3 : i8) : i8
      %a = llvm.add %y, %k : i8\n%r = llvm.add %a, %k : i8""",
    "a constant": """%k = "tosa.const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %a = tosa.sub %t, %t : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %b = tosa.maximum %a, %k : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %e = tensor.extract %b[] : tensor<i32>\n%r = arith.trunci %e : i32 to i8""",
}


@pytest.mark.skipif(not MLIR_19.exists(), reason="needs mlir-19-tools")
@pytest.mark.parametrize("name", REWRITTEN_IN_19)
def test_mlir_19_takes_what_passes_make(name):
    head = "func.func @f(%x: i64, %y: i8, %t: tensor<i32>) -> i8"
    module = parse(through_19(f"{head} {{\n{REWRITTEN_IN_19[name]}\nreturn %r : i8\n}}"))
    assert optimize(module) or name == "a constant"
    through_19(to_text(module, generic=True))
