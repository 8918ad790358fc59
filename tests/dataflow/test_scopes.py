"""Scopes and loops, against their definitions."""

from itertools import product

from kildall.dataflow.graph import CallGraph
from kildall.ir.dominance import reverse_postorder
from kildall.plugins import parse
from kildall.plugins.host.registry import default_registry
from support.memory_programs import memory_program

PROGRAMS = [CallGraph(parse(memory_program(x)), default_registry().models) for x in range(12)]
SCOPES = [graph.scopes for program in PROGRAMS for graph in program.graphs]


def _chain(scopes, segment):
    chain = [segment]
    while parent := scopes.parent[chain[-1].number]:
        chain.append(parent)
    return chain


def test_meet_is_the_lowest_common_ancestor():
    for scopes in SCOPES:
        for first, second in product(scopes.order[::2], scopes.order[::3]):
            common = [x for x in _chain(scopes, first) if x in _chain(scopes, second)]
            assert scopes.encloses(first, second) == (first in common)
            assert not common or scopes.meet(first, second) is common[0]


def test_every_op_sees_its_operands_and_not_its_results():
    for scopes in SCOPES:
        for node in scopes.graph.nodes():
            if scopes.root[node.segment.number]:
                assert all(scopes.sees(node, number) for number in node.operands)
                assert not any(scopes.sees(node, number) for number in node.results)


def test_every_segment_on_a_cycle_is_in_a_loop():
    cyclic = 0
    for scopes in SCOPES:
        loops = scopes.graph.loops
        for segment in scopes.order:
            if segment in reverse_postorder(loops.sources(segment), loops.sources):
                cyclic += 1
                assert loops.innermost.get(segment) is not None
    assert cyclic > 20
