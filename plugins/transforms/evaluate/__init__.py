"""Runs calls and loops whose inputs are constant, and puts their results in their place.

All runs come first and all edits after, since the interpreter keeps what it has decoded.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from xdsl.ir import Operation, Region, SSAValue

from ....dataflow import TOP, ValueFacts
from ....dataflow.graph import CallGraph, FlowGraph
from ....ir.adapter.nodes import blocks_of, operands_of, ops_of
from ....ir.dominance import reachable_blocks, reverse_postorder
from ....ir.editor import Editor
from ....ir.materialize import Materializer
from ....ir.semantics import Data
from ...host.passes import transform
from ...host.workspace import Workspace
from ..unsettled import unsettled

if TYPE_CHECKING:
    from .search import Search


@transform("evaluate", requires=["constant"])
def evaluate(work: Workspace) -> None:
    """Replace calls and loops that have constant inputs and no effects by their results."""
    # It brings in the rule language, which most other passes do without.
    from .search import Search

    facts = work.facts("constant")
    materializer = Materializer(work.editor)
    search = Search(work.editor, facts, materializer.pins)
    calls, changed = facts.calls, _with_users(facts.calls, unsettled(work, facts))
    search.run(
        work.module, {x.op for x in calls.functions.values() if not (x in changed or x.functions)}
    )
    if search.has_run_short:
        work.unsettle()
    _replace_ops(work.editor, materializer, search, facts.snapshot())
    _cut_short(work.editor, materializer, search)


def _with_users(calls: CallGraph, changed: Sequence[FlowGraph]) -> Collection[FlowGraph]:
    """With the functions whose runs may come to these, or to a global that may have changed."""
    if len(changed) == len(calls.graphs) or not changed:
        return set(changed)
    users: dict[FlowGraph, list[FlowGraph]] = {x: [] for x in calls.graphs}
    for graph in calls.graphs:
        symbols = (y for x in graph.references for y in calls.symbols.candidates(*x))
        used = (*(call.callee for call in graph.calls), *symbols)
        for symbol in used:
            users[calls.functions.get(symbol, calls.top)].append(graph)
    return set(reverse_postorder(changed, users.__getitem__))


def _replace_ops(
    editor: Editor, materializer: Materializer, search: Search, facts: ValueFacts[Any]
) -> None:
    for op in reversed(search.ops):
        for result in op.results:
            fact = facts[result]
            dialects = frozenset() if fact is TOP or fact is None else fact.dialects
            data = search.known[id(result)]
            if result.first_use is not None:
                new = materializer.stand_in(result, data, dialects, near=op)
                editor.replace_uses([] if new is None else [(result, new)])
        if all(result.first_use is None for result in op.results):
            editor.erase(op)


def _cut_short(editor: Editor, materializer: Materializer, search: Search) -> None:
    """Put a branch in the place of each loop that was run, and a return in that of each body."""

    def constant(data: Data, value: SSAValue, near: Operation) -> SSAValue:
        new = materializer.value(data, value.type, frozenset(), near=near)
        assert new is not None
        return new

    doomed: list[Operation] = []
    regions: dict[Region | None, None] = {}
    for blocks, header, branch, exit, live_out, arguments in search.shortcuts:
        ops = ops_of(header)
        editor.replace_uses([(x, constant(search.known[id(x)], x, ops[0])) for x in live_out])
        passed = [constant(*pair, ops[0]) for pair in zip(arguments, exit.args, strict=True)]
        editor.debug.collapse(blocks, ops[0])
        editor.create(branch, passed, before=ops[0], successors=[exit])
        doomed += ops
        regions[header.parent] = None
    for last, results in search.returns:
        region = last.parent_region()
        assert region is not None
        ops = ops_of(blocks_of(region)[0])
        values = [constant(*pair, last) for pair in zip(results, operands_of(last), strict=True)]
        editor.debug.collapse(blocks_of(region), ops[-1])
        editor.insert(last, before=ops[-1])
        editor.modify(last, operands=values)
        doomed += [op for op in ops if op is not last]
        regions[region] = None
    editor.erase_all(doomed)
    for region in filter(None, regions):
        reached = set(reachable_blocks(region))
        editor.erase_blocks([block for block in blocks_of(region) if block not in reached])
