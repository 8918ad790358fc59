"""A quick batch of generated programs. `python -m support.generator` runs longer ones."""

import pytest

from kildall.ir.adapter.nodes import op_name, walk
from support import needs_llvm
from support.generator import generate
from support.generator.differential import PASSES, check, interpret, read, shaped_program_of
from support.generator.native import run_natively
from support.generator.reducer import reduce
from support.generator.shaped import KINDS, generate_shaped


def test_a_seed_decides_its_program():
    assert generate(1) == generate(1) != generate(2)
    assert generate_shaped(1) == generate_shaped(1) != generate_shaped(5)


@pytest.mark.parametrize("name", PASSES)
def test_a_pass_keeps_the_output_on_the_interpreter(name):
    # Each pass gets seeds of its own, so that the batch as a whole covers more.
    first = 100 + 3 * PASSES.index(name)
    assert list(check(range(first, first + 3), [name], native=False)) == []


@needs_llvm
def test_the_interpreter_agrees_with_mlir_runner():
    assert list(check(range(12), [], native=True)) == []


@needs_llvm
def test_passes_keep_the_output_under_mlir_runner():
    assert list(check(range(18, 20), PASSES, native=True)) == []


@needs_llvm
def test_passes_keep_the_output_of_views_pointers_tensors_and_vectors():
    seeds = range(len(KINDS))
    assert list(check(seeds, PASSES, native=True, source=shaped_program_of)) == []


@needs_llvm
def test_one_broken_program_does_not_spoil_its_batch():
    def printing(number):
        body = f"%x = arith.constant {number} : i32\nvector.print %x : i32"
        return f"func.func @main() {{\n{body}\nreturn\n}}"

    first, broken, last = run_natively([printing(1), printing("nothing"), printing(3)])
    assert (first, last) == (["1"], ["3"])
    assert "mlir-opt exited" in broken


@pytest.mark.parametrize(
    ("target", "fault"),
    [
        ("kildall.ir.models.table.Models.is_shared", lambda self, type: False),
        ("kildall.ir.models.table.with_strangers", lambda model, names: model),
    ],
)
def test_what_a_pass_assumes_of_the_outside_shows(monkeypatch, target, fault):
    monkeypatch.setattr(target, fault)
    assert next(check(range(1, 200, 2), ["default"], native=False)).passes == "default"


def test_a_miscompile_is_caught_and_reduced():
    def goes_wrong(text):
        expected = interpret(read(text))
        miscompiled = interpret(read(text.replace("arith.extsi", "arith.extui")))
        return not isinstance(expected, str) and miscompiled != expected

    text = next(filter(goes_wrong, sorted((generate(seed, size=2) for seed in range(50)), key=len)))
    names = [op_name(op) for op in walk(read(reduce(text, goes_wrong)))]
    assert "arith.extsi" in names
    assert len(names) < len(list(walk(read(text)))) / 3


@needs_llvm
def test_the_reducer_takes_pointer_code_apart():
    def has_address(text):
        read(text)
        return "llvm.getelementptr" in text

    text = shaped_program_of(KINDS.index("pointers"))
    assert reduce(text, has_address).count("\n") < text.count("\n") / 3
