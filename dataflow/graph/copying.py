"""Copying a flow graph, which costs less than indexing the IR again."""

from __future__ import annotations

from ...ir.dominance import reverse_postorder
from ...ir.loops import Loops
from .flow import CallSite, Edge, FlowGraph, Node, Segment


def copy_of(graph: FlowGraph) -> FlowGraph:
    """Its values, segments, edges and calls keep their numbers."""
    copy = FlowGraph(graph.op, graph.declaration if graph.is_function else None, graph.models)
    copy.plain, copy.functions = graph, graph.functions
    copy.value_numbers, copy.value_count = graph.value_numbers, graph.value_count
    copy.edge_count = graph.edge_count
    new = {x: Segment(copy, x.number, x.block, x.values, x.parameters) for x in graph.segments}
    for old, segment in new.items():
        segment.nodes = [x.copy(segment) for x in old.nodes]
        segment.exit = old.exit and old.exit.copy(segment)
        segment.inputs, segment.formula, segment.computed = old.inputs, old.formula, old.computed
        segment.preceding = old.preceding and new[old.preceding]
        segment.following = old.following and new[old.following]
        segment.is_fixed, segment.start, segment.end = old.is_fixed, old.start, old.end
        if (call := old.call) and segment.exit:
            segment.call = CallSite(call.number, segment.exit, call.callee, call.arguments)
        for edge in old.edges:
            Edge(edge.number, edge.kind, segment, new[edge.target], edge.values)
    copy.segments, copy.entry, copy.exit = list(new.values()), new[graph.entry], new[graph.exit]
    copy.calls = [call for x in graph.calls if (call := new[x.node.segment].call)]
    copy.unordered = [new[segment] for segment in graph.unordered]
    copy.relaying = [_twin(node, new[node.segment]) for node in graph.relaying]
    return copy


def _twin(node: Node, segment: Segment) -> Node:
    return segment.nodes[node.step - node.segment.start - 1]


def for_going_back(graph: FlowGraph) -> FlowGraph:
    """`graph`, or a copy whose steps, the last first, are a weak topological order of its reverse.

    The text backwards puts a loop's body before the header that feeds it, so a change would enter
    only one loop of a nest on each round.
    """
    if not graph.order.is_nested:
        return graph
    if "reversed" not in graph.copies:
        copy = graph.copies["reversed"] = copy_of(graph)
        order = reverse_postorder(copy.ends(), _latest_sources_first)
        loops = Loops(order, lambda segment: [edge.target for edge in segment.edges])
        copy.segments = loops.weak_topological_order()[::-1]
        copy.number_steps()
    return graph.copies["reversed"]


def _latest_sources_first(segment: Segment) -> list[Segment]:
    return sorted((edge.source for edge in segment.incoming), key=lambda source: -source.start)
