"""Writing: names, comments, and all that a file holds besides its ops."""

import pytest
from xdsl.context import Context
from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import Builtin, IntegerAttr, i32
from xdsl.ir import Block
from xdsl.parser import Parser

from kildall.ir.adapter.nodes import op_name, walk
from kildall.ir.attributes import parse_attribute
from kildall.ir.text import position_of
from support import needs_llvm
from support.text import SYNTAX, as_mlir_reads, read, write

WITH_SIDE_DATA = """\
#map = affine_map<(d0) -> (d0 + 1)>
!buffer = memref<4xf32, #map>
#unused = 1 : i8
#fn = loc("a.c":5:6)
module {
  memref.global @g : memref<2xi8> = dense_resource<blob>
  func.func @f(%a: !my.box<!buffer> loc(#here), %0: !buffer) {
    %r:2, %s_1 = "my.op"(%0) {maps = [#map]} : (!buffer) -> (i1, i1, i1) loc(callsite(#fn at #fn))
    cf.br ^done loc(unknown)
  ^done:
    return loc("a.c":3:4)
  }
} loc(#here)
#here = loc("a.c":1:2)

{-#
  dialect_resources: {
    builtin: {
      blob: "0x010000000102"
    }
  }
#-}
"""


def test_names_aliases_locations_and_blobs_come_back():
    assert write(read(WITH_SIDE_DATA)) == WITH_SIDE_DATA


@needs_llvm
@pytest.mark.parametrize("generic", [False, True])
def test_they_survive_a_clone(generic):
    text = write(read(WITH_SIDE_DATA).clone(), generic=generic)
    assert as_mlir_reads(text) == as_mlir_reads(WITH_SIDE_DATA)
    assert '"0x010000000102"' in text
    assert "callsite(#fn at #fn)" in text


def test_resources_are_not_taken_for_the_last_ops_attributes():
    for op in "memref.global @g : memref<1xi8>", "llvm.mlir.global @g() : i8":
        assert write(read(op + "\n{-# #-}")).endswith("}\n\n{-# #-}\n")


@pytest.mark.parametrize("prelude", ["", "#a = 2 : i8\n"])
def test_an_op_brings_its_aliases_to_another_module(prelude):
    (op,) = read('#a = 1 : i8\n"my.op"() {x = #a, y = #my.y<#a>} : () -> ()').ops
    op.detach()
    module = read(prelude)
    module.body.block.add_op(op)
    (reread,) = read(write(module)).ops
    assert reread.attributes == op.attributes


def test_new_values_get_names_that_leave_the_users_alone():
    module = read('func.func @f() {\n%c5_i32, %0 = "my.op"() : () -> (i1, i1)\nreturn\n}')
    user = list(walk(module))[2]
    for text in ("5 : i32", "5 : i32", "-2 : index", "true", "1.0 : f32"):
        user.parent.insert_op_before(arith.ConstantOp(parse_attribute(text)), user)
    user.parent.insert_op_before(SYNTAX.factory.create("my.pair", (), [i32, i32]), user)
    names = [line.partition(" = ")[0].strip() for line in write(module).splitlines()[2:-3]]
    assert names == ["%c5_i32_0", "%c5_i32_1", "%c-2", "%true", "%cst", "%1:2", "%c5_i32, %0"]


def test_values_moved_into_one_scope_are_told_apart():
    module = read("""
        module { %x = arith.constant 1 : i32 }
        %x = arith.constant 2 : i32
    """)
    _, inner, first, second = walk(module)
    first.detach()
    module.body.block.insert_op_before(first, inner)
    module.body.block.add_op(arith.SubiOp(first, second))
    difference = read(write(module)).body.block.last_op
    assert [each.owner.value.value.data for each in difference.operands] == [1, 2]


def test_a_value_used_early_is_not_captured_by_an_inner_name():
    module = read('module { %x = "my.inner"() : () -> i32 }\n%x = "my.outer"() : () -> i32')
    _, _, inner, outer = walk(module)
    inner.parent.add_op(SYNTAX.factory.create("my.use", outer.results))
    use = next(op for op in walk(read(write(module))) if op_name(op) == "my.use")
    assert op_name(use.operands[0].owner) == "my.outer"


def test_a_name_hint_set_later_wins():
    module = read("%x = arith.constant 1 : i32")
    module.body.block.first_op.results[0].name_hint = "better"
    assert "%better = " in write(module)


def test_a_form_never_swallows_the_next_op():
    text = write(read('"my.graph"() ({ "func.return"() : () -> () %x = index.sizeof }) : () -> ()'))
    assert [op_name(op) for op in walk(read(text))][2:] == ["func.return", "index.sizeof"]


def test_annotations_are_comments_on_first_lines_and_labels():
    module = read("func.func @f(%c: i1) {\nscf.if %c {\n}\ncf.br ^end\n^end:\nreturn\n}")

    def annotate(node):
        kind = "block" if isinstance(node, Block) else op_name(node)
        return f"{kind}\nat {position_of(node).line}" if position_of(node).line > 1 else None

    assert write(module, annotate=annotate).splitlines()[2:-2] == [
        "    scf.if %c {  // scf.if at 2",
        "      // block at 2",
        "      scf.yield  // scf.yield at 2",
        "    }",
        "    cf.br ^end  // cf.br at 4",
        "  ^end:  // block at 5",
        "    return  // func.return at 6",
    ]


@needs_llvm
def test_a_module_that_xdsl_made():
    text = """
        func.func @f(%c: i1, %a: i32, %a_1: i32) -> i32 {
          "my.op"() {a = dense_resource<written_blob> : tensor<1xi8>, b = #my.b<1>} : () -> ()
          %a_1_2 = scf.if %c -> (i32) {
            %0 = arith.addi %a, %a_1 overflow<nsw> : i32
            scf.yield %0 : i32
          } else {
            scf.yield %a : i32
          } loc("a.c":1:2)
          func.return %a_1_2 : i32
        }
        {-# dialect_resources: { builtin: { written_blob: "0x0100000007" } } #-}
    """
    context = Context(allow_unregistered=True)
    for dialect in (Builtin, arith.Arith, func.Func, scf.Scf):
        context.load_dialect(dialect)
    module = Parser(context, text).parse_module()
    assert as_mlir_reads(write(module)) == as_mlir_reads(text)
    assert '"0x0100000007"' in write(module)
    assert [str(position_of(op)) for op in walk(module) if position_of(op)] == ["a.c:1:2"]


def test_a_property_that_the_form_does_not_know_keeps_the_op_generic():
    module = read("%x = arith.constant 1 : i32")
    module.body.block.first_op.properties["extra"] = IntegerAttr(2, i32)
    assert '"arith.constant"() <{value = 1 : i32, extra = 2 : i32}>' in write(module)
