"""Reading and writing from several threads, each with a module of its own."""

import subprocess
import sys

import pytest

from kildall.ir.errors import KildallError
from kildall.ir.text import MAX_NESTING
from kildall.plugins import parse, to_text
from support import ROOT

_MAP = f"affine_map<(d0) -> ({'(' * 190}d0{' + 1)' * 190})>"
_LEAF = f'"a.b"() {{deep = {"{a = " * 60}{_MAP}{"}" * 60}}} : () -> ()\n'
DEEP = "scf.execute_region {\n" * 250 + _LEAF + "scf.yield }\n" * 250

SCRIPT = """
import gc, sys, threading
from concurrent.futures import ThreadPoolExecutor
from kildall.ir.adapter.nodes import walk
from kildall.plugins import parse, to_text

def settings():
    return sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()

def round_trip(text):
    module = parse(text, mlir_opt="none")
    classes = [type(each) for op in walk(module) for each in (op, *op.result_types)]
    return to_text(module), [each.__name__ for each in classes]

texts = sys.stdin.read().split("\\0")
before = settings()
sys.setrecursionlimit = None
sys.setswitchinterval(1e-5)
threading.stack_size(256 * 1024)
with ThreadPoolExecutor(6) as pool:
    found = list(pool.map(round_trip, [text for text in texts for _ in range(3)]))
assert found[0::3] == found[1::3] == found[2::3] == [*map(round_trip, texts)]
assert settings() == before
"""


def test_threads_that_load_the_dialects_at_once_agree_with_one_thread():
    texts = [
        '%p = llvm.mlir.zero : !llvm.ptr\n%t = "a.b"() : () -> !emitc.ptr<i8>',
        "%c = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>",
        (ROOT / "examples" / "mixed.mlir").read_text(),
        DEEP,
    ]
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, input="\0".join(texts), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


def test_a_caller_may_be_deep_itself():
    def descend(levels):
        return descend(levels - 1) if levels else to_text(parse(DEEP))

    assert descend(sys.getrecursionlimit() * 3 // 4).count("scf.execute_region") == 250


def test_an_error_comes_out_of_any_depth():
    with pytest.raises(KildallError, match=f"{MAX_NESTING}:1: error: expected an op"):
        parse("scf.execute_region {\n" * (MAX_NESTING - 1) + "?")
