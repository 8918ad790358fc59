"""Giving tensors the shapes that an analysis has found, with casts where a type must stay.

Values that an op forwards together, such as a loop's argument and its result, must have one type.
So they form a class, whose shape is the join of all that is forwarded to it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, TypeAlias

from xdsl.dialects.builtin import DYNAMIC_INDEX, NoneAttr, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..dataflow import TOP, ValueFacts
from ..dataflow.graph import EdgeKind, FlowGraph, Segment
from ..ir import Editor, op_name
from ..ir.adapter.links import set_type
from ..ir.signatures import signature_of
from ..lattices.shapes import ShapeLattice, fits, shape_of, within_type

__all__ = ["set_shapes"]

_Slot: TypeAlias = "SSAValue | tuple[Operation, int | SSAValue]"
"""What has a type: a value, a function's result, or a value as one op forwards it."""
_SHAPES = ShapeLattice()


def set_shapes(
    editor: Editor, shapes: ValueFacts[Any], *, cast: str, flexible: str, uniform: str
) -> None:
    """Change the types of tensors to `shapes`, which are as `kildall.lattices.shapes` has them.

    `flexible` and `uniform` are regular expressions for whole names of ops. The verifiers of the
    first accept any shapes that suit their meanings and jumps, and those of the second one shape
    for all their tensors. Any other op keeps its types, between ops named `cast`.
    """
    plan = _Plan(shapes, re.compile(flexible), re.compile(uniform))
    plan.spare(cast)
    wanted = [(op, [plan.wanted(op, x) for x in op.operands]) for op in plan.users]
    signatures = {x.op: plan.result_types(x) for x in shapes.calls.functions.values()}
    casts: dict[tuple[SSAValue, Attribute], SSAValue] = {}
    for op, types in wanted:
        operands = list(op.operands)
        for at, (value, type) in enumerate(zip(op.operands, types, strict=True)):
            if type != plan.final.get(value, value.type):
                if (value, type) not in casts:
                    made = editor.create(cast, [value], [type], before=_after(value))
                    casts[value, type] = made.results[0]
                operands[at] = casts[value, type]
        if operands != list(op.operands):
            editor.modify(op, operands=operands)
    for value, type in plan.final.items():
        editor.set_type(value, type)
    for function, results in signatures.items():
        if (old := signature_of(function, editor.models)) and results != list(old.result_types):
            editor.set_signature(function, None, results)
    for op in plan.users:
        if op_name(op) == cast and op.operands[0].type == op.results[0].type:
            editor.replace(op, [op.operands[0]])


def _after(value: SSAValue) -> Operation:
    owner = value.owner
    following = owner.first_op if isinstance(owner, Block) else owner.next_op
    assert following is not None
    return following


def _is_tensor(type: Attribute) -> bool:
    is_dense = isinstance(type, TensorType) and isinstance(type.encoding, NoneAttr)
    return is_dense or isinstance(type, UnrankedTensorType)


def _shaped(type: Any, shape: Any) -> Attribute:
    if shape is TOP:
        return type
    made = TensorType(type.element_type, [DYNAMIC_INDEX if n is TOP else n for n in shape])
    return type if made == type else made


