"""The objects that a call of each function may write, found from the callees up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from xdsl.ir import BlockArgument, Operation

from ....dataflow import Analysis, AnalysisManager, Facts, FunctionFacts
from ....dataflow.graph import CallSite, EdgeKind, FlowGraph
from ....ir.models import Effect
from ...domains.combinators import Flat
from .aliases import Aliasing, FunctionAliases
from .objects import Kind, UnderlyingObject

_MAX_WRITTEN = 32
"""A function that may write more objects is taken to write any that has escaped."""
_MAX_SIZE, _SIZE_OF_A_CALL = 200, 8
"""In ops, with those of its callees, the largest function that is stepped through at its calls."""


class FunctionEffects(FunctionFacts):
    def __init__(
        self,
        aliases: FunctionAliases,
        written: Sequence[UnderlyingObject] | None,
        size: int | None,
        callees: Sequence[FunctionEffects],
    ) -> None:
        super().__init__(aliases.graph, aliases.live, aliases.open)
        self.aliases = aliases
        self.written = written
        """The arguments and globals that it may write or free. None is all that has escaped."""
        self.size = size
        """None unless it is small, has no recursion, and has only jumps that are understood."""
        self.callees = callees
        """Of a function that has a `size`, by the number of the call."""


class SideEffects(Analysis[Any]):
    """Which of its arguments and of the globals each function may write."""

    name = "side-effects"
    lattice = Flat()
    requires = (Aliasing,)

    def solve(self, manager: AnalysisManager) -> Facts[Any]:
        calls, kept, aliases = manager.calls, manager.kept(self), manager.facts(Aliasing)
        parts: dict[FlowGraph, FunctionEffects] = {}
        for graph in reversed(calls.order):
            own, old = aliases.of(graph), kept.get(graph)
            callees = [x for call in graph.calls if (x := parts.get(calls.callee(call)))]
            written = size = None
            if calls.callers(graph) and len(callees) == len(graph.calls):
                written, size = _written(own, callees), _size(graph, callees)
            basis = own, written, size, callees if size else ()
            if old is None or (old.aliases, old.written, old.size, old.callees) != basis:
                kept[graph] = FunctionEffects(*basis)
            parts[graph] = kept[graph]
        return Facts(self, manager, parts)


def in_caller(
    underlying: UnderlyingObject, call: CallSite, caller: FunctionAliases
) -> UnderlyingObject:
    """The caller's name for an argument or a global of its callee."""
    if isinstance(origin := underlying.origin, Operation):
        return caller.same_global(underlying)
    assert isinstance(origin, BlockArgument)
    passed = caller.graph.values[call.arguments[origin.index]]
    assert passed is not None
    return caller.place(passed).underlying


def is_outer(underlying: UnderlyingObject) -> bool:
    """Whether it is an argument or a global, so that callers have a name for it."""
    return underlying.kind is Kind.ARGUMENT or underlying.kind is Kind.GLOBAL


def is_own(underlying: UnderlyingObject) -> bool:
    """Whether it is surely new in each call, so that callers can know nothing of it."""
    origin = underlying.origin
    if underlying.kind is not Kind.ALLOCATION or isinstance(origin, Operation):
        return not underlying.is_shared
    return not underlying.graph.models.is_shared(origin.type)


def _written(
    aliases: FunctionAliases, callees: Sequence[FunctionEffects]
) -> list[UnderlyingObject] | None:
    found = aliases.derived(_written_directly)
    if found is None or any(callee.written is None for callee in callees):
        return None
    pairs = zip(aliases.graph.calls, callees, strict=True)
    passed = (in_caller(x, call, aliases) for call, callee in pairs for x in callee.written or ())
    return _seen_by_callers([*found, *passed])


def _written_directly(aliases: FunctionAliases) -> list[UnderlyingObject] | None:
    accesses = aliases.accesses
    for node in aliases.graph.nodes():
        is_call = node.segment.call is not None and node.segment.exit is node
        if not (is_call or id(node.op) in accesses) and aliases.shared_effects(node) & Effect.WRITE:
            return None
    return _seen_by_callers(x.underlying for each in accesses.values() for x in each.writes)


def _seen_by_callers(objects: Iterable[UnderlyingObject]) -> list[UnderlyingObject] | None:
    found = [each for each in dict.fromkeys(objects) if not is_own(each)]
    return found if len(found) <= _MAX_WRITTEN and all(map(is_outer, found)) else None


def _size(graph: FlowGraph, callees: Sequence[FunctionEffects]) -> int | None:
    size = len(graph.node_of) + sum(_SIZE_OF_A_CALL + (x.size or _MAX_SIZE) for x in callees)
    if size > _MAX_SIZE or graph.unordered:
        return None
    edges = (edge for segment in graph.segments for edge in segment.edges)
    return None if any(edge.kind is EdgeKind.OPAQUE for edge in edges) else size
