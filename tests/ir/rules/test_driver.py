"""The canonicalizer's worklist, listeners, fuel and facts. A worklist fault may not show in the
output, so these count visits and rounds."""

from collections import Counter

import pytest
from xdsl.dialects import arith
from xdsl.pattern_rewriter import RewritePattern, op_type_rewrite_pattern

from kildall.dataflow import StaleFacts
from kildall.ir import Editor, KildallError, Listener, op_name, walk
from kildall.ir.rules import Pattern, pattern
from kildall.ir.rules.driver import Canonicalizer
from kildall.ir.rules.xdsl_patterns import XdslPattern
from kildall.plugins import Registry, analyze, hookimpl, optimize, parse, to_text
from kildall.plugins.host.registry import default_registry
from support.behaviour import settled

MODELS = default_registry().models
NESTED = """func.func @f(%a: i32, %b: i32) -> i32 {
  %r = "t.outer"(%a) ({
    "t.inner"() : () -> ()
  }) {stale} : (i32) -> i32
  %u = "t.user"(%r) : (i32) -> i32
  return %u : i32
}"""
SUM = """func.func @f(%a: i32, %b: i32) -> i32 {
  %r = arith.addi %a, %b : i32
  return %r : i32
}"""


class Spy(Pattern, Listener):
    name = "spy"

    def __init__(self):
        self.visits, self.heard = Counter(), []

    def roots(self, models):
        return None

    def apply(self, op, rewriter):
        self.visits[op_name(op)] += 1
        return False

    def inserted(self, op):
        self.heard.append(("inserted", op_name(op)))

    def modified(self, op):
        self.heard.append(("modified", op_name(op)))

    def replacing(self, op, values):
        self.heard.append(("replacing", op_name(op)))

    def erased(self, op):
        self.heard.append(("erased", op_name(op)))


def run(text, *patterns, **options):
    module, spy = parse(text) if isinstance(text, str) else text, Spy()
    editor = Editor(module, MODELS)
    editor.listeners.append(spy)
    statistics = Canonicalizer([spy, *patterns], MODELS).run(editor, **options)
    assert editor.listeners == [spy]
    return module, spy, statistics


def names(module):
    return [op_name(op) for op in walk(module)][2:]


@pattern("t.outer")
def freshen(op, rewriter):
    if "stale" in op.attributes:
        rewriter.editor.modify(op, properties={"stale": None})
        return True
    return False


@pattern("t.outer")
def dissolve(op, rewriter):
    rewriter.editor.replace(op, op.operands)
    return True


def test_settled_ir_takes_one_round_of_one_visit_each():
    _, spy, statistics = run(NESTED)
    assert (statistics.rounds, statistics.visits, spy.heard) == (1, 5, [])


def test_an_edit_in_place_keeps_nested_ops_queued_and_does_not_queue_users():
    _, spy, statistics = run(NESTED, freshen)
    assert spy.heard == [("modified", "t.outer")]
    assert statistics.rounds == 2
    assert (spy.visits["t.outer"], spy.visits["t.inner"], spy.visits["t.user"]) == (3, 2, 2)


def test_an_edit_in_place_does_not_queue_users_that_are_done():
    @pattern("t.user")
    def freshen_operand(op, rewriter):
        return "stale" in op.operands[0].op.attributes and freshen.apply(
            op.operands[0].op, rewriter
        )

    text = NESTED.replace("  %u =", '  "t.early"(%r) : (i32) -> ()\n  %u =')
    _, spy, statistics = run(text, freshen_operand)
    assert (statistics.rounds, spy.visits["t.early"], spy.visits["t.outer"]) == (2, 2, 3)


def test_a_replacement_is_announced_first_and_takes_nested_ops_off_the_worklist():
    _, spy, _ = run(NESTED, dissolve)
    assert spy.heard == [
        ("replacing", "t.outer"),
        ("modified", "t.user"),
        ("erased", "t.outer"),
        ("erased", "t.inner"),
    ]
    assert "t.inner" not in spy.visits


@pytest.mark.parametrize("returned", ["%v200", "%v0"])
def test_a_chain_folds_or_dies_in_one_round(returned):
    start = "arith.constant 1" if returned == "%v200" else "arith.muli %x, %x"
    links = "".join(f"%v{i + 1} = arith.addi %v{i}, %v{i} : i32\n" for i in range(200))
    text = f"func.func @f(%x: i32) -> i32 {{ %v0 = {start} : i32\n{links}return {returned} : i32 }}"
    module, _, statistics = run(text)
    assert len(names(module)) == 2
    assert statistics.rounds == 2
    assert statistics.visits < 4 * 200


def test_constants_are_shared_at_the_start_of_the_function():
    text = """func.func @f(%p: i1, %m: memref<f32>) {
      "t.first"() : () -> ()
      scf.if %p {
        %a = arith.constant 0.0 : f32
        %b = arith.constant -0.0 : f32
        "t.use"(%a, %b) : (f32, f32) -> ()
      }
      %c = arith.constant 0.0 : f32
      "t.use"(%c) : (f32) -> ()
      return
    }"""
    found = names(parse(settled(text, "canonicalize")))
    assert found[:3] == ["arith.constant", "arith.constant", "t.first"]
    assert found.count("arith.constant") == 2


