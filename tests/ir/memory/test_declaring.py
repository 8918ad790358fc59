"""A plugin's view is run from its declaration alone."""

import pytest

from kildall.ir.interpreter import Interpreter, ReachedUndefined
from kildall.ir.models import Dialect, Effect, Expression, Models, OpModel, View
from kildall.ir.text import read_module
from kildall.plugins.dialects import DIALECTS


def drop(at, viewing, count):
    source = viewing.source
    at.ub_if(count.ugt(source.sizes[0]), "there are not so many elements")
    return source._replace(offset=source.position([count]), sizes=(source.sizes[0] - count,))


def dropping(op):
    buffer, count = op.operands
    return View(buffer, mapping=Expression(drop, [count]))


def row(op):
    return View(op.operands[0], op.operands[1:])


ACTIONS = {"acme.drop": dropping, "acme.row": row}
OPS = [OpModel(name, 2, 1, effects=Effect.NONE, action=each) for name, each in ACTIONS.items()]
MODELS = Models([*DIALECTS, Dialect("acme", OPS)])
REST = "memref<?xi32, strided<[1], offset: ?>>"
TEXT = f"""
memref.global constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @f(%row: index, %count: index) -> i32 {{
  %c0 = arith.constant 0 : index
  %m = memref.get_global @table : memref<2x3xi32>
  %r = "acme.row"(%m, %row) : (memref<2x3xi32>, index) -> memref<3xi32>
  %v = "acme.drop"(%r, %count) : (memref<3xi32>, index) -> {REST}
  %x = memref.load %v[%c0] : {REST}
  return %x : i32
}}"""


def run(*arguments):
    return Interpreter(MODELS).call(read_module(TEXT, MODELS.syntax).ops.last, arguments)


def test_views_compose():
    assert [run(*at)[0] for at in ((0, 0), (0, 2), (1, 1))] == [1, 3, 5]


@pytest.mark.parametrize(
    ("at", "reason"), [((0, 4), "not so many"), ((0, 3), "out of bounds"), ((2, 0), "poison")]
)
def test_beyond_the_buffer(at, reason):
    with pytest.raises(ReachedUndefined, match=reason):
        run(*at)
