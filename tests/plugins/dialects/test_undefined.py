"""Poison and undefined behaviour, against the specifications restated on unbounded integers.

Integer ops are checked on every operand at small widths, poison included. Every op in the
catalogue that has no oracle here must be total.
"""

import math
from fractions import Fraction
from functools import partial
from itertools import combinations, product
from operator import add, mul, sub

import pytest

from kildall.ir.algebra import FALSE, TRUE, any_of, constant, floats
from kildall.ir.models import Models
from kildall.ir.semantics import Lane, Lanes
from kildall.plugins.dialects import DIALECTS
from support.op_catalogue import CATALOGUE
from support.ops import FLOATS, MODELS, POISON, UB, Op, boundary_values, ops_named, outcome, sort_of
from support.transforms import transformed

WIDTHS = (1, 2, 4)
ANY = "some value"


def signed(bits, width):
    return bits - (bits >> width - 1 << width)


def fits(number, width, is_signed):
    return -(2 ** (width - 1)) <= number < 2 ** (width - 1) if is_signed else 0 <= number < 2**width


def strict(oracle):
    """A poison operand gives poison."""
    return lambda width, flags, *xs: POISON if POISON in xs else oracle(width, flags, *xs)


def wrapping(function):
    @strict
    def oracle(width, flags, x, y):
        if "nsw" in flags and not fits(function(signed(x, width), signed(y, width)), width, True):
            return POISON
        return (
            POISON if "nuw" in flags and not fits(function(x, y), width, False) else function(x, y)
        )

    return oracle


def dividing(rounding, is_signed, *, remainder=False):
    def oracle(width, flags, x, y):
        if y in (0, POISON):
            return UB
        if x is POISON:
            return UB if is_signed and signed(y, width) == -1 else POISON
        if is_signed:
            x, y = signed(x, width), signed(y, width)
        quotient = rounding(Fraction(x, y))
        if not fits(quotient, width, is_signed):
            return UB
        if "exact" in flags and quotient * y != x:
            return POISON
        return x - quotient * y if remainder else quotient

    return oracle


@strict
def shift_left(width, flags, x, amount):
    if amount >= width or ("nuw" in flags and not fits(x * 2**amount, width, False)):
        return POISON
    overflows = not fits(signed(x, width) * 2**amount, width, True)
    return POISON if "nsw" in flags and overflows else x * 2**amount


def shift_right(is_signed):
    @strict
    def oracle(width, flags, x, amount):
        if amount >= width or ("exact" in flags and x % 2**amount):
            return POISON
        exact = Fraction(signed(x, width) if is_signed else x, 2**amount)
        return math.floor(exact + Fraction(1, 2) if "round" in flags else exact)

    return oracle


@strict
def bitwise_or(width, flags, x, y):
    return POISON if "disjoint" in flags and x & y else x | y


@strict
def absolute(width, flags, x):
    magnitude = abs(signed(x, width))
    return POISON if "nsw" in flags and not fits(magnitude, width, True) else magnitude


def zeros(strip):
    @strict
    def oracle(width, flags, x):
        return POISON if "zero" in flags and x == 0 else width - len(strip(f"{x:0{width}b}", "0"))

    return oracle


def field(is_signed):
    @strict
    def oracle(width, flags, base, offset, count):
        if offset + count > width:
            return ANY
        bits = base // 2**offset % 2**count
        return signed(bits, count) if is_signed and count else bits

    return oracle


