"""Where a transfer function is being applied, and what it may ask there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self, overload

from xdsl.ir import Operation, SSAValue

from ..ir.adapter.nodes import op_name
from ..ir.algebra import Sort
from ..ir.models import Action, Effect, Models, OpModel

if TYPE_CHECKING:
    from .analysis import AnalysisRef, Results_co, Solves
    from .graph.flow import Node
    from .run import Run


class NotYet(Exception):
    """A state that a transfer function asked for has not arrived. It runs again when it does."""


class Site:
    __slots__ = ("_run", "flags", "node", "operand_sorts", "sort")

    def __init__(
        self,
        run: Run,
        node: Node,
        operand_sorts: Sequence[Sort] = (),
        sort: Sort | None = None,
        flags: frozenset[str] = frozenset(),
    ) -> None:
        self._run, self.node = run, node
        self.operand_sorts = operand_sorts
        self.sort = sort
        """For a primitive or a constant, the sort of the first result's lanes."""
        self.flags = flags
        """For a primitive, its flags, such as "nsw"."""

    @property
    def width(self) -> int:
        """The width of `sort`, which is what a cast casts to."""
        assert self.sort is not None, "only a primitive or a constant has a width"
        return self.sort.width

    @property
    def op(self) -> Operation:
        return self.node.op

    @property
    def name(self) -> str:
        return op_name(self.op)

    @property
    def model(self) -> OpModel | None:
        return self.node.model

    @property
    def models(self) -> Models:
        return self._run.models

    @property
    def effects(self) -> Effect:
        """The op's own effects. A call counts as having any."""
        is_call = self.model is not None and self.model.call is not None
        return Effect.ANY if is_call else self.models.effects(self.op, self.model)

    @property
    def action(self) -> Action | None:
        """The op's exact part in memory, such as a `Load`, if that is known."""
        return self.models.action(self.op) if self.model and self.model.action else None

    @property
    def conditions(self) -> list[SSAValue]:
        """The values that decide, within its function, whether the op runs."""
        return self._run.frame.graph.plain.conditions_of(self.op)

    def fact(self, analysis: AnalysisRef, value: SSAValue) -> Any:
        """What a sparse analysis, this one or one that it requires, says of `value`.

        The transfer function runs again if that changes. None means "no value yet": return None.
        """
        return self._run.fact(analysis, value)

    def state(self, analysis: AnalysisRef) -> Any:
        """The state in which a dense analysis meets the op: before it, or backwards after it.

        The transfer function runs again if that changes, and stops here while there is none.
        """
        return self._run.state(analysis, self.op)

    def implicit(self, analysis: AnalysisRef, fact: Any) -> Any:
        """`fact` as the `implicit` of a sparse analysis makes it, given `conditions`."""
        return self._run.implicit(analysis, self.node, fact)

    @overload
    def facts(self, analysis: type[Solves[Results_co]]) -> Results_co: ...
    @overload
    def facts(self, analysis: Solves[Results_co]) -> Results_co: ...
    @overload
    def facts(self, analysis: str) -> Any: ...
    def facts(self, analysis: Any) -> Any:
        """All the results of a required analysis. One that is being solved together with this
        answers only `[value]`, or `before(op)` and `after(op)`, as `fact` and `state` do."""
        return self._run.facts(analysis)

    def local(self, analysis: AnalysisRef) -> Any:
        """The results, for this function, of a required analysis that is already solved."""
        return self._run.local(analysis)

    def summary(self) -> Any:
        """In a dense analysis, at a call: the state in which the callee ends, going forwards, or
        starts, going backwards. None means "no state yet": return None. A callee whose body is
        unknown gives the unknown state."""
        return self._run.frame.summary(self.node)

    def narrowed(
        self, operand_sorts: Sequence[Sort], sort: Sort, flags: frozenset[str] = frozenset()
    ) -> Self:
        return type(self)(self._run, self.node, operand_sorts, sort, flags)

    def of_step(self, operand_sorts: Sequence[Sort], sort: Sort) -> Site:
        """For a part of the op that is no op itself, such as the increment of a loop's counter."""
        return _HiddenStep(self._run, self.node, operand_sorts, sort)


class _NoOpError(Exception):
    pass


class _HiddenStep(Site):
    @property
    def op(self) -> NoReturn:
        raise _NoOpError

    @property
    def model(self) -> NoReturn:
        raise _NoOpError

    @property
    def effects(self) -> Effect:
        return Effect.NONE


def if_it_ignores_the_op(bind: Callable[[], Any]) -> Callable[..., Any] | None:
    """The transfer function for every op, bound to a site from `of_step`. One that asks which op
    it is at would get the step wrong, so it gives None there."""
    try:
        transfer = bind()
    except _NoOpError:
        return None

    def guarded(*facts: Any) -> Any:
        try:
            return transfer(*facts)
        except _NoOpError:
            return None

    return transfer and guarded
