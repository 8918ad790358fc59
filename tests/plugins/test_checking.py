"""The checks against runs must pass right analyses of every kind, and catch wrong ones."""

import pytest

from kildall.dataflow import (
    ByArguments,
    CallString,
    DenseForward,
    SparseForward,
    transfer,
)
from kildall.ir.models import Free, Load, Store
from kildall.lattices import Powerset
from kildall.lattices.analyses.liveness import Liveness
from kildall.lattices.analyses.range import Ranges
from kildall.plugins import Registry, parse
from kildall.plugins.testing import check_dependence, check_edits, check_execution
from kildall.plugins.testing.programs import stock_program
from support.analyses import Parity
from support.checked import (
    NONE,
    CheckedLiveValues,
    CheckedMemory,
    DemandedBits,
    Freed,
    LastWrite,
    NextRead,
    Secret,
    Taint,
)
from support.generator import generate

FLOW = stock_program(control_flow_only=True)


@pytest.fixture(scope="module")
def generated():
    return parse(generate(2, size=5))


@pytest.mark.parametrize(
    "analysis",
    [CheckedLiveValues, CheckedMemory, Freed, LastWrite, NextRead, Liveness, DemandedBits],
)
def test_right_analyses_pass(analysis, generated):
    assert check_execution(analysis, FLOW, generated, runs=2)


def broken(base, **members):
    return type("Broken", (base,), members)


def keyed(key, function):
    return transfer(key)(function)


@pytest.mark.parametrize(
    "analysis",
    [
        broken(CheckedLiveValues, cross=lambda self, state, passage: state),
        broken(CheckedMemory, store=keyed("func.call", lambda self, state: state)),
        broken(Freed, load=keyed(Load, lambda self, x, *, site: x | {site.action.buffer})),
        broken(LastWrite, leave=lambda self, state, returned, call: state),
        broken(LastWrite, enter=lambda self, state, call: NONE),
        broken(NextRead, store=keyed(Store, lambda self, state: NONE)),
    ],
)
def test_a_state_that_does_not_hold_is_caught(analysis):
    program = """
    func.func private @put(%m: memref<i8>, %x: i8) {
      memref.store %x, %m[] : memref<i8>
      return
    }
    func.func @f(%m: memref<i8>, %x: i8, %y: i8) -> i8 {
      memref.store %y, %m[] : memref<i8>
      call @put(%m, %x) : (memref<i8>, i8) -> ()
      %r = memref.load %m[] : memref<i8>
      return %r : i8
    }"""
    with pytest.raises(AssertionError, match=r"before '.*', the state of .* does not hold\nin the"):
        check_execution(analysis, program)


def test_ops_with_no_meaning_are_stepped_over():
    class Held(DenseForward):
        name, lattice = "held", Powerset({"lock"})

        def boundary(self, function):
            return NONE

        @transfer("my.lock", "my.unlock")
        def lock(self, held, *, site):
            return frozenset({"lock"}) if site.name == "my.lock" else NONE

        def holds(self, held, run):
            names = (x.op.op_name.data for x in run.past if hasattr(x.op, "op_name"))
            return bool(held) or next(names, None) != "my.lock"

    program = """func.func @f(%p: i1) {
      "my.lock"() : () -> ()
      scf.if %p { "my.unlock"() : () -> () }
      return
    }"""
    check_execution(Held, program)
    must = broken(Powerset, join=lambda self, a, b: a & b)({"lock"})
    with pytest.raises(AssertionError, match=r"before 'func\.return', the state"):
        check_execution(broken(Held, lattice=must), program)


class Stores(DenseForward):
    """It claims nothing of runs."""

    name, lattice = "stores", Powerset({0, 1})

    def boundary(self, function):
        return NONE

    @transfer()
    def other(self, state, *, site):
        return state | {1} if isinstance(site.action, Store | Free) else state


