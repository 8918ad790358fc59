"""The mapping of each view, against the descriptors of compiled code."""

import math
import random

import pytest

from kildall.ir import op_name, walk
from kildall.ir.algebra import FALSE, TRUE, constant, variable
from kildall.ir.attributes import parse_type
from kildall.ir.memory import (
    ADDRESS,
    Descriptor,
    as_address,
    data_layouts,
    fresh_descriptor,
    locator,
    strided_of,
    trace_view,
    unknown_descriptor,
    view_chain,
)
from kildall.ir.models import Allocate, View
from support import needs_llvm, run_mlir
from support.ops import MODELS
from support.text import read

HOST = data_layouts(MODELS, None)[0]


def follow(body, arguments=""):
    """What the last view in `body` gives, and the further results of all of them."""
    module = read(f"func.func @main({arguments}) {{\n{body}\nreturn }}")
    known, last, further = {}, None, []
    for op in walk(module):
        action = MODELS.action(op)
        if isinstance(action, Allocate):
            known[op.results[0]] = fresh_descriptor(HOST, op.results[0].type)
        elif isinstance(action, View):
            buffer = action.buffer
            source = known.get(buffer) or unknown_descriptor(HOST, buffer.type, "source")
            view = trace_view(HOST, op, action, source.rank)
            last = view and view.apply(source, list(map(term_of, view.inputs)), 64)
            known[op.results[0]] = last and last.descriptor
            further += last.further if last else ()
    return last, further


def term_of(value):
    bits, sort = MODELS.constant_bits(value), MODELS.layout(value.type).sort
    return variable(value, sort) if bits is None else constant(bits, sort)


def numbers(terms):
    return [None if x.bits is None else ADDRESS.signed(x.bits) for x in terms]


def times(*factors):
    return None if None in factors else math.prod(factors)


def spelt(number):
    return "?" if number is None else str(number)


