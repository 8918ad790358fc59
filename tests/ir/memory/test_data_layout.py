"""What is certain of a type's place in memory, with and without a stated target."""

import pytest

from kildall.ir.attributes import parse_type
from kildall.ir.memory import agreed, data_layouts
from support.ops import MODELS
from support.text import read

DLTI = """dlti.dl_spec = #dlti.dl_spec<!llvm.ptr = dense<32> : vector<4xi64>,
  i64 = dense<[32, 64]> : vector<2xi64>, "dlti.endianness" = "big">"""
ENTRIES = "dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<i64, dense<64> : vector<2xi64>>>"
STRING = 'llvm.data_layout = "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8-a:8"'


def layouts(attributes):
    module = read(f"module attributes {{{attributes}}} {{ func.func private @f() }}")
    return data_layouts(MODELS.within(module), module.body.block.first_op)


@pytest.mark.parametrize(
    ("attributes", "type", "on_host", "is_certain"),
    [
        ("", "i64", 8, True),
        ("", "!llvm.struct<(i8, i32)>", 8, True),
        ("", "!llvm.struct<packed (i8, i64)>", 9, True),
        ("", "complex<f32>", 8, True),
        ("", "vector<2x4xf32>", 32, True),
        ("", "index", 8, False),
        ("", "!llvm.ptr", 8, False),
        ("", "!llvm.struct<(i32, i64)>", 16, False),
        ("", "memref<4xf32>", 40, False),
        (DLTI, "!llvm.struct<(ptr, i64)>", 12, True),
        (DLTI, "!llvm.ptr<3>", 4, True),
        (ENTRIES, "!llvm.struct<(i32, i64)>", 16, True),
        (STRING, "!llvm.struct<(i8, ptr, i32)>", 7, True),
        ('llvm.data_layout = "e-p:32:32"', "!llvm.struct<(i32, i64)>", 12, False),
        ('llvm.data_layout = "E-p:32:32-i64:64"', "!llvm.struct<(i8, i128)>", 24, False),
    ],
)
def test_size(attributes, type, on_host, is_certain):
    def size(layout):
        return layout.placement(parse_type(type)).size

    found = layouts(attributes)
    assert (size(found[0]), agreed(found, size) is not None) == (on_host, is_certain)


@pytest.mark.parametrize(("attributes", "is_big"), [("", None), (DLTI, True), (STRING, False)])
def test_byte_order(attributes, is_big):
    assert agreed(layouts(attributes), lambda layout: layout.is_big_endian) is is_big


@pytest.mark.parametrize("type", ["vector<[4]xi32>", '!llvm.struct<"s", opaque>', "!my.type"])
def test_type_of_no_known_size(type):
    assert layouts("")[0].placement(parse_type(type)) is None
