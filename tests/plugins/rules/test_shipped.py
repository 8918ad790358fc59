"""The rules that we ship. `kildall prove` proves them at every type; here a few types suffice."""

import runpy

import pytest

from kildall.ir.rules.mistakes import check_rule
from kildall.plugins import to_text
from kildall.plugins.host.registry import default_registry
from kildall.plugins.rules import Rule, Types
from kildall.plugins.rules.shipped import RULES
from kildall.plugins.testing import assert_proved, assert_refines, check_matcher
from support import CASES, ROOT, file_check, mlir_opt, needs_llvm
from support.transforms import transformed

PROVED = [rule for rule in RULES if isinstance(rule, Rule)]
each_rule = pytest.mark.parametrize("rule", PROVED, ids=[rule.name for rule in PROVED])

QUICK = Types("i1", "i8", "f16")
WIDER = {
    "extend_twice": Types("i1", "i8", "i16"),
    "index_cast_there_and_back": Types("i8", "index"),
    "extended_integer_to_float": Types("i8", "i32", "f16"),
    "convert_extended_float": Types("f16", "f32"),
}


def test_the_rules_pass_the_checks_that_importing_them_skips():
    for rule in PROVED:
        check_rule(rule, default_registry().models)
        for rewrite in rule.rewrites:
            rewrite.check()


@each_rule
def test_a_rule_is_proved_at_small_types(rule):
    assert_proved(rule, only=WIDER.get(rule.name, QUICK))


@pytest.fixture(scope="module")
def changes():
    """What each rule does to its samples. `check_matcher` runs both sides of each change."""
    return {rule.name: check_matcher(rule) for rule in PROVED}


def test_each_matcher_fires_and_keeps_the_meaning(changes):
    assert all(to_text(pairs[0][0]) != to_text(pairs[0][1]) for pairs in changes.values())


@needs_llvm
def test_mlir_accepts_whatever_a_rule_builds(changes):
    # Samples are scalars unless the op's meaning needs more, and TOSA's verifier wants tensors.
    modules = [x for name, pairs in changes.items() if "tosa" not in name for _, x in pairs]
    mlir_opt("\n".join(dict.fromkeys(to_text(module, generic=True) for module in modules)))


def test_no_rule_needs_more_of_a_spirv_target_than_its_source_did(changes):
    needs = ("spirv.GL.", "spirv.CL.", "rdered", "signed_wrap", "spirv.Select")
    for before, after in (pair for pairs in changes.values() for pair in pairs):
        source, target = to_text(before), to_text(after)
        assert all(need in source for need in needs if need in target), source


def canonical(text):
    return transformed(text, "canonicalize")


@needs_llvm
@pytest.mark.parametrize("name", ["tosa-select", "spirv-peepholes"])
def test_the_cases_pass(name):
    path = CASES / "transforms" / f"{name}.mlir"
    file_check(canonical(path.read_text()), path)


def test_tosa_selects_go_unless_they_broadcast_or_choose_by_element():
    text = canonical((CASES / "transforms" / "tosa-select.mlir").read_text())
    kept = [part.partition("(")[0] for part in text.split("@")[1:] if "tosa.select" in part]
    assert kept == ["negated_predicate", "mixed_predicate_stays", "broadcast_stays"]
    assert "tosa.select %p, %y, %x" in text


def tosa_select(predicate, arm, operands):
    return canonical(f"""func.func @f(%p: {predicate}, %x: {arm}, %y: {arm}) -> {arm} {{
      %not = tosa.logical_not %p : ({predicate}) -> {predicate}
      %false = "tosa.const"() <{{values = dense<false> : {predicate}}}> : () -> {predicate}
      %r = tosa.select {operands} : ({predicate}, {arm}, {arm}) -> {arm}
      return %r : {arm}
    }}""")


@pytest.mark.parametrize("arm", ["2x3x!quant.uniform<i8:f32, 0.5>", "2x3xf8E4M3FN", "?x3xf32"])
def test_tosa_selects_beyond_the_rules_go_too(arm):
    types = "tensor<1x3xi1>", f"tensor<{arm}>"
    assert "return %x" in tosa_select(*types, "%p, %x, %x")
    assert "tosa.select %p, %y, %x" in tosa_select(*types, "%not, %x, %y")
    # The arm that is not chosen may be the one that gives a dynamic extent.
    assert ("return %y" in tosa_select(*types, "%false, %x, %y")) == ("?" not in arm)


