"""Constants once more, with each call seeing its own arguments."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import TensorType
from xdsl.ir import OpResult, SSAValue

from ...dataflow import TOP, ByArguments, ValueFacts
from ...dataflow.graph import CallSite, FlowGraph
from ...ir.models import Models
from ...ir.models.parts import members_of
from .constant import Constants

_CROWD = 16
"""A function has no contexts if its calls would fill them more than so many times. Once their
results are replaced, the next calls take their turn, and each turn costs a solution."""


@dataclass(frozen=True)
class _WhereTheyPay(ByArguments):
    calls: Collection[CallSite] = ()

    def of_call(self, caller: Any, call: Any, facts: Any) -> Any:
        return facts if call in self.calls else None


class ConstantsByCall(Constants):
    """Which values are constants, with calls told apart by their arguments."""

    name = "constant-by-call"

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.context = _WhereTheyPay(limit=limit)

    def prepare(self, constants: ValueFacts[Any]) -> bool:
        """Choose the calls to tell apart, and say whether that may find more than `constants`."""
        most, chosen = _CROWD * self._limit, set[CallSite]()
        reaching: dict[FlowGraph, set[Hashable]] = {}
        for graph in constants.calls.order:
            calls = [x for x in constants.calls.callers(graph) if _is_used(x)]
            passed: set[Hashable] = {(graph, x) for y in calls if (x := _lost(constants, y, graph))}
            if len(passed) > most:
                continue
            # Each context of a caller may pass something else again.
            every = passed.union(*(reaching.get(x.node.segment.graph, ()) for x in calls))
            if len(every) > most:
                every, calls = passed, [x for x in calls if x.node.segment.graph not in reaching]
            chosen.update(calls)
            if every:
                reaching[graph] = every
        self.context = _WhereTheyPay(chosen, limit=self._limit)
        return bool(reaching)


def _is_used(call: CallSite) -> bool:
    return any(result.first_use is not None for result in call.node.op.results)


def _lost(constants: ValueFacts[Any], call: CallSite, callee: FlowGraph) -> Hashable:
    """What a call passes, and its callee may not know for being called otherwise too."""
    caller, inside = constants.of(call.node.segment.graph), constants.of(callee).facts
    if all(caller.facts[number] is not TOP for number in call.node.results):
        return ()
    is_shared = constants.calls.has_unknown_callers(callee) or constants.calls.callers(callee)[1:2]
    found: list[Hashable] = []
    for number, parameter in zip(call.arguments, callee.entry.parameters, strict=True):
        fact, value = caller.facts[number], caller.graph.values[number]
        if inside[parameter] is not TOP:
            continue
        if fact is not TOP and fact is not None:
            found.append((parameter, fact.value))
        elif is_shared and value and _may_have_known_members(value, callee.models):
            found.append((parameter, value))
    return tuple(found)


def _may_have_known_members(value: SSAValue, models: Models) -> bool:
    """Results do not show what is known of a part of a value."""
    if isinstance(value, OpResult) and (model := models.of(value.op)) and model.part:
        return True
    return not isinstance(value.type, TensorType) and members_of(models, value.type) is not None
