"""The vector dialect's index spaces, against compiled code."""

from support import needs_llvm
from support.shaped_ops import ITERATORS, Case, differences

V4, V23, V234 = "vector<4xi32>", "vector<2x3xi32>", "vector<2x3x4xi32>"
INTEGER_KINDS = ("add", "mul", "minui", "minsi", "maxui", "maxsi", "and", "or", "xor")
FLOAT_KINDS = ("add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf")


def cast(name, source, result):
    return Case(source, f"vector.{name} %0 : $0 to $r", result)


LANES = [
    cast("broadcast", "i32", V23),
    cast("broadcast", "vector<3x1xi32>", V234),
    cast("broadcast", "vector<i32>", V4),
    cast("shape_cast", V234, "vector<6x4xi32>"),
    cast("bitcast", "vector<2x4xi8>", "vector<2x1xi32>"),
    cast("bitcast", "vector<2xf32>", "vector<4xi16>"),
    cast("bitcast", "vector<2xf32>", "vector<2xi32>"),
    Case(V234, "vector.transpose %0, [2, 0, 1] : $0 to $r", "vector<4x2x3xi32>"),
    Case(f"{V4}; vector<2xi32>", "vector.shuffle %0, %1 [5, 0, 3, 3] : $0, $1", V4),
    Case(f"{V23}; {V23}", "vector.shuffle %0, %1 [3, 0] : $0, $1", V23),
    Case("vector<i32>; vector<i32>", "vector.shuffle %0, %1 [1, 0, 0, 1] : $0, $1", V4),
    Case(f"{V23}; {V23}", "vector.interleave %0, %1 : $0 -> $r", "vector<2x6xi32>"),
    Case("vector<8xi32>", f"vector.deinterleave %0 : $0 -> {V4}", f"{V4}; {V4}"),
    Case(V234, "vector.extract %0[1, 2] : $r from $0", V4),
    Case(f"{V234}; index=3", "vector.extract %0[1, 0, %1] : $r from $0", "i32"),
    Case(f"{V4}; {V234}", "vector.insert %0, %1[1, 1] : $0 into $1", V234),
    Case(f"i32; {V23}; index=2", "vector.insert %0, %1[1, %2] : $0 into $1", V23),
    Case(
        V234,
        "vector.extract_strided_slice %0 {offsets = [1, 1], sizes = [1, 2], strides = [1, 1]}"
        " : $0 to $r",
        "vector<1x2x4xi32>",
    ),
    Case(
        f"vector<1x2xi32>; {V234}",
        "vector.insert_strided_slice %0, %1 {offsets = [1, 2, 1], strides = [1, 1]} : $0 into $1",
        V234,
    ),
    Case("", "vector.step : $r", "vector<3xindex>"),
    Case("", "vector.constant_mask [1, 2] : $r", "vector<2x3xi1>"),
    Case("index=9; index=2", "vector.create_mask %0, %1 : $r", "vector<2x3xi1>"),
    Case("index=-1", "vector.create_mask %0 : $r", "vector<3xi1>"),
    Case("; ".join(["vector<3xf32>"] * 3), "vector.fma %0, %1, %2 : $r", "vector<3xf32>"),
]


def contraction(operands, maps, iterators, mask=""):
    listed = ", ".join(f"affine_map<(i, j, k) -> ({each})>" for each in maps)
    kinds = ", ".join(ITERATORS[each] for each in iterators)
    op = f"vector.contract {{indexing_maps = [{listed}], iterator_types = [{kinds}]}}"
    op, result = f"{op} %0, %1, %2 : $0, $1 into $2", operands.split("; ")[2]
    return Case(f"{operands}; {mask}" if mask else operands, masked(op, 3) if mask else op, result)


def masked(op, position, results=" -> $r"):
    return f"vector.mask %{position} {{ {op} }} : ${position}{results}"


