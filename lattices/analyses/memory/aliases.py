"""The alias oracle: the location that each access names, and the objects that may overlap.

Pointers that may flow into one another are unified, after Steensgaard (1996). Allocations stay
apart from each other even then. A group escapes when one of its pointers is stored, returned,
passed to a call, given to an op with unexplained effects, or used inside an op that may be a
closure or may run on threads that meet. Memory that threads share has escaped from the start.
Escape is not tracked by position: what escapes anywhere has escaped everywhere.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from xdsl.ir import Attribute, Operation, SSAValue

from ....dataflow import Analysis, AnalysisManager, Facts
from ....dataflow.graph.flow import EdgeKind, Node, Segment
from ....dataflow.graph.scopes import Scopes, region_op_after
from ....ir.memory.cells import cell_action
from ....ir.models import (
    Action,
    AddressOf,
    Allocate,
    Assert,
    Copy,
    Effect,
    Expression,
    Free,
    Global,
    Load,
    Print,
    Store,
    View,
)
from ....ir.symbols import Symbols
from ...domains.combinators import Flat
from ..constant import Constants
from ..purity import Purities
from .indices import Indices
from .locations import AccessPath, Base, Kind, Location, UnderlyingObject

_CHANGES = Effect.WRITE | Effect.FREE


class Access(NamedTuple):
    op: Operation
    action: Action
    reads: Location | None = None
    writes: Location | None = None


class _Place(NamedTuple):
    underlying: UnderlyingObject
    indices: tuple[tuple[Base, int], ...] = ()


class Aliasing(Analysis[Any]):
    """Which accesses may overlap. Other analyses and transforms require it."""

    name = "aliasing"
    lattice = Flat()
    requires = (Constants, Purities)

    def solve(self, manager: AnalysisManager) -> Aliases:
        return Aliases(self, manager)


class Aliases(Facts[Any]):
    def __init__(self, analysis: Aliasing, manager: AnalysisManager) -> None:
        super().__init__(analysis, manager, manager.reachability())
        self.models = manager.models
        self.purities = manager.facts(Purities).snapshot()
        self.constants = manager.facts(Constants).snapshot()
        self.scopes = Scopes(self.graph)

    @cached_property
    def _survey(self) -> _Survey:
        self.check_fresh()
        return _Survey(self)

    @property
    def accesses(self) -> dict[int, Access]:
        """By `id`, each op whose part in memory is known exactly, and names a buffer."""
        return self._survey.accesses

    @property
    def objects(self) -> list[UnderlyingObject]:
        return self._survey.objects

    def underlying_object(self, buffer: SSAValue) -> UnderlyingObject:
        """The object of a buffer that one of `accesses` names or defines."""
        return self._survey.place(buffer).underlying

    def copied(self, path: AccessPath, copy: Copy) -> AccessPath | None:
        """The access path of a copy's target that corresponds to one of its source, if one does."""
        source, target = map(self._survey.place, copy)
        if (
            source.indices
            or target.indices
            or not (source.underlying.is_plain and target.underlying.is_plain)
        ):
            return None
        return self._survey.path(target.underlying, path.bases, path.type)

    def fixed(self, location: Location, offsets: tuple[int, ...]) -> Location:
        """The location that `location` is where its indices are the constants `offsets`."""
        return self._survey.location(
            location.underlying, (None,) * len(offsets), offsets, location.path.type
        )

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


def _teams(aliases: Aliases) -> list[Segment | None]:
    """By segment number, where the code begins that one thread is known to run alone.

    The trips of a parallel loop may wait for each other at any op that can be observed.
    """
    scopes, teams = aliases.scopes, list(aliases.scopes.root)
    for segment in scopes.order:
        if (parent := scopes.parent[segment.number]) is None:
            continue
        is_entry = segment.preceding is None and parent.exit is None
        owner = region_op_after(parent) if is_entry else None
        may_meet = owner is not None and aliases.purities[owner.op].effects & Effect.OBSERVABLE
        teams[segment.number] = segment if may_meet else teams[parent.number]
    return teams


