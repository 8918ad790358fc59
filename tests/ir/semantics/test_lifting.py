"""From a scalar meaning to an op's semantics: broadcasting, splats, limits and unknown operands."""

from itertools import product

import pytest

from kildall.ir.algebra import F32, FALSE, TRUE, int_sort
from kildall.ir.models.table import MAX_INTEGER_WIDTH
from kildall.ir.semantics import (
    COMMUTATIVE,
    MAX_LANES,
    Lanes,
    UndefinedBehaviour,
    Unknown,
    Unsupported,
    layout_of,
    struct_layout,
)
from support.op_catalogue import CATALOGUE
from support.ops import POISON, UB, Op, boundary_values, float_of, outcome


def binary(name, type, properties=""):
    return Op(name, f"{type};{type}", type, properties).semantics()


ONE_OF_EACH = {op.name: op for ops in CATALOGUE.values() for op in reversed(ops)}.values()


@pytest.mark.parametrize("op", ONE_OF_EACH, ids=lambda op: op.name)
def test_terms_agree_with_compiled_code(op):
    semantics = op.semantics()
    layouts = semantics.signature.operands
    step = 3 * len(layouts)
    for operands in product(*([*boundary_values(x.sort)[::step], POISON] for x in layouts)):
        symbolic = semantics.apply(list(map(Lanes.of, operands, layouts)))
        if symbolic.ub is TRUE:
            assert outcome(semantics, operands) == UB
        else:
            lanes = [result[0] for result in symbolic.results]
            expected = tuple(POISON if x.poison is TRUE else x.value.bits for x in lanes)
            assert semantics.formula.run(*operands) == expected


def test_commutative_primitives_commute():
    for op in ONE_OF_EACH:
        formula = op.semantics().formula
        if formula.primitive in COMMUTATIVE and not formula.inputs[0].value.sort.is_float:
            for x, y in product(boundary_values(formula.inputs[0].value.sort)[::3], repeat=2):
                assert formula.fold(x, y) == formula.fold(y, x), op


def test_a_formula_names_its_primitive_and_flags():
    formula = binary("llvm.add", "i8", "overflowFlags = 3 : i32").formula
    assert (formula.primitive, formula.flags) == ("add", {"nsw", "nuw"})
    assert binary("spirv.SMod", "i8").formula.primitive is None


def test_lanes_are_poison_one_by_one_but_ub_is_not():
    assert outcome(binary("arith.shli", "vector<3xi8>"), [(1,), (0, 8, 2)]) == (1, POISON, 4)
    division = binary("arith.divui", "vector<2xi8>")
    assert division.fold([(4,), (2, 0)]) is None
    with pytest.raises(UndefinedBehaviour, match="division by zero"):
        division.run([(4,), (2, 0)])


def test_equal_lanes_become_a_splat():
    assert outcome(binary("arith.addi", "vector<2xi8>"), [(1, 2), (2, 1)]) == (3,)
    assert outcome(binary("arith.addi", "vector<2xi8>"), [(1, 2), POISON]) is POISON


def test_only_splats_fold_past_the_limit():
    add = binary("arith.addi", f"tensor<{MAX_LANES + 1}xi8>")
    assert add.fold([(1,), (2,)]) == [(3,)]
    listed = (0, *[1] * MAX_LANES)
    assert add.fold([listed, (2,)]) is None
    with pytest.raises(Unsupported, match="more than"):
        add.run([listed, (2,)])


def test_an_empty_tensor_has_no_ub():
    assert binary("arith.divui", "tensor<0xi8>").fold([(), ()]) == [()]


@pytest.mark.parametrize("type", ["tensor<?xi8>", "vector<[2]xi8>"])
def test_a_dynamic_shape_is_not_folded(type):
    assert binary("arith.addi", type).fold([(1,), (2,)]) is None


@pytest.mark.parametrize(
    "op",
    [
        Op("arith.addi", "i8;i16", "i8"),
        Op("arith.addi", "f32;f32", "f32"),
        Op("arith.addi", "vector<2xi8>;vector<3xi8>", "vector<3xi8>"),
        Op("arith.addf", "f80;f80", "f80"),
        Op("arith.trunci", f"i{MAX_INTEGER_WIDTH + 1}", "i8"),
    ],
)
def test_types_that_do_not_fit_give_no_meaning(op):
    assert op.semantics() is None


def test_unknown_operands():
    def value(name, *operands):
        return binary(name, "i8").assume(operands).results[0][0].value.bits

    assert value("arith.muli", Unknown(0), 0) == 0
    assert value("arith.subi", Unknown(0), Unknown(0)) == 0
    assert value("arith.subi", Unknown(0), Unknown(1)) is None
    divide = binary("arith.divsi", "i8")
    assert divide.assume([Unknown(0), 2]).hazard is FALSE
    assert divide.assume([Unknown(0), 255]).hazard is not FALSE


def test_showing_values():
    byte = layout_of(int_sort(8))
    assert [byte.show(255), byte.show(POISON)] == ["-1", "poison"]
    assert layout_of(F32, [2]).show((float_of(0.1),)) == "dense<0.1>"
    assert struct_layout([byte, layout_of(F32)]).show((1, float_of(-0.0))) == "dense<[1, -0.0]>"