@strict
def insert_field(width, flags, base, bits, offset, count):
    if offset + count > width:
        return ANY
    return base + (bits % 2**count - base // 2**offset % 2**count) * 2**offset


def clamp(is_signed):
    @strict
    def oracle(width, flags, *operands):
        x, low, high = (signed(each, width) if is_signed else each for each in operands)
        return ANY if low > high else sorted((low, x, high))[1]

    return oracle


def affine_division(rounding, *, remainder=False):
    def oracle(width, flags, x, y):
        if y is POISON or signed(y, width) <= 0:
            return UB
        if x is POISON:
            return POISON
        quotient = rounding(Fraction(signed(x, width), y))
        return x - quotient * y if remainder else quotient

    return oracle


def always(flag, oracle):
    return lambda width, flags, *operands: oracle(width, {flag}, *operands)


def in_spirv(oracle):
    """A decoration that is broken is UB, and so is one that a poison operand may break."""

    def decorated(width, flags, *operands):
        result = oracle(width, flags, *operands)
        return UB if flags and result is POISON else result

    return decorated


def spirv_shift(oracle):
    def shift(width, flags, x, amount):
        is_too_far = POISON not in (x, amount) and amount >= width
        return ANY if is_too_far else oracle(width, flags, x, amount)

    return in_spirv(shift)


def subsets(*flags):
    return [set(each) for size in range(len(flags) + 1) for each in combinations(flags, size)]


def arith_overflow(flags):
    return f"overflowFlags = #arith.overflow<{', '.join(sorted(flags)) or 'none'}>"


def llvm_overflow(flags):
    return f"overflowFlags = {('nsw' in flags) + 2 * ('nuw' in flags)} : i32"


def spirv_overflow(flags):
    return ", ".join({"nsw": "no_signed_wrap", "nuw": "no_unsigned_wrap"}[flag] for flag in flags)


def boolean(key, flag):
    return [(set(), f"{key} = false"), ({flag}, f"{key} = true")]


def affine_map(word):
    return [(set(), f"map = affine_map<(d0)[s0] -> (d0 {word} s0)>")]


PLAIN = [(set(), "")]
EXACT = [*PLAIN, ({"exact"}, "isExact")]
ARITH, LLVM, SPIRV = (
    [(flags, spell(flags)) for flags in subsets("nsw", "nuw")]
    for spell in (arith_overflow, llvm_overflow, spirv_overflow)
)
truncating = partial(dividing, math.trunc)

# The oracle, its number of operands, and the ops that it describes with the flags of each.
ORACLES = [
    (wrapping(add), 2, {"arith.addi": ARITH, "llvm.add": LLVM}),
    (in_spirv(wrapping(add)), 2, {"spirv.IAdd": SPIRV}),
    (wrapping(sub), 2, {"arith.subi": ARITH, "llvm.sub": LLVM}),
    (in_spirv(wrapping(sub)), 2, {"spirv.ISub": SPIRV}),
    (wrapping(mul), 2, {"arith.muli": ARITH, "llvm.mul": LLVM}),
    (in_spirv(wrapping(mul)), 2, {"spirv.IMul": SPIRV}),
    (always("nsw", wrapping(add)), 2, {"tosa.add": PLAIN}),
    (always("nsw", wrapping(sub)), 2, {"tosa.sub": PLAIN}),
    (
        in_spirv(lambda width, flags, x: wrapping(sub)(width, flags, 0, x)),
        1,
        {"spirv.SNegate": SPIRV},
    ),
    (
        truncating(False),
        2,
        {"arith.divui": EXACT, "llvm.udiv": EXACT, "index.divu spirv.UDiv": PLAIN},
    ),
    (
        truncating(True),
        2,
        {"arith.divsi llvm.sdiv": EXACT, "index.divs spirv.SDiv tosa.intdiv": PLAIN},
    ),
    (truncating(False, remainder=True), 2, {"arith.remui llvm.urem index.remu spirv.UMod": PLAIN}),
    (truncating(True, remainder=True), 2, {"arith.remsi llvm.srem index.rems spirv.SRem": PLAIN}),
    (dividing(math.floor, True, remainder=True), 2, {"spirv.SMod": PLAIN}),
    (dividing(math.ceil, False), 2, {"arith.ceildivui index.ceildivu": PLAIN}),
    (dividing(math.ceil, True), 2, {"arith.ceildivsi index.ceildivs": PLAIN}),
    (dividing(math.floor, True), 2, {"arith.floordivsi index.floordivs": PLAIN}),
    (shift_left, 2, {"arith.shli": ARITH, "llvm.shl": LLVM}),
    (spirv_shift(shift_left), 2, {"spirv.ShiftLeftLogical": SPIRV}),
    (spirv_shift(shift_right(False)), 2, {"spirv.ShiftRightLogical": PLAIN}),
    (spirv_shift(shift_right(True)), 2, {"spirv.ShiftRightArithmetic": PLAIN}),
    (shift_left, 2, {"index.shl tosa.logical_left_shift": PLAIN}),
    (shift_right(False), 2, {"arith.shrui llvm.lshr": EXACT, "index.shru": PLAIN}),
    (shift_right(False), 2, {"tosa.logical_right_shift": PLAIN}),
    (shift_right(True), 2, {"arith.shrsi llvm.ashr": EXACT}),
    (shift_right(True), 2, {"index.shrs": PLAIN}),
    (shift_right(True), 2, {"tosa.arithmetic_right_shift": boolean("round", "round")}),
    (bitwise_or, 2, {"llvm.or": [*PLAIN, ({"disjoint"}, "isDisjoint")]}),
    (absolute, 1, {"llvm.intr.abs": boolean("is_int_min_poison", "nsw")}),
    (absolute, 1, {"math.absi": PLAIN}),
    (in_spirv(absolute), 1, {"spirv.GL.SAbs spirv.CL.s_abs": SPIRV[:2]}),
    (always("nsw", absolute), 1, {"tosa.abs": PLAIN}),
    (zeros(str.lstrip), 1, {"llvm.intr.ctlz": boolean("is_zero_poison", "zero")}),
    (zeros(str.rstrip), 1, {"llvm.intr.cttz": boolean("is_zero_poison", "zero")}),
    (field(True), 3, {"spirv.BitFieldSExtract": PLAIN}),
    (field(False), 3, {"spirv.BitFieldUExtract": PLAIN}),
    (insert_field, 4, {"spirv.BitFieldInsert": PLAIN}),
    (clamp(True), 3, {"spirv.GL.SClamp": PLAIN}),
    (clamp(False), 3, {"spirv.GL.UClamp": PLAIN}),
    (affine_division(math.floor), 2, {"affine.apply": affine_map("floordiv")}),
    (affine_division(math.ceil), 2, {"affine.apply": affine_map("ceildiv")}),
    (affine_division(math.floor, remainder=True), 2, {"affine.apply": affine_map("mod")}),
]
CASES = [
    pytest.param(name, oracle, count, variants, id=name)
    for oracle, count, ops in ORACLES
    for names, variants in ops.items()
    for name in names.split()
]
AT_WIDTH = {width: Models(DIALECTS, index_width=width) for width in (*WIDTHS, 3)}


def every_value(width):
    return [*range(2**width), POISON]


def check(op, columns, oracle, models=MODELS):
    """The op gives what `oracle` does, and is a hazard wherever that is undefined."""
    semantics = op.semantics(models)
    mask = semantics.signature.results[0].sort.mask
    is_lenient = op.name.startswith("tosa")
    for operands in product(*columns):
        expected = oracle(*operands)
        if POISON not in operands:
            is_arbitrary = semantics.formula.assume(*operands).arbitrary is TRUE
            assert is_arbitrary == (expected is ANY), (op, operands)
        if expected is ANY:
            assert semantics.fold(operands) is None
            assert semantics.formula.assume(*operands).hazard is FALSE
            assert outcome(semantics, operands) not in (POISON, UB)
            continue
        if POISON not in operands and (expected == UB or expected is POISON):
            is_hazard = expected == UB or is_lenient
            hazard = semantics.formula.assume(*operands).hazard
            assert hazard is (TRUE if is_hazard else FALSE), (op, operands)
        if expected == UB:
            assert is_lenient or semantics.fold(operands) is None
            expected = POISON if is_lenient else UB
        elif expected is not POISON:
            expected &= mask
        assert outcome(semantics, operands) == expected, (op, operands)


@pytest.mark.parametrize(("name", "oracle", "count", "variants"), CASES)
def test_integer_op(name, oracle, count, variants):
    for width, (flags, properties) in product(WIDTHS if count < 3 else (1, 2, 3), variants):
        if width == 1 and name.startswith("spirv"):
            continue
        type = "index" if name.startswith(("index", "affine")) else f"i{width}"
        op = Op(name, ";".join([type] * count), type, properties)
        check(op, [every_value(width)] * count, partial(oracle, width, flags), AT_WIDTH[width])


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("ShiftLeftLogical", shift_left),
        ("ShiftRightLogical", shift_right(False)),
        ("ShiftRightArithmetic", shift_right(True)),
    ],
)
@pytest.mark.parametrize("amount", [1, 6])
def test_shift_by_another_width(name, oracle, amount):
    columns = [every_value(3), every_value(amount)]
    check(Op(f"spirv.{name}", f"i3;i{amount}", "i3"), columns, partial(spirv_shift(oracle), 3, ()))


