"""Every slot of a program: the values that branches, regions, calls and returns pass along."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import Operation

from ....dataflow.graph import CallGraph, EdgeKind, FlowGraph
from ....ir.adapter.nodes import blocks_of, get_property
from ....ir.models import Models, Slot
from ..structure.slots import block_slots, region_slots


class Signature(NamedTuple):
    """The slots of a function, by position."""

    function: Operation
    arguments: list[Slot]
    results: list[Slot]
    is_fixed: bool
    """It must keep its type. Its slots then hold only the calls that may pass any value."""


def local_slots(graph: FlowGraph) -> Iterator[Slot]:
    inner = (x.op for x in graph.nodes() if x.op.regions and not (x.model and x.model.function))
    for op in (graph.op, *inner) if graph.is_function else inner:
        yield from region_slots(op, graph.models)
        for region in op.regions:
            yield from block_slots(blocks_of(region)[1:], graph.models)


def _can_drop(op: Operation, models: Models) -> bool:
    return models.edits(op).drop is not None and not models.effects(op, models.of(op))


def signature_of(function: FlowGraph, program: CallGraph) -> Signature:
    sites, models = [call.node.segment for call in program.callers(function)], program.models
    direct = [site.exit.op for site in sites if site.exit and not site.inputs]
    calls = [call for call in direct if _can_drop(call, models)]
    is_fixed = (
        program.has_unknown_callers(function)
        or not 0 < len(calls) == len(sites)
        or not _can_drop(function.op, models)
    )
    if is_fixed:
        # An argument's attributes may promise something of its value.
        calls = [
            call
            for call in calls
            if all(get_property(op, "arg_attrs") is None for op in (call, function.op))
        ]
    arguments = [
        Slot((value,), [(call, position) for call in calls])
        for position, value in enumerate(function.entry.values)
    ]
    endings = function.exit.incoming
    returns = [x.source.exit.op for x in endings if x.kind is EdgeKind.JUMP and x.source.exit]
    if is_fixed or len(returns) < len(endings) or not all(_can_drop(x, models) for x in returns):
        return Signature(function.op, arguments, [], is_fixed)
    results = [
        Slot([call.results[position] for call in calls], [(op, position) for op in returns])
        for position in range(len(function.declaration.result_types))
    ]
    return Signature(function.op, arguments, results, is_fixed)
