"""The structural patterns are not proved, so each is validated on samples."""

from pathlib import Path

import pytest

from kildall.ir import Editor
from kildall.ir.models import Control, Dialect, Edits, Jump, OpModel, either_way
from kildall.ir.rules.driver import Canonicalizer
from kildall.plugins import hookimpl, parse
from kildall.plugins.host.registry import default_registry
from kildall.plugins.host.validation import validate
from kildall.plugins.transforms.structure.catalogue import PATTERNS
from kildall.solvers import Verdict
from support import CORPUS, mlir_opt, needs_corpus, needs_llvm
from support.behaviour import check_behaviour, settled
from support.flow_graphs import flow_graph
from support.rewritings import expected_outline, outline, readable_parts, rewritings
from support.transforms import transformed

SAMPLES = rewritings(Path(__file__).with_name("rewritings.mlir"))
SPLIT = "\n// -----\n"


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(name):
    before = SAMPLES[name]
    after = settled(before, "canonicalize")
    assert outline(after) == expected_outline(before)
    if "LEAVES: all" not in before:
        assert validate(before, after, unroll=4).verdict in (Verdict.PROVED, Verdict.BOUNDED)


@needs_llvm
def test_samples_come_out_valid():
    results = [transformed(text, "canonicalize") for text in SAMPLES.values()]
    printed = mlir_opt(SPLIT.join(results), "--split-input-file")
    assert "weights([9, 1])" in printed


@pytest.mark.parametrize("name", ["canonicalize", "dce"])
def test_tangled_flow_keeps_its_behaviour(name):
    for seed in range(40):
        check_behaviour(flow_graph(seed), name)


@needs_llvm
@needs_corpus
@pytest.mark.parametrize(
    "stem",
    ["Dialect/SCF/canonicalize", "Dialect/ControlFlow/canonicalize", "Transforms/canonicalize-dce"],
)
def test_mlirs_own_tests_come_out_valid(stem):
    text = (CORPUS / "upstream" / f"{stem}.mlir").read_text()
    parts = readable_parts(text)
    results = [settled(part, name) for part in parts for name in ("canonicalize", "dce")]
    assert len(parts) > 5
    mlir_opt(SPLIT.join(results), "--split-input-file")


def test_branches_that_each_decide_the_next_fold_in_one_round():
    diamonds = "".join(
        f"""^j{i}(%v{i}: i1): cf.cond_br %v{i}, ^l{i}(%v{i} : i1), ^j{i + 1}(%v{i} : i1)
        ^l{i}(%w{i}: i1): %n{i} = arith.cmpi eq, %w{i}, %no : i1
        cf.cond_br %w{i}, ^l{i}(%n{i} : i1), ^j{i + 1}(%n{i} : i1)
        """
        for i in range(100)
    )
    module = parse(
        f"""func.func @f() -> i1 {{ %no = arith.constant false
        cf.br ^j0(%no : i1) {diamonds} ^j100(%r: i1): return %r : i1 }}"""
    )
    models = default_registry().models
    statistics = Canonicalizer(PATTERNS, models).run(Editor(module, models))
    assert len(list(module.walk())) == 4
    assert statistics.rounds == 2


def test_a_plugins_branches_get_the_patterns():
    def fork(op):
        return Control([Jump(block) for block in op.successors], either_way(op.operands[0]))

    def go(op):
        return Control([Jump(op.successors[0], op.operands)])

    class Plugin:
        @hookimpl
        def kildall_dialects(self):
            edits = Edits(branch="my.go", regroup=lambda op, counts: {})
            ops = [
                OpModel("my.fork", 1, 0, successors=2, control=fork, edits=Edits(branch="my.go")),
                OpModel("my.go", results=0, successors=1, control=go, edits=edits),
            ]
            return [Dialect("my", ops)]

    text = """func.func @f(%x: i32, %y: i32) -> i32 {
      %no = arith.constant false
      "my.fork"(%no)[^a, ^b] : (i1) -> ()
    ^a: "my.go"(%x)[^join] : (i32) -> ()
    ^b: "my.go"(%y)[^join] : (i32) -> ()
    ^join(%r: i32): return %r : i32
    }"""
    result = transformed(text, "canonicalize", Plugin())
    assert "return %y" in result
    assert "my." not in result
