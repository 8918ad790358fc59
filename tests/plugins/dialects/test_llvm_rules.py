"""The rewrites of LLVM's ops on pointers."""

import pytest

from support.transforms import returned, transformed

VALUES = """%zero = llvm.mlir.constant(0 : i64) : i64
%minus = llvm.mlir.constant(-1 : i8) : i8
%far = llvm.mlir.constant(268435456 : i64) : i64
%null = llvm.mlir.zero : !llvm.ptr
%slot = llvm.alloca %far x i8 : (i64) -> !llvm.ptr
%made = llvm.inttoptr %zero : i64 to !llvm.ptr
"""


def canonical(op, type):
    body = f"{VALUES} %r = {op}\n llvm.return %r : {type}"
    return transformed(f"llvm.func @f(%p: !llvm.ptr, %i: i64) -> {type} {{{body}}}", "canonicalize")


@pytest.mark.parametrize(
    ("indices", "types", "left"),
    [
        ("%zero, 0", "i64", "llvm.return %p"),
        ("%minus, %i", "i8, i64", "%p[-1, %i]"),
        ("%zero, %far", "i64, i64", "%p[0, %far]"),
    ],
)
def test_constant_indices(indices, types, left):
    op = (
        f"llvm.getelementptr %p[{indices}] : (!llvm.ptr, {types}) -> !llvm.ptr, !llvm.array<4 x i8>"
    )
    assert left in canonical(op, "!llvm.ptr")


@pytest.mark.parametrize(
    ("comparison", "value"),
    [
        ('"ule" %p, %p', "true"),
        ('"ne" %made, %null', "false"),
        ('"eq" %null, %slot', "false"),
        ('"slt" %null, %slot', "?"),
        ('"eq" %p, %null', "?"),
    ],
)
def test_comparisons(comparison, value):
    assert returned(canonical(f"llvm.icmp {comparison} : !llvm.ptr", "i1")) == value
