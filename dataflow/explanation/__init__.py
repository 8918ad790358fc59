"""Why a value has its fact: a chain of places that ends at the cause.

Chains are worked out afterwards, from the facts and the flow graph, so solving pays nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from xdsl.ir import SSAValue

from ..backward import BackwardPropagation
from ..dense import PointFacts
from ..results import Facts, OpFacts, ValueFacts
from .places import DeadCode, explain_op, explain_state
from .reason import Reason as Reason
from .sparse import BackwardCauses, ForwardCauses


def explainer(facts: Facts[Any]) -> Callable[[SSAValue], Reason]:
    """A function that explains values. Its chains share their tails, so ask it about many."""
    dead_code = DeadCode(facts)
    causes = None
    if isinstance(facts, ValueFacts):
        is_backward = isinstance(facts.run, BackwardPropagation)
        causes = BackwardCauses(facts) if is_backward else ForwardCauses(facts)

    def reason_for(value: SSAValue) -> Reason:
        facts.check_fresh()
        if found := dead_code.explain(value):
            return found
        if causes is not None:
            return causes.explain(value)
        if isinstance(facts, PointFacts):
            return explain_state(facts, value)
        assert isinstance(facts, OpFacts)
        return explain_op(facts, value)

    return reason_for


def explain(facts: Facts[Any], value: SSAValue) -> list[Reason]:
    """The chain from `value` to the cause of its fact."""
    return explainer(facts)(value).chain()
