"""The models against what MLIR generates from its .td specifications, and against real programs."""

import re
import subprocess
import sys
from functools import cache

import pytest

from kildall.ir.adapter.nodes import dialect_of, op_name, walk
from kildall.ir.models import Effect
from kildall.ir.text import read_module
from support import CORPUS, LLVM, mlir_opt, needs_corpus, needs_llvm
from support.ops import MODELS

HEADERS = LLVM / "include" / "mlir"
FOLDERS = "Affine Arith ControlFlow Func Index Linalg Math MemRef SCF SPIRV Tensor Tosa UB Vector"
DECORATIONS = {
    *("no_signed_wrap", "no_unsigned_wrap", "relaxed_precision", "saturated_conversion"),
    *("fp_fast_math_mode", "fp_rounding_mode"),
}
DISCARDABLE = {"func.func": "llvm.linkage", "spirv.func": "sym_visibility"}
needs_headers = pytest.mark.skipif(not HEADERS.is_dir(), reason="needs libmlir-22-dev")


@cache
def specifications():
    """For each op, its traits and the names of its properties."""
    paths = [HEADERS / "IR" / "BuiltinOps.h.inc", *HEADERS.glob("Dialect/LLVMIR/LLVM*Ops.h.inc")]
    paths += [p for name in FOLDERS.split() for p in HEADERS.glob(f"Dialect/{name}/IR/*Ops.h.inc")]
    found = {}
    for path in paths:
        text = path.read_text()
        adaptors = dict(
            re.findall(r"^class (\w+)GenericAdaptorBase \{(.*?)^\};", text, re.M | re.S)
        )
        for match in re.finditer(
            r"^class (\w+) : public ::mlir::Op<(.*?)\n(.*?)^\};", text, re.M | re.S
        ):
            name = re.search(r'StringLiteral\("([^"]+)"\)', match[3])[1]
            found[name] = match[2], set(re.findall(r"using (\w+)Ty = ", adaptors[match[1]]))
    return found


def counts_of(traits, noun):
    """The least and the greatest number of operands, results, regions or successors."""
    match = re.search(rf"OpTrait::(Zero|One|N|AtLeastN|Variadic){noun}s?(?:<(\d+)>)?(?!\w)", traits)
    least = {"Zero": 0, "One": 1, "Variadic": 0}.get(match[1], int(match[2] or 0))
    return least, least if match[1] in ("Zero", "One", "N") else None


@needs_headers
def test_property_lists_are_exact():
    listed = {
        name: set(model.properties) - DECORATIONS - {DISCARDABLE.get(name)}
        for name, model in MODELS.ops.items()
    }
    assert {
        n: x ^ specifications()[n][1] for n, x in listed.items() if x != specifications()[n][1]
    } == {}


@needs_headers
def test_fixed_counts_are_the_same():
    for name, model in MODELS.ops.items():
        for noun in ("Operand", "Result", "Region", "Successor"):
            least, greatest = counts_of(specifications()[name][0], noun)
            allowed = getattr(model, f"{noun.lower()}s")
            if greatest is not None:
                assert least in ([allowed] if isinstance(allowed, int) else allowed), (name, noun)


@needs_headers
def test_allocation_scopes_are_those_of_mlir():
    ours = {name for name in MODELS.ops if MODELS.frees_stack(MODELS.factory.create(name))}
    assert ours == {x for x in MODELS.ops if "AutomaticAllocationScope" in specifications()[x][0]}


@needs_headers
def test_nothing_is_safer_than_mlir_says():
    for name, model in MODELS.ops.items():
        traits = specifications()[name][0]
        if model.speculatable and not name.startswith("spirv.INTEL"):
            assert "AlwaysSpeculatable" in traits, name
        elif model.effects == Effect.NONE and not name.startswith("spirv.INTEL"):
            assert "MemoryEffect" in traits, name


@needs_llvm
@needs_corpus
def test_every_op_of_the_corpus_in_our_dialects_has_a_model():
    seen, marker = {}, "\n// -----\n"
    texts = marker.join(path.read_text() for path in (CORPUS / "programs").rglob("*.mlir"))
    for text in mlir_opt(texts, "--split-input-file", "--mlir-print-op-generic").split(marker):
        for op in walk(read_module(text, MODELS.syntax)):
            if dialect_of(op_name(op)) in MODELS.dialects:
                seen[op_name(op)] = seen.get(op_name(op), True) and MODELS.of(op) is not None
    assert len(seen) > 150
    assert [name for name, is_modelled in seen.items() if not is_modelled] == []


def test_importing_loads_none_of_xdsls_dialects():
    code = "import sys, kildall.plugins.dialects; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = {name for name in done.stdout.split() if name.startswith("xdsl.dialects.")}
    assert loaded <= {"xdsl.dialects.builtin"}
