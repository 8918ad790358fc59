"""Running the ops that have an index space. One with regions waits in its frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from xdsl.dialects.builtin import TensorType, UnrankedTensorType
from xdsl.ir import Block, Operation, SSAValue

from ..adapter.nodes import operands_of
from ..models import OpModel
from ..semantics import MAX_LANES, Unsupported
from ..spaces.execution import Running, compiled, finish
from ..spaces.folding import MAX_FOLDED_ELEMENTS
from ..spaces.lookup import block_at, kind_of, space_of
from ..spaces.steps import Kind
from ..spaces.values import Tensor
from .expressions import decode_meaning, is_selection, reader
from .machine import Compute, Instruction, Machine, Step, Values
from .memory import Elements, Pointer, usable

Arrival = Callable[[Values, Sequence[Any]], Instruction]

_AMBIENT = 0
"""The key in a frame, which no object has for its `id`, of what the spaces around give."""


class _Host(NamedTuple):
    machine: Machine
    values: Values

    def spend(self, steps: int) -> None:
        self.machine.spend(steps)

    def hold(self, elements: int) -> None:
        if self.machine.folding and elements > MAX_FOLDED_ELEMENTS:
            raise Unsupported("too many elements to fold")
        self.machine.meter.take(elements)
        self.machine.meter.take(-elements)

    def buffer(self, value: Any, kind: Kind) -> Any:
        return Elements(usable(value))

    def fetch(self, value: SSAValue) -> Any:
        self.machine.operands[id(value)] = value
        return self.values[id(value)]


def _starter(machine: Machine, op: Operation) -> Callable[[Values], Running]:
    models, read = machine.models, reader(operands_of(op))
    kinds = [kind_of(models, type) for type in op.operand_types]
    unranked = [i for i, kind in enumerate(kinds) if kind.is_shaped and kind.shape is None]

    @cache
    def function(ranks: tuple[int, ...]) -> Callable[..., Running]:
        space = space_of(op, models, ranks)
        if space is None:
            raise Unsupported("no meaning at these types and properties")
        return compiled(space, folding=machine.folding)

    def start(values: Values) -> Running:
        operands = read(values)
        ranks = tuple(_rank(operands[position]) for position in unranked)
        return function(ranks)(_Host(machine, values), *operands)

    return start


def _rank(value: Any) -> int:
    if not isinstance(value, Tensor | Pointer):
        raise Unsupported("a value whose rank is not known")
    return len(value.shape)


def decode_space(machine: Machine, op: Operation) -> Compute:
    """For an op with no region."""
    start = _starter(machine, op)
    return lambda values: finish(start(values))


def decode_on_tensors(machine: Machine, op: Operation, model: OpModel) -> Compute | None:
    """For an op whose meaning is about lanes, if its operands may be tensors that have none."""
    models, types = machine.models, (*op.operand_types, *op.result_types)
    tensors = [type for type in types if isinstance(type, TensorType | UnrankedTensorType)]
    if not tensors or is_selection(models, op, model):
        return None
    by_space, read = decode_space(machine, op), reader(operands_of(op))
    limit = math.inf if machine.folding else MAX_LANES
    if not all(x and 0 <= x.size <= limit for x in map(models.layout, tensors)):
        return by_space
    by_lanes = decode_meaning(machine, op, model)
    return lambda values: (by_space if Tensor in map(type, read(values)) else by_lanes)(values)


class _Waiting(NamedTuple):
    """A space, while one of its regions runs."""

    resume: Callable[[Values, Any], Instruction]
    stack_height: int


def decode_nest(
    machine: Machine, op: Operation, entering: Callable[[Block], Arrival], leave: Arrival
) -> Step:
    """For an op with regions."""
    start, models = _starter(machine, op), machine.models
    enter = cache(lambda path: entering(block_at(op, path, models)[0]))
    frees_stack = models.frees_stack(op)

    def advance(running: Running, outer: Any, values: Values, yielded: Any) -> Instruction:
        try:
            run, arguments, ambient = running.send(yielded)
        except StopIteration as stop:
            values[_AMBIENT] = outer
            return leave(values, stop.value)
        if ambient:
            values[_AMBIENT] = outer | dict(zip(run.ambient, ambient, strict=True))
        return enter(run.path)(values, arguments)

    def step(values: Values) -> Instruction:
        resume = partial(advance, start(values), values.get(_AMBIENT, {}))
        values[id(op)] = _Waiting(resume, len(machine.allocations) if frees_stack else -1)
        return resume(values, None)

    return step


def decode_yield(machine: Machine, terminator: Operation, owner: Operation) -> Step:
    """For the end of a region that the space of `owner` runs."""
    read, key = reader(operands_of(terminator)), id(owner)

    def step(values: Values) -> Instruction:
        waiting = values.get(key)
        if waiting is None:
            raise Unsupported("the end of a region that was not entered")
        if waiting.stack_height >= 0:
            machine.unwind(waiting.stack_height)
        return waiting.resume(values, read(values))

    return step


def decode_ambient(key: Hashable, otherwise: Compute) -> Compute:
    def compute(values: Values) -> Sequence[Any]:
        given = values.get(_AMBIENT, {})
        return (given[key],) if key in given else otherwise(values)

    return compute
