"""Attributes are found on values wherever MLIR lets them be written."""

from kildall.ir import get_attribute, has_attribute, source_name
from kildall.ir.adapter.nodes import values_in
from kildall.plugins import parse

SOURCE = """
func.func private @key() -> (i32, i32 {my.tag})
llvm.func @low(%l: i32 {my.tag}, %m: i32) -> (i32 {my.tag}) {
  %n = llvm.call @low(%m, %m) : (i32, i32) -> i32
  llvm.return %m : i32
}
gpu.module @device {
  gpu.func @kernel(%g: i32, %h: i32 {my.tag}) workgroup(%w: memref<1xi32, 3>) kernel {
    gpu.return
  }
}
module {
  func.func private @key() -> (i32 {my.tag}, i32)
  func.func @inner() {
    %i:2 = call @key() : () -> (i32, i32)
    return
  }
}
func.func @f(%a: i32 {my.tag = 0 : i32}, %b: i32 {my.other}) {
  %c = arith.addi %a, %b {my.tag} : i32
  %k:2 = call @key() : () -> (i32, i32)
  %r:2 = "my.call"() <{res_attrs = [{my.tag}, {}]}> : () -> (i32, i32)
  cf.br ^next(%a : i32)
^next(%d: i32):
  return
}
"""


def tagged(module):
    return {source_name(x) for x in values_in(module) if has_attribute(x, "my.tag")}


def test_arguments_results_and_calls_have_their_attributes():
    module = parse(SOURCE, mlir_opt="none")
    assert tagged(module) == {"%l", "%n", "%h", "%i#0", "%a", "%c", "%k#1", "%r#0"}
    (a,) = (x for x in values_in(module) if source_name(x) == "%a")
    assert get_attribute(a, "my.tag").value.data == 0
    assert get_attribute(a, "my.other") is None


def test_a_callee_that_has_gone_gives_none():
    module = parse(SOURCE, mlir_opt="none")
    assert "%k#1" in tagged(module)
    module.body.block.first_op.detach()
    assert "%k#1" not in tagged(module)
