"""`kildall validate --pipeline` and `--split-input-file`."""

import fcntl
import json
import os
import shlex
import subprocess
import sys
import tempfile

import pytest

from kildall.cli.pipeline import passes_of
from support import MLIR_OPT, mlir_opt, needs_llvm
from support.pairs import function

SUM = function("@f", "(%x: i8) -> i8", "%a = arith.addi %x, %c2_i8 : i8; return %a : i8")
WRONG = SUM.replace("addi", "subi")
PRINTS = function(
    "@f", "(%n: index)", "affine.for %i = 0 to %n {; vector.print %i : index; }; return"
)
SPLIT = "// -----\n"

TOOL = r"""
import fcntl, os, re, subprocess, sys
text = open(sys.argv[-1]).read()
name = "".join(re.findall(r"--pass-pipeline=builtin.module\((.*)\)", " ".join(sys.argv)))
if "garbage" in text or "%unread" in text or name == "refuse":
    line = text[: text.find("garbage")].count("\n") + 1
    sys.exit(f"{sys.argv[-1]}:{line}:3: error: it will not do")
if name == "crash":
    os.abort()
if name == "hang":
    fcntl.flock(lock := open("lock", "w"), fcntl.LOCK_EX)
    subprocess.run(["sh", "-c", "sleep 30; touch survived"], pass_fds=[lock.fileno()])
old, new = {
    "swap": ("%x, %c2_i8", "%c2_i8, %x"),
    "spoil": ("addi", "subi"),
    "widen": ("i8", "i16"),
    "chatter": ("func.func", "garbage"),
    "rename": ("%a", "%unread"),
    "exotic": ("arith.addi", "acme.add"),
    "mute": (text, ""),
}.get(name, ("", ""))
old, new = ("%fragile", "%unread") if "%fragile" in text else (old, new)
if name == "talk":
    if "-o" in sys.argv:
        open(sys.argv[sys.argv.index("-o") + 1], "w").write(text)
    text = "hello\n" + text
print(text.replace(old, new), end="")
"""


@pytest.fixture
def passes(kildall, tmp_path):
    """Validates the passes of a tool that needs no LLVM."""
    tool = tmp_path / "tool"
    tool.write_text(f"#!{sys.executable}\n{TOOL}")
    tool.chmod(0o755)

    def run(pipeline, *words, text=SUM):
        common = "--mlir-opt", tool, "--reproducer", "bug"
        return kildall("validate", "-", "--pipeline", pipeline, *common, *words, stdin=text)

    return run


def saved(folder):
    return {str(x.relative_to(folder)): x.read_text() for x in folder.rglob("*.mlir")}


def test_right_passes_leave_no_files(passes, tmp_path):
    lines = "pass 1, idle: no function changed\npass 2, swap: 1 proved\n"
    assert passes("idle,swap") == (0, lines, "")
    assert not (tmp_path / "bug").exists()


def test_the_first_wrong_pass_is_named_and_saved(passes, tmp_path):
    code, output, _ = passes("swap,idle,spoil,crash")
    assert code == 1
    assert "pass 3, spoil: 1 refuted\n  @f: refuted: the result" in output
    assert "crash" not in output
    swapped = SUM.replace("%x, %c2_i8", "%c2_i8, %x")
    wrong = swapped.replace("addi", "subi")
    assert saved(tmp_path / "bug") == {"1-swap.mlir": swapped, "3-spoil.mlir": wrong}
    command = shlex.split(output.partition("to run it again: ")[2].partition("\n")[0])
    assert subprocess.run(command, capture_output=True, text=True).stdout == wrong


