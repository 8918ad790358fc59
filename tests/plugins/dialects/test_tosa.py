"""tosa's ops that have an index space, beside MLIR's lowering of them."""

import re

import pytest

from kildall.ir.interpreter import Interpreter
from kildall.plugins import optimize, parse, to_text
from support.llvm import mlir_opt, needs_llvm
from support.shaped_ops import REGISTRY, Case, differences, program_of

INF, NAN, LEAST = "0x7F800000", "0x7FC00000", "0xFF7FFFFF"
MINUS_INF, IGNORE = "0xFF800000", ", nan_mode = IGNORE"
LOWERED = (
    "--pass-pipeline=builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale},tosa-to-tensor))"
)
DECOMPOSED = "--pass-pipeline=builtin.module(func.func(tosa-optional-decompositions,tosa-to-scf))"


def shape(name, numbers):
    values, length = numbers or "", len(numbers)
    written = f"{{values = dense<{values}> : tensor<{length}xindex>}}"
    return f"{name} = tosa.const_shape {written} : () -> !tosa.shape<{length}>"


def case(name, operands, result, *constants, attributes=""):
    """`constants` follow the operands: a list is a shape, and `3:i8` a tensor of one element."""
    types = [f"tensor<{x}".replace("=", ">=") + ">" * ("=" not in x) for x in operands.split("; ")]
    given, setup = [(f"%{each}", f"${each}") for each in range(len(types))], []
    for position, value in enumerate(constants):
        if isinstance(value, list):
            setup.append(shape(f"%k{position}", value))
            type = f"!tosa.shape<{len(value)}>"
        else:
            type, dense = f"tensor<1x{value.split(':')[1]}>", f"dense<{value.split(':')[0]}>"
            setup.append(
                f'%k{position} = "tosa.const"() {{values = {dense} : {type}}} : () -> {type}'
            )
        given.append((f"%k{position}", type))
    names, written = (", ".join(column) for column in zip(*given, strict=True))
    op = f"tosa.{name} {names} {attributes and f'{{{attributes}}}'} : ({written}) -> $r"
    return Case("; ".join(types), op, f"tensor<{result}>", "\n".join(setup))


def along(name, operand, result, axis=0, more=""):
    return case(name, operand, result, attributes=f"axis = {axis} : i32{more}")


def windowed(name, operands, result, *zeros, more="", **lists):
    arrays = (f"{key} = array<i64: {str(numbers)[1:-1]}>" for key, numbers in lists.items())
    return case(name, operands, result, *zeros, attributes=", ".join(arrays) + more)


def rescale(operand, result, *constants, rounding="SINGLE", unsigned="", per_channel=False):
    flags = {
        "scale32": "i32" in (operand.split("; ")[1] if per_channel else constants[0]),
        "per_channel": per_channel,
        "input_unsigned": "in" in unsigned,
        "output_unsigned": "out" in unsigned,
    }
    written = ", ".join(f"{key} = {str(value).lower()}" for key, value in flags.items())
    attributes = f"rounding_mode = {rounding}_ROUND, {written}"
    return case("rescale", operand, result, *constants, attributes=attributes)


def resize(mode, operand, result, *shapes):
    return case("resize", operand, result, *shapes, attributes=f"mode = {mode}")


ZEROS, POINTS, HALVES = ["0.0:f32"] * 2, ("3:i8", "-5:i8"), ["0.0:f16"] * 2
IN_F32, IN_I32 = ", acc_type = f32", ", acc_type = i32"
SLIDING = {"pad": [1, 0, 1, 2], "stride": [2, 1], "dilation": [1, 2]}
SOLID = {"pad": [0, 1, 1, 0, 0, 0], "stride": [1, 1, 1], "dilation": [1, 1, 1]}
POOLING = {"kernel": [2, 3], "stride": [2, 1], "pad": [1, 0, 1, 2]}
WHOLE_ROW = {"kernel": [1, 2], "stride": [1, 1], "pad": [0, 0, 0, 0]}
SPREADING = {"out_pad": [0, 1, 1, 0], "stride": [2, 2]}
HALF = "1073741824:i32"

