"""Putting SSA values in the place of the slices of one function's slots."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from xdsl.ir import Operation, SSAValue

from ....dataflow.graph import Segment
from ....ir.editor import Editor
from ....ir.materialize import Materializer
from ..equivalence import Merges
from .plans import Part, Plan, plan_of
from .ports import Flow, Ports, Source
from .slices import Piece
from .uses import Kind, StackSlot
from .values import Builder

_SPARE_PIECES, _PIECES_AN_OP = 16, 2
"""How many ops may be built, for those that are erased."""


class _Write(NamedTuple):
    access: int
    part: Part
    piece: Piece


class _Promoted(NamedTuple):
    slot: StackSlot
    plan: Plan
    spans: Sequence[Sequence[range]]
    """Of each slice, in each layout."""
    flows: dict[int, Flow]
    """For each slice that is loaded."""


class Promotion:
    """Decides on every slot from one flow graph, and only then edits."""

    def __init__(self, editor: Editor, function: Operation, materializer: Materializer) -> None:
        self._editor, self._materializer = editor, materializer
        self._ports, self._merges = Ports(editor, function), Merges(editor)
        self._promoted: list[_Promoted] = []

    def offer(self, slot: StackSlot) -> None:
        ops = [*slot.resets, *(each.op for each in slot.accesses)]
        if not self._ports.are_together(ops) or (planned := plan_of(slot)) is None:
            return
        plan, spans = planned
        if (flows := self._flows(slot, plan)) is not None and self._can_build(slot, plan, flows):
            self._promoted.append(_Promoted(slot, plan, spans, flows))
            for number, flow in flows.items():
                self._ports.reserve(flow, plan.types[number])

    def _flows(self, slot: StackSlot, plan: Plan) -> dict[int, Flow] | None:
        loads: dict[int, list[Operation]] = defaultdict(list)
        writes: dict[int, dict[Operation, Any]] = defaultdict(dict)
        for number, (access, parts) in enumerate(zip(slot.accesses, plan.parts, strict=True)):
            for part in parts:
                for piece in part.pieces:
                    if access.kind is Kind.LOAD:
                        loads[piece.slice].append(access.op)
                    else:
                        writes[piece.slice][access.op] = _Write(number, part, piece)
        flows: dict[int, Flow] = {}
        for number in sorted(loads):
            flow = self._ports.flow(
                slot.op, loads[number], dict.fromkeys(slot.resets) | writes[number]
            )
            if flow is None:
                return None
            flows[number] = flow
        return flows

    def _can_build(self, slot: StackSlot, plan: Plan, flows: dict[int, Flow]) -> bool:
        builder, cost = Builder(self._editor, self._materializer, slot, slot.op), 0
        zeros = [plan.types[x] for x, flow in flows.items() if None in flow.sources()]
        for access, parts in zip(slot.accesses, plan.parts, strict=True):
            needed = [x for part in parts for x in part.pieces if x.slice in flows]
            if access.kind is Kind.FILL:
                zeros += (plan.types[piece.slice] for piece in needed if not piece.width)
                continue
            cost += len(needed) if len(needed) > 1 else 0
            is_assembled = access.kind is Kind.LOAD and (not parts or parts[0].path)
            if is_assembled and not builder.has_blank(access.value.type):
                return False
        erased = len(slot.accesses) + len(slot.names)
        return cost <= _SPARE_PIECES + _PIECES_AN_OP * erased and all(
            map(builder.has_zero, set(zeros))
        )

    def apply(self) -> bool:
        """Says whether any slot was promoted."""
        self._ports.add_values()
        for promoted in self._promoted:
            self._rewrite(promoted)
        self._ports.pass_values()
        self._merges.apply()
        for slot, *_ in self._promoted:
            doomed = [x.op for x in slot.accesses if x.op is not slot.op] + slot.resets[1:]
            doomed += [] if slot.is_named else slot.names
            for op in doomed:
                self._editor.debug.account_for(op, is_lost=False)
            self._editor.erase_all(doomed)
        return bool(self._promoted)

    def _rewrite(self, promoted: _Promoted) -> None:
        slot, plan, spans, flows = promoted
        builder = cache(partial(Builder, self._editor, self._materializer, slot))
        declarations = self._editor.debug.declarations(slot.op.results[0])

        def describe(spans: Sequence[range], value: SSAValue | None, op: Any, **how: bool) -> None:
            if declarations:
                is_whole = len(spans[0]) == slot.size or (
                    value is not None and value.type == slot.element and _is_single(slot)
                )
                is_known = is_whole or (spans[0] and all(x == spans[0] for x in spans))
                part = spans[0] if is_known and not is_whole else None
                self._editor.debug.assign(
                    declarations, part, value if is_known else None, op, **how
                )

        @cache
        def held(number: int, source: Source) -> SSAValue:
            type = plan.types[number]
            if source is None:
                # Unwritten memory holds some value, which may as well be zero.
                return builder(slot.op).zero(type)
            if isinstance(source, Segment):
                return self._ports.value(flows[number], source)
            position, part, piece = source
            op, kind, value, _ = slot.accesses[position]
            if kind is Kind.STORE:
                return builder(op).slice_of(builder(op).member(value, part.path), piece, type)
            value = builder(op).filled(value, piece.width, type)
            describe(spans[number], value, op)
            return value

        for op, kind, value, touched in slot.accesses:
            if kind is not Kind.LOAD and touched[0]:
                describe(touched, value if kind is Kind.STORE else None, op)
        for number, flow in flows.items():
            self._ports.feed(flow, partial(held, number))
            for port in flow.ports:
                describe(spans[number], held(number, port), _first_op(port), is_first=True)
        for (op, kind, value, _), parts in zip(slot.accesses, plan.parts, strict=True):
            if kind is Kind.LOAD:
                leaves = {
                    path: builder(op).leaf_of(
                        [(held(x.slice, flows[x.slice].loads[op]), x) for x in pieces], type
                    )
                    for path, type, pieces in parts
                }
                self._merges.replace(op, (builder(op).assembled(value.type, leaves),))


def _is_single(slot: StackSlot) -> bool:
    return slot.element is not None and slot.size == slot.layouts[0].element_size(slot.element)


def _first_op(port: Segment) -> Operation | None:
    before = port.preceding
    return before.exit.op.next_op if before and before.exit else port.block and port.block.first_op
