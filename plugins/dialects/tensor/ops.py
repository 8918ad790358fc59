"""The tensor dialect."""

from __future__ import annotations

from typing import Any

from xdsl.ir import Operation

from ....ir.adapter.nodes import operands_of
from ....ir.models import Dialect, Effect, OpModel
from ....ir.models.parts import Extract, Insert
from ....ir.semantics import Structured
from ..common.composites import construct_op
from ..common.families import has_static_types
from ..common.indices import rejects_negative
from ..common.shaped import (
    forgets_extents,
    index_count_error,
    is_static_slice,
    names_a_dimension,
    stack_for_ranks,
    static_extent,
    static_rank,
)
from . import spaces


def _op(name: str, effects: Any = Effect.NONE, **fields: Any) -> OpModel:
    meaning = Structured(getattr(spaces, name))
    return OpModel(f"tensor.{name}", meaning=meaning, effects=effects, **fields)


def _extracted(op: Operation) -> Extract | None:
    tensor, *indices = operands_of(op)
    return Extract(tensor, tuple(indices)) if indices else None


def _inserted(op: Operation) -> Insert | None:
    element, tensor, *indices = operands_of(op)
    return Insert(element, tensor, tuple(indices)) if indices else None


_OPS = [
    _op(
        "extract",
        check=lambda op: index_count_error(operands_of(op)[0], len(operands_of(op)) - 1),
        part=_extracted,
    ),
    _op(
        "insert",
        check=lambda op: index_count_error(operands_of(op)[1], len(operands_of(op)) - 2),
        part=_inserted,
    ),
    _op("splat", speculatable_if=has_static_types),
    construct_op("tensor.from_elements"),
    _op("dim", speculatable_if=names_a_dimension, fold=static_extent),
    _op(
        "cast",
        stack_for_ranks,
        speculatable_if=lambda op: forgets_extents(*op.operand_types, *op.result_types),
    ),
    _op("rank", speculatable=True, fold=static_rank),
    _op("collapse_shape", speculatable=True),
    _op("bitcast", speculatable_if=has_static_types),
    _op("empty", speculatable_if=has_static_types, freezes=True),
    _op("concat", speculatable_if=has_static_types),
    _op("expand_shape", speculatable_if=has_static_types),
    _op("reshape", stack_for_ranks),
    _op("extract_slice", rejects=rejects_negative, speculatable_if=is_static_slice),
    _op("insert_slice", rejects=rejects_negative),
    # The `scf.forall` around it does what it says, to an argument that no constant may replace.
    OpModel(
        "tensor.parallel_insert_slice",
        effects=Effect.ANY,
        rejects=lambda op, position, value: position == 1 or rejects_negative(op, position, value),
    ),
    _op("generate"),
    _op("pad", rejects=rejects_negative),
    OpModel("tensor.yield", yields=True),
]

DIALECT = Dialect("tensor", _OPS, is_settled=True)
