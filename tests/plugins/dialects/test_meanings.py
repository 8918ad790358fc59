"""Meanings that LLVM cannot run for us: composites, aliases of other ops, and refusals."""

import math
from itertools import product

import pytest

from kildall.ir.algebra import FALSE, TRUE
from kildall.ir.semantics import Aggregate, Elementwise, Lane, Lanes, Unknown
from support.op_catalogue import CATALOGUE, COMPLEX, HOSTED
from support.ops import MODELS, POISON, UB, Op, boundary_values, float_of, outcome

PAIR = "!spirv.struct<(i8, i8)>"
GRID = "!spirv.array<2 x !spirv.array<3 x i8, stride=1>>"
RECORD = "!spirv.struct<(i8 [0], vector<2xi16> [4, NonWritable], !spirv.array<2 x i32> [8]), Block>"
LLVM_RECORD = "!llvm.struct<(i8, array<2 x struct<(i16, i32)>>)>"
V2, V3 = "vector<2xi8>", "vector<3xi8>"
T = "tensor<2x3xi8>"
HUGE = "tensor<9999999999x9999999999xi8>"
SIX = (1, 2, 3, 4, 5, 6)


def reals(*numbers):
    return tuple(map(float_of, numbers))


Z = "complex<f32>"
EXAMPLES = [
    (Op("spirv.CL.mix", "f32;f32;f32", "f32"), reals(1, 5, 0.25), float_of(2)),
    (Op("spirv.GL.FMix", "f32;f32;f32", "f32"), reals(1, 5, 0.25), float_of(2)),
    (Op("spirv.GL.FClamp", "f32;f32;f32", "f32"), reals(7, 1, 5), float_of(5)),
    (Op("spirv.GL.FSign", "f32", "f32"), reals(-7), float_of(-1)),
    (Op("spirv.GL.Fract", "f32", "f32"), reals(-1.25), float_of(0.75)),
    (Op("spirv.GL.SSign", V3, V3), ((0, 9, 200),), (0, 1, 255)),
    (Op("spirv.GL.FindILsb", V3, V3), ((0, 12, 128),), (255, 2, 7)),
    (Op("spirv.GL.FindUMsb", V3, V3), ((0, 12, 255),), (255, 3, 7)),
    (Op("spirv.GL.FindSMsb", V3, V3), ((255, 12, 250),), (255, 3, 2)),
    (Op("spirv.INTEL.ConvertFToBF16", "f32", "i16"), (0x3F818000,), 0x3F82),
    (Op("spirv.INTEL.ConvertBF16ToF", "i16", "f32"), (0xC020,), float_of(-2.5)),
    (Op("llvm.intr.expect", "i8;i8", "i8"), (3, POISON), 3),
    (Op("llvm.intr.expect.with.probability", "i8;i8", "i8", "prob = 0.5"), (3, 4), 3),
    (Op("llvm.intr.sincos", "f32", "!llvm.struct<(f32, f32)>"), reals(0), reals(0, 1)),
    (
        Op("math.isnormal", "vector<4xf16>", "vector<4xi1>"),
        ((0, 0x3FF, 0x8400, 0x7C00),),
        (0, 0, 1, 0),
    ),
    (Op("math.ipowi", "i8;i8", "i8"), (0, 255), UB),
    (Op("complex.bitcast", Z, "i64"), (reals(1, -2),), 0xC0000000_3F800000),
    (Op("complex.bitcast", "i64", Z), (0xC0000000_3F800000,), reals(1, -2)),
    (Op("complex.add", f"{Z};{Z}", Z), ((float_of(1), POISON), reals(2)), (float_of(3), POISON)),
    (Op("spirv.IAddCarry", "i8;i8", PAIR), (200, 100), (44, 1)),
    (Op("spirv.IAddCarry", "i8;i8", PAIR), (200, POISON), POISON),
    (Op("spirv.ISubBorrow", "i8;i8", PAIR), (1, 2), (255, 1)),
    (Op("spirv.ISubBorrow", "i8;i8", PAIR), (3, 1), (2, 0)),
    (Op("spirv.SMulExtended", "i8;i8", PAIR), (254, 100), (56, 255)),
    (Op("spirv.UMulExtended", "i8;i8", PAIR), (254, 100), (56, 99)),
    (
        Op("spirv.IAddCarry", f"{V2};{V2}", f"!spirv.struct<({V2}, {V2})>"),
        ((255, 5), (3,)),
        (2, 8, 1, 0),
    ),
    (Op("spirv.Bitcast", V2, "i16"), ((0x34, 0x12),), 0x1234),
    (Op("spirv.Bitcast", "i16", V2), (0x1234,), (0x34, 0x12)),
    (Op("spirv.Bitcast", "vector<2xi16>", "f32"), ((0, 0x3F80),), float_of(1)),
    (Op("spirv.Bitcast", "vector<4xi8>", "vector<2xi16>"), ((1, 0, POISON, 2),), (1, POISON)),
    (Op("spirv.Select", f"i1;{V2};{V2}", V2), (0, (1, 2), (3, 4)), (3, 4)),
    (Op("spirv.Select", f"vector<2xi1>;{V2};{V2}", V2), ((1, 0), (1, 2), (3, 4)), (1, 4)),
    (
        Op("spirv.VectorTimesScalar", "vector<2xf32>;f32", "vector<2xf32>"),
        (reals(1, -2), float_of(1.5)),
        reals(1.5, -3),
    ),
    (
        Op("spirv.Dot", "vector<2xf32>;vector<2xf32>", "f32"),
        (reals(1, 2), reals(3, 4)),
        float_of(11),
    ),
    (Op("spirv.CompositeConstruct", f"{V2};i8", V3), ((7,), 9), (7, 7, 9)),
    (Op("spirv.CompositeExtract", GRID, "i8", "indices = [1 : i32, 2 : i32]"), (SIX,), 6),
    (Op("spirv.CompositeExtract", RECORD, "vector<2xi16>", "indices = [1]"), (SIX[:5],), (2, 3)),
    (Op("spirv.CompositeExtract", RECORD, "i32", "indices = [2, 1]"), ((9,),), 9),
    (
        Op("spirv.CompositeInsert", f"i8;{GRID}", GRID, "indices = [1, 0]"),
        (9, POISON),
        (POISON, POISON, POISON, 9, POISON, POISON),
    ),
    (
        Op("spirv.VectorShuffle", f"{V2};{V2}", V3, "components = [3 : i32, 2 : i32, 0 : i32]"),
        ((1, 2), (3, 4)),
        (4, 3, 1),
    ),
    (Op("spirv.VectorExtractDynamic", f"{V3};i8", "i8"), ((4, 5, 6), 2), 6),
    (Op("spirv.VectorExtractDynamic", f"{V3};i8", "i8"), ((4, 5, 6), 3), UB),
    (Op("spirv.VectorExtractDynamic", f"{V3};i8", "i8"), ((4, 5, 6), POISON), UB),
    (Op("spirv.VectorInsertDynamic", f"{V3};i8;i8", V3), ((4,), 9, 1), (4, 9, 4)),
    (Op("spirv.VectorInsertDynamic", f"{V3};i8;i8", V3), ((4,), 9, 255), UB),
    (Op("spirv.IsInf", "f32", "i1"), reals(-math.inf), 1),
    (Op("math.isinf", "f32", "i1"), reals(math.nan), 0),
    (Op("llvm.extractvalue", LLVM_RECORD, "i32", "position = array<i64: 1, 1, 1>"), (SIX[:5],), 5),
    (
        Op("llvm.insertvalue", f"{LLVM_RECORD};i16", LLVM_RECORD, "position = array<i64: 1, 1, 0>"),
        (SIX[:5], 9),
        (1, 2, 3, 9, 5),
    ),
    (Op("llvm.extractelement", f"{V2};i1", "i8"), ((4, 5), 1), 5),
    (Op("llvm.extractelement", f"{V2};i32", "i8"), ((4, 5), 2), POISON),
    (Op("llvm.insertelement", f"{V2};i8;i32", V2), (POISON, 7, 0), (7, POISON)),
    (Op("llvm.insertelement", f"{V2};i8;i32", V2), ((4, 5), 7, 2), POISON),
    (
        Op("llvm.shufflevector", f"{V2};{V2}", V3, "mask = array<i32: 2, 0, -1>"),
        ((1, 2), (3, 4)),
        (3, 1, POISON),
    ),
    (Op("llvm.udiv", f"{V2};{V2}", V2), ((8,), (2, 0)), UB),
    (Op("tensor.extract", f"{T};index;index", "i8"), (SIX, 1, 1), 5),
    (Op("tensor.extract", f"{T};index;index", "i8"), (SIX, 0, 3), UB),
    (Op("tensor.extract", f"{T};index;index", "i8"), (SIX, 1, 2**64 - 1), UB),
    (Op("tensor.extract", f"{T};index;index", "i8"), ((7,), POISON, 0), UB),
    (Op("tensor.extract", "tensor<i8>", "i8"), ((7,),), 7),
    (Op("tensor.extract", "tensor<0xi8>;index", "i8"), ((), 0), UB),
    (Op("tensor.insert", f"i8;{T};index;index", T), (9, SIX, 1, 0), (1, 2, 3, 9, 5, 6)),
    (Op("tensor.insert", f"i8;{T};index;index", T), (9, SIX, 2, 0), UB),
    (Op("tensor.splat", "i8", "tensor<100000x100000xi8>"), (7,), (7,)),
    (Op("tensor.from_elements", "i8;i8", "tensor<2xi8>"), (7, 8), (7, 8)),
    (Op("vector.from_elements", "i8;i8", V2), (7, 8), (7, 8)),
    (Op("vector.broadcast", "i8", V3), (7,), (7,)),
    (Op("vector.shape_cast", "vector<2x3xi8>", "vector<6xi8>"), (SIX,), SIX),
    (
        Op("vector.extract", "vector<2x3xi8>", V3, "static_position = array<i64: 1>"),
        (SIX,),
        SIX[3:],
    ),
    (Op("vector.insert", f"i8;{V2}", V2, "static_position = array<i64: 1>"), (9, (1,)), (1, 9)),
    (
        Op("tosa.add", "tensor<2x1xi32>;tensor<1x3xi32>", "tensor<2x3xi32>"),
        ((0, 3), (1, 2, 3)),
        SIX,
    ),
    (Op("affine.apply", "index;index", "index", "map = affine_map<(a, b) -> (a)>"), (4, POISON), 4),
]


