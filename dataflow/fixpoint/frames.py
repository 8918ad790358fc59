"""The fixpoint across calls. A *frame* is one function in one context.

A frame solves its own equations, and speaks to others only in *rows* of facts: what a call passes,
and what comes back. So what it says depends only on what it has been told. After an edit, a frame
whose function is unchanged repeats what it said before for as long as it is told the same, and the
facts are just those that solving from scratch would give.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from heapq import heapify, heappop, heappush
from itertools import count, repeat
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from .contexts import Contexts, Special

Function = TypeVar("Function", bound=Hashable)
Row: TypeAlias = "tuple[Any, ...]"

CALLERS, OUTSIDE = -1, -2
"""The *ports* for a frame's callers and for those that we cannot see. Each call has its number."""
Inbox: TypeAlias = "dict[int, tuple[Row, bool]]"
"""By port, a row and whether it arrives at the head of a cycle."""

_NARROWING_SWEEPS = 4
"""Down the call graph and up it, twice."""


Phase: TypeAlias = Literal["grow", "settle", "narrow"]
"""To settle is to give up on what is still waiting, once nothing grows any more."""


Reply: TypeAlias = "tuple[Mapping[int, Row], bool, bool]"
"""The rows by port, whether anything is waiting to be settled, and whether anything is widened."""


class Equations(Protocol):
    def solve(self, phase: Phase, inbox: Inbox) -> Reply: ...

    def solution(self) -> Any: ...


class Record(NamedTuple):
    """All that a frame was told and said, and what it found."""

    trace: Sequence[tuple[Phase, Inbox, Reply]]
    solution: Any

    def ends_as(self, trace: Sequence[object]) -> bool:
        return len(trace) == len(self.trace)


class Combining(Protocol):
    def grow(self, old: Any, fact: Any, /) -> Any: ...

    def same(self, a: Any, b: Any, /) -> bool: ...


class Rows:
    """Position by position. None is "no value yet"."""

    def __init__(self, parts: Combining | Sequence[Combining]) -> None:
        self._parts: Iterable[Combining] = parts if isinstance(parts, Sequence) else repeat(parts)

    def grow(self, old: Row, row: Row) -> Row:
        found = None
        for position, (part, a, b) in enumerate(zip(self._parts, old, row, strict=False)):
            if b is not None and b is not a and (c := b if a is None else part.grow(a, b)) is not a:
                found = found or list(old)
                found[position] = c
        return old if found is None else tuple(found)

    def same(self, a: Row, b: Row) -> bool:
        return a is b or all(
            x is y or (x is not None and y is not None and part.same(x, y))
            for part, x, y in zip(self._parts, a, b, strict=False)
        )


class Program(Protocol[Function]):
    def callee(self, function: Function, port: int) -> Function: ...

    def call(self, function: Function, port: int) -> object:
        """What stands for a call in a context."""
        ...

    def rank(self, function: Function) -> int:
        """Its place in an order in which callers come first, but for recursion."""
        ...

    def closes_cycle(self, function: Function) -> bool:
        """Whether a function of no lower rank calls it."""
        ...

    def equations(self, frame: Frame[Function]) -> Equations: ...

    def records(self, function: Function) -> Sequence[Record]:
        """Those of an earlier solution, if its equations for the function were the same."""
        ...


class Frame(Generic[Function]):
    # Most frames keep these, and a module may have tens of thousands.
    is_root = is_alerted = is_swept = has_run = has_widened = False
    ways = 0
    """How many calls have ever led here. Unknown callers count as one."""
    input: Row | None = None
    output: Row | None = None
    equations: Equations | None = None
    solution: Any = None

    def __init__(self, function: Function, context: Any, records: Sequence[Record]) -> None:
        self.function, self.context, self.records = function, context, records
        self.callers: dict[tuple[Frame[Function], int], Row] = {}
        """What each caller last passed."""
        self.callees: dict[int, Frame[Function]] = {}
        self.answered: set[int] = set()
        self.inbox: Inbox = {}
        self.trace: list[tuple[Phase, Inbox, Reply]] = []


