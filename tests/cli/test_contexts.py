"""Reports, `explain` and `// want` where the calls of a function give it different facts."""

import json

import pytest

from kildall.dataflow import ByArguments, CallString, DenseForward, explain, transfer
from kildall.dataflow.labels import all_entries
from kildall.ir.adapter.nodes import values_in
from kildall.ir.text import source_name
from kildall.lattices.analyses.liveness import Liveness
from kildall.lattices.analyses.range import Ranges
from kildall.plugins import analyze, parse
from kildall.plugins.testing import check_wants
from support.checked import Freed, LastWrite, NextRead, Secret

PLUGIN = """
from kildall.dataflow import CallString
from kildall.lattices.analyses.range import Ranges
from kildall.plugins import hookimpl

class Calls(Ranges):
    name = "calls"

    def __init__(self, limit: int = 32, mark: str = ""):
        self.context, self.mark = CallString(2, limit=limit), mark

    def show(self, fact):
        return super().show(fact) + self.mark

@hookimpl
def kildall_analyses():
    return [Calls()]
"""
PROGRAM = """func.func private @twice(%x: i8) -> i8 {
  %y = arith.addi %x, %x : i8
  return %y : i8
}
func.func private @wrap(%w: i8) -> i8 {
  %v = call @twice(%w) : (i8) -> i8
  return %v : i8
}
func.func @f(%s: i8 {secret.secret}) -> i8 {
  %one = arith.constant 1 : i8
  %two = arith.constant 2 : i8
  %a = call @wrap(%one) : (i8) -> i8
  %b = call @wrap(%two) : (i8) -> i8
  %c = call @twice(%s) : (i8) -> i8
  %t = arith.cmpi ne, %c, %one : i8
  %r = scf.if %t -> i8 {
    scf.yield %a : i8
  } else {
    scf.yield %one : i8
  }
  return %r : i8
}
"""
CASES = "[2, 2] from line 12 > line 6; [4, 4] from line 13 > line 6; ? from line 14"


class ByCall(Ranges):
    context = CallString(2)


@pytest.fixture
def report(kildall, tmp_path):
    (tmp_path / "calls.py").write_text(PLUGIN)

    def run(format, analysis="calls"):
        options = "--plugin", "calls.py", "-a", analysis, "--format", format
        return kildall("analyze", "-", *options, stdin=PROGRAM).output

    return run


def test_text_gives_each_fact_with_as_much_of_its_calls_as_tells_it_apart(report):
    output = report("text")
    assert f"%x, %x : i8  // calls: ? ({CASES})\n" in output
    assert "// calls: [2, 4] ([2, 2] from line 12; [4, 4] from line 13)\n" in output
    assert "arith.constant 1 : i8  // calls: [1, 1]\n" in output
    assert ", merged at the limit)" in report("text", "calls{limit=1}")


def test_json_has_contexts_only_where_they_differ(report):
    entries = {entry["value"]: entry for entry in json.loads(report("json"))["calls"]}
    first, _, last = entries["%y"]["contexts"]
    assert first["calls"] == [[{"line": 12, "column": 3}, {"line": 6, "column": 3}]]
    assert (first["fact"], first["more"], first["merged"]) == ("[2, 2]", 0, False)
    assert last["fact"] == "?"
    assert "contexts" not in entries["%one"]


def test_the_page_links_the_calls_and_dot_gives_each_fact_a_line(report):
    analysis = 'calls{mark="<i>&"}'
    page, dot = report("html", analysis), report("dot", analysis)
    links = '<a href="#L12">line 12</a> &gt; <a href="#L6">line 6</a>'
    assert f"<b>[2, 2]&lt;i&gt;&amp;</b> from {links}</span>" in page
    assert "<i>&" not in page + dot
    assert "// calls: %y = [2, 2]&lt;i&gt;&amp; from line 12 &gt; line 6\\l" in dot


def in_full(analysis, text):
    return {x.name: x.in_full for x in all_entries(analyze(parse(text), analysis))}


def test_thousands_of_callers_and_a_deep_chain_make_short_notes():
    class ByFacts(Ranges):
        context = ByArguments()

    def link(name, callee):
        head = f"func.func private @{name}(%{name}: i8) {{\n"
        return f"{head}{callee and f'call @{callee}(%{name}) : (i8) -> ()'}\nreturn\n}}\n"

    chain = "".join(link(f"f{n}", f"f{n - 1}" if n else "") for n in range(300))
    calls = "".join(f"call @f299(%c{n % 2}) : (i8) -> ()\n" for n in range(1000))
    constants = "%c0 = arith.constant 0 : i8\n%c1 = arith.constant 1 : i8\n"
    found = in_full(ByFacts, f"{chain}func.func @main() {{\n{constants}{calls}return\n}}")
    assert found["%f299"].count("and 496 more") == found["%f0"].count("and 496 more") == 2
    assert "from line 1204 > line 1198 > ... > line 14 > line 10 > line 6, " in found["%f0"]


def test_a_recursion_and_unknown_callers_are_named():
    text = """func.func @f(%x: i8) {
      %one = arith.constant 1 : i8
      call @f(%one) : (i8) -> ()
      return
    }"""
    assert in_full(ByCall, text)["%x"] == "? (? from outside; [1, 1] from line 3)"


def wanting(comment):
    check_wants(PROGRAM.replace("%x, %x : i8", f"%x, %x : i8  {comment}"), ByCall)


