"""Constants once more, now with what memory holds.

A loaded constant may give the index of the next load, as in a chain of table look-ups. Solving
them together finds the whole chain, where solving anew after each edit finds one link.
"""

from __future__ import annotations

from typing import Any

from xdsl.ir import Operation, SSAValue

from ....dataflow import TOP, PointFacts, Reader
from ....dataflow.graph import Node
from ....ir.models import Load
from ..constant import ConstantFolder, Constants
from .aliases import Aliases
from .cells import Content
from .globals import FixedGlobals
from .indices import evaluated
from .locations import Location
from .reading import held
from .state import State


class LoadedConstants(Constants):
    """Make one for each state of the IR, from its aliases and its `memory` facts."""

    name = "loaded-constants"
    is_local = False

    def __init__(self, aliases: Aliases, memory: PointFacts[State]) -> None:
        self.aliases = aliases
        self._memory = memory
        self.globals = FixedGlobals(aliases)

    def content(self, load: Operation, location: Location) -> Content | None:
        """What `load` gives if it reads `location`."""
        graph = location.underlying.graph
        state = self._memory.of(graph).before(load)
        return self.globals.content(location) or (
            None if state is None else held(self.aliases.of(graph).places, state, location)
        )

    def evaluator(self, reader: Reader) -> ConstantFolder:
        return _Loader(self, reader)


class _Loader(ConstantFolder):
    def __init__(self, analysis: LoadedConstants, reader: Reader) -> None:
        super().__init__(reader)
        self._analysis = analysis

    def evaluate(self, node: Node, operands: list[Any]) -> Any:
        analysis = self._analysis
        aliases = analysis.aliases.of(self._reader.graph)
        access = aliases.accesses.get(id(node.op))
        if access is None or not isinstance(access.action, Load):
            return super().evaluate(node, operands)
        (location,), places = access.reads, aliases.places
        content = analysis.content(node.op, location)
        if content is None and not location.is_fixed:
            known = places.given(location, lambda atom: evaluated(atom, self._bits, self._models))
            content = known and analysis.content(node.op, known)
        if content is None:
            return TOP
        if content.constant is not None:
            return TOP if content.constant.value is None else content.constant
        return self._fact_of(content.value) if content.value else TOP

    def _fact_of(self, value: SSAValue) -> Any:
        return self._reader.fact_at(self._reader.graph.value_numbers[id(value)])

    def _bits(self, value: SSAValue) -> int | None:
        fact = self._fact_of(value)
        return None if fact is None else self._analysis.as_constant(fact)