def test_it_goes_on_past_a_pass_that_is_not_decided(passes):
    code, output, _ = passes("widen,spoil", "--format", "json")
    report = json.loads(output)
    assert (code, report["verdict"]) == (1, "refuted")
    assert [(x["pass"], x["verdict"], x["input"], x["output"]) for x in report["passes"]] == [
        ("widen", "unsupported", "bug/0-input.mlir", "bug/1-widen.mlir"),
        ("spoil", "refuted", "bug/1-widen.mlir", "bug/2-spoil.mlir"),
    ]


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("crash", "crashed (Aborted"),
        ("refuse", "exited with 1: it will not do"),
        ("mute", "printed nothing"),
        ("chatter", "printed IR that the tool itself does not read"),
    ],
)
def test_a_pass_that_fails(passes, tmp_path, name, outcome):
    code, output, errors = passes(f"idle,{name},spoil")
    assert (code, errors) == (3, "")
    assert f"pass 2, {name}: failed: it {outcome}" in output
    assert "spoil" not in output
    assert saved(tmp_path / "bug")["0-input.mlir"] == SUM


def test_a_pass_that_hangs_is_stopped_with_its_children(passes, tmp_path):
    code, output, _ = passes("hang", "--timeout", "3")
    assert code == 3
    assert output.startswith("pass 1, hang: failed: it did not end within 3 seconds")
    with open(tmp_path / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    assert not (tmp_path / "survived").exists()


def test_output_that_only_we_cannot_read_is_not_the_fault_of_the_pass(passes):
    code, output, _ = passes("exotic")
    assert code == 3
    assert "module: unsupported: it cannot be read: bug/1-exotic.mlir:3:" in output


def test_a_temporary_folder_stays_only_with_a_reproducer(passes, kildall, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for name, files in (("swap", []), ("spoil", [SUM, WRONG])):
        kildall("validate", "-", "--pipeline", name, "--mlir-opt", "./tool", stdin=SUM)
        assert sorted(saved(scratch).values()) == files
        assert len(os.listdir(scratch)) == bool(files)


def test_each_part_has_its_own_verdict_and_a_bad_one_stops_nothing(passes, tmp_path):
    text = SPLIT.join(["\ufeff// RUN: tool\r\n", "\ngarbage\n", WRONG, SUM])
    code, output, errors = passes("spoil", "--split-input-file", "--format", "json", text=text)
    parts = [(x["line"], x["verdict"]) for x in json.loads(output)["parts"]]
    assert (code, parts) == (1, [(2, "unknown"), (5, "proved"), (11, "refuted")])
    assert errors.startswith("<stdin>:4:3: error: it will not do (from tool)")
    assert sorted(saved(tmp_path / "bug")) == ["line-11/0-input.mlir", "line-11/1-spoil.mlir"]
    assert passes("idle", "--split-input-file", text=text).code == 2


def test_the_parts_of_two_files_pair_by_position(kildall, tmp_path):
    header, declaration = "// RUN: tool\n", "func.func private @g()\n"
    (tmp_path / "a.mlir").write_text(SPLIT.join([header, SUM, declaration, SUM]))

    def against(*parts):
        return kildall("validate", "a.mlir", "-", "--split-input-file", stdin=SPLIT.join(parts))

    code, output, _ = against("module {}\n", SUM, "", SUM)
    assert (code, output.splitlines()[-1]) == (0, "parts: 4 proved")
    code, output, _ = against("", SUM, declaration, WRONG)
    assert code == 1
    assert "// ----- a.mlir:10\n@f: refuted" in output
    assert against("", SUM, SUM, SUM).code == 3
    code, output, errors = against("", "", declaration, SUM)
    assert (code, output.splitlines()[-1]) == (2, "parts: 2 proved, 1 unknown")
    assert "no function in common" in errors
    code, _, errors = against(SUM, SUM)
    assert code == 2
    assert "a.mlir has 4 and <stdin> has 2" in errors


def test_each_part_of_one_file_has_its_own_pair(kildall):
    parts = [SUM.replace("@f", "@src") + x.replace("@f", "@tgt") for x in (WRONG, SUM)]
    code, output, _ = kildall("validate", "-", "--split-input-file", stdin=SPLIT.join(parts))
    assert (code, output.splitlines()[-1]) == (1, "parts: 1 proved, 1 refuted")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--pipeline", "cse", "--mlir-opt", "none"], "needs mlir-opt or a tool like it"),
        (["--pipeline", "cse", "--mlir-opt", "./absent"], "cannot run ./absent"),
        (["--pipeline", "builtin.module()"], "names no pass"),
        (["--pipeline", "func.func(cse"], "never closed"),
        (["--pipeline", "cse)"], "closes nothing"),
        (["other.mlir", "--pipeline", "cse"], "takes one file"),
        (["--reproducer", "bug"], "is for the passes of a --pipeline"),
        (["--pipeline", "cse", "--reproducer", "1-cse.mlir/bug"], "1-cse.mlir is not a folder"),
        (["--pipeline", "cse{a}{b}"], "expected a comma before '{b}'"),
        (["--pipeline", "(cse)"], "expected the name of an op"),
        (["--pipeline", "func(cse)"], "but found 'func'"),
    ],
)
def test_bad_arguments(kildall, tmp_path, words, message):
    (tmp_path / "1-cse.mlir").write_text(SUM)
    code, _, errors = kildall("validate", "1-cse.mlir", *words)
    assert code == 2
    assert message in errors


