"""The committed tables, against the .td files and against mlir-opt."""

import pytest

from kildall.ir.attributes import parse_attribute
from kildall.ir.text.forms.templates import template_of
from kildall.plugins.tablegen.tables import tables
from support import ROOT, needs_llvm, needs_tblgen
from support.ops import MODELS
from support.text import as_mlir_reads, read, write

SPECS = [spec for each in MODELS.dialects.values() if each.specs for spec in each.specs()]


@needs_tblgen
def test_the_tables_are_current():
    expected = {path.parent.name: text for path, text in tables().items()}
    found = {x.parent.name: x.read_text() for x in ROOT.glob("plugins/dialects/*/table.py")}
    stale = [name for name in sorted({*expected, *found}) if expected.get(name) != found.get(name)]
    assert not stale, "run python -m kildall.plugins.tablegen.tables"


def test_every_template_compiles_and_every_default_reads():
    for spec in SPECS:
        if spec.form is not None:
            template_of(spec)
        for text in spec.defaults.values():
            parse_attribute(text)


@needs_llvm
@pytest.mark.parametrize(
    "line",
    [
        "%r = nvvm.read.ptx.sreg.tid.x range <i32, 0, 32> : i32",
        "%r = nvvm.shfl.sync bfly %n, %n, %n, %n : i32 -> i32",
        "nvvm.barrier id = %n number_of_threads = %n\n    %r = arith.addi %n, %n : i32",
        "%r = rocdl.workitem.id.y : i32",
        "%r = llvm.atomicrmw volatile add %p, %n monotonic : !llvm.ptr, i32",
        "%r = llvm.mul %n, %n overflow<nsw, nuw> : i32",
        '%r = shape.cstr_require %b, "so"',
        "%r = async.create_group %i : !async.group",
        "%r = emitc.cmp le, %n, %n : (i32, i32) -> i1",
        "%r = index.cmp ule(%i, %i)",
        "%r = ptr.load volatile %q alignment = 8 : !ptr.ptr<#ptr.generic_space> -> i32",
        "%r = smt.constant true",
        "%r = llvm.intr.experimental.constrained.fptrunc %x upward strict : f32 to f16",
        "%r = arith.addf %x, %x fastmath<fast> : f32",
        "%r = arith.addf %x, %x fastmath<nnan,nsz> : f32",
        "spirv.MemoryBarrier <Device>, <Acquire|UniformMemory>",
    ],
)
def test_a_generated_form_is_read_and_written_as_by_mlir(line):
    arguments = "%n: i32, %i: index, %b: i1, %x: f32, %p: !llvm.ptr"
    text = f"func.func @f({arguments}, %q: !ptr.ptr<#ptr.generic_space>) {{\n{line}\nreturn\n}}"
    module = read(text)
    assert f"    {line}\n" in write(module)
    assert as_mlir_reads(write(module, generic=True)) == as_mlir_reads(text)
