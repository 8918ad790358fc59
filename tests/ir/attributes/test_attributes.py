"""Attributes keep their exact meaning, whether we read them or xDSL did."""

import random
import tracemalloc

import pytest
from xdsl.context import Context
from xdsl.dialects import arith, builtin
from xdsl.parser import Parser

from kildall.ir.attributes import (
    attribute_text,
    attribute_type,
    dense_attr,
    dense_bits,
    float_attr,
    float_bits,
    integer_attr,
    parse_attribute,
    parse_type,
    symbol_references,
)
from kildall.ir.errors import KildallError
from support import needs_llvm
from support.text import as_mlir_reads

SHARED_WITH_XDSL = [
    *("1 : i64", "-1 : i8", "255 : ui8", "true", "7 : index", "1.5 : bf16", "0x7F800000 : f32"),
    *('"a\\22b"', '@a::@"b c"', "unit", "[1, [], {a, b = 2 : i32}]", "array<i32: 1, -2>"),
    *("array<i1: true>", "array<i64>", "dense<[[1, 2], [3, -4]]> : tensor<2x2xi3>"),
    *("dense<1.0> : vector<4xf16>", "dense<> : tensor<0xi32>"),
    *("dense<[true, false]> : tensor<2xi1>", "strided<[]>", "strided<[-1], offset: ?>"),
    *("affine_map<(d0, d1)[s0] -> (d0 + s0, d1 * 2)>", "strided<[?, 1], offset: 3>"),
    *("i0", "si7", "f8E4M3FN", "none", "tuple<i1, complex<f32>>", "(i32) -> (() -> ())"),
    *("vector<[4]x2xi1>", "tensor<*xf32>", 'tensor<0x?xf32, "e">', "memref<*xi8, 1>"),
    *("memref<?x4xf32, strided<[4, 1], offset: ?>, 1>", 'loc("a":1:2)'),
]
BEYOND_XDSL = [
    *("1.0 : f80", "0x7F800001 : f32", "array<f32: 0x7F800000>", '"\\FF"', '"typed" : i8'),
    *("dense<[1, -2]> : vector<2xi128>", 'dense<["a", "b>"]> : tensor<2x!my.string>'),
    *("dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>", "sparse<[[0]], [1]> : tensor<4xi32>"),
    *("distinct[0]<1>", "#my.a<x> : i32", '#my<"old">', "!llvm.struct<packed (i32)>"),
    "affine_map<(d0)[s0] -> (d0 * s0 - 3, (d0 - s0) mod 4, d0 - (s0 + 1) * 2)>",
    "array<ui1: true, false>",
    *("affine_set<(d0) : (d0 - 1 >= 0, d0 == 0)>", 'loc(fused<1>["a":1 to 2:3, unknown])'),
]


def by_xdsl(text):
    return Parser(Context(allow_unregistered=True), text).parse_attribute()


def on_an_op(texts):
    entries = ", ".join(f"a{index} = {text}" for index, text in enumerate(texts))
    return as_mlir_reads(f'"my.op"() {{{entries}}} : () -> ()')


@pytest.mark.parametrize("text", SHARED_WITH_XDSL + BEYOND_XDSL)
def test_text_comes_back_as_it_came(text):
    assert attribute_text(parse_attribute(text)) == text


@pytest.mark.parametrize("text", SHARED_WITH_XDSL)
def test_builtin_attributes_are_xdsls_own(text):
    theirs = by_xdsl(text)
    assert parse_attribute(text) == theirs
    assert hash(parse_attribute(text)) == hash(theirs)
    assert parse_attribute(attribute_text(theirs)) == theirs


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("tensor< 4 x ? x f32 >", "tensor<4x?xf32>"),
        ("!spirv.array<4 x i32, stride = 4>", "!spirv.array<4xi32,stride=4>"),
        ("!llvm.struct<(i32, !llvm.ptr)>", "!llvm.struct<(i32,ptr)>"),
        ("memref<4xf32, affine_map<(i) -> (i)>, 0>", "memref<4xf32>"),
        ("255 : i8", "-1 : i8"),
        ("dense<[2, 2]> : tensor<2xi8>", 'dense<"0x02"> : tensor<2xi8>'),
        ('"é"', '"\\C3\\A9"'),
        ('dense<[1, // 1) is > "0\n2]> : tensor<2xi8>', "dense<[1, 2]> : tensor<2xi8>"),
    ],
)
def test_spellings_of_one_thing_are_equal(one, other):
    assert {parse_attribute(one)} == {parse_attribute(other)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("#my.a<x y>", "#my.a<xy>"),
        ("#my.a<x//y>", "#my.a<x//z>"),
        ('#my.a<"x y">', '#my.a<"x  y">'),
        ("0.0 : f32", "-0.0 : f32"),
        ("0x7FC00000 : f32", "0x7FC00001 : f32"),
        ("0x7E00 : f16", "0x7C01 : f16"),
    ],
)
def test_different_things_are_unequal(one, other):
    assert parse_attribute(one) != parse_attribute(other)


def test_a_bf16_is_rounded_once():
    # Just above a tie, by less than an f32 can hold.
    assert float_bits(parse_attribute("1.0039062501 : bf16")) == 0x3F81


def test_dialect_attributes_get_xdsls_class_where_it_is_faithful():
    assert parse_attribute("#arith.overflow<nsw>") == arith.IntegerOverflowAttr(
        [arith.IntegerOverflowFlag.NSW]
    )


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_every_half_float_keeps_its_bits(name):
    type = parse_type(name)
    assert all(float_bits(float_attr(bits, type)) == bits for bits in range(2**16))


