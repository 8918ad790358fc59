"""What the matcher does, and above all what it leaves alone."""

import inspect

import pytest

from kildall.ir import Editor, KildallError, op_name, walk
from kildall.ir.models import Dialect, OpModel
from kildall.ir.rules import Rewriter
from kildall.ir.semantics import primitive
from kildall.plugins import Registry, hookimpl, parse, to_text
from kildall.plugins.host.registry import default_registry
from kildall.plugins.rules import (
    Bool,
    Const,
    Ops,
    Rewrite,
    Type,
    Value,
    arith,
    floats,
    integers,
    op,
    rule,
    widths,
)
from kildall.plugins.rules.shipped import RULES
from support.transforms import transformed

SHIPPED = {each.name: each for each in RULES}


def function(arguments, body, result="i32"):
    return f"func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"


def applied(pattern, text, registry=None):
    """The text after one try at each op, or None if nothing was changed."""
    registry = registry or default_registry()
    pattern = SHIPPED.get(pattern, pattern)
    module = parse(text, registry=registry)
    editor = Editor(module, registry.models)
    roots, before = set(pattern.roots(registry.models)), editor.revision.count
    ops = [each for each in walk(module) if op_name(each) in roots]
    fired = [pattern.apply(each, Rewriter(editor)) for each in ops if each.parent]
    assert any(fired) == (editor.revision.count != before)
    return to_text(module, registry=registry) if any(fired) else None


def canonical(text, *plugins):
    return transformed(text, "canonicalize", *plugins)


@pytest.mark.parametrize("total", ["%x, %y", "%y, %x"])
@pytest.mark.parametrize(
    "add, sub, type",
    [
        ("arith.addi", "arith.subi", "i32"),
        ("arith.addi", "arith.subi", "tensor<?xi7>"),
        ("llvm.add", "llvm.sub", "vector<4xi32>"),
        ("spirv.IAdd", "spirv.ISub", "si32"),
    ],
)
def test_one_rule_serves_each_dialect_in_either_order(add, sub, type, total):
    body = f"%s = {add} {total} : {type}\n%r = {sub} %s, %y : {type}"
    assert "return %x" in applied(
        "cancel_add_and_sub", function(f"%x: {type}, %y: {type}", body, type)
    )


@pytest.mark.parametrize(
    "inner, type",
    [
        ("arith.addi %x, %z : i32", "i32"),
        ("arith.addi %x, %y : i65", "i65"),
        ("llvm.add %x, %y : i32", "i32"),
        ('"arith.addi"(%x, %y) <{saturating}> : (i32, i32) -> i32', "i32"),
    ],
    ids=["another value", "a width not proved", "another dialect", "an unknown property"],
)
def test_near_misses_stay(inner, type):
    arguments = f"%x: {type}, %y: {type}, %z: {type}"
    text = function(arguments, f"%s = {inner}\n%r = arith.subi %s, %y : {type}", type)
    assert applied("cancel_add_and_sub", text) is None


def test_fast_math_ops_stay():
    body = "%c = arith.constant 1.0 : f32\n%r = arith.mulf %x, %c {} : f32"
    assert applied("neutral_float", function("%x: f32", body.format(""), "f32"))
    assert not applied("neutral_float", function("%x: f32", body.format("fastmath<nnan>"), "f32"))


def test_a_float_literal_matches_by_its_bits():
    body = "%c = arith.constant {} : f32\n%r = arith.addf %x, %c : f32"
    assert applied("neutral_float", function("%x: f32", body.format("-0.0"), "f32"))
    assert not applied("neutral_float", function("%x: f32", body.format("0.0"), "f32"))


@pytest.mark.parametrize(
    "first, inner, outer, expected",
    [
        (1, "nsw, nuw", "nsw, nuw", "overflow<nsw, nuw> : i8"),
        (1, "nsw", "nuw", "%x, %0 : i8"),
        (127, "nsw, nuw", "nsw, nuw", "overflow<nuw> : i8"),
    ],
)
def test_flags_are_kept_only_where_the_rule_says(first, inner, outer, expected):
    body = f"""%a = arith.constant {first} : i8
               %b = arith.constant 2 : i8
               %s = arith.addi %x, %a overflow<{inner}> : i8
               %r = arith.addi %s, %b overflow<{outer}> : i8"""
    (line,) = (x for x in canonical(function("%x: i8", body, "i8")).splitlines() if "addi" in x)
    assert line.endswith(expected) if "overflow" in expected else "overflow" not in line


def test_decorations_are_dropped_from_an_op_that_is_changed_in_place():
    body = """%c = spirv.Constant 3 : i32
              %s = spirv.IMul %x, %c : i32
              %r = spirv.IMul %s, %c {no_signed_wrap} : i32"""
    text = applied("multiply_constants", function("%x: i32", body))
    assert "spirv.Constant 9" in text
    assert "no_signed_wrap" not in text


