"""Every scalar op that LLVM can run, at the types worth running it at."""

from itertools import product

from kildall.ir.semantics import INTEGER_PREDICATES

from .ops import FLOATS, Op, sort_of

INTEGERS = ("i1", "i8", "i16", "i32", "i64")
BYTES = INTEGERS[1:]
IEEE = ("f16", "f32", "f64")


def same_type(prefix, names, operands, types, properties="", results="{0}"):
    return [
        Op(f"{prefix}.{name}", ";".join([type] * operands), results.format(type), properties)
        for name in names.split()
        for type in types
    ]


def casts(prefix, names, sources, targets, fits=lambda source, target: True):
    return [
        Op(f"{prefix}.{name}", source, target)
        for name, source, target in product(names.split(), sources, targets)
        if fits(sort_of(source).width, sort_of(target).width)
    ]


def comparisons(name, count, types):
    return [
        Op(name, f"{type};{type}", "i1", f"predicate = {number}")
        for number, type in product(range(count), types)
    ]


def conversions(prefix, widen, narrow, extend, truncate, bitcast, to_float, to_integer, reals):
    integers = BYTES if prefix == "spirv" else INTEGERS
    return [
        *casts(prefix, widen, integers, integers, int.__lt__),
        *casts(prefix, narrow, integers, integers, int.__gt__),
        *casts(prefix, extend, reals, reals, int.__lt__),
        *casts(prefix, truncate, reals, reals, int.__gt__),
        *casts(prefix, bitcast, integers, reals, int.__eq__),
        *casts(prefix, bitcast, reals, integers, int.__eq__),
        *casts(prefix, to_float, integers, reals),
        *casts(prefix, to_integer, reals, integers),
    ]


def arith_ops():
    binary = (
        "addi subi muli divui divsi remui remsi ceildivui ceildivsi floordivsi andi ori xori "
        "shli shrui shrsi minsi maxsi minui maxui"
    )
    real = "addf subf mulf divf remf minimumf maximumf minnumf maxnumf"
    names = ("extui extsi", "trunci", "extf", "truncf", "bitcast", "uitofp sitofp", "fptoui fptosi")
    return [
        *same_type("arith", binary, 2, (*INTEGERS, "i13", "index")),
        *same_type("arith", "addui_extended", 2, INTEGERS, results="{0};i1"),
        *same_type("arith", "mulsi_extended mului_extended", 2, INTEGERS, results="{0};{0}"),
        *same_type("arith", real, 2, FLOATS),
        *same_type("arith", "negf", 1, FLOATS),
        *comparisons("arith.cmpi", 10, INTEGERS),
        *comparisons("arith.cmpf", 16, FLOATS),
        *(Op("arith.select", f"i1;{type};{type}", type) for type in ("i1", "i32", "f32")),
        *conversions("arith", *names, FLOATS),
        *casts("arith", "index_cast index_castui", INTEGERS, ["index"]),
        *casts("arith", "index_cast index_castui", ["index"], INTEGERS),
    ]


def index_ops():
    binary = (
        "add sub mul divs divu rems remu ceildivs ceildivu floordivs maxs maxu mins minu "
        "shl shrs shru and or xor"
    )
    return [
        *same_type("index", binary, 2, ["index"]),
        *(
            Op("index.cmp", "index;index", "i1", f"pred = #index<cmp_predicate {predicate}>")
            for predicate in INTEGER_PREDICATES
        ),
        *casts("index", "casts castu", INTEGERS, ["index"]),
        *casts("index", "casts castu", ["index"], INTEGERS),
        Op("index.sizeof", "", "index"),
    ]


def math_ops():
    return [
        *same_type("math", "absi ctpop ctlz cttz", 1, INTEGERS),
        *same_type("math", "absf sqrt ceil floor trunc round roundeven", 1, FLOATS),
        *same_type("math", "isnan isfinite", 1, FLOATS, results="i1"),
        *same_type("math", "copysign", 2, FLOATS),
        *same_type("math", "fma", 3, FLOATS),
    ]