def test_nested_pipelines_come_apart():
    text = "builtin.module(a{p=(b,c) q='}'}, gpu.module(gpu.func(d,e),f), builtin.module(g))"
    assert list(map(str, passes_of(text))) == [
        "a{p=(b,c) q='}'}",
        "gpu.module(gpu.func(d))",
        "gpu.module(gpu.func(e))",
        "gpu.module(f)",
        "builtin.module(g)",
    ]


def test_only_a_module_around_every_pass_is_the_outer_one():
    assert list(map(str, passes_of("a,builtin.module(b),any(c)"))) == [
        "a",
        "builtin.module(b)",
        "any(c)",
    ]


@pytest.mark.parametrize("pipeline", ["swap,rename", "swap,rename,idle"])
def test_the_next_pass_is_not_blamed_for_what_the_tool_cannot_read(passes, pipeline):
    code, output, _ = passes(pipeline)
    assert code == 3
    assert "pass 2, rename: failed: it printed IR that the tool itself does not read" in output
    assert "pass 3" not in output


def test_no_pass_is_blamed_for_an_input_that_does_not_read_back(passes):
    code, output, errors = passes("idle", text=SUM.replace("%a", "%fragile"))
    assert (code, output) == (2, "")
    assert "does not read the input as it prints it" in errors


def test_what_a_pass_says_is_not_taken_for_its_output(passes):
    assert passes("talk") == (0, "pass 1, talk: no function changed\n", "")


def test_a_reproducer_replaces_no_file(passes, tmp_path):
    (tmp_path / "bug").mkdir()
    (tmp_path / "mine.mlir").write_text("mine")
    (tmp_path / "bug/0-input.mlir").symlink_to("../mine.mlir")
    (tmp_path / "bug/1-spoil.mlir").write_text("reduced")
    for _ in range(2):
        assert "its input: bug/0-input.2.mlir" in passes("spoil").output
        assert saved(tmp_path / "bug") == {
            "0-input.mlir": "mine",
            "0-input.2.mlir": SUM,
            "1-spoil.mlir": "reduced",
            "1-spoil.2.mlir": WRONG,
        }


@pytest.mark.parametrize("name", ["before.txt", "link", "other.mlirbc"])
def test_the_queries_replace_no_program(kildall, tmp_path, name):
    (tmp_path / "before.txt").write_text(SUM)
    (tmp_path / "link").symlink_to("before.txt")
    code, _, errors = kildall("validate", "before.txt", "-", "--dump-smt", name, stdin=SUM)
    assert (code, (tmp_path / "before.txt").read_text()) == (2, SUM)
    assert f"would overwrite {name}" in errors


def test_an_empty_input_is_not_proved(passes, kildall, tmp_path):
    assert passes("idle", text="// nothing\n").code == 2
    (tmp_path / "empty.mlir").touch()
    assert kildall("validate", "empty.mlir", "-", "--split-input-file", stdin="module {}").code == 2