@pytest.mark.parametrize(
    ("op", "operands", "expected"), EXAMPLES, ids=[x[0].name for x in EXAMPLES]
)
def test_example(op, operands, expected):
    assert op.run(*operands) == expected


# Each of these means what an op that is checked against execution does.
SYNONYMS = {
    "math.absf": "spirv.CL.fabs",
    "math.floor": "spirv.CL.floor",
    "math.ceil": "spirv.CL.ceil",
    "math.round": "spirv.CL.round spirv.GL.Round",
    "math.roundeven": "spirv.CL.rint spirv.GL.RoundEven",
    "math.isnan": "spirv.IsNan",
    "math.isfinite": "spirv.IsFinite",
    "arith.maxnumf": "spirv.CL.fmax spirv.GL.FMax",
    "arith.minnumf": "spirv.CL.fmin spirv.GL.FMin",
    "arith.maxsi": "spirv.CL.s_max",
    "arith.minsi": "spirv.CL.s_min",
    "arith.maxui": "spirv.CL.u_max spirv.GL.UMax",
    "arith.minui": "spirv.CL.u_min spirv.GL.UMin",
}
BY_NAME = {op.name: op for ops in CATALOGUE.values() for op in ops if "index" not in op.operands}


def assert_same(op, other):
    first, second = op.semantics(), other.semantics()
    for operands in product(*(boundary_values(x.sort) for x in first.signature.operands)):
        assert outcome(first, operands) == outcome(second, operands), (other, operands)


