"""Proofs of transfer functions: what ships is proved, and what is known to be wrong is refuted."""

from typing import Any, NamedTuple

import pytest

from kildall.dataflow import AlgebraicForward, transfer
from kildall.ir.algebra import constant
from kildall.ir.errors import KildallError
from kildall.lattices import Bits, Range
from kildall.lattices.analyses.known_bits import KnownBits
from kildall.lattices.analyses.range import Ranges
from kildall.solvers import Verdict
from kildall.solvers.transfers import prove_transfers, prover
from support.analyses import Parity
from support.generator.differential import MODELS, REGISTRY


def proofs(analysis, widths=(1, 3), **options):
    return {x.function: x for x in prove_transfers([analysis], MODELS, widths=widths, **options)}


@pytest.fixture
def proof(monkeypatch):
    """The proof of one function alone."""

    def prove(analysis, function, widths=(4,), **options):
        monkeypatch.setattr(prover, "function_names", lambda _: [function])
        return proofs(analysis, widths, **options)[function]

    return prove


@pytest.mark.parametrize("name", ["range", "known-bits"])
def test_what_ships_is_proved(name):
    found = proofs(REGISTRY.analyses[name], widths=(1, 3))
    assert {"add", "trunc", "assume", "counter", "join", "tighten", "as_constant"} <= set(found)
    assert [str(x) for x in found.values() if x.verdict is not Verdict.PROVED] == []
    assert str(found["mul"]) == f"{name}, transfer for mul: proved for all facts at i1, i3"
    assert str(found["unknown"]).startswith(f"{name}, method unknown(): proved")


@pytest.mark.parametrize("function", ["urem", "lshr", "counter"])
def test_lemmas_reach_wide_integers(proof, function):
    assert proof(Ranges(), function, [64]).scope == "for all facts at i64"


def test_an_analysis_with_nothing_to_check_does_not_fail():
    for name in ("constant", "liveness", "purity"):
        (found,) = proofs(REGISTRY.analyses[name]).values()
        assert found.verdict is None
        assert str(found).startswith(f"{name}: not checkable")


def corners(a, b, operate):
    results = [operate(x, y) for x in (a.smin, a.smax) for y in (b.smin, b.smax)]
    low = high = results[0]
    for result in results:
        low, high = low.smin(result), high.smax(result)
    return Range(low, high, 0, -1)


class WrongRanges(Ranges):
    @transfer("shl")
    def shift_left(self, a, b):
        return corners(a, b, lambda x, y: x.shl(y))

    @transfer("xor")
    def bitwise_xor(self, a, b):
        return corners(a, b, lambda x, y: x ^ y)

    @transfer("add")
    def add(self, a, b, *, site):
        """Takes `nuw` for `nsw`."""
        flags = frozenset(["nsw"] if site.flags else [])
        return super().add(a, b, site=site.narrowed(site.operand_sorts, site.sort, flags))

    @transfer("urem")
    def unsigned_remainder(self, a, b):
        """Wrong at one width alone."""
        exact = super().unsigned_remainder(a, b)
        return exact._replace(umax=exact.umax.umin(40000)) if a.sort.width == 16 else exact

    @transfer("arith.cmpi")
    def compare(self, a, b):
        return self.signed_less(a, b)

    def counter(self, lower, upper, step, *, site):
        """Reads an unsigned loop as signed."""
        return super().counter(
            lower, upper, step, site=site.narrowed(site.operand_sorts, site.sort)
        )

    def assume(self, predicate, x, y, *, site):
        return super().assume(predicate.replace("le", "lt"), x, y, site=site)

    def join(self, a, b):
        return super().join(a, b)._replace(umin=a.umin)

    def only_value(self, fact):
        return fact.smin.eq(fact.smax), fact.umin


@pytest.mark.parametrize(
    ("function", "case"),
    [
        ("shl", "shl at i4"),
        ("xor", "xor at i4"),
        ("add", "add nuw at i4"),
        ("urem", "urem at i16"),
        ("arith.cmpi", "arith.cmpi eq at (i4, i4) -> i1"),
        ("counter", "counter unsigned at i4"),
        ("assume", "assume "),
        ("join", "join at i4"),
        ("as_constant", "as_constant at i4"),
    ],
)
def test_wrong_functions_are_refuted(proof, function, case):
    found = proof(WrongRanges(), function, [4, 16])
    assert found.verdict is Verdict.REFUTED
    assert found.details[0].startswith(case)
    assert "but the value can be" in found.details[-1]


