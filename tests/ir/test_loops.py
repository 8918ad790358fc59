"""Loops of random graphs, irreducible ones among them, against their definition."""

from random import Random

import pytest

from kildall.ir.dominance import reverse_postorder
from kildall.ir.loops import Loops


@pytest.mark.parametrize("seed", range(40))
def test_a_loop_is_all_that_reaches_its_header_through_later_vertices(seed):
    random, vertices = Random(seed), range(12)
    successors = [random.choices(vertices, k=random.randint(1, 3)) for _ in vertices]
    order = reverse_postorder([0], successors.__getitem__)
    loops = Loops(order, lambda y: [x for x in vertices if y in successors[x]])
    for position, header in enumerate(order):
        earlier, later = order[:position], order[position:]
        sources = {y: [x for x in later if y in successors[x]] for y in later}
        body = set(reverse_postorder(sources[header], sources.__getitem__))
        assert {x for x in order if header in loops.around(x)} == body
        if body:
            assert loops.body(header) == [x for x in order if x in body]
            assert set(loops.entrances[header]) == {x for x in earlier if body & {*successors[x]}}


def test_a_deep_nest_needs_no_recursion():
    depth = 5000
    last = 2 * depth - 1
    loops = Loops(range(last + 1), lambda x: [x - 1, last - x] if x < depth else [x - 1])
    assert list(loops.around(depth)) == list(reversed(range(depth)))
    assert len(loops.body(0)) == 2 * depth