MOVES = [
    case("reshape", "2x6xi32", "3x4xi32", [3, -1]),
    case("reshape", "?2x6xf32", "?x2x2xf32", [-1, 2, 2]),
    case("reshape", "1x1xi8", "i8", []),
    case("transpose", "2x?3x4xi16", "?x4x2xi16", attributes="perms = array<i32: 1, 2, 0>"),
    case("slice", "4x5xi32", "2x3xi32", [1, 2], [2, 3]),
    case("slice", "?4x5xi32", "?x2xi32", [1, 2], [-1, 2]),
    along("concat", "2x?1xf32; 2x3xf32; 2x2xf32", "2x?xf32", 1),
    case("pad", "2x3xi32", "5x4xi32", [1, 2, 0, 1], "7:i32"),
    case("pad", "?2xf32", "?xf32", [2, 1], "-0.0:f32"),
    along("reverse", "2x?3xi1", "2x?xi1", 1),
    case("tile", "2x3xi8", "4x9xi8", [2, 3]),
    case("gather", "2x3x2xf32; 2x2xi32=[[2, 0], [1, 1]]", "2x2x2xf32"),
    case("table", "4xi8=[-128, 127, 0, -1]; 256xi8", "4xi8"),
    case("table", "4xi16=[-32768, 32767, 77, -300]; 513xi16", "4xi32"),
]
SUMS = [
    *(along(f"reduce_{x}", "3x2xi1", "3x1xi1", 1) for x in ("all", "any")),
    *(along(f"reduce_{x}", "2x3xi32", "1x3xi32") for x in ("max", "min", "sum", "product")),
    *(along(f"reduce_{x}", "?2x?3xf32", "?x1xf32", 1) for x in ("max", "min", "sum")),
    along("reduce_product", "3xf32=[2.0, -3.0, 5.0]", "1xf32"),
    along("reduce_sum", "2x3xbf16", "1x3xbf16"),
    along("reduce_sum", "2xf32=-0.0", "1xf32"),
    along("reduce_max", f"3xf32=[{NAN}, -2.0, {MINUS_INF}]", "1xf32", more=IGNORE),
    along("reduce_min", f"2xf32=[{NAN}, 1.0]", "1xf32"),
    along("argmax", "3x4xi8", "4xi32"),
    along("argmax", "3xi8=[-128, 5, 5]", "i32"),
    along("argmax", "3xf32=[-1.0, -0.0, 0.0]", "i32"),
    along("argmax", f"4xf32=[1.0, {NAN}, {INF}, {NAN}]", "i32"),
    along("argmax", f"4xf32=[{NAN}, 1.0, {NAN}, 0.5]", "i32", more=IGNORE),
    case("matmul", "?2x2x3xf32; ?2x3x2xf32", "?x2x2xf32", *ZEROS),
    case("matmul", "1x2x3xf16; 1x3x2xf16", "1x2x2xf32", *HALVES),
    case("matmul", "1x2x3xi8; 1x3x2xi8", "1x2x2xi32", *POINTS),
]
WINDOWS = [
    *(
        windowed(name, operands.replace("T", x).replace("A", y), f"1x2x4x4x{y}", *zeros, **SLIDING)
        for name, operands in (
            ("conv2d", "1x3x3x2xT; 4x2x2x2xT; 4xA"),
            ("depthwise_conv2d", "1x3x3x2xT; 2x2x2x2xT; 1xA"),
        )
        for x, y, zeros, SLIDING["more"] in (
            ("f32", "f32", ZEROS, IN_F32),
            ("i8", "i32", POINTS, IN_I32),
            ("f16", "f16", HALVES, IN_F32),
        )
    ),
    windowed(
        "conv3d",
        "1x2x2x2x2xi8; 2x2x2x1x2xi8; 2xi32",
        "1x2x2x2x2xi32",
        *POINTS,
        more=IN_I32,
        **SOLID,
    ),
    windowed("max_pool2d", "?2x3x3x2xf32", "?x2x4x2xf32", **POOLING),
    windowed("max_pool2d", "1x3x3x2xi8", "1x2x4x2xi8", **POOLING),
    windowed("avg_pool2d", "1x3x3x2xi8", "1x2x4x2xi8", *POINTS, more=IN_I32, **POOLING),
    windowed("avg_pool2d", "1x2x3x2xf32", "1x2x2x2xf32", *ZEROS, more=IN_F32, **WHOLE_ROW),
    resize("NEAREST_NEIGHBOR", "1x2x3x1xi8", "1x4x6x1xi8", [4, 2, 4, 2], [-1, -1], [1, 1]),
    resize("NEAREST_NEIGHBOR", "1x3x3x2xf32", "1x4x2x2xf32", [3, 2, 1, 2], [0, 0], [0, 0]),
    resize("BILINEAR", "1x2x3x1xi8", "1x4x4x1xi32", [2, 1, 3, 2], [0, 1], [1, 1]),
]
RESCALES = [
    rescale("6xi8", "6xi8", HALF, "31:i8", *POINTS),
    rescale("2xi32=[6, -6]", "2xi16", HALF, "32:i8", "0:i32", "0:i16", rounding="DOUBLE"),
    rescale("6xi8", "6xi8", "20000:i16", "13:i8", *POINTS[:1] * 2, unsigned="in out"),
    rescale("3x2xi8; 2xi32=[99999, 7]; 2xi8=[12, 10]", "3x2xi8", *POINTS, per_channel=True),
]
SCALED = [
    Case(
        f"i32={value}; i32=1073741824; i8={shift}",
        f"tosa.apply_scale %0, %1, %2 {{rounding_mode = {mode}_ROUND}} : ($0, $1, $2) -> $r",
        "i32",
    )
    for value, shift in ((5, 31), (-5, 31), (5, 32), (-6, 32), (1 << 30, 62))
    for mode in ("SINGLE", "DOUBLE")
]
EXACT = [
    *(case(x, "2xf32=[0.0, -0.0]", "2xf32") for x in ("exp", "sin", "cos", "tanh", "rsqrt", "log")),
    case("sigmoid", f"3xf32=[0.0, {INF}, {MINUS_INF}]", "3xf32"),
    case("pow", "2xf32=[1.0, 3.0]; 2xf32=[2.5, 0.0]", "2xf32"),
    case("reciprocal", "3xf32=[3.0, -0.0, 0.1]", "3xf32"),
]
DECOMPOSABLE = [
    case("scatter", "2x3x2xi32; 2x2xi32=[[2, 0], [0, 1]]; 2x2x2xi32", "2x3x2xi32"),
    *(
        windowed("transpose_conv2d", operands, f"1x6x6x2x{x}", *zeros, more=more, **SPREADING)
        for operands, x, zeros, more in (
            ("1x2x2x2xf32; 2x3x3x2xf32; 2xf32", "f32", ZEROS, IN_F32),
            ("1x2x2x2xi8; 2x3x3x2xi8; 2xi32", "i32", POINTS, IN_I32),
        )
    ),
]
FOLDED = [*MOVES, *SUMS, *WINDOWS, *RESCALES, *EXACT]

