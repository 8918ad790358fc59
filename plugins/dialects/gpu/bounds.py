"""What attributes promise of the ids and the sizes of a launch that is out of sight."""

from __future__ import annotations

from xdsl.ir import Operation

from ....ir.adapter.nodes import ancestors, get_property, op_name
from ....ir.models import integer_of, integers_of, keywords_of, required

_SIZES = {"thread_id": "block", "block_dim": "block", "block_id": "grid", "grid_dim": "grid"}


def axis_of(op: Operation) -> str:
    return max(keywords_of(required(op, "dimension")) & set("xyz"), default="")


def _known_size(op: Operation, level: str) -> int | None:
    """By the function around `op`, unless a launch is nearer."""
    for owner in ancestors(op):
        name, key = op_name(owner), f"known_{level}_size"
        stated = get_property(owner, key if name == "gpu.func" else f"gpu.{key}")
        if get_property(owner, "function_type") is not None and stated is not None:
            return dict(zip("xyz", integers_of(stated), strict=False)).get(axis_of(op))
        if name == "gpu.launch" or get_property(owner, "function_type") is not None:
            break
    return None


def promised(op: Operation) -> range | None:
    name = op_name(op).removeprefix("gpu.")
    is_id, stated = name.endswith("_id"), get_property(op, "upper_bound")
    if stated is not None:
        return range(integer_of(stated)) if is_id else range(integer_of(stated) + 1)
    if name == "global_id":
        return range((_known_size(op, "block") or 0) * (_known_size(op, "grid") or 0))
    size = _known_size(op, _SIZES[name]) if name in _SIZES else None
    return None if size is None else range(size) if is_id else range(size, size + 1)
