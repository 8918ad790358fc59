"""`kildall opt`: its flags, and what bad input and a hostile machine get."""

import errno
import os
import re
import signal
import subprocess
import sys

import pytest

from kildall.ir.text import MAX_NESTING
from kildall.plugins.host.registry import default_registry
from support import CASES, ROOT

DEMO = (ROOT / "examples" / "mixed.mlir").read_text()
COMMAND = [sys.executable, "-m", "kildall.cli", "opt"]


def function(body):
    return f"func.func @f(%x: i32, %p: i1) -> i32 {{\n{body}\n}}\n"


def test_the_default_pipeline_reads_standard_input(kildall):
    done = kildall("opt", stdin=DEMO)
    assert (done.code, done.errors) == (0, "")
    assert "arith.constant 42" in done.output
    assert done.output == kildall("opt", "-", "-p", "default", stdin=DEMO).output


def test_generic_output_can_be_read_again(kildall):
    generic = kildall("opt", "-p", "none", "--print-op-generic", stdin=DEMO).output
    assert '"scf.for"(' in generic
    assert kildall("opt", "-p", "sccp", stdin=generic) == kildall("opt", "-p", "sccp", stdin=DEMO)


def test_timing_has_a_line_for_each_stage(kildall):
    errors = kildall("opt", "-p", "sccp,none,sccp", "--timing", stdin=DEMO).errors
    stages = re.findall(r"(?m)^(\S+) \d+\.\d+$", errors)
    assert stages == ["read", "sccp", "none", "sccp", "write"]


def test_the_index_width_decides_what_folds(kildall):
    text = '%a = index.sizeof\n"other.use"(%a) : (index) -> ()'
    assert "index.sizeof" in kildall("opt", "-p", "sccp", stdin=text).output
    assert "constant 32" in kildall("opt", "-p", "sccp", "--index-width", 32, stdin=text).output


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("  ", "\t").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: f"// naïve café\n{text}".encode(),
    ],
)
def test_a_file_as_editors_save_it_gives_the_same_result(kildall, saved):
    assert kildall("opt", stdin=saved(DEMO)) == kildall("opt", stdin=DEMO)


def test_names_outside_ascii_are_symbols_like_any_other(kildall):
    done = kildall("opt", "-p", "sccp", stdin=DEMO.replace("@times_seven", '@"fois_sept_é"'))
    assert (done.code, "arith.constant 42" in done.output) == (0, True)


def test_an_empty_file_is_an_empty_module(kildall):
    assert kildall("opt", stdin="").output.split() == ["module", "{", "}"]


DEEP = '"a.b"() ({\n' * (MAX_NESTING + 1) + "}) : () -> ()\n" * (MAX_NESTING + 1)
BAD = {
    "truncated": (DEMO[: DEMO.index("scf.yield")], "16:41"),
    "binary": (b"\x7fELF\xff\xfe\0\0", "1:5"),
    "undefined": (function("return %y : i32"), "2:8.*%y"),
    "use before definition": (
        function("%a = arith.addi %b, %b : i32\n%b = arith.addi %x, %x : i32\nreturn %a : i32"),
        "2:1.*%b, whose definition does not dominate",
    ),
    "not dominating": (
        function(
            "cf.cond_br %p, ^a, ^b\n^a:\n%y = arith.addi %x, %x : i32\ncf.br ^b\n"
            "^b:\nreturn %y : i32"
        ),
        "7:1.*%y, whose definition does not dominate",
    ),
    "own region": (
        function("%r = scf.execute_region -> i32 {\nscf.yield %r : i32\n}\nreturn %r : i32"),
        "3:.*%r",
    ),
    "operand count": (
        function('%a = "arith.addi"(%x) : (i32) -> i32\nreturn %a : i32'),
        "2:1.*needs 2 operands, but has 1",
    ),
    "branch count": (
        function("cf.br ^a(%x, %x : i32, i32)\n^a(%y: i32):\nreturn %y : i32"),
        r"2:1.*passes 2 values to \^a, which takes 1",
    ),
    "branch type": (
        function("cf.br ^a(%p : i1)\n^a(%y: i32):\nreturn %y : i32"),
        "2:1.*type i1",
    ),
    "segments": (
        function(
            '"cf.cond_br"(%p, %x)[^a, ^a] <{operandSegmentSizes = array<i32: 1, 1, 1>}>'
            " : (i1, i32) -> ()\n^a(%y: i32):\nreturn %y : i32"
        ),
        "2:1.*do not split",
    ),
    "yield count": (
        function("%r = scf.execute_region -> i32 {\nscf.yield\n}\nreturn %r : i32"),
        "3:1.*passes 0 values",
    ),
    "return count": (function("return"), "2:1.*passes 0 values"),
    "no terminator": (function("%a = arith.addi %x, %x : i32"), "2:1.*not a terminator"),
    "early terminator": (function("return %x : i32\nreturn %x : i32"), "2:1.*must be the last"),
    "call count": (function("%r = call @f(%x) : (i32) -> i32\nreturn %r : i32"), "2:1.*to @f"),
    "no callee": (function("%r = call @g() : () -> i32\nreturn %r : i32"), "2:1.*@g, which is not"),
    "two definitions": (function("return %x : i32") * 2, "4:1.*@f a second time"),
    "nesting": (DEEP, rf"\d+:\d+.*{MAX_NESTING}"),
    "unknown syntax": ("acme.frobnicate 3", "1:1.*acme.frobnicate.*mlir-opt"),
}