PRODUCT = ("i, k", "k, j", "i, j")
REDUCTIONS = [
    *(
        case
        for element, kinds in (("i32", INTEGER_KINDS), ("f32", FLOAT_KINDS))
        for kind in kinds
        for vector in [f"vector<5x{element}>"]
        for op in [f"vector.reduction <{kind}>, %0"]
        for case in (
            Case(vector, f"{op} : $0 into $r", element),
            Case(f"{vector}; {element}", f"{op}, %1 : $0 into $r", element),
            Case(f"{vector}; vector<5xi1>", masked(f"{op} : $0 into $r", 1), element),
        )
    ),
    Case(
        f"{V234}; vector<3xi32>",
        "vector.multi_reduction <add>, %0, %1 [0, 2] : $0 to $r",
        "vector<3xi32>",
    ),
    Case("vector<2x3xf32>; f32", "vector.multi_reduction <add>, %0, %1 [0, 1] : $0 to $r", "f32"),
    Case(
        f"{V23}; vector<2xi32>; vector<2x3xi1>",
        masked("vector.multi_reduction <maxsi>, %0, %1 [1] : $0 to $r", 2),
        "vector<2xi32>",
    ),
    contraction(f"vector<2x4xi32>; vector<4x3xi32>; {V23}", PRODUCT, "ppr"),
    contraction(
        "vector<4x2xf32>; vector<3x4xf32>; vector<3x2xf32>", ("k, i", "j, k", "j, i"), "ppr"
    ),
    contraction(f"{V234}; {V234}; i32", ("i, j, k", "i, j, k", ""), "rrr"),
    contraction(f"vector<2x4xi32>; vector<4x3xi32>; {V23}", PRODUCT, "ppr", "vector<2x3x4xi1>"),
    Case("vector<2xi32>; vector<3xi32>", "vector.outerproduct %0, %1 : $0, $1", V23),
    Case(
        f"vector<2xi32>; vector<3xi32>; {V23}",
        "vector.outerproduct %0, %1, %2 {kind = #vector.kind<minsi>} : $0, $1",
        V23,
    ),
    Case(
        "vector<3xf32>; f32; vector<3xf32>",
        "vector.outerproduct %0, %1, %2 : $0, $1",
        "vector<3xf32>",
    ),
]


def transfers(kind):
    base, result = f"{kind}<?4x5xi32>", "tensor<?x5xi32>" if kind == "tensor" else ""
    start = f"{base}; index=2; index=3"
    transposed = "{permutation_map = affine_map<(a, b) -> (b, a)>}"
    repeated = "{permutation_map = affine_map<(a, b) -> (0, a)>, in_bounds = [true, false]}"
    read, write = "vector.transfer_read %0[%1, %2], %3", "vector.transfer_write %3, %0[%1, %2]"
    yield Case(f"{start}; i32", f"{read} : $0, $r", V4)
    yield Case(f"{start}; i32", f"{read} : $0, $r", "vector<3x3xi32>")
    yield Case(f"{start}; i32", f"{read} {repeated} : $0, $r", V23)
    yield Case(f"{start}; i32; vector<3x2xi1>", f"{read}, %4 {transposed} : $0, $r", V23)
    yield Case(f"{start}; i32; vector<2x3xi1>", masked(f"{read} : $0, $r", 4), V23)
    yield Case(f"{start}; {V23}", f"{write} : $3, $0", result)
    yield Case(f"{start}; {V23}; vector<3x2xi1>", f"{write}, %4 {transposed} : $3, $0", result)
    ending = " -> $r" if result else ""
    yield Case(f"{start}; {V4}; vector<4xi1>", masked(f"{write} : $3, $0", 4, ending), result)


START = "memref<3x?6xi32>; index=1; index=2"
SOME = f"{START}; vector<4xi1>; {V4}"
SCATTERED = f"{START}; {V4}=[3, -1, 0, 3]; vector<4xi1>; {V4}"
MEMORY = [
    Case(SCATTERED, "vector.gather %0[%1, %2] [%3], %4, %5 : $0, $3, $4, $5 into $r", V4),
    Case(SCATTERED, "vector.scatter %0[%1, %2] [%3], %4, %5 : $0, $3, $4, $5"),
    *transfers("memref"),
    *transfers("tensor"),
    Case(START, "affine.vector_load %0[symbol(%1) + 1, symbol(%2) - 1] : $0, $r", V4),
    Case(f"{START}; {V4}", "affine.vector_store %3, %0[0, symbol(%1) * 2] : $0, $3"),
    Case(START, "vector.load %0[%1, %2] : $0, $r", V4),
    Case(f"{START}; {V4}", "vector.store %3, %0[%1, %2] : $0, $3"),
    Case(SOME, "vector.maskedload %0[%1, %2], %3, %4 : $0, $3, $4 into $r", V4),
    Case(SOME, "vector.expandload %0[%1, %2], %3, %4 : $0, $3, $4 into $r", V4),
    Case(SOME, "vector.maskedstore %0[%1, %2], %3, %4 : $0, $3, $4"),
    Case(SOME, "vector.compressstore %0[%1, %2], %3, %4 : $0, $3, $4"),
]


@needs_llvm
def test_each_op_gives_what_compiled_code_does():
    lowering = "--pass-pipeline=builtin.module(func.func(lower-vector-multi-reduction))"
    assert differences([*LANES, *REDUCTIONS, *MEMORY], lowering) == []
