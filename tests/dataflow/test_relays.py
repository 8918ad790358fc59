"""Facts through index spaces, and through jumps that change a value's type."""

# ruff: noqa: E501

import pytest

from kildall.dataflow import SparseBackward, SparseForward, explain, transfer
from kildall.ir import KildallError, op_name, walk
from kildall.ir.models import Control, Dialect, Edits, Jump, OpModel, either_way
from kildall.lattices import Powerset
from kildall.plugins import Registry, analyze, hookimpl, optimize, parse, to_text, validate
from kildall.plugins.testing import check_execution, check_laws, check_wants
from support.generator.differential import REGISTRY, shaped_program_of

YES, NO = frozenset({"yes"}), frozenset()


class Marked(SparseForward):
    name, lattice = "marked", Powerset(YES)

    def entry(self, argument, unknown):
        return YES if argument.index == 0 else NO

    @transfer()
    def mix(self, *operands):
        return NO.union(*operands)

    def show(self, fact):
        return "yes" if fact else "no"


class Useful(SparseBackward):
    name, lattice, show = "useful", Powerset(YES), Marked.show

    @transfer()
    def mix(self, *results, site):
        return YES if site.effects else NO.union(*results)


TWO_RESULTS = """
#id = affine_map<(i) -> (i)>
// want useful: %a = no; %b = yes; %unread = no; %k = yes
func.func @f(%a: tensor<4xi32>, %b: tensor<4xi32>, %unread: tensor<4xi32>, %k: i32) -> tensor<4xi32> {
  // want marked: yes; no
  %r:2 = linalg.generic {indexing_maps = [#id, #id, #id, #id], iterator_types = ["parallel"]} ins(%a, %b : tensor<4xi32>, tensor<4xi32>) outs(%unread, %a : tensor<4xi32>, tensor<4xi32>) {
  ^bb0(%x: i32, %y: i32, %u: i32, %v: i32):
    %p = arith.addi %x, %y : i32 // want marked: yes  // want liveness: dead
    %q = arith.muli %y, %k : i32 // want marked: no  // want liveness: live
    linalg.yield %p, %q : i32, i32
  } -> (tensor<4xi32>, tensor<4xi32>)
  return %r#1 : tensor<4xi32>
}"""

PLACES = """
// want useful: %n = yes; %t = yes; %k = yes  // want liveness: %n = live; %t = live; %k = live
func.func @f(%n: index, %t: tensor<4xi32>, %k: i32) -> (tensor<?xi32>, tensor<4xi32>) {
  %padded = tensor.pad %t low[%n] high[0] { // want marked: %padded = yes
  ^bb0(%i: index): // want marked: no
    tensor.yield %k : i32
  } : tensor<4xi32> to tensor<?xi32>
  %moved = scf.forall (%i) in (2) shared_outs(%o = %t) -> tensor<4xi32> { // want marked: %moved = yes
    %one = tensor.splat %k : tensor<1xi32> // want useful: yes
    %at = arith.addi %i, %n : index // want useful: yes
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %o[%at] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %padded, %moved : tensor<?xi32>, tensor<4xi32>
}"""

STORED = """
func.func @f(%x: i32, %m: memref<4xi32>) { // want useful: %x = yes; %m = yes
  linalg.fill ins(%x : i32) outs(%m : memref<4xi32>)
  return
}"""


@pytest.mark.parametrize("program", [TWO_RESULTS, PLACES, STORED], ids=["two", "places", "stored"])
def test_facts_follow_what_bears_on_what(program):
    check_wants(program, Marked(), Useful())
    for analysis in (Marked(), Useful(), "range", "constant", "liveness"):
        module = parse(program)
        facts = analyze(module, analysis)
        assert all(explain(facts, value) for op in walk(module) for value in op.results)
    check_laws(Marked(), program)


def test_a_chain_of_causes_goes_through_a_body():
    module = parse(TWO_RESULTS)
    (op,) = (op for op in walk(module) if op_name(op) == "linalg.generic")
    chain = explain(analyze(module, Marked()), op.results[0])
    assert [reason.text.split()[0] for reason in chain] == ["%r#0", "%p", "%x", "%a"]


@pytest.mark.parametrize("name", ["constant", "range", "known-bits"])
def test_facts_about_tensors_agree_with_execution(name):
    programs = [shaped_program_of(seed) for seed in (2, 3, 6, 7)]
    assert check_execution(name, *programs, registry=REGISTRY) > 100


def test_the_kit_looks_into_dynamic_tensors():
    class Zero(SparseForward):
        name, lattice = "zero", Powerset(YES)

        def entry(self, argument, unknown):
            return NO

        def contains(self, fact, x):
            return x.eq(x if fact else 0)

    with pytest.raises(AssertionError, match="%t was"):
        check_execution(Zero(), "func.func @f(%t: tensor<?xi32>) { return }")


