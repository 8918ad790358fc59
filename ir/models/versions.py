"""Telling an op of another version of MLIR from one of the version that its spec describes."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Attribute

from .declarations import OpModel
from .specs import OpSpec

_SEGMENTS = "operandSegmentSizes"
_NOUNS = ("operands", "results", "regions", "successors")


class Shape:
    def __init__(self, spec: OpSpec, model: OpModel | None, *, is_settled: bool) -> None:
        self._counts, self._groups = spec.counts, len(spec.operands.split())
        self._known = frozenset((model or spec).properties)
        # The verifier reports what such a model cannot do without, which is likelier a mistake.
        is_verified = model is not None and bool(model.computes or model.steers or model.action)
        is_verified = is_verified and not (model and model.varies)
        self._required = spec.required & {_SEGMENTS} if is_verified else spec.required
        self._is_fixed = is_verified and is_settled

    def departure(self, counts: tuple[int, ...], properties: Mapping[str, Attribute]) -> str | None:
        """How an op with these properties and `counts` of its parts shows another version."""
        if not self._known.issuperset(properties):
            return f"has the unknown property '{min(properties.keys() - self._known)}'"
        if self._is_fixed:
            return None
        for noun, count, allowed in zip(_NOUNS, counts, self._counts, strict=True):
            if count != allowed and (isinstance(allowed, int) or count not in allowed):
                return f"has {count} {noun.removesuffix('s' if count == 1 else '')}"
        if lacking := self._required - properties.keys():
            return f"lacks the property '{min(lacking)}'"
        sizes = properties.get(_SEGMENTS)
        if isinstance(sizes, DenseArrayBase) and len(sizes) != self._groups:
            return f"has {len(sizes)} groups of operands"
        return None
