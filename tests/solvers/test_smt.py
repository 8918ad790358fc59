"""Z3's side of the algebra against Python's, and the portfolio on hard arithmetic."""

import math
import random
import subprocess
import sys
from itertools import product

import pytest
import z3

from kildall.ir.algebra import (
    BF16,
    BOOL,
    F16,
    F32,
    F64,
    FALSE,
    TRUE,
    Term,
    all_of,
    any_of,
    apply,
    compile_terms,
    constant,
    floats,
    int_sort,
    select,
    subterms,
    variable,
)
from kildall.ir.algebra.operators import FLOAT_OPERATORS, INTEGER_OPERATORS
from kildall.ir.semantics import Lane, Lanes
from kildall.solvers import find_model
from kildall.solvers.smt.backend import check
from kildall.solvers.smt.bitvectors import encode_bits
from kildall.solvers.smt.cases import split
from kildall.solvers.smt.float_laws import normalize
from kildall.solvers.smt.integers import encode_integers
from kildall.solvers.smt.sweeping import sweep
from kildall.solvers.smt.terms import same_bits
from support.op_catalogue import CATALOGUE
from support.ops import UB, boundary_values, outcome

UNARY = {"clz", "fsqrt", "fneg", "fabs", "ffloor", "fceil", "ftrunc", "fnearest"}
CASTS = {"zext", "sext", "trunc", "sitofp", "uitofp", "fconvert", "fptosi", "fptoui"}
PREDICATES = {"eq", "ult", "slt", "feq", "flt"}


def solve(goal, encode=encode_bits, seconds=60):
    script = encode(subterms([goal]))
    return check(script, effort=1 << 30, seconds=seconds), script.is_exact


def assert_agrees(function, sorts, rows, encode=encode_bits):
    """Each row gets variables of its own, so that only Z3 ever computes on its values."""
    pinned, wrong = [], []
    for number, row in enumerate(rows):
        inputs = [variable((number, i), sort) for i, sort in enumerate(sorts)]
        values = list(map(constant, row, sorts))
        pinned += map(same_bits, inputs, values)
        wrong.append(~same_bits(function(*inputs), function(*values)))
    found, is_exact = solve(all_of(pinned) & any_of(wrong), encode)
    assert found is False or not is_exact
    # An encoding that ruled out the true results would pass the check above.
    assert solve(all_of(pinned) & ~any_of(wrong), encode)[0] not in (False, None)


def operation(name, result):
    return lambda *operands: apply(name, BOOL if name in PREDICATES else result, *operands)


@pytest.mark.parametrize("encode", [encode_bits, encode_integers])
@pytest.mark.parametrize("name", sorted(INTEGER_OPERATORS - CASTS))
def test_integer_operators_agree(name, encode):
    arity = 1 if name in UNARY else 2
    for sort in map(int_sort, (1, 2, 64) if encode is encode_integers else (1, 3, 64)):
        values = range(sort.mask + 1) if sort.width < 4 else (0, 63, 1 << 63, sort.mask)
        assert_agrees(operation(name, sort), [sort] * arity, product(values, repeat=arity), encode)


@pytest.mark.parametrize("name", sorted(FLOAT_OPERATORS - CASTS))
def test_float_operators_agree(name):
    arity, generator = 1 if name in UNARY else 3 if name == "fma" else 2, random.Random(name)
    for sort in (F16, BF16, F32, F64):
        rows = list(product(boundary_values(sort), repeat=arity))
        rows = generator.sample(rows, min(len(rows), 8 if (name, sort) == ("frem", F64) else 60))
        assert_agrees(operation(name, sort), [sort] * arity, rows)


@pytest.mark.parametrize("real", [F16, BF16, F32, F64], ids=str)
def test_conversions_agree(real):
    for other in (F16, BF16, F32, F64):
        assert_agrees(operation("fconvert", other), [real], product(boundary_values(real)))
    for sort, name in product(map(int_sort, (1, 8, 64)), ("sitofp", "uitofp")):
        assert_agrees(operation(name, real), [sort], product(boundary_values(sort)))


