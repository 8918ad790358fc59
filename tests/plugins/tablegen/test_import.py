"""`kildall import-dialect`, and the plugins that it writes."""

import ast
import importlib
import shutil
import subprocess
import sys
from codecs import BOM_UTF8
from pathlib import Path

import pytest

from kildall.cli import main
from kildall.ir import KildallError
from kildall.plugins import Registry, optimize, parse, to_text
from support import LLVM, needs_tblgen

pytestmark = needs_tblgen

YARD = Path(__file__).with_name("yard.td")
SAMPLE = YARD.with_suffix(".mlir").read_text()
HEAD = """include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
def D : Dialect { let name = "d"; }
"""
ONE_OP = HEAD + 'def A : Op<D, "a"> { let arguments = (ins I8:$x); let assemblyFormat = "FORMAT"; }'
PLAIN = ONE_OP.replace("FORMAT", "$x attr-dict")


@pytest.fixture(scope="module")
def yard_plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("yard") / "yard.py"
    assert main(["import-dialect", str(YARD), "-o", str(path)]) == 0
    return path


@pytest.fixture(scope="module")
def yard(yard_plugin):
    return Registry([str(yard_plugin)])


@pytest.fixture
def imported(tmp_path, monkeypatch, capsys):
    """Imports a text as a.td, over a plugin that is there already."""
    monkeypatch.chdir(tmp_path)

    def imported(text, *words):
        if text is not None:
            Path("a.td").write_bytes(text if isinstance(text, bytes) else text.encode())
        Path("a.py").write_text("before")
        code = main(["import-dialect", "a.td", "-o", "a.py", *words])
        return code, Path("a.py").read_text(), capsys.readouterr().err

    return imported


def through(text, registry, passes="none", **options):
    module = parse(text, registry=registry, mlir_opt="none")
    optimize(module, passes, registry=registry)
    return to_text(module, registry=registry, **options)


def function(body):
    return f"func.func @f(%x: i8, %i: index, %shelf: memref<4xf32>) {{\n{body}\nreturn\n}}"


def test_custom_forms_come_back_as_they_were(yard):
    assert through(SAMPLE, yard) == SAMPLE
    assert through(through(SAMPLE, yard, generic=True), yard) == SAMPLE


def test_custom_forms_mean_what_their_generic_ones_say(yard):
    generic = through(SAMPLE, yard, generic=True)
    for part in [
        '"yard.add"(%x, %c) <{care = #yard.care<cellar, upright>, exact}> : (i8, i8) -> i8',
        '"yard.compare"(%a, %b) <{order = 5 : i32, sides = 3 : i32}> : (i8, i8) -> i1',
        "<{speed = #yard<speed quick>, place = #yard.place<1, 2>}> : (i8) -> !yard.crate<i8>",
        "<{fixed = array<i64: -9223372036854775808, 3>}> : (memref<4x4xf32>, index) -> f32",
        "operandSegmentSizes = array<i32: 1, 2, 1>}> : (!yard.ticket, i8, i16, i32) -> ()",
        "<{sizes = array<i32: 2, 0, 1>, resultSegmentSizes = array<i32: 2, 1>}>",
        '"yard.zip"(%x, %a, %y, %y) : (i8, i8, i16, i16) -> (i32, f32)',
        '"yard.end"() : () -> ()',
        '"yard.fork"()[^one, ^two, ^one]',
    ]:
        assert part in generic


@pytest.mark.parametrize(
    ("given", "usual"),
    [
        ("yard.ship now urgent limit %n", "yard.ship now limit %n urgent"),
        ("yard.ship now route [1, 2]", "yard.ship now\n"),
        ("%r = yard.add %x, %x care<cold, dry> : i8", "care<cellar> :"),
        ("%r = yard.add %x, %x care #yard.care<none> {tag} : i8", "%x, %x {tag}"),
        ("%r = yard.pack slow %x at #yard.place<0, 1> {t} : !yard.crate<i8>", "1> {t} : <i8>"),
    ],
)
def test_other_spellings_are_read(yard, given, usual):
    assert usual in through(function(f"%n = yard.constant 1 : i32\n{given}"), yard)


