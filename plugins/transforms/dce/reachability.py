"""Erasing what nothing leads to: blocks, regions, private functions and idle allocations."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue

from ....dataflow import TOP, FunctionFacts
from ....dataflow.graph import Node
from ....ir.adapter.nodes import (
    blocks_of,
    children_of,
    ops_of,
    region_owners,
    successors_of,
    uses_of,
)
from ....ir.editor import Editor
from ....ir.models import Action, Allocate, Effect, Free, Models
from ....ir.rules.patterns import Rewriter
from ....ir.semantics import Data
from ....ir.symbols import Symbols, is_hidden_function, references_of
from ...host.workspace import Workspace
from ..structure.blocks import erase_unreachable, has_free_blocks
from ..structure.branches import take_known_jump
from ..structure.regions import inline_known_path
from ..unsettled import settled_functions


def erase_unreferenced(work: Workspace) -> None:
    """The part that needs no facts."""
    rewriter, is_settled, ops = Rewriter(work.editor), settled_functions(work), [work.module]
    for op in ops:
        if op.regions and (op is work.module or not is_settled(op)):
            ops += children_of(op)
    for op in ops:
        if op.parent is None and op is not work.module:
            continue
        if op.regions and has_free_blocks(op, work.editor):
            for region in op.regions:
                erase_unreachable(region, rewriter)
        elif len(op.results) == 1:
            _erase_if_only_freed(op, work.editor)
    work.editor.erase_all(_unreferenced_functions(work.module, work.models))


def _action(op: Operation, effects: Effect, models: Models) -> Action | None:
    """The op's action, if it has just these effects."""
    return models.action(op) if models.effects(op, models.of(op)) == effects else None


def _erase_if_only_freed(op: Operation, editor: Editor) -> None:
    models, (buffer,) = editor.models, op.results
    if buffer.first_use is not None and isinstance(_action(op, Effect.ALLOCATE, models), Allocate):
        users = [use.operation for use in uses_of(buffer)]
        if all(not x.results and _action(x, Effect.FREE, models) == Free(buffer) for x in users):
            editor.erase_all((*users, op))


def _unreferenced_functions(root: Operation, models: Models) -> list[Operation]:
    """The hidden functions that are named only by one another."""

    def named_by(op: Operation) -> Iterator[Operation]:
        for path in references_of(op):
            for length in range(len(path)):
                yield from symbols.candidates(op, path[: length + 1])

    unreferenced = dict.fromkeys(
        op for op in region_owners(root) if is_hidden_function(op, root, models)
    )
    symbols, pending, deferred = Symbols(models), [root], set(unreferenced)
    while pending and unreferenced:
        op = pending.pop()
        may_name = op.attributes or (op.properties and not ((x := models.of(op)) and x.meaning))
        for target in named_by(op) if may_name else ():
            if target in unreferenced:
                del unreferenced[target]
                pending.append(target)
        for region in op.regions:
            inner = (each for block in blocks_of(region) for each in ops_of(block))
            pending += [each for each in inner if not each.regions or each not in deferred]
    return list(unreferenced)


def _with_closed_ways(facts: FunctionFacts) -> Iterator[Node]:
    for segment in facts.graph.segments:
        is_reached = facts.live[segment.number] and not segment.call
        if segment.exit and is_reached and not all(facts.open[x.number] for x in segment.edges):
            yield segment.exit


def take_only_ways(work: Workspace) -> None:
    """Where reachability leaves a branch or a region op one way to go, go that way."""
    facts, rewriter = work.facts("constant").snapshot(), Rewriter(work.editor)

    def known(value: SSAValue) -> Data:
        fact = facts[value] if value in facts else TOP  # noqa: SIM401
        return None if fact is None else facts.analysis.as_constant(fact)

    for node in [x for graph in work.unsettled(facts) for x in _with_closed_ways(facts.of(graph))]:
        if node.op.parent is None or node.model is None:
            continue
        if successors_of(node.op):
            take_known_jump(node.op, rewriter, known)
        elif not node.model.yields:
            inline_known_path(node.op, rewriter, known)
        elif (owner := node.op.parent_op()) and (model := work.models.of(owner)) and not model.loop:
            inline_known_path(owner, rewriter, known)