@pytest.mark.parametrize("name", SYNONYMS)
def test_synonym(name):
    for synonym in SYNONYMS[name].split():
        assert_same(BY_NAME[name], BY_NAME[name]._replace(name=synonym))


_OPENCL = "acos acosh asin asinh atan atan2 atanh cos cosh erf exp fma log pow rsqrt sin sinh sqrt"
_GLSL = "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Exp Exp2 Fma Log Log2 Pow Sin Sinh Sqrt"
KIN = {
    **{f"spirv.CL.{name}": name for name in f"{_OPENCL} tan tanh".split()},
    **{f"spirv.GL.{name}": name.lower() for name in f"{_GLSL} Tan Tanh".split()},
    "spirv.GL.InverseSqrt": "rsqrt",
}


def test_spirv_functions_run_as_those_of_math():
    for name, function in KIN.items():
        count = {"atan2": 2, "pow": 2, "fma": 3}.get(function, 1)
        op = Op(f"math.{function.replace('pow', 'powf')}", "f32;" * count, "f32")
        for operands in (reals(0.3, 1.7, -2), reals(2.5, -1, 0.1), reals(0, 0, 0)):
            assert op._replace(name=name).run(*operands[:count]) == op.run(*operands[:count]), name


ORDERINGS = {"spirv.Ordered": 7, "spirv.Unordered": 14}


