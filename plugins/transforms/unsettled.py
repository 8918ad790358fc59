"""Which functions a transform has to look at again."""

from __future__ import annotations

from typing import Any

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
