"""Contexts: which calls are told apart, in each kind of analysis, and at what cost."""

import pytest

from kildall.dataflow import ByArguments, CallString, SparseBackward, transfer
from kildall.ir import op_name, walk
from kildall.ir.symbols import symbol_name
from kildall.lattices import Powerset
from kildall.lattices.analyses.constant import Constants
from kildall.lattices.analyses.range import Ranges
from kildall.plugins import analyze, parse
from kildall.plugins.testing import check_execution
from support.analyses import values_by_name
from support.generator.differential import REGISTRY, program_of, read

POLICIES = [
    CallString(1),
    CallString(2),
    ByArguments(),
    ByArguments(limit=1),
    CallString(3, limit=2),
]


def within(kind, context):
    return type("InContext", (kind,), {"name": "in-context", "context": context})()


def shown(text, analysis, *names):
    module = parse(text)
    facts, values = analyze(module, analysis), values_by_name(module)
    return [facts.analysis.show(facts[values[name]]) for name in names]


TWO_DEEP = """
func.func private @inner(%i: i32) -> i32 {
  %twice = arith.addi %i, %i : i32
  return %twice : i32
}
func.func private @outer(%o: i32) -> i32 {
  %r = call @inner(%o) : (i32) -> i32
  return %r : i32
}
func.func @f() {
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %a = call @outer(%one) : (i32) -> i32
  %b = call @outer(%five) : (i32) -> i32
  %c = call @inner(%five) : (i32) -> i32
  %d = call @outer(%one) : (i32) -> i32
  return
}"""


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        (None, "????"),
        (CallString(0), "????"),
        (CallString(1), ["?", "?", "10", "?"]),
        (CallString(2), ["2", "10", "10", "2"]),
        (ByArguments(), ["2", "10", "10", "2"]),
    ],
)
def test_how_far_back_calls_are_told_apart(context, expected):
    assert shown(TWO_DEEP, within(Constants, context), "%a", "%b", "%c", "%d") == list(expected)


def test_results_are_asked_for_one_context_or_joined_over_all():
    module = parse(TWO_DEEP)
    facts, values = analyze(module, within(Ranges, ByArguments())), values_by_name(module)
    show, twice = facts.analysis.show, values["%twice"]
    inner, outer, _ = module.ops
    r, a, b, c, d = (values[name].op for name in ("%r", "%a", "%b", "%c", "%d"))
    assert show(facts[twice]) == "[2, 10]"
    assert [show(facts.called_from(*calls)[twice]) for calls in ([a, r], [b, r], [c], [r])] == [
        *("[2, 2]", "[10, 10]", "[10, 10]", "[2, 10]")
    ]
    assert [set(each.calls) for each in facts.contexts(outer)] == [{a, d}, {b}]
    assert [show(each.facts[twice]) for each in facts.contexts(inner)] == ["[2, 2]", "[10, 10]"]
    with pytest.raises(KeyError, match="calls that lead, one to the next"):
        facts.called_from(c, r)


def test_without_contexts_a_function_has_one():
    module = parse(TWO_DEEP)
    facts, (inner, _, public) = analyze(module, "range"), module.ops
    ((first,), (second,)) = facts.contexts(inner), facts.contexts(public)
    assert (len(first.calls), first.has_unknown_callers, second.has_unknown_callers) == (2, 0, 1)


def callers(count):
    calls = "".join(
        f"%k{n} = arith.constant {n} : i32\n%r{n} = call @id(%k{n}) : (i32) -> i32\n"
        for n in range(count)
    )
    callee = "func.func private @id(%x: i32) -> i32 { return %x : i32 }"
    return f"{callee}\nfunc.func @f() {{\n{calls}return }}"


@pytest.mark.parametrize("context", [ByArguments(limit=3), CallString(limit=3)])
def test_calls_past_the_limit_share_one_context(context):
    names = [f"%r{n}" for n in range(6)]
    found = shown(callers(6), within(Ranges, context), *names)
    assert found == ["[0, 0]", "[1, 1]", "[2, 2]", *["[3, 5]"] * 3]
    module = parse(callers(6))
    contexts = analyze(module, within(Ranges, context)).contexts(module.body.block.first_op)
    assert [each.is_merged for each in contexts] == [False, False, False, True]


def countdown(start):
    return f"""func.func private @sum(%n: i32) -> i32 {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %done = arith.cmpi eq, %n, %zero : i32
      %r = scf.if %done -> i32 {{ scf.yield %zero : i32 }} else {{
        %less = arith.subi %n, %one : i32
        %rest = func.call @sum(%less) : (i32) -> i32
        %total = arith.addi %rest, %n : i32
        scf.yield %total : i32
      }}
      return %r : i32
    }}
    func.func @f() {{
      %start = arith.constant {start} : i32
      %sum = call @sum(%start) : (i32) -> i32
      return
    }}"""