def test_a_required_flag_must_be_there():
    body = "%p = arith.muli %x, %y {} : i32\n%r = arith.divui %p, %y : i32"
    texts = (
        function("%x: i32, %y: i32", body.format(x)) for x in ("overflow<nsw>", "overflow<nuw>")
    )
    assert [bool(applied("divide_product", text)) for text in texts] == [False, True]


@pytest.mark.parametrize("divisor, fires", [("8", True), ("[8, 4]", False), ("6", False)])
def test_a_vector_constant_must_be_a_splat(divisor, fires):
    body = f"""%c = arith.constant dense<{divisor}> : vector<2xi32>
               %r = arith.divui %x, %c : vector<2xi32>"""
    text = applied("division_by_power_of_two", function("%x: vector<2xi32>", body, "vector<2xi32>"))
    assert ("dense<3> : vector<2xi32>" in text) if fires else text is None


@pytest.mark.parametrize(
    "divisor, width, fires", [(8, None, True), (1 << 40, None, False), (1 << 40, 64, True)]
)
def test_index_ops_are_rewritten_only_where_both_widths_agree(divisor, width, fires):
    text = function("%x: index", f"%c = index.constant {divisor}\n%r = index.divu %x, %c", "index")
    assert bool(applied("division_by_power_of_two", text, Registry(index_width=width))) == fires


def test_an_index_round_trip_stays_if_a_narrow_index_would_lose_bits():
    body = "%i = index.casts %x : {0} to index\n%r = index.casts %i : index to {0}"
    texts = (function(f"%x: {type}", body.format(type), type) for type in ("i32", "i64"))
    assert [bool(applied("index_cast_there_and_back", text)) for text in texts] == [True, False]


def tosa_select(p, x, y, result, operands="%p, %x, %y", before=""):
    types = [f"tensor<{p}xi1>", f"tensor<{x}xi8>", f"tensor<{y}xi8>"]
    arguments = ", ".join(f"%{name}: {type}" for name, type in zip("pxy", types, strict=True))
    body = f"{before}\n%r = tosa.select {operands} : ({', '.join(types)}) -> tensor<{result}xi8>"
    return function(arguments, body, f"tensor<{result}xi8>")


@pytest.mark.parametrize(
    "p, x, result, fires",
    [("1x1", "4x5", "4x5", True), ("4x5", "1x5", "4x5", False), ("?", "?", "?", False)],
)
def test_a_broadcast_result_keeps_its_shape(p, x, result, fires):
    text = tosa_select(p, x, x, result, "%p, %x, %x")
    assert bool(applied("tosa_select_equal_arms", text)) == fires


@pytest.mark.parametrize("p, x, y, result", [("4x1", "1x5", "4x5", "4x5"), ("?", "?", "1", "?")])
def test_arms_of_different_shapes_trade_places_in_the_same_op(p, x, y, result):
    negation = f"%n = tosa.logical_not %p : (tensor<{p}xi1>) -> tensor<{p}xi1>"
    text = applied("tosa_select_on_negation", tosa_select(p, x, y, result, "%n, %x, %y", negation))
    assert "%r = tosa.select %p, %y, %x" in text
    assert "logical_not" not in text


def test_a_scalar_condition_is_not_made_a_vector():
    body = """%one = arith.constant dense<1> : vector<2xi8>
              %zero = arith.constant dense<0> : vector<2xi8>
              %r = arith.select %p, %one, %zero : {}vector<2xi8>"""
    scalar = function("%p: i1", body.format(""), "vector<2xi8>")
    vector = function("%p: vector<2xi1>", body.format("vector<2xi1>, "), "vector<2xi8>")
    assert applied("select_one_or_zero", scalar) is None
    assert "arith.extui %p : vector<2xi1> to vector<2xi8>" in applied("select_one_or_zero", vector)


def test_no_constant_is_built_with_a_dynamic_shape():
    type = "tensor<?xi8>"
    body = f"%d = arith.subi %x, %y : {type}\n%r = arith.subi %d, %x : {type}"
    assert applied("cancel_add_and_sub", function(f"%x: {type}, %y: {type}", body, type)) is None


def test_a_one_use_condition_stops_a_rule_from_adding_ops():
    body = """%a = arith.extui %x : i8 to i32
              %b = arith.extui %y : i8 to i32
              %r = arith.andi %a, %b : i32"""
    text, shared = (
        function("%x: i8, %y: i8", body + x) for x in ("", '\n"a.use"(%a, %b) : (i32, i32) -> ()')
    )
    assert applied("bitwise_op_of_extensions", text)
    assert applied("bitwise_op_of_extensions", shared) is None


def test_a_result_that_the_target_drops_must_be_unused():
    body = "%low, %r = arith.mului_extended %x, %x : i32"
    assert applied("extended_op_with_unused_result", function("%x: i32", body)) is None