@pytest.mark.parametrize("fault", BAD)
def test_bad_input_gets_its_place_and_loses_nothing(kildall, tmp_path, fault):
    source, message = BAD[fault]
    (tmp_path / "out.mlir").write_text("precious")
    done = kildall("opt", "-p", "sccp", "-o", "out.mlir", "--mlir-opt", "none", stdin=source)
    assert (done.code, done.output) == (2, "")
    assert re.match(f"<stdin>:{message}", done.errors), done.errors
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-p", "scp"], "unknown pass 'scp' (did you mean 'sccp'?)"),
        (["-p", "sccp,"], "unknown pass ''"),
        (["absent.mlir"], "absent.mlir: No such file"),
        (["."], ".: Is a directory"),
        (["-o", "absent/out.mlir"], "absent/out.mlir: No such file"),
        (["--index-width", "0"], "index width"),
        (["--frobnicate"], "unrecognized arguments"),
    ],
)
def test_bad_usage_is_explained(kildall, words, message):
    done = kildall("opt", *words)
    assert (done.code, message in done.errors) == (2, True)


def test_nesting_up_to_the_limit_goes_through_every_pass(kildall):
    depth = MAX_NESTING - 2
    body = "scf.if %p {\n" * depth + "vector.print %x : i32\n" + "}\n" * depth + "return %x : i32"
    done = kildall("opt", stdin=function(body))
    assert (done.code, done.errors, "vector.print" in done.output) == (0, "", True)


def test_each_part_of_a_split_file_stands_alone(kildall):
    done = kildall("opt", "--split-input-file", stdin=f"{DEMO}// -----\nbroken\n// -----\n{DEMO}")
    assert (done.code, done.output.count("arith.constant 42")) == (2, 2)
    assert done.errors.startswith(f"<stdin>:{DEMO.count(chr(10)) + 2}:1: error")


def test_a_file_can_be_its_own_output_and_keeps_its_mode_and_links(kildall, tmp_path):
    real, link = tmp_path / "real.mlir", tmp_path / "link.mlir"
    real.write_text(DEMO)
    real.chmod(0o640)
    link.symlink_to(real)
    assert kildall("opt", link, "-o", link).code == 0
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert "arith.constant 42" in real.read_text()


@pytest.mark.parametrize(
    ("failure", "code"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_write_that_fails_leaves_the_old_file(kildall, tmp_path, monkeypatch, failure, code):
    def fail(_):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    (tmp_path / "out.mlir").write_text("precious")
    assert kildall("opt", "-o", "out.mlir", stdin=DEMO).code == code
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(COMMAND, input=DEMO.encode(), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")


@pytest.mark.parametrize("redirection", ["<&-", ">&-", ">/dev/full", "missing.mlir 2>/dev/full"])
def test_a_stream_that_fails_gives_exit_2(redirection):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    script = ["sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND[:4]]
    done = subprocess.run(script, input=DEMO.encode(), capture_output=True)
    assert done.returncode == 2
    assert b"Traceback" not in done.stderr


def test_names_that_xdsl_uses_for_ops_without_classes(kildall):
    assert (
        '"builtin.unregistered"()'
        in kildall("opt", stdin='"builtin.unregistered"() : () -> ()').output
    )
    done = kildall("opt", stdin='"a.b"() {op_name__ = "c.d"} : () -> ()')
    assert (done.code, "1:1: error: an attribute cannot be called" in done.errors) == (2, True)


def test_a_lone_carriage_return_ends_a_comment(kildall):
    text = f"// A comment.\n{DEMO}"
    assert kildall("opt", stdin=text.replace("\n", "\r")) == kildall("opt", stdin=text)


def test_output_does_not_depend_on_the_hash_seed():
    text = "\n// -----\n".join(path.read_text() for path in sorted((CASES / "traps").iterdir()))
    outputs = {
        subprocess.run(
            [*COMMAND, "--split-input-file"],
            input=text.encode(),
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


def imported_by_opt(text, *flags):
    script = (
        "import sys; from kildall.cli import main; assert main() == 0;"
        "print(*sys.modules, file=sys.stderr)"
    )
    command = [sys.executable, "-c", script, "opt", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def test_neither_z3_nor_an_unused_dialect_is_imported():
    modules = imported_by_opt(function("%y = arith.addi %x, %x : i32\nreturn %y : i32"))
    assert {name for name in modules if re.fullmatch(r"xdsl.dialects.(?!utils)\w+", name)} == {
        f"xdsl.dialects.{name}" for name in ("arith", "builtin", "func")
    }
    unused = default_registry().dialects.keys() - {"arith", "builtin", "func"}
    assert not modules & {
        f"kildall.plugins.dialects.{name}.{part}" for name in unused for part in ("ops", "table")
    }
    assert not modules & {"z3", "pytest"}