@pytest.mark.parametrize(("name", "variants"), [("arith.trunci", ARITH), ("llvm.trunc", LLVM)])
def test_truncation(name, variants):
    @strict
    def oracle(width, flags, x):
        loses = {"nsw": not fits(signed(x, 5), width, True), "nuw": not fits(x, width, False)}
        return POISON if any(loses[flag] for flag in flags) else x

    for width, (flags, properties) in product(WIDTHS, variants):
        check(
            Op(name, "i5", f"i{width}", properties), [every_value(5)], partial(oracle, width, flags)
        )


def test_extension_that_claims_no_sign():
    def oracle(convert):
        return lambda x: POISON if x is POISON or x >= 4 else convert(x)

    check(Op("llvm.zext", "i3", "i8", "nonNeg"), [every_value(3)], oracle(int))
    as_float = partial(floats.encode, sort=sort_of("f32"))
    check(Op("llvm.uitofp", "i3", "f32", "nonNeg"), [every_value(3)], oracle(as_float))


@pytest.mark.parametrize("name", ["divui", "divsi", "remui", "remsi", "ceildivui", "floordivsi"])
def test_a_poison_divisor_is_ub_whatever_its_bits(name):
    one = constant(1, sort_of("i8"))
    formula = Op(f"arith.{name}", "i8;i8", "i8").semantics().formula
    assert formula.apply([Lane(one), Lane(one, TRUE)]).ub is TRUE


