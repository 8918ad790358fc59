"""Cutting a module into parts that a pipeline can finish one at a time.

Top-level ops that do not refer to each other, directly or not, cannot change each other's facts. So
an edit in one part leaves nothing stale in the others, which are taken out while it is worked on.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from xdsl.ir import Operation

from ...ir import walk
from ...ir.adapter.nodes import ops_of
from ...ir.dominance import reverse_postorder
from ...ir.models import Models
from ...ir.symbols import references_of, symbol_name
from ..host.workspace import Workspace

LEAST_OPS_IN_A_PART = 1_000
"""Each run of a pass has a fixed cost, so small groups are gathered up to this size."""


def _groups(ops: list[Operation], models: Models) -> Iterator[tuple[list[Operation], int]]:
    """Each set of ops that symbols or values link, with the number of ops in and under it."""
    by_name = {symbol_name(op): op for op in ops}
    pairs = list(pairwise(op for op in ops if _may_share_values(op, models)))
    sizes: dict[Operation, int] = {}
    for op in ops:
        inside = list(walk(op))
        sizes[op] = len(inside)
        names = (path[0] for inner in inside for path in references_of(inner))
        pairs += [(op, by_name[name]) for name in names if name in by_name]
    links: dict[Operation, list[Operation]] = {op: [] for op in ops}
    for op, other in pairs:
        links[op].append(other)
        links[other].append(op)
    for op in ops:
        if op in sizes:
            group = reverse_postorder([op], links.__getitem__)
            yield group, sum(map(sizes.pop, group))


def _may_share_values(op: Operation, models: Models) -> bool:
    model = models.of(op)
    is_isolated = model is not None and (model.function or model.symbol_table)
    return bool(op.regions or op.results or op.operands) and not is_isolated


def _parts(ops: list[Operation], models: Models) -> list[list[Operation]]:
    parts: list[list[Operation]] = []
    room = 0
    for group, size in _groups(ops, models):
        if room <= 0:
            parts.append([])
            room = LEAST_OPS_IN_A_PART
        parts[-1] += group
        room -= size
    return parts


@contextmanager
def part_by_part(work: Workspace) -> Iterator[Iterator[None]]:
    """Gives a loop, in each turn of which the module holds one part. Afterwards it is whole."""
    model = work.models.of(work.module)
    body = work.module.regions[0].first_block if model and model.symbol_table else None
    parts = [] if body is None else _parts(ops_of(body), work.models)
    if body is None or len(parts) < 2:
        yield iter([None])
        return
    ranks = {op: rank for rank, op in enumerate(ops_of(body))}
    outside: dict[Operation, int] = {}

    def take_out() -> None:
        work.forget()
        rank = -1
        for op in ops_of(body):
            # A new op stays behind the one that it was put after.
            rank = outside[body.detach_op(op)] = ranks.get(op, rank)

    def turns() -> Iterator[None]:
        for part in parts:
            take_out()
            for op in sorted(part, key=outside.pop):
                body.add_op(op)
            yield

    try:
        yield turns()
    finally:
        take_out()
        body.add_ops(sorted(outside, key=outside.__getitem__))