class _Sweeps(Generic[Function]):
    """Frames by rank, down the call graph and up it in turn, so that each sees at once all that
    its callers, or its callees, have changed."""

    def __init__(self, program: Program[Function]) -> None:
        self.count = 0
        self._program, self._serial = program, count()
        self._ahead: list[tuple[int, int, Frame[Function]]] = []
        self._behind: list[Frame[Function]] = []
        self._sign, self._now = -1, 0

    def _entry(self, frame: Frame[Function]) -> tuple[int, int, Frame[Function]]:
        return self._sign * self._program.rank(frame.function), next(self._serial), frame

    def add(self, frame: Frame[Function]) -> None:
        if not frame.is_swept:
            frame.is_swept = True
            if self.count and (entry := self._entry(frame))[0] > self._now:
                heappush(self._ahead, entry)
            else:
                self._behind.append(frame)

    def pop(self) -> Frame[Function] | None:
        if not self._ahead:
            if not self._behind:
                return None
            self._sign, self.count = -self._sign, self.count + 1
            self._ahead, self._behind = list(map(self._entry, self._behind)), []
            heapify(self._ahead)
        self._now, _, frame = heappop(self._ahead)
        frame.is_swept = False
        return frame


class Frames(Generic[Function]):
    """What is new to a frame is told at once, and what has only grown waits for a sweep. So a
    function with thousands of callers is not solved again for each."""

    def __init__(
        self,
        program: Program[Function],
        rows: Rows,
        contexts: Contexts | None,
        *,
        is_recorded: bool,
    ) -> None:
        self.of: dict[Function, list[Frame[Function]]] = {}
        self._program, self._rows, self._contexts = program, rows, contexts
        self._is_recorded = is_recorded
        self._new: list[Frame[Function]] = []
        self._grown = _Sweeps(program)
        self._waiting: dict[Frame[Function], None] = {}

    def solve(self, roots: Iterable[Function]) -> list[Frame[Function]]:
        """Gives the frames that the roots lead to. `of` also has those that calls have left."""
        entered = [self._frame(function, Special.OUTSIDE) for function in roots]
        for frame in entered:
            frame.is_root, frame.ways, frame.inbox[OUTSIDE] = True, 1, ((), False)
        for frame in entered:
            self._grow(frame, "grow")
        self._drain()
        while self._waiting:
            self._grow(self._waiting.popitem()[0], "settle")
            self._drain()
        live = self._reached(entered)
        self._narrow(live)
        for frames in self.of.values():
            for frame in frames:
                whole = frame.records and [x for x in frame.records if x.ends_as(frame.trace)]
                frame.solution = whole[0].solution if whole else self._equations(frame).solution()
                frame.equations, frame.records = None, ()
        return live

    def release(self) -> None:
        """Unlink the frames, so that their memory does not wait for a search for cycles."""
        for frames in self.of.values():
            for frame in frames:
                del frame.callers, frame.callees
        self.of.clear()

    def alert(self, frame: Frame[Function]) -> None:
        """Another frame has given this one work, and not by a row."""
        frame.is_alerted = True
        self._grown.add(frame)

    def _frame(self, function: Function, context: Any) -> Frame[Function]:
        frame = Frame(
            function, context, self._program.records(function) if self._is_recorded else ()
        )
        self.of.setdefault(function, []).append(frame)
        return frame

    def _drain(self) -> None:
        new = self._new
        while (frame := new.pop() if new else self._grown.pop()) is not None:
            if frame.inbox or frame.is_alerted:
                self._grow(frame, "grow")

    def _equations(self, frame: Frame[Function]) -> Equations:
        if frame.equations is None:
            frame.equations = self._program.equations(frame)
            for phase, inbox, _ in frame.trace:
                frame.equations.solve(phase, inbox)
        return frame.equations

    def _ask(self, frame: Frame[Function], phase: Phase) -> Reply:
        inbox, frame.inbox, frame.is_alerted, frame.has_run = frame.inbox, {}, False, True
        at = len(frame.trace)
        if frame.records:
            frame.records = [x for x in frame.records if self._repeats(x, at, phase, inbox)]
        if frame.records:
            reply = frame.records[0].trace[at][2]
        else:
            reply = (frame.equations or self._equations(frame)).solve(phase, inbox)
        if self._is_recorded:
            frame.trace.append((phase, inbox, reply))
        return reply

    def _repeats(self, record: Record, at: int, phase: Phase, inbox: Inbox) -> bool:
        if at >= len(record.trace):
            return False
        then, told, _ = record.trace[at]
        if then != phase or len(told) != len(inbox):
            return False
        for port, (row, is_head) in inbox.items():
            old = told.get(port)
            if (
                old is None
                or old[1] != is_head
                or not (old[0] is row or self._rows.same(row, old[0]))
            ):
                return False
        return True

    def _grow(self, frame: Frame[Function], phase: Phase) -> None:
        outbox, is_waiting, frame.has_widened = self._ask(frame, phase)
        if is_waiting:
            self._waiting[frame] = None
        # The last call comes off the stack last.
        for port, row in reversed(list(outbox.items())) if len(outbox) > 1 else outbox.items():
            if port == CALLERS:
                frame.output = row
                for caller, at in frame.callers:
                    self._answer(caller, at, frame)
            else:
                self._call(frame, port, row)

    def _answer(self, caller: Frame[Function], port: int, callee: Frame[Function]) -> None:
        assert callee.output is not None
        if port in caller.answered:
            caller.inbox[port] = callee.output, self._program.closes_cycle(callee.function)
            self._grown.add(caller)
        else:
            caller.answered.add(port)
            caller.inbox[port] = callee.output, False
            self._new.append(caller)

    def _call(self, caller: Frame[Function], port: int, row: Row) -> None:
        former = caller.callees.get(port)
        callee = self._callee(caller, port, row, former)
        callee.callers[caller, port] = row
        if callee is not former:
            if former is not None:
                del former.callers[caller, port]
            caller.callees[port] = callee
            callee.ways += 1
            if callee.output is not None:
                self._answer(caller, port, callee)
        old = callee.input
        if old is None or (row := self._rows.grow(old, row)) is not old:
            callee.input = row
            callee.inbox[CALLERS] = row, callee.ways > 1 and callee.has_run
            if callee.has_run:
                self._grown.add(callee)
            elif old is None:
                self._new.append(callee)

    def _callee(
        self, caller: Frame[Function], port: int, row: Row, former: Frame[Function] | None
    ) -> Frame[Function]:
        contexts = self._contexts
        if former is not None and (contexts is None or former.context is Special.MERGED):
            return former
        function = self._program.callee(caller.function, port)
        frames = self.of.get(function, [])
        if contexts is None:
            return frames[0] if frames else self._frame(function, Special.OUTSIDE)
        context = contexts.of_call(caller.context, self._program.call(caller.function, port), row)
        if found := next((x for x in frames if x.context == context), None):
            return found
        if former is not None and former.ways == 1:
            # Its facts have grown, and no other call has any use for the frame as it was.
            former.context = context
            return former
        if len(frames) - bool(frames and frames[0].is_root) < contexts.limit:
            return self._frame(function, context)
        is_merged = frames and frames[-1].context is Special.MERGED
        return frames[-1] if is_merged else self._frame(function, Special.MERGED)

    def _reached(self, roots: Sequence[Frame[Function]]) -> list[Frame[Function]]:
        everything = [frame for frames in self.of.values() for frame in frames]
        if self._contexts is None:
            return everything
        pending, live = list(roots), set(roots)
        while pending:
            found = [x for x in pending.pop().callees.values() if x not in live]
            live.update(found)
            pending += dict.fromkeys(found)
        for frame in everything:
            for port, callee in () if frame in live else frame.callees.items():
                del callee.callers[frame, port]
        return [frame for frame in everything if frame in live]

    def _narrow(self, frames: Sequence[Frame[Function]]) -> None:
        sweeps, loosened = _Sweeps(self._program), set[Frame[Function]]()
        for frame in frames:
            if frame.has_widened:
                sweeps.add(frame)
        while (frame := sweeps.pop()) is not None and sweeps.count <= _NARROWING_SWEEPS:
            if frame in loosened:
                loosened.remove(frame)
                row, *others = frame.callers.values()
                for other in others:
                    row = self._rows.grow(row, other)
                frame.inbox[CALLERS] = row, False
            for port, row in self._ask(frame, "narrow")[0].items():
                if port == CALLERS:
                    for caller, at in frame.callers:
                        caller.inbox[at] = row, False
                        sweeps.add(caller)
                elif callee := frame.callees.get(port):
                    callee.callers[frame, port] = row
                    loosened.add(callee)
                    sweeps.add(callee)
