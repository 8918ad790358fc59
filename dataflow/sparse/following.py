"""Sparse analyses that go `through_memory`, and so ask their companions about loads and stores."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from ...ir.spaces import space_of
from ..fixpoint.worklist import Worklist
from ..graph.flow import Edge, FlowGraph, Node, Segment
from ..graph.relays import Nest
from ..graph.scopes import is_dispatch
from ..propagation import Propagation
from ..run import Run
from ..site import NotYet, Site
from .adjusted import AdjustedPropagation
from .backward import BackwardRun
from .companion import Companion
from .forward import ForwardPropagation, ForwardRun
from .transfers import one_each

if TYPE_CHECKING:
    from ..manager import AnalysisManager
    from .analyses import Sparse, SparseBackward, SparseForward


def stored_at(analysis: Sparse[Any], site: Site) -> Any:
    companion = site._run.manager.companion(analysis)
    if companion is None:
        raise TypeError("`stored` needs `through_memory = True`")
    if companion.adjust(site):
        return companion.stored(site)
    return companion.anything if site.effects and not companion.mixes else None


class _Asking:
    def __init__(self, run: Run) -> None:
        companion = run.manager.companion(run.analysis)
        assert companion is not None
        self._run = run
        self.companion: Companion = companion
        self.how = cache(self._how)

    def _how(self, node: Node) -> str | None:
        site = Site(self._run, node)
        if type(node) is not Node or (node.segment.call and node.segment.exit is node):
            return None
        is_own = node.step not in node.segment.graph.relays.by_step and self._run.analysis.own_key(
            site
        )
        return None if is_own else self.companion.adjust(site)

    def joined(self, facts: Sequence[Any], stored: Any) -> list[Any]:
        return [None if x is None else self.companion.join(x, stored) for x in facts]


class FollowingForward(ForwardRun):
    def __init__(self, analysis: SparseForward[Any], manager: AnalysisManager) -> None:
        super().__init__(analysis, manager)
        self.evaluator = self.loading = _Loading(self)

    def propagation(self, graph: FlowGraph, worklist: Worklist, member: int) -> Propagation:
        return _Following(self, graph, worklist, member)


class _Following(AdjustedPropagation):
    """The arguments of blocks that no edge gives values to may get theirs from memory too."""

    def _cross_opaque(self, edge: Edge) -> None:
        loading, source = cast(FollowingForward, self.run).loading, edge.source
        if source.exit is None and source.nodes and source.nodes[-1].op.successors:
            self._branch_on_memory(edge, loading)
        if not (is_dispatch(source) and loading.how(source.nodes[0]) == "replace"):
            super()._cross_opaque(edge)
            return
        self._waiting += edge.target.parameters
        with suppress(NotYet):
            self._give(edge.target, loading.companion.stored(Site(self.run, source.nodes[0])))

    def _branch_on_memory(self, edge: Edge, loading: _Loading) -> None:
        """What an unknown branch reads may steer it, and may be passed on."""
        fork, node = edge.source, edge.source.nodes[-1]
        with suppress(NotYet):
            read = loading.how(node) and loading.companion.stored(Site(self.run, node))
            self._give(edge.target, read)
            if read is not None and self._is_implicit and self.graph.control.reads_memory(fork):
                ForwardPropagation.merge(self, self.graph.control.whether(fork), read)

    def _give(self, segment: Segment, fact: Any) -> None:
        for number in () if fact is None else segment.parameters:
            self.merge(number, fact, True)

    def visit(self, step: int) -> None:
        segment, run = self.graph.segment_at(step), cast(FollowingForward, self.run)
        if step == segment.start and segment.parameters and (block := segment.block):
            self.step, op = step, block.parent_op()
            is_entry = segment.preceding is None and block.prev_block is None
            if op and is_entry and (self.is_root or op is not self.graph.op):
                site = Site(run, Node(op, None, (), (), segment))
                self._give(segment, run.loading.companion.passed(site, op))
        super().visit(step)


class _Loading(_Asking):
    """An evaluator around the usual one."""

    _run: ForwardRun

    def __init__(self, run: ForwardRun) -> None:
        super().__init__(run)
        self._usual = run.evaluator

    def evaluate(self, node: Node, operands: list[Any]) -> Any:
        if (how := self.how(node)) is None:
            return self._usual.evaluate(node, operands)
        run, count = self._run, len(node.results)
        site, companion = Site(run, node), self.companion
        try:
            if how == "join":
                usual = one_each(self._usual.evaluate(node, operands), count)
                return self.joined(usual, companion.stored(site))
            if how == "replace":
                facts = [companion.stored(site)] * count
            else:
                facts = self._of_space(node, companion.contents(site))
        except NotYet:
            return None
        typed = zip(facts, node.op.result_types, strict=True)
        return [run.unknown(type) if x is companion.anything else x for x, type in typed]

    def _of_space(self, node: Node, inputs: Sequence[Any]) -> Sequence[Any]:
        space = space_of(node.op, self._run.models)
        summary = space and self._run.transfers.of_space(node, space, inputs, has_contents=True)
        return summary.results if summary else [self.companion.anything] * len(node.results)

    def decide(self, segment: Segment, inputs: list[Any]) -> tuple[Sequence[bool] | None, Any]:
        return self._usual.decide(segment, inputs)

    def of_nest(self, nest: Nest, inputs: list[Any]) -> list[Any]:
        if self.how(nest.node) != "space":
            return self._usual.of_nest(nest, inputs)
        try:
            contents = list(self.companion.contents(Site(self._run, nest.node)))
        except NotYet:
            return [None] * len(nest.outputs)
        return self._run.transfers.of_nest(nest, contents, has_contents=True)


class FollowingBackward(BackwardRun):
    def __init__(self, analysis: SparseBackward[Any], manager: AnalysisManager) -> None:
        super().__init__(analysis, manager)
        self._asking = _Asking(self)

    def transfer(self, node: Node, results: list[Any]) -> list[Any]:
        asking, site, count = self._asking, Site(self, node), len(node.operands)
        how, companion = asking.how(node), asking.companion
        if how is None:
            return super().transfer(node, results)
        try:
            if how == "join":
                facts = asking.joined(super().transfer(node, results), companion.stored(site))
            else:
                usual = super().transfer(node, results) if results else [None] * count
                facts = list(map(companion.join, usual, companion.contents(site)))
        except NotYet:
            return [None] * count
        typed = zip(facts, node.operands, strict=True)
        return [self.unknown_for(number) if x is companion.anything else x for x, number in typed]

    def of_stored(self, node: Node, position: int, unknown: Any) -> Any:
        companion = self._asking.companion
        if self._asking.how(node) != "space":
            return unknown
        try:
            fact = companion.contents(Site(self, node))[position]
        except NotYet:
            return None
        return unknown if fact is companion.anything else fact
