"""complex and math ops, on operands for which every library gives the same result."""

from ..builder import names
from ..kinds import F32, F64, I32
from .builder import statement

_EXACT_AT = {"exp": 0.0, "log": 1.0, "sin": 0.0, "cos": 0.0, "tanh": 0.0, "exp2": 0.0, "log2": 1.0}


def _small_whole(b, type):
    """Sums and products of a few of these do not round."""
    if b.chance(0.6):
        return b.constant(type, float(b.random.randint(-4, 9)))
    return b.cast("sitofp", b.bounded(I32, -4, 9), type)


@statement("vectors", 3)
def complex_arithmetic(b):
    part = b.choose(F32, F64)
    type = f"complex<{part}>"

    def some():
        if b.chance(0.3):
            parts = names(f"{b.random.randint(-3, 5)}.0 : {part}" for _ in range(2))
            return b.once(type, f"complex.constant [{parts}] : {type}", keep=False)
        return b.once(
            type,
            f"complex.create {_small_whole(b, part)}, {_small_whole(b, part)} : {type}",
            keep=False,
        )

    x = some()
    for _ in range(b.choose(1, 2)):
        op = b.choose("add", "sub", "mul", "neg", "conj")
        operands = [x] if op in ("neg", "conj") else [x, some()]
        x = b.once(type, f"complex.{op} {names(operands)} : {type}", keep=False)
    for op in ("re", "im"):
        b.observe(b.define(part, f"complex.{op} {x} : {type}"))


@statement("vectors", 3)
def float_math(b):
    type = b.choose(F32, F64)
    op = b.choose(
        "absf", "ceil", "floor", "trunc", "round", "roundeven", "sqrt", "copysign", "fma", "exact"
    )
    if op == "exact":
        op = b.choose(*_EXACT_AT)
        operands = [b.constant(type, _EXACT_AT[op])]
    elif op == "fma":
        operands = [_small_whole(b, type) for _ in range(3)]
    else:
        x = b.binary("mulf", _small_whole(b, type), 0.5) if b.chance(0.5) else b.pick(type)
        operands = [x, b.without_nan(b.pick(type))] if op == "copysign" else [x]
    b.observe(b.define(type, f"math.{op} {names(operands)} : {type}"))


@statement("vectors", 2)
def integer_math(b):
    type, op = b.program.integer_types[0], b.choose("ctlz", "cttz", "ctpop", "absi", "ipowi")
    x = b.choose(b.pick, b.constant)(type)
    if op == "absi":
        x = b.binary("ori", x, 1)
    operands = [x, b.below(5, type)] if op == "ipowi" else [x]
    b.observe(b.define(type, f"math.{op} {names(operands)} : {type}"))
