"""Loops, branches and structured ops that are not followed, as for an attribute that is not known.

Whatever such an op does, it runs its regions there and then, and has only its operands, its yields
and memory to do it with. That is enough for facts about dependence.
"""

from __future__ import annotations

from xdsl.ir import SSAValue

from ....dataflow import Site
from ....dataflow.graph import is_dispatch
from ....ir.semantics import Structured


def inputs_of_unfollowed(site: Site) -> list[SSAValue] | None:
    """Its operands and yields, or None for any other op."""
    node, op = site.node, site.op
    segment, declared = node.segment, site.models.by_name(op) if op.regions else None
    if declared is None or not (declared.control or isinstance(declared.meaning, Structured)):
        return None
    if (
        segment.exit is node
        or not is_dispatch(segment)
        or node.step in segment.graph.relays.by_step
    ):
        return None
    ends = [edge.source.exit for edge in segment.incoming if edge.source is not segment.preceding]
    if None in ends or any(x.first_block is not x.last_block for x in op.regions):
        return None
    return [*op.operands, *(value for end in ends if end for value in end.op.operands)]
