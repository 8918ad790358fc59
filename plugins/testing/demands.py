"""Sparse backward analyses against runs: changing what does not matter must change nothing."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import zip_longest
from random import Random
from typing import Any, NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from ...dataflow import TOP
from ...dataflow.explanation.reason import line_words, op_words, value_name
from ...ir.algebra import Sort
from ...ir.interpreter import Pointer, Stopped, Value
from ...ir.models import Global
from ...ir.semantics import Unsupported
from .inputs import differ, lanes_of, other_bits, shown, with_lanes
from .runs import Ended, Run, Start, Subject

_ROUNDS = 3
_MAX_TRIALS = 8
"""For each round. A run that tells less is tried again with each half of the changes."""
_MAX_ELEMENTS = 1024


class _Sight(NamedTuple):
    """Something that can be observed of a run."""

    what: str
    held: Any = None
    type: Any = None
    mask: int = -1


class DemandCheck:
    def __init__(
        self,
        subject: Subject,
        *,
        data_only: bool = False,
        only: Callable[[SSAValue], bool] | None = None,
    ) -> None:
        """With `data_only`, only runs that go the same way are compared, by what is demanded."""
        self.subject, self.data_only, self.only, self.count = subject, data_only, only, 0

    def demanded(self, fact: Any) -> int:
        analysis: Any = self.subject.analysis
        return -1 if fact is TOP or fact is None else analysis.demanded(fact)

    def is_fixed(self, value: SSAValue) -> bool:
        """Which accesses may overlap rests on the constants, though they need no demand."""
        analysis: Any = self.subject.analysis
        return analysis.through_memory and self.subject.constants[value] is not TOP

    @cached_property
    def purities(self) -> Any:
        return self.subject.facts.manager.facts("purity")

    @cached_property
    def globals(self) -> list[Operation]:
        ops = (node.op for node in self.subject.facts.calls.top.nodes())
        return [op for op in ops if isinstance(self.subject.models.action(op), Global)]

    def check(self, start: Start) -> None:
        __tracebackhide__ = True
        plain = _ChangedRun(self, start, None, (), 0)
        for seed in range(_ROUNDS) if plain.changeable else ():
            pending = [list(plain.changeable)]
            for values in (x for _, x in zip(range(_MAX_TRIALS), pending, strict=False)):
                changed = _ChangedRun(self, start, plain, values, seed)
                if changed.difference():
                    raise self._least(plain, values, seed).failure()
                self.count += len(changed.changes)
                if changed.has_told_less() and len(values) > 1:
                    values = self.subject.random.sample(values, len(values))
                    pending += values[::2], values[1::2]

    def _least(self, plain: _ChangedRun, values: list[SSAValue], seed: int) -> _ChangedRun:
        """A run that still differs, with as few changes as leaving out some at a time finds."""
        run, size = partial(_ChangedRun, self, plain.start, plain, seed=seed), len(values)
        while size > 1:
            size = math.ceil(size / 2)
            for part in [set(values[at : at + size]) for at in range(0, len(values), size)]:
                if run(rest := [x for x in values if x not in part]).difference():
                    values = rest
        return run(values)


class _ChangedRun(Run):
    repeats = 1 + _ROUNDS

    def __init__(
        self,
        check: DemandCheck,
        start: Start,
        plain: _ChangedRun | None,
        values: Collection[SSAValue],
        seed: int,
    ) -> None:
        super().__init__(check.subject, start)
        self.check, self.plain, self.values, self.seed = check, plain, set(values), seed
        self.changeable: dict[SSAValue, None] = {}
        self.changes: dict[SSAValue, tuple[Any, Value, Value]] = {}
        """The first change to each value: its fact, and what it held before and after."""
        self._randoms: dict[SSAValue, Random] = {}
        self.held: list[Sequence[Value]] = []
        self.sights: list[_Sight] = []
        self.go()
        self.sights += () if check.data_only else self._events()
        self.sights += () if self.stop else self._at_end()

    def arrived(self, place: Operation | Block, values: Sequence[Value]) -> None:
        __tracebackhide__ = True
        part, plain, models = self.part(place), self.plain, self.subject.models
        if plain is None:
            self.require_reachable(place)
        elif not part.is_reachable(place):
            # The facts rest on the constants that decide branches, though those need no demand.
            raise Ended
        if self.check.data_only:
            self.keep_to(plain, place)
            self.held.append(values)
        defined = place.args if isinstance(place, Block) else place.results
        for at, (value, held) in enumerate(zip(defined, values, strict=False)):
            if self.check.only and not self.check.only(value):
                if plain and not isinstance(held, Pointer):
                    self.interpreter.assign(value, plain.held[len(self.path) - 1][at])
                continue
            mask = self.check.demanded(part[value])
            if (
                self.check.data_only
                and mask
                and part.graph.value_numbers[id(value)] in part.refined
            ):
                self.sights.append(_Sight(value_name(value), held, value.type, mask))
            if mask == -1 or (plain and value not in self.values) or self.check.is_fixed(value):
                continue
            change = partial(self._changed, mask, self._random(value))
            if differ(held, other := with_lanes(models, held, value.type, change)):
                self.changeable[value] = None
                if plain:
                    self.changes.setdefault(value, (part[value], held, other))
                    self.interpreter.assign(value, other)

    def _random(self, value: SSAValue) -> Random:
        """Each value has its own, so that it changes alike whichever others do."""
        if value not in self._randoms:
            number = self.facts.calls.graph_of(value).value_numbers[id(value)]
            self._randoms[value] = Random(number * _ROUNDS + self.seed)
        return self._randoms[value]

    def _changed(self, mask: int, random: Random, bits: int, sort: Sort) -> int:
        free = sort.mask & ~mask
        flipped = free if self.seed == 0 else (bits ^ other_bits(bits, sort, random)) & free
        return bits ^ (flipped or free & -free)

    def _events(self) -> Iterator[_Sight]:
        for kind, op, values, _ in self.interpreter.events:
            if kind != "external" or not self.check.purities[op].is_removable:
                what = f"{op_words(op)} at {line_words(op)}"
                yield _Sight(f"{what} {'fails' if kind == 'assertion' else 'runs'}")
                operands = op.operands[len(op.operands) - len(values) :]
                for value, held in zip(operands, values, strict=False):
                    yield _Sight(f"what {what} is given", held, value.type)

    def _at_end(self) -> Iterator[_Sight]:
        graph, analysis = self.start.graph, self.subject.analysis
        buffers: list[tuple[str, Value]] = []
        for at, (held, type) in enumerate(
            zip(self.results, graph.declaration.result_types, strict=True)
        ):
            layout = self.subject.models.layout(type)
            unknown = analysis.unknown(layout.sort if layout and not layout.members else None)
            mask = self.check.demanded(analysis.exit(unknown))  # pyright: ignore
            yield _Sight(f"result {at}", held, type, mask)
            buffers += [(f"result {at}", held)] if mask else []
        part: Any = self.facts.of(graph)
        for value, held in zip(graph.entry.values, self.arguments, strict=True):
            is_seeded = graph.value_numbers[id(value)] in part.refined
            buffers += [(value_name(value), held)] if is_seeded or not self.check.data_only else []
        for op in () if self.check.data_only else self.check.globals:
            with suppress(Stopped):
                buffers.append((op_words(op), self.interpreter.global_buffer(op)))
        for name, held in buffers:
            for at in range(min(held.size, _MAX_ELEMENTS)) if _is_live(held) else ():  # pyright: ignore
                with suppress(Unsupported):
                    yield _Sight(f"element {at} of {name}", held.read(at), held.element.type)  # pyright: ignore
        yield _Sight("the run ends")

    def has_told_less(self) -> bool:
        """Whether the changes made it stop early, or made poison of what is observed."""
        assert self.plain is not None
        pairs = zip(self.plain.sights, self.sights, strict=False)
        is_poisoned = any(None in lanes_of(y.held) and x.held != y.held for x, y in pairs)
        return is_poisoned or bool(self.stop and not self.plain.stop)

    def difference(self) -> str | None:
        assert self.plain is not None
        models = self.subject.models
        for old, new in zip_longest(self.plain.sights, self.sights):
            if old is None or new is None:
                return None
            if old.what != new.what:
                if self.stop and self.check.data_only:
                    return None
                return f"{new.what} where otherwise {old.what}"
            if differ(old.held, new.held, old.mask):
                before, after = (shown(models, x.held, old.type) for x in (old, new))
                return f"{old.what} is {after} and not {before}"
        return None

    def failure(self) -> AssertionError:
        models, analysis = self.subject.models, self.subject.analysis
        changes = [
            f"{value_name(value)}, which '{analysis.name}' gives the fact {analysis.show(fact)}, "
            f"is changed from {shown(models, old, value.type)} to {shown(models, new, value.type)}"
            for value, (fact, old, new) in self.changes.items()
        ]
        self.is_followed = False
        return self.fail(
            next(iter(self.changes)), f"if {' and '.join(changes)}, {self.difference()}"
        )


def _is_live(held: Value) -> bool:
    return isinstance(held, Pointer) and held.is_live
