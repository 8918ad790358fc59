"""What `dce` erases, and what it must keep."""

from pathlib import Path

import pytest

from kildall.dataflow import AnalysisManager
from kildall.plugins import optimize, parse, to_text
from support import mlir_opt, needs_llvm
from support.behaviour import settled
from support.rewritings import expected_outline, outline, rewritings

SAMPLES = rewritings(Path(__file__).with_name("dce.mlir"))


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(name):
    assert outline(settled(SAMPLES[name], "dce")) == expected_outline(SAMPLES[name])


@needs_llvm
def test_samples_come_out_valid():
    results = [settled(text, "dce") for text in SAMPLES.values()]
    printed = mlir_opt("\n// -----\n".join(results), "--split-input-file")
    assert "{t.second}" in printed
    assert "t.first" not in printed
    assert "t.third" not in printed


@pytest.mark.parametrize("name", SAMPLES)
def test_validation_refutes_no_sample(name, kildall):
    assert kildall("opt", "-", "-p", "dce", "--validate", stdin=SAMPLES[name]).code in (0, 3)


def test_a_chain_of_dead_calls_takes_one_solution_and_one_to_confirm(monkeypatch):
    managers, start = [], AnalysisManager.__init__
    monkeypatch.setattr(AnalysisManager, "__init__", lambda *given: managers.append(start(*given)))
    calls = "".join(f"%v{i + 1} = func.call @g(%v{i}) : (i32) -> i32\n" for i in range(100))
    module = parse(
        f"""func.func @g(%a: i32) -> i32 {{ return %a : i32 }}
        func.func @f(%v0: i32) {{ {calls} return }}"""
    )
    optimize(module, "dce")
    assert "call" not in to_text(module)
    assert len(managers) == 2


@needs_llvm
@pytest.mark.parametrize("passes", ["dce", "canonicalize", "evaluate", "default"])
def test_a_dead_block_whose_address_is_taken_stays(passes):
    text = """llvm.func @f() -> !llvm.ptr {
      %no = llvm.mlir.constant(false) : i1
      %address = llvm.blockaddress <function = @f, tag = <id = 1>> : !llvm.ptr
      llvm.br ^loop
    ^loop:
      llvm.cond_br %no, ^loop, ^test
    ^test:
      llvm.cond_br %no, ^tagged, ^end
    ^tagged:
      llvm.blocktag <id = 1>
      llvm.br ^end
    ^orphan:
      llvm.blocktag <id = 2>
      llvm.br ^end
    ^end:
      llvm.return %address : !llvm.ptr
    }"""
    result = settled(mlir_opt(text, "--mlir-print-op-generic"), passes)
    assert mlir_opt(result).count("llvm.blocktag") == 2
