"""Integer operators, the identities applied as terms are built, and compiled terms."""

import pickle
import random
from itertools import product

import pytest

from kildall.ir.algebra import (
    BOOL,
    F16,
    F32,
    FALSE,
    TRUE,
    SortError,
    Term,
    all_of,
    any_of,
    apply,
    compile_terms,
    constant,
    int_sort,
    select,
    substitute,
    subterms,
    variable,
)
from kildall.ir.algebra.identities import notable_values
from support.ops import boundary_values

I3, I8 = int_sort(3), int_sort(8)


def quotient(x, y):
    return int(x / y) if y else 1 if x < 0 else -1


# SMT-LIB's definitions, over the width and the unsigned and signed readings of both operands.
DEFINITIONS = {
    "add": lambda n, x, y, s, t: x + y,
    "sub": lambda n, x, y, s, t: x - y,
    "mul": lambda n, x, y, s, t: x * y,
    "udiv": lambda n, x, y, s, t: quotient(x, y),
    "urem": lambda n, x, y, s, t: x - quotient(x, y) * y,
    "sdiv": lambda n, x, y, s, t: quotient(s, t),
    "srem": lambda n, x, y, s, t: s - quotient(s, t) * t,
    "and": lambda n, x, y, s, t: x & y,
    "or": lambda n, x, y, s, t: x | y,
    "xor": lambda n, x, y, s, t: x ^ y,
    "shl": lambda n, x, y, s, t: x * 2**y,
    "lshr": lambda n, x, y, s, t: x // 2**y,
    "ashr": lambda n, x, y, s, t: s // 2**y,
    "umin": lambda n, x, y, s, t: min(x, y),
    "umax": lambda n, x, y, s, t: max(x, y),
    "smin": lambda n, x, y, s, t: min(s, t),
    "smax": lambda n, x, y, s, t: max(s, t),
    "eq": lambda n, x, y, s, t: x == y,
    "ult": lambda n, x, y, s, t: x < y,
    "slt": lambda n, x, y, s, t: s < t,
}


def binary(operator, x, y):
    return apply(operator, BOOL if operator in ("eq", "ult", "slt") else x.sort, x, y)


def shapes(sort):
    """Operands that identities look into, each as a function from two terms to a term."""
    constants = [lambda x, y, bits=bits: constant(bits, sort) for bits in range(sort.mask + 1)]
    return [*constants, lambda x, y: x, lambda x, y: y, lambda x, y: ~x, lambda x, y: x ^ 1]


def assert_evaluates_alike(build, sorts):
    """Building on variables and then evaluating equals building on constants."""
    inputs = [variable(index, sort) for index, sort in enumerate(sorts)]
    compiled = compile_terms(inputs, [build(*inputs)])
    ranges = (boundary_values(sort) if sort.is_float else range(sort.mask + 1) for sort in sorts)
    for values in product(*ranges):
        assert compiled(*values) == (build(*map(constant, values, sorts)).bits,), values


@pytest.mark.parametrize("operator", DEFINITIONS)
def test_operator(operator):
    for sort in map(int_sort, (1, 2, 4)):
        for x, y in product(range(sort.mask + 1), repeat=2):
            result = binary(operator, constant(x, sort), constant(y, sort))
            expected = DEFINITIONS[operator](sort.width, x, y, sort.signed(x), sort.signed(y))
            assert result.bits == expected % 2**result.width


@pytest.mark.parametrize("operator", DEFINITIONS)
def test_binary_identities(operator):
    for sort in map(int_sort, (1, 2)):
        for left, right in product(shapes(sort), repeat=2):
            assert_evaluates_alike(
                lambda x, y, left=left, right=right: binary(operator, left(x, y), right(x, y)),
                [sort, sort],
            )
    for bits in range(8):
        assert_evaluates_alike(lambda x, bits=bits: binary(operator, x, x.like(bits)), [I3])
        assert_evaluates_alike(lambda x, bits=bits: binary(operator, x.like(bits), x), [I3])


def test_select_identities():
    for parts in product(shapes(BOOL), repeat=3):
        assert_evaluates_alike(
            lambda x, y, parts=parts: select(*(part(x, y) for part in parts)), [BOOL, BOOL]
        )


