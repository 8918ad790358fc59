"""Dense analyses at guards, calls and actions, and together with sparse ones."""

import pytest

from kildall.dataflow import (
    TOP,
    AnalysisError,
    ByArguments,
    CallString,
    DenseBackward,
    DenseForward,
    SparseBackward,
    SparseForward,
    transfer,
)
from kildall.ir import op_name, source_name, walk
from kildall.ir.models import Free, Load, Store
from kildall.lattices import Flat, FrozenMap, Map, Powerset
from kildall.plugins import Registry, analyze, hookimpl, parse
from support.analyses import values_by_name

PROBE = '"test.probe"() : () -> ()\n'


def at_probes(text, analysis):
    module = parse(text)
    facts = analyze(module, analysis)
    states = (facts.before(op) for op in walk(module) if op_name(op) == "test.probe")
    return [state if state is None else facts.analysis.show(state) for state in states]


class _Unchanged:
    lattice = Powerset()

    def boundary(self, function):
        return frozenset()

    @transfer()
    def other(self, state):
        return state


class Guards(_Unchanged, DenseForward):
    name = "guards"

    def assume(self, state, guard):
        y = guard.y if isinstance(guard.y, int) else source_name(guard.y)
        said = f"{source_name(guard.x)} {guard.predicate} {y}"
        return None if said == "%never eq 1" else state | {said}


def test_each_edge_has_the_guards_that_hold_along_it():
    text = f"""func.func @f(%x: i32, %y: i32, %never: i1) {{
      %ten = arith.constant 10 : i32
      %small = arith.cmpi slt, %x, %ten : i32
      scf.if %never {{ {PROBE} }}
      cf.cond_br %small, ^yes, ^no
    ^yes:
      {PROBE} return
    ^no:
      cf.switch %y : i32, [default: ^end, 3: ^three]
    ^three:
      {PROBE} return
    ^end:
      return
    }}"""
    assert at_probes(text, Guards) == [
        None,
        "{%x slt 10, %never eq 0, %small eq 1}",
        "{%y eq 3, %x sge 10, %never eq 0, %small eq 0}",
    ]


def test_guards_go_backwards_too():
    backward = type("Back", (_Unchanged, DenseBackward), {"name": "b", "assume": Guards.assume})
    text = f"func.func @f(%p: i1) {{ {PROBE} scf.if %p {{ {PROBE} }} return }}"
    assert at_probes(text, backward) == ["{%p eq 0, %p eq 1}", "{}"]


class _Freed(_Unchanged):
    name = "freed"

    @transfer(Free)
    def free(self, state, *, site):
        return state | {site.action.buffer}

    def enter(self, state, call):
        return frozenset(parameter for passed, parameter in call.arguments if passed in state)

    def leave(self, state, returned, call):
        return state | {passed for passed, parameter in call.arguments if parameter in returned}


class Freed(_Freed, DenseForward):
    pass


class ToBeFreed(_Freed, DenseBackward):
    pass


M = "memref<i32>"
HELPERS = f"""func.func private @drop(%d: {M}) {{ memref.dealloc %d : {M}\n return }}
func.func private @look(%l: {M}) {{ {PROBE} return }}
func.func @f(%a: {M}, %b: {M}, %c: {M}) {{
  {PROBE}
  call @drop(%a) : ({M}) -> ()
  call @look(%a) : ({M}) -> ()
  call @look(%b) : ({M}) -> ()
  gpu.dealloc %c : {M}
  {PROBE}
  return
}}"""


def test_states_cross_calls_with_their_arguments_mapped():
    assert at_probes(HELPERS, Freed) == ["{%l}", "{}", "{%a, %b, %c}"]
    assert at_probes(HELPERS, ToBeFreed) == ["{}", "{%a, %c}", "{}"]


@pytest.mark.parametrize("context", [CallString(), ByArguments()])
def test_a_context_keeps_one_callers_state_from_another(context):
    told = type("Told", (Freed,), {"context": context})
    assert at_probes(HELPERS, told) == ["{%l}", "{}", "{%a, %c}"]
    module = parse(HELPERS)
    facts = analyze(module, told)
    probe, *_ = (op for op in walk(module) if op_name(op) == "test.probe")
    _, *looks = (op for op in walk(module) if op_name(op) == "func.call")
    assert [len(facts.called_from(call).before(probe)) for call in looks] == [1, 0]


def test_with_only_leave_a_callee_is_a_summary():
    summarised = type("Summarised", (Freed,), {"enter": DenseForward.enter})
    assert at_probes(HELPERS, summarised) == ["{}", "{}", "{%a, %c}"]


class Last(DenseForward):
    name, lattice, context = "last", Flat(), CallString(0)

    def boundary(self, function):
        return "none"

    @transfer()
    def other(self, state, *, site):
        return site.name if site.name.startswith("mark.") else state


def test_with_a_context_alone_the_state_goes_in_and_comes_back_as_it_is():
    text = f"""func.func private @g(%p: i1) {{
      {PROBE} "mark.g"() : () -> ()
      scf.if %p {{ func.call @h(%p) : (i1) -> () }}
      return
    }}
    func.func private @h(%p: i1) {{ {PROBE} scf.if %p {{ func.call @h(%p) : (i1) -> () }} return }}
    func.func @f(%p: i1) {{ "mark.f"() : () -> ()\n call @g(%p) : (i1) -> ()\n {PROBE} return }}"""
    assert at_probes(text, Last) == ["mark.f", "mark.g", "mark.g"]


