"""Demands that `refine` puts on values in code which only an unknown op runs."""

import pytest

from kildall.dataflow import SparseBackward, transfer
from kildall.ir import source_name
from kildall.lattices import Powerset
from kildall.plugins import analyze, parse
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
