"""Common subexpression elimination: an op gives way to an equal one that dominates it."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

from ...dataflow.graph import Node, is_dispatch, region_op_after
from ...ir.editor import Editor
from ...ir.pins import Pins
from ...lattices.analyses.memory.aliases import Aliasing, FunctionAliases
from ...lattices.analyses.memory.writes import Writes
from ..host.passes import transform
from ..host.workspace import Workspace
from .equivalence import Merges, only_computes
from .unsettled import unsettled


@transform("cse", requires=[Aliasing])
def cse(work: Workspace) -> None:
    """Merge equal ops and calls without effects, and equal loads with no write between."""
    is_promising = True
    while is_promising:
        aliases, pins = work.facts(Aliasing), Pins(work.module, work.models)
        sweeps = (_Sweep(work.editor, aliases.of(x), pins) for x in unsettled(work, aliases))
        is_promising = any([sweep.run() for sweep in sweeps])  # noqa: C419


class _Sweep:
    def __init__(self, editor: Editor, aliases: FunctionAliases, pins: Pins) -> None:
        self.aliases, self.scopes, self.purities = aliases, aliases.scopes, aliases.purities
        self.merges, self.pins = Merges(editor), pins
        self.available: dict[Hashable, list[Node]] = {}
        """For each key the ops seen so far, each enclosing the next."""
        self.unread: dict[Hashable, Node | None] = {}
        """By outline, an op whose regions have not been read, as no other was like it so far."""
        self.kept = 0
        """How many ops have stayed. Its growth across an op's regions is their size."""
        self.has_merged = self.has_kept_a_read = False

    @cached_property
    def writes(self) -> Writes:
        return Writes(self.aliases)

    def run(self) -> bool:
        """Says whether another sweep may find more."""
        kept_before: dict[int, int] = {}
        for segment in self.scopes.order:
            if segment.preceding and (node := region_op_after(segment.preceding)):
                self.visit(node, kept_before[id(node)])
            if not is_dispatch(segment):
                for node in segment.nodes:
                    self.visit(node, self.kept)
            if node := region_op_after(segment):
                kept_before[id(node)] = self.kept
        self.merges.apply()
        # Merged pointers and indices tell more about aliases, and in a graph region an op may
        # come before those that define its operands.
        return self.has_merged and (self.has_kept_a_read or self.has_forward_uses())

    def has_forward_uses(self) -> bool:
        definers, segments = self.aliases.graph.definers, self.scopes.order
        return any(
            definers[number] >= node.step
            for segment in segments
            for node in segment.nodes
            for number in node.operands
        )

    def visit(self, node: Node, kept_before: int) -> None:
        if only_computes(node, self.purities) and not self.pins.is_exclusive(node.op):
            op, key = node.op, self.merges.key(node.op)
            if op.regions:
                key = self.with_contents(node, (key, self.kept - kept_before))
            twin = None if key is None else self.twin(node, key)
            if twin is not None:
                self.merges.replace(op, twin.op.results)
                self.kept, self.has_merged = kept_before, True
                return
        self.kept += 1

    def with_contents(self, node: Node, outline: Hashable) -> Hashable:
        """Reading every op's regions would cost their size times their depth."""
        first = self.unread.setdefault(outline, node)
        if first is node:
            return None
        if first is not None:
            self.unread[outline] = None
            self.available[outline, self.merges.contents(first.op)] = [first]
        return outline, self.merges.contents(node.op)

    def twin(self, node: Node, key: Hashable) -> Node | None:
        """The op that can stand for this one. If there is none, this one becomes available."""
        candidates = self.available.setdefault(key, [])
        while candidates and not self.scopes.encloses(candidates[-1].segment, node.segment):
            candidates.pop()
        if candidates:
            twin = candidates[-1]
            step = twin.segment.end if twin.segment.exit is twin else twin.step
            if not self.purities[node.op].effects or self.writes.latest(node) < step:
                return twin
            self.has_kept_a_read = True
        candidates.append(node)
        return None
