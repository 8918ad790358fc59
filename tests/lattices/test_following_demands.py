"""Demands that `refine` puts on values in code which only an unknown op runs."""

import pytest

from kildall.dataflow import SparseBackward, transfer
from kildall.ir import source_name
from kildall.lattices import Powerset
from kildall.plugins import Registry, Workspace, analyze, parse
from support.analyses import values_by_name

NO, YES = frozenset(), frozenset({"needed"})


class Needed(SparseBackward):
    name, lattice, through_memory = "needed", Powerset(YES), True

    def exit(self, unknown):
        return NO

    def refine(self, value, fact):
        return YES if source_name(value) == "%output" else fact

    @transfer()
    def mix(self, *results):
        return NO.union(*results)


CALLBACK = """func.func private @report(%output: i32) { return }
func.func @f(%input: i32, %other: i32) {
  %report = func.constant @report : (i32) -> ()
  "my.call"(%report, %input) : ((i32) -> (), i32) -> ()
  return
}"""
CLOSURE = """func.func @f(%input: i32, %other: i32, %m: memref<i32>) {
  "my.defer"() ({
    %output = memref.load %m[] : memref<i32>
    "my.end"() : () -> ()
  }) : () -> ()
  memref.store %input, %m[] : memref<i32>
  "my.run"() : () -> ()
  return
}"""
BRANCH = """func.func @f(%input: i32, %other: i32, %m: memref<i32>) {
  memref.store %input, %m[] : memref<i32>
  "my.load_and_jump"(%m)[^next] : (memref<i32>) -> ()
^next(%output: i32):
  return
}"""


@pytest.mark.parametrize("text", [CALLBACK, CLOSURE, BRANCH], ids=["callback", "closure", "branch"])
def test_a_demand_comes_back_through_an_unknown_op(text):
    module = parse(text)
    facts, values = analyze(module, Needed), values_by_name(module)
    assert (facts[values["%input"]], facts[values["%other"]]) == (YES, NO)


INDIRECT = """func.func private @give(%input: i32, %other: i32, %m: memref<i32>) -> i32 {
  %sum = arith.addi %input, %input : i32
  STORE
  return RESULT : i32
}
func.func @f(%x: i32, %p: i1, %g: (i32, i32, memref<i32>) -> i32) {
  %give = func.constant @give : (i32, i32, memref<i32>) -> i32
  %either = arith.select %p, %give, %g : (i32, i32, memref<i32>) -> i32
  %slot = memref.alloca() : memref<i32>
  %result = func.call_indirect %either(%x, %x, %slot) : (i32, i32, memref<i32>) -> i32
  %loaded = memref.load %slot[] : memref<i32>
  %output = arith.addi %result, %loaded : i32
  return
}"""
RETURNED = INDIRECT.replace("STORE", "").replace("RESULT", "%sum")
STORED = INDIRECT.replace("RESULT", "%k").replace(
    "STORE", "memref.store %sum, %m[] : memref<i32> %k = arith.constant 0 : i32"
)
ENDLESS = """memref.global "private" @g : memref<i32> = dense<0>
func.func private @yield()
func.func private @serve(%input: i32) {
  %g = memref.get_global @g : memref<i32>
  memref.store %input, %g[] : memref<i32>
  cf.br ^again
^again:
  func.call @yield() : () -> ()
  cf.br ^again
}
func.func @start(%x: i32, %other: i32) {
  func.call @serve(%x) : (i32) -> ()
  return
}
func.func @read() {
  %g = memref.get_global @g : memref<i32>
  %output = memref.load %g[] : memref<i32>
  return
}"""
STOPS = ENDLESS.replace(
    "func.call @yield() : () -> ()\n  cf.br ^again",
    "func.call @yield() : () -> ()\n  llvm.unreachable",
)


@pytest.mark.parametrize(
    "text", [RETURNED, STORED, ENDLESS, STOPS], ids=["returned", "stored", "endless", "stops"]
)
def test_exit_hides_no_demand_of_the_module_itself(text):
    module = parse(text)
    facts, values = analyze(module, Needed), values_by_name(module)
    assert (facts[values["%input"]], facts[values["%other"]]) == (YES, NO)


def test_taking_an_address_reaches_the_facts_that_are_kept():
    class Local(Needed):
        through_memory, is_local = False, True

    module = parse(RETURNED.replace("private @give", "@give"))
    work, values = Workspace(module, Registry()), values_by_name(module)
    assert work.facts(Local)[values["%input"]] == YES
    work.editor.replace(values["%give"].op, [values["%g"]])
    assert work.facts(Local)[values["%input"]] == NO
