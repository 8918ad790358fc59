"""No trap for authors: what a plugin's author would expect to happen, happens."""

import runpy

import pytest

from kildall.dataflow import TOP, DenseForward, Lattice, SparseBackward, SparseForward, transfer
from kildall.ir import KildallError, has_attribute, op_name, source_name, walk
from kildall.ir.models import Load
from kildall.lattices import Flat, Powerset
from kildall.plugins import analyze, parse
from support import CASES
from support.analyses import values_by_name

ERRORS = {
    "dead_transfer_keys": r"'scf.if' in the analysis 'secret' can never run.*Define `implicit",
    "wrong_effects_field": r"plugin 'Mine': the `effects` of 'my.op'",
}
CLEAN, TAINTED = frozenset(), frozenset({"tainted"})


@pytest.mark.parametrize("path", sorted((CASES / "authors").glob("*.py")), ids=lambda x: x.stem)
def test_each_script_gets_what_it_wants(path):
    if path.stem in ERRORS:
        with pytest.raises(KildallError, match=ERRORS[path.stem]):
            runpy.run_path(str(path))
    else:
        assert runpy.run_path(str(path))


def solve(text, analysis):
    module = parse(text)
    facts = analyze(module, analysis)
    return {name: facts[value] for name, value in values_by_name(module).items()}


class Taint(SparseForward):
    name, lattice = "taint", Powerset(TAINTED)

    @transfer()
    def mix(self, *operands, site):
        return TAINTED if site.effects else CLEAN.union(*operands)


LOOP = """func.func @f(%n: index) {
  %one = arith.constant 1 : index
  scf.for %clean = %one to %n step %one {}
  scf.for %tainted = %one to %n step %n {}
  affine.for %fixed = 0 to 8 {}
  return
}"""


def test_a_catch_all_serves_a_hidden_step_only_if_it_does_not_ask_which_op_that_is():
    found, seen = solve(LOOP, Taint), []
    assert [found[x] for x in ("%clean", "%tainted", "%fixed")] == [CLEAN, TAINTED, CLEAN]

    class Curious(Taint):
        @transfer()
        def mix(self, *operands, site):
            seen.append(site.name)
            return CLEAN

    assert solve(LOOP, Curious)["%tainted"] == TAINTED
    assert seen == ["arith.constant"]


def test_a_transfer_for_a_call_adds_to_what_the_callee_returns():
    class Sources(Taint):
        @transfer("func.call")
        def call(self, *arguments, site):
            return TAINTED if "my.source" in site.op.attributes else CLEAN

    text = """func.func private @id(%x: i32) -> i32 { return %x : i32 }
    func.func private @same(%y: i32) -> i32 { return %y : i32 }
    func.func @f(%outside: i32) {
      %one = arith.constant 1 : i32
      %named = call @id(%one) {my.source} : (i32) -> i32
      %plain = call @id(%one) : (i32) -> i32
      %passed = call @same(%outside) : (i32) -> i32
      return
    }"""
    found = solve(text, Sources)
    assert [found[x] for x in ("%named", "%plain", "%passed")] == [TAINTED, CLEAN, TAINTED]


class Useful(SparseBackward):
    name, lattice = "useful", Powerset(TAINTED)

    @transfer()
    def any(self, *results):
        return CLEAN.union(*results)

    def steer(self, unknown, *, site):
        return CLEAN


def test_a_backward_catch_all_is_not_shown_what_hands_values_on_unseen():
    found = solve(
        """func.func @f(%in: i32, %out: i32, %yielded: i32, %jumps: i32, %idle: i32) {
          "my.region"(%in) ({ "my.end"(%out) : (i32) -> () }) : (i32) -> ()
          "my.region"() ({ scf.yield %yielded : i32 }) : () -> ()
          %unused = arith.addi %idle, %idle : i32
          "my.jump"(%jumps)[^next] : (i32) -> ()
        ^next:
          return
        }""",
        Useful,
    )
    assert [name for name in ("%in", "%out", "%yielded", "%jumps", "%idle") if not found[name]] == [
        "%idle"
    ]


def test_any_value_can_be_seeded_in_either_direction():
    class Seeded(Taint):
        def entry(self, argument, unknown):
            return CLEAN

        def refine(self, value, fact):
            return TAINTED if has_attribute(value, "my.mark") else fact

    text = """func.func private @g(%inner: i32 {my.mark}) -> i32 { return %inner : i32 }
    func.func @f(%x: i32, %y: i32) {
      %r = call @g(%x) : (i32) -> i32
      %marked = arith.addi %y, %y {my.mark} : i32
      return
    }"""
    assert {name for name, fact in solve(text, Seeded).items() if fact} == {
        "%inner",
        "%r",
        "%marked",
    }
    backward = type("Back", (Useful,), {"refine": Seeded.refine})
    assert {x for x, fact in solve(text, backward).items() if fact} == {
        "%inner",
        "%x",
        "%marked",
        "%y",
    }


