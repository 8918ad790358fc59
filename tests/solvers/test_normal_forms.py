"""The laws that settle a rule's goals without a solver, against running the terms."""

import random
from itertools import product

import pytest

from kildall.ir.algebra import TRUE, apply, compile_terms, constant, int_sort, variable
from kildall.solvers.rules.normal_forms import expose_choices, merge_equals
from kildall.solvers.rules.products import shifts_as_products

OPERATORS = (
    *("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr") * 3,
    *("udiv", "urem", "sdiv", "srem", "smin", "smax", "umin", "umax"),
)


@pytest.mark.parametrize("width", [2, 3, 4])
def test_no_law_changes_a_value(width):
    generator, sort = random.Random(width), int_sort(width)
    inputs = [variable(name, sort) for name in "xy"]
    for _ in range(1200 >> width):
        terms = [*inputs, *inputs, constant(-1, sort), constant(generator.getrandbits(4), sort)]
        for _ in range(12):
            operator, (x, y) = generator.choice(OPERATORS), generator.sample(terms, 2)
            # The laws of shifts are about those by one amount.
            is_alike = "sh" in operator and generator.random() < 0.6
            terms.append(apply(operator, sort, x, inputs[1] if is_alike else y))
        # One term that shows each of the others, so that any two may be merged.
        whole = constant(0, int_sort(64))
        for term in terms[6:]:
            whole = whole.shl(width) | term.zext(64)
        run = compile_terms(inputs, [whole, merge_equals(whole), expose_choices(whole)])
        assert all(len(set(run(*bits))) == 1 for bits in product(range(1 << width), repeat=2))


@pytest.mark.parametrize(
    "identity",
    [
        lambda x, y, s: (x.shl(s) & y.shl(s)).eq((x & y).shl(s)),
        lambda x, y, s: (~x.ashr(s) ^ y.ashr(s)).eq((~x ^ y).ashr(s)),
        lambda x, y, s: x.shl(s).lshr(s).shl(s).eq(x.shl(s)),
        lambda x, y, s: x.shl(s).lshr(s).eq(x & x.like(-1).lshr(s)),
        lambda x, y, s: (x.shl(s) * y).eq((y * x).shl(s)),
        lambda x, y, s: ((x & y) * (x | y) + (x & ~y) * (~x & y)).eq(x * y),
        lambda x, y, s: (x.sdiv(y) * y + x.srem(y)).eq(x),
        lambda x, y, s: (x + y).udiv(s).eq(((x ^ y) + (x & y) * 2).udiv(s)),
    ],
)
def test_an_identity_folds(identity):
    assert merge_equals(identity(*(variable(name, int_sort(64)) for name in "xys"))) is TRUE


@pytest.mark.parametrize(
    "build",
    [
        lambda x, s, y: x.shl(s).eq(y),
        lambda x, s, y: x.lshr(s).eq(y),
        lambda x, s, y: x.ashr(s).eq(y),
        lambda x, s, y: x.shl(s).lshr(s).eq(x),
        lambda x, s, y: x.shl(s).ashr(s).eq(x),
    ],
)
def test_a_shift_is_its_product_at_the_true_power(build):
    inputs = [variable(name, int_sort(4)) for name in ("x", "s", "y", ("power", 0))]
    goal = build(*inputs[:3])
    run = compile_terms(inputs, [goal, shifts_as_products(goal)])
    for x, s, y in product(range(16), repeat=3):
        assert len(set(run(x, s, y, 1 << s % 4))) == 1
