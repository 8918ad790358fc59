"""Which functions a transform has to look at again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from xdsl.ir import Operation

from ...dataflow import Facts
from ...dataflow.graph import FlowGraph
from ...ir.pins import has_tensors
from ..host.workspace import Workspace


def unsettled(work: Workspace, *facts: Facts[Any], step: object = None) -> list[FlowGraph]:
    """As `work.unsettled`, for a transform that heeds pins. Whether a function's tensors are pinned
    depends on what its callers do with those that it returns, which no fact shows."""
    found = set(work.unsettled(*facts, step=step))
    graphs = facts[0].calls.graphs
    return [
        x for x in graphs if x in found or (graphs[2:3] and has_tensors(x.declaration.result_types))
    ]


def settled_functions(work: Workspace, step: object = None) -> Callable[[Operation], bool]:
    """A test for the functions that are as they were when the running transform last asked. It is
    for work that needs no facts, and rests on nothing outside a function but its pins."""
    edited, model_of = work.edited(step), work.models.of

    def is_settled(op: Operation) -> bool:
        if edited is None or op in edited or not (model := model_of(op)) or not model.function:
            return False
        return not has_tensors(model.function(op).result_types)

    return is_settled