def test_a_pass_with_no_op_to_run_on_says_so(passes):
    code, output, _ = passes("func.func(idle),func.fnuc(idle)")
    assert code == 0
    assert output.splitlines() == [
        "pass 1, func.func(idle): no function changed",
        "pass 2, func.fnuc(idle): there is no op for it to run on",
    ]
    nested = f"module {{ module {{ {SUM} }} }}"
    code, _, errors = passes("func.func(idle)", text=nested)
    assert code == 2
    assert "no pass had an op to run on" in errors
    assert (
        passes("func.func(idle)", "--split-input-file", text=nested + "\n" + SPLIT + SUM).code == 0
    )


def with_mlir_opt(kildall, pipeline, text, *words):
    common = "--mlir-opt", MLIR_OPT, "--reproducer", "bug"
    return kildall("validate", "-", "--pipeline", pipeline, *common, *words, stdin=text)


@needs_llvm
def test_passes_on_functions_are_nested_as_they_need(kildall):
    pipeline = "cse,affine-scalrep,affine-loop-unroll{unroll-factor=2}"
    code, output, _ = with_mlir_opt(kildall, pipeline, "\ufeff" + PRINTS.replace("\n", "\r\n"))
    assert code == 1
    assert "pass 2, func.func(affine-scalrep): no function changed" in output
    assert "pass 3, any(affine-loop-unroll{unroll-factor=2}): 1 refuted" in output
    assert kildall("validate", "bug/0-input.mlir", "bug/3-affine-loop-unroll.mlir").code == 1


@needs_llvm
@pytest.mark.parametrize(
    "name", ["no-such-pass", "cse{no=1}", "o{out}", "'a(b)'", "help", "gpu.module(affine-scalrep)"]
)
def test_what_is_no_pass_is_refused_before_any_proof(kildall, tmp_path, name):
    text = SPLIT.join([PRINTS, PRINTS])
    code, output, errors = with_mlir_opt(
        kildall, f"lower-affine,{name}", text, "--split-input-file"
    )
    assert (code, output) == (2, "// ----- <stdin>:1\n")
    assert errors.startswith(f"kildall: error: mlir-opt cannot run '{name}'")
    assert not os.listdir(tmp_path)


@needs_llvm
def test_the_parts_that_mlir_opt_prints_pair_with_ours(kildall, tmp_path):
    text = SPLIT.join(["// RUN: mlir-opt\n", SUM, SUM.replace("constant 2", "constant 0")])
    (tmp_path / "after.mlir").write_text(mlir_opt(text, "-split-input-file", "-canonicalize"))
    code, output, _ = kildall("validate", "-", "after.mlir", "--split-input-file", stdin=text)
    assert (code, output.splitlines()[-1]) == (0, "parts: 3 proved")


@needs_llvm
def test_a_script_may_filter_what_the_tool_prints(kildall, tmp_path):
    spoil = 'case "$*" in *cse*) sed s/arith.addi/arith.subi/;; *) cat;; esac'
    (tool := tmp_path / "tool").write_text(f'#!/bin/sh\n"{MLIR_OPT}" "$@" | {spoil}\n')
    tool.chmod(0o755)
    text = SUM + PRINTS.replace("@f", "@g")
    code, output, _ = with_mlir_opt(kildall, "sccp,cse", text, "--mlir-opt", tool)
    assert code == 1
    assert "pass 2, cse: 1 refuted" in output


@needs_llvm
@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("vector.print %x : i1", "convert-vector-to-llvm"),
        ('cf.assert %x, "no"', "convert-cf-to-llvm"),
    ],
)
def test_lowering_an_event_to_a_library_is_not_refuted(kildall, body, name):
    code, output, _ = with_mlir_opt(kildall, name, function("@f", "(%x: i1)", f"{body}; return"))
    assert code == 3
    assert "refuted" not in output