@pytest.mark.parametrize(
    "op",
    [
        '"yard.range"(%i) <{operandSegmentSizes = array<i32: 0, 1>}> : (index) -> ()',
        '"yard.range"() <{operandSegmentSizes = array<i32: 0, 0>}> {tag} : () -> ()',
        '"yard.range"() <{step = 1 : i16, operandSegmentSizes = array<i32: 0, 0>}> : () -> ()',
        '%r = "yard.add"(%x, %x) : (i8, i8) -> i16',
        '%r = "yard.add"(%x, %x) <{care = #yard.care<wet>}> : (i8, i8) -> i8',
        '%r = "yard.add"(%x, %x) <{care = #yard.other<dry>}> : (i8, i8) -> i8',
        '%r = "yard.compare"(%x, %x) <{order = 1 : i32}> : (i8, i8) -> i1',
        '%r = "yard.compare"(%x, %x) <{order = 0 : i32, sides = 4 : i32}> : (i8, i8) -> i1',
        '%r = "yard.constant"() <{value = "untyped"}> : () -> i8',
        '%r = "yard.zip"(%x) : (i8) -> i32',
    ],
)
def test_an_op_that_its_form_would_change_stays_generic(yard, op):
    assert op in through(function(op), yard)


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("yard.ship now urgent urgent", "2:22: error: this clause may appear only once"),
        ("%r = yard.add %x, %x care<wet> : i8", "2:27: error: expected one of cellar, none"),
        ("%r = yard.pack slow %x at <0, 1> : <f32>", "2:21: error:"),
        ("%r = yard.odd", "cannot read the custom form of 'yard.odd'"),
    ],
)
def test_a_slip_is_reported_at_its_place(yard, op, message):
    with pytest.raises(KildallError) as fault:
        through(function(op), yard)
    assert message in str(fault.value)


def test_pure_ops_merge_and_go_and_the_others_stay(yard):
    body = """
        %a = yard.add %x, %x : i8
        %b = yard.add %x, %x care<none> : i8
        %c = yard.add %x, %x care<dry> : i8
        %unused = yard.compare less %a, %c : i8
        %unread = yard.load %shelf[%i] : memref<4xf32>
        yard.ship now goods(%a, %b, %c : i8, i8, i8)
    """
    text = through(function(body), yard, "cse,dce")
    assert "yard.ship now goods(%a, %a, %c : i8, i8, i8)" in text
    assert text.count("yard.") == 3


def test_the_plugin_lists_the_ops_that_need_cpp(imported):
    code, plugin, errors = imported(YARD.read_text())
    assert code == 0
    for text in (plugin, errors):
        assert "yard.odd: its parser is written in C++" in text
        assert "yard.shape: custom<Sizes> is written in C++" in text
        assert "yard.widen: the type of $wide is computed in C++" in text
        assert "yard.plain:" not in text


def test_the_plugin_imports_only_public_names(yard_plugin):
    for node in ast.parse(yard_plugin.read_text()).body:
        if isinstance(node, ast.ImportFrom):
            assert {x.name for x in node.names} <= set(importlib.import_module(node.module).__all__)


def test_the_plugin_passes_ruff(yard_plugin):
    pytest.importorskip("ruff")
    for words in (["check"], ["format", "--check"]):
        subprocess.run(
            [sys.executable, "-m", "ruff", *words, "--isolated", yard_plugin], check=True
        )


def test_a_dialect_may_keep_its_attributes_in_the_dictionary(imported):
    text = HEAD.replace('"d";', '"d"; let usePropertiesForAttributes = 0;')
    text += """def A : Op<D, "a", [Pure, AttrSizedOperandSegments]> {
        let arguments = (ins Variadic<I8>:$x, Optional<I8>:$y, I8Attr:$n, OptionalAttr<I8Attr>:$m);
        let results = (outs I8);
        let assemblyFormat = "$n `(` $x `)` (`or` $y^)? attr-dict";
    }"""
    assert imported(text)[0] == 0
    registry, op = Registry(["a.py"]), "d.a 1(%x) {m = 2 : i8}"
    module = function(
        f'%a = {op}\n%b = {op}\n%c = d.a 3(%x)\n"x.use"(%a, %b, %c) : (i8, i8, i8) -> ()'
    )
    assert f"%b = {op}\n" in through(module, registry)
    attributes = "{n = 3 : i8, operandSegmentSizes = array<i32: 1, 0>}"
    assert f'"d.a"(%x) {attributes}' in through(module, registry, generic=True)
    assert "(%a, %a, %c)" in through(module, registry, "cse")


