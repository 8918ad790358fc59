"""The engine, driven by small analyses written as a plugin's author would write them."""

import math

import pytest

from kildall.dataflow import (
    TOP,
    AnalysisError,
    Lattice,
    SparseBackward,
    SparseForward,
    StaleFacts,
    transfer,
)
from kildall.ir import KildallError, source_name, walk
from kildall.lattices import Flat, Powerset
from kildall.plugins import analyze, parse, sccp
from support.analyses import Parity


def solve(text, analysis):
    module = parse(text, filename="a.mlir")
    facts = analyze(module, analysis)
    ops = list(walk(module))
    values = [v for op in ops for v in op.results]
    values += [v for op in ops for r in op.regions for b in r.blocks for v in b.args]
    return {source_name(value): facts[value] for value in values}, facts


EVEN, ODD = frozenset({0}), frozenset({1})


def test_one_transfer_serves_every_dialect_and_loop_counters():
    found, _ = solve(
        """func.func @f(%n: i32) {
          %one = arith.constant 1 : i32
          %two = llvm.add %one, %one : i32
          %three = spirv.IAdd %two, %one : i32
          scf.for %i = %one to %n step %two : i32 {
            %sum, %carry = arith.addui_extended %i, %three : i32, i1
          }
          return
        }""",
        Parity,
    )
    assert [found[name] for name in ("%two", "%three", "%i", "%sum")] == [EVEN, ODD, ODD, EVEN]
    assert found["%n"] == found["%carry"] == EVEN | ODD


class Maximum(Lattice):
    top = math.inf

    def join(self, a, b):
        return max(a, b)


class Widening(Maximum):
    def widen(self, old, new):
        return math.inf


class UpperBound(SparseForward):
    name = "upper-bound"
    lattice = Widening()

    @transfer("constant")
    def constant(self, bits):
        return bits

    @transfer("add")
    def add(self, a, b):
        return a + b

    @transfer("umin")
    def least(self, a, b):
        return min(a, b)


COUNTING = """func.func @f(%p: i1) {
  %one = arith.constant 1 : i32
  %limit = arith.constant 1000 : i32
  cf.br ^head(%one : i32)
^head(%i: i32):
  %next = arith.addi %i, %one : i32
  %capped = arith.minui %next, %limit : i32
  cf.cond_br %p, ^head(CARRIED : i32), ^out
^out:
  return
}"""

CYCLES = {
    "loop": COUNTING.replace("CARRIED", "%next"),
    "recursion": """func.func private @r(%i: i32) {
      %one = arith.constant 1 : i32
      %next = arith.addi %i, %one : i32
      call @r(%next) : (i32) -> ()
      return
    }
    func.func @f() {
      %zero = arith.constant 0 : i32
      call @r(%zero) : (i32) -> ()
      return
    }""",
    "irreducible": """func.func @f(%p: i1) {
      %one = arith.constant 1 : i32
      cf.cond_br %p, ^a(%one : i32), ^b(%one : i32)
    ^a(%i: i32):
      %next = arith.addi %i, %one : i32
      cf.br ^b(%next : i32)
    ^b(%j: i32):
      cf.br ^a(%j : i32)
    }""",
}


@pytest.mark.parametrize("shape", CYCLES)
def test_every_kind_of_cycle_is_widened(shape):
    found, facts = solve(CYCLES[shape], UpperBound)
    assert found["%i"] == math.inf
    assert facts.visits < 60


def test_narrowing_wins_back_the_bound():
    found, _ = solve(COUNTING.replace("CARRIED", "%capped"), UpperBound)
    assert (found["%i"], found["%next"]) == (1000, 1001)


def test_many_inputs_are_joined_and_not_widened():
    calls = "".join(
        f"%c{n} = arith.constant {n} : i32\ncall @g(%c{n}) : (i32) -> ()\n" for n in range(50)
    )
    text = f"func.func private @g(%x: i32) {{ return }}\nfunc.func @f() {{\n{calls}return }}"
    found, facts = solve(text, UpperBound)
    assert found["%x"] == 49
    assert not any(part.widened for part in facts.parts.values())


def test_an_analysis_that_does_not_converge_is_named_with_its_value():
    class Endless(UpperBound):
        name = "endless"
        lattice = Maximum()

    message = (
        r"a.mlir:\d+:\d+: error: analysis 'endless' of plugin .* does not converge: its fact for %"
    )
    with pytest.raises(AnalysisError, match=message):
        solve(CYCLES["loop"], Endless)


def test_an_analysis_that_raises_is_named_with_the_op():
    class Broken(UpperBound):
        @transfer("add")
        def add(self, a, b):
            return a / 0

    message = r"a.mlir:6:3: error: analysis 'upper-bound' .* failed at 'arith.addi': ZeroDivision"
    with pytest.raises(AnalysisError, match=message):
        solve(CYCLES["loop"], Broken)


