"""The written models against what TableGen says, and against real programs."""

import subprocess
import sys

from kildall.ir.adapter.nodes import dialect_of, is_native, op_name, walk
from kildall.ir.models import Effect
from kildall.ir.text import read_module
from support import CORPUS, mlir_opt, needs_corpus, needs_llvm
from support.ops import MODELS

WRITTEN = [
    (model, MODELS.dialects.entry(model.name).spec)
    for dialect in MODELS.dialects.values()
    for model in dialect.ops
]
FULLY_MODELLED = (
    "affine arith builtin cf func index linalg llvm math memref scf spirv tensor tosa ub vector"
)


def test_each_written_model_is_of_an_op_that_mlir_has():
    assert [model.name for model, spec in WRITTEN if spec is None] == []


def test_allocation_scopes_are_those_of_mlir():
    ours = {x.name for x, _ in WRITTEN if MODELS.frees_stack(MODELS.factory.create(x.name))}
    assert ours == {model.name for model, spec in WRITTEN if "allocation-scope" in spec.traits}


def test_nothing_is_safer_than_mlir_says():
    for model, spec in WRITTEN:
        if model.speculatable and not model.name.startswith("spirv.INTEL"):
            assert "speculatable" in spec.traits, model.name
        if model.effects == Effect.NONE and not spec.regions:
            assert not spec.all_effects, model.name


def test_get_property_knows_the_native_properties_of_modelled_ops():
    for model, spec in WRITTEN:
        assert {x for x in spec.properties if is_native(model.name, x)} == spec.native, model.name


@needs_llvm
@needs_corpus
def test_every_op_of_the_corpus_in_our_dialects_has_a_model():
    seen, marker = {}, "\n// -----\n"
    texts = marker.join(path.read_text() for path in (CORPUS / "programs").rglob("*.mlir"))
    for text in mlir_opt(texts, "--split-input-file", "--mlir-print-op-generic").split(marker):
        for op in walk(read_module(text, MODELS.syntax)):
            if dialect_of(op_name(op)) in FULLY_MODELLED.split():
                seen[op_name(op)] = seen.get(op_name(op), True) and MODELS.of(op) is not None
    assert len(seen) > 150
    assert [name for name, is_modelled in seen.items() if not is_modelled] == []


def test_importing_loads_none_of_xdsls_dialects():
    code = "import sys, kildall.plugins.dialects; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = {name for name in done.stdout.split() if name.startswith("xdsl.dialects.")}
    assert loaded <= {"xdsl.dialects.builtin"}
