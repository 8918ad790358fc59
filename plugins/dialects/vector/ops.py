"""The vector dialect."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.models import Dialect, Effect, OpModel, Print, keywords_of, string_of
from ....ir.semantics import Elementwise, Structured
from ..common.composites import construct_op, extract_op, insert_op, split_op
from ..common.families import effects_only, total
from ..common.scalars import multiply_add
from ..common.shaped import on_memrefs
from . import edits, lanes, reductions, transfers
from .masking import environment_of, masked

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


def _structured(module: ModuleType, names: str, **fields: Any) -> list[OpModel]:
    meanings = {name: Structured(getattr(module, name)) for name in names.split()}
    return [OpModel(f"vector.{name}", meaning=x, **fields) for name, x in meanings.items()]


_MASKABLE = {
    "vector.reduction": reductions.reduction,
    "vector.multi_reduction": reductions.multi_reduction,
    "vector.contract": reductions.contract,
    "vector.outerproduct": reductions.outerproduct,
    "vector.transfer_read": transfers.transfer_read,
    "vector.transfer_write": transfers.transfer_write,
}
_total_lanes = partial(_structured, lanes, speculatable=True, varies=True)
_transfers = partial(_structured, transfers, varies=True)

_OPS = [
    *_ops("print", effects=Effect.OBSERVABLE, action=_print),
    construct_op("vector.from_elements", speculatable=True),
    split_op("vector.to_elements", speculatable=True),
    replace(
        extract_op("vector.extract", "static_position", speculatable=True),
        meaning=Structured(lanes.extract),
    ),
    replace(
        insert_op("vector.insert", "static_position", member_first=True, speculatable=True),
        meaning=Structured(lanes.insert),
    ),
    *_total_lanes("broadcast shape_cast transpose shuffle interleave deinterleave bitcast"),
    *_total_lanes("extract_strided_slice insert_strided_slice step constant_mask create_mask"),
    OpModel("vector.fma", meaning=Elementwise(multiply_add), speculatable=True),
    *_structured(
        reductions,
        "reduction multi_reduction contract outerproduct",
        speculatable=True,
        varies=True,
    ),
    *_transfers("transfer_read load maskedload expandload gather", effects=on_memrefs(Effect.READ)),
    *_transfers("transfer_write", effects=on_memrefs(Effect.WRITE), edits=edits.of_write),
    *_transfers("store maskedstore compressstore scatter", effects=on_memrefs(Effect.WRITE)),
    OpModel(
        "vector.mask",
        meaning=Structured(partial(masked, _MASKABLE)),
        effects=Effect.ANY,
        edits=edits.of_mask,
    ),
    *_total("vscale type_cast scan"),
]

DIALECT = Dialect("vector", _OPS, environment=environment_of)
