"""`gpu.launch`, whose space is a grid of blocks of threads, and the ops that ask for a place."""

from __future__ import annotations

from xdsl.ir import Operation

from ....ir.adapter.nodes import op_name
from ....ir.algebra import Term
from ....ir.models import Edits, Effect, OpModel, integer_of
from ....ir.semantics import Lane, Structured, Unsupported
from ....ir.spaces import BARRIER, WHOLE, SpaceScope
from ..common.families import effects_only
from ..common.slices import groups_of
from .bounds import axis_of, promised

_PLACES = "block_id thread_id grid_dim block_dim global_id"
"""The first four are also the first arguments of the body, in this order."""
_BOUNDED = """cluster_id cluster_dim cluster_block_id cluster_dim_blocks
    lane_id subgroup_id subgroup_size num_subgroups"""
_WORKGROUP = "workgroup_attributions"
_PLACE_ARGUMENTS, _CLUSTER_ARGUMENTS = 12, 6


def _launch(at: SpaceScope, *operands: Lane) -> list[Lane]:
    _, *sizes, clusters, _, _, _ = groups_of(at, operands)
    extents, body = at.indices(size for (size,) in sizes), at.body()
    grid, block = extents[:3], extents[3:]
    first = _PLACE_ARGUMENTS + _CLUSTER_ARGUMENTS * len(clusters)
    if any(body.is_used[_PLACE_ARGUMENTS:first]):
        raise Unsupported("the place of a cluster")
    stated = at.properties.get(_WORKGROUP)
    last = first + (0 if stated is None else integer_of(stated))
    # The dimension x changes fastest.
    with at.over(grid[::-1]) as outer:
        shared = list(map(at.allocate, body.arguments[first:last]))
        with at.threads(block[::-1]) as inner:
            places: list[Term] = [*outer[::-1], *inner[::-1], *grid, *block]
            overall = [x * y + z for x, y, z in zip(outer[::-1], block, inner[::-1], strict=True)]
            keys = [(f"gpu.{name}", axis) for name in _PLACES.split() for axis in "xyz"]
            private = list(map(at.allocate, body.arguments[last:]))
            at.run(
                [*places, *[None] * (first - _PLACE_ARGUMENTS), *shared, *private],
                ambient=dict(zip(keys, places + overall, strict=True)),
            )
    return [at.empty((), WHOLE)[()] for _token in at.results]


def _place(op: Operation) -> tuple[str, str]:
    return op_name(op), axis_of(op)


OPS = [
    OpModel(
        "gpu.launch",
        properties=[_WORKGROUP],
        meaning=Structured(_launch),
        effects=Effect.ANY,
        edits=Edits(frees_stack=True),
        varies=True,
    ),
    OpModel("gpu.terminator", yields=True),
    OpModel("gpu.barrier", effects=Effect.ANY, ambient=lambda op: BARRIER),
    *effects_only("gpu", _PLACES, ambient=_place, result_range=promised),
    *effects_only("gpu", _BOUNDED, result_range=promised),
]