class Chain:
    """Random views of one buffer. `sizes` are the true ones, and the rest is what the type says."""

    def __init__(self, seed):
        self.random, self.name, self.lines = random.Random(seed), f"%s{seed}", []
        self.sizes = [self.random.choice((1, 2, 4, 6)) for _ in range(self.random.randint(1, 3))]
        self.shape, self.offset = list(self.sizes), 0
        self.strides = [math.prod(self.sizes[i + 1 :]) for i in range(len(self.sizes))]
        self.type = f"memref<{'x'.join(map(str, self.sizes))}xi16>"
        self.lines.append(f"{self.name} = memref.alloca() : {self.type}")
        self.is_whole = True
        for _ in range(3):
            steps = (self.subview, self.subview, self.transpose, self.cast, self.reinterpret)
            if self.sizes:
                self.random.choice((*steps, self.expand))()
                self.report()

    def operand(self, number):
        """How to write it, and what a type may know of it."""
        return (f"%c{number}", None) if self.random.random() < 0.3 else (str(number), number)

    def add(self, op, rest, word="to"):
        shape, strides = "".join(f"{spelt(x)}x" for x in self.shape), map(spelt, self.strides)
        type = f"memref<{shape}i16, strided<[{', '.join(strides)}], offset: {spelt(self.offset)}>>"
        self.lines.append(
            f"{self.name}_ = memref.{op} {self.name}{rest} : {self.type} {word} {type}"
        )
        self.name, self.type, self.is_whole = f"{self.name}_", type, False

    def subview(self):
        # MLIR crashes in lowering some subviews that have both steps and fewer dimensions.
        rows, dimensions, may_drop = [], [], self.random.random() < 0.5
        for size, stride in zip(self.sizes, self.strides, strict=True):
            first, step = self.random.randrange(size), 1 if may_drop else self.random.randint(1, 2)
            count = self.random.randint(1, (size - 1 - first) // step + 1)
            written = (
                *map(self.operand, (first, count)),
                ("1", 1) if may_drop else self.operand(step),
            )
            texts, (start, extent, by) = zip(*written, strict=True)
            moved = 0 if start == 0 else times(start, stride)
            self.offset = None if None in (self.offset, moved) else self.offset + moved
            rows.append(texts)
            if not may_drop or extent != 1 or self.random.random() < 0.5:
                dimensions.append((count, extent, times(stride, by)))
        self.sizes, self.shape, self.strides = ([x[i] for x in dimensions] for i in range(3))
        self.add("subview", "".join(f"[{', '.join(x)}]" for x in zip(*rows, strict=True)))

    def transpose(self):
        order = self.random.sample(range(len(self.sizes)), len(self.sizes))
        lists = (self.sizes, self.shape, self.strides)
        self.sizes, self.shape, self.strides = ([xs[i] for i in order] for xs in lists)
        before, after = (", ".join(f"d{i}" for i in xs) for xs in (sorted(order), order))
        self.add("transpose", f" ({before}) -> ({after})")

    def cast(self):
        self.shape, self.strides, (self.offset,) = (
            [self.random.choice((x, None)) for x in xs]
            for xs in (self.shape, self.strides, [self.offset])
        )
        self.add("cast", "")

    def reinterpret(self):
        self.sizes = [self.random.randint(1, 4) for _ in range(2)]
        chosen = (self.random.randrange(4), *self.sizes, self.random.randint(1, 6), 1)
        (offset, x, y, a, b), static = zip(*map(self.operand, chosen), strict=True)
        self.offset, self.shape, self.strides = static[0], static[1:3], static[3:]
        self.add(
            "reinterpret_cast", f" to offset: [{offset}], sizes: [{x}, {y}], strides: [{a}, {b}]"
        )

    def expand(self):
        """The first dimension is split, and then joined again."""
        if self.is_whole or (self.strides, self.offset) == ([1], 0):
            self.cast()
            return
        before = self.sizes, self.shape, self.strides
        inner = 2 - self.sizes[0] % 2
        self.sizes = [self.sizes[0] // inner, inner, *self.sizes[1:]]
        self.shape = [self.shape[0] and self.sizes[0], inner, *self.shape[1:]]
        self.strides = [times(self.strides[0], inner), *self.strides]
        groups = [[0, 1], *([i] for i in range(2, len(self.sizes)))]
        shape = ", ".join(
            f"{'' if x else '%c'}{n}" for x, n in zip(self.shape, self.sizes, strict=True)
        )
        self.add("expand_shape", f" {groups} output_shape [{shape}]", "into")
        if inner == 2:
            self.report()
            self.sizes, self.shape, self.strides = before
            self.add("collapse_shape", f" {groups}", "into")

    def report(self):
        count, name = 1 + 2 * len(self.sizes), f"{self.name}m"
        self.lines.append(
            f"{name}:{count + 1} = memref.extract_strided_metadata {self.name} : {self.type}"
            f" -> memref<i16>{', index' * count}"
        )
        self.lines += (f"func.call @show({name}#{i + 1}) : (index) -> ()" for i in range(count))


CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(9))
SHOW = """func.func private @show(%x: index) {
  %y = arith.index_cast %x : index to i64
  vector.print %y : i64
  return
}"""


@needs_llvm
def test_seeded_views_have_the_metadata_of_compiled_code(seeds=range(60)):
    body = "\n".join(line for seed in seeds for line in Chain(seed).lines)
    names, types = ", ".join(f"%c{n}" for n in range(9)), ", ".join(["index"] * 9)
    printed = run_mlir(f"""{SHOW}
      func.func private @views({names.replace(",", ": index,")}: index) {{\n{body}\nreturn }}
      func.func @main() {{\n{CONSTANTS}\ncall @views({names}) : ({types}) -> ()\nreturn }}""")
    silent = "\n".join(line for line in body.splitlines() if "@show" not in line)
    assert numbers(follow(f"{CONSTANTS}\n{silent}")[1]) == list(map(int, printed))


GEPS = [
    ("!llvm.struct<(i8, i64, i16)>", "1, 2"),
    ("!llvm.struct<packed (i8, i64, i16)>", "%k, 2"),
    ('!llvm.struct<"node", (i1, ptr, array<3 x struct<(i16, i8)>>, f64)>', "2, 2, %k, 1"),
    ("!llvm.struct<(i8, vector<3xi32>, i8)>", "1, 2"),
    ("!llvm.struct<(i8, vector<8xi1>, i24, f80, i128, bf16)>", "1, 5"),
    ("!llvm.struct<(i8, struct<()>, array<0 x i32>, i8)>", "1, 3"),
    ("!llvm.array<5 x array<3 x i48>>", "-1, 7, %k"),
    ("vector<4xi16>", "1, %k"),
    ("vector<16xf32>", "%k"),
    ("i256", "%k"),
]


@needs_llvm
def test_element_pointers_have_the_offsets_of_compiled_code():
    def gep(type, indices):
        inputs = "!llvm.ptr, i8" if "%" in indices else "!llvm.ptr"
        return f"""%k = llvm.mlir.constant(-3 : i8) : i8
          %q = llvm.getelementptr %p[{indices}] : ({inputs}) -> !llvm.ptr, {type}"""

    cases = "".join(
        f"""scf.execute_region {{ {gep(*case)}
          %n = llvm.ptrtoint %q : !llvm.ptr to i64
          %d = llvm.sub %n, %start : i64
          vector.print %d : i64
          scf.yield }}\n"""
        for case in GEPS
    )
    start = f"{SLOT}\n%start = llvm.ptrtoint %p : !llvm.ptr to i64"
    printed = run_mlir(f"func.func @main() {{ {start}\n{cases} return }}")
    found = [follow(f"{SLOT}\n{gep(*case)}")[0].descriptor.base for case in GEPS]
    assert numbers(found) == list(map(int, printed))


SLOT = "%one = llvm.mlir.constant(1 : i32) : i32\n%p = llvm.alloca %one x i512 : (i32) -> !llvm.ptr"


@pytest.mark.parametrize(
    ("flags", "indices", "is_poison"),
    [
        ("", "-1", False),
        ("inbounds", "-1", True),
        ("inbounds", "4", False),
        ("inbounds", "4, 1", True),
        ("inbounds", "5, -4", True),
        ("nusw", "-1", False),
        ("nusw", "%vast", True),
        ("nuw", "-1", True),
        ("nuw", "9", False),
    ],
)
def test_flags_of_an_element_pointer(flags, indices, is_poison):
    inputs = "!llvm.ptr, i64" if "%" in indices else "!llvm.ptr"
    mapped, _ = follow(f"""{SLOT}
      %vast = llvm.mlir.constant({1 << 60} : i64) : i64
      %q = llvm.getelementptr {flags} %p[{indices}] : ({inputs})
        -> !llvm.ptr, !llvm.array<4 x i32>""")
    assert mapped.poison is (TRUE if is_poison else FALSE)


ANY = "memref<?xi8, strided<[?], offset: ?>>"
GRID = "memref<?x?xi8, strided<[?, ?], offset: ?>>"
FLATTEN = f"%f = memref.collapse_shape %v [[0, 1]] : {GRID} into {ANY}"


def subview(first, count, step):
    return f"%v = memref.subview %m[%c{first}][%c{count}][%c{step}] : memref<8xi8> to {ANY}\n"


def grid(stride):
    return f"""%v = memref.reinterpret_cast %m to offset: [%c0], sizes: [%c2, %c2],
      strides: [%c{stride}, %c1] : memref<8xi8> to {GRID}\n"""


@pytest.mark.parametrize(
    ("body", "is_undefined"),
    [
        (subview(1, 4, 2), False),
        (subview(2, 4, 2), True),
        (subview(8, 0, 1), False),
        (subview(0, 4, 1) + f"%w = memref.cast %v : {ANY} to memref<4xi8>", False),
        (subview(0, 4, 1) + f"%w = memref.cast %v : {ANY} to memref<3xi8>", True),
        (subview(1, 4, 1) + f"%w = memref.cast %v : {ANY} to memref<4xi8>", True),
        (subview(0, 4, 2) + f"%w = memref.cast %v : {ANY} to memref<4xi8>", True),
        (grid(2) + FLATTEN, False),
        (grid(3) + FLATTEN, True),
        (
            """%u = memref.cast %m : memref<8xi8> to memref<*xi8>
            %w = memref.cast %u : memref<*xi8> to memref<?x?xi8>""",
            True,
        ),
    ],
)
def test_false_claims_are_undefined(body, is_undefined):
    mapped, _ = follow(f"{CONSTANTS}\n%m = memref.alloca() : memref<8xi8>\n{body}")
    assert mapped.ub is (TRUE if is_undefined else FALSE)


def test_view_of_bytes_moves_the_base():
    mapped, _ = follow(f"""{CONSTANTS}
      %m = memref.alloca() : memref<64xi8>
      %v = memref.view %m[%c8][%c3] : memref<64xi8> to memref<2x?xi32>""")
    bits = [term.bits for term in mapped.descriptor.terms]
    assert bits == [8, 0, 2, 3, 3, 1]
    assert locator(2, 4)(*bits, 1, 2) == (28, True)
    assert not locator(2, 4)(*bits, 0, 3)[1]


def test_what_does_not_depend_on_an_unknown_is_known():
    result = "memref<2x?xf32, strided<[?, 2], offset: ?>>"
    body = f"%v = memref.subview %m[%i, 1][2, %i][1, 2] : memref<?x?xf32> to {result}"
    mapped, _ = follow(body, "%m: memref<?x?xf32>, %i: index")
    assert numbers(mapped.descriptor.terms) == [None, None, 2, None, None, 2]


@pytest.mark.parametrize(
    ("pointee", "indices", "result", "offset"),
    [
        ("!spirv.struct<(i32 [4], !spirv.rtarray<f32, stride=16> [32])>", (1, 2), "f32", 64),
        ("!spirv.struct<(i8, vector<3xf32>)>", (1, 2), "f32", 24),
        ("!spirv.matrix<3 x vector<2xf32>>", (2,), "vector<2xf32>", 16),
        ("!spirv.array<2 x i32>", (2,), "i32", None),
    ],
)
def test_access_chain(pointee, indices, result, offset):
    pointer = f"!spirv.ptr<{pointee}, Function>"
    mapped, _ = follow(f"""
      %c1 = spirv.Constant 1 : i32
      %c2 = spirv.Constant 2 : i32
      %p = spirv.Variable : {pointer}
      %q = spirv.AccessChain %p[{", ".join(f"%c{x}" for x in indices)}]
        : {pointer}{", i32" * len(indices)} -> !spirv.ptr<{result}, Function>""")
    assert (None if mapped.poison is TRUE else mapped.descriptor.address().bits) == offset


@pytest.mark.parametrize(
    ("type", "expected"),
    [
        ("memref<2x?x4xi8>", (0, (None, 4, 1))),
        ("memref<2x3xi8, affine_map<(i, j) -> (i, j)>>", (0, (3, 1))),
        ("memref<2x3xi8, affine_map<(i, j) -> ((i + 1) * 8 + j * 2 - 3)>>", (5, (8, 2))),
        ("memref<2x3xi8, affine_map<(i, j)[s, t] -> (i * s + t + j)>>", (None, (None, 1))),
        ("memref<2x3xi8, affine_map<(i, j) -> (i floordiv 2 + j)>>", None),
        ("memref<2x3xi8, affine_map<(i, j) -> (j, i)>>", None),
        ("memref<*xi8>", None),
    ],
)
def test_strides_of_a_type(type, expected):
    found = strided_of(MODELS, parse_type(type))
    assert (found and (found.offset, found.strides)) == expected


def test_span_of_a_buffer_that_runs_backwards():
    buffer = Descriptor.of_terms(list(map(as_address, (8, 3, 4, 2, -1, 10))), 2)
    assert numbers(buffer.span) == [8, 36]


def test_chain_ends_at_the_allocation_or_at_the_first_view_that_is_no_cast():
    body = subview(0, 4, 1) + f"%w = memref.cast %v : {ANY} to memref<4xi8>"
    module = read(f"{CONSTANTS}\n%m = memref.alloc() : memref<8xi8>\n{body}")
    (cast,) = (op.results[0] for op in walk(module) if op_name(op) == "memref.cast")
    assert isinstance(view_chain(MODELS, cast).action, Allocate)
    assert op_name(view_chain(MODELS, cast, casts_only=True).base.op) == "memref.subview"