@pytest.mark.parametrize("name", ORDERINGS)
def test_ordering(name):
    compare = Op("arith.cmpf", "f16;f16", "i1", f"predicate = {ORDERINGS[name]}")
    assert_same(compare, Op(name, "f16;f16", "i1"))


OVERFLOWING = {
    f"llvm.intr.{sign}{name}.with.overflow": (name, flag)
    for (sign, flag), name in product((("s", 1), ("u", 2)), ("add", "sub", "mul"))
}


@pytest.mark.parametrize("intrinsic", OVERFLOWING)
def test_overflow_is_where_the_flag_gives_poison(intrinsic):
    name, flag = OVERFLOWING[intrinsic]
    checked = Op(intrinsic, "i3;i3", "!llvm.struct<(i3, i1)>").semantics()
    plain = Op(f"llvm.{name}", "i3;i3", "i3")
    flagged = plain._replace(properties=f"overflowFlags = {flag} : i32")
    for operands in product(range(8), repeat=2):
        pair = outcome(checked, operands)
        assert (pair[0], pair[-1]) == (plain.run(*operands), flagged.run(*operands) is POISON)


def test_every_meaning_is_tested():
    tested = {op.name for ops in (*CATALOGUE.values(), *HOSTED.values(), COMPLEX) for op in ops}
    tested |= {*KIN, "vector.fma", "builtin.unrealized_conversion_cast"}
    tested |= {op.name for op, *_ in EXAMPLES} | {*ORDERINGS, *OVERFLOWING}
    tested |= set(" ".join(SYNONYMS.values()).split())
    by_oracle_alone = "SNegate SMod FMod GL.SAbs CL.s_abs GL.SClamp GL.UClamp"
    tested |= {f"spirv.{name}" for name in by_oracle_alone.split()}
    in_test_tosa = "apply_scale cos erf exp log pow reciprocal rsqrt sigmoid sin tanh"
    tested |= {f"tosa.{name}" for name in in_test_tosa.split()}
    by_lanes = (x for x in MODELS.ops.values() if isinstance(x.meaning, Elementwise | Aggregate))
    assert {model.name for model in by_lanes} <= tested


@pytest.mark.parametrize(
    "op",
    [
        Op("tensor.insert", "i8;tensor<4096xi8>;index", "tensor<4096xi8>"),
        Op(
            "vector.insert",
            "i8;vector<4096xi8>",
            "vector<4096xi8>",
            "static_position = array<i64: 2>",
        ),
    ],
    ids=lambda op: op.name,
)
def test_inserting_into_a_constant_makes_a_term_of_one_lane(op):
    semantics = op.semantics()
    operands = list(map(Lanes.of, (9, (0,), 2), semantics.signature.operands))
    (result,) = semantics.apply(operands).results
    assert [index for index, lane in enumerate(result.stored) if isinstance(lane, Lane)] == [2]
    assert op.run(*(9, (0,), 2)[: len(operands)]) == (0, 0, 9, *[0] * 4093)


def test_extract_from_a_splat_needs_no_index():
    semantics = Op("tensor.extract", "tensor<4000xi32>;index", "i32").semantics()
    result = semantics.assume([(5,), Unknown(1)])
    assert result.results[0][0].value.bits == 5
    assert result.hazard is not FALSE


