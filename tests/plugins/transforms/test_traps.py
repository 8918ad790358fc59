"""Programs that tempt a pass into wrong code, run under mlir-runner after each pass."""

import re
from pathlib import Path

import pytest

from kildall.plugins import optimize, parse, to_text
from support import CASES, needs_llvm, run_mlir
from support.generator.differential import PASSES
from support.generator.native import run_natively
from support.rewritings import rewritings

TRAPS = rewritings(Path(__file__).with_name("traps.mlir"))
TRAPS |= {path.stem: path.read_text() for path in sorted((CASES / "reduced").iterdir())}


@needs_llvm
@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_keeps_its_output(name):
    text = TRAPS[name]
    versions = {text: "none"}
    for passes in PASSES:
        module = parse(text)
        if optimize(module, passes):
            versions.setdefault(to_text(module), passes)
    # A program that calls `exit` cannot share a process.
    outputs = map(run_mlir, versions) if "@exit" in text else run_natively(list(versions))
    expected = re.search(r"// OUTPUT: (.*)", text)[1].split()
    found = dict(zip(versions.values(), outputs, strict=True))
    assert found == dict.fromkeys(found, expected)