def test_a_recursion_within_the_limit_is_followed_to_its_end():
    assert shown(countdown(10), within(Constants, ByArguments()), "%sum") == ["55"]


@pytest.mark.parametrize("context", POLICIES)
def test_a_deeper_recursion_ends_and_is_sound(context):
    assert shown(countdown(1000), within(Constants, context), "%sum") == ["?"]
    check_execution(within(Ranges, context), countdown(100))


def test_a_context_that_a_growing_argument_has_left_is_not_reported():
    module = parse("""func.func private @id(%x: i32) -> i32 { return %x : i32 }
    func.func @f(%n: index) {
      %one = arith.constant 1 : i32
      %first = call @id(%one) : (i32) -> i32
      %r = scf.for %i = %n to %n step %n iter_args(%a = %one) -> i32 {
        %same = func.call @id(%a) : (i32) -> i32
        %next = arith.addi %same, %one : i32
        scf.yield %next : i32
      }
      return
    }""")
    facts, values = analyze(module, within(Constants, ByArguments())), values_by_name(module)
    contexts = facts.contexts(module.body.block.first_op)
    assert [(str(x.facts[values["%x"]]), x.calls) for x in contexts] == [
        ("1", [values["%first"].op]),
        ("?", [values["%same"].op]),
    ]


class Sinks(SparseBackward):
    name, lattice = "sinks", Powerset({"demo.log", "demo.send"})

    @transfer("demo.log", "demo.send")
    def sink(self, *, site):
        return frozenset({site.name})


@pytest.mark.parametrize("context", [CallString(), ByArguments()])
def test_demands_go_back_through_their_own_call(context):
    text = """func.func private @id(%x: i32) -> i32 { return %x : i32 }
    func.func @f(%a: i32, %b: i32) {
      %p = call @id(%a) : (i32) -> i32
      %q = call @id(%b) : (i32) -> i32
      "demo.log"(%p) : (i32) -> ()
      "demo.send"(%q) : (i32) -> ()
      return
    }"""
    both = "{demo.log, demo.send}"
    assert shown(text, Sinks, "%a", "%b") == [both, both]
    assert shown(text, within(Sinks, context), "%a", "%b", "%x") == [
        "{demo.log}",
        "{demo.send}",
        both,
    ]


@pytest.mark.parametrize("context", POLICIES)
def test_facts_hold_of_runs_and_are_no_worse_than_without_contexts(context):
    for seed in range(4):
        module = read(program_of(seed))
        check_execution(within(Ranges, context), module, runs=1, registry=REGISTRY)
        plain, told = (analyze(module, x) for x in ("constant", within(Constants, context)))
        for value in (x for op in walk(module) for x in op.results if told[x] is not None):
            assert plain.analysis.lattice.join(plain[value], told[value]) == plain[value]


def chain(count):
    functions = [
        f"""func.func private @f{n}(%x: i32) -> i32 {{
          %k = arith.constant {n} : i32
          %a = call @f{n + 1}(%x) : (i32) -> i32
          %b = call @f{n + 1}(%k) : (i32) -> i32
          %r = arith.addi %a, %b : i32
          return %r : i32
        }}"""
        for n in range(count)
    ]
    last = f"func.func private @f{count}(%x: i32) -> i32 {{ return %x : i32 }}"
    return "\n".join([*functions, last]).replace("private @f0", "@f0")


@pytest.mark.parametrize("shape", [callers, chain])
@pytest.mark.parametrize("context", [None, CallString(2), ByArguments(limit=4)])
def test_visits_grow_linearly(shape, context):
    small, large = (analyze(parse(shape(n)), within(Ranges, context)).visits for n in (50, 150))
    assert large <= 3.5 * small


def test_a_callee_that_cannot_return_in_one_context_ends_only_that_caller():
    module = parse("""func.func private @wait(%p: i1) {
      cf.br ^test
    ^test:
      cf.cond_br %p, ^out, ^test
    ^out:
      return
    }
    func.func @ends() { %yes = arith.constant true
      call @wait(%yes) : (i1) -> ()
      return }
    func.func @spins() { %no = arith.constant false
      call @wait(%no) : (i1) -> ()
      return }""")
    facts = analyze(module, within(Constants, ByArguments()))
    returns = [op for op in walk(module) if op_name(op) == "func.return"]
    reached = {symbol_name(op.parent_op()): facts.is_reachable(op) for op in returns}
    assert reached == {"wait": True, "ends": True, "spins": False}
