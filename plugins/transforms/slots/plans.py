"""Which slices each access of a slot reads or writes, if that is the same on every target."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import Attribute

from ....ir.models.parts import Path
from .slices import Cutter, Piece, Uncuttable, overlapping
from .uses import Kind, StackSlot

_SPARE_WRITES, _WRITES_AN_OP = 4096, 16
"""A fill or a lifetime marker writes many slices, so the work could be quadratic."""


class Part(NamedTuple):
    """A leaf of a load or a store, or a slice that a fill covers."""

    path: Path
    type: Attribute
    pieces: tuple[Piece, ...]


class Plan(NamedTuple):
    types: Sequence[Attribute]
    """Of the slices."""
    parts: Sequence[Sequence[Part]]
    """For each access."""


def plan_of(slot: StackSlot) -> tuple[Plan, list[Sequence[range]]] | None:
    """With the bytes of each slice, in each layout."""
    try:
        plans, spans = zip(*(_plan_in(slot, x) for x in range(len(slot.layouts))), strict=True)
    except Uncuttable:
        return None
    is_agreed = all(other == plans[0] for other in plans[1:])
    return (plans[0], list(zip(*spans, strict=True))) if is_agreed else None


def _plan_in(slot: StackSlot, position: int) -> tuple[Plan, list[range]]:
    """For one layout, with the bytes of each slice. Raises `Uncuttable`."""
    if not (accesses := slot.accesses):
        return Plan([], []), []
    span, type = accesses[0].spans[position], accesses[0].value.type
    is_typed = (x.kind is not Kind.FILL for x in accesses)
    if all(is_typed) and all(x.spans[position] == span and x.value.type == type for x in accesses):
        return Plan([type], [[Part((), type, (Piece(0),))]] * len(accesses)), [span]
    cutter = Cutter(slot.layouts[position], position, slot.pieces)
    fills = {i: x.spans[position] for i, x in enumerate(accesses) if x.kind is Kind.FILL}
    edges = sorted({end for span in fills.values() for end in (span.start, span.stop)})
    leaves = cutter.leaves(accesses, edges)
    stored, loaded = (
        [x for x in leaves if accesses[x.access].kind is kind] for kind in (Kind.STORE, Kind.LOAD)
    )
    slices = cutter.slices(stored, loaded, edges)
    if (len(fills) + len(slot.resets)) * len(slices) > _SPARE_WRITES + _WRITES_AN_OP * len(
        accesses
    ):
        raise Uncuttable
    parts: list[list[Part]] = [[] for _ in accesses]
    for span, type, access, path in leaves:
        parts[access].append(Part(path, type, cutter.pieces(span, type, slices)))
    written = {number for leaf in stored for number in overlapping(slices, leaf.span)}
    for access in {leaf.access for leaf in stored if leaf.path}:
        # A store of a struct also overwrites its padding, where another may have left poison.
        own = {piece.slice for part in parts[access] for piece in part.pieces}
        if written.intersection(overlapping(slices, accesses[access].spans[position])) - own:
            raise Uncuttable
    for access, filled in fills.items():
        is_zero = slot.models.constant_bits(accesses[access].value) == 0
        for number in overlapping(slices, filled):
            span, type = slices[number]
            if not is_zero:
                cutter.check_integer(type, len(span))
            piece = Piece(number, width=0 if is_zero else 8 * len(span))
            parts[access].append(Part((), type, (piece,)))
    return Plan([each.type for each in slices], parts), [each.span for each in slices]
