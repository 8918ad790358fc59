"""Statements in the llvm, index and spirv dialects, mixed in with arith's values."""

from .builder import INTEGER_PREDICATES, statement
from .integers import safe_divisor, sized_type
from .kinds import F32, F64, I1, I32, INDEX, MACHINE_INTEGERS, some_literal


def _mixes(b):
    return b.program.mixing > 0


def _binary(b, dialect, type, total, shifts, divisions):
    """The text of an op, up to its type, with a right operand that is safe for it."""
    op = b.random.choice(total + shifts + divisions)
    x = b.pick(type)
    if op in total:
        y = b.choose(b.pick(type), b.pick(type), x, b.constant(type, b.choose(0, 1, -1)))
    else:
        y = b.bounded(type, 0, type.width - 1) if op in shifts else safe_divisor(b, type)
    return f"{dialect}.{op} {x}, {y}", op in shifts


@statement(5, _mixes)
def llvm_op(b):
    type = sized_type(b, 3)
    type = type if type.width <= 64 else I32
    total = ("add", "sub", "mul", "and", "or", "xor")
    text, _ = _binary(
        b, "llvm", type, total, ("shl", "lshr", "ashr"), ("udiv", "sdiv", "urem", "srem")
    )
    x = b.define(type, f"{text} : {type}")
    if b.chance(0.4):
        y, predicate = b.pick(type), b.random.choice(INTEGER_PREDICATES)
        holds = b.define(I1, f'llvm.icmp "{predicate}" {x}, {y} : {type}')
        b.define(type, f"llvm.select {holds}, {x}, {y} : i1, {type}")
    elif (other := sized_type(b)) != type:
        op = "trunc" if other.width < type.width else b.choose("zext", "sext")
        b.define(other, f"llvm.{op} {x} : {type} to {other}")


@statement(1, _mixes)
def llvm_float(b):
    type, op = b.choose(F32, F64), b.choose("fadd", "fsub", "fmul", "fdiv")
    b.define(type, f"llvm.{op} {b.pick(type)}, {b.pick(type)} : {type}")


@statement(4, _mixes)
def index_op(b):
    total = ("add", "sub", "mul", "and", "or", "xor", "mins", "minu", "maxs", "maxu")
    divisions = ("divs", "divu", "rems", "remu", "ceildivu")
    x = b.define(INDEX, _binary(b, "index", INDEX, total, ("shl", "shrs", "shru"), divisions)[0])
    if b.chance(0.5):
        y = b.choose(b.pick(INDEX), b.constant(INDEX, 0))
        b.define(I1, f"index.cmp {b.random.choice(INTEGER_PREDICATES)}({x}, {y})")
    else:
        type = sized_type(b)
        b.define(type, f"index.{b.choose('casts', 'castu')} {x} : index to {type}")


@statement(6, lambda b: b.program.has_spirv)
def spirv_op(b):
    type = b.random.choice(MACHINE_INTEGERS)
    b.define(type, f"spirv.Constant {some_literal(b.random, type)} : {type}")
    total = ("IAdd", "ISub", "IMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor")
    shifts = ("ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic")
    text, is_shift = _binary(b, "spirv", type, total, shifts, ("UDiv", "SDiv", "UMod", "SRem"))
    x = b.define(type, f"{text} : {type}" + (f", {type}" if is_shift else ""))
    if b.chance(0.5):
        test = b.choose("IEqual", "INotEqual", "SLessThan", "UGreaterThan", "ULessThanEqual")
        y = b.pick(type)
        holds = b.define(I1, f"spirv.{test} {x}, {y} : {type}")
        if b.chance(0.4):
            holds = b.define(I1, f"spirv.LogicalNot {holds} : i1")
        b.define(type, f"spirv.Select {holds}, {x}, {y} : i1, {type}")
