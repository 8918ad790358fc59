"""The ops that the host computes, and those on complex numbers, against real execution.

A fold must give the very bits of every lowering. A run must give those of the usual lowering,
unless that uses another formula, and then come close.
"""

import math
import random
from fractions import Fraction

import pytest

from kildall.ir.algebra import BF16, F16, F32, F64, constant, floats
from kildall.ir.semantics import UndefinedBehaviour
from support import mlir_opt, needs_llvm
from support.op_catalogue import COMPLEX, HOSTED
from support.op_tables import agree, differences
from support.ops import boundary_values
from support.transforms import returned, transformed

ROWS = 40
TO_LIBM = ("--convert-math-to-llvm", "--convert-math-to-libm")
LOWERINGS = {
    "llvm": (),
    "math": (
        "--math-expand-ops=ops=clampf",
        "--convert-math-to-funcs=min-width-of-fpowi-exponent=64",
        *TO_LIBM,
    ),
}
TO_LLVM = ("abs", "add", "sub", "mul", "div", "create", "re", "im")
BY_OTHER_FORMULAS = ("expm1", "log1p", "exp10", "fmuladd", "complex.tan", "complex.tanh")


def sample(sort, generator, *, is_tame):
    if not sort.is_float:
        is_small = is_tame or generator.random() < 0.7
        pool = range(-4, 7) if is_small else boundary_values(sort)
        return generator.choice(pool) & sort.mask
    kind = 0 if is_tame else generator.randrange(4)
    if kind == 3:
        return generator.choice(boundary_values(sort))
    special = (0.0, 0.0, -0.0, 1.0, -1.0, math.inf, -math.inf, math.nan)
    pool = special if kind == 1 else (0.0, 0.5, 1.0, 2.0, -2.0, 3.0, 4.0, -4.0)
    number = generator.choice(pool) if kind else generator.uniform(0.3, 2.5)
    return floats.encode(number if kind else number * generator.choice((1, -1)), sort)


def rows_of(op, method, *, is_tame=False):
    """Seeded operands for which `method` of the op's semantics gives results."""
    semantics, generator, rows = op.semantics(), random.Random(str(op)), []
    operands, results = semantics.signature.operands, semantics.signature.results
    for _ in range(ROWS * (3 if method == "fold" else 1)):
        lanes = [
            [sample(x.sort, generator, is_tame=is_tame) for _ in range(x.size)] for x in operands
        ]
        try:
            given = getattr(semantics, method)(
                [x.normalize(y) for x, y in zip(operands, lanes, strict=True)]
            )
        except UndefinedBehaviour:
            continue
        if given is not None:
            spread = (
                [data] if layout.is_scalar else data * (layout.size // len(data))
                for data, layout in zip(given, results, strict=True)
            )
            rows.append(([x for each in lanes for x in each], [x for each in spread for x in each]))
    return rows


def is_close(ours, theirs, sort):
    x, y = floats.decode(ours, sort), floats.decode(theirs, sort)
    error = 2.0 ** (5 - sort.precision)
    return agree(ours, theirs, sort) or math.isclose(x, y, rel_tol=error, abs_tol=error)


def check_runs(ops, *lowerings):
    rough = [op for op in ops if op.name.endswith(BY_OTHER_FORMULAS)]
    same = [op for op in ops if op not in rough]
    assert differences(same, [rows_of(op, "run") for op in same], *lowerings) == {}
    tables = [rows_of(op, "run", is_tame=True) for op in rough]
    assert differences(rough, tables, *lowerings, agree=is_close) == {}


@needs_llvm
@pytest.mark.parametrize("dialect", HOSTED)
def test_folds_and_runs_agree_with_execution(dialect):
    ops = HOSTED[dialect]
    tables = [rows_of(op, "fold") for op in ops]
    assert all(tables)
    lowerings = LOWERINGS[dialect]
    assert differences(ops, tables, *lowerings) == {}
    check_runs(ops, *lowerings)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("math.exp 0.0", "1.0"),
        ("math.exp 1.0", "?"),
        ("math.exp 0.0 fastmath<fast>", "1.0"),
        ("math.log 1.0", "0.0"),
        ("math.sin -0.0", "-0.0"),
        ("math.expm1 -0.0", "?"),
        ("math.powf 7.5, 0.0", "1.0"),
        ("math.powf 0x7FA00000, 0.0", "?"),
        ("math.powf -1.5, 3.0", "-3.375"),
        ("math.powf 3.0, -1.0", "?"),
        ("math.powf 3.0, 17.0", "?"),
        ("math.exp2 -3.0", "0.125"),
        ("math.exp2 -140.0", "?"),
        ("math.log2 0.125", "-3.0"),
        ("math.log2 6.0", "?"),
        ("math.rsqrt 16.0", "0.25"),
        ("math.rsqrt 8.0", "?"),
        ("math.fma 0.1, 10.0, -1.0", "1.4901161e-08"),
        ("math.fpowi 1.5, 5", "7.59375"),
        ("math.fpowi 2.0, -3", "0.125"),
        ("math.fpowi 1.1, 2", "1.21"),
        ("math.fpowi 1.1, 4", "?"),
        ("math.fpowi 2.0, -149", "?"),
        ("llvm.intr.fmuladd 1.5, 2.0, 1.0", "4.0"),
        ("llvm.intr.fmuladd 0.1, 10.0, -1.0", "?"),
        ("math.clampf 9.0, 1.0, 5.0", "5.0"),
        ("math.clampf 3.0, 1.0, 5.0", "?"),
        ("spirv.CL.exp 0.0", "1.0"),
        ("spirv.GL.Exp 0.0", "?"),
    ],
)
def test_only_exact_cases_fold(line, expected):
    name, _, rest = line.partition(" ")
    numbers, is_fast, _ = rest.partition(" fastmath")
    types = {
        f"%{i}": (x, "f32" if "." in x or "x" in x else "i32")
        for i, x in enumerate(numbers.split(", "))
    }
    constants = "\n".join(
        f"{name} = arith.constant {x} : {type}" for name, (x, type) in types.items()
    )
    flags = "<{fastmath = #arith.fastmath<fast>}>" if is_fast else ""
    signature = ", ".join(type for _, type in types.values())
    text = f"""func.func @f() -> f32 {{ {constants}
      %r = "{name}"({", ".join(types)}) {flags} : ({signature}) -> f32
      return %r : f32
    }}"""
    assert returned(transformed(text, "default")) == expected