class Values(SparseForward):
    name, lattice, requires = "values", Flat(), ("cells",)

    @transfer("constant")
    def constant(self, bits):
        return bits

    @transfer(Load)
    def load(self, buffer, *, site):
        return site.state("cells").get(site.action.buffer, TOP)


class Cells(DenseForward):
    name, lattice, requires = "cells", Map(Flat(), missing="top"), ("values",)

    @transfer(Store)
    def store(self, state, *, site):
        fact = site.facts("values")[site.action.value]
        return state.set(site.action.buffer, None if fact is TOP else fact)

    @transfer()
    def other(self, state):
        return state

    def enter(self, state, call):
        return FrozenMap({y: state[x] for x, y in call.arguments if x in state})

    def leave(self, state, returned, call):
        for passed, parameter in call.arguments:
            state = state.set(passed, returned.get(parameter))
        return state


def together(text, *analyses):
    class Plugin:
        @hookimpl
        def kildall_analyses(self):
            return analyses

    module = parse(text, registry=Registry([Plugin()]))
    return analyze(module, analyses[0].name), values_by_name(module)


def copies(count):
    """A constant goes round a loop, through a chain of buffers."""
    buffers = "".join(f"%m{n} = memref.alloca() : {M}\n" for n in range(count + 1))
    moves = "".join(
        f"%v{n} = memref.load %m{n}[] : {M}\nmemref.store %v{n}, %m{n + 1}[] : {M}\n"
        for n in range(count)
    )
    return f"""func.func @f(%n: index) {{ {buffers} %one = arith.constant 1 : i32
      memref.store %one, %m0[] : {M}
      scf.for %i = %n to %n step %n {{ {moves} memref.store LAST, %m0[] : {M} }}
      return }}"""


def test_sparse_and_dense_are_solved_together_and_optimistically():
    facts, values = together(copies(3).replace("LAST", "%v2"), Values(), Cells())
    assert facts[values["%v2"]] == 1


def test_together_they_go_in_step():
    def visits(count):
        text = copies(count).replace("memref.store LAST", "%two = arith.constant 2 : i32\nLAST")
        facts, values = together(text.replace("LAST", "memref.store %two"), Values(), Cells())
        assert facts[values[f"%v{count - 1}"]] is TOP
        return facts.visits + facts.manager.facts("cells").visits

    assert visits(120) <= 3.3 * visits(40)


def test_together_they_share_the_context_of_either():
    text = f"""func.func private @put(%m: {M}, %x: i32) {{ memref.store %x, %m[] : {M}\n return }}
    func.func @f(%cell: {M}) {{
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      call @put(%cell, %one) : ({M}, i32) -> ()
      %a = memref.load %cell[] : {M}
      call @put(%cell, %two) : ({M}, i32) -> ()
      %b = memref.load %cell[] : {M}
      return
    }}"""
    for context, expected in ((None, [TOP, TOP]), (ByArguments(), [1, 2]), (CallString(), [1, 2])):
        facts, values = together(text, type("V", (Values,), {"context": context})(), Cells())
        assert [facts[values[name]] for name in ("%a", "%b")] == expected


class Wanted(SparseBackward):
    """A stored value is wanted if its buffer is read later, for a value that is wanted."""

    name, lattice, requires = "wanted", Powerset({"wanted"}), ("read-later",)

    @transfer(Store)
    def store(self, *, site):
        is_read = site.action.buffer in site.state("read-later")
        return [self.lattice.top if is_read else frozenset(), frozenset()]


class ReadLater(_Unchanged, DenseBackward):
    name, requires = "read-later", ("wanted",)

    @transfer(Load)
    def load(self, state, *, site):
        return state | {site.action.buffer} if site.fact("wanted", site.op.results[0]) else state


def test_together_they_go_backwards_too():
    text = f"""func.func @f(%x: i32, %y: i32, %a: {M}, %b: {M}) -> i32 {{
      memref.store %x, %a[] : {M}
      memref.store %y, %b[] : {M}
      %p = memref.load %a[] : {M}
      %q = memref.load %b[] : {M}
      return %p : i32
    }}"""
    facts, values = together(text, Wanted(), ReadLater())
    assert [bool(facts[values[name]]) for name in ("%x", "%y")] == [True, False]


def test_asking_a_dense_analysis_for_a_value_says_what_to_write():
    class Confused(Values):
        @transfer(Load)
        def load(self, buffer, *, site):
            return site.fact("cells", site.op.operands[0])

    with pytest.raises(AnalysisError, match=r"'cells' is dense; for its states use `site.state`"):
        together(copies(1).replace("LAST", "%v0"), Confused(), Cells())


def test_what_an_unknown_terminator_is_given_counts_as_returned():
    seen = {}

    class Returns(DenseForward):
        name, lattice = "returns", Powerset({"anything"})

        def leave(self, state, returned, call):
            names = sorted(source_name(value) for _, value in call.results)
            seen[source_name(call.op.results[0])] = names, call.knows_returns
            return state

        def boundary(self, function):
            return frozenset()

    text = """func.func private @plain(%a: i32) -> i32 { return %a : i32 }
    func.func private @odd(%p: i1, %a: i32, %b: i32) -> i32 {
      cf.cond_br %p, ^known, ^unknown
    ^known:
      return %a : i32
    ^unknown:
      "my.return"(%p, %b) : (i1, i32) -> ()
    }
    func.func @f(%p: i1, %x: i32) {
      %plain = call @plain(%x) : (i32) -> i32
      %odd = call @odd(%p, %x, %x) : (i1, i32, i32) -> i32
      return
    }"""
    analyze(parse(text), Returns)
    assert seen == {"%plain": (["%a"], True), "%odd": (["%a", "%b"], False)}