def test_a_misspelt_primitive_is_refused():
    with pytest.raises(ValueError, match="'addi' is neither"):
        transfer("addi")


def test_join_is_the_only_required_operation():
    class Union(Lattice):
        def join(self, a, b):
            return a | b

    class Values(SparseForward):
        name = "values"
        lattice = Union()

        @transfer("constant")
        def constant(self, bits):
            return frozenset({bits})

        @transfer("select", "add")
        def either(self, *operands):
            return operands[-1] | operands[-2]

    found, _ = solve(
        """func.func @f(%x: i32, %p: i1) {
          %one = arith.constant 1 : i32
          %two = arith.constant 2 : i32
          %vague = arith.addi %x, %one : i32
          cf.cond_br %p, ^join(%one, %one : i32, i32), ^join(%two, %x : i32, i32)
        ^join(%a: i32, %b: i32):
          return
        }""",
        Values,
    )
    assert (found["%a"], found["%b"], found["%vague"]) == ({1, 2}, TOP, TOP)


class Ping(SparseForward):
    """Reads its operand's fact from the other analysis, so neither can be solved first."""

    name = "ping"
    lattice = Flat()
    other = "pong"

    @transfer("constant")
    def constant(self, bits):
        return bits

    @transfer("demo.copy")
    def copy(self, own, *, site):
        return site.fact(self.other, site.op.operands[0])


class Pong(Ping):
    name = "pong"
    other = "ping"
    requires = (Ping,)


Ping.requires = (Pong,)


def test_analyses_that_need_each_other_are_solved_together_and_optimistically():
    found, _ = solve(
        """func.func @f(%p: i1) {
          %one = arith.constant 1 : i32
          %two = arith.constant 2 : i32
          cf.br ^head(%one, %one : i32, i32)
        ^head(%same: i32, %varies: i32):
          %a = "demo.copy"(%same) : (i32) -> i32
          %b = "demo.copy"(%varies) : (i32) -> i32
          cf.br ^head(%a, %two : i32, i32)
        }""",
        Ping,
    )
    assert (found["%a"], found["%b"]) == (1, TOP)


def test_reading_an_analysis_that_is_not_required_is_an_error():
    class Nosy(Ping):
        name = "nosy"
        other = "purity"
        requires = ()

    with pytest.raises(AnalysisError, match="'purity', which is not in its `requires`"):
        solve('%a = arith.constant 1 : i32\n%b = "demo.copy"(%a) : (i32) -> i32', Nosy)


def test_an_unknown_analysis_is_an_error_that_suggests_one():
    with pytest.raises(KildallError, match="did you mean 'constant'"):
        solve("", "constants")


class Sinks(SparseBackward):
    name = "sinks"
    lattice = Powerset({"demo.log", "demo.send", "elsewhere"})

    @transfer("demo.log", "demo.send")
    def sink(self, *, site):
        return frozenset({site.name})

    @transfer("add")
    def add(self, result):
        return result

    def steer(self, unknown, *, site):
        return frozenset()


def test_backward_facts_cross_loops_and_calls():
    found, _ = solve(
        """func.func private @second(%a: i32, %b: i32) -> i32 {
          "demo.log"(%a) : (i32) -> ()
          return %b : i32
        }
        func.func @f(%x: i32, %y: i32, %z: i32, %unused: i32, %out: i32,
                     %n: index, %m: index) -> i32 {
          %r = scf.for %i = %n to %m step %n iter_args(%sum = %y) -> i32 {
            %next = arith.addi %sum, %z : i32
            scf.yield %next : i32
          }
          %s = call @second(%x, %r) : (i32, i32) -> i32
          "demo.send"(%s) : (i32) -> ()
          return %out : i32
        }""",
        Sinks,
    )
    assert [found[name] for name in ("%x", "%y", "%z")] == [{"demo.log"}, *[{"demo.send"}] * 2]
    assert (found["%unused"], found["%out"]) == (set(), Sinks.lattice.top)


def test_stale_facts_refuse_to_answer():
    module = parse("%a = arith.constant 1 : i32\n%b = arith.addi %a, %a : i32")
    facts, value = analyze(module, "constant"), module.body.block.last_op.results[0]
    snapshot = facts.snapshot()
    assert sccp(module)
    with pytest.raises(StaleFacts):
        facts[value]
    assert snapshot[value].value == 2


def test_visits_grow_linearly_even_with_blocks_laid_out_backwards():
    def visits(count):
        blocks = [
            f"^b{n}(%x{n}: i32):\n cf.cond_br %p, ^b{n + 1}(%x{n} : i32), ^b0(%y : i32)\n"
            for n in reversed(range(count))
        ]
        head = "func.func @f(%p: i1, %y: i32) {\n%c = arith.constant 1 : i32\ncf.br ^b0(%c : i32)\n"
        text = f"{head}^b{count}(%last: i32):\nreturn\n{''.join(blocks)}}}"
        return solve(text, "constant")[1].visits

    assert visits(400) <= 4 * visits(100)
