"""Float statements, which keep clear of what IEEE 754 leaves open: a NaN's bits, a zero's sign."""

from .builder import statement
from .kinds import BF16, F32, I8, I16, I32, I64

_ARITHMETIC = ("addf", "subf", "mulf", "divf", "remf")
_PREDICATES = ("oeq", "ogt", "oge", "olt", "ole", "one", "ord", "false")
_PREDICATES += ("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true")


@statement(4)
def float_arithmetic(b):
    x = b.pick(b.program.float_type())
    y = b.choose(x, b.pick(x.type), b.pick(x.type), b.constant(x.type, b.choose(0.0, -0.0, 1.0)))
    result = b.binary(b.random.choice(_ARITHMETIC), *b.random.sample((x, y), 2))
    if b.chance(0.3):
        result = b.define(x.type, f"arith.negf {result} : {x.type}")
    if b.chance(0.5):
        b.bits_of(result)


@statement(2)
def float_extremum(b):
    type = b.program.float_type()
    op = b.choose("minnumf", "maxnumf", "minimumf", "maximumf")
    # Either zero may come out, under --arith-expand from all four. Adding +0.0 hides which.
    either = b.binary(op, b.pick(type), b.pick(type), keep=False)
    b.binary("addf", either, 0.0)


@statement(1)
def signed_zeros(b):
    type = b.program.float_type()
    zero = b.select(b.condition(), b.constant(type, 0.0), b.constant(type, -0.0))
    b.compare("ogt", b.binary("divf", b.constant(type, 1.0), zero), 0.0)


@statement(2)
def float_comparison(b):
    x = b.pick(b.program.float_type())
    y = b.choose(x, b.pick(x.type), b.pick(x.type))
    holds = b.compare(b.random.choice(_PREDICATES), x, y)
    if b.chance(0.4):
        b.select(holds, x, y)


@statement(3)
def to_float(b):
    type = b.program.float_type()
    # LLVM reaches the 16-bit formats through f32, which rounds a wide source twice.
    source = b.choose(I8, I16) if type.width == 16 else b.choose(I8, I32, I64)
    x = b.cast(b.choose("sitofp", "uitofp"), b.pick(source), type)
    other = b.program.float_type() if type == F32 else F32
    if other != type and b.chance(0.5):
        narrows = other.width < type.width
        x = b.cast("truncf" if narrows else "extf", b.choose(x, b.pick(type)), other)
        if b.chance(0.5):
            b.cast("extf" if narrows else "truncf", x, type)


@statement(2)
def from_float(b):
    x, type = b.pick(b.program.float_type()), b.choose(I8, I16, I32, I64)
    op, limit = b.choose("fptosi", "fptoui"), float(min(1 << type.width - 1, 1 << 15))
    if x.type == BF16:
        x = b.cast("extf", x, F32)
    above = b.compare("ogt", x, -limit if op == "fptosi" else -1.0)
    fits = b.binary("andi", above, b.compare("olt", x, limit))
    b.select(fits, b.cast(op, x, type, keep=False), b.pick(type))