@pytest.mark.parametrize(
    "op",
    [
        Op("spirv.FConvert", "f32", "f16", "fp_rounding_mode = #spirv.fp_rounding_mode<RTZ>"),
        Op("spirv.ConvertFToS", "f32", "i32", "fp_rounding_mode = #spirv.fp_rounding_mode<RTE>"),
        Op("spirv.SConvert", "i32", "i8", "saturated_conversion"),
        Op("arith.truncf", "f32", "f16", "roundingmode = 1 : i32"),
        Op("spirv.LogicalAnd", "i8;i8", "i8"),
        Op("spirv.BitwiseAnd", "i1;i1", "i1"),
        Op("tosa.logical_not", "tensor<1xi8>", "tensor<1xi8>"),
        Op("llvm.bitcast", V2, "i16"),
        Op("llvm.icmp", "!llvm.ptr;!llvm.ptr", "i1", "predicate = 0"),
        Op("llvm.icmp", "i8;i8", "i1", "predicate = 10"),
        Op("llvm.freeze", "i8", "i8"),
        Op("llvm.mlir.undef", "", "i8"),
        Op("spirv.Undef", "", "i8"),
        Op("tosa.maximum", "tensor<1xui8>;tensor<1xui8>", "tensor<1xui8>"),
        Op("tosa.clamp", "tensor<1xi8>", "tensor<1xi8>", "min_val = 0, max_val = 300"),
        Op("tosa.exp", "tensor<1xi32>", "tensor<1xi32>"),
    ],
    ids=lambda op: op.name,
)
def test_has_no_meaning(op):
    assert op.semantics() is None


@pytest.mark.parametrize(
    ("op", "operands"),
    [
        (Op("spirv.Bitcast", "vector<2xi16>", "f32"), ((1, 0x7FC0),)),
        (Op("llvm.bitcast", "f32", "i32"), reals(math.nan)),
        (Op("llvm.intr.copysign", "f32;f32", "f32"), reals(1, math.nan)),
        (Op("llvm.intr.maxnum", "f32;f32", "f32"), reals(0.0, -0.0)),
        (Op("spirv.Dot", f"{'vector<3xf32>;' * 2}", "f32"), (reals(1e30, 1, -1e30), reals(1))),
        (Op("spirv.CompositeExtract", GRID, "i8", "indices = [0, 3]"), (SIX,)),
        (Op("spirv.CompositeExtract", "i8", "i8", "indices = [0]"), (1,)),
        (Op("spirv.CompositeExtract", GRID, "i8"), (SIX,)),
        (
            Op("tensor.insert", "i8;tensor<999999999xi8>;index", "tensor<999999999xi8>"),
            (1, (0,), 2),
        ),
        (Op("tensor.insert", f"i8;{HUGE};index;index", HUGE), (1, (0,), 2, 2)),
        (Op("spirv.IAddCarry", f"{HUGE};{HUGE}", PAIR), ((1,), (1,))),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_is_not_folded(op, operands):
    assert op.semantics().fold(operands) is None


@pytest.mark.parametrize(
    "op",
    [
        Op("spirv.FAdd", "f32;f32", "f32", "fp_fast_math_mode = #spirv.fastmath_mode<NotNaN>"),
        Op("spirv.IAdd", "i32;i32", "i32", "relaxed_precision"),
        Op("llvm.fadd", "f32;f32", "f32", "fastmathFlags = #llvm.fastmath<nnan>"),
        Op("llvm.select", "i1;f32;f32", "f32", "fastmathFlags = #llvm.fastmath<nsz>"),
        Op("math.sqrt", "f32", "f32", "fastmath = #arith.fastmath<afn>"),
    ],
    ids=lambda op: op.name,
)
def test_loose_arithmetic_is_not_proved(op):
    assert op.semantics().unprovable
    assert op._replace(properties="").semantics().unprovable is None


def test_index_ops_also_have_a_narrow_meaning():
    semantics = Op("index.sizeof", "", "index").semantics()
    assert (semantics.fold(()), semantics.narrow.fold(())) == ((64,), (32,))
    assert all(op.semantics().narrow for op in CATALOGUE["index"])


def test_dynamic_shapes_that_must_agree_are_a_hazard():
    def hazard(*op):
        return Op(*op).semantics().formula.outcome.hazard

    assert hazard("arith.addf", "tensor<?xf32>;tensor<?xf32>", "tensor<?xf32>") is TRUE
    assert hazard("tosa.floor", "tensor<?xf32>", "tensor<4xf32>") is TRUE
    assert hazard("tosa.floor", "tensor<?xf32>", "tensor<?xf32>") is FALSE