def test_a_nest_waits_for_all_its_regions(monkeypatch):
    count, calls = 30, []
    types, each = (", ".join([x] * count) for x in ("index", "%n"))
    region = "{ ^bb0(%a: index, %b: index): %c = arith.addi %a, %b : index\n scf.reduce.return %c : index }"
    text = f"""func.func @f(%n: index) {{
      %r:{count} = scf.parallel (%i) = (%n) to (%n) step (%n) init ({each}) -> ({types}) {{
        scf.reduce({each} : {types}) {", ".join([region] * count)}
      }}
      return
    }}"""
    monkeypatch.setattr(Marked, "counter", lambda *_, site: calls.append(site) or NO)
    analyze(parse(text), Marked())
    assert 0 < len(calls) < 5


class Box:
    @hookimpl
    def kildall_dialects(self):
        def branch(op):
            jumps = [Jump(block, op.operands[1:]) for block in op.successors]
            return Control(jumps, either_way(op.operands[0]))

        ops = [
            OpModel(
                "box.open",
                regions=1,
                control=lambda op: Control([Jump(op.regions[0], op.operands)]),
                resume=lambda op, end: Control([Jump(None, end.operands)]),
                edits=Edits(inlines=True, branch="cf.br"),
            ),
            OpModel("box.done", results=0, yields=True),
            OpModel("box.fork", successors=2, control=branch, edits=Edits(branch="cf.br")),
        ]
        return [Dialect("box", ops)]


BOXES = Registry([Box()])
BOXED = """
// want useful: %a = yes; %b = yes; %c = no
func.func @f(%a: !box.of<i32>, %b: !box.of<i32>, %c: !box.of<i32>) -> (!box.of<i32>, !box.of<i32>, i8) {
  %wide = arith.constant 300 : i32
  %r:4 = "box.open"(%a, %b, %c, %wide, %wide) ({ // want marked: yes; no; no; no  // want constant: ?; ?; ?; ?
  ^bb0(%x: i32, %y: i32, %z: i32, %cut: i8, %same: i32): // want range: %cut = ?; %same = [300, 300]
    %sum = arith.addi %x, %y : i32 // want marked: yes
    %twice = arith.addi %same, %same : i32 // want constant: 600
    "box.done"(%sum, %twice, %z, %same) : (i32, i32, i32, i32) -> ()
  }) : (!box.of<i32>, !box.of<i32>, !box.of<i32>, i32, i32) -> (!box.of<i32>, !box.of<i32>, !box.of<i32>, i8)
  return %r#0, %r#1, %r#3 : !box.of<i32>, !box.of<i32>, i8
}
func.func @g(%a: i32) -> i8 {
  %true = arith.constant true
  %wide = arith.constant 300 : i32
  "box.fork"(%true, %a, %wide)[^next, ^next] : (i1, i32, i32) -> ()
^next(%x: i8, %y: i8): // want marked: yes; no  // want range: ?; ?  // want constant: ?; ?
  %sum = arith.addi %x, %y : i8
  return %sum : i8
}"""


def test_facts_cross_a_change_of_type_unless_they_are_about_bits():
    check_wants(BOXED, Marked(), Useful(), registry=BOXES)


@pytest.mark.parametrize("name", list(BOXES.transforms))
def test_no_pass_takes_a_change_of_type_for_a_copy(name):
    module = parse(BOXED, registry=BOXES)
    optimize(module, name, registry=BOXES)
    text = to_text(module, registry=BOXES)
    assert text.count('"box.open"') == text.count('"box.fork"') == 1
    assert "return %r#0, %r#1, %r#3" in text and "arith.addi %x, %y : i8" in text
    parse(text, registry=BOXES)


def test_no_proof_takes_a_change_of_type_for_a_copy():
    boxed = """func.func @f(%a: i64) -> index {
      %r = "box.open"(%a) ({
      ^bb0(%x: index):
        "box.done"(%x) : (index) -> ()
      }) : (i64) -> index
      return %r : index
    }"""
    cast = """func.func @f(%a: i64) -> index {
      %r = arith.index_cast %a : i64 to index
      return %r : index
    }"""
    report = validate(boxed, cast, registry=BOXES)
    assert "unsupported" in str(report) or "unknown" in str(report)


def test_a_jump_that_changes_types_must_still_pass_enough_values():
    with pytest.raises(KildallError, match="passes 1 value to a region, which takes 0"):
        parse(
            '%a = "x.y"() : () -> i8\n"box.open"(%a) ({ "box.done"() : () -> () }) : (i8) -> ()',
            registry=BOXES,
        )
