"""On MLIR's own tests of arith's canonicalization, we leave no more ops than it does."""

import re
import subprocess

from kildall.ir import get_property, op_name, walk
from kildall.plugins import optimize, parse, to_text
from kildall.plugins.host.registry import default_registry
from support import CORPUS, MLIR_OPT, needs_corpus, needs_llvm


def run_each(parts, *flags):
    """What mlir-opt prints for each part, by its number, leaving out those that it fails on."""
    command = [MLIR_OPT, "--split-input-file", "--allow-unregistered-dialect", *flags]
    command.append("--mlir-print-op-generic")
    source = "\n// -----\n".join(f"module @m{key} {{\n{part}\n}}" for key, part in parts)
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    if done.returncode < 0:
        # MLIR 22 crashes on a few, and takes the others with it.
        halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
        return run_each(halves[0], *flags) | run_each(halves[1], *flags) if halves[0] else {}
    chunks = [chunk for chunk in done.stdout.split("// -----") if chunk.strip()]
    return {int(re.search(r'sym_name = "m(\d+)"', chunk)[1]): chunk for chunk in chunks}


def is_modelled(module):
    models = default_registry().models
    return all(models.of(op) for op in walk(module))


def size(generic):
    return len(re.findall(r'"\w+\.[\w.]+"\(', generic))


def name_of(module):
    function = next(op for op in walk(module) if op_name(op) == "func.func")
    return get_property(function, "sym_name").data


@needs_llvm
@needs_corpus
def test_we_leave_no_more_ops_on_most_functions():
    text = (CORPUS / "upstream/Dialect/Arith/canonicalize.mlir").read_text()
    parts = list(enumerate(re.findall(r"^func\.func.*?^}", text, re.MULTILINE | re.DOTALL)))
    theirs = run_each(parts, "--canonicalize")
    ours = {key: parse(chunk) for key, chunk in run_each(parts).items() if key in theirs}
    ours = {key: module for key, module in ours.items() if is_modelled(module)}
    behind = []
    for key, module in ours.items():
        optimize(module, "canonicalize")
        if size(to_text(module, generic=True)) > size(theirs[key]):
            behind.append(name_of(module))
    print(f"{len(ours) - len(behind)} of {len(ours)}; more ops are left in: {' '.join(behind)}")
    assert len(ours) > 250
    assert len(behind) <= 0.15 * len(ours)
