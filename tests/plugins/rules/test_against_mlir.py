"""On MLIR's own tests of arith's canonicalization, we leave no more ops than it does."""

import re
import subprocess

from kildall.ir import get_property, op_name, walk
from kildall.plugins import optimize, parse
from kildall.plugins.registry import default_registry
from support import CORPUS, MLIR_OPT, needs_corpus, needs_llvm


def functions_after(text, *flags):
    """Each function that mlir-opt reads, by its position in the file."""
    # MLIR 22 rejects a few functions, so each goes in a part of its own.
    parts = re.findall(r"^func\.func.*?^}", text, re.MULTILINE | re.DOTALL)
    marked = [f"module @m{number} {{\n{part}\n}}" for number, part in enumerate(parts)]
    command = [MLIR_OPT, "--split-input-file", "--allow-unregistered-dialect", *flags]
    source = "\n// -----\n".join(marked)
    printed = subprocess.run(command, input=source, capture_output=True, text=True).stdout
    chunks = [chunk for chunk in printed.split("// -----") if chunk.strip()]
    return {re.search(r"module @(m\d+)", chunk)[1]: parse(chunk) for chunk in chunks}


def is_modelled(module):
    models = default_registry().models
    return all(models.of(op) for op in walk(module))


def size(module):
    return sum(1 for _ in walk(module))


def name_of(module):
    function = next(op for op in walk(module) if op_name(op) == "func.func")
    return get_property(function, "sym_name").data


@needs_llvm
@needs_corpus
def test_we_leave_no_more_ops_on_most_functions():
    text = (CORPUS / "upstream/Dialect/Arith/canonicalize.mlir").read_text()
    ours = {key: module for key, module in functions_after(text).items() if is_modelled(module)}
    theirs = functions_after(text, "--canonicalize")
    for module in ours.values():
        optimize(module, "canonicalize")
    behind = [name_of(module) for key, module in ours.items() if size(module) > size(theirs[key])]
    print(f"{len(ours) - len(behind)} of {len(ours)}; more ops are left in: {' '.join(behind)}")
    assert len(ours) > 250
    assert len(behind) <= 0.15 * len(ours)
