"""A run as the `holds` method of a dense analysis sees it, from one point between two ops."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypeAlias

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...ir.adapter.nodes import op_name
from ...ir.interpreter import Pointer, Value
from ...ir.interpreter.codecs import codec_of
from ...ir.interpreter.store import Allocation
from .runs import Activation, Ended, Jump, Run, Start, Subject

Byte: TypeAlias = tuple[int, int]
"""The number of an underlying object, and an offset in it."""
_MAX_BYTES = 1 << 20
"""That one run may touch, or one buffer have."""


class Step:
    """One run of one op. A call does not touch what its callee does."""

    __slots__ = ("_outer", "frees", "op", "reads", "time", "writes")

    def __init__(self, op: Operation, time: int, outer: Step | None) -> None:
        self.op, self.time, self._outer = op, time, outer
        self.reads: set[Byte] = set()
        self.writes: set[Byte] = set()
        self.frees: set[Byte] = set()

    def is_in(self, ops: Container[Operation]) -> bool:
        """Whether its op is one of these, or runs within one, as within a call."""
        step = self
        while step is not None and step.op not in ops:
            step = step._outer
        return step is not None

    def __repr__(self) -> str:
        return f"Step({op_name(self.op)})"


class History:
    """What one activation did. Times count the steps of the whole run."""

    def __init__(self, activation: Activation, begin: int) -> None:
        self.activation, self.begin = activation, begin
        self.end: int | None = None
        self.jumps: list[tuple[Jump, History | None]] = []
        """Each with the activation that ran in between, if it is over a call."""
        self.callee: History | None = None
        """That of the call that it is at."""
        self.mentions: dict[SSAValue, list[tuple[int, bool]]] = {}
        """The steps that come just after a value is defined, or, with True, that use it."""


class Recording(Run):
    """A run that notes all that it does. Two from one start do the same."""

    def __init__(self, subject: Subject, start: Start) -> None:
        super().__init__(subject, start)
        self.steps: list[Step] = []
        self.histories: dict[Activation, History] = {}
        self.held: dict[Activation, dict[SSAValue, Value]] = {}
        self.numbers: dict[Allocation, int] = {}
        self.on_access, self.is_deaf, self._touched = self._note, False, 0
        self._open: list[Step] = []

    def _note(self, allocation: Allocation, bytes: range, how: str) -> None:
        if self.is_deaf or not self.is_followed or not self.running:
            return
        self._touched += bytes.stop - bytes.start
        if self._touched > _MAX_BYTES:
            raise Ended
        number, step = self.number_of(allocation), self._open[len(self.running) - 1]
        getattr(step, how).update((number, at) for at in bytes)

    def number_of(self, allocation: Allocation) -> int:
        return self.numbers.setdefault(allocation, len(self.numbers))

    def entered(self) -> None:
        activation = self.activation
        history = self.histories[activation] = History(activation, len(self.steps))
        self.held[activation] = {}
        if activation.site:
            self.histories[activation.caller].callee = history

    def jumped(self, jump: Jump) -> None:
        history = self.histories[self.activation]
        history.jumps.append((jump, history.callee))
        history.callee = None
        # A branch uses only what it forwards along the edge that it takes.
        forwarded = set(jump[0].values).intersection(*(edge.values for edge in jump))
        self._mention([self.activation.graph.values[x] for x in forwarded], is_use=True)
        if jump[0].target is self.activation.graph.exit:
            history.end = len(self.steps)

    def arrived(self, place: Operation | Block, values: Sequence[Value]) -> None:
        __tracebackhide__ = True
        self.require_reachable(place)
        if self.is_followed:
            defined = place.args if isinstance(place, Block) else place.results
            self.held[self.activation].update(zip(defined, values, strict=False))
            self._mention(defined, is_use=False)
            for held in values:
                if isinstance(held, Pointer):
                    self.number_of(held.allocation)

    def begins(self, op: Operation) -> None:
        del self._open[len(self.running) - 1 :]
        self._open.append(Step(op, len(self.steps), self._open[-1] if self._open else None))
        self.steps.append(self._open[-1])
        segment, values = self.activation.segment, self.activation.graph.values
        is_jump = segment.exit and segment.exit.op is op and not segment.call
        self._mention([values[x] for x in segment.inputs] if is_jump else op.operands, is_use=True)

    def _mention(self, values: Sequence[SSAValue | None], *, is_use: bool) -> None:
        mentions = self.histories[self.activation].mentions
        for value in filter(None, values):
            mentions.setdefault(value, []).append((len(self.steps) - is_use, is_use))


class Moment:
    """`past` and `future` reach as far as the state does: over the function and its callees, or,
    if the states of callers enter it, over those callers too."""

    def __init__(self, now: Recording, whole: Recording, own: History, origin: History) -> None:
        """`now` has got as far as this point. The histories are those of `whole`."""
        self._now, self._whole, self._own, self._origin = now, whole, own, origin
        self._time = len(now.steps)

    @property
    def op(self) -> Operation:
        """The one that is about to run."""
        return self._whole.steps[self._time].op

    @property
    def past(self) -> Iterator[Step]:
        """The ops that have begun, the latest first."""
        return map(self._whole.steps.__getitem__, range(self._origin.begin, self._time)[::-1])

    @property
    def future(self) -> Iterator[Step]:
        """The ops that are yet to begin, in order."""
        end = self._origin.end or len(self._whole.steps)
        return map(self._whole.steps.__getitem__, range(self._time, end))

    @property
    def values(self) -> Mapping[SSAValue, Value]:
        """Those that the running function has defined, with what they hold."""
        return self._now.held[self._now.activation]

    @cached_property
    def used_later(self) -> set[SSAValue]:
        """Those of `values` that some op uses before they are defined anew."""
        now, found = (self._time, True), set[SSAValue]()
        for value in self.values:
            mentions = self._own.mentions[value]
            at = bisect_left(mentions, now)
            found.update([value] if at < len(mentions) and mentions[at][1] else ())
        return found

    def __getitem__(self, value: SSAValue | Operation) -> Value:
        """What a value holds, here or in a caller, or the buffer of a global's op. None is poison,
        or not yet defined."""
        if isinstance(value, Operation):
            return self._now.interpreter.global_buffer(value)
        activation = self._now.activation
        while activation is not None and value not in self._now.held[activation]:
            activation = activation.caller
        return activation and self._now.held[activation][value]

    def is_freed(self, buffer: SSAValue) -> bool:
        return isinstance(held := self[buffer], Pointer) and not held.is_live

    def bytes_of(self, buffer: SSAValue | Operation) -> set[Byte]:
        """Those of a buffer's elements, to compare with the `reads` and `writes` of steps."""
        # This run may not have come to a global yet.
        run = self._whole if isinstance(buffer, Operation) else self._now
        held = (
            run.interpreter.global_buffer(buffer) if isinstance(buffer, Operation) else self[buffer]
        )
        if not isinstance(held, Pointer) or (number := run.numbers.get(held.allocation)) is None:
            return set()
        size = held.element.stored
        starts = islice(held.addresses(), _MAX_BYTES // max(size, 1))
        return {(number, start + at) for start in starts for at in range(size)}

    def load(self, buffer: SSAValue | Operation, type: Attribute, offset: int = 0) -> Any:
        """The value at `offset` bytes past the first element of a buffer. None if there is none."""
        held = self[buffer]
        if not isinstance(held, Pointer) or not held.is_live:
            return None
        codec, address = codec_of(held.element.layouts, type), held.address + offset
        is_inside = 0 <= address <= held.allocation.size - codec.stored
        return codec.load(held.allocation, address) if is_inside else None
