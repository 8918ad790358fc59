"""Ops as xDSL's own parser builds them, and the fallback for dialects that have no plugin."""

import pytest
from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import IntegerAttr, i8
from xdsl.interfaces import HasFolderInterface
from xdsl.ir import Block
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.traits import ConstantLike, Pure

from kildall.ir.adapter.nodes import op_name, walk
from kildall.ir.models import Effect
from kildall.ir.verify import verify
from support.ops import MODELS, POISON, float_of, outcome


def parsed(line):
    """The op on the last line, after xDSL has parsed it."""
    context = Context(allow_unregistered=True)
    for name, load in get_all_dialects().items():
        context.register_dialect(name, load)
    arguments = "%x: i8, %f: f32, %t: tensor<1xf32>, %c: complex<f32>, %p: !llvm.ptr"
    module = Parser(
        context, f"func.func @f({arguments}) {{\n{line}\nfunc.return\n}}"
    ).parse_module()
    verify(module, MODELS)
    return next(op for op in walk(module) if op_name(op) == "func.return").prev_op


@pytest.mark.parametrize(
    ("line", "operands", "expected"),
    [
        ("%r = llvm.add %x, %x : i8", (127, 1), 128),
        ("%r = llvm.add %x, %x overflow<nsw> : i8", (127, 1), POISON),
        ("%r = llvm.trunc %x overflow<nuw> : i8 to i4", (16,), POISON),
        ("%r = llvm.udiv exact %x, %x : i8", (3, 2), POISON),
        ('%r = llvm.icmp "ugt" %x, %x : i8', (255, 1), 1),
        ('%r = llvm.fcmp "olt" %f, %f : f32', (0, float_of(1)), 1),
        ("%r = arith.muli %x, %x overflow<nuw> : i8", (16, 16), POISON),
        ("%r = math.sqrt %f : f32", (float_of(9),), float_of(3)),
        (
            "%r = tosa.clamp %t {min_val = 1.0 : f32, max_val = 2.0 : f32} "
            ": (tensor<1xf32>) -> tensor<1xf32>",
            ((float_of(3),),),
            (float_of(2),),
        ),
    ],
)
def test_meaning_of_an_xdsl_op(line, operands, expected):
    op = parsed(line)
    assert outcome(MODELS.semantics(op, MODELS.of(op)), operands) == expected


def test_a_pure_op_has_no_effects_but_is_never_speculated():
    op = parsed('%r = "varith.add"(%x, %x) : (i8, i8) -> i8')
    model = MODELS.of(op)
    assert MODELS.effects(op, model) == Effect.NONE
    assert not MODELS.speculatable(op, model)
    assert MODELS.semantics(op, model) is None


def test_an_op_with_no_traits_may_do_anything():
    op = parsed('"test.op"(%x) : (i8) -> ()')
    assert MODELS.effects(op, MODELS.of(op)) == Effect.ANY


def test_a_complex_constant_is_read_as_its_parts():
    op = parsed("%r = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>")
    assert MODELS.constant(op, MODELS.of(op)) == (float_of(1), float_of(2))


@pytest.mark.parametrize(
    "line",
    [
        '"acme.unregistered"() : () -> ()',
        '%r = "complex.neg"(%c) <{strange}> : (complex<f32>) -> complex<f32>',
        '%r = "arith.addi"(%x, %x) <{strange}> : (i8, i8) -> i8',
        '"llvm.inline_asm"() <{asm_string = "", constraints = ""}> : () -> ()',
    ],
)
def test_what_is_not_understood_has_no_model(line):
    assert MODELS.of(parsed(line)) is None


@irdl_op_definition
class Reciprocal(IRDLOperation, HasFolderInterface):
    name = "acme.reciprocal"
    input = operand_def()
    result = result_def()
    traits = traits_def(Pure())

    def fold(self):
        value = ConstantLike.get_constant_value(self.input)
        return None if value is None else (IntegerAttr(100 // value.value.data, i8),)


def test_a_folder_runs_on_a_scratch_copy():
    (argument,) = Block(arg_types=[i8]).args
    op = Reciprocal.create(operands=[argument], result_types=[i8])
    fold = MODELS.of(op).fold
    assert fold(op, [IntegerAttr(4, i8)]) == [IntegerAttr(25, i8)]
    assert fold(op, [None]) is None
    assert fold(op, [IntegerAttr(0, i8)]) is None
    assert [use.operation for use in argument.uses] == [op]