def test_a_function_for_one_op_must_allow_its_arbitrary_results(proof):
    class Shifts(Ranges):
        @transfer("arith.shrui", "spirv.ShiftRightLogical")
        def shift(self, a, b):
            return Range(a.smin.like(a.sort.sign_bit), a.sort.sign_bit - 1, 0, a.umax)

    assert proof(Shifts(), "arith.shrui", [8]).verdict is Verdict.PROVED
    assert proof(Shifts(), "spirv.ShiftRightLogical", [8]).verdict is Verdict.REFUTED


def test_running_out_of_time_is_no_proof(proof):
    class Hard(KnownBits):
        @transfer("mul")
        def multiply(self, a, b):
            known = (a.zeros | a.ones) & (b.zeros | b.ones)
            known &= ~(known + 1)
            return Bits(~(a.ones * b.ones) & known, a.ones * b.ones & known)

    # This also starts Z3, which on a busy machine may take much of a short limit.
    assert proof(Hard(), "mul", [2]).verdict is Verdict.PROVED
    found = proof(Hard(), "mul", [2, 64], timeout=3)
    assert (found.verdict, found.widths) == (Verdict.UNKNOWN, (2,))
    first, _, last = str(found).splitlines()
    assert first == "known-bits, transfer for mul: unknown"
    assert last == "  it is proved for all facts at i2"


class NamedParity(Parity):
    @transfer("llvm.xor")
    def by_name(self, a, b):
        return self.add(a, b)


def test_ordinary_python_is_checked_on_enumerated_facts():
    found = proofs(NamedParity(), widths=(1, 4, 32))
    assert set(found) >= {"unknown", "join", "constant", "add", "sub", "xor", "llvm.xor"}
    for name, each in found.items():
        assert name in str(each)
        assert str(each).endswith(": proved on enumerated facts at i1, i4, i32")


class WrongParity(Parity):
    @transfer("mul", "arith.andi")
    def multiply(self, a, b):
        return self.add(a, b)

    @transfer()
    def anything(self, *facts):
        return frozenset().union(*facts)

    @transfer("arith.ori")
    def curious(self, a, b, *, site):
        return site.fact("constant", site.op.operands[0])

    @transfer("func.call")
    def call(self, *facts):
        return frozenset([0])


@pytest.mark.parametrize("width", [3, 32])
@pytest.mark.parametrize("function", ["mul", "arith.andi", "*"])
def test_wrong_python_is_refuted(proof, function, width):
    found = proof(WrongParity(), function, [width])
    assert found.verdict is Verdict.REFUTED
    assert found.details[-1].startswith("it gives {")


def test_the_arm_that_is_not_chosen_may_have_no_value(proof):
    class Strict(Parity):
        @transfer("select")
        def choose(self, condition, a, b):
            return a | b if a and b else frozenset()

    assert proof(Strict(), "select").verdict is Verdict.REFUTED


def test_a_plain_bool_from_contains_hides_no_value(proof):
    class Plain(Parity):
        def contains(self, fact, x):
            return True if len(fact) == 2 else super().contains(fact, x)

        @transfer("mul")
        def multiply(self, a, b):
            return frozenset(i * j for i in a for j in b) if len(a) < 2 else frozenset([0])

    assert proof(Plain(), "mul").verdict is Verdict.REFUTED


def test_what_cannot_be_checked_is_not_proved(proof):
    assert proof(WrongParity(), "arith.ori").verdict is Verdict.UNSUPPORTED
    assert proof(WrongParity(), "func.call").verdict is None


def test_a_function_that_raises_is_named():
    class Flag(NamedTuple):
        is_set: Any

    class Shapeless(AlgebraicForward):
        name = "shapeless"

        def everything(self, sort):
            return Flag(constant(0, sort))

        def contains(self, fact, x):
            return x.eq(x)

    with pytest.raises(KildallError, match=r"shapeless: unknown.*last field is `sort"):
        proofs(Shapeless())
