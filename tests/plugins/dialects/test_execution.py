"""Folding against real execution: every op with a scalar meaning, on boundary values.

Rows that we do not fold to a value are left out here, unless TOSA's lowering gives them one;
test_undefined.py checks which rows those are.
"""

import math
import random

import pytest

from kildall.ir.algebra import compile_terms
from support import needs_llvm
from support.op_catalogue import CATALOGUE
from support.op_tables import differences
from support.ops import boundary_values, sort_of

MAX_ROWS = 400
LOWERINGS = {
    "math": "--convert-math-to-llvm",
    "spirv": "--convert-spirv-to-llvm",
    "tosa": "--pass-pipeline=builtin.module("
    "func.func(tosa-to-linalg,tosa-to-arith{include-apply-rescale}),"
    "one-shot-bufferize,convert-linalg-to-loops,func.func(promote-buffers-to-stack))",
}


def is_lowered_wrongly(op, operands):
    """Where LLVM 22 departs from the specification, which test_undefined.py holds us to."""
    if op.name in ("index.ceildivs", "index.floordivs") or "ceildiv" in op.properties:
        return operands[0] in (2**63 - 1, 2**63, 2**63 + 1)  # An intermediate value overflows.
    if op.name == "spirv.BitFieldSExtract":
        return operands[2] == 0  # It shifts by the width.
    if op.name == "spirv.BitFieldInsert":
        width = sort_of(op.results).width
        return operands[1] >> operands[3] or width in operands[2:]  # It does not mask the field.
    return False


def evaluator_of(op, formula):
    """Folding; or, for overflow in TOSA, the value under the poison, which analyses describe."""
    if op.name not in ("tosa.add", "tosa.sub", "tosa.abs", "tosa.negate", "tosa.mul"):
        return formula.fold
    if sort_of(op.results).is_float:
        return formula.fold
    value = compile_terms([lane.value for lane in formula.inputs], formula.outputs)
    # A shift past 63 is poison in the lowering too.
    return lambda *xs: None if op.name == "tosa.mul" and xs[2] > 63 else value(*xs)


def rows_of(op):
    """Operands, each with the results that we fold them to."""
    semantics = op.semantics()
    columns = [boundary_values(layout.sort) for layout in semantics.signature.operands]
    order = random.Random(0).sample(range(count := math.prod(map(len, columns))), count)
    evaluate, rows = evaluator_of(op, semantics.formula), []
    for number in order:
        operands = []
        for column in columns:
            number, position = divmod(number, len(column))
            operands.append(column[position])
        results = evaluate(*operands)
        if results is not None and None not in results and not is_lowered_wrongly(op, operands):
            rows.append((operands, results))
        if len(rows) == MAX_ROWS:
            break
    assert rows, op
    return rows


@needs_llvm
@pytest.mark.parametrize("dialect", CATALOGUE)
def test_folding_agrees_with_execution(dialect):
    ops, lowerings = CATALOGUE[dialect], filter(None, [LOWERINGS.get(dialect)])
    assert differences(ops, list(map(rows_of, ops)), *lowerings) == {}
