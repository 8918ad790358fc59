"""Erasing the ops and slots that are not needed.

Liveness says which values matter, and purity which ops must run. More than that has to stay for
the IR to be valid: an op that stays keeps each operand that no edit can drop, and so keeps whatever
computes it.
"""

from __future__ import annotations

from typing import Any

from xdsl.ir import Operation, OpResult, SSAValue

from ....dataflow import OpFacts, ValueFacts
from ....dataflow.graph import FlowGraph, Node
from ....ir.adapter.nodes import blocks_of, operands_of
from ....ir.materialize import Materializer
from ....ir.models import Models, Slot
from ....ir.purity import Purity
from ....ir.removal import is_terminator_or_symbol
from ....ir.symbols import symbol_name
from ...host.workspace import Workspace
from ..structure.slots import drop_slots
from .passing import Signature, local_slots, signature_of


class _Needs:
    """Ops, values and slots are all noted by `id`."""

    def __init__(self, slots: list[Slot], models: Models) -> None:
        self._models = models
        self._slot_of = {id(value): slot for slot in slots for value in slot.parameters}
        self._fed = {(id(op), position): slot for slot in slots for op, position in slot.feeds}
        self._needed: set[int] = set()
        self._pending: list[Any] = []

    def __contains__(self, thing: Operation | SSAValue | Slot) -> bool:
        return id(thing) in self._needed

    def add(self, thing: Operation | SSAValue | Slot | None) -> None:
        if thing is not None and id(thing) not in self._needed:
            self._needed.add(id(thing))
            self._pending.append(thing)

    def close(self, root: Operation) -> None:
        """Add all that what is needed needs."""
        while self._pending:
            thing = self._pending.pop()
            if type(thing) is Slot:
                for op, position in thing.feeds:
                    if op in self:
                        self.add(operands_of(op)[position])
            elif isinstance(thing, Operation):
                self._follow_op(thing)
                self.add(None if thing is root else thing.parent_op())
            else:
                self.add(self._slot_of.get(id(thing)))
                self.add(thing.op if type(thing) is OpResult else None)

    def _follow_op(self, op: Operation) -> None:
        for position, operand in enumerate(operands_of(op)):
            slot = self._fed.get((id(op), position))
            if slot is None or slot in self:
                self.add(operand)
        for region in op.regions:
            for last in (block.last_op for block in blocks_of(region)):
                if last is not None and is_terminator_or_symbol(last, self._models.of(last)):
                    self.add(last)


def _is_worth_sparing(operand: SSAValue, call: Operation, materializer: Materializer) -> bool:
    """Whether a zero can be passed in place of a computed value."""
    if not isinstance(operand, OpResult) or not (operands_of(operand.op) or operand.op.regions):
        return False
    return materializer.is_at_hand(0, operand.type, near=call)


def _ignored_arguments(
    signature: Signature, liveness: ValueFacts[bool], materializer: Materializer
) -> list[Slot]:
    """The slots of a fixed signature whose calls need not compute what they pass."""
    slots: list[Slot] = []
    for (argument,), feeds in signature.arguments:
        layout = liveness.calls.models.layout(argument.type)
        if layout is not None and layout.is_scalar and not liveness[argument]:
            spare = [
                x for x in feeds if _is_worth_sparing(operands_of(x[0])[x[1]], x[0], materializer)
            ]
            slots.append(Slot((argument,), spare))
    return slots


def _passes_dead_values(function: FlowGraph, liveness: ValueFacts[bool]) -> bool:
    """Whether it is called, and has an argument, or at every call a result, that is not live."""
    calls, inside = liveness.calls.callers(function), liveness.of(function).facts
    if calls and not all(inside[number] for number in function.entry.parameters):
        return True
    rows = ([liveness.of(x.node.segment.graph).facts[y] for y in x.node.results] for x in calls)
    return not all(map(any, zip(*rows, strict=True)))


def erase_unneeded(work: Workspace) -> None:
    liveness: ValueFacts[bool] = work.facts("liveness")
    purity: OpFacts[Purity] = work.facts("purity")
    editor, models, calls = work.editor, work.models, liveness.calls
    materializer = Materializer(editor)
    # Only a value that is not live ties what one function needs to what another does.
    idle = [x for x in calls.functions.values() if _passes_dead_values(x, liveness)]
    signatures = [signature_of(function, calls) for function in idle]
    callers = (call.node.segment.graph for function in idle for call in calls.callers(function))
    chosen = {*work.unsettled(liveness, purity, step="needs"), *idle, *callers}
    graphs = [graph for graph in calls.graphs if graph in chosen]
    loose = [each for each in signatures if not each.is_fixed]
    slots = [slot for graph in graphs for slot in local_slots(graph)]
    slots += (slot for each in loose for slot in (*each.arguments, *each.results))
    ignored = [
        slot
        for each in signatures
        if each.is_fixed
        for slot in _ignored_arguments(each, liveness, materializer)
    ]

    needs, nodes = _Needs(slots + ignored, models), list[Node]()
    needs.add(work.module)
    for graph in graphs:
        purities = purity.of(graph)
        needs.add(graph.op)
        for node in graph.nodes():
            op, model = node.op, node.model
            if model and model.function:
                needs.add(None if op is work.module else op.parent_op())
                continue
            nodes.append(node)
            is_symbol = not (node.results or symbol_name(op) is None)
            if is_symbol or not purities[op].is_removable:
                needs.add(op)
        for value, is_live in zip(graph.values, liveness.of(graph).facts, strict=True):
            if is_live:
                needs.add(value)
    needs.close(work.module)

    for slot in ignored:
        for call, position in () if slot in needs else slot.feeds:
            operands: list[Any] = list(operands_of(call))
            if call in needs and operands[position] not in needs:
                type = operands[position].type
                operands[position] = materializer.value(0, type, frozenset(), near=call)
                editor.modify(call, operands=operands)
                editor.debug.forget(slot.parameters)
    editor.erase_all([node.op for node in nodes if node.op not in needs])
    drop_slots([slot for slot in slots if slot not in needs], editor)
    for function, *groups, _ in loose:
        arguments, results = ({i for i, x in enumerate(xs) if x not in needs} for xs in groups)
        if (arguments or results) and (drop := models.edits(function).drop):
            drop(editor, function, arguments, results)
