"""Attributes that promise something, and attributes that nobody knows."""

import pytest

from kildall.plugins import validate
from support.pairs import function, outcome

NOUNDEF, RANGE = "{llvm.noundef}", "{llvm.range = #llvm.constant_range<i8, 0, 4>}"
SAME = "return %x : i8"
TOUCHES_Y = "%z = arith.andi %y, %c0_i8 : i8; %r = arith.ori %x, %z : i8; return %r : i8"
MASKS = "%r = arith.andi %x, %c3_i8 : i8; return %r : i8"
CALLS = "%r = call @g(%x, %y) : (i8, i8) -> i8; return %r : i8"


def f(body=SAME, x="", y="", result="", name="@f"):
    return function(name, f"(%x: i8 {x}, %y: i8 {y}) -> (i8 {result})", body)


def g(**attributes):
    return f(name="private @g", **attributes)


def external(attributes=""):
    return f"func.func private @g(i8 {attributes}, i8) -> i8"


def slot(allocated, loaded, value="%x"):
    return f(
        f"%p = llvm.alloca %c1_i32 x i8 {{alignment = {allocated}}} : (i32) -> !llvm.ptr;"
        f"llvm.store {value}, %p : i8, !llvm.ptr;"
        f"%r = llvm.load %p {{alignment = {loaded}}} : !llvm.ptr -> i8; return %r : i8"
    ).replace("arith.constant 1 : i32", "llvm.mlir.constant(1 : i32) : i32")


def buffers(attributes, *order):
    stores = (f"memref.store %c{n}_i8, %m{n}[] : memref<i8>;" for n in order)
    signature = f"(%m0: memref<i8> {attributes}, %m1: memref<i8>)"
    return function("@f", signature, "".join(stores) + "return")


PAIRS = {
    "noundef added": (f(), f(y=NOUNDEF), "ub"),
    "noundef added to a result": (f(), f(result=NOUNDEF), "ub"),
    "noundef dropped": (f(y=NOUNDEF), f(), "proved"),
    "noundef relied on": (f(y=NOUNDEF), f(TOUCHES_Y, y=NOUNDEF), "proved"),
    "noundef carried to the result": (f(x=NOUNDEF), f(result=NOUNDEF), "proved"),
    "noundef added to a callee": (f(CALLS) + g(), f(CALLS) + g(y=NOUNDEF), "ub"),
    "a call made where it was not": (f() + g(y=NOUNDEF), f(CALLS) + g(y=NOUNDEF), "ub"),
    "a range added": (f(), f(x=RANGE), "unsupported"),
    "a range moved": (f(y=RANGE), f(x=RANGE), "unsupported"),
    "a range kept": (f(TOUCHES_Y, x=RANGE), f(x=RANGE), "proved"),
    "a range relied on": (f(MASKS, x=RANGE), f(x=RANGE), "unsupported"),
    "a callee's range": (f() + g(x=RANGE), f(CALLS) + g(x=RANGE), "unsupported"),
    "a declaration's new promise": (
        f(CALLS) + external(),
        f(CALLS) + external(NOUNDEF),
        "unsupported",
    ),
    "a declaration's old promise": (
        f(f"%dead = arith.addi %x, %y : i8; {CALLS}") + external(NOUNDEF),
        f(CALLS) + external(NOUNDEF),
        "proved",
    ),
    "noalias relied on": (
        buffers("{llvm.noalias}", 0, 1),
        buffers("{llvm.noalias}", 1, 0),
        "unsupported",
    ),
    "an access more aligned": (slot(1, 1), slot(1, 16), "unsupported"),
    "a slot less aligned": (slot(16, 16), slot(1, 16), "unsupported"),
    "alignment excuses nothing": (slot(4, 4), slot(4, 4, "%y"), "value"),
    "an unknown attribute added": (
        f(MASKS),
        f(MASKS.replace("_i8 :", "_i8 {acme.saturate} :")),
        "unsupported",
    ),
    "an unknown attribute kept": (f(x="{acme.name}"), f(MASKS, x="{acme.name}"), "value"),
}


@pytest.mark.parametrize("name", PAIRS)
def test_pairs(name):
    before, after, expected = PAIRS[name]
    assert outcome(validate(before, after).functions[0]) == expected