class _Survey:
    def __init__(self, aliases: Aliases) -> None:
        graph = self.graph = aliases.graph
        self.models, self.scopes = aliases.models, aliases.scopes
        self.accesses: dict[int, Access] = {}
        self.objects: list[UnderlyingObject] = []
        self._indices = Indices(aliases.constants)
        self._symbols = Symbols(self.models)
        self._places: dict[int, _Place] = {}
        self._globals: dict[int, UnderlyingObject] = {}
        self._paths: dict[Any, AccessPath] = {}
        self._shared = graph.value_count
        self._leaders = list(range(graph.value_count + 1))
        self._leaked: list[int] = []
        self._arguments = {
            number for function in graph.functions for number in function.entry.parameters
        }
        layout = self.models.layout
        self._pointers = {
            number for number, value in enumerate(graph.values) if value and not layout(value.type)
        }
        self._teams = _teams(aliases)
        for segment in graph.segments:
            self._visit(segment)
        self._finish()

    def _leader(self, number: int) -> int:
        leaders = self._leaders
        while leaders[number] != number:
            leaders[number] = number = leaders[leaders[number]]
        return number

    def _unify(self, first: int, second: int) -> None:
        low, high = sorted((self._leader(first), self._leader(second)))
        self._leaders[low] = high

    def _mix(self, numbers: Iterable[int], other: int) -> None:
        """The pointers among `numbers` may be `other`, in a way that no view describes."""
        for number in numbers:
            if number in self._pointers:
                self._unify(number, other)
                self._leaked.append(number)

    def _visit(self, segment: Segment) -> None:
        pointers, shared = self._pointers, self._shared
        for node in segment.nodes:
            model = node.model
            self._find_captures(node)
            action = model and model.action and cell_action(self.models, node.op)
            if action is not None and self._follow(node, action):
                continue
            if not (pointers.isdisjoint(node.operands) and pointers.isdisjoint(node.results)):
                self._derive(node)
        if segment.exit is not None:
            self._find_captures(segment.exit)
            self._mix(segment.inputs, shared)
            if segment.edges and self.models.effects(segment.exit.op, segment.exit.model):
                self._mix(segment.exit.operands, shared)
        if not segment.incoming or segment.block is None:
            self._mix(segment.parameters, shared)
        for edge in segment.edges:
            if edge.kind is EdgeKind.JUMP and edge.target.block is not None:
                for source, target in zip(edge.values, edge.target.parameters, strict=True):
                    if target in pointers:
                        self._mix((source,), target if source in pointers else shared)
                        self._unify(target, source if source in pointers else shared)
            else:
                self._mix((*edge.values, *edge.target.parameters), shared)

    def _find_captures(self, node: Node) -> None:
        team = self._teams
        for number in self._pointers.intersection(node.operands):
            home = self.scopes.home(number)
            if home is None or team[home.number] is not team[node.segment.number]:
                self._mix((number,), self._shared)

    def _derive(self, node: Node) -> None:
        """An op with no effects that makes pointers of pointers and numbers lets nothing escape."""
        op, model, pointers = node.op, node.model, self._pointers
        is_arithmetic = (
            model is not None
            and not (model.call or op.regions or self.models.effects(op, model))
            and node.results
            and pointers.issuperset(node.results)
            and not pointers.isdisjoint(node.operands)
        )
        self._mix(node.operands + node.results, node.results[0] if is_arithmetic else self._shared)

    def _follow(self, node: Node, action: Action) -> bool:
        """Record an action, and say whether it tells all that the op does with pointers."""
        op, reads, writes = node.op, None, None
        if isinstance(action, Print | Assert | Global):
            return False
        if self.models.effects(op, node.model) & Effect.OBSERVABLE:
            return False
        if isinstance(action, Load):
            reads = self._location_at(action.buffer, action.indices, op.results[0].type)
            self._mix(node.results, self._shared)
        elif isinstance(action, Store):
            writes = self._location_at(action.buffer, action.indices, action.value.type)
            self._mix((self.graph.value_numbers[id(action.value)],), self._shared)
        elif isinstance(action, Copy):
            reads, writes = (self.place(buffer).underlying.whole for buffer in action)
        elif isinstance(action, Free):
            writes = self.place(action.buffer).underlying.whole
        elif isinstance(action, Allocate):
            (buffer,) = op.results
            self._define(node, _Place(self._new_object(buffer, Kind.ALLOCATION, buffer.type)))
            if self.models.is_shared(buffer.type):
                self._mix(node.results, self._shared)
            if action.initial is not None:
                writes = self._location_at(buffer, (), action.initial.type)
                self._mix((self.graph.value_numbers[id(action.initial)],), self._shared)
        elif isinstance(action, View):
            underlying, indices = self.place(action.buffer)
            self._define(
                node, _Place(underlying, (*indices, *(self._indices.of(action.indices) or ())))
            )
            self._unify(node.results[0], self.graph.value_numbers[id(action.buffer)])
        elif isinstance(action, AddressOf):
            underlying = self._global(op, action)
            if underlying is None:
                return False
            self._define(node, _Place(underlying))
            self._unify(node.results[0], self._shared)
        self.accesses[id(op)] = Access(op, action, reads, writes)
        named = action if isinstance(action, Copy) else (getattr(action, "buffer", None),)
        for underlying in dict.fromkeys(self.place(x or op.results[0]).underlying for x in named):
            underlying.accesses.append(op)
        return True

    def _define(self, node: Node, place: _Place) -> None:
        (number,) = node.results
        if self._places.setdefault(number, place) is not place:
            # It was used before this, its definition, and there its object was not known.
            place.underlying.is_contained = False
        if number not in self._pointers:
            place.underlying.is_contained = False
            self._unify(number, self._shared)

    def _new_object(
        self, origin: SSAValue | Operation, kind: Kind, type: Attribute
    ) -> UnderlyingObject:
        buffer = self.models.buffer(type)
        self.objects.append(
            UnderlyingObject(origin, kind, is_plain=buffer is None or buffer.is_plain)
        )
        return self.objects[-1]

    def _global(self, user: Operation, action: AddressOf) -> UnderlyingObject | None:
        op = self._symbols.resolve(user, action.symbol)
        if op is None:
            return None
        if id(op) not in self._globals:
            model = self.models.of(op)
            found = model and model.action and model.action(op)
            if not isinstance(found, Global):
                return None
            is_here = found.initial is not None or found.is_unwritten
            underlying = self._new_object(op, Kind.GLOBAL if is_here else Kind.ARGUMENT, found.type)
            underlying.is_constant = found.is_constant
            self._globals[id(op)] = underlying
        return self._globals[id(op)]

    def place(self, buffer: SSAValue) -> _Place:
        number = self.graph.value_numbers[id(buffer)]
        if number not in self._places:
            kind = Kind.ARGUMENT if number in self._arguments else Kind.OTHER
            self._places[number] = _Place(self._new_object(buffer, kind, buffer.type))
            if number in self._arguments or number not in self._pointers:
                self._unify(number, self._shared)
        return self._places[number]

    def _location_at(
        self, buffer: SSAValue, indices: Sequence[SSAValue] | Expression, type: Attribute
    ) -> Location:
        underlying, prefix = self.place(buffer)
        rest = self._indices.of(indices)
        if rest is None:
            return underlying.whole
        bases = tuple(base for base, _ in (*prefix, *rest))
        offsets = tuple(offset for _, offset in (*prefix, *rest))
        return self.location(underlying, bases, offsets, type)

    def location(
        self,
        underlying: UnderlyingObject,
        bases: tuple[Base, ...],
        offsets: tuple[int, ...],
        type: Attribute | None,
    ) -> Location:
        return Location(
            self.path(underlying, bases, type, () if underlying.is_plain else offsets), offsets
        )

    def path(
        self,
        underlying: UnderlyingObject,
        bases: tuple[Base, ...],
        type: Attribute | None,
        only: tuple[int, ...] = (),
    ) -> AccessPath:
        """Where different indices may name one location, a path has `only` one set of offsets."""
        key = (underlying, bases, type, only)
        path = self._paths.get(key)
        if path is None:
            path = self._paths[key] = AccessPath(underlying, bases, type)
        return path

    def _finish(self) -> None:
        for number in self._arguments:
            self._mix((number,), self._shared)
        for number in self._leaked:
            if number in self._places:
                self._places[number].underlying.is_contained = False
        for underlying in self.objects:
            if isinstance(underlying.origin, SSAValue):
                leader = self._leader(self.graph.value_numbers[id(underlying.origin)])
                underlying.join_group(0 if leader == self._shared else leader + 1)
