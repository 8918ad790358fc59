"""Why a value has its fact: a chain of places that ends at the cause.

Chains are worked out afterwards, from the facts and the flow graph, so solving pays nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from xdsl.ir import SSAValue

from ..dense.points import PointFacts
from ..results import Facts, OpFacts, ValueFacts
from ..sparse.analyses import SparseBackward
from .backward import BackwardCauses
from .forward import ForwardCauses
from .places import DeadCode, OpCauses
from .reason import Reason as Reason
from .states import StateCauses
from .values import ValueCauses

_MAX_STEPS = 2_000
"""How far to look for the change in a dense state."""
_MIN_STEPS, _SHARED_STEPS = 10, 500_000


def explainer(facts: Facts[Any], *, count: int = 1) -> Callable[[SSAValue], Reason]:
    """A function that explains values. Its chains share their tails, so ask it about many.

    `count` is how many. The more there are, the shorter each one's search through dense states.
    """
    dead_code = DeadCode(facts)
    if isinstance(facts, ValueFacts):
        is_backward = isinstance(facts.analysis, SparseBackward)
        causes = ValueCauses(facts, BackwardCauses if is_backward else ForwardCauses, count)
    elif isinstance(facts, PointFacts):
        causes = StateCauses(facts, min(_MIN_STEPS + _SHARED_STEPS // max(count, 1), _MAX_STEPS))
    else:
        causes = OpCauses(facts if isinstance(facts, OpFacts) else None)

    def reason_for(value: SSAValue) -> Reason:
        facts.check_fresh()
        return dead_code.explain(value) or causes.explain(value)

    return reason_for


def explain(facts: Facts[Any], value: SSAValue) -> list[Reason]:
    """The chain from `value` to the cause of its fact."""
    return explainer(facts)(value).chain()