def test_cast_identities():
    for first, second, signed, then_signed in product((2, 3, 5), (2, 3, 5), (0, 1), (0, 1)):
        assert_evaluates_alike(
            lambda x, a=first, b=second, s=signed, t=then_signed: x.resize(a, signed=s).resize(
                b, signed=t
            ),
            [I3],
        )
    assert_evaluates_alike(lambda x: x.bitcast(int_sort(16)).bitcast(F16), [F16])


@pytest.mark.parametrize(
    "function", [Term.__add__, Term.__sub__, Term.__mul__, Term.fdiv, Term.frem, Term.feq, Term.flt]
)
def test_integer_identities_do_not_reach_floats(function):
    assert_evaluates_alike(lambda x: function(x, x), [F16])
    for bits in (0, 1, F16.sign_bit, F16.mask, F16.mask >> 1, 0x3C00):
        assert_evaluates_alike(lambda x, bits=bits: function(x, constant(bits, F16)), [F16])
        assert_evaluates_alike(lambda x, bits=bits: function(constant(bits, F16), x), [F16])


def test_identities_decide_results_with_unknown_operands():
    x = variable("x", I8)
    assert [(x * 0).bits, (x | -1).bits, (x - x).bits, (x & ~x).bits] == [0, 255, 0, 0]
    assert x + 0 is ~~x is x.zext(16).trunc(8) is x
    assert notable_values(I8) == {0, 1, 127, 128, 255}


def test_bit_counts():
    for bits in range(256):
        x, digits = constant(bits, I8), f"{bits:08b}"
        assert x.clz().bits == 8 - len(digits.lstrip("0"))
        assert x.ctz().bits == 8 - len(digits.rstrip("0"))
        assert x.is_power_of_two().bits == (digits.count("1") == 1)
        assert not bits or x.log2().bits == bits.bit_length() - 1


@pytest.mark.parametrize("seed", range(20))
def test_compiled_terms_agree_with_folded_ones(seed):
    generator = random.Random(seed)
    sort = int_sort(generator.choice((1, 5, 32, 64, 100)))
    inputs = [variable(name, sort) for name in "xyz"]
    terms = [*inputs, *(constant(bits, sort) for bits in (0, 1, -1))]
    for _ in range(60):
        x, y, z = generator.choices(terms, k=3)
        term = binary(generator.choice(list(DEFINITIONS)), x, y)
        terms.append(term if term.sort is sort else select(term, z, x))
    compiled = compile_terms(inputs, terms)
    for _ in range(10):
        values = generator.choices(boundary_values(sort), k=3)
        known = {x: constant(bits, sort) for x, bits in zip(inputs, values, strict=True)}
        assert compiled(*values) == tuple(term.bits for term in substitute(terms, known))


def test_long_chains_need_no_recursion():
    total = x = variable("x", I8)
    for _ in range(5000):
        total = total + x
    assert len(subterms([total])) == 5001
    assert compile_terms([x], [total])(1) == (5001 % 256,)


def test_any_and_all():
    for count in range(6):
        for bits in product((0, 1), repeat=count):
            terms = [constant(bit, BOOL) for bit in bits]
            assert (any_of(terms).bits, all_of(terms).bits) == (any(bits), all(bits))


def test_equal_terms_and_sorts_are_one_object():
    assert variable("x", I8) + 1 is 1 + variable("x", I8)
    assert constant(-1, BOOL) is TRUE is ~FALSE
    assert pickle.loads(pickle.dumps([I8, F32])) == [I8, F32]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda x: x + variable("y", I3),
        lambda x: x + 0.5,
        lambda x: x.fabs(),
        lambda x: x.zext(4),
        lambda x: x.trunc(9),
        lambda x: x.bitcast(F32),
        lambda x: select(x, x, x),
        lambda x: variable("y", F32).udiv(1),
    ],
)
def test_wrong_sorts_are_refused(misuse):
    with pytest.raises(SortError):
        misuse(variable("x", I8))


@pytest.mark.parametrize("misuse", [bool, lambda x: x == 0])
def test_python_cannot_branch_on_a_term(misuse):
    with pytest.raises(TypeError):
        misuse(variable("x", BOOL))
