"""A malformed op gives a located error, or else is left alone by every analysis and pass."""

import random

import pytest
from xdsl.ir import Block, Region

from kildall.cli.reports import html
from kildall.ir import KildallError, op_name, walk
from kildall.ir.attributes import parse_attribute
from kildall.plugins import optimize, parse, to_text
from support import CASES

ODD_TYPES = ("i1", "index", "f32", "vector<2xi32>", "memref<2xi32>", "!my.type", "() -> ()")
ODD_VALUES = ("unit", '"s"', "-1 : i32", "@nowhere", "[1]", "array<i32: 1, 0>", "i32", "#my.own")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            """"scf.for"(%n, %n, %n) ({
            ^first(%i: index):
              scf.yield
            ^second:
              scf.yield
            }) : (index, index, index) -> ()""",
            "has a region with more than one block",
        ),
        ('%g = "func.constant"() <{value = 1}> : () -> (() -> ())', "needs a property that is a"),
    ],
)
def test_located_errors(body, message):
    with pytest.raises(KildallError, match=rf":2:1: error: .*{message}"):
        parse(f"func.func @f(%n: index) {{\n{body}\nreturn\n}}")


@pytest.mark.parametrize(
    "last", ["call @f(%n) : (index) -> ()", "vector.print %n : index", "index.add %n, %n"]
)
def test_a_forgotten_return(last):
    with pytest.raises(KildallError, match=r":2:1: error: .*is not a terminator"):
        parse(f"func.func @f(%n: index) {{\n{last}\n}}")


def test_rules_pass_over_an_op_that_has_no_model_and_no_result():
    text = 'func.func @f(%x: f32) {\n"arith.addf"(%x, %x) <{new}> : (f32, f32) -> ()\nreturn\n}'
    assert not optimize(parse(text))


@pytest.mark.parametrize(
    "text",
    [
        """func.func @f(%t: tensor<4xi32>, %x: f32) -> tensor<2x2xi32> {
          %s = arith.constant 1.0 : f32
          %r = "tosa.reshape"(%t, %s) : (tensor<4xi32>, f32) -> tensor<2x2xi32>
          return %r : tensor<2x2xi32>
        }""",
        """"memref.global"() <{sym_name = "g", type = i32, constant,
          initial_value = dense<1> : tensor<i32>}> : () -> ()
        func.func @f() -> i32 {
          %g = memref.get_global @g : memref<i32>
          %r = memref.load %g[] : memref<i32>
          return %r : i32
        }""",
    ],
)
def test_a_scalar_in_place_of_an_array_is_left_alone(text):
    assert not optimize(parse(text))


def damage(op, chance, factory):
    """Rebuild `op` with one of its parts dropped, doubled or swapped for another."""

    def any_value():
        made = factory.create("my.value", (), [parse_attribute(chance.choice(ODD_TYPES))])
        op.parent.insert_op_before(made, op)
        return made.results[0]

    parts = operands, types, properties, successors, regions = [
        list(each)
        for each in (op.operands, op.result_types, op.properties.items(), op.successors, op.regions)
    ]
    part = chance.choice([each for each in parts if each] or [operands])
    at, drops = chance.randrange(len(part) or 1), chance.random() < 0.3
    if drops:
        del part[at : at + 1]
    elif part is properties:
        part[at] = part[at][0], parse_attribute(chance.choice(ODD_VALUES))
    else:
        makers = (
            (operands, any_value),
            (types, lambda: parse_attribute(chance.choice(ODD_TYPES))),
            (successors, lambda: chance.choice(list(op.parent.parent.blocks))),
            (regions, lambda: Region([Block()] * chance.randrange(2))),
        )
        part[at : at + chance.randrange(2)] = [make() for each, make in makers if each is part]
    new = factory.create(op_name(op), operands, types, dict(properties), {}, successors, regions)
    op.parent.insert_op_before(new, op)
    for index, result in enumerate(op.results):
        result.replace_all_uses_with(new.results[index] if index < len(types) else any_value())
    op.detach()


@pytest.mark.parametrize("folder", ["constants", "transforms", "traps"])
def test_damaged_ops(folder, kildall_registry):
    chance, outcomes = random.Random(folder), set()
    for path in chance.choices(sorted((CASES / folder).iterdir()), k=80):
        module = parse(path.read_text())
        damage(chance.choice(list(walk(module))[1:]), chance, kildall_registry.models.factory)
        try:
            module = parse(to_text(module, generic=True))
        except KildallError as error:
            assert error.position is not None
            outcomes.add("refused")
            continue
        manager = kildall_registry.analysis_manager(module)
        html.render(module, list(map(manager.facts, kildall_registry.analyses)), kildall_registry)
        optimize(module)
        parse(to_text(module))
        outcomes.add("accepted")
    assert outcomes == {"refused", "accepted"}