def llvm_ops():
    binary = "add sub mul udiv sdiv urem srem and or xor shl lshr ashr"
    clamping = "smax smin umax umin sadd.sat ssub.sat uadd.sat usub.sat"
    names = ("zext sext", "trunc", "fpext", "fptrunc", "bitcast", "uitofp sitofp", "fptoui fptosi")
    return [
        *same_type("llvm", binary, 2, INTEGERS),
        *same_type("llvm", "fadd fsub fmul fdiv frem", 2, FLOATS),
        *same_type("llvm", "fneg", 1, FLOATS),
        *comparisons("llvm.icmp", 10, ("i1", "i8", "i64")),
        *comparisons("llvm.fcmp", 16, ("f16", "f64")),
        *(Op("llvm.select", f"i1;{type};{type}", type) for type in ("i8", "f64")),
        *conversions("llvm", *names, FLOATS),
        *same_type("llvm.intr", clamping, 2, INTEGERS),
        *same_type("llvm.intr", "scmp ucmp", 2, BYTES, results="i8"),
        *same_type("llvm.intr", "abs", 1, INTEGERS, "is_int_min_poison = false"),
        *same_type("llvm.intr", "ctlz cttz", 1, INTEGERS, "is_zero_poison = false"),
        *same_type("llvm.intr", "ctpop bitreverse", 1, INTEGERS),
        *same_type("llvm.intr", "bswap", 1, BYTES[1:]),
        *same_type("llvm.intr", "fshl fshr", 3, (*INTEGERS, "i13")),
        *same_type("llvm.intr", "fabs sqrt ceil floor trunc round roundeven", 1, FLOATS),
        *same_type("llvm.intr", "minimum maximum minnum maxnum copysign", 2, FLOATS),
        *same_type("llvm.intr", "rint nearbyint", 1, FLOATS),
        *same_type("llvm.intr", "fma", 3, FLOATS),
        *casts("llvm.intr", "lrint llrint lround llround", ("f32", "f64"), ["i64"]),
        *(
            Op("llvm.intr.is.fpclass", type, "i1", f"bit = {mask} : i32")
            for type in ("f32", "f64")
            for mask in (*(1 << bit for bit in range(10)), 3, 264, 504)
        ),
    ]


def spirv_ops():
    binary = "IAdd ISub IMul UDiv UMod SDiv SRem BitwiseAnd BitwiseOr BitwiseXor GL.SMax GL.SMin"
    shifts = "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic"
    orders = ("LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual")
    integer_tests = " ".join(map("".join, product("SU", orders))) + " IEqual INotEqual"
    relations = product(("FOrd", "FUnord"), (*orders, "Equal", "NotEqual"))
    names = ("SConvert UConvert",) * 2 + ("FConvert",) * 2
    names += ("Bitcast", "ConvertSToF ConvertUToF", "ConvertFToS ConvertFToU")
    return [
        *same_type("spirv", f"{binary} {shifts}", 2, BYTES),
        *(Op(f"spirv.{name}", "i32;i8", "i32") for name in shifts.split()),
        *same_type("spirv", "Not BitCount BitReverse", 1, BYTES),
        *same_type("spirv", "BitFieldSExtract BitFieldUExtract", 3, BYTES),
        *same_type("spirv", "BitFieldInsert", 4, BYTES),
        *same_type("spirv", "LogicalAnd LogicalOr LogicalEqual LogicalNotEqual", 2, ["i1"]),
        Op("spirv.LogicalNot", "i1", "i1"),
        *same_type("spirv", integer_tests, 2, ("i8", "i64"), results="i1"),
        *same_type("spirv", " ".join(map("".join, relations)), 2, ("f16", "f64"), results="i1"),
        *same_type("spirv", "FAdd FSub FMul FDiv FRem", 2, IEEE),
        *same_type("spirv", "FNegate GL.FAbs GL.Ceil GL.Floor", 1, IEEE),
        *(Op("spirv.Select", f"i1;{type};{type}", type) for type in ("i8", "f32")),
        *conversions("spirv", *names, IEEE),
    ]


def tosa_ops():
    integers, reals = ("i8", "i16", "i32"), ("f16", "bf16", "f32")
    bits = "bitwise_and bitwise_or bitwise_xor logical_left_shift logical_right_shift"
    ignore = "nan_mode = #tosa.nan_mode<IGNORE>"
    scalar = [
        *same_type("tosa", "logical_and logical_or logical_xor", 2, ["i1"]),
        *same_type("tosa", "logical_not", 1, ["i1"]),
        *same_type("tosa", bits, 2, integers),
        *same_type("tosa", "arithmetic_right_shift", 2, integers, "round = false"),
        *same_type("tosa", "arithmetic_right_shift", 2, integers, "round = true"),
        *same_type("tosa", "intdiv", 2, ["i32"]),
        *same_type("tosa", "add sub maximum minimum", 2, ("i32", *reals)),
        *same_type("tosa", "maximum minimum", 2, reals, ignore),
        *same_type("tosa", "equal greater greater_equal", 2, ("i32", "f32"), results="i1"),
        *same_type("tosa", "bitwise_not clz abs identity", 1, ["i32"]),
        *same_type("tosa", "abs floor ceil", 1, reals),
        *same_type("tosa", "negate", 3, (*integers, "f32")),
        *(Op("tosa.mul", f"{type};{type};i8", "i32") for type in integers),
        Op("tosa.mul", "f32;f32;i8", "f32"),
        Op("tosa.select", "i1;i8;i8", "i8"),
        Op("tosa.clamp", "i8", "i8", "min_val = -7 : i8, max_val = 15 : i8"),
        Op("tosa.clamp", "f32", "f32", "min_val = 0.0 : f32, max_val = 2.5 : f32"),
        Op("tosa.clamp", "f32", "f32", f"min_val = -1.0 : f32, max_val = 2.5 : f32, {ignore}"),
        *casts("tosa", "cast", INTEGERS[:4], (*INTEGERS[:4], *reals)),
        *casts("tosa", "cast", reals, (*INTEGERS[:4], "f32")),
        *casts("tosa", "cast", ["f32"], reals),
    ]
    return [
        op._replace(
            operands=";".join(f"tensor<1x{type}>" for type in op.operand_types),
            results=f"tensor<1x{op.results}>",
        )
        for op in scalar
    ]


