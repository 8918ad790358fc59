"""How far xDSL's traits are believed."""

import pytest
from xdsl.backend.register_allocatable import RegisterAllocatedMemoryEffect
from xdsl.dialects.builtin import IntegerAttr, i8
from xdsl.dialects.func import FuncOp
from xdsl.interfaces import HasFolderInterface
from xdsl.ir import Dialect as XdslDialect
from xdsl.irdl import (
    IRDLOperation,
    attr_def,
    irdl_op_definition,
    opt_operand_def,
    result_def,
    traits_def,
)
from xdsl.traits import (
    ConstantLike,
    HasAncestor,
    MemoryEffect,
    MemoryWriteEffect,
    Pure,
    SymbolOpInterface,
)

from kildall.ir.adapter.stock import is_stock
from kildall.ir.models import Dialect
from kildall.ir.models.fallback import HARMLESS_STOCK_OPS
from kildall.plugins import Registry, hookimpl, optimize, parse, to_text
from support.ops import MODELS


def survivors(name, rest, registry=None):
    """How many of two equal ops with unused results are left."""
    op = f'"{name}"{rest}'
    text = f"func.func @f(%a: i32) {{\n%x = {op}\n%y = {op}\nreturn\n}}"
    module = parse(text, registry=registry, mlir_opt="none")
    optimize(module)
    return to_text(module).count(name)


@pytest.mark.parametrize(
    ("name", "rest", "left"),
    [
        ("rv32.li", "() {immediate = 93 : i32} : () -> !riscv.reg<a7>", 2),
        ("rv64.get_register", "() : () -> !riscv.reg<a0>", 2),
        ("wasmssa.rem_ui", "(%a, %a) : (i32, i32) -> i32", 2),
        ("wasmssa.trunc", "(%a) : (i32) -> i32", 2),
        ("bigint.floordiv", "(%a, %a) : (i32, i32) -> i32", 2),
        ("shard.all_reduce", "(%a) : (i32) -> i32", 2),
        ("equivalence.const_class", "(%a) {value = 1 : i32} : (i32) -> i32", 2),
        ("complex.create", "(%a, %a) : (i32, i32) -> complex<i32>", 0),
        ("hw.constant", "() {value = 1 : i32} : () -> i32", 0),
    ],
)
def test_only_the_harmless_ops_of_xdsl_go(name, rest, left):
    assert survivors(name, rest) == left


def test_each_harmless_op_is_one_that_xdsl_has():
    classes = {name: MODELS.factory.op_class(name) for name in HARMLESS_STOCK_OPS}
    assert all(is_stock(cls) and cls.name == name for name, cls in classes.items())


class _Broken(MemoryEffect):
    @classmethod
    def get_effects(cls, op):
        raise KeyError("missing")


@pytest.mark.parametrize(
    ("declared", "takes_operand", "left"),
    [
        ((Pure(),), False, 0),
        ((Pure(), HasAncestor(FuncOp)), True, 0),
        ((ConstantLike(),), False, 0),
        ((ConstantLike(), Pure()), True, 0),
        ((ConstantLike(), MemoryWriteEffect()), False, 2),
        ((ConstantLike(), RegisterAllocatedMemoryEffect()), False, 2),
        ((Pure(), MemoryWriteEffect()), False, 2),
        ((Pure(), HasAncestor(FuncOp)), False, 2),
        ((Pure(), SymbolOpInterface()), False, 2),
        ((_Broken(),), False, 2),
    ],
)
def test_a_users_class_is_believed_in_all_that_it_says(declared, takes_operand, left):
    class Thing(IRDLOperation, HasFolderInterface):
        name = "acme.thing"
        value = attr_def()
        result = result_def()
        traits = traits_def(*declared)
        if takes_operand:
            input = opt_operand_def()

        def fold(self):
            return (IntegerAttr(1, i8),)

    dialect = Dialect("acme", xdsl=XdslDialect("acme", [irdl_op_definition(Thing)]))

    class Acme:
        @hookimpl
        def kildall_dialects(self):
            return [dialect]

    operands, types = ("%a", "i32") if takes_operand else ("", "")
    rest = f"({operands}) {{value = 1}} : ({types}) -> !riscv.reg<a0>"
    assert survivors("acme.thing", rest, Registry([Acme()])) == left
