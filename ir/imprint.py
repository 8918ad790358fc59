"""Noticing edits that did not go through the editor, as those through xDSL's own API do not."""

from __future__ import annotations

from operator import is_

from xdsl.ir import Operation

from .adapter.nodes import blocks_of, operands_of, ops_of, successors_of
from .models import Models
from .revision import Changes


class Imprint:
    """Every object that an analysis could read of the IR. Attributes, types and the sequences of
    an op's operands and results are immutable."""

    def __init__(self, root: Operation, models: Models) -> None:
        self._bodies: dict[Operation | None, list[object]] = {}
        """What is in each function, and under None what is outside all."""
        self._holders: set[Operation | None] = {None}
        pending: list[Operation | None] = [None]
        for function in pending:
            count = len(pending)
            self._bodies[function] = _parts(function or root, models, pending, bool(function))
            self._holders.update([function] if len(pending) > count else ())

    def changes_in(self, later: Imprint) -> Changes | None:
        """Where the two differ, or None if that is not only inside functions."""
        changes = Changes(set(), set())
        for function, parts in later._bodies.items():
            former = self._bodies.get(function, ())
            # Equality would take 0.0 for -0.0.
            if len(former) != len(parts) or not all(map(is_, former, parts)):
                if function is None or function in self._holders or function in later._holders:
                    return None
                changes.places.add(function.regions[0])
        return changes


def _parts(
    owner: Operation, models: Models, functions: list[Operation | None], is_inside: bool
) -> list[object]:
    """Those of `owner`, or only of its regions, but for the bodies of the `functions` it finds."""
    parts: list[object] = []
    ops = _open(owner, parts) if is_inside else [owner]
    for op in ops:
        properties, attributes, results = op.properties, op.attributes, op.results
        parts += (op, op.parent, operands_of(op), results, *successors_of(op))
        if properties:
            parts += (*properties, *properties.values())
        if attributes:
            parts += (None, *attributes, *attributes.values())
        for value in results:
            parts.append(value.type)
        if op.regions:
            parts += op.regions
            if (model := models.of(op)) and model.function:
                functions.append(op)
            else:
                ops += _open(op, parts)
    return parts


def _open(op: Operation, parts: list[object]) -> list[Operation]:
    """Note the blocks of an op, and give the ops in them."""
    ops: list[Operation] = []
    for region in op.regions:
        parts.append(region)
        for block in blocks_of(region):
            parts += (block, *block.args, *[value.type for value in block.args])
            ops += ops_of(block)
    return ops