def test_a_tosa_select_stays_if_its_predicate_may_give_an_extent():
    assert "tosa.select" in tosa_select("tensor<2x3xi1>", "tensor<?x3xf32>", "%p, %x, %x")


def test_an_unsigned_spirv_comparison_of_signed_integers_is_inverted():
    assert "spirv.UGreaterThanEqual %x, %y" in canonical("""func.func @f(%x: si16, %y: si16) -> i1 {
      %less = spirv.ULessThan %x, %y : si16
      %r = spirv.LogicalNot %less : i1
      return %r : i1
    }""")


def test_spirv_chains_merge():
    text = canonical((CASES / "transforms" / "spirv-peepholes.mlir").read_text())
    assert "spirv.AccessChain %grid[%i, %j]" in text
    assert [text.count(op) for op in ("AccessChain", "Bitcast", "LogicalNot")] == [1, 1, 0]


@pytest.mark.parametrize(
    "first, middle, last",
    [
        ("vector<2xi32>", "i64", "f64"),
        ("i64", "vector<2xf32>", "i64"),
        ("vector<4xi8>", "vector<2xi16>", "i32"),
        ("vector<2xi16>", "vector<4xi8>", "vector<2xi16>"),
        ("vector<2xi16>", "i32", "vector<4xi8>"),
    ],
)
def test_merged_bitcasts_refine(first, middle, last):
    assert_refines(
        "canonicalize",
        f"""func.func @f(%x: {first}) -> {last} {{
          %a = spirv.Bitcast %x : {first} to {middle}
          %b = spirv.Bitcast %a : {middle} to {last}
          return %b : {last}
        }}""",
    )


def test_merged_access_chains_refine():
    row = "!spirv.ptr<!spirv.array<3 x i32>, Function>"
    grid = "!spirv.ptr<!spirv.array<2 x !spirv.array<3 x i32>>, Function>"
    cell = "!spirv.ptr<i32, Function>"
    assert_refines(
        "canonicalize",
        f"""func.func @f(%i: i32, %j: i32, %k: i32, %v: i32) -> i32 {{
          %grid = spirv.Variable : {grid}
          %stored = spirv.AccessChain %grid[%k, %j] : {grid}, i32, i32 -> {cell}
          spirv.Store "Function" %stored, %v : i32
          %row = spirv.AccessChain %grid[%i] : {grid}, i32 -> {row}
          %cell = spirv.AccessChain %row[%j] : {row}, i32 -> {cell}
          %r = spirv.Load "Function" %cell : i32
          return %r : i32
        }}""",
    )


@pytest.mark.parametrize("operands", ["%p, %x, %x", "%true, %x, %y", "%p, %poison, %x"])
def test_selects_of_types_beyond_the_rules_refine(operands):
    after = assert_refines(
        "canonicalize",
        f"""func.func @f(%p: i1, %x: i128, %y: i128) -> i128 {{
          %true = arith.constant true
          %poison = ub.poison : i128
          %r = arith.select {operands} : i128
          return %r : i128
        }}""",
    )
    assert "return %x" in to_text(after)


def test_the_page_of_rules_is_current():
    script = runpy.run_path(ROOT / "docs" / "generate_rules.py")
    assert script["PAGE"].read_text() == script["page"](), "run python docs/generate_rules.py"


def test_a_changed_op_has_the_properties_of_one_that_is_read():
    text = """func.func @f(%x: f32) -> (f16, f16, f32, f32) {
      %wide = arith.extf %x : f32 to f64
      %a = arith.truncf %wide : f64 to f16
      %b = arith.truncf %x : f32 to f16
      %minus = arith.negf %x : f32
      %c = arith.mulf %minus, %minus : f32
      %d = arith.mulf %x, %x : f32
      return %a, %b, %c, %d : f16, f16, f32, f32
    }"""
    after = transformed(text, "canonicalize,cse")
    assert (after.count("arith.truncf"), after.count("arith.mulf")) == (1, 1)
    assert "fastmath" not in after
