"""A rule whose proof picks what an op chooses fires only where nothing else sees the choice."""

from dataclasses import replace

import pytest

from kildall.ir import op_name
from kildall.ir.editor import Editor
from kildall.ir.models import Models
from kildall.ir.rules.driver import Canonicalizer
from kildall.plugins import parse, to_text
from kildall.plugins.dialects import DIALECTS
from kildall.plugins.host.registry import default_registry
from kildall.plugins.rules import Rewrite, Types, Value, arith, op, rule, widths
from kildall.plugins.rules.bitwise import shift_there_and_back
from kildall.plugins.rules.floating_point import cancel_negations
from kildall.plugins.testing import assert_proved

MODELS = default_registry().models


@rule(types=widths(8))
def shift_once(x: Value, y: Value, n: Value):
    return Rewrite(op.add(op.shl(x, n), op.shl(y, n)), op.shl(op.add(x, y), n))


@rule(types=Types("f16"))
def negate_factor(x: Value):
    return Rewrite(op.fneg(op.fmul(x, 2.0)), op.fmul(x, -2.0))


def fires(pattern, body, type="i8", models=MODELS):
    returned = ", ".join([type] * (body.rpartition("return")[2].count(",") + 1))
    module = parse(
        f"func.func @f(%x: T, %y: T, %n: T) -> ({returned}) {{ {body} : {returned} }}".replace(
            "T", type
        )
    )
    count = Canonicalizer([pattern], MODELS).run(Editor(module, models)).rewrites
    parse(to_text(module))
    return count > 0


def shifts(amount, second="%b", also=""):
    return f"""%three = spirv.Constant 3 : i8
      %a = spirv.ShiftLeftLogical %x, {amount} : i8, i8
      %b = spirv.ShiftLeftLogical %y, {amount} : i8, i8
      %r = spirv.IAdd %a, {second} : i8
      return %r{also}"""


def test_the_rules_are_proved():
    assert_proved(shift_once)
    assert_proved(negate_factor)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (shifts("%n"), True),
        (shifts("%n", also=", %a"), False),
        (shifts("%n", second="%a"), False),  # Twice one value is even.
        (shifts("%three", also=", %a"), True),
    ],
)
def test_an_arbitrary_value_stays_hidden(body, expected):
    assert fires(shift_once, body) == expected


@pytest.mark.parametrize(("also", "expected"), [("", True), (", %product", False)])
def test_a_new_nan_stays_hidden(also, expected):
    body = f"""%two = arith.constant 2.0 : f16
      %product = arith.mulf %x, %two : f16
      %r = arith.negf %product : f16
      return %r{also}"""
    assert fires(negate_factor, body, "f16") == expected


def test_a_choice_does_not_matter_where_the_root_is_arbitrary_too():
    body = """%a = spirv.ShiftLeftLogical %x, %n {no_unsigned_wrap} : i8, i8
      %r = spirv.ShiftRightLogical %a, %n : i8, i8
      return %r, %a"""
    assert fires(shift_there_and_back, body)


@pytest.mark.parametrize("weak", ["arith.mulf", "arith.negf", None])
@pytest.mark.parametrize("weaken", [lambda model: None, replace])
def test_no_rule_matches_an_op_that_lacks_its_dialects_own_model(weak, weaken):
    class Weaker(Models):
        def of(self, op):
            model = super().of(op)
            return weaken(model) if op_name(op) == weak else model

    body = """%a = arith.negf %x : f32
      %b = arith.negf %y : f32
      %r = arith.mulf %a, %b : f32
      return %r"""
    assert fires(cancel_negations, body, "f32", Weaker(DIALECTS)) == (weak is None)


@pytest.mark.parametrize(("width", "expected"), [(64, True), (32, False)])
def test_a_rule_sees_the_index_width_of_the_editor(width, expected):
    @rule(types=widths(64))
    def there_and_back(x: Value):
        index = arith.index_cast(x, to="index")
        return Rewrite(arith.index_cast(index, to="i64"), x, when=index.width >= 64)

    body = """%i = arith.index_cast %x : i64 to index
      %r = arith.index_cast %i : index to i64
      return %r"""
    assert fires(there_and_back, body, "i64", Models(DIALECTS, index_width=width)) == expected