def test_only_the_files_own_dialects_are_imported(imported):
    text = 'include "mlir/Dialect/UB/IR/UBOps.td"\n' + PLAIN
    code, plugin, _ = imported(text + 'def E : Dialect { let name = "e"; }\ndef B : Op<E, "b">;')
    assert code == 0
    assert "ub." not in plugin
    assert '"e.b"' in plugin
    assert "d.a %x\n" in through(function("d.a %x"), Registry(["a.py"]))


def test_a_file_may_add_to_a_dialect_of_mlir(imported):
    text = 'include "mlir/Dialect/Arith/IR/ArithOps.td"\n' + PLAIN.replace("<D,", "<Arith_Dialect,")
    assert imported(text)[2].startswith("Imported 1 op of arith")
    body = "%c = arith.constant 2 : i8\n%s = arith.addi %c, %c : i8\narith.a %s"
    assert "arith.a %c4_i8" in through(function(body), Registry(["a.py"]), "sccp")


def test_a_file_may_gather_the_ops_of_others(imported):
    Path("parts").mkdir()
    Path("parts/ops.td").write_text(PLAIN)
    text = 'include "mlir/Dialect/UB/IR/UBOps.td"\ninclude "ops.td"'
    assert imported(text, "-I", "parts")[1] == imported(PLAIN)[1]


def test_line_endings_and_byte_order_marks_change_nothing(imported):
    expected, marked = (
        imported(YARD.read_text()),
        BOM_UTF8 + YARD.read_bytes().replace(b"\n", b"\r\n"),
    )
    assert imported(marked) == expected
    Path("yard.td").write_bytes(marked)
    assert imported('include "yard.td"') == expected


