"""Unusual but valid text means to us what it means to MLIR."""

import re

import pytest
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Dialect as XdslDialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, prop_def, result_def

from kildall.ir.adapter.nodes import get_property, is_native, op_name, walk
from kildall.ir.adapter.parser import MISNAMED
from kildall.ir.adapter.stock import STOCK_DIALECTS
from kildall.ir.errors import KildallError
from kildall.ir.text import read_module
from kildall.plugins import optimize, parse, to_text
from support.llvm import LLVM, needs_llvm
from support.text import SYNTAX, as_mlir_reads, read, syntax_with, write

INCLUDE = LLVM / "include" / "mlir" / "Dialect"
needs_headers = pytest.mark.skipif(not INCLUDE.exists(), reason="needs libmlir-22-dev")


def function(line):
    return f"func.func @f(%a: i8, %p: !llvm.ptr) -> i8 {{\n{line}\nreturn %r : i8\n}}"


@needs_llvm
@pytest.mark.parametrize(
    "line",
    [
        "%r = llvm.sub %a, %a {overflowFlags = #llvm.overflow<nsw>} : i8",
        "%r = llvm.add %a, %a overflow<nuw> {overflowFlags = 1 : i32} : i8",
        '%r = "llvm.shl"(%a, %a) {overflowFlags = 1 : i32} : (i8, i8) -> i8',
        "%r = llvm.udiv %a, %a {isExact} : i8",
        "%r = arith.addi %a, %a overflow<nsw> {overflowFlags = #arith.overflow<none>} : i8",
        '%r = "arith.addi"(%a, %a) <{overflowFlags = #arith.overflow<nuw>}>'
        " {overflowFlags = #arith.overflow<nsw>} : (i8, i8) -> i8",
        "%q = llvm.getelementptr %p[1] {noWrapFlags = 3 : i32} : (!llvm.ptr) -> !llvm.ptr, i8\n"
        "%r = llvm.load %q : !llvm.ptr -> i8",
    ],
)
@pytest.mark.parametrize("generic", [False, True])
def test_flags_in_the_dictionary(line, generic):
    text = function(line)
    assert as_mlir_reads(write(read(text), generic=generic)) == as_mlir_reads(text)


def test_a_discardable_flag_makes_no_poison():
    module = parse(
        function(
            "%c = llvm.mlir.constant(127 : i8) : i8\n"
            "%r = llvm.add %c, %c {overflowFlags = 1 : i32} : i8"
        )
    )
    (add,) = (op for op in walk(module) if op_name(op) == "llvm.add")
    del add.properties["overflowFlags"]
    assert get_property(add, "overflowFlags") is None
    optimize(module)
    assert "poison" not in to_text(module)


def properties_in_headers(folder):
    """Each op's properties by name, with the C++ type of each."""
    for path in (INCLUDE / folder).rglob("*.h.inc"):
        for part in re.split(r"class \w+GenericAdaptorBase", path.read_text())[1:]:
            if name := re.search(r'getOperationName\(\) \{\s*return [^"]*"([^"]+)"', part):
                yield name[1], dict(re.findall(r"using (\w+)Ty = ([^;]+);", part))


@needs_headers
@pytest.mark.parametrize("folder", ["Affine", "Arith", "LLVMIR", "MemRef", "SCF", "Vector"])
def test_the_properties_that_are_no_attributes_are_mlirs(folder):
    ops = dict(properties_in_headers(folder))
    assert ops
    for name, properties in ops.items():
        for key, type in properties.items():
            if not key.endswith("SegmentSizes") and name.startswith(("affine", "llvm", "arith")):
                assert is_native(name, key) == ("Attr" not in type), (name, key)
            else:
                assert not is_native(name, key)


@needs_headers
@pytest.mark.parametrize(
    "folder",
    ["Bufferization", "Complex", "IRDL", "MLProgram", "OpenACC", "OpenMP", "PDLInterp", "Shard"],
)
def test_xdsls_forms_give_only_properties_that_mlir_has(folder):
    checked = 0
    for name, properties in properties_in_headers(folder):
        cls = SYNTAX.factory.op_class(name)
        if name.partition(".")[0] in STOCK_DIALECTS and "parse" in vars(cls):
            definition, renamed = cls.get_irdl_definition(), MISNAMED.get(name, {})
            keys = {renamed.get(key, key) for key in definition.properties | definition.attributes}
            assert keys <= properties.keys(), name
            checked += 1
    assert checked


@needs_llvm
@pytest.mark.parametrize(
    "text",
    [
        "ml_program.global private @w(1.0 : f32) : f32\n%w = ml_program.global_load_const @w : f32",
        "irdl.dialect @d { irdl.operation @o {\n%0 = irdl.any\n%r = irdl.region(%0) with size 3\n"
        'irdl.operands(a: single %0)\nirdl.attributes {"x" = %0}\nirdl.regions(r: %r)\n} }',
        '%0 = smt.declare_fun "a" : !smt.bool\n%1 = smt.bv.constant #smt.bv<1> : !smt.bv<8>',
    ],
)
def test_a_form_that_xdsl_reads_means_the_same_to_mlir(text):
    assert as_mlir_reads(write(read(text))) == as_mlir_reads(text)


def test_a_form_of_xdsls_own_may_need_the_op_around_it():
    module = read(
        '%in = "a.b"() : () -> !stencil.temp<? x f32>\n'
        "%out = stencil.apply(%t = %in : !stencil.temp<?xf32>) -> (!stencil.temp<?xf32>) {\n"
        "%v = stencil.access %t[1] : !stencil.temp<?xf32>\nstencil.return %v : f32\n}"
    )
    module.verify()
    assert "stencil.access %t[1]" in str(module)


@irdl_op_definition
class NamedOp(IRDLOperation):
    name = "acme.named"
    label = prop_def()
    result = result_def()
    assembly_format = "$label `:` type($result) attr-dict"


@pytest.mark.parametrize("label", ['"x"', "#other.label<1>"])
def test_a_type_after_an_attribute_in_an_xdsl_form_is_the_ops(label):
    syntax = syntax_with(XdslDialect("acme", [NamedOp]))
    (op,) = read_module(f'%x = acme.named {label} : i8 {{a = "y" : i8}}', syntax).ops
    assert (str(op.label), str(op.result.type)) == (label, "i8")
    assert not isinstance(op.attributes["a"], StringAttr)


LATIN = b"""// caf\xe9
"func.func"() <{sym_name = "f\\E9", sym_visibility = "private", function_type = () -> ()}> ({
}) : () -> ()
func.func @"g\xe9"() attributes {"a.\\FE" = "\xff", a.b = "\xe9" : i8} {
  call @"f\xe9"() : () -> () loc("\xe9":1:2)
  return
}
"""


@needs_llvm
def test_strings_and_symbols_may_hold_any_bytes():
    module = parse(LATIN, mlir_opt="none")
    optimize(module)
    escaped = re.sub(rb"[\x80-\xff]", lambda match: b"\\%02X" % match[0][0], LATIN).decode()
    assert to_text(module).isascii()
    assert as_mlir_reads(to_text(module)) == as_mlir_reads(escaped)
    assert '@"f\\E9"' in str(module)


def test_a_message_escapes_a_stray_byte():
    with pytest.raises(KildallError, match=r"calls @h\\E9, which"):
        parse(LATIN.replace(b'@"f', b'@"h'), mlir_opt="none")