ROUNDED = [
    *(case(name, "3xf32=[0.3, 1.7, 4.1]", "3xf32") for name in ("exp", "log", "sigmoid", "rsqrt")),
    case("pow", "1xf32=2.0; 1xf32=0.3", "1xf32"),
    along("reduce_sum", "3xf32=[1.0e8, 1.0, -1.0e8]", "1xf32"),
    along("reduce_sum", "1xf32=-0.0", "1xf32"),
    along("reduce_sum", "3xbf16=[256.0, 1.0, 0.5]", "1xbf16"),
    case("matmul", "1x1x2xf32=0.1; 1x2x1xf32=0.3", "1x1x1xf32", *ZEROS),
    windowed("avg_pool2d", "1x3x3x2xf32", "1x2x4x2xf32", *ZEROS, more=IN_F32, **POOLING),
    resize("BILINEAR", "1x2x2x1xf32", "1x3x3x1xf32", [2, 1, 2, 1], [0, 0], [0, 0]),
]
DISPUTED = [
    along("reduce_max", f"2xf32={MINUS_INF}", "1xf32"),
    along("reduce_min", f"2xf32=[{INF}, {NAN}]", "1xf32", more=IGNORE),
    along("argmax", f"2xf32=[{MINUS_INF}, {LEAST}]", "i32"),
    along("argmax", f"2xf32=[{NAN}, {MINUS_INF}]", "i32", more=IGNORE),
    windowed("max_pool2d", f"1x1x2x1xf32={MINUS_INF}", "1x1x1x1xf32", **WHOLE_ROW),
    windowed("max_pool2d", f"1x1x2x1xf32={NAN}", "1x1x1x1xf32", more=IGNORE, **WHOLE_ROW),
    resize("BILINEAR", "1x2x2x1xi8", "1x4x4x1xi32", [4, 2, 4, 2], [-1, -1], [1, 1]),
    *(
        along(f"reduce_{x}", "2x2xf32=[[0.0, -0.0], [-0.0, 0.0]]", "1x2xf32")
        for x in ("max", "min")
    ),
    *(case(x, "2xf32=[0.0, -0.0]; 2xf32=[-0.0, 0.0]", "2xf32") for x in ("maximum", "minimum")),
    case("clamp", "1xf32=-0.0", "1xf32", attributes="min_val = 0.0 : f32, max_val = 6.0 : f32"),
    rescale("2xi8", "2xi8", HALF, "31:i8", "-128:i8", "0:i8", unsigned="in"),
]
FAILED = [
    along("reduce_sum", "3xi32=[2147483647, 1, -5]", "1xi32"),
    case("matmul", "1x1x3xi16=-32768; 1x3x1xi16=-32768", "1x1x1xi32", "0:i16", "0:i16"),
    case("gather", "1x2x1xi32=7; 1x1xi32=2", "1x1x1xi32"),
    case("scatter", "1x2x1xi32; 1x2xi32=1; 1x2x1xi32", "1x2x1xi32"),
    case("scatter", "1x2x1xi32; 1x1xi32=-1; 1x1x1xi32", "1x2x1xi32"),
    case("table", f"1xi16=-32700; 513xi16={[-30000, *[30000] * 512]}", "1xi32"),
    case("pow", "1xf32=-2.0; 1xf32=0.0", "1xf32"),
    rescale("1xi32=8", "1xi32", HALF, "4:i8", "0:i32", "0:i32"),
    rescale("1xi32=0", "1xi32", "-1:i32", "31:i8", "0:i32", "0:i32"),
]