class _Plan:
    def __init__(self, shapes: ValueFacts[Any], flexible: re.Pattern, uniform: re.Pattern) -> None:
        self._calls, self._flexible, self._uniform = shapes.calls, flexible, uniform
        graphs = shapes.calls.functions.values()
        self._shapes: dict[SSAValue, Any] = {}
        self.known: dict[SSAValue, Attribute] = {}
        """The best type of each tensor that has a better one."""
        for value in (x for graph in graphs for x in graph.values if x and _is_tensor(x.type)):
            fact, owner = shapes[value], value.owner
            is_last = (owner.first_op if isinstance(owner, Block) else owner.next_op) is None
            shape = shape_of(value) if fact is None or is_last else within_type(value, fact)
            self._shapes[value] = shape
            if shape != shape_of(value):
                self.known[value] = _shaped(value.type, shape)
        self._leaders: dict[_Slot, _Slot] = {}
        self._sources: list[tuple[_Slot, SSAValue | None]] = []
        """What is forwarded to each slot. None is what cannot change."""
        for graph in graphs:
            self._tie(graph)
        self._slots = self._solve()
        self.final = {x: y for x, y in self._slots.items() if isinstance(x, SSAValue)}
        """The new type of each value that gets one."""
        self._accepting: set[Operation] = set()
        self._casts: set[Operation] = set()
        nodes = [x for y in graphs for x in y.nodes()]
        for node in nodes:
            values = [*node.op.operands, *node.op.results]
            is_plain = node.segment.exit is not node and not self.known.keys().isdisjoint(values)
            if is_plain and self._accepts(node.op, values):
                self._accepting.add(node.op)
                self.final |= {x: self.known[x] for x in node.op.results if x in self.known}
        self.users = [x.op for x in nodes if not self._shapes.keys().isdisjoint(x.op.operands)]

    def spare(self, cast: str) -> None:
        """A cast takes its operand as it comes, and stays if each user would need it back."""
        self._casts = {op for op in self._accepting if op_name(op) == cast}
        for result in (op.results[0] for op in self._casts):
            users = [use.operation for use in result.uses if use.operation not in self._casts]
            if users and all(self.wanted(op, result) == result.type for op in users):
                self.final.pop(result, None)

    def wanted(self, op: Operation, operand: SSAValue) -> Attribute:
        if op in self._casts:
            return self.final.get(operand, operand.type)
        if op in self._accepting:
            return self.known.get(operand, operand.type)
        return self._slots.get((op, operand), operand.type)

    def result_types(self, graph: FlowGraph) -> list[Attribute]:
        return [self._slots.get(slot, type) for slot, type in _taking(graph.exit)]

    def _accepts(self, op: Operation, values: Sequence[SSAValue]) -> bool:
        name = op_name(op)
        tensors = [x for x in values if x in self._shapes]
        if self._uniform.fullmatch(name):
            is_alike = len({self._shapes[x] for x in tensors}) == 1
            return is_alike and bool(op.operands) and self._fits(op, tensors)
        inner = (x for region in op.regions for block in region.blocks for x in block.args)
        is_flat = self._shapes.keys().isdisjoint(inner)
        return bool(self._flexible.fullmatch(name)) and is_flat and self._fits(op, tensors)

    def _fits(self, op: Operation, tensors: Sequence[SSAValue]) -> bool:
        """At the new types, which the values have only for as long as it takes to ask."""
        former = {x: x.type for x in tensors if x in self.known}
        try:
            for value in former:
                set_type(value, self.known[value])
            return fits(op, self._calls.models)
        finally:
            for value, type in former.items():
                set_type(value, type)

    def _leader(self, slot: _Slot) -> _Slot:
        leaders = self._leaders
        while (above := leaders.setdefault(slot, slot)) != slot:
            leaders[slot] = slot = leaders[above]
        return slot

    def _unite(self, first: _Slot, second: _Slot) -> None:
        self._leaders[self._leader(first)] = self._leader(second)

    def _tie(self, graph: FlowGraph) -> None:
        if self._calls.has_unknown_callers(graph):
            self._sources += [(x, None) for y in (graph.entry, graph.exit) for x, _ in _taking(y)]
        for edge in (edge for segment in graph.segments for edge in segment.edges):
            node, call, taking = edge.source.exit, edge.source.call, list(_taking(edge.target))
            is_free = node is not None and self._flexible.fullmatch(op_name(node.op))
            numbers = edge.values if edge.kind is EdgeKind.JUMP else None
            if call is not None:
                callee = self._calls.callee(call)
                for (result, _), (returned, _) in zip(taking, _taking(callee.exit), strict=True):
                    self._unite(result, returned)
                    self._sources += [] if is_free else [(result, None)]
                numbers, taking = call.arguments, list(_taking(callee.entry))
            for at, (slot, type) in enumerate(taking):
                value = graph.values[numbers[at]] if numbers and is_free else None
                is_tensor = value in self._shapes and value is not None and value.type == type
                if node and value and is_tensor and value in node.op.operands:
                    self._unite((node.op, value), slot)
                    self._sources.append((slot, value))
                else:
                    self._sources.append((slot, None))

    def _solve(self) -> dict[_Slot, Attribute]:
        sources: dict[_Slot, list[Any]] = {}
        for slot, value in self._sources:
            sources.setdefault(self._leader(slot), []).append(value)
        types = {
            leader: type
            for leader, values in sources.items()
            if None not in values
            for shape in [reduce(_SHAPES.join, [self._shapes[x] for x in values])]
            if (type := _shaped(values[0].type, shape)) is not values[0].type
        }
        return {
            x: types[leader] for x in list(self._leaders) if (leader := self._leader(x)) in types
        }


def _taking(segment: Segment) -> Iterator[tuple[_Slot, Attribute]]:
    """Its parameters, with their types."""
    graph = segment.graph
    if segment is graph.exit:
        return (((graph.op, at), type) for at, type in enumerate(graph.declaration.result_types))
    return ((value, value.type) for value in segment.values)