@pytest.mark.parametrize("dialect", CATALOGUE)
def test_every_op_agrees_on_results_poison_and_ub(dialect):
    generator, ops = random.Random(dialect), CATALOGUE[dialect]
    ops = list(ops() if callable(ops) else ops)
    generator.shuffle(ops)
    for op in {(op.name, op.properties): op for op in ops}.values():
        semantics, pinned, wrong = op.semantics(), [], []
        for row in range(4):
            operands, data = [], []
            for i, layout in enumerate(semantics.signature.operands):
                bits = generator.choice([*boundary_values(layout.sort), None])
                lane = Lane(variable((row, i), layout.sort), variable((row, i, "poison"), BOOL))
                pinned += map(same_bits, lane, Lane.of(bits, layout.sort))
                operands.append(Lanes(layout, [lane]))
                data.append(layout.normalize([bits]))
            symbolic, expected = semantics.apply(operands), outcome(semantics, data)
            wrong.append(symbolic.ub.ne(int(expected is UB)))
            results = [expected] if len(symbolic.results) == 1 else expected
            for lanes, result in zip(
                symbolic.results, () if expected is UB else results, strict=False
            ):
                for ours, theirs in zip(lanes, Lanes.of(result, lanes.layout), strict=True):
                    differs = ~theirs.poison & ~same_bits(ours.value, theirs.value)
                    wrong.append(ours.poison.ne(theirs.poison) | differs)
        found, is_exact = solve(all_of(pinned) & any_of(wrong))
        assert found is False or not is_exact, op


def random_goal(generator):
    sort = int_sort(generator.choice((2, 3, 4)))
    x, y = variable("x", sort), variable("y", sort)
    terms, wide = [x, y, x, y, constant(generator.getrandbits(4), sort)], 2 * sort.width
    binary = sorted(INTEGER_OPERATORS - CASTS - PREDICATES - UNARY)
    for _ in range(5):
        a, b, c = (generator.choice(terms) for _ in range(3))
        extend = generator.choice((Term.sext, Term.zext))
        overflows = (extend(a, wide) * extend(b, wide)).ne(extend(a * b, wide))
        choices = [
            *(apply(generator.choice(binary), sort, a, b) for _ in range(4)),
            (extend(a, wide) * extend(b, wide)).lshr(sort.width).trunc(sort.width),
            select(generator.choice((a.slt(b), a.ult(b), a.is_power_of_two(), overflows)), b, c),
            a.clz(),
        ]
        terms.append(generator.choice(choices))
    pinned = (term.eq(generator.getrandbits(4)) for term in terms[-2:])
    return all_of(pinned) & (terms[-3].ult(x) | terms[-4].slt(y))


def test_the_other_encodings_agree_with_bit_blasting():
    generator, proofs = random.Random(0), 0
    for _ in range(40):
        goal = random_goal(generator)
        satisfiable = solve(goal)[0] is not False
        found, is_exact = solve(goal, encode_integers, seconds=0.05)
        assert found is not False or not satisfiable
        assert not (found and is_exact) or satisfiable
        if (cases := split(subterms([goal]))) is not None:
            assert any(solve(case)[0] is not False for case in cases) == satisfiable
        swept = sweep(subterms([goal]), lambda term: solve(term)[0] is False, math.inf)
        assert swept is goal or solve(swept.ne(goal))[0] is False
        proofs += found is False
    assert 4 < proofs < 37


@pytest.mark.parametrize(("sort", "wide"), [(F16, F32), (BF16, F32), (F32, F64), (BF16, F16)])
def test_the_laws_of_floats_keep_every_bit(sort, wide):
    x, y = variable("x", sort), variable("y", sort)
    terms = [x.fdiv(x.like(c)) for c in (4.0, 1.0, -1.0, -0.5, 3.0, math.inf, 0.0, 2.0**-24)]
    terms += [x.frem(y).frem(-y), apply("fconvert", sort, apply("fconvert", wide, x).fsqrt())]
    for name in ("fadd", "fsub", "fmul", "fdiv", "frem"):
        terms += [apply(name, sort, a, b) for a, b in product((x, -x), (y, -y, y.like(-3.0)))]
        terms.append(apply(name, sort, x.fabs(), y.fabs()))
        a, b = (apply("fconvert", wide, each) for each in (x, y))
        others = (b, a.like(3.0), a.like(0.1))
        terms += [apply("fconvert", sort, apply(name, wide, a, other)) for other in others]
    normal = list(map(normalize, terms))
    assert sum(a is not b for a, b in zip(terms, normal, strict=True)) > 15
    before, after = (compile_terms([x, y], each) for each in (terms, normal))
    generator, edges = random.Random(0), (0, 1, floats.infinity(sort), sort.sign_bit, sort.mask)
    drawn = [[generator.getrandbits(sort.width) for _ in "xy"] for _ in range(200)]
    for row in (*product(edges, edges), *drawn):
        assert before(*row) == after(*row), row


