"""The two kinds of dense analysis, which have a state at each point of a function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.ir import Operation, SSAValue

from ..analysis import Analysis
from ..fixpoint.lattice import Fact
from ..graph.guards import Guard

if TYPE_CHECKING:
    from ..manager import AnalysisManager
    from ..run import Run
    from .points import PointFacts


class Passage(NamedTuple):
    """One jump of control flow, for the few analyses whose states mention SSA values."""

    reads: Sequence[SSAValue]
    """The values that steer it, and those that it forwards."""
    defines: Sequence[SSAValue]
    """The block arguments or results that it gives new values."""
    sources: Sequence[SSAValue | None]
    """For each of `defines`, the value forwarded to it, where that is known."""


class Invocation(NamedTuple):
    """One call of a function whose body is known."""

    op: Operation
    callee: Operation
    arguments: Sequence[tuple[SSAValue, SSAValue]]
    """Each value that the call passes, with the parameter that receives it."""
    results: Sequence[tuple[SSAValue, SSAValue]]
    """Each result of the call, with each value that the callee may return for it."""
    knows_returns: bool
    """False if an op with no model may end the callee. Its operands are then among `results`, but
    it may return something else."""


class Dense(Analysis[Fact]):
    """Each of `boundary`, `cross`, `assume`, `enter` and `leave` may also take a `site`."""

    def boundary(self, function: Operation) -> Fact:
        """The state in which a function starts, going forwards, or ends, going backwards. If
        callers' states enter it, this is only for those callers that we cannot see."""
        return self.unknown(None)

    def cross(self, state: Fact, passage: Passage) -> Fact:
        """The state on the far side of a jump."""
        return state

    def assume(self, state: Fact, guard: Guard) -> Fact | None:
        """The state on an edge along which `guard` holds. None says that this cannot be."""
        return state

    def enter(self, state: Fact, call: Invocation) -> Fact:
        """The state in which the analysis arrives in a callee, from the one at the call.

        Callers' states enter their callees if this is defined, or if there is a `context`.
        """
        return state

    def leave(self, state: Fact, returned: Fact, call: Invocation) -> Fact:
        """The state on the far side of a call, from the one on its near side and the one in which
        the analysis leaves the callee."""
        return returned

    def about(self, state: Fact, value: SSAValue) -> str:
        """What `state` says that concerns `value`. Explanations look for where this changed."""
        return f"the state is {self.show(state)}"

    def holds(self, state: Fact, run: Any) -> bool:
        """Whether what `state` claims is true of a run, which is a `Moment` of the test kit."""
        return True

    def solve(self, manager: AnalysisManager) -> PointFacts[Fact]:
        return manager.facts(self)


class DenseForward(Dense[Fact]):
    """Transfer functions take the state before an op and give the state after it.

    One is looked for by the op's name, its action, and then for every op. With none, an op without
    effects leaves the state as it is, and any other makes it unknown. Control flow needs none.
    """

    def begin(self, manager: AnalysisManager) -> Run:
        from .run import DenseRun

        return DenseRun(self, manager, 1)


class DenseBackward(Dense[Fact]):
    """As `DenseForward`, but from the state after an op to the state before it."""

    def begin(self, manager: AnalysisManager) -> Run:
        from .run import DenseRun

        return DenseRun(self, manager, -1)
