"""Running the ops whose index space runs regions. The space waits, as a generator, in its frame.

Threads take turns in the one frame. One that reaches a barrier stands aside with a copy of it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from xdsl.ir import Block, Operation

from ..adapter.nodes import operands_of
from ..semantics import UndefinedBehaviour, Unsupported
from ..spaces import BARRIER
from ..spaces.execution import Threads
from ..spaces.lookup import block_at
from .expressions import reader
from .machine import Compute, Frame, Instruction, Machine, Step, Values
from .spaces import Host, starter
from .store import Allocation

Arrival: TypeAlias = Callable[[Values, Sequence[Any]], Instruction]
"""Binds a block's arguments or an op's results, and gives the instruction that follows."""

_AMBIENT = 0
"""The key in a frame, which no object has for its `id`, of what the spaces around give."""


class _Thread(NamedTuple):
    """One that waits at a barrier."""

    following: Instruction
    values: Values
    allocations: list[Allocation]
    frames: list[Frame]
    """The calls that it is in."""
    own: list[Allocation]
    """Its stack buffers in the function of the op."""


class _Nest:
    """One run of the op."""

    def __init__(
        self,
        host: Host,
        start: Callable[[Host], Any],
        enter: Callable[[tuple[int, ...]], Arrival],
        leave: Arrival,
    ) -> None:
        self._host, self._enter, self._leave = host, enter, leave
        self._running = start(host)
        self._outer = host.values.get(_AMBIENT, {})
        self._stack, self._depth = host.machine.allocations, len(host.machine.frames)
        self.height = len(self._stack)
        self._team: dict[Any, Any] = {}
        self._waiting: deque[_Thread] = deque()
        self._has_ended = self._are_started = False
        """Whether some thread has ended; and whether all have begun."""
        self._held = 0
        """The cells of the frames that were copied."""
        self._turns = 0
        """How many threads have yet to leave the last barrier."""

    def advance(self, yielded: Any = None) -> Instruction:
        values = self._host.machine.values = self._host.values
        while True:
            try:
                pause = self._running.send(yielded)
            except StopIteration as stop:
                values[_AMBIENT] = self._outer
                self._host.release()
                return self._leave(values, stop.value)
            if pause is Threads.BEGIN:
                self._team, self._has_ended = {BARRIER: self}, False
            elif pause is Threads.END and not self._waiting:
                self._disband()
            elif pause is Threads.END:
                self._are_started = True
                return self._next_thread()
            else:
                run, arguments, ambient = pause
                given = dict(zip(run.ambient, ambient, strict=True))
                values[_AMBIENT] = self._outer | self._team | given
                return self._enter(run.path)(values, arguments)

    def end_region(self, values: Values, yielded: Sequence[Any]) -> Instruction:
        if not self._team:
            # The thread that runs this op may have gone on in a copy of the frame.
            self._host.values = values
        self._has_ended = True
        return self._next_thread() if self._are_started else self.advance(yielded)

    def wait(self, following: Instruction) -> Instruction:
        machine, stack = self._host.machine, self._stack
        frames, values, own = machine.frames[self._depth :], machine.values, stack[self.height :]
        del machine.frames[self._depth :], stack[self.height :]
        if not self._are_started:
            copy = {**self._host.values}
            machine.meter.take(len(copy))
            self._held += len(copy)
            frames[:1] = [frame._replace(values=copy) for frame in frames[:1]]
            values = values if frames else copy
        self._waiting.append(_Thread(following, values, machine.allocations, frames, own))
        machine.allocations = stack
        return self._next_thread() if self._are_started else self.advance(())

    def _disband(self) -> None:
        self._host.machine.meter.take(-self._held)
        self._team, self._are_started, self._held = {}, False, 0
        self._host.release()

    def _next_thread(self) -> Instruction:
        machine, waiting = self._host.machine, self._waiting
        if not waiting:
            self._disband()
            return self.advance()
        if not self._turns:
            if self._has_ended or len({thread.following for thread in waiting}) > 1:
                raise UndefinedBehaviour("only some threads of a block reach the barrier")
            self._turns = len(waiting)
        self._turns -= 1
        following, machine.values, machine.allocations, frames, own = waiting.popleft()
        machine.frames += frames
        self._stack += own
        return following


def decode_nest(
    machine: Machine, op: Operation, entering: Callable[[Block], Arrival], leave: Arrival
) -> Step:
    start = starter(machine, op)
    enter = cache(lambda path: entering(block_at(op, path, machine.models)[0]))

    def step(values: Values) -> Instruction:
        nest = values[id(op)] = _Nest(Host(machine, op, values), start, enter, leave)
        return nest.advance()

    return step


def decode_yield(machine: Machine, terminator: Operation, owner: Operation) -> Step:
    """For the end of a region that the space of `owner` runs."""
    read, key = reader(operands_of(terminator)), id(owner)
    frees_stack = machine.models.frees_stack(owner)

    def step(values: Values) -> Instruction:
        nest = values.get(key)
        if nest is None:
            raise Unsupported("the end of a region that was not entered")
        if frees_stack:
            machine.unwind(nest.height)
        return nest.end_region(values, read(values))

    return step


def _given(machine: Machine, values: Values, key: Hashable) -> Sequence[Any]:
    """What the nearest space gives under `key`, in this function or a caller, as a list of one."""
    if key in (given := values.get(_AMBIENT, ())):
        return (given[key],)
    callers = (frame.values.get(_AMBIENT, ()) for frame in reversed(machine.frames))
    # A folded call is remembered by its arguments alone.
    return () if machine.folding else next(((x[key],) for x in callers if key in x), ())


def decode_ambient(machine: Machine, key: Hashable, otherwise: Compute) -> Compute:
    return lambda values: _given(machine, values, key) or otherwise(values)


def decode_barrier(machine: Machine, finish: Arrival, otherwise: Compute) -> Step:
    def step(values: Values) -> Instruction:
        for nest in _given(machine, values, BARRIER):
            return nest.wait(finish(values, ()))
        return finish(values, otherwise(values))

    return step
