"""Turning the copies of bytes into and out of a slot into loads and stores.

Bytes that a slot only passes on may be a pointer or partly poison, which no type would keep. So a
copy into a slot is cut as the slot's loads are, if no copy takes those bytes out again, and a copy
out of one as its stores are, if no copy brought them in.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute

from ....ir.editor import Editor
from ....ir.materialize import Materializer
from ....ir.memory import DataLayout
from ....ir.models.edits import Copied
from ....ir.models.parts import Path
from .slices import MAX_LEAVES, Cutter, Slice, Uncuttable, is_dense, overlapping
from .uses import Access, Kind, StackSlot
from .values import Builder

_MAX_COPIES = 64
_SPARE_PARTS, _PARTS_AN_ACCESS = 16, 2
"""How many loads and stores the copies may become, for those that promotion will erase."""


class _Expansion(NamedTuple):
    copy: Access
    parts: Sequence[Sequence[Slice]]
    """Each in every layout, with its span counted from the start of the copy."""


def copies_of(slot: StackSlot) -> list[Access]:
    return [each for each in slot.accesses if each.kind in (Kind.COPY_IN, Kind.COPY_OUT)]


def expand_copies(slot: StackSlot, editor: Editor, materializer: Materializer) -> list[Access]:
    """Gives the copies that have gone: all of them, those within the slot, or none."""
    copies = copies_of(slot)
    if len(copies) > _MAX_COPIES or not (slot.pieces.load and slot.pieces.store):
        return []
    try:
        cuts = [_cut(slot, position) for position in range(len(slot.layouts))]
    except Uncuttable:
        return []
    ready = {x.op: found for x in copies if (found := _expansion(slot, x, copies, cuts))}
    if any(copy.op not in ready for copy in copies):
        sides = [copy.op for copy in copies]
        within = [op for op in sides if sides.count(op) == 2]
        ready = {op: ready[op] for op in within} if all(op in ready for op in within) else {}
    budget = _SPARE_PARTS + _PARTS_AN_ACCESS * len(slot.accesses)
    if sum(len(each.parts) for each in ready.values()) > budget:
        return []
    for expansion in ready.values():
        _expand(slot, expansion, editor, materializer)
    return [each.copy for each in ready.values()]


def _cut(slot: StackSlot, position: int) -> dict[Kind, list[Slice]]:
    """The slices for each kind of copy."""
    cutter, accesses = Cutter(slot.layouts[position], position, slot.pieces), slot.accesses
    untyped = (x.spans[position] for x in accesses if x.kind not in (Kind.LOAD, Kind.STORE))
    edges = sorted({end for span in untyped for end in (span.start, span.stop)})
    leaves = cutter.leaves(accesses, edges)
    loaded = [leaf for leaf in leaves if accesses[leaf.access].kind is Kind.LOAD]
    # A store may overwrite just the bytes that came in as poison, so its ends cut a copy too.
    ends = {end for leaf in leaves for end in (leaf.span.start, leaf.span.stop)}
    found = {
        Kind.COPY_IN: cutter.slices(loaded, loaded, [*edges, *ends]),
        Kind.COPY_OUT: cutter.slices(leaves, leaves, edges),
    }
    for leaf in leaves:
        # There is no gain unless the slot can then be promoted.
        cutter.pieces(leaf.span, leaf.type, found[Kind.COPY_OUT])
    return found


def _expansion(
    slot: StackSlot, copy: Access, copies: Sequence[Access], cuts: Sequence[dict[Kind, list[Slice]]]
) -> _Expansion | None:
    by_layout: list[list[Slice]] = []
    for position, (span, cut) in enumerate(zip(copy.spans, cuts, strict=True)):
        opposite = (x.spans[position] for x in copies if x.kind is not copy.kind)
        if any(max(x.start, span.start) < min(x.stop, span.stop) for x in opposite):
            return None
        parts = [cut[copy.kind][number] for number in overlapping(cut[copy.kind], span)]
        if copy.kind is Kind.COPY_OUT:
            if len(span) > 16 * MAX_LEAVES:
                return None
            parts = list(_with_gaps(parts, span))
        if len(parts) > MAX_LEAVES or not all(is_dense(type, len(x)) for x, type in parts):
            return None
        by_layout.append(
            [Slice(range(x.start - span.start, x.stop - span.start), type) for x, type in parts]
        )
    if any(len(parts) != len(by_layout[0]) for parts in by_layout):
        return None
    expansion = _Expansion(copy, list(zip(*by_layout, strict=True)))
    return expansion if all(_place(slot, part) for part in expansion.parts) else None


def _with_gaps(slices: Sequence[Slice], span: range) -> Iterator[Slice]:
    """Padding is copied too: what the target held there may be poison."""
    start = span.start
    for following in (*slices, None):
        stop = span.stop if following is None else following.span.start
        while start < stop:
            size = next(x for x in (8, 4, 2, 1) if start % x == 0 and start + x <= stop)
            yield Slice(range(start, start + size), IntegerType(8 * size))
            start += size
        if following is not None:
            yield following
            start = following.span.stop


def _place(slot: StackSlot, part: Sequence[Slice]) -> tuple[Attribute | None, Path] | None:
    """A way to find a part that holds in every layout: by bytes, or else by members."""
    if any(each.type != part[0].type for each in part):
        return None
    if all(each.span.start == part[0].span.start for each in part):
        return None, (part[0].span.start,)
    paths = {_path(layout, slot.element, x) for layout, x in zip(slot.layouts, part, strict=True)}
    path = paths.pop()
    return None if paths or path is None else (slot.element, path)


def _path(layout: DataLayout, type: Any, part: Slice) -> Path | None:
    path, offset = list[int](), part.span.start
    while offset or type != part.type:
        if (whole := layout.placement(type)) is None:
            return None
        before = sum(start <= offset for start, _ in whole.members) - 1
        path.append(offset // whole.stride if whole.stride else before)
        if (member := whole.member(path[-1])) is None:
            return None
        offset, type = offset - member[0], member[1]
    return tuple(path)


def _expand(
    slot: StackSlot, expansion: _Expansion, editor: Editor, materializer: Materializer
) -> None:
    op, pieces = expansion.copy.op, slot.pieces
    action: Any = slot.models.action(op)
    copied = sum(len(part[0].span) for part in expansion.parts)
    editor.debug.account_for(op, is_lost=copied < len(expansion.copy.spans[0]))
    build = Builder(editor, materializer, slot, op)
    loaded: list[Any] = []
    assert pieces.load and pieces.store
    for part in expansion.parts:
        whole, path = _place(slot, part) or (None, ())
        source = Copied(op, action.source, whole, path, frozenset(each.span.start for each in part))
        loaded.append(
            (source._replace(buffer=action.target), pieces.load(build, source, part[0].type))
        )
    # The two ranges may overlap, so every load comes before any store.
    for target, value in loaded:
        pieces.store(build, target, value)
    editor.erase(op)