def test_without_a_claim_the_states_must_cover_each_path():
    assert check_execution(Stores, FLOW)
    assert check_execution("memory", FLOW)
    sometimes = """func.func @f(%m: memref<i8>, %x: i8, %p: i1) -> i8 {
      scf.if %p { memref.store %x, %m[] : memref<i8> }
      %r = memref.load %m[] : memref<i8>
      return %r : i8
    }"""
    forgets = broken(Stores, load=keyed(Load, lambda self, x: NONE if x else frozenset({0})))
    with pytest.raises(AssertionError, match=r"after 'memref.load', this path gives \{0\}, but"):
        check_execution(forgets, sometimes)
    closes = broken(Stores, assume=lambda self, x, guard: None if guard.y == 0 else x)
    with pytest.raises(AssertionError, match=r"said to be unreachable|said not to be taken"):
        check_execution(closes, FLOW)


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        (broken(Liveness, steer=lambda self, unknown, *, site: False), "the fact dead, is changed"),
        (broken(Liveness, needs_call=lambda self, *, site: False), r"which 'liveness' gives"),
        (broken(Liveness, store=keyed(Store, lambda self: False)), r"is changed from .* and not"),
    ],
)
def test_a_value_that_matters_is_caught(analysis, message):
    with pytest.raises(AssertionError, match=message):
        check_execution(analysis, FLOW)


def test_demands_are_checked_bit_by_bit():
    program = """func.func @f(%x: i8, %y: i8) -> i4 {
      %shifted = arith.shrui %x, %y : i8
      %sum = arith.addi %shifted, %y : i8
      %low = arith.trunci %sum : i8 to i4
      return %low : i4
    }"""
    assert check_execution(DemandedBits, program)
    with pytest.raises(AssertionError, match=r"if %x, .* 0b1111, is changed .*, result 0 is"):
        check_execution(broken(DemandedBits, shift=keyed("lshr", lambda _, x: x)), program)


def test_each_context_is_checked_against_its_own_calls():
    class Swapped(Parity):
        """Joined over both calls, its facts are right."""

        context = CallString(1)

        def refine(self, value, fact):
            is_argument = value.name_hint == "x"
            return frozenset(1 - bit for bit in fact) if is_argument else fact

    program = """
    func.func private @show(%x: i8) {
      vector.print %x : i8
      return
    }
    func.func @main() {
      %odd = arith.constant 1 : i8
      %even = arith.constant 2 : i8
      call @show(%odd) : (i8) -> ()
      call @show(%even) : (i8) -> ()
      return
    }"""
    check_execution(broken(Swapped, context=None), program)
    with pytest.raises(AssertionError, match=r"%x was 1.*\n.* @main\(\), called from line 9$"):
        check_execution(Swapped, program)
    check_execution(broken(Ranges, context=ByArguments()), program, FLOW)


BRANCHES = """
func.func @f(%s: i8 {secret.secret}, %p: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %seven = arith.constant 7 : i8
  %n = arith.andi %s, %seven : i8
  %sum = scf.for %i = %zero to %n step %one iter_args(%total = %p) -> i8 : i8 {
    %public = arith.addi %total, %i : i8
    scf.yield %public : i8
  }
  %c = arith.cmpi slt, %s, %p : i8
  %r = scf.if %c -> i8 {
    %inside = arith.addi %p, %one : i8
    scf.yield %inside : i8
  } else {
    scf.yield %p : i8
  }
  return %r : i8
}"""


def test_what_a_secret_branch_or_loop_computes_from_public_values_is_public():
    assert check_dependence(Secret, BRANCHES) > 100


def test_without_implicit_only_data_is_followed():
    assert check_dependence(Taint, BRANCHES)
    forgets = broken(Secret, implicit=lambda self, fact, conditions: fact)
    two_runs = r"gives %(sum|r) the fact public, but it was\n  \S+ in @f\(%s = .*, and\n  \S+ in @f"
    with pytest.raises(AssertionError, match=two_runs):
        check_dependence(forgets, BRANCHES)


def test_two_edges_to_one_block_are_different_ways():
    program = """func.func @f(%s: i1 {secret.secret}, %a: i8, %b: i8) -> i8 {
      cf.cond_br %s, ^join(%a : i8), ^join(%b : i8)
    ^join(%r: i8):
      return %r : i8
    }"""
    check_dependence(Taint, program)
    with pytest.raises(AssertionError, match="gives %r the fact public"):
        check_dependence(broken(Secret, implicit=lambda self, fact, conditions: fact), program)


