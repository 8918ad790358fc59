"""The index spaces of tensor, linalg and the parallel loops, against compiled code."""

import re

from kildall.plugins.dialects.linalg.bodies import BODIES
from kildall.plugins.dialects.linalg.maps import MAPS
from support import needs_llvm
from support.shaped_ops import ITERATORS, Case, differences

T23, ANY = "tensor<2x3xi32>", "tensor<?x?xi32>"
COUNTERS = """^bb0(%i: index, %j: index):
  %s = arith.subi %i, %j : index
  %x = arith.index_cast %s : index to i32
  tensor.yield %x : i32"""

TENSOR = [
    Case("i32; index=3", "tensor.splat %0[%1] : $r", "tensor<2x?xi32>"),
    Case("index=3", f"tensor.generate %0 {{ {COUNTERS} }} : $r", "tensor<?x2xi32>"),
    Case("index=0", f"tensor.generate %0 {{ {COUNTERS} }} : $r", "tensor<?x2xi32>"),
    Case(
        "tensor<?2x3xi32>; index=2",
        f"tensor.pad %0 low[1, %1] high[%1, 0] {{ {COUNTERS} }} : $0 to $r",
        ANY,
    ),
    Case(
        "i32; tensor<?2x3xi32>; index=1", "tensor.insert %0 into %1[%2, %2] : $1", "tensor<?x3xi32>"
    ),
    Case("tensor<?2x?3xi32>; index=1", "tensor.dim %0, %1 : $0", "index"),
    Case(
        "tensor<?2x?3xi32>",
        "tensor.cast %0 : $0 to $r",
        T23,
    ),
    Case(
        T23, "tensor.rank %u : tensor<*xi32>", "index", "%u = tensor.cast %0 : $0 to tensor<*xi32>"
    ),
    Case(
        f"{T23}; tensor<2x?2xi32>",
        "tensor.concat dim(1) %0, %1, %0 : ($0, $1, $0) -> $r",
        "tensor<2x?xi32>",
    ),
    Case(
        "tensor<2x?3x2xi32>",
        "tensor.collapse_shape %0 [[0], [1, 2]] : $0 into $r",
        "tensor<2x?xi32>",
    ),
    Case("tensor<1x1xi32>", "tensor.collapse_shape %0 [] : $0 into $r", "tensor<i32>"),
    Case(
        "tensor<?6x2xi32>; index=3",
        "tensor.expand_shape %0 [[0, 1], [2]] output_shape [2, %1, 2] : $0 into $r",
        "tensor<2x?x2xi32>",
    ),
    Case(f"{T23}; tensor<2xi64>=[3, 2]", "tensor.reshape %0(%1) : ($0, $1) -> $r", ANY),
    Case(
        "tensor<4x?3x7xi32>; index=1; index=3",
        "tensor.extract_slice %0[%1, 2, %1] [2, 1, %2] [2, 1, 2] : $0 to $r",
        "tensor<2x?xi32>",
    ),
    Case(
        "tensor<5xi32>; index=-2", "tensor.extract_slice %0[4] [3] [%1] : $0 to $r", "tensor<3xi32>"
    ),
    Case(
        "tensor<2x?3xi32>; tensor<4x3x7xi32>; index=1; index=3",
        "tensor.insert_slice %0 into %1[%2, 2, %2] [2, 1, %3] [2, 1, 2] : $0 into $1",
        "tensor<4x3x7xi32>",
    ),
    Case("tensor<?2x3xi32>; tensor<?2x3xi32>", "arith.muli %0, %1 : $r", "tensor<?x3xi32>"),
]


def generic(operands, maps, iterators, body, outputs=1):
    types = [re.sub(r"\?\d+", "?", each) for each in operands.split("; ")]
    listed = ", ".join(f"affine_map<(i, j) -> ({each})>" for each in maps)
    kinds = ", ".join(ITERATORS[each] for each in iterators)
    arguments = ", ".join(f"%x{each}: i32" for each in range(len(types)))
    head = f"linalg.generic {{indexing_maps = [{listed}], iterator_types = [{kinds}]}}"
    return destined(head, operands, f"{{ ^bb0({arguments}): {body} }}", outputs)


def destined(head, operands, tail="", outputs=1, *, arrow=True):
    types = [re.sub(r"\?\d+", "?", each) for each in operands.split("; ")]

    def group(word, positions):
        values, listed = (", ".join(f"{x}{each}" for each in positions) for x in "%$")
        return f"{word}({values} : {listed})" if positions else ""

    first = len(types) - outputs
    results = "; ".join(each for each in types[first:] if "tensor" in each)
    groups = f"{group('ins', range(first))} {group('outs', range(first, len(types)))}"
    return Case(
        operands, f"{head} {groups} {tail} {'-> ($r)' if results and arrow else ''}", results
    )


DIFFERENCE = "%y = arith.subi %x0, %x1 : i32 linalg.yield %y : i32"
INDEX = "%j = linalg.index 1 : index %y = arith.index_cast %j : index to i32"
REDUCER = "(%x: i32, %s: i32) { %y = arith.subi %x, %s : i32 linalg.yield %y : i32 }"
TRANSPOSED = ", ".join(f"affine_map<(m, n, k) -> ({x})>" for x in ("k, m", "k, n", "m, n"))
TILES = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 3]"

