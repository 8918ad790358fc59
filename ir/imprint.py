"""Noticing edits that did not go through the editor, as those through xDSL's own API do not."""

from __future__ import annotations

from operator import is_

from xdsl.ir import Operation

from .adapter.nodes import blocks_of, operands_of, successors_of, walk


class Imprint:
    """Every object that an analysis could read of the IR. Attributes and types are immutable."""

    def __init__(self, root: Operation) -> None:
        parts: list[object] = []
        for op in walk(root):
            parts += (op, op.parent, *operands_of(op), *successors_of(op))
            for named in (op.properties, op.attributes):
                parts += (None, *named, *named.values())
            for value in op.results:
                parts += (value, value.type)
            for region in op.regions:
                parts.append(region)
                for block in blocks_of(region):
                    parts += (block, *block.args, *(value.type for value in block.args))
        self._parts = parts

    def matches(self, other: Imprint) -> bool:
        # Equality would take 0.0 for -0.0.
        return len(self._parts) == len(other._parts) and all(map(is_, self._parts, other._parts))
