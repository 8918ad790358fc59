"""Loops, branches and structured ops that are not followed, as for an attribute that is not known.

Whatever such an op does, it runs its regions there and then, and has only its operands, its yields
and memory to do it with. That is enough for facts about dependence.
"""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from ....dataflow import Site
from ....dataflow.graph import Node, Segment, is_dispatch
from ....ir.adapter.nodes import op_name, walk
from ....ir.models import Effect, Models
from ....ir.semantics import Structured
from .objects import may_point


def inputs_of_unfollowed(site: Site) -> list[SSAValue] | None:
    """Its operands and yields, or None for any other op."""
    node, op = site.node, site.op
    segment = node.segment
    if not op.regions or not _runs_at_once(site):
        return None
    if (
        segment.exit is node
        or not is_dispatch(segment)
        or node.step in segment.graph.relays.by_step
    ):
        return None
    ends = [
        _yield_of(x.source, site) for x in segment.incoming if x.source is not segment.preceding
    ]
    if None in ends or any(x.first_block is not x.last_block for x in op.regions):
        return None
    return [*op.operands, *(value for end in ends if end for value in end.op.operands)]


def _yield_of(segment: Segment, site: Site) -> Node | None:
    """One with no model will do, if it has no effects."""
    if segment.exit or not segment.nodes:
        return segment.exit
    last = segment.nodes[-1]
    return last if _is_quiet(site.models, last.op) else None


def _runs_at_once(site: Site) -> bool:
    op, models = site.op, site.models
    declared = models.by_name(op)
    if declared is not None and (declared.control or isinstance(declared.meaning, Structured)):
        return True
    # An op that gives only data, from regions with no effects, has no way to put them off.
    if _declared_effects(models, op) is None:
        return False
    is_data = op.results and not any(may_point(models, x) for x in op.results)
    return bool(is_data) and all(x is op or _is_quiet(models, x) for x in walk(op))


def _is_quiet(models: Models, op: Operation) -> bool:
    """Whether it has no effects of its own. TableGen may say so of one that has no model here."""
    if (model := models.of(op)) is not None:
        return not models.effects(op, model)
    return _declared_effects(models, op) == Effect.NONE


def _declared_effects(models: Models, op: Operation) -> Effect | None:
    """Those that TableGen gives the op itself, apart from its regions. None if it does not say."""
    spec = models.dialects.entry(op_name(op)).spec
    if spec is None:
        return None
    is_only_recursive = spec.all_effects is None and "recursive-effects" in spec.traits
    return Effect.NONE if is_only_recursive else spec.all_effects
