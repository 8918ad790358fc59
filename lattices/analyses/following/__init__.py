"""`through_memory`: the dense analyses that carry the facts of a sparse one through memory."""

from __future__ import annotations

from typing import Any

from ....dataflow import Companion, SparseBackward, SparseForward
from ....dataflow.graph import CallGraph
from .backward import Demands
from .forward import Contents


def companion_of(analysis: SparseForward[Any] | SparseBackward[Any], calls: CallGraph) -> Companion:
    kind = Contents if isinstance(analysis, SparseForward) else Demands
    return kind(analysis, calls)