@pytest.mark.parametrize("is_signed", [True, False])
def test_counted_loop(is_signed):
    text = f"""func.func @f(%lower: i3, %upper: i3, %step: i3) {{
      scf.for {"" if is_signed else "unsigned"} %i = %lower to %upper step %step : i3 {{}}
      return
    }}"""
    ((loop, model),) = ops_named(text, "scf.for")
    first = MODELS.formula(model.control(loop).choice)
    following = MODELS.formula(model.resume(loop, loop.regions[0].block.last_op).choice)
    for operands in product(range(8), repeat=3):
        counter, upper, step = (signed(x, 3) if is_signed else x for x in operands)
        expected = (counter < upper, counter >= upper) if step > 0 else None
        assert first.fold(*operands) == expected
        if step > 0:
            counter += step
            expected = (counter < upper, counter >= upper, counter % 8)
            assert following.fold(*operands) == (expected if fits(counter, 3, is_signed) else None)


@pytest.mark.parametrize("name", ["llvm.unreachable", "spirv.Unreachable", "ub.unreachable"])
def test_unreachable_is_ub(name):
    op = Op(name, "", "").build()
    assert MODELS.formula(MODELS.of(op).control(op).choice).outcome.ub is TRUE


SELECTS = ("arith.select", "llvm.select", "spirv.Select", "tosa.select")


@pytest.mark.parametrize("name", SELECTS)
def test_select_ignores_the_other_arm(name):
    semantics = Op(name, "i1;i2;i2", "i2").semantics()
    for condition, x, y in product(every_value(1), every_value(2), every_value(2)):
        expected = {1: x, 0: y, POISON: POISON}[condition]
        assert outcome(semantics, (condition, x, y)) == expected


def near_limits(sort, width):
    """Boundary values, and the floats on both sides of each limit of an integer type."""
    limits = (
        2.0**width,
        2.0 ** (width - 1),
        -(2.0 ** (width - 1)),
        -(2.0 ** (width - 1)) - 1,
        -1.0,
    )
    near = (floats.encode(limit, sort) + step for limit in limits for step in (-1, 0, 1))
    return [*boundary_values(sort), *near]


TO_INTEGER = {
    **dict.fromkeys(("arith.fptosi", "llvm.fptosi", "spirv.ConvertFToS"), True),
    **dict.fromkeys(("arith.fptoui", "llvm.fptoui", "spirv.ConvertFToU"), False),
}