LINALG = [
    generic(f"tensor<?3x?2xi32>; {T23}", ("j, i", "i, j"), "pp", DIFFERENCE),
    generic("memref<?3x2xi32>; memref<2xi32>", ("j, i", "i"), "pr", DIFFERENCE),
    generic("tensor<2x?0xi32>; tensor<2xi32>", ("i, j", "i"), "pr", DIFFERENCE),
    generic(
        f"tensor<9xi32>; {T23}", ("(i * 5 + j) floordiv 2 + j mod 2", "i, j"), "pp", DIFFERENCE
    ),
    generic(f"{T23}; tensor<5x4xi32>", ("i, j", "i * 2, j + 1"), "pp", DIFFERENCE),
    generic(
        f"i32; {T23}; tensor<3xi32>",
        ("", "i, j", "j"),
        "rp",
        f"{INDEX} linalg.yield %x0, %y : i32, i32",
        2,
    ),
    destined("linalg.fill", "f32; tensor<?2x2xf32>"),
    destined("linalg.copy", "memref<?3xi8>; memref<?3xi32>"),
    destined("linalg.fill_rng_2d", "f64=0.0; f64=9.0; i32; tensor<2x2xf32>"),
    destined("linalg.sub", f"{T23}; {T23}; {T23}"),
    destined("linalg.select", f"tensor<2x3xi1>; {T23}; {T23}; {T23}"),
    destined("linalg.elementwise kind = #linalg.elementwise_kind<mul>", f"{T23}; {T23}; {T23}"),
    destined(
        f"linalg.matmul indexing_maps = [{TRANSPOSED}]", f"tensor<4x2xi32>; tensor<4x3xi32>; {T23}"
    ),
    destined(
        f"linalg.contract indexing_maps = [{TRANSPOSED}]", f"tensor<4x2xi8>; tensor<4x3xi8>; {T23}"
    ),
    destined("linalg.map { arith.subi }", f"{T23}; {T23}; {T23}", arrow=False),
    destined(
        "linalg.transpose",
        "tensor<2x3x4xi32>; tensor<4x2x3xi32>",
        "permutation = [2, 0, 1]",
        arrow=False,
    ),
    destined(
        "linalg.broadcast", "tensor<3xi32>; tensor<2x3x?2xi32>", "dimensions = [0, 2]", arrow=False
    ),
    destined(
        "linalg.reduce",
        "tensor<2x3x4xi32>; tensor<3xi32>",
        f"dimensions = [0, 2] {REDUCER}",
        arrow=False,
    ),
]


def named(name):
    """An op with other extents in each dimension, and other strides and dilations."""
    inputs, _, output = MAPS[name].partition("->")
    windows = re.findall(r"(\w)\+(\w)", inputs)
    steps = [(1, 1)] * 3 if re.fullmatch(r"linalg.conv_\dd", name) else [(2, 1), (1, 2), (3, 2)]
    extents = {letter: 1 + (ord(letter) + 1) % 2 + (letter == "c") for letter in "abcdefghi"}
    for (outer, inner), (stride, dilation) in zip(windows, steps, strict=False):
        extents[inner] = 2
        extents[f"{outer}+{inner}"] = (extents[outer] - 1) * stride + dilation + 1
    element = "i32" if re.search("_q|quantized|unsigned", name) else "f32"
    types = [
        f"tensor<{''.join(f'{extents[word]}x' for word in each.split())}{element}>"
        for each in (*inputs.split(","), output)
    ]
    types[2:2] = ["i32"] * (BODIES[name].inputs - 2)
    if windows and steps[0] != (1, 1):
        lists = [
            f"dense<{list(x[: len(windows)])}> : tensor<{len(windows)}xi64>"
            for x in zip(*steps, strict=True)
        ]
        name += " {{strides = {}, dilations = {}}}".format(*lists)
    return destined(name, "; ".join(types))


PARALLEL = (
    [
        Case(
            f"index={lower}; index=8; index=3; i64",
            """scf.parallel (%i, %j) = (%0, %0) to (%1, %2) step (%2, %one)
            init (%3, %3) -> (i64, i64) {
          %d = arith.subi %i, %j : index
          %x = arith.index_cast %d : index to i64
          scf.reduce(%x, %x : i64, i64) {
          ^bb0(%a: i64, %b: i64):
            %y = arith.addi %a, %b : i64
            scf.reduce.return %y : i64
          }, {
          ^bb0(%a: i64, %b: i64):
            %y = arith.maxsi %a, %b : i64
            scf.reduce.return %y : i64
          }
        }""",
            "i64; i64",
            "%one = arith.constant 1 : index",
        )
        for lower in (-2, 1, 5)
    ]
    + [
        Case(
            f"memref<9x{element}>; index={upper}",
            f"""affine.parallel (%i) = (max(1, symbol(%1) - 6)) to (min(9, symbol(%1))) step (2)
            reduce ("{kind}") -> ($r) {{
          %x = affine.load %0[%i] : $0
          affine.yield %x : $r
        }}""",
            element,
        )
        for element, kinds in (
            ("i32", "addi andi muli ori"),
            ("f32", "addf mulf maximumf minimumf"),
        )
        for kind in kinds.split()
        for upper in (0, 8)
    ]
    + [
        Case(
            "tensor<?7x3xi32>; index=6",
            """scf.forall (%i) = (1) to (%1) step (2) shared_outs(%o = %0) -> ($r) {
          %old = tensor.extract_slice %o[%i, 0] [1, 2] [1, 2] : $0 to tensor<2xi32>
          %new = arith.muli %old, %old : tensor<2xi32>
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %new into %o[%i, 0] [1, 2] [1, 2] : tensor<2xi32> into $0
          }
        }""",
            "tensor<?x3xi32>",
        )
    ]
)


@needs_llvm
def test_each_op_gives_what_compiled_code_does():
    assert differences([*TENSOR, *LINALG, *PARALLEL]) == []


@needs_llvm
def test_each_named_op_has_its_maps_and_sums_in_its_order():
    assert differences(list(map(named, MAPS)), rounds=True) == []
