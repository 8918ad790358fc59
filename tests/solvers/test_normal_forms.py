"""The laws that settle a rule's goals without a solver, against running the terms."""

import random
from itertools import product

import pytest

from kildall.ir.algebra import TRUE, apply, compile_terms, constant, int_sort, variable
from kildall.solvers.rules.normal_forms import expose_choices, merge_equals

OPERATORS = (
    *("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr") * 3,
    *("udiv", "urem", "sdiv", "srem", "smin", "smax", "umin", "umax"),
)


@pytest.mark.parametrize("width", [2, 3, 4])
def test_no_law_changes_a_value(width):
    generator, sort = random.Random(width), int_sort(width)
    inputs = [variable(name, sort) for name in "xy"]
    for _ in range(300):
        terms = [*inputs, *inputs, constant(-1, sort), constant(generator.getrandbits(4), sort)]
        for _ in range(12):
            terms.append(apply(generator.choice(OPERATORS), sort, *generator.sample(terms, 2)))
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
        lambda x, y, s: (x.shl(s) * y).eq((y * x).shl(s)),
        lambda x, y, s: ((x & y) * (x | y) + (x & ~y) * (~x & y)).eq(x * y),
        lambda x, y, s: (x.sdiv(y) * y + x.srem(y)).eq(x),
        lambda x, y, s: (x + y).udiv(s).eq(((x ^ y) + (x & y) * 2).udiv(s)),
    ],
)
def test_an_identity_folds(identity):
    assert merge_equals(identity(*(variable(name, int_sort(64)) for name in "xys"))) is TRUE