def affine_ops():
    def op(name, results):
        map = f"map = affine_map<(d0)[s0] -> ({results})>"
        return Op(f"affine.{name}", "index;index", "index", map)

    def digits(name, operands, results, basis, more=""):
        basis = basis.replace("?", str(-(1 << 63)))
        types = (";".join(["index"] * count) for count in (operands, results))
        return Op(f"affine.{name}_index", *types, f"static_basis = array<i64: {basis}>{more}")

    sizes = ", operandSegmentSizes = array<i32: {}, {}>".format
    divisions = product(("mod", "floordiv", "ceildiv"), ("s0", "7", "1"))
    return [
        *(op("apply", f"d0 {word} {divisor}") for word, divisor in divisions),
        op("apply", "d0 * 3 - s0 + 5"),
        op("apply", "(d0 * s0) mod 5"),
        op("min", "d0, s0, 9"),
        op("max", "d0, s0 floordiv 2, -9"),
        digits("delinearize", 1, 3, "4, 5, 6"),
        digits("delinearize", 1, 1, "4"),
        digits("delinearize", 3, 4, "?, 3, ?"),
        digits("delinearize", 3, 2, "?, ?"),
        digits("linearize", 3, 1, "2, 3, 5", sizes(3, 0)),
        digits("linearize", 4, 1, "7, ?", sizes(3, 1)),
        digits("linearize", 3, 1, "9, ?", sizes(2, 1) + ", disjoint"),
    ]


CATALOGUE = {
    "affine": affine_ops(),
    "arith": arith_ops(),
    "index": index_ops(),
    "llvm": llvm_ops(),
    "math": math_ops(),
    "spirv": spirv_ops(),
    "tosa": tosa_ops(),
}


_IN_LLVM = "acos asin atan cos cosh exp exp2 log log10 log2 sin sinh tan tanh"
_WIDE = ("f32", "f64")
HOSTED = {
    "llvm": [
        *same_type("llvm.intr", f"{_IN_LLVM} exp10", 1, IEEE),
        *same_type("llvm.intr", "atan2 pow", 2, IEEE),
        *same_type("llvm.intr", "fmuladd", 3, FLOATS),
        *(Op(f"llvm.intr.{x}", f"{y};i32", y) for x, y in product(("powi", "ldexp"), IEEE)),
    ],
    "math": [
        *same_type("math", f"{_IN_LLVM} expm1 log1p rsqrt", 1, FLOATS),
        *same_type("math", "acosh asinh atanh cbrt erf erfc", 1, _WIDE),
        *same_type("math", "atan2 powf", 2, FLOATS),
        *same_type("math", "sincos", 1, _WIDE, results="{0};{0}"),
        *same_type("math", "clampf", 3, _WIDE),
        *same_type("math", "ipowi", 2, BYTES),
        *(Op("math.fpowi", f"{type};i32", type) for type in FLOATS),
    ],
}
"""Ops that proofs take for unknown functions."""

_Z = ("complex<f32>", "complex<f64>")
COMPLEX = [
    *same_type("complex", "neg conj sign exp expm1 log log1p sin cos tan tanh sqrt rsqrt", 1, _Z),
    *same_type("complex", "add sub mul div pow", 2, _Z),
    *same_type("complex", "eq neq", 2, _Z, results="i1"),
    *(Op(f"complex.{x}", f"complex<{y}>", y) for x in ("re", "im", "abs", "angle") for y in _WIDE),
    *(Op("complex.create", f"{type};{type}", f"complex<{type}>") for type in _WIDE),
    *(Op("complex.powi", f"{type};i8", type) for type in _Z),
]
