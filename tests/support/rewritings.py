"""Files of small programs, each with the ops that a pass is to leave of it."""

import re
import subprocess

from kildall.ir import op_name, walk
from kildall.plugins import parse
from kildall.plugins.host.registry import default_registry

from .llvm import MLIR_OPT


def rewritings(path):
    """Each part of the file, by the name in its `// CASE:` line."""
    parts = path.read_text().split("// -----\n")
    return {re.search(r"// CASE: (.*)", part)[1]: part for part in parts}


def outline(text):
    """The names of the ops but for constants and modules, each with its counts if they are not 0:
    `scf.for:4>1` has four operands and one result, and a function counts those of its type."""
    models, words = default_registry().models, []
    for op in walk(parse(text)):
        model = models.of(op)
        if model and (model.constant or model.symbol_table):
            continue
        word = op_name(op)
        if model and model.function:
            word += ":{}>{}".format(*map(len, model.function(op)[:2]))
        elif model and not model.meaning and (op.operands or op.results) and not model.action:
            word += f":{len(op.operands)}" + f">{len(op.results)}" * bool(op.results)
        words.append(word)
    return words


def expected_outline(text):
    lines = re.findall(r"// LEAVES: (.*)", text)
    return outline(text) if lines == ["all"] else " ".join(lines).split()


def readable_parts(text):
    """The generic form of each part of an upstream test that MLIR accepts; some are too new."""
    flags = ("--allow-unregistered-dialect", "--split-input-file", "--mlir-print-op-generic")
    done = subprocess.run([MLIR_OPT, *flags], input=text, capture_output=True, text=True)
    return [part for part in done.stdout.split("// -----") if part.strip()]