def test_a_want_is_about_the_join_unless_it_names_calls():
    wanting("// want range: ?  // want range from @wrap: [2, 4]  // want range from %c: %y = ?")
    wanting("// want range from %b > %v: [4, 4]  // want range from 12 > 6: [2, 2]")
    with pytest.raises(AssertionError, match=r"from %a > %v: \[4, 4\], but found %y = \[2, 2\]$"):
        wanting("// want range from %a > %v: [4, 4]")
    with pytest.raises(AssertionError, match=r"'@f' names 2 calls of @wrap"):
        wanting("// want range from @f > @wrap: ?")
    with pytest.raises(AssertionError, match=r"but found %y = \? \(\[2, 2\] from line 12 > "):
        wanting("// want range: [2, 2]")


def chain(analysis, name, text=PROGRAM):
    module = parse(text)
    value = next(x for x in values_in(module) if source_name(x) == name)
    return [f"{x.position.line}: {x.text}" for x in explain(analyze(module, analysis), value)]


def test_a_chain_leaves_a_function_by_the_call_that_matters():
    assert chain(Secret, "%y") == [
        "2: %y depends on the call: public from line 6; secret from line 14",
        "2: %y is secret: 'arith.addi' computes it from %x",
        "1: %x is secret: it receives %s from line 14",
        "9: %s is secret: the `entry` method of 'secret' says so",
    ]
    assert chain(ByCall, "%b")[-1] == "2: %y is [4, 4]: 'arith.addi' gives that for %x = [2, 2]"
    assert chain(Secret, "%r")[0] == "16: %r is secret: a branch on %t chooses it"


def test_a_backward_chain_leaves_by_the_call_whose_result_is_used():
    class ByUse(Liveness):
        context = CallString(1)

    found = chain(ByUse, "%v")
    assert found[0] == "6: %v depends on the call: live from line 12; dead from line 13"
    assert found[2] == "5: the result of @wrap is live: it is passed on as %a"


BUFFERS = """func.func private @use(%u: memref<i8>) {
  %inside = arith.constant 1 : i8
  return
}
func.func private @drop(%d: memref<i8>) -> i8 {
  %old = memref.load %d[] : memref<i8>
  memref.dealloc %d : memref<i8>
  return %old : i8
}
func.func @f(%x: i8, %p: i1) {
  %m = memref.alloc() : memref<i8>
  memref.store %x, %m[] : memref<i8>
  %last = call @drop(%m) : (memref<i8>) -> i8
  scf.if %p {
    %guarded = arith.constant 1 : i8
    func.call @use(%m) : (memref<i8>) -> ()
  }
  return
}
"""


def test_a_dense_chain_goes_out_to_the_caller_and_into_the_callee_that_made_the_change():
    assert chain(Freed, "%u", BUFFERS) == [
        "1: at %u, %u is freed",
        "16: it comes in by this call of @use, where %m is freed",
        "13: the call of @drop makes it so; before it, %m is not surely freed",
        "7: 'memref.dealloc' makes it so; before it, %d is not surely freed",
    ]
    assert [x[:2] for x in chain(NextRead, "%m", BUFFERS)] == ["11", "13", "6:"]
    assert [x[:2] for x in chain(LastWrite, "%old", BUFFERS)] == ["6:", "13", "12"]


def test_a_dense_chain_names_the_guard():
    class Tested(DenseForward):
        name, lattice = "tested", Freed.lattice

        def assume(self, state, guard):
            return state | {guard.x} if guard.y == 1 else state

        @transfer()
        def other(self, state):
            return state

    cause = chain(Tested, "%guarded", BUFFERS)[-1]
    assert cause.startswith("14: 'scf.if' goes this way only if %p is true, which makes it so")


class Stored(Secret):
    through_memory = True

    @transfer()
    def mix(self, *operands):
        return frozenset().union(*operands)


STORES = """func.func private @put(%into: memref<i8>, %what: i8) {
  memref.store %what, %into[] : memref<i8>
  return
}
func.func private @get(%from: memref<i8>) -> i8 {
  %got = memref.load %from[] : memref<i8>
  return %got : i8
}
func.func @f(%s: i8 {secret.secret}, %t: i1 {secret.secret}, %p: i8) {
  %m = memref.alloca() : memref<i8>
  %twice = arith.addi %s, %s : i8
  memref.store %s, %m[] : memref<i8>
  memref.store %twice, %m[] : memref<i8>
  %direct = memref.load %m[] : memref<i8>
  %n = memref.alloca() : memref<i8>
  memref.store %p, %n[] : memref<i8>
  scf.if %t { memref.store %p, %n[] : memref<i8> }
  %chosen = memref.load %n[] : memref<i8>
  %o = memref.alloca() : memref<i8>
  call @put(%o, %twice) : (memref<i8>, i8) -> ()
  %left = memref.load %o[] : memref<i8>
  %r = call @get(%m) : (memref<i8>) -> i8
  return
}
"""


@pytest.mark.parametrize(
    ("name", "store"),
    [
        ("%direct", "13: 'memref.store' stores %twice there"),
        ("%chosen", "17: 'memref.store' writes there under a branch on %t"),
        ("%left", "2: 'memref.store' stores %what there"),
        ("%got", "13: 'memref.store' stores %twice there"),
    ],
)
def test_a_fact_that_came_through_memory_leads_to_the_store(name, store):
    found = chain(Stored, name, STORES)
    assert found[0].endswith("is secret: 'memref.load' reads it from memory")
    assert found[1] == store
    assert found[-1].startswith("9: ")


def test_a_chain_goes_through_a_copy():
    copied = "memref.copy %m, %o : memref<i8> to memref<i8>"
    text = STORES.replace("call @put(%o, %twice) : (memref<i8>, i8) -> ()", copied)
    first, store, *_ = chain(Stored, "%left", text)
    assert first.endswith("from memory, by way of 'memref.copy' at line 20")
    assert store == "13: 'memref.store' stores %twice there"
