"""Verdicts on rules: known-wrong ones are refuted, and nothing is proved by accident."""

import pytest

from kildall.ir.models import Dialect, OpModel
from kildall.ir.semantics import Elementwise
from kildall.plugins import Registry, hookimpl
from kildall.plugins.host.registry import default_registry
from kildall.plugins.rules import (
    Bool,
    Const,
    Ops,
    Rewrite,
    Type,
    Types,
    Value,
    arith,
    booleans,
    floats,
    known,
    op,
    rule,
    spirv,
    widths,
)
from kildall.plugins.testing import assert_proved, check_matcher
from kildall.solvers import Verdict
from kildall.solvers.rules import prove_rule, prover
from kildall.solvers.smt import backend

I8, F16 = widths(8), Types("f16")


def proof(build, types=I8, registry=None, **options):
    def example(x: Value, y: Value, c: Const, d: Const, p: Bool):
        return build(x, y, c, d, p)

    return prove_rule(rule(types)(example), (registry or default_registry()).models, **options)


def keeps_nsw(x, y, c, d, p):
    inner = op.add(x, c)
    outer = op.add(inner, d)
    return Rewrite(outer, op.add(x, c + d, nsw=inner.has("nsw") & outer.has("nsw")))


def signed_shift(guard):
    return lambda x, y, c, d, p: Rewrite(
        arith.divsi(x, c), arith.shrui(x, c.log2()), when=guard(x, c)
    )


def drops_guard(x, y, *_):
    shifted = spirv.ShiftLeftLogical(x, y)
    return Rewrite(spirv.Select(op.ult(y, 8), shifted, 0), shifted)