def fits(x, y, extend):
    wide = 2 * x.width
    return (extend(x, wide) * extend(y, wide)).eq(extend(x * y, wide))


def high_product(x, factor, extend):
    return (extend(x, 2 * x.width) * factor).lshr(x.width).trunc(x.width)


def divide_by_seven(x):
    high = high_product(x, -(-(8 << x.width) // 7) - (1 << x.width), Term.zext)
    return ((x - high).lshr(1) + high).lshr(2)


THEOREMS = {
    "urem": lambda x, y, z: (x - x.udiv(y) * y).eq(x.urem(y)),
    "srem": lambda x, y, z: (x - x.sdiv(y) * y).eq(x.srem(y)),
    "nuw": lambda x, y, z: (y.ne(0) & fits(x, y, Term.zext)).implies((x * y).udiv(y).eq(x)),
    "nsw": lambda x, y, z: (y.ne(0) & fits(x, y, Term.sext)).implies((x * y).sdiv(y).eq(x)),
    "reassociation": lambda x, y, z: all_of(
        fits(a, b, Term.sext) for a, b in ((x, y), (x * y, z), (y, z))
    ).implies(fits(x, y * z, Term.sext)),
    "power of two": lambda x, y, z: y.is_power_of_two().implies(x.udiv(y).eq(x.lshr(y.log2()))),
    "shift": lambda x, y, z: y.ult(x.width).implies(x.udiv(x.like(1).shl(y)).eq(x.lshr(y))),
    "magic": lambda x, y, z: divide_by_seven(x).eq(x.udiv(7)),
    "signed magic": lambda x, y, z: x.sdiv(3).eq(
        high_product(x, x.sort.mask // 3 + 1, Term.sext) + x.lshr(x.width - 1)
    ),
}


@pytest.mark.parametrize("width", [32, 64])
@pytest.mark.parametrize("name", THEOREMS)
def test_hard_arithmetic_is_proved(name, width):
    theorem = THEOREMS[name](*(variable(letter, int_sort(width)) for letter in "xyz"))
    assert find_model(~theorem).is_unsatisfiable


def test_a_model_is_small_even_where_values_depend_on_each_other():
    x, y = variable("x", int_sort(64)), variable("y", int_sort(64))
    model = find_model((x * 3 + y).eq(17) & y.ugt(5)).model
    assert all(abs(x.sort.signed(model[each])) < 10 for each in (x, y))


def test_a_long_computation_with_local_rewrites_is_proved():
    x = y = seed = variable("x", int_sort(64))
    for _ in range(200):
        x, y = (x + x) * x ^ seed, y.shl(1) * y ^ seed
    assert find_model(x.ne(y)).is_unsatisfiable


def test_constant_goals():
    assert find_model(TRUE).model == {}
    assert find_model(FALSE).is_unsatisfiable


def test_running_out_of_time_is_not_a_proof():
    x, y = (variable(letter, int_sort(64)).zext(128) for letter in "xy")
    factors = (x * y).eq(6364136223846793013 * 9754186451795953191) & x.ne(1) & y.ne(1)
    answer = find_model(factors, timeout=0.2)
    assert not answer.is_unsatisfiable
    assert "time" in answer.reason


def test_a_dumped_query_runs_and_holds_none_of_the_users_text():
    x, scripts = variable('|x")\n(assert false)', int_sort(8)), []
    find_model((x * x).eq(4), dump=scripts.append)
    solver = z3.Solver()
    solver.from_string(scripts[0])
    assert solver.check() == z3.sat


def test_z3_loads_only_when_something_is_solved():
    code = "import sys, kildall.solvers, kildall.cli.validate; sys.exit('z3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
