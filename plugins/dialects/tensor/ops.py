"""The tensor dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ....ir.adapter.nodes import operands_of
from ....ir.algebra import Term
from ....ir.models import Dialect, OpModel
from ....ir.semantics import Aggregate, Lane, Lanes, Scope
from ..common.composites import concatenate, position_in, replace_lane, same_lanes
from ..common.families import effects_only, total, total_if_static
from ..common.indices import rejects_negative
from ..common.shaped import (
    forgets_extents,
    index_count_error,
    is_static_slice,
    names_a_dimension,
    sliced_splat,
    stack_for_ranks,
    static_extent,
    static_rank,
)

_ops = partial(effects_only, "tensor")
_total_if_static = partial(total_if_static, "tensor")


def _position(at: Scope, tensor: Lanes, indices: Sequence[Lanes]) -> Term:
    position, outside = position_in(tensor.layout, indices, signed=True)
    at.ub_if(outside, "an index is out of bounds")
    return position


def _extract(at: Scope, tensor: Lanes, *indices: Lanes) -> Sequence[Lane]:
    return [tensor.pick(_position(at, tensor, indices))]


def _insert(at: Scope, element: Lanes, tensor: Lanes, *indices: Lanes) -> Sequence[Lane]:
    return replace_lane(tensor, _position(at, tensor, indices), element)


_OPS = [
    OpModel(
        "tensor.extract",
        check=lambda op: index_count_error(operands_of(op)[0], len(operands_of(op)) - 1),
        meaning=Aggregate(_extract),
    ),
    OpModel(
        "tensor.insert",
        check=lambda op: index_count_error(operands_of(op)[1], len(operands_of(op)) - 2),
        meaning=Aggregate(_insert),
    ),
    OpModel("tensor.splat", meaning=Aggregate(same_lanes)),
    OpModel("tensor.from_elements", meaning=Aggregate(concatenate)),
    *_ops("dim", speculatable_if=names_a_dimension, fold=static_extent),
    *_ops(
        "cast",
        effects=stack_for_ranks,
        speculatable_if=lambda op: forgets_extents(*op.operand_types, *op.result_types),
    ),
    *total("tensor", "rank", fold=static_rank),
    *total("tensor", "collapse_shape", fold=sliced_splat),
    *_total_if_static("bitcast"),
    *_total_if_static("empty", freezes=True),
    *_total_if_static("concat"),
    *_total_if_static("expand_shape", fold=sliced_splat),
    *_ops("reshape", effects=stack_for_ranks),
    *_ops(
        "extract_slice",
        rejects=rejects_negative,
        speculatable_if=is_static_slice,
        fold=sliced_splat,
    ),
    *_ops("insert_slice", rejects=rejects_negative),
    *_ops("generate", terminates=True),
    *_ops("pad", rejects=rejects_negative, terminates=True),
    OpModel("tensor.yield", yields=True),
]

DIALECT = Dialect("tensor", _OPS, is_settled=True)