@needs_llvm
@pytest.mark.parametrize(("name", "width"), [("f16", 16), ("bf16", 16), ("f32", 32), ("f64", 64)])
def test_mlir_agrees_on_floats(name, width):
    chance, type = random.Random(1), parse_type(name)
    patterns = [
        0,
        1,
        1 << width - 1,
        2**width - 1,
        *(chance.getrandbits(width) for _ in range(200)),
    ]
    ours = [attribute_text(float_attr(bits, type)) for bits in patterns]
    decimals = [
        f"{chance.uniform(-9, 9):.9f}e{chance.randint(-46, 40)} : {name}" for _ in range(200)
    ]
    patterns += [float_bits(parse_attribute(text)) for text in decimals]
    assert on_an_op(ours + decimals) == on_an_op(f"{bits:#x} : {name}" for bits in patterns)


def test_integers_are_made_from_their_bits():
    assert integer_attr(255, builtin.i8) == builtin.IntegerAttr(-1, 8)
    assert integer_attr(255, parse_type("ui8")).value.data == 255
    assert integer_attr(2**64 - 1, builtin.IndexType()).value.data == -1


@pytest.mark.parametrize(
    ("text", "bits"),
    [
        ("dense<0xFF800000> : tensor<2xf32>", [0xFF800000]),
        ("dense<[0.0, -0.0]> : tensor<2xf16>", [0, 0x8000]),
        ("dense<[[-1, 2], [3, 4]]> : tensor<2x2xi4>", [15, 2, 3, 4]),
        ("dense<[5, 5]> : vector<2xindex>", [5]),
        ("dense<-1> : tensor<3xi128>", [2**128 - 1]),
        ('dense<"0x010203FFFFFF"> : tensor<2xi24>', [0x030201, 0xFFFFFF]),
        ("dense<> : tensor<0xi8>", []),
    ],
)
def test_dense_bits(text, bits):
    attribute = parse_attribute(text)
    assert list(dense_bits(attribute)) == bits
    assert dense_attr(attribute_type(attribute), bits) == attribute


@pytest.mark.parametrize(
    "text",
    [
        "1 : i8",
        "dense_resource<a> : tensor<1xi8>",
        "dense<1.0> : tensor<1xf8E5M2>",
        *BEYOND_XDSL[6:9],
    ],
)
def test_other_attributes_have_no_dense_bits(text):
    assert dense_bits(parse_attribute(text)) is None
    assert attribute_text(attribute_type(parse_attribute(text))) == text.rpartition(" : ")[2]


@needs_llvm
@pytest.mark.parametrize("width", [1, 7, 8, 24, 32, 48, 64, 80])
def test_mlir_agrees_on_long_lists(width):
    chance, type = random.Random(width), parse_type(f"tensor<3x43xi{width}>")
    bits = [chance.getrandbits(width) for _ in range(129)]
    attribute = dense_attr(type, bits)
    for text in attribute_text(attribute), str(attribute):
        printed = on_an_op([text]).partition("a0 = ")[2].partition("}")[0]
        assert printed.startswith('dense<"0x')
        assert list(dense_bits(parse_attribute(printed))) == bits


def test_xdsl_accepts_and_prints_our_dense_attributes():
    zeros = dense_attr(parse_type("vector<2xf32>"), [0, 0x80000000])
    arith.ConstantOp(zeros).verify()
    assert str(zeros) == "dense<[0.000000e+00, -0.000000e+00]> : vector<2xf32>"
    assert dense_attr(parse_type("vector<3xi8>"), [255]).get_values() == (-1, -1, -1)


def test_a_huge_splat_costs_nothing():
    tracemalloc.start()
    splat = parse_attribute("dense<1.0> : tensor<10000x10000xf32>")
    assert splat == dense_attr(attribute_type(splat), dense_bits(splat))
    assert str(splat) == "dense<1.000000e+00> : tensor<10000x10000xf32>"
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize("parse", [parse_attribute, by_xdsl])
def test_symbol_references_are_found_anywhere(parse):
    text = '[@a::@b, {k = #my.x<"@no", @"c d" :: @e>}, tensor<1xi1, @f>, !my.t<@g>, "@no"]'
    assert list(symbol_references(parse(text))) == [("a", "b"), ("c d", "e"), ("f",), ("g",)]
    assert not symbol_references(parse("1 : i32"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-129 : i8", "out of range"),
        ("128 : si8", "out of range"),
        ("-1 : ui8", "out of range"),
        ("0x10000 : f16", "out of range"),
        ("1.0 : i32", "a float is not a value"),
        ("9" * 1_000_001, "at most 1,000,000 digits"),
        ("dense<0> : tensor<f32>", "needs a decimal point"),
        ("dense<[1, 2]> : tensor<3xi8>", "do not make"),
        ("dense<[[1], [2, 3]]> : tensor<3xi8>", "do not make"),
        ("dense<[1]> : tensor<99999999999x99999999999xi8>", "do not make"),
        ('dense<"0x010"> : tensor<2xi8>', "do not make"),
        ("dense<1> : tensor<?xi8>", "static shape"),
        ("{a, a}", "appears twice"),
        ('"open', "not closed"),
        ("#my.a<(>", "expected '\\)'"),
        ("#alias", "not defined"),
        ("affine_map<(i) -> (i * i)>", "not affine"),
        ("affine_map<(i) -> (" + "+".join("i" * 300) + ")>", "at most 200 deep"),
        ("[" * 5000, "at most 64 deep"),
        ("tuple<" * 5000, "at most 64 deep"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(KildallError, match=message):
        parse_attribute(text)


def test_the_deepest_attributes_can_be_compared():
    text = "tuple<" * 62 + "i1" + ">" * 62
    assert {parse_attribute(text)} == {parse_attribute(f" {text}")}
    assert attribute_text(parse_attribute(text)) == text
