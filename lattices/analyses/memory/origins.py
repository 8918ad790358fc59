"""The objects that a buffer may be in, when control flow or a select has chosen it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.ir import SSAValue

from ....dataflow.graph import EdgeKind, FlowGraph, Node, Segment
from ....ir.selection import is_selection
from .objects import Kind, UnderlyingObject
from .places import Place


class Origins(NamedTuple):
    objects: Sequence[UnderlyingObject]
    """Allocations, globals, and arguments of the function."""
    is_complete: bool
    """False if it may also be in another, as a buffer that was loaded or returned may."""


def origins_of(
    underlying: UnderlyingObject, graph: FlowGraph, place_of: Callable[[SSAValue], Place]
) -> Origins:
    seen, pending, is_complete = {underlying: None}, [underlying], True
    while pending:
        origin = (chosen := pending.pop()).origin
        if chosen.kind is not Kind.OTHER or not isinstance(origin, SSAValue):
            continue
        sources = _sources(graph.value_numbers[id(origin)], graph)
        is_complete &= sources is not None
        for source in (graph.values[number] for number in sources or ()):
            is_complete &= source is not None
            if source is not None and (found := place_of(source).underlying) not in seen:
                seen[found] = None
                pending.append(found)
    return Origins([each for each in seen if each.kind is not Kind.OTHER], is_complete)


def _sources(number: int, graph: FlowGraph) -> Sequence[int] | None:
    """The values of which this one is a copy."""
    step = graph.definers[number]
    definer = graph.steps[step] if step >= 0 else None
    if isinstance(definer, Node):
        is_choice = definer.model and is_selection(graph.models, definer.op, definer.model)
        return definer.operands[1:] if is_choice else None
    if not isinstance(definer, Segment) or number not in definer.parameters:
        return None
    if not definer.incoming or any(edge.kind is not EdgeKind.JUMP for edge in definer.incoming):
        return None
    position = definer.parameters.index(number)
    return [edge.values[position] for edge in definer.incoming]
