"""The weak topological order, against its definition."""

from kildall.dataflow.fixpoint.order import WeakOrder
from kildall.dataflow.fixpoint.worklist import Worklist
from kildall.dataflow.graph import CallGraph
from kildall.plugins import Registry, parse
from support.flow_graphs import flow_graph


def test_each_loop_lies_in_one_run_of_steps_that_its_header_begins():
    models, count = Registry(installed=False).models, 0
    for seed in range(60):
        for graph in CallGraph(parse(flow_graph(seed)), models).graphs:
            for header in graph.loops.entrances:
                body, start = graph.loops.body(header), graph.segments.index(header)
                assert body == graph.segments[start : start + len(body)], seed
                count += 1
    assert count > 20


def test_an_inner_loop_settles_before_the_outer_one_goes_round():
    """Steps 1 to 4 are a loop, and 2 to 3 one inside it."""
    successors, turns, visited = {0: [1], 1: [2], 2: [3], 3: [4], 4: [5], 5: []}, {3: 2, 4: 1}, []
    worklist = Worklist(6, lambda: WeakOrder(6, [(1, 4), (2, 3)]), direction=1)

    def visit(step):
        visited.append(step)
        if turns.get(step):
            turns[step] -= 1
            worklist.add({3: 2, 4: 1}[step])
        for successor in successors[step]:
            worklist.add(successor)

    worklist.add(0)
    worklist.drain(visit)
    assert visited == [0, 1, 2, 3, 2, 3, 2, 3, 4, 1, 2, 3, 4, 5]
