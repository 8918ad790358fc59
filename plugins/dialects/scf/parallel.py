"""The index spaces of `scf.parallel` and `scf.forall`. Their trips are run in row-major order."""

from __future__ import annotations

from typing import Any

from xdsl.ir import BlockArgument

from ....ir.adapter.nodes import op_name, operands_of
from ....ir.models import integers_of, required
from ....ir.semantics import Lane, Unsupported
from ....ir.spaces import Array, Bounds, SpaceScope
from ..common.slices import SLICE_PROPERTIES, Slice, groups_of, index_list, mixed


def parallel(at: SpaceScope, *operands: Array | Lane) -> list[Lane]:
    *limits, initial = groups_of(at, list(map(at.whole, operands)))
    bounds = [Bounds(*at.indices(each)) for each in zip(*limits, strict=True)]
    totals = [at.filled((), value) for value in initial]
    with at.over(*(((), bounds) if totals else (bounds, ()))) as index:
        for position, (total, value) in enumerate(zip(totals, at.run(index), strict=True)):
            # Partial results may be combined in any order, so each side may be either.
            sides = total[()], value
            (total[()],) = at.run([at.either(*sides), at.either(*sides[::-1])], (0, position))
    return [total[()] for total in totals]


def forall(at: SpaceScope, *operands: Any) -> list[Array]:
    *dynamic, outputs = groups_of(at, operands)
    keys = ("staticLowerBound", "staticUpperBound", "staticStep")
    limits = [index_list(at, key, iter(each)) for key, each in zip(keys, dynamic, strict=True)]
    shared = [at.destination(output) for output in outputs if isinstance(output, Array)]
    entry = at.ops(0)[0].parent
    with at.over(map(Bounds._make, zip(*limits, strict=True))) as index:
        given = zip(shared, at.body().arguments[len(index) :], strict=True)
        at.run([*index, *(at.whole(array, kind) for array, kind in given)])
        for op in at.ops(0, 0):
            if op_name(op) != "tensor.parallel_insert_slice":
                raise Unsupported(f"'{op_name(op)}' among the updates of its outputs")
            source, target, *others = operands_of(op)
            if not isinstance(target, BlockArgument) or target.block is not entry:
                raise Unsupported("an update of something that is not one of its outputs")
            part, indices = at.fetch(source), iter(list(map(at.fetch, others)))
            lists = [mixed(at, integers_of(required(op, x)), indices) for x in SLICE_PROPERTIES]
            Slice(*lists).insert(at, part, shared[target.index - len(index)])
    return shared
