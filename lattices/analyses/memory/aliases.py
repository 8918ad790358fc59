"""The alias query: a buffer's underlying objects, what an op touches, and what may overlap."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property, reduce
from typing import Any, NamedTuple, TypeAlias

from xdsl.ir import Operation, SSAValue

from ....dataflow import (
    Analysis,
    AnalysisManager,
    Facts,
    FunctionFacts,
    FunctionOps,
    FunctionValues,
)
from ....dataflow.graph import FlowGraph, Node, Scopes
from ....ir.adapter.nodes import op_name, walk
from ....ir.memory import DataLayout, data_layouts
from ....ir.models import Assert, Effect, Print
from ....ir.models.specs import accessed_operands
from ....ir.purity import Purity
from ....ir.symbols import Symbols
from ...domains.combinators import Flat
from ..constant import Constants
from ..purity import Purities
from .accesses import Access
from .indices import Indices
from .locations import Location, are_disjoint, are_same, covers
from .objects import Kind, UnderlyingObject
from .origins import Origins, origins_of
from .places import Place, Places
from .survey import Survey, may_access

_CHANGES = Effect.WRITE | Effect.FREE


class Overlap(Enum):
    NO = "no"
    MAY = "may"
    MUST = "must"
    """They share a byte."""


class Footprint(NamedTuple):
    """The memory that an op, with its regions and its callees, may touch."""

    reads: Sequence[Location]
    writes: Sequence[Location]
    """What it may write, or free."""
    escaped: Effect = Effect.NONE
    """Whether it may also read, or write, any memory that has escaped."""

    def union(self, other: Footprint) -> Footprint:
        reads, writes = [*self.reads, *other.reads], [*self.writes, *other.writes]
        return Footprint(reads, writes, self.escaped | other.escaped)


Touched: TypeAlias = "Location | SSAValue | Operation"
"""A location, all that a buffer can reach, or all that an op touches."""


class Aliasing(Analysis[Any]):
    """Which accesses may overlap. Other analyses and transforms require it."""

    name = "aliasing"
    lattice = Flat()
    requires = (Constants, Purities)

    def solve(self, manager: AnalysisManager) -> Aliases:
        calls, kept = manager.calls, manager.kept(self)
        constants, purities = manager.facts(Constants), manager.facts(Purities)
        # All that may hold anywhere, since functions may share globals.
        stated = (data_layouts(calls.models, op) for op in calls.functions or [calls.root])
        layouts = list(dict.fromkeys(layout for each in stated for layout in each))
        for graph in calls.graphs:
            basis, old = (constants.of(graph), purities.of(graph), layouts), kept.get(graph)
            if old is None or (old.constants, old.purities, old.layouts) != basis:
                kept[graph] = FunctionAliases(*basis, calls.symbols)
        return Aliases(self, manager, dict(kept))


class Aliases(Facts[Any]):
    """An answer about two things holds while the values that name them stay the same: within one
    call of their function, and one trip of each loop that defines one of those values."""

    def of(self, graph: FlowGraph) -> FunctionAliases:
        return self.parts[graph.plain]

    def _holding(self, memory: Touched) -> FunctionAliases:
        self.check_fresh()
        if isinstance(memory, Location):
            return self.of(memory.underlying.graph)
        body = self.calls.functions.get(memory) if isinstance(memory, Operation) else None
        return self.of(body) if body else self.around(memory, "ops and values")

    def underlying_objects(self, buffer: SSAValue) -> Origins:
        """The objects that `buffer` may be in, through views, selects, joins and loops."""
        return self._holding(buffer).underlying_objects(buffer)

    def footprint(self, op: Operation) -> Footprint:
        """What `op` reads and writes, in all the trips of the loops that it has."""
        own = self._holding(op)
        inner = [x for x in self.parts.values() if x is not own] if own.graph.functions else ()
        found = [x.footprint(x.graph.op) for x in inner if op.is_ancestor(x.graph.op)]
        return reduce(Footprint.union, found, own.footprint(op))

    def overlap(self, a: Touched, b: Touched) -> Overlap:
        """Whether two locations, buffers or ops have a byte in common. An access that is out of
        bounds is UB, so it is taken not to happen."""
        (ours, we_escape), (theirs, they_escape) = self._touched(a), self._touched(b)
        answers = {self._overlap(x, y) for x in ours for y in theirs}
        if we_escape and (they_escape or any(x.underlying.is_shared for x in theirs)):
            answers.add(Overlap.MAY)
        if they_escape and any(x.underlying.is_shared for x in ours):
            answers.add(Overlap.MAY)
        if Overlap.MUST in answers and all(map(self._is_sure, (a, b))):
            return Overlap.MUST
        return Overlap.NO if answers <= {Overlap.NO} else Overlap.MAY

    def may_read(self, op: Operation, memory: Touched) -> bool:
        found = self.footprint(op)
        return self._may_touch(found.reads, bool(found.escaped & Effect.READ), memory)

    def may_write(self, op: Operation, memory: Touched) -> bool:
        found = self.footprint(op)
        return self._may_touch(found.writes, bool(found.escaped & Effect.WRITE), memory)

    def _may_touch(self, locations: Iterable[Location], escapes: bool, memory: Touched) -> bool:
        theirs, they_escape = self._touched(memory)
        if escapes and (they_escape or any(x.underlying.is_shared for x in theirs)):
            return True
        return any(self.overlap(x, memory) is not Overlap.NO for x in locations)

    def _touched(self, memory: Touched) -> tuple[Sequence[Location], bool]:
        if isinstance(memory, Operation):
            reads, writes, escaped = self.footprint(memory)
            return [*reads, *writes], bool(escaped)
        own = self._holding(memory)
        is_location = isinstance(memory, Location)
        return [memory if is_location else own.places.elements(own.place(memory))], False

    def _is_sure(self, memory: Touched) -> bool:
        """Whether it stands for all of its locations, and not for some part of them."""
        if not isinstance(memory, Operation):
            return True
        access = self._holding(memory).accesses.get(id(memory))
        return access is not None and access.action is not None

    def _overlap(self, a: Location, b: Location) -> Overlap:
        ours, theirs = a.underlying, b.underlying
        if ours.graph is theirs.graph:
            return self.of(ours.graph).overlap(a, b)
        # Of two functions, only memory that has escaped from both may be the same.
        is_own = {ours.kind, theirs.kind} <= {Kind.ALLOCATION, Kind.GLOBAL}
        may_be_same = (
            ours.origin is theirs.origin if is_own else ours.is_shared and theirs.is_shared
        )
        return Overlap.MAY if may_be_same else Overlap.NO


class FunctionAliases(FunctionFacts):
    """The accesses and objects of one function. Ask for them before you edit it."""

    def __init__(
        self,
        constants: FunctionValues[Any],
        purities: FunctionOps[Purity],
        layouts: Sequence[DataLayout],
        symbols: Symbols,
    ) -> None:
        super().__init__(constants.graph, constants.live, constants.open)
        self.constants, self.purities, self.layouts = constants, purities, layouts
        self.models, self.symbols = self.graph.models, symbols
        self._origins: dict[UnderlyingObject, Origins] = {}

    @property
    def scopes(self) -> Scopes:
        return self.graph.scopes

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self)

    @cached_property
    def accesses(self) -> dict[int, Access]:
        """By `id`, each op whose part in memory is known exactly, and names a buffer."""
        models = (node.model for segment in self.graph.segments for node in segment.nodes)
        return self._survey.accesses if any(map(may_access, models)) else {}

    @property
    def objects(self) -> list[UnderlyingObject]:
        return self._survey.objects

    @property
    def places(self) -> Places:
        return self._survey.places

    def place(self, buffer: SSAValue) -> Place:
        return self._survey.place(buffer)

    @property
    def indices(self) -> Indices:
        return self._survey.indices

    def same_global(self, other: UnderlyingObject) -> UnderlyingObject:
        """A global of another function, which this one need not name."""
        assert isinstance(other.origin, Operation)
        return self._survey.of_global(other.origin, other.kind, is_constant=other.is_constant)

    def are_apart(self, a: Location, b: Location) -> bool:
        return self.overlap(a, b) is Overlap.NO

    def shared_effects(self, node: Node) -> Effect:
        """How an op that is not in `accesses` may touch the memory that has escaped."""
        op, model = node.op, node.model
        effects = (
            self.purities[op].effects if model and model.call else self.models.effects(op, model)
        )
        if not effects or (model and model.action and isinstance(model.action(op), Print | Assert)):
            return Effect.NONE
        if effects & Effect.OBSERVABLE:
            # It may be a barrier, across which others see and change the memory.
            return Effect.READ | Effect.WRITE
        return effects & Effect.READ | (Effect.WRITE if effects & _CHANGES else Effect.NONE)

    def underlying_objects(self, buffer: SSAValue) -> Origins:
        return self._origins_of(self.place(buffer).underlying)

    def _origins_of(self, underlying: UnderlyingObject) -> Origins:
        if underlying not in self._origins:
            self._origins[underlying] = origins_of(underlying, self.graph, self.place)
        return self._origins[underlying]

    def footprint(self, op: Operation) -> Footprint:
        reads, writes, escaped = list[Location](), list[Location](), Effect.NONE
        for inner in walk(op):
            node = self.graph.node_of.get(id(inner))
            if node is None or (node.model and (node.model.function or node.model.symbol_table)):
                continue
            own = self.accesses.get(id(inner)) or self._declared(node)
            escaped |= Effect.NONE if own else self.shared_effects(node)
            reads += own.reads if own else ()
            writes += own.writes if own else ()

        def is_inner(value: SSAValue) -> bool:
            return value.owner is not op and op.is_ancestor(value.owner)

        def whole(locations: list[Location]) -> list[Location]:
            return [*dict.fromkeys(self.places.widened(x, is_inner) for x in locations)]

        return Footprint(whole(reads), whole(writes), escaped)

    def _declared(self, node: Node) -> Access | None:
        """For an op of which TableGen says just which operands it reads and writes."""
        op, spec = node.op, self.models.dialects.entry(op_name(node.op)).spec
        if not spec or spec.effects or self.models.effects(op, node.model) != spec.all_effects:
            return None
        found = [accessed_operands(spec, op, x) for x in (Effect.READ, Effect.WRITE, Effect.FREE)]
        if any(x is None for x in found) or not any(found):
            return None
        reads, writes, frees = (
            [self.places.anywhere(self.place(x).underlying) for x in each or ()] for each in found
        )
        return Access(op, None, reads, writes + frees)

    def overlap(self, a: Location, b: Location) -> Overlap:
        ours, theirs = a.underlying, b.underlying
        if ours is not theirs:
            return Overlap.MAY if self._may_be_same(ours, theirs) else Overlap.NO
        if are_disjoint(a, b):
            return Overlap.NO
        is_sure = not (a.is_anywhere or b.is_anywhere) and any(
            _is_filled(inner) and (are_same(outer, inner) or covers(outer, inner))
            for outer, inner in ((a, b), (b, a))
        )
        return Overlap.MUST if is_sure else Overlap.MAY

    def _may_be_same(self, a: UnderlyingObject, b: UnderlyingObject) -> bool:
        if b.alias_class not in a.may_alias:
            return False
        if Kind.OTHER not in (a.kind, b.kind):
            return True
        ours, theirs = self._origins_of(a), self._origins_of(b)
        if not (ours.is_complete and theirs.is_complete):
            return True
        return any(x is y or self._may_be_same(x, y) for x in ours.objects for y in theirs.objects)


def _is_filled(location: Location) -> bool:
    """Whether it surely has a byte."""
    return location.spans is not None and all(span.size for span in location.spans)
