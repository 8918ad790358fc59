"""Facts are never older than the IR, nor those of another analysis of the same name."""

import pytest
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, f32, i32

from kildall.dataflow import SparseForward, StaleFacts, transfer
from kildall.ir import op_name, walk
from kildall.ir.rules.patterns import pattern
from kildall.lattices import Flat
from kildall.plugins import Registry, Workspace, hookimpl, optimize, parse, to_text, transform

DOUBLING = """func.func @f(%x: i32) -> i32 {
  %a = arith.constant 1 : i32
  %r = arith.addi %a, %a : i32
  return %r : i32
}"""


def first(module, name):
    return next(op for op in walk(module) if op_name(op) == name)


def set_five(module):
    first(module, "arith.constant").properties["value"] = IntegerAttr(5, i32)


def sum_in(work):
    return work.facts("constant")[first(work.module, "arith.addi").results[0]]


def test_a_transform_sees_its_own_edit_and_counts_as_a_change():
    @transform("bump", requires=["constant"])
    def bump(work):
        old = work.facts("constant")
        assert sum_in(work).value == 2
        assert work.facts("constant") is old
        set_five(work.module)
        assert sum_in(work).value == 10
        with pytest.raises(StaleFacts):
            old.is_reachable(work.module)

    assert optimize(parse(DOUBLING), bump)
    assert not optimize(parse(DOUBLING), transform("look", requires=["constant"])(sum_in))


def test_a_pass_run_from_a_transform_sees_its_edit():
    @transform("rewire", requires=["constant"])
    def rewire(work):
        sum_in(work)
        first(work.module, "arith.addi").operands[0] = first(work.module, "func.func").args[0]
        work.run("sccp")

    module = parse(DOUBLING)
    optimize(module, rewire)
    assert "arith.addi %x, %a" in to_text(module)


def test_an_edit_between_two_runs_is_seen(kildall_registry):
    work = Workspace(parse(DOUBLING), kildall_registry)
    assert sum_in(work).value == 2
    assert not work.run("cse")
    set_five(work.module)
    work.run("sccp")
    assert "arith.constant 10" in to_text(work.module)


def test_a_change_of_a_zeros_sign_is_an_edit():
    @transform("flip")
    def flip(work):
        first(work.module, "arith.constant").properties["value"] = FloatAttr(-0.0, f32)

    assert optimize(parse("%z = arith.constant 0.0 : f32"), flip)


def test_an_edit_that_a_pattern_hides_is_seen():
    @pattern("arith.constant")
    def quietly(op, rewriter):
        op.properties["value"] = IntegerAttr(5, i32)

    class Plugin:
        @hookimpl
        def kildall_rules(self):
            return [quietly]

    text = "func.func @f() -> i32 {\n%a = arith.constant 1 : i32\nreturn %a : i32\n}"
    module = parse(text, registry=Registry([Plugin()]))
    work = Workspace(module, Registry([Plugin()]))
    result = first(module, "arith.constant").results[0]
    assert work.facts("constant")[result].value == 1
    assert work.run("canonicalize")
    assert work.facts("constant")[result].value == 5


def test_a_manager_refuses_to_solve_edited_ir(kildall_registry):
    module = parse(DOUBLING)
    manager = kildall_registry.analysis_manager(module)
    manager.facts("constant")
    optimize(module, "sccp")
    with pytest.raises(StaleFacts):
        manager.facts("range")


class K(SparseForward):
    name, lattice = "k", Flat()

    def __init__(self, k=0):
        self.k = k

    @transfer()
    def every(self, *operands):
        return self.k


class Reader(SparseForward):
    name, lattice = "reader", Flat()

    def __init__(self, *requires, reads=None):
        self.requires, self.reads = requires, reads or requires

    @transfer("arith.addi")
    def every(self, *operands, site):
        return tuple(site.fact(each, site.op.results[0]) for each in self.reads)


@pytest.fixture
def ask(kildall_registry):
    module = parse(DOUBLING)
    manager, result = (
        kildall_registry.analysis_manager(module),
        first(module, "arith.addi").results[0],
    )
    return lambda analysis: manager.facts(analysis)[result]


def test_an_analysis_gets_the_facts_of_the_object_that_it_requires(ask):
    assert ask(K(1)) == 1
    assert ask(Reader(K(2))) == (2,)
    assert ask(Reader(K(3), reads=["k", K])) == (3, 3)
    assert ask(Reader(K(4), K(5))) == (4, 5)
    assert ask("k") == 1


@pytest.mark.parametrize("reference", ["k", K])
def test_replacing_an_analysis_solves_its_dependents_again(ask, reference):
    reader = Reader(reference)
    assert (ask(K(1)), ask(reader)) == (1, (1,))
    assert (ask(K(2)), ask(reader)) == (2, (2,))


def test_a_name_that_fits_two_requirements_is_refused(ask):
    with pytest.raises(Exception, match="several analyses named 'k'"):
        ask(Reader(K(1), K(2), reads=["k"]))


def test_a_transform_gets_the_object_that_it_requires():
    seen = []

    def look(work):
        seen.append(work.facts("k")[first(work.module, "arith.addi").results[0]])

    optimize(parse(DOUBLING), [transform("look", requires=[K(k)])(look) for k in (1, 2)])
    assert seen == [1, 2]


TAGGED = """llvm.func @f() {
  llvm.br ^next
^next:
  "llvm.blocktag"() <{tag = #llvm.blocktag<id = 1>}> : () -> ()
  llvm.return
}"""


def test_blocks_are_pinned_only_while_they_have_a_tag():
    module = parse(TAGGED)
    optimize(module, "canonicalize")
    assert "llvm.br" in to_text(module)
    tag = first(module, "llvm.blocktag")
    tag.detach()
    optimize(module, "canonicalize")
    assert "llvm.br" not in to_text(module)


def test_a_tag_that_a_transform_adds_pins_the_blocks():
    module = parse(TAGGED)
    tag = first(module, "llvm.blocktag")
    tag.detach()

    @transform("tag")
    def add(work):
        work.editor.insert(tag, before=first(module, "llvm.return"))

    optimize(module, ["dce", add, "canonicalize"])
    assert "llvm.br" in to_text(module)


RAW_EDITS = {
    "a property": lambda add: add.prev_op.properties.update(value=IntegerAttr(5, i32)),
    "a new attribute": lambda add: add.attributes.update(strange=IntegerAttr(5, i32)),
    "an operand": lambda add: add.operands.__setitem__(0, add.parent.args[0]),
    "a new op": lambda add: add.parent.insert_op_before(add.clone(), add),
    "an argument": lambda add: add.parent.insert_arg(i32, 1),
    "the function": lambda add: add.parent_op().attributes.update(strange=IntegerAttr(5, i32)),
}


@pytest.mark.parametrize("edit", RAW_EDITS)
def test_an_edit_through_xdsl_costs_only_the_function_that_it_is_in(edit, kildall_registry):
    module = parse("""func.func @edited(%x: i32) -> i32 {
      %one = arith.constant 1 : i32
      %two = arith.addi %one, %one : i32
      return %two : i32
    }
    func.func @other() { return }""")
    work, (edited, other) = Workspace(module, kildall_registry), module.ops
    before = work.facts("constant").calls.functions
    RAW_EDITS[edit](edited.regions[0].block.last_op.prev_op)
    after = work.facts("constant").calls.functions
    assert after[edited] is not before[edited]
    assert (after[other] is before[other]) == (edit != "the function")