@pytest.mark.parametrize(("name", "is_signed"), TO_INTEGER.items())
def test_float_to_integer(name, is_signed):
    def oracle(sort, width, bits):
        number = floats.decode(bits, sort)
        is_in_range = math.isfinite(number) and fits(math.trunc(number), width, is_signed)
        return math.trunc(number) if is_in_range else UB if "spirv" in name else POISON

    for type, width in product(FLOATS, (1, 8, 16, 32, 64)):
        sort = sort_of(type)
        check(Op(name, type, f"i{width}"), [near_limits(sort, width)], partial(oracle, sort, width))


def test_tosa_cast_rounds_and_saturates():
    def oracle(sort, width, bits):
        number, limit = floats.decode(bits, sort), 2 ** (width - 1)
        return POISON if math.isnan(number) else round(sorted((-limit, number, limit - 1))[1])

    for type, width in product(FLOATS, (8, 16, 32, 64)):
        sort = sort_of(type)
        op = Op("tosa.cast", type, f"i{width}")
        check(op, [near_limits(sort, width)], partial(oracle, sort, width))


@pytest.mark.parametrize("width", [8, 16, 32])
def test_tosa_mul(width):
    def oracle(x, y, shift):
        exact = signed(x, width) * signed(y, width)
        if shift == 0:
            return exact
        if width != 32 or shift > 63:
            return POISON
        rounded = math.floor(Fraction(exact, 2**shift) + Fraction(1, 2))
        return rounded if fits(rounded, 32, True) else POISON

    values = boundary_values(sort_of(f"i{width}"))
    op = Op("tosa.mul", f"i{width};i{width};i8", "i32")
    check(op, [values, values[::2], (0, 1, 31, 32, 63, 64, 255)], oracle)


@pytest.mark.parametrize("width", [8, 16, 32])
def test_tosa_negate(width):
    def oracle(*operands):
        x, input_zero, output_zero = (signed(each, width) for each in operands)
        negated, limit = input_zero - x + output_zero, 2 ** (width - 1)
        if (width != 8 and (input_zero or output_zero)) or not fits(negated, 32, True):
            return POISON
        return sorted((-limit, negated, limit - 1))[1]

    type = f"i{width}"
    zeros = (0, 1, 127, 128)
    op = Op("tosa.negate", ";".join([type] * 3), type)
    check(op, [boundary_values(sort_of(type)), zeros, zeros], oracle)


def test_tosa_floats_need_no_shift_and_no_zero_point():
    one = floats.encode(1.0, sort_of("f32"))
    assert Op("tosa.mul", "f32;f32;i8", "f32").run(one, one, 1) is POISON
    assert Op("tosa.negate", "f32;f32;f32", "f32").run(one, one, 0) is POISON
    assert Op("tosa.negate", "f32;f32;f32", "f32").run(one, 0, one) is POISON


def test_tosa_does_not_fold_what_its_lowering_wraps():
    assert Op("tosa.add", "i32;i32", "i32").semantics().fold((2**31 - 1, 1)) is None


@pytest.mark.parametrize(("name", "step"), [("add", 1), ("sub", -1)])
def test_no_pass_assumes_that_tosa_does_not_overflow(name, step):
    text = f"""func.func @f(%x: T) -> tensor<1xi1> {{
      %zero = arith.constant dense<0> : T
      %step = arith.constant dense<{step}> : T
      %natural = tosa.maximum %x, %zero : (T, T) -> T
      %next = tosa.{name} %natural, %step : (T, T) -> T
      %is_positive = tosa.greater %next, %zero : (T, T) -> tensor<1xi1>
      return %is_positive : tensor<1xi1>
    }}"""
    assert "tosa.greater" in transformed(text.replace("T", "tensor<1xi32>"), "default")


FLOAT_DIVISIONS = {"FDiv": lambda x, y: x / y, "FRem": math.fmod, "FMod": lambda x, y: x % y}


@pytest.mark.parametrize("name", FLOAT_DIVISIONS)
def test_spirv_float_division(name):
    sort = sort_of("f64")

    def oracle(*operands):
        x, y = (floats.decode(bits, sort) for bits in operands)
        return floats.encode(FLOAT_DIVISIONS[name](x, y), sort) if y else ANY

    values = [x for x in boundary_values(sort) if math.isfinite(floats.decode(x, sort))]
    op = Op(f"spirv.{name}", "f64;f64", "f64")
    check(op, [values, values], oracle)