def test_a_rule_that_rebuilds_its_source_reports_no_change():
    @rule()
    def same(x: Value, y: Value, c: Const):
        return Rewrite(op.sub(op.sub(x, c), y), op.sub(op.sub(x, c + 0), y))

    body = "%c = arith.constant 3 : i32\n%s = arith.subi %x, %c : i32\n%r = arith.subi %s, %x : i32"
    assert applied(same, function("%x: i32", body)) is None


@pytest.mark.parametrize(
    "operands, tried",
    [
        ("%x, %x", set()),
        ("%x, %c", {"neutral_operand"}),
        ("%c, %x", {"neutral_operand", "constant_to_the_right"}),
        ("%p, %c", {"neutral_operand", "multiply_constants"}),
    ],
)
def test_only_rules_that_suit_the_outline_of_an_op_are_tried(operands, tried):
    body = "%c = arith.constant 3 : i32\n%p = arith.muli %x, %x : i32\n%r = arith.muli {} : i32"
    *_, product, _ = walk(parse(function("%x: i32", body.format(operands))))
    assert {x.name for x in RULES if x.may_match(product, default_registry().models)} == tried


def test_an_op_that_uses_itself_stays():
    text = """func.func @f() {
                return
              ^dead:
                %a = arith.andi %a, %a : i32
                cf.br ^dead
              }"""
    assert applied("neutral_bits", text) is None


@pytest.mark.parametrize(
    "dividend, fires",
    [("arith.shrui %x, %c", True), ("arith.remui %x, %c", True), ("arith.shrsi %x, %c", False)],
)
def test_known_asks_the_analyses(dividend, fires):
    body = f"%c = arith.constant 4 : i32\n%n = {dividend} : i32\n%r = arith.divsi %n, %c : i32"
    assert ("divsi" not in canonical(function("%x: i32", body))) == fires


toy = Ops("toy")


@rule(types=integers)
def toy_cancel(x: Value, y: Value):
    return Rewrite(toy.minus(toy.plus(x, y), y), x)


class Toy:
    @hookimpl
    def kildall_dialects(self):
        meanings = {"toy.plus": primitive("add"), "toy.minus": primitive("sub")}
        return [Dialect("toy", [OpModel(name, 2, 1, meaning=x) for name, x in meanings.items()])]

    @hookimpl
    def kildall_rules(self):
        return [toy_cancel]


def test_a_plugin_writes_rules_about_its_own_ops():
    body = """%s = "toy.plus"(%y, %x) : (i32, i32) -> i32
              %r = "toy.minus"(%s, %y) : (i32, i32) -> i32"""
    assert "return %x" in canonical(function("%x: i32, %y: i32", body), Toy())


def computes_with_a_value(x: Value):
    return Rewrite(arith.addi(x, x), x + x)


def guards_on_a_value(x: Value):
    return Rewrite(arith.addi(x, x), x, when=x.eq(0))


def branches(x: Value, c: Const):
    return Rewrite(arith.addi(x, c), x if c.eq(0) else c)


def compares(x: Value, c: Const):
    return Rewrite(arith.addi(x, c), x, when=c == 0)


def invents_a_value(x: Value, y: Value):
    return Rewrite(arith.addi(x, x), y)


def invents_a_type(p: Bool, wide: Type):
    return Rewrite(op.and_(p, p), op.trunc(op.zext(p, to=wide), to="i1"))


def uses_the_root(x: Value):
    root = arith.addi(x, x)
    return Rewrite(root, arith.addi(root, 0))


def lacks_annotations(x):
    return Rewrite(arith.addi(x, 0), x)


def returns_nothing(x: Value):
    pass


def misspells(x: Value):
    return Rewrite(op.addd(x, 0), x)


@pytest.mark.parametrize(
    "function, message",
    [
        (computes_with_a_value, "'x' is not a constant"),
        (guards_on_a_value, r"use known\(\)"),
        (branches, "no truth value"),
        (compares, r"by \.eq\(\)"),
        (invents_a_value, "'y' does not occur in the source"),
        (invents_a_type, "'type' does not occur in the source"),
        (uses_the_root, "uses the op that it replaces"),
        (lacks_annotations, "annotate 'x'"),
        (returns_nothing, "must return a Rewrite"),
        (misspells, "did you mean 'add'"),
    ],
)
def test_a_mistake_names_the_rule_and_its_line(function, message):
    with pytest.raises(KildallError, match=f"rule '{function.__name__}': .*{message}") as raised:
        rule()(function)
    lines, first = inspect.getsourcelines(function)
    is_in_the_body = function not in (lacks_annotations, returns_nothing)
    assert raised.value.position.line == first + is_in_the_body * (len(lines) - 1)


def test_sets_of_types_are_named_briefly():
    assert (
        str(widths(range(1, 9), 32) - widths(7) | floats)
        == "i1 to i6, i8, i32, f16, bf16, f32, f64"
    )