def optimized(text, passes="default"):
    module = parse(text, registry=REGISTRY)
    optimize(module, passes, registry=REGISTRY)
    return to_text(module, registry=REGISTRY)


def computing_ops(text):
    return [name for name in re.findall(r'= "?tosa\.(\w+)', text) if "const" not in name]


def with_constants(each):
    """A function that applies the op of a case to its operands, as constants."""
    text = program_of([each])
    operands = re.findall(r"%a(\d)_0 = (arith.constant .*)", text)
    types = [definition.split(" : ")[-1] for _, definition in operands]
    op = re.sub(r"\$(\d)", lambda x: types[int(x[1])], each.op).replace("$r", each.results)
    lines = [*(f"%{x} = {y}" for x, y in operands), each.setup, f"%r = {op}"]
    return "\n".join(
        [f"func.func @f() -> {each.results} {{", *lines, f"return %r : {each.results}}}"]
    )


@needs_llvm
def test_ops_compute_what_their_lowering_does():
    assert not differences([*FOLDED, *ROUNDED, *SCALED], LOWERED)


@needs_llvm
def test_ops_compute_what_their_decomposition_does():
    assert not differences(DECOMPOSABLE, DECOMPOSED)


@needs_llvm
def test_passes_keep_what_the_lowering_gives_where_the_specification_differs():
    wrapping = [each for each in FAILED if not re.search("gather|scatter", each.op)]
    assert {how for how, *_ in differences([*DISPUTED, *wrapping], LOWERED)} == {"run"}


def test_ops_on_constants_fold():
    static = [each for each in (*FOLDED, *DECOMPOSABLE) if "?" not in each.operands]
    assert [x.op for x in static if computing_ops(optimized(with_constants(x), "sccp"))] == []


def test_what_an_implementation_may_choose_is_not_folded():
    cases = (*ROUNDED, *DISPUTED, *FAILED)
    assert [x.op for x in cases if not computing_ops(optimized(with_constants(x), "sccp"))] == []


