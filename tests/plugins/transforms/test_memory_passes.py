"""What `cse`, `hoist` and `forward-stores` must all keep: behaviour, validity and a fixed point."""

import pytest

from support import CASES, header, mlir_opt, needs_llvm
from support.behaviour import check_behaviour, settled
from support.generator.native import run_natively
from support.memory_programs import memory_program

PASSES = pytest.mark.parametrize("name", ["cse", "hoist", "forward-stores"])


@PASSES
def test_programs_print_the_same_up_to_any_trap(name):
    for seed in range(25):
        check_behaviour(memory_program(seed), name)


@needs_llvm
@PASSES
def test_results_verify(name):
    texts = [settled(memory_program(seed), name) for seed in range(100, 115)]
    mlir_opt("\n// -----\n".join(texts), "--split-input-file")


@needs_llvm
@PASSES
def test_traps_print_the_same_natively(name):
    kinds = ("cse", "hoist", "licm")
    paths = [path for kind in kinds for path in sorted((CASES / "traps").glob(f"{kind}-*.mlir"))]
    outputs = run_natively([settled(path.read_text(), name) for path in paths])
    assert outputs == [header(path, "OUTPUT").split() for path in paths]