@pytest.mark.parametrize(
    ("type", "read"),
    [
        ("memref<4xi8>", "memref.load %s[%i]"),
        ("tensor<4xi8>", "tensor.extract %s[%i]"),
        ("tensor<?xi8>", "tensor.extract %s[%i]"),
        ("!llvm.ptr", "llvm.load %s"),
    ],
)
def test_buffers_and_tensors_are_inputs(type, read):
    program = f"""func.func @f(%s: {type} {{secret.secret}}) -> i8 {{
      %i = arith.constant 1 : index
      %r = {read} : {type} {"-> i8" if "llvm" in type else ""}
      return %r : i8
    }}"""
    check_dependence(Taint, program)
    with pytest.raises(AssertionError, match="gives %r the fact public"):
        check_dependence(broken(Taint, leak=keyed(read.split()[0], lambda *_: NONE)), program)


def test_each_label_is_varied_by_itself_and_unknown_ops_are_sources():
    class Sources(SparseForward):
        name, lattice = "sources", Powerset({"my.a", "my.b"})

        @transfer()
        def mix(self, *facts, site):
            return frozenset({site.name}) if site.name in self.lattice.top else NONE.union(*facts)

    program = """func.func @f() -> i8 {
      %a = "my.a"() : () -> i8
      %b = "my.b"() : () -> i8
      %twice = arith.addi %a, %a : i8
      %r = arith.subi %twice, %b : i8
      return %r : i8
    }"""
    check_dependence(Sources, program)
    with pytest.raises(AssertionError, match=r"gives %r the fact \{my.a\}(.|\n)*with %b = "):
        check_dependence(broken(Sources, sub=keyed("sub", lambda _, a, b: a)), program)


def test_a_program_with_no_marked_input_does_not_pass():
    with pytest.raises(AssertionError, match="nothing was checked"):
        check_dependence(Secret, FLOW)


def test_an_empty_promise_to_be_local_is_caught():
    class Peeks(SparseForward):
        """It counts the ops of the whole module."""

        name, lattice, is_local = "peeks", Powerset(), True

        @transfer("constant")
        def count(self, bits, *, site):
            return frozenset({sum(1 for _ in site.op.get_toplevel_object().walk())})

    with pytest.raises(AssertionError, match=r"after .* at line \d+, 'peeks' keeps .*`is_local`"):
        check_edits(Peeks)
    check_edits(broken(Peeks, is_local=False), edits=5)


@pytest.mark.parametrize("analysis", ["range", "liveness", "memory", Freed])
def test_kept_facts_are_those_from_scratch(analysis):
    check_edits(analysis, edits=12)


def test_names_may_have_options(tmp_path):
    from kildall.plugins.testing import check_laws, check_wants

    (tmp_path / "mine.py").write_text(
        "from kildall.plugins import hookimpl\n"
        "from kildall.dataflow import CallString\n"
        "from kildall.lattices.analyses.range import Ranges\n"
        "class Mine(Ranges):\n"
        "    name = 'mine'\n"
        "    def __init__(self, k: int = 0): self.context = CallString(k)\n"
        "@hookimpl\n"
        "def kildall_analyses(): return [Mine()]\n"
    )
    registry = Registry([tmp_path / "mine.py"])
    program = """
    func.func private @id(%x: i8) -> i8 { return %x : i8 }
    func.func @f() {
      %one = arith.constant 1 : i8
      %two = arith.constant 2 : i8
      %a = call @id(%one) : (i8) -> i8  // want mine{k=1}: [1, 1]  // want mine: [1, 2]
      %b = call @id(%two) : (i8) -> i8
      return
    }"""
    check_wants(program, registry=registry)
    for check in (check_laws, check_execution, check_edits):
        check("mine{k=1}", program, registry=registry)


def test_an_op_with_no_meaning_gives_the_same_in_each_run_from_one_start():
    program = """func.func @f(%unused: i8) -> i64 {
      %r = "my.source"() : () -> i64
      return %r : i64
    }"""
    check_execution("liveness", program)