def test_odd_text_stays_text(imported):
    name = '"""\n\\é\'' + "x " * 60
    literal = f"[{{{name}}}]"
    text = HEAD + f"def A : Op<D, {literal}> {{ let hasCustomAssemblyFormat = 1; }}"
    text += """def B : Op<D, "b"> {
        let arguments = (ins DefaultValuedStrAttr<StrAttr, "it's é">:$class, I8:$region);
        let assemblyFormat = "`region` $region `type` `(` $class `)` `a.b` attr-dict";
    }"""
    code, plugin, _ = imported(text)
    assert code == 0
    assert plugin.isascii()
    exec(plugin, scope := {})
    assert [spec.name for spec in scope["SPECS"]] == [f"d.{name}", "d.b"]
    op = 'd.b region %x type("it\'s \\C3\\A9") a.b'
    assert op in through(function('"d.b"(%x) : (i8) -> ()'), Registry(["a.py"]))
    assert op in through(function(op), Registry(["a.py"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "a.td: No such file"),
        ("", "a.td:1:1: error: this file defines no ops"),
        ('include "mlir/Dialect/UB/IR/UBOps.td"\n' + HEAD, "this file defines no ops"),
        (b"\xff\xfe\0", "a.td:1:1: error:"),
        (HEAD + "def A : Opp;", "a.td:4:9: error: Couldn't find class 'Opp'\ndef A : Opp;"),
        ('include "gone.td"', "cannot find 'gone.td'; name its folder with -I\n"),
        ('include "a.td"', "does a file include itself?"),
        ('include "mlir/Gone.td"', "libmlir-22-dev"),
        ("class Op; def A : Op;", "a.td:1:1: error: the op A needs a name"),
        (PLAIN + '\ndef B : Op<D, "a">;', "a.td:5:1: error: the op 'd.a' is defined twice"),
        (PLAIN.replace("I8:$x", "3:$x"), "has something in its arguments"),
        (PLAIN.replace("I8:$x", "I8:$x, I8:$x"), "uses the name $x twice"),
        *(
            (
                ONE_OP.replace("FORMAT", format),
                f"a.td:4:1: error: the assemblyFormat of 'd.a' {why}",
            )
            for format, why in [
                ("$x", "has no attr-dict"),
                ("attr-dict", "has no place for $x"),
                ("$x $x attr-dict", "shows $x or its type twice"),
                ("$y attr-dict", "names $y"),
                ("($x attr-dict", "ends where ')' should be"),
                ("($x)? attr-dict", "has an optional group without exactly one '^'"),
                ("$x `a b` attr-dict", "has the literal `a b`"),
                ("$x `a attr-dict", "has '`' where"),
                ("$x kind($x) attr-dict", "has the unknown directive 'kind'"),
                ("$x type(`a`) attr-dict", "asks for the type of what is no operand"),
                ("(" * 2000, "nests more than"),
            ]
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_input_gets_a_message_and_leaves_the_plugin_alone(imported, text, message):
    code, plugin, errors = imported(text)
    assert (code, plugin) == (2, "before")
    assert message in errors


@pytest.mark.parametrize("name", ["llvm-tblgen", "llvm-tblgen-22", None])
def test_the_tool_is_found_on_the_path(imported, tmp_path, monkeypatch, name):
    if name:
        (tmp_path / name).symlink_to(shutil.which("llvm-tblgen-22") or LLVM / "bin/llvm-tblgen")
    monkeypatch.setenv("PATH", str(tmp_path))
    code, _, errors = imported(PLAIN)
    assert (code, "package llvm-22" in errors) == ((0, False) if name else (2, True))


def test_a_malformed_form_in_an_edited_plugin_names_its_op(imported):
    Path("b.py").write_text(imported(PLAIN)[1].replace('form="%x', 'form="{%x'))
    with pytest.raises(KildallError, match=r"the form of 'd\.a' is malformed: a group must"):
        through(function("d.a %x"), Registry(["b.py"]))


def test_a_case_without_a_value_follows_the_one_before_it(imported):
    cases = 'I32EnumAttrCase<"a", 6>, I32EnumAttrCase<"b", -1>'
    text = ONE_OP.replace("I8:$x", f'I32EnumAttr<"E", "", [{cases}]>:$x')
    text = 'include "mlir/IR/EnumAttr.td"\n' + text.replace("FORMAT", "$x attr-dict")
    assert imported(text)[0] == 0
    assert "x = 7 : i32" in through("d.a b", Registry(["a.py"]), generic=True)


@pytest.mark.parametrize(
    ("constraint", "value"),
    [
        ("AffineMapAttr", "affine_map<(d0) -> (d0)>"),
        ("IntegerSetAttr", "affine_set<(d0) : (d0 >= 0)>"),
    ],
)
def test_affine_maps_and_sets_need_no_cpp(imported, constraint, value):
    assert imported(PLAIN.replace("I8:$x", f"{constraint}:$x"))[0] == 0
    assert f"d.a {value}\n" in through(f"d.a {value}", Registry(["a.py"]))


def test_a_shared_type_is_shown_once(imported):
    text = ONE_OP.replace("I8:$x);", "AnyType:$x, AnyType:$y); let results = (outs AnyType:$r);")
    form = "$x `,` $y attr-dict `:` custom<SameOperandsAndResultType>(type($x), type($y), type($r))"
    assert imported(text.replace("FORMAT", form))[0] == 0
    registry = Registry(["a.py"])
    for given, usual in [
        ("%x, %x : i8", None),
        ("%x, %x : (i8, i8) -> i1", None),
        ("%x, %x : (i8, i8) -> i8", "%x, %x : i8"),
        ("%g, %g : (() -> (), () -> ()) -> (() -> ())", None),
    ]:
        body = f'%g = "d.g"() : () -> (() -> ())\n%a = d.a {given}'
        assert f"%a = d.a {usual or given}\n" in through(function(body), registry)
    assert "written in C++" in imported(text.replace("FORMAT", form.replace("type($x), ", "")))[2]
