"""The vector dialect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property, op_name, operands_of
from ....ir.models import Dialect, Effect, OpModel, Print, keywords_of, string_of
from ....ir.semantics import Aggregate, Lane, Lanes, Scope, Unsupported
from ..common.composites import construct_op, extract_op, insert_op, same_lanes, split_op
from ..common.families import effects_only, total
from ..common.shaped import on_memrefs

_ops = partial(effects_only, "vector")
_total = partial(total, "vector")
_PUNCTUATION = {"no_punctuation": "", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}


def _print(op: Operation) -> Print | None:
    if (literal := get_property(op, "stringLiteral")) is not None:
        ending = string_of(literal)
    else:
        punctuation = min(keywords_of(get_property(op, "punctuation")), default="newline")
        ending = _PUNCTUATION.get(punctuation)
    return None if ending is None else Print(operands_of(op), ending)


def _broadcast(at: Scope, source: Lanes) -> Sequence[Lane]:
    if not source.is_splat:
        raise Unsupported("a broadcast of several values")
    return source


def _is_unmasked(op: Operation) -> bool:
    parent = op.parent_op()
    return parent is None or op_name(parent) != "vector.mask"


def _maskable(names: str, effects: Callable[[Operation], Effect] | None = None) -> list[OpModel]:
    """Under `vector.mask` these compute something else, so they must stay where they are."""

    def effects_of(op: Operation) -> Effect:
        if not _is_unmasked(op):
            return Effect.ANY
        return effects(op) if effects else Effect.NONE

    safe = None if effects else _is_unmasked
    return _ops(names, effects=effects_of, speculatable_if=safe)


_OPS = [
    *_ops("print", effects=Effect.OBSERVABLE, action=_print),
    OpModel("vector.broadcast", meaning=Aggregate(_broadcast), speculatable=True),
    OpModel("vector.shape_cast", meaning=Aggregate(same_lanes), speculatable=True),
    construct_op("vector.from_elements", speculatable=True),
    split_op("vector.to_elements", speculatable=True),
    *_total("vscale step bitcast type_cast interleave deinterleave fma create_mask"),
    *_total("constant_mask"),
    extract_op("vector.extract", "static_position", speculatable=True),
    insert_op("vector.insert", "static_position", member_first=True, speculatable=True),
    *_total("extract_strided_slice insert_strided_slice shuffle transpose scan"),
    *_maskable("reduction multi_reduction contract outerproduct"),
    *_maskable("gather", on_memrefs(Effect.READ)),
    *_maskable("transfer_read", on_memrefs(Effect.READ)),
    *_maskable("transfer_write", on_memrefs(Effect.WRITE)),
    *_maskable("scatter", on_memrefs(Effect.WRITE)),
]

DIALECT = Dialect("vector", _OPS)
