"""The vector dialect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property, op_name, operands_of
from ....ir.models import Dialect, Effect, OpModel, Print, at_least, keywords_of, string_of
from ....ir.semantics import Aggregate, Lane, Lanes, Scope, Unsupported
from ..common.composites import concatenate, extract_part, insert_part, same_lanes
from ..common.families import ANY_NUMBER, effects_only, total
from ..common.shaped import on_memrefs

_ops = partial(effects_only, "vector")
_total = partial(total, "vector")
_TRANSFER_PROPERTIES = "in_bounds permutation_map operandSegmentSizes"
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


def _maskable(
    names: str,
    operands: int | range,
    properties: str,
    effects: Callable[[Operation], Effect] | None = None,
    results: int | range = 1,
) -> list[OpModel]:
    """Under `vector.mask` these compute something else, so they must stay where they are."""

    def effects_of(op: Operation) -> Effect:
        if not _is_unmasked(op):
            return Effect.ANY
        return effects(op) if effects else Effect.NONE

    safe = None if effects else _is_unmasked
    return _ops(
        names, operands, properties, results=results, effects=effects_of, speculatable_if=safe
    )


_OPS = [
    *_ops(
        "print",
        range(2),
        "punctuation stringLiteral",
        results=0,
        effects=Effect.OBSERVABLE,
        action=_print,
    ),
    OpModel("vector.broadcast", 1, 1, meaning=Aggregate(_broadcast), speculatable=True),
    OpModel("vector.shape_cast", 1, 1, meaning=Aggregate(same_lanes), speculatable=True),
    OpModel("vector.from_elements", results=1, meaning=Aggregate(concatenate), speculatable=True),
    *_total("vscale step", 0),
    *_total("bitcast type_cast", 1),
    *_total("interleave", 2),
    *_total("deinterleave", 1, results=2),
    *_total("to_elements", 1, results=ANY_NUMBER),
    *_total("fma", 3),
    *_total("create_mask", ANY_NUMBER),
    *_total("constant_mask", 0, "mask_dim_sizes"),
    *_total("extract", at_least(1), "static_position", meaning=extract_part("static_position")),
    *_total(
        "insert",
        at_least(2),
        "static_position",
        meaning=insert_part("static_position", part_first=True),
    ),
    *_total("extract_strided_slice", 1, "offsets sizes strides"),
    *_total("insert_strided_slice", 2, "offsets strides"),
    *_total("shuffle", 2, "mask"),
    *_total("transpose", 1, "permutation"),
    *_total("scan", 2, "inclusive kind reduction_dim", results=2),
    *_maskable("reduction", range(1, 3), "fastmath kind"),
    *_maskable("multi_reduction", 2, "kind reduction_dims"),
    *_maskable("contract", 3, "indexing_maps iterator_types kind"),
    *_maskable("outerproduct", range(2, 4), "kind"),
    *_maskable("gather", at_least(4), "alignment", on_memrefs(Effect.READ)),
    *_maskable("transfer_read", at_least(2), _TRANSFER_PROPERTIES, on_memrefs(Effect.READ)),
    *_maskable(
        "transfer_write", at_least(2), _TRANSFER_PROPERTIES, on_memrefs(Effect.WRITE), range(2)
    ),
    *_maskable("scatter", at_least(4), "alignment", on_memrefs(Effect.WRITE), range(2)),
    *_ops("load", at_least(1), "alignment nontemporal", effects=Effect.READ),
    *_ops("store", at_least(2), "alignment nontemporal", results=0, effects=Effect.WRITE),
    *_ops("maskedload expandload", at_least(3), "alignment", effects=Effect.READ),
    *_ops("maskedstore compressstore", at_least(3), "alignment", results=0, effects=Effect.WRITE),
]

DIALECT = Dialect("vector", _OPS)