WRONG = {
    "no fact": (signed_shift(lambda x, c: c.is_power_of_two() & c.sgt(0)), I8),
    "a fact that is absent": (signed_shift(lambda x, c: c.eq(2) & ~known(x.slt(0))), I8),
    "merged nsw": (keeps_nsw, I8),
    "select to and": (
        lambda x, y, c, d, p: Rewrite(op.select(p, x, False), op.and_(p, x)),
        booleans,
    ),
    "new division": (lambda x, y, c, d, p: Rewrite(op.and_(x, 0), op.urem(x, x)), I8),
    "shift by the width": (lambda x, y, c, d, p: Rewrite(op.mul(x, 0), op.shl(x, x.width)), I8),
    "zero's sign": (lambda x, y, c, d, p: Rewrite(op.fadd(x, 0.0), x), F16),
    "NaN": (lambda x, y, c, d, p: Rewrite(op.foeq(x, x), True), F16),
    "any predicate": (lambda x, y, c, d, p: Rewrite(arith.cmpi(x, x), True), I8),
    "a second result": (lambda x, y, c, d, p: Rewrite(op.smul_extended(x, 1), [x, 0]), I8),
    # The fact says nothing if `y` is poison, and the source does not then read it.
    "a fact about poison": (
        lambda x, y, c, d, p: Rewrite(op.select(False, y, 0), y, when=known(y.eq(0))),
        I8,
    ),
    # In arith a shift that is too wide is poison, but in SPIR-V the mask leaves 0 or 1.
    "one dialect": (lambda x, y, c, d, p: Rewrite(op.and_(op.shl(x, 8), 1), 99), I8),
    "an arbitrary target": (
        lambda x, y, *_: Rewrite(spirv.BitwiseAnd(x, 0), spirv.ShiftLeftLogical(0, x)),
        I8,
    ),
    "a guard of a shift": (drops_guard, I8),
    "a speculated division": (
        lambda x, y, c, d, p: Rewrite(spirv.Select(True, x, y), op.select(True, x, op.udiv(x, y))),
        I8,
    ),
    "a new NaN": (lambda x, *_: Rewrite(op.fneg(x), op.fsub(-0.0, x)), F16),
    "a NaN that is computed again": (
        lambda x, y, c, d, p: Rewrite(op.select(p, x, x), op.fmul(x, 1.0)),
        F16,
    ),
    "the sign of a NaN": (
        lambda x, y, c, *_: Rewrite(op.fneg(c), c, when=c.is_nan()),
        F16,
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rule_is_refuted(name):
    found = proof(*WRONG[name])
    assert found.verdict is Verdict.REFUTED
    assert found.counterexample.source and found.counterexample.target
    assert name != "one dialect" or found.dialects == ["spirv"]


def test_a_refutation_is_in_the_rules_own_variables():
    assert str(proof(*WRONG["no fact"])) == (
        "example: refuted at i8: the source gives 0, but the target gives 127\n"
        "  inputs  x = -1 : i8\n"
        "          c = 2 : i8\n"
        "  source  %0 = arith.divsi(x, c) = 0\n"
        "  target  %1 = arith.shrui(x, 1) = 127"
    )


def test_the_guarded_form_is_proved():
    guard = signed_shift(lambda x, c: c.is_power_of_two() & c.sgt(0) & known(x.sge(0)))
    assert str(proof(guard, widths(range(2, 7)))) == "example: proved at i2 to i6"


def test_a_rule_that_fails_at_one_width_is_refuted_there():
    found = proof(lambda x, *_: Rewrite(op.add(x, x), op.shl(x, 1)), widths(range(1, 9)))
    assert (found.verdict, found.types) == (Verdict.REFUTED, "i1")


def test_index_is_proved_at_both_widths_unless_one_is_given():
    def build(x, *_):
        return Rewrite(arith.shrui(arith.andi(x, 255), 40), 0)

    def fits(x, *_):
        return Rewrite(arith.andi(x, 0), arith.shrui(arith.andi(x, 255), 40))

    assert proof(build, Types("index")).types == "index of 32 and 64 bits"
    assert str(proof(fits, Types("index"))).startswith("example: refuted at index of 32 bits")
    assert proof(fits, Types("index"), Registry(index_width=64)).verdict is Verdict.PROVED


@pytest.mark.parametrize("cast", [arith.index_cast, arith.index_castui])
@pytest.mark.parametrize("wide, narrow", [("index", "i8"), ("i128", "index")])
def test_the_lossy_round_trip_that_mlir_22_folds_is_refuted(cast, wide, narrow):
    found = proof(lambda x, *_: Rewrite(cast(cast(x, to=narrow), to=wide), x), Types(wide))
    assert found.verdict is Verdict.REFUTED


@pytest.mark.parametrize(
    "build",
    [
        lambda x, y, c, d, p: Rewrite(op.add(x, c), x, when=c.ult(3) & c.ugt(5)),
        lambda x, y, c, d, p: Rewrite(op.add(x, c), x, when=x.width > 8),
        lambda x, y, c, d, p: Rewrite(op.add(x, y), x, when=known(x.ult(y)) & known(y.ult(x))),
        lambda x, y, c, d, p: Rewrite(arith.divui(x, 0), x),
    ],
    ids=["guard", "width", "facts", "undefined source"],
)
def test_a_rule_that_cannot_fire_is_vacuous(build):
    assert proof(build).verdict is Verdict.VACUOUS


@pytest.mark.parametrize(
    "build, types, reason",
    [
        (lambda x, *_: Rewrite(Ops("toy").twice(x), x), I8, "the op toy.twice has no meaning"),
        (lambda x, *_: Rewrite(arith.addf(x, x), x), I8, "arith.addf has no elementwise meaning"),
        (lambda x, *_: Rewrite(arith.addi(x, 0, fast=1), x), I8, "no property 'fast'"),
        (lambda x, *_: Rewrite(arith.cmpi("eq", x, x), x), I8, "the target has type i8"),
        (lambda x, *_: Rewrite(arith.cmpi("eq", x, x), arith.cmpi(x, x)), I8, "needs a predicate"),
        (lambda x, *_: Rewrite(spirv.IAdd(x, 0), x), widths(7), "at (i7, i7)"),
        (
            lambda x, *_: Rewrite(arith.addf(x, 0.0, fastmath="#arith.fastmath<nsz>"), x),
            F16,
            "fastmath<nsz>",
        ),
    ],
)
def test_what_has_no_meaning_is_unsupported(build, types, reason):
    found = proof(build, types)
    assert found.verdict is Verdict.UNSUPPORTED
    assert reason in found.reason


def test_a_result_left_to_the_implementation_is_never_proved():
    def build(x, y, *_):
        return Rewrite(op.fminimum(x, 0.0), op.select(op.funo(x, x), x, op.fminnum(x, 0.0)))

    assert proof(build, F16).verdict is Verdict.UNKNOWN


def test_the_choice_of_an_inner_op_is_not_assumed():
    def sign_of_zero(x, *_):
        inner = op.fminnum(op.fneg(x), x)
        return Rewrite(op.fminimum(inner, op.fminimum(op.fneg(x), x)), inner)

    def whatever_it_is(x, y, *_):
        inner = op.fminnum(x, y)
        return Rewrite(op.fneg(op.fneg(inner)), inner)

    assert proof(sign_of_zero, F16).verdict is Verdict.UNKNOWN
    assert proof(whatever_it_is, F16).verdict is Verdict.PROVED


@pytest.mark.parametrize(
    ("build", "types"),
    [
        (lambda x, *_: Rewrite(op.fsub(-0.0, x), op.fneg(x)), F16),
        (lambda x, *_: Rewrite(op.fneg(op.fmul(x, 1.0)), op.fneg(x)), F16),
        (lambda x, y, *_: Rewrite(op.fneg(op.fmul(x, 2.0)), op.fmul(x, -2.0)), F16),
        (lambda x, y, *_: Rewrite(op.and_(op.shl(x, y), 0), 0), I8),
        (lambda x, y, *_: Rewrite(op.lshr(x, y), op.lshr(x, op.and_(y, 7))), I8),
        (lambda x, y, *_: Rewrite(op.udiv(x, op.shl(1, y)), op.lshr(x, y)), I8),
    ],
)
def test_the_target_may_choose_what_the_source_could(build, types):
    found = proof(build, types)
    assert found.verdict is Verdict.PROVED and "spirv" in found.dialects


def test_a_counterexample_shows_the_choice_that_it_needs():
    found = proof(*WRONG["a new NaN"])
    assert any("0x" in line for line in (found.reason, *found.counterexample.target))
    assert "may give" in proof(*WRONG["an arbitrary target"]).counterexample.target[0]


def test_a_timeout_is_not_a_proof():
    def build(x, y, c, d, p):
        # This fails only for the factors of a product of two large primes.
        product = c.zext(128) * d.zext(128)
        factors = product.eq(2305843009213693951 * 1152921504606846883)
        return Rewrite(arith.addi(arith.addi(x, c), d), x, when=factors)

    found = proof(build, widths(64), timeout=0.05)
    assert (found.verdict, found.reason) == (Verdict.UNKNOWN, "the solver ran out of time")


def test_an_op_is_commuted_only_if_that_is_proved_too():
    def lopsided(at, x, y):
        at.poison_if(x.eq(7))
        return at.primitive("add", x, y)

    class Toy:
        @hookimpl
        def kildall_dialects(self):
            return [Dialect("toy", [OpModel("toy.add", 2, 1, meaning=Elementwise(lopsided))])]

    found = proof(lambda x, *_: Rewrite(Ops("toy").add(7, x), 0), registry=Registry([Toy()]))
    assert (found.verdict, found.reason) == (Verdict.UNKNOWN, "toy.add is not commutative")


@rule(types=widths(8, 16), wide=widths(16, 32))
def sign_is_lost(x: Value, wide: Type):
    return Rewrite(op.sext(x, to=wide), op.zext(x, to=wide))


def test_the_test_kit_fails_a_wrong_rule_in_both_ways():
    with pytest.raises(AssertionError, match=r"refuted at i8 \(wide: i16\)"):
        assert_proved(sign_is_lost)
    with pytest.raises(AssertionError, match="sign_is_lost is wrong"):
        check_matcher(sign_is_lost)


def test_all_float_formats_are_named():
    found = proof(lambda x, *_: Rewrite(arith.negf(arith.negf(x)), x), floats)
    assert found.types == "f16, bf16, f32, f64"


@pytest.mark.parametrize(
    "build",
    [
        signed_shift(lambda x, c: c.is_power_of_two() & c.sgt(0) & known(x.sge(0))),
        lambda x, y, c, *_: Rewrite(op.add(op.shl(x, c), op.shl(y, c)), op.shl(op.add(x, y), c)),
        lambda x, y, *_: Rewrite(op.add(op.smax(x, y), op.smin(y, x)), op.add(x, y)),
    ],
)
def test_algebra_spares_the_solver_any_arithmetic(build, monkeypatch):
    def check(script, **limits):
        is_logic = all(variable.width == 1 for variable in script.variables.values())
        return solve(script, **limits) if is_logic else None

    solve = backend.check
    monkeypatch.setattr(backend, "check", check)
    assert proof(build, widths(32, 64), timeout=1).verdict is Verdict.PROVED


@pytest.mark.parametrize("limit", [4, 5, 99])
def test_workers_give_the_same_verdict(limit, monkeypatch):
    def build(x, *_):
        return Rewrite(arith.andi(x, -1), arith.andi(x, (1 << limit) - 1))

    monkeypatch.setattr(prover, "_SECONDS_ALONE", -1)
    types = widths(range(1, 8))
    found = proof(build, types, jobs=2)
    assert found == proof(build, types)
    assert found.types == (f"i{limit + 1}" if limit < 7 else "i1 to i7")


def test_the_width_of_an_index_that_is_no_input_is_named():
    def build(x, *_):
        return Rewrite(arith.index_cast(arith.index_cast(x, to="index"), to="i64"), x)

    assert proof(build, widths(64)).types == "i64, with index of 32 bits"


@pytest.mark.parametrize("nuw, verdict", [(True, Verdict.PROVED), (False, Verdict.REFUTED)])
def test_a_multiple_of_the_divisor_leaves_the_remainder(nuw, verdict):
    def build(x, y, c, *_):
        total = arith.addi(arith.muli(c, y, nuw=True), x, nuw=nuw)
        return Rewrite(arith.remui(total, y), arith.remui(x, y))

    assert proof(build, widths(32)).verdict is verdict