@pytest.mark.parametrize(
    "each",
    [
        case("reshape", "4096x4096xf32=1.5", "2048x8192xf32", [2048, -1]),
        case("tile", "4096x2xui8=3", "8192x4096xui8", [2, 2048]),
        case("transpose", "4096x99xf16=1.5", "99x4096xf16", attributes="perms = array<i32: 1, 0>"),
        case("slice", "4096x4096xi8=3", "99x4000xi8", [1, 2], [99, 4000]),
        case("pad", "4096x4096xi8=3", "4099x4096xi8", [1, 2, 0, 0], "3:i8"),
        case("reciprocal", "4096x4096xf32=3.0", "4096x4096xf32"),
        case("gather", "1x9x4096xi8=3; 1x4096xi32=8", "1x4096x4096xi8"),
        along("reduce_max", "4096x4096xf32=1.5", "1x4096xf32"),
        windowed("max_pool2d", "1x999x999x8xi8=3", "1x500x1000x8xi8", **POOLING),
    ],
    ids=lambda each: each.op.split()[0],
)
def test_a_splat_of_any_size_folds(each):
    assert not computing_ops(optimized(with_constants(each), "sccp"))


def test_erf_folds_only_where_it_is_exact():
    for value, folds in (("0.0", True), (INF, True), ("0.5", False)):
        text = with_constants(case("erf", f"2xf32={value}", "2xf32"))
        assert (not computing_ops(optimized(text, "sccp"))) == folds


def test_a_quantized_splat_is_not_folded():
    """It is written at its storage type, and no attribute has its own."""
    text = f"""func.func @f() -> tensor<4xQ> {{
      %x = "tosa.const"() {{values = dense<3> : tensor<2x2xi8>}} : () -> tensor<2x2xQ>
      {shape("%s", [4])}
      %r = tosa.reshape %x, %s : (tensor<2x2xQ>, !tosa.shape<1>) -> tensor<4xQ>
      return %r : tensor<4xQ>
    }}"""
    assert computing_ops(optimized(text.replace("Q", "!quant.uniform<i8:f32, 0.5>"))) == ["reshape"]


def run(text):
    (result,) = Interpreter(REGISTRY.models).call(parse(text, registry=REGISTRY).ops.last)
    return result


def test_a_failed_requirement_is_poison():
    assert [run(with_constants(each)) for each in FAILED] == [None] * len(FAILED)


def test_a_run_follows_the_specification_where_the_lowering_does_not():
    expected = [(int(MINUS_INF, 16),), (int(INF, 16),), (1,), (1,), (int(MINUS_INF, 16),)]
    assert [run(with_constants(each)) for each in DISPUTED[:5]] == expected


def on_shapes(name, *operands, length=None):
    """A function that returns what an op makes of constant shapes."""
    names = ", ".join(f"%{each}" for each in range(len(operands)))
    types = ", ".join(f"!tosa.shape<{len(each)}>" for each in operands)
    result = f"!tosa.shape<{length or len(operands[0])}>"
    lines = [shape(f"%{position}", each) for position, each in enumerate(operands)]
    lines += [f"%r = tosa.{name}_shape {names} : ({types}) -> {result}", f"return %r : {result}"]
    return "\n".join([f"func.func @f() -> {result} {{", *lines, "}"])


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("add", ([1, -3], [2, 2]), [3, -1]),
        ("sub", ([1, 5], [2, 2]), [-1, 3]),
        ("mul", ([4, 5], [2, -1]), [8, -5]),
        ("div_floor", ([7, 8], [2, 2]), [3, 4]),
        ("div_ceil", ([7, 8, 0], [2, 2, 2]), [4, 4, 0]),
        ("mod", ([7, 8], [2, 2]), [1, 0]),
        ("max", ([7, -1], [2, 2]), [7, 2]),
        ("min", ([7, -1], [2, 2]), [2, -1]),
        ("exp2", ([0, 62],), [1, 1 << 62]),
        ("log2_floor", ([1, 7, 8],), [0, 2, 3]),
        ("log2_ceil", ([1, 8, 9],), [0, 3, 4]),
        ("concat", ([1], [], [2, 3]), [1, 2, 3]),
        ("add", ([(1 << 63) - 1], [1]), None),
        ("div_floor", ([-1], [2]), None),
        ("div_ceil", ([1], [0]), None),
        ("mod", ([1], [-1]), None),
        ("exp2", ([63],), None),
        ("log2_ceil", ([0],), None),
    ],
)
def test_shapes_fold_unless_a_requirement_fails(name, operands, expected):
    text = on_shapes(name, *operands, length=expected and len(expected))
    folded = optimized(text, "sccp")
    assert run(text) == (expected and tuple(x % (1 << 64) for x in expected))
    assert f"dense<{expected}>" in folded if expected else computing_ops(folded)