def test_a_value_is_refined_with_its_whole_type_at_hand():
    class Ranks(SparseForward):
        name, lattice = "ranks", Flat()

        def refine(self, value, fact):
            return len(value.type.get_shape())

    text = 'func.func @f(%m: tensor<?x4xf32>) { %v = "my.op"() : () -> vector<4xi8>\n return }'
    assert solve(text, Ranks) == {"%m": 2, "%v": 1}


def test_a_transfer_is_kept_from_top_only_if_it_would_read_it():
    class Origins(SparseForward):
        name, lattice = "origins", Powerset()

        @transfer("my.first")
        def first(self, a, b):
            return a | {"first"}

        @transfer("my.new")
        def new(self, *operands):
            return frozenset()

    found = solve(
        """func.func @f(%x: i32) {
          %new = "my.new"(%x) : (i32) -> i32
          %kept = "my.first"(%new, %x) : (i32, i32) -> i32
          %lost = "my.first"(%x, %new) : (i32, i32) -> i32
          return
        }""",
        Origins,
    )
    assert [found[name] for name in ("%new", "%kept", "%lost")] == [set(), {"first"}, TOP]


def test_one_action_serves_every_dialect():
    class Loaded(SparseForward):
        name, lattice = "loaded", Flat()

        @transfer(Load)
        def load(self, *operands, site):
            return source_name(site.action.buffer)

    found = solve(
        """func.func @f(%m: memref<4xi32>, %p: !llvm.ptr) {
          %a = affine.load %m[0] : memref<4xi32>
          %b = llvm.load %p : !llvm.ptr -> i32
          return
        }""",
        Loaded,
    )
    assert (found["%a"], found["%b"]) == ("%m", "%p")


def test_the_conditions_of_an_op_are_those_that_decide_whether_it_runs():
    module = parse("""func.func @f(%p: i1, %q: i1, %early: i1, %other: i1) {
      scf.if %other {}
      "my.probe"() : () -> ()
      cf.cond_br %early, ^out, ^on
    ^on:
      scf.if %p { scf.if %q { "my.probe"() : () -> () } }
      "my.probe"() : () -> ()
      cf.br ^out
    ^out:
      "my.probe"() : () -> ()
      return
    }""")
    facts = analyze(module, "constant")
    probes = [op for op in walk(module) if op_name(op) == "my.probe"]
    expected = [[], ["%q", "%p", "%early"], ["%early"], []]
    assert [list(map(source_name, facts.conditions(op))) for op in probes] == expected

    class Governed(DenseForward):
        name, lattice = "governed", Flat()

        @transfer("my.probe")
        def probe(self, state, *, site):
            return tuple(map(source_name, site.conditions))

    states = analyze(module, Governed)
    assert [list(states.after(op)) for op in probes] == expected


class Bag:
    """Equal bags are not `==`."""

    def __init__(self, *items):
        self.items = items


class Bags(Lattice):
    def join(self, a, b):
        return Bag(*a.items, *b.items)

    def leq(self, a, b):
        return set(a.items) <= set(b.items)


COUNTING = """func.func @f(%p: i1) {
  %one = arith.constant 1 : i32
  %limit = arith.constant 50 : i32
  cf.br ^head(%one : i32)
^head(%i: i32):
  %next = arith.addi %i, %one : i32
  %capped = arith.minui %next, %limit : i32
  cf.cond_br %p, ^head(%capped : i32), ^out
^out:
  return
}"""


def test_leq_tells_facts_that_mean_the_same():
    class Sources(SparseForward):
        name, lattice = "sources", Bags()

        @transfer("constant")
        def constant(self, bits):
            return Bag(bits)

        @transfer("add", "umin")
        def either(self, a, b):
            return Bag(*a.items, *b.items)

    assert set(solve(COUNTING, Sources)["%i"].items) == {1, 50}


class Limits(Lattice):
    top = 1000

    def join(self, a, b):
        return max(a, b)

    def widen(self, old, new):
        return self.top


class Limited(SparseForward):
    name, lattice = "limited", Limits()

    @transfer("constant")
    def constant(self, bits):
        return bits

    @transfer("add")
    def add(self, a, b):
        return min(a + b, 1000)

    @transfer("umin")
    def least(self, a, b):
        return min(a, b)


def test_narrow_takes_the_steps_back_down():
    class ByHundreds(Limits):
        def narrow(self, old, new):
            return old - 100 if old - 100 >= new else old

    assert solve(COUNTING, Limited)["%i"] == 50
    assert solve(COUNTING, type("L", (Limited,), {"lattice": ByHundreds()}))["%i"] == 100


@pytest.mark.parametrize(("delay", "expected"), [(2, 1000), (60, 50)])
def test_widening_waits_for_its_delay(delay, expected):
    kept = COUNTING.replace("^head(%capped : i32), ^out", "^head(%capped : i32), ^head(%i : i32)")
    assert solve(kept, type("L", (Limited,), {"widening_delay": delay}))["%i"] == expected