@needs_llvm
def test_complex_constants_are_read_and_written():
    text = """func.func @f(%x: f32, %c: i1) -> (Z, Z, f32, i1, Z, f32) {
      %z = complex.constant [3.0 : f32, 4.0 : f32] : Z
      %w = complex.constant [0.5 : f32, 0.5 : f32] : Z
      %product = complex.mul %z, %w : Z
      %twice = complex.add %w, %w : Z
      %size = complex.abs %z : Z
      %same = complex.eq %z, %w : Z
      %either = arith.select %c, %z, %z : Z
      %conjugate = complex.conj %either : Z
      %pair = complex.create %x, %size : Z
      %real = complex.re %pair : Z
      return %product, %twice, %size, %same, %conjugate, %real : Z, Z, f32, i1, Z, f32
    }"""
    result = mlir_opt(transformed(text.replace("Z", "complex<f32>"), "default"))
    parts = "dense<[-0.5, 3.5]>; dense<1.0>; 5.0; false; dense<[3.0, -4.0]>; ?"
    assert returned(result) == parts
    assert result.count("complex.constant") == 3


@needs_llvm
def test_complex_runs_agree_with_execution():
    check_runs(COMPLEX, "--convert-complex-to-standard")


@needs_llvm
def test_complex_folds_agree_with_every_lowering():
    tables = {op: rows for op in COMPLEX if (rows := rows_of(op, "fold"))}
    assert {"complex.div", "complex.abs", "complex.exp"} <= {op.name for op in tables}
    for lowering in ("standard", "standard=complex-range=basic", "llvm", "libm"):
        # MLIR passes a complex<f32> to the library otherwise than C expects it.
        ops = [op for op in tables if lowering != "libm" or "f64" in op.operands]
        ops = [op for op in ops if lowering != "llvm" or op.name.endswith(TO_LLVM)]
        flags = (f"--convert-complex-to-{lowering}", "--convert-complex-to-standard")
        assert differences(ops, [tables[op] for op in ops], *flags) == {}, lowering


@pytest.mark.parametrize("sort", [F16, BF16, F32, F64], ids=str)
def test_fma_rounds_once(sort):
    generator = random.Random(0)
    for _ in range(300):
        x, y = (constant(sample(sort, generator, is_tame=True), sort) for _ in "xy")
        z = generator.choice([-(x * y), x.like(2.0**-24), x.like(-0.75)])
        a, b, c = (Fraction(floats.decode(each.bits, sort)) for each in (x, y, z))
        bits = x.fma(y, z).bits
        near = [
            each
            for each in (bits - 1, bits, bits + 1)
            if 0 <= each & ~sort.sign_bit < floats.infinity(sort)
        ]
        errors = {each: abs(Fraction(floats.decode(each, sort)) - a * b - c) for each in near}
        assert min(near, key=lambda each: (errors[each], each & 1)) == bits