def computed(each, how):
    """A function that applies an op to an argument, and to shapes that are not yet constants."""
    setup = re.sub(
        r"(%k\d) = (tosa.const_shape .*-> (.*))",
        rf"\1_0 = \2\n\1 = {how} -> \3",
        each.setup,
    )
    type = re.sub(r"\?\d+", "?", each.operands)
    body = f"{setup}\n%r = {each.op}\nreturn %r : $r".replace("$0", type)
    return f"func.func @f(%0: {type}) -> $r {{\n{body}\n}}".replace("$r", each.results)


@needs_llvm
@pytest.mark.parametrize(
    "how", [r"tosa.max_shape \1_0, \1_0 : (\3, \3)", r"tosa.concat_shape \1_0 : (\3)"]
)
def test_a_shape_becomes_a_constant_only_where_it_fits(how):
    fitting = [x for x in (*MOVES, *WINDOWS) if "const_shape" in x.setup and "pad" not in x.op]
    misfits = [
        case("reshape", "2x6xi32", "3x4xi32", [4, 3]),
        case("reshape", "?2x6xi32", "?x?xi32", [-1, -1]),
        case("reshape", "2x6xi32", "?x?xi32", [5, 2]),
        case("reshape", "?2x6xi32", "?x?xi32", [-2, 2]),
        case("slice", "4xi32", "2xi32", [3], [2]),
        case("slice", "?4xi32", "?xi32", [-2], [0]),
        case("tile", "2xi8", "4xi8", [3]),
        case("tile", "?2xi8", "?xi8", [0]),
        case("tile", "?2xi8", "?xi8", [-2]),
        resize("NEAREST_NEIGHBOR", "1x2x2x1xi8", "1x4x4x1xi8", [4, 2, 4, 2], [0, 0], [0, 0]),
        resize("NEAREST_NEIGHBOR", "1x2x2x1xi8", "1x2x2x1xi8", [3, 2, 3, 2], [0, 0], [0, 0]),
        resize("NEAREST_NEIGHBOR", "1x?2x?2x1xi8", "1x?x?x1xi8", [0, 2, 3, 2], [0, 0], [0, 0]),
    ]
    texts = [optimized(computed(each, how)) for each in (*fitting, *misfits)]
    assert not any(how.split()[0] in text for text in texts[: len(fitting)])
    mlir_opt("\n// -----\n".join(texts), "--split-input-file")


@needs_llvm
@pytest.mark.parametrize(("start", "folds"), [(0, True), (2, False)])
def test_a_shape_is_built_from_static_extents(start, folds):
    text = f"""func.func @f(%x: tensor<?x6xf32>) -> tensor<6x?xf32> {{
      {shape("%rest", [-1])}
      %one = "tosa.const"() {{values = dense<1> : tensor<1xi32>}} : () -> T
      %before = "tosa.const"() {{values = dense<{start - 1}> : tensor<1xi32>}} : () -> T
      %start = tosa.add %before, %one : (T, T) -> T
      %six = tosa.dim %x {{axis = 1 : i32}} : (tensor<?x6xf32>) -> S1
      %both = tosa.concat_shape %six, %rest : (S1, S1) -> S2
      %first = tosa.slice_shape %both, %start, %one : (S2, T, T) -> S1
      %shape = tosa.concat_shape %first, %rest : (S1, S1) -> S2
      %r = tosa.reshape %x, %shape : (tensor<?x6xf32>, S2) -> tensor<6x?xf32>
      return %r : tensor<6x?xf32>
    }}"""
    text = re.sub(r"S(\d)", r"!tosa.shape<\1>", text.replace("T", "tensor<1xi32>"))
    assert (computing_ops(mlir_opt(optimized(text))) == ["reshape"]) == folds
