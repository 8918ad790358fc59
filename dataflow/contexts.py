"""The contexts in which a function was solved, as results show them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from xdsl.ir import Operation

from .fixpoint.contexts import Special
from .fixpoint.frames import Frame
from .graph.calls import CallGraph
from .graph.flow import CallSite, FlowGraph

if TYPE_CHECKING:
    from .results import FunctionFacts

Part = TypeVar("Part", bound="FunctionFacts")


class Context(Generic[Part]):
    """One function, as some of its calls run it."""

    def __init__(self, facts: Part, *, has_unknown_callers: bool, is_merged: bool = False) -> None:
        self.facts = facts
        """Ask it as you would the whole results, about this function."""
        self.has_unknown_callers = has_unknown_callers
        self.is_merged = is_merged
        """It stands for all the calls past the limit on contexts."""
        self.callers: list[tuple[Context[Part], CallSite]] = []
        self.callees: dict[int, Context[Part]] = {}
        """By the number of the call."""

    @property
    def calls(self) -> list[Operation]:
        """Those that lead here."""
        return list(dict.fromkeys(call.node.op for _, call in self.callers))

    def link(self, call: CallSite, callee: Context[Part]) -> None:
        self.callees[call.number] = callee
        callee.callers.append((self, call))


def linked_contexts(frames: Sequence[Frame[FlowGraph]], parts: Iterable[Any]) -> list[Context[Any]]:
    found = {
        x: Context(part, has_unknown_callers=x.is_root, is_merged=x.context is Special.MERGED)
        for x, part in zip(frames, parts, strict=True)
    }
    for frame, context in found.items():
        for port, callee in sorted(frame.callees.items()):
            context.link(frame.function.calls[port], found[callee])
    return list(found.values())


def single_contexts(calls: CallGraph, parts: Iterable[Part]) -> list[Context[Part]]:
    """For an analysis that tells no calls apart."""
    found = {
        x.graph.plain: Context(x, has_unknown_callers=calls.has_unknown_callers(x.graph))
        for x in parts
        if x.live[x.graph.entry.number]
    }
    for graph, context in found.items():
        for call in graph.calls:
            if context.facts.live[call.node.segment.number] and calls.callee(call) in found:
                context.link(call, found[calls.callee(call)])
    return list(found.values())
