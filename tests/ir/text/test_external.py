"""Going through the user's mlir-opt, which may also be missing, failing or stuck."""

import subprocess

import pytest

from kildall.ir.adapter.nodes import op_name, walk
from kildall.ir.errors import KildallError
from kildall.ir.text import external, position_of, source_name, source_text
from support import MLIR_OPT, needs_llvm
from support.text import as_mlir_reads, read, write

TOOL = str(MLIR_OPT)
PROGRAM = """func.func @"é"(%n: index) -> index {
  async.execute [] {
    "my.op"(%n) : (index) -> () loc("a.c":7:8)
    async.yield }
  %pair:2, %last = "my.three"() : () -> (index, index, index)
  cf.br ^done(%pair#1 : index)
^done(%result: index):
  return %result : index
}
"""


@needs_llvm
def test_positions_and_names_are_still_the_users():
    module = read(PROGRAM, mlir_opt=TOOL, filename="a.mlir", first_line=11)
    ops = {op_name(op): op for op in walk(module)}
    argument, done = ops["func.func"].body.blocks[0].args[0], ops["func.return"].parent
    named = (argument, *ops["my.three"].results[1:], done, done.args[0])
    assert [source_name(each) for each in named] == ["%n", "%pair#1", "%last", "^done", "%result"]
    assert [str(position_of(each)) for each in (*named[:2], *named[3:], ops["my.op"])] == [
        *("a.mlir:11:16", "a.mlir:15:3", "a.mlir:17:1", "a.mlir:17:7", "a.c:7:8")
    ]
    assert source_text(module) == PROGRAM


@needs_llvm
def test_only_the_users_own_locations_are_written():
    text = write(read(PROGRAM, mlir_opt=TOOL))
    assert as_mlir_reads(text) == as_mlir_reads(PROGRAM)
    assert text.count("loc(") == 2  # An alias, and its use.
    assert 'loc("a.c":7:8)' in text


@needs_llvm
def test_bytecode():
    command = [TOOL, "--allow-unregistered-dialect", "--emit-bytecode"]
    bytecode = subprocess.run(
        command, input=PROGRAM.encode(), capture_output=True, check=True
    ).stdout
    assert as_mlir_reads(write(read(bytecode, mlir_opt=TOOL))) == as_mlir_reads(PROGRAM)
    with pytest.raises(KildallError, match=r"a\.mlirbc"):
        read(bytecode[:40], mlir_opt=TOOL, filename="a.mlirbc")


@needs_llvm
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("[] {", "[%n] {", "a.mlir:2:18: error: .*expects different type"),
        ("async.execute", "async.forever", "a.mlir:2:3: error: .*'async.forever' is unknown"),
        ("%result : index", "", "a.mlir:8:3: error: .*has 0 operands"),
    ],
)
def test_its_complaints_point_into_the_users_file(old, new, expected):
    with pytest.raises(KildallError, match=expected):
        read(PROGRAM.replace(old, new), mlir_opt=TOOL, filename="a.mlir")


@needs_llvm
def test_xdsl_reads_the_dialects_that_mlir_opt_lacks():
    assert '"printf.print_format"' in write(read('printf.print_format "hi"', mlir_opt=TOOL))


def test_it_is_not_run_for_what_we_can_read():
    assert write(read("module {}", mlir_opt="never-run")) == "module {\n}\n"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "cannot run .* No such file"),
        ("echo broken >&2; exit 3", "exited with 3 on a.mlir: broken"),
        ("kill -TERM $$", "exited with -15"),
        ("true", "printed nothing"),
        ("echo '%%%'", "expected the name of a result"),
        ("exec sleep 30", "did not finish reading a.mlir"),
    ],
)
def test_a_tool_that_does_not_work(script, message, tmp_path, monkeypatch):
    if script and "sleep" in script:
        monkeypatch.setattr(external, "TIMEOUT_SECONDS", 0.2)
    tool = tmp_path / "mlir-opt"
    if script:
        tool.write_text(f"#!/bin/sh\n{script}\n")
        tool.chmod(0o755)
    with pytest.raises(KildallError, match=f"a.mlir:2:3: error: .*'async.execute'.*{message}"):
        read(PROGRAM, mlir_opt=str(tool), filename="a.mlir")
