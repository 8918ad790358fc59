"""Changing types and cloning leave valid IR, and are heard and journalled."""

import pytest

from kildall.ir import Editor, Listener, op_name, position_of, source_name, walk
from kildall.ir.adapter.nodes import values_in
from kildall.ir.attributes import attribute_text, parse_type
from kildall.ir.verify import verify
from kildall.plugins import parse, to_text
from kildall.plugins.host.registry import default_registry
from support.llvm import MLIR_OPT, mlir_opt

I64 = parse_type("i64")


class Editing(Listener):
    def __init__(self, text):
        self.module, self.heard = parse(text), []
        self.editor = Editor(self.module, default_registry().models)
        self.editor.listeners.append(self)

    def inserted(self, op):
        self.heard.append(f"+{op_name(op)}")

    def modified(self, op):
        self.heard.append(op_name(op))

    def values(self, name):
        return [x for x in values_in(self.module) if source_name(x) == name]

    def op(self, name):
        return next(op for op in walk(self.module) if op_name(op) == name)

    def text(self):
        verify(self.module, self.editor.models)
        text = to_text(self.module)
        parse(text)
        if MLIR_OPT.exists():
            mlir_opt(text, "--allow-unregistered-dialect")
        return text


FUNCTIONS = """
func.func @plain(%x: i32 {my.tag}, %c: i1) -> (i32, i1, i32) {
  cf.cond_br %c, ^a, ^b
^a:
  return %x, %c, %x : i32, i1, i32
^b:
  %y = "my.make"() : () -> i32
  return %y, %c, %y : i32, i1, i32
}
func.func @strange(%x: i32) -> i32 attributes {odd} {
  return %x : i32
}
llvm.func @low(%p: !llvm.ptr, %x: i32, ...) -> i32 {
  llvm.return %x : i32
}
spirv.module Logical GLSL450 {
  spirv.func @shader(%x: i32) -> i32 "None" {
    spirv.ReturnValue %x : i32
  }
}
gpu.module @device {
  gpu.func @helper(%x: i32) -> i32 {
    gpu.return %x : i32
  }
}
"""


def test_a_function_s_type_follows_its_arguments_and_what_it_returns():
    editing = Editing(FUNCTIONS)
    for value in (*editing.values("%x"), *editing.values("%y")):
        editing.editor.set_type(value, I64)
    assert editing.text() == to_text(parse(FUNCTIONS.replace("i32", "i64")))


def test_a_new_type_is_heard_and_journalled():
    editing = Editing("""func.func private @g(i32) -> i32
    func.func @f(%x: i32) {
      %y = call @g(%x) : (i32) -> i32
      "my.use"(%y, %y) : (i32, i32) -> ()
      return
    }""")
    (x,), (y,), editor = editing.values("%x"), editing.values("%y"), editing.editor
    editor.set_type(y, y.type)
    assert editor.revision.count == 0
    editor.set_type(y, I64)
    assert editing.heard == ["func.call", "my.use"]
    assert editor.journal.take().places == {x.block}
    editor.set_type(x, I64)
    editor.set_signature(editing.op("func.func"), [I64], [I64])
    assert {editing.op("func.func"), x.block.parent_op()} <= editor.journal.take().ops
    assert "%y = func.call @g(%x) : (i64) -> i64" in editing.text().replace("= call", "= func.call")


def test_the_attributions_of_a_kernel_are_not_in_its_type():
    editing = Editing("""gpu.module @device {
      gpu.func @kernel(%x: i32) workgroup(%w: memref<1xi32, 3>) kernel { gpu.return }
    }""")
    editing.editor.set_type(*editing.values("%w"), parse_type("memref<2xi32, 3>"))
    assert attribute_text(editing.op("gpu.func").properties["function_type"]) == "(i32) -> ()"
    with pytest.raises(TypeError, match="expected a type"):
        editing.editor.set_type(*editing.values("%x"), "i64")


LOOP = """func.func @f(%n: index, %a: i32, %b: i32) -> i32 {
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %a) -> i32 {
    %0 = scf.execute_region -> i32 {
      cf.br ^first
    ^second:
      scf.yield %late : i32
    ^first:
      %late = arith.addi %s, %a : i32
      cf.br ^second
    }
    scf.yield %0 : i32
  }
  return %sum : i32
}"""


def test_a_clone_is_deep_and_leaves_the_original_its_names():
    editing = Editing(LOOP)
    loop, (a,), (b,) = editing.op("scf.for"), editing.values("%a"), editing.values("%b")
    mapping = {a: b}
    copy = editing.editor.clone(loop, before=loop, mapping=mapping)
    pairs = list(zip(walk(loop), walk(copy), strict=True))
    assert editing.heard == [f"+{op_name(op)}" for op in walk(loop)]
    for old, new in pairs:
        assert mapping[old] is new and position_of(new) == position_of(old)
        assert list(new.operands) == [mapping.get(x, x) for x in old.operands]
        assert list(new.successors) == [mapping[x] for x in old.successors]
    assert position_of(mapping[loop.regions[0].block.args[0]]).line == 2
    assert {new.parent for _, new in pairs} == editing.editor.journal.take().places
    text = editing.text()
    assert "%sum_0 = scf.for" in text and "return %sum :" in text


def test_a_cloned_symbol_gets_a_name_of_its_own():
    editing = Editing(f"{LOOP}\nfunc.func private @f_0()")
    function = editing.op("func.func")
    first = editing.editor.clone(function, before=function)
    name = type(first.properties["sym_name"])("f_2")
    editing.editor.modify(first, properties={"sym_name": name})
    editing.editor.clone(function, before=function)
    assert "func.func @f_3(%n: index" in editing.text()


def test_a_clone_avoids_names_that_were_given_without_the_editor():
    editing = Editing(f"{LOOP}\nfunc.func private @g()")
    function, editor = editing.op("func.func"), editing.editor
    name = type(function.properties["sym_name"])
    editor.clone(function, before=function).properties["sym_name"] = name("f_1")
    assert editor.clone(function, before=function).properties["sym_name"] == name("f_2")
    function.next_op.properties["sym_name"] = name("f_0")
    editor.resurvey()
    assert editor.clone(function, before=function).properties["sym_name"] == name("f_3")