def test_a_models_own_fold_is_used():
    text = """func.func @f(%m: memref<7xf32>) -> index {
      %zero = arith.constant 0 : index
      %r = memref.dim %m, %zero : memref<7xf32>
      return %r : index
    }"""
    assert "arith.constant 7" in to_text(run(text)[0])


def renaming(old, new):
    def rename(op, rewriter):
        made = rewriter.editor.create(new, op.operands, op.result_types, before=op)
        rewriter.editor.replace(op, made.results)
        return True

    rename.__name__ = f"{old}-to-{new}"
    return pattern(old)(rename)


def test_rules_that_undo_each_other_are_named_and_no_others():
    rules = [renaming("arith.addi", "t.a"), renaming("t.a", "t.b"), renaming("t.b", "t.a")]
    with pytest.raises(KildallError, match=r"rules 't.a-to-t.b' and 't.b-to-t.a' undo") as info:
        run(SUM, *rules)
    assert info.value.position.line == 2


def test_a_rule_that_fails_is_named():
    @pattern("arith.addi")
    def broken(op, rewriter):
        return op.operands[5]

    with pytest.raises(KildallError, match=r"rule 'broken' failed at 'arith\.addi': IndexError"):
        run(SUM, broken)


@pytest.mark.parametrize("root", [dissolve.apply, arith.AddiOp, ["arith.addi"]])
def test_a_pattern_that_could_never_be_tried_is_refused(root):
    with pytest.raises(TypeError, match="names of ops"):
        pattern(root)


def test_a_rule_that_claims_an_edit_it_did_not_make_ends():
    assert run(SUM, pattern()(lambda op, rewriter: True))[2].rounds == 1


@pytest.mark.parametrize(
    "text",
    [
        """func.func @f() { "t.graph"() ({ %one = arith.constant 1 : i32
          CYCLE }) : () -> ()
          return }""",
        "%one = arith.constant 1 : i32\nCYCLE",
        """"t.function"() ({ %one = arith.constant 1 : i32
          "t.end"() : () -> ()
        ^dead: CYCLE }) : () -> ()""",
    ],
)
def test_values_that_depend_on_themselves_are_left_alone(text):
    cycle = """%a = arith.addi %b, %one : i32
      %b = arith.addi %a, %one : i32
      %c = arith.addi %c, %one : i32
      %d = arith.select %d, %d, %d : i1
      "t.use"(%b, %c, %d) : (i32, i32, i1) -> ()"""
    result = settled(text.replace("CYCLE", cycle), "canonicalize")
    assert (result.count("arith.addi"), result.count("arith.select")) == (3, 1)


class SumToDifference(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.AddiOp, rewriter):
        rewriter.replace(op, arith.SubiOp(op.lhs, op.rhs))


def test_an_xdsl_patterns_edits_reach_the_listeners_and_the_revision():
    module = parse(SUM)
    facts = analyze(module, "constant")
    _, spy, _ = run(module, XdslPattern(SumToDifference()))
    assert spy.heard == [
        ("inserted", "arith.subi"),
        ("replacing", "arith.addi"),
        ("modified", "func.return"),
        ("erased", "arith.addi"),
    ]
    with pytest.raises(StaleFacts):
        facts.is_reachable(module)


def test_a_plugin_may_supply_an_xdsl_pattern():
    class Plugin:
        @hookimpl
        def kildall_rules(self):
            return [SumToDifference()]

    registry = Registry([Plugin()], installed=False)
    module = parse(SUM, registry=registry)
    assert optimize(module, "canonicalize", registry=registry)
    assert names(module) == ["arith.subi", "func.return"]
    assert "SumToDifference" in registry.rules


class UnsignedDivision(Pattern):
    name = "unsigned-division"
    uses_facts = True

    def roots(self, models):
        return ["arith.divsi"]

    def apply(self, op, rewriter):
        facts = [rewriter.fact("known-bits", value, at=op) for value in op.operands]
        return None not in facts and renaming("arith.divsi", "arith.divui").apply(op, rewriter)


@pytest.mark.parametrize(("links", "solutions"), [(0, 0), (1, 1), (50, 1)])
def test_facts_are_solved_when_asked_for_and_not_for_each_edit(links, solutions):
    chain = "".join(f"%v{i + 1} = arith.divsi %v{i}, %d : i32\n" for i in range(links))
    module = parse(f"func.func @f(%v0: i32, %d: i32) -> i32 {{ {chain}return %v{links} : i32 }}")
    asked = []
    run(module, UnsignedDivision(), solve=lambda name: asked.append(name) or analyze(module, name))
    assert names(module).count("arith.divui") == links
    assert len(asked) == solutions