def test_only_the_undefined_lanes_of_a_spirv_vector_are_arbitrary():
    pair = "vector<2xi8>"
    shuffle = Op("spirv.VectorShuffle", f"{pair};{pair}", pair, "components = [3 : i32, -1 : i32]")
    shift = Op("spirv.ShiftLeftLogical", f"{pair};{pair}", pair)
    for op in (shuffle, shift):
        semantics, data = op.semantics(), [(3, 4), (1, 8)]
        operands = list(map(Lanes.of, data, semantics.signature.operands))
        assert semantics.arbitrary_lanes(operands) == [FALSE, TRUE]
        assert POISON not in op.run(*data)
        assert semantics.fold(data) is None


def on_small_indices(op, oracle):
    """Checks every operand at an index of 4 bits. The oracle reads them as signed."""
    semantics = op.semantics(MODELS.at_width(4))
    for operands in product(range(-8, 8), repeat=len(op.operand_types)):
        bits, expected = [x % 16 for x in operands], oracle(*operands)
        assert outcome(semantics, bits) == expected, operands
        assert (semantics.fold(bits) is None) == (expected in (UB, POISON)), operands


def test_delinearize_index():
    def oracle(x, b, c):
        if min(b, c) <= 0 or b * c > 7:
            return UB
        return x // (b * c) % 16, x // c % b, x % c

    basis = f"static_basis = array<i64: 2, {-(2**63)}, {-(2**63)}>"
    on_small_indices(Op("affine.delinearize_index", *["index;" * 3] * 2, basis), oracle)


@pytest.mark.parametrize("promise", ["", ", disjoint"])
def test_linearize_index(promise):
    def oracle(x, y, b):
        is_broken = promise and not (x < 3 and 0 <= y < b)
        overflows = not (fits(x * b, 4, True) and fits(x * b + y, 4, True))
        return POISON if is_broken or overflows else (x * b + y) % 16

    basis = f"static_basis = array<i64: 3, {-(2**63)}>, operandSegmentSizes = array<i32: 2, 1>"
    on_small_indices(Op("affine.linearize_index", "index;" * 3, "index", basis + promise), oracle)


def test_ranges_bound_digits_but_trust_no_promise():
    text = """func.func @f(%x: index, %n: index) -> (i1, i1, i1, i1) {
      %six = arith.constant 6 : index
      %s:3 = affine.delinearize_index %x into (6, 5, 6) : index, index, index
      %d:2 = affine.delinearize_index %x into (%n) : index, index
      %l = affine.linearize_index disjoint [%x, %n] by (1, 6) : index
      %a = arith.cmpi ult, %s#1, %six : index
      %b = arith.cmpi slt, %s#0, %six : index
      %c = arith.cmpi slt, %l, %six : index
      %e = arith.cmpi sge, %d#1, %six : index
      return %a, %b, %c, %e : i1, i1, i1, i1
    }"""
    assert transformed(text, "default").count("arith.cmpi") == 3


PARTIAL = {
    "affine.delinearize_index",
    "affine.linearize_index",
    *(case.values[0] for case in CASES),
    *TO_INTEGER,
    *SELECTS,
    *(f"spirv.{name}" for name in FLOAT_DIVISIONS),
    *("tosa.cast", "tosa.mul", "tosa.negate"),
}


@pytest.mark.parametrize("dialect", CATALOGUE)
def test_every_other_op_is_total_and_passes_on_poison(dialect):
    for op in {op.name: op for op in CATALOGUE[dialect] if op.name not in PARTIAL}.values():
        formula = op.semantics().formula
        assert formula.outcome.hazard is formula.outcome.ub is FALSE, op
        for count in range(len(formula.inputs) + 1):
            for poisoned in combinations(range(len(formula.inputs)), count):
                operands = [POISON if i in poisoned else 1 for i in range(len(formula.inputs))]
                assert {x is POISON for x in formula.run(*operands)} == {count > 0}, op
        if dialect != "affine":
            inherited = any_of(lane.poison for lane in formula.inputs)
            assert all(lane.poison is inherited for lane in formula.outcome.results), op
