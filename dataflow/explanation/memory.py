"""What a read blames, in an analysis that goes `through_memory`: the stores that it may see."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ...ir.models import Allocate, Effect
from ..graph.flow import CallSite, Node
from ..sparse.companion import Companion, Writer
from .reason import line_words, listed, op_words
from .values import Blame, Causes, Lead, ValueCauses

_MAX_STEPS = 1_000_000
"""For all the reads together, since each may look through whole functions."""


class _Search(NamedTuple):
    """For the writes in one context that `op` may see, or with None for all in the function."""

    causes: Causes
    op: Operation | None
    buffer: SSAValue | None
    """What is read, if that is known by a name there."""


class Stores:
    def __init__(self, whole: ValueCauses, companion: Companion) -> None:
        self._whole, self._companion, self._left = whole, companion, _MAX_STEPS
        self._models = whole.results.calls.models

    def blame(self, reader: Causes, number: int, op: Operation) -> Blame:
        fact, words = reader.facts[number], f"{op_words(op)} reads it from memory"
        leads = [
            Lead((reader, x), f"{op_words(op)} reads it through {reader.name(x)}")
            for x in reader.part.node(op).operands
            if reader.facts[x] == fact != reader.analysis.lattice.bottom
        ]
        first = _Search(reader, op, self._buffer(op))
        pending, said, writers = deque([first]), {first: words}, list[str]()
        while pending and self._left > 0:
            search = pending.popleft()
            self._left -= len(search.causes.graph.steps)
            found, onward = self._look(
                search, fact, said[search], writers if search is first else []
            )
            if found:
                return Blame(words, found)
            for each, copier in onward:
                if each not in said:
                    way = (
                        copier and f"{words}, by way of {op_words(copier)} at {line_words(copier)}"
                    )
                    said[each] = way or said[search]
                    pending.append(each)
        written = (
            f", which may be written at {listed([*dict.fromkeys(writers)])}" if writers else ""
        )
        return Blame(words + written, leads)

    def _look(
        self, search: _Search, fact: Any, words: str, writers: list[str]
    ) -> tuple[list[Lead], list[tuple[_Search, Operation | None]]]:
        """The leads, and where else to look, each with the op that copies from there."""
        (causes, op, buffer), found, onward = search, list[Lead](), []
        for writer, value in self._writers(search):
            node = causes.part.node(writer)
            writers.append(line_words(writer))
            if (call := node.segment.call) and call.node is node:
                onward += ((each, None) for each in self._into(causes, call, buffer))
                continue
            found += self._leads(causes, writer, value, fact, words)
            if node.model and self._models.effects(writer, node.model) & Effect.READ:
                onward.append((_Search(causes, writer, None), writer))
            # One that comes round a loop may only pass on what the read itself gave.
            if found and (op is None or _step(node) < _step(causes.part.node(op))):
                break
        if op and not (buffer and self._is_new(buffer)):
            onward += ((each, None) for each in self._out_of(causes, buffer))
        return found, onward

    def _buffer(self, op: Operation) -> SSAValue | None:
        return getattr(self._models.action(op), "buffer", None)

    def _writers(self, search: _Search) -> Iterator[Writer]:
        causes, op, buffer = search
        if op is not None:
            writers = self._companion.writers(self._whole.results, op)
        else:
            ops = (node.op for node in causes.graph.plain.nodes()[::-1])
            writers = [
                (x, getattr(self._models.action(x), "value", None)) for x in ops if self._writes(x)
            ]
        for writer, value in writers:
            if causes.part.is_reachable(writer) and not self._is_elsewhere(writer, buffer, op):
                yield writer, value

    def _writes(self, op: Operation) -> bool:
        model = self._models.of(op)
        return bool((model and model.call) or self._models.effects(op, model) & Effect.WRITE)

    def _is_elsewhere(
        self, writer: Operation, buffer: SSAValue | None, at: Operation | None
    ) -> bool:
        """Beyond the reader's own function, the alias query cannot say which buffer is read."""
        written = self._buffer(writer)
        if written is None or written is buffer:
            return False
        if at is None or buffer is None:
            return at is None and self._is_new(written)
        return self._is_new(written) and self._is_new(buffer)

    def _is_new(self, buffer: SSAValue) -> bool:
        return isinstance(buffer, OpResult) and isinstance(self._models.action(buffer.op), Allocate)

    def _into(self, causes: Causes, call: CallSite, buffer: SSAValue | None) -> Iterator[_Search]:
        if (context := causes.context.callees.get(call.number)) is not None:
            pairs = zip(call.arguments, context.facts.graph.entry.values, strict=True)
            named = next((y for x, y in pairs if causes.graph.origins[x] is buffer), None)
            yield _Search(self._whole.within[context], None, named)

    def _out_of(self, causes: Causes, buffer: SSAValue | None) -> Iterator[_Search]:
        for context, call in causes.context.callers:
            self._left -= 1
            pairs = zip(call.arguments, causes.graph.entry.values, strict=True)
            named = next((context.facts.graph.origins[x] for x, y in pairs if y is buffer), None)
            yield _Search(self._whole.within[context], call.node.op, named)

    def _leads(
        self, causes: Causes, writer: Operation, value: SSAValue | None, fact: Any, words: str
    ) -> Iterator[Lead]:
        """What gives the write this fact: its value, or else an operand or a branch."""
        graph, name = causes.graph, op_words(writer)
        operands = causes.part.node(writer).operands
        stored = [x for x in operands if graph.origins[x] is value]
        ways = [(stored, "stores {} there")]
        if fact != causes.analysis.lattice.bottom:
            ways.append((list(operands), "writes there, given {}"))
        if len(ways) > 1 and causes.analysis.overrides("implicit"):
            conditions = [graph.value_numbers[id(x)] for x in graph.plain.conditions_of(writer)]
            ways.append((conditions, "writes there under a branch on {}"))
        for numbers, how in ways:
            if alike := [x for x in numbers if causes.facts[x] == fact]:
                for x in alike:
                    yield Lead((causes, x), words, (writer, f"{name} {how.format(causes.name(x))}"))
                return


def _step(node: Node) -> int:
    return node.segment.end if node.segment.exit is node else node.step
