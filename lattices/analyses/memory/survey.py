"""One pass over a function, which finds each access, and the objects that may overlap.

Pointers that may flow into one another are unified, after Steensgaard (1996). Allocations stay
apart from each other even then. A group escapes when one of its pointers is stored, returned,
passed to a call, given to an op with unexplained effects, or used inside an op that may be a
closure or may run on threads that meet. Memory that threads share has escaped from the start.
Escape is not tracked by position: what escapes anywhere has escaped everywhere.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, Operation, SSAValue

from ....dataflow.graph import EdgeKind, Node, Segment, region_op_after
from ....ir.adapter.nodes import operands_of
from ....ir.models import (
    Action,
    AddressOf,
    Allocate,
    Copy,
    CopyBytes,
    Effect,
    Expression,
    Extent,
    FillBytes,
    Free,
    Global,
    Lifetime,
    Load,
    OpModel,
    Rank,
    Reshape,
    Store,
    View,
)
from ....ir.semantics import Structured
from .accesses import Access, space_access
from .indices import Indices
from .locations import Location, across
from .objects import Kind, UnderlyingObject
from .places import Place, Places

if TYPE_CHECKING:
    from .aliases import FunctionAliases

_READ_OR_WRITE = Effect.READ | Effect.WRITE


def may_access(model: OpModel | None) -> bool:
    return model is not None and (model.action is not None or type(model.meaning) is Structured)


def _teams(aliases: FunctionAliases) -> list[Segment | None]:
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


class Survey:
    def __init__(self, aliases: FunctionAliases) -> None:
        graph = self.graph = aliases.graph
        self.models, self.scopes = aliases.models, aliases.scopes
        self.accesses: dict[int, Access] = {}
        self.objects: list[UnderlyingObject] = []
        self.indices = Indices(aliases.constants)
        self.places = Places(self.models, aliases.layouts, self.indices)
        self._purities = aliases.purities
        self._symbols = aliases.symbols
        self._places: dict[int, Place] = {}
        self._globals: dict[tuple[Operation, Kind, bool], UnderlyingObject] = {}
        self._shared = graph.value_count
        self._leaders = list(range(graph.value_count + 1))
        self._leaked: list[int] = []
        self._arguments = set(graph.entry.parameters)
        layout = self.models.layout
        self._pointers = {
            number for number, value in enumerate(graph.values) if value and not layout(value.type)
        }
        self._teams = _teams(aliases)
        self._is_finished = False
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
            self._find_captures(node)
            if may_access(node.model) and self._follow(node):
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
        self._mix(segment.call.arguments if segment.call else (), shared)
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
        if self.models.edits(op).debug:
            return
        is_arithmetic = (
            model is not None
            and not (model.call or op.regions or self.models.effects(op, model))
            and node.results
            and pointers.issuperset(node.results)
            and not pointers.isdisjoint(node.operands)
        )
        self._mix(node.operands + node.results, node.results[0] if is_arithmetic else self._shared)

    def _follow(self, node: Node) -> bool:
        """Record an op's access, and say whether that tells all that it does with pointers."""
        op, model = node.op, node.model
        assert model is not None
        effects = self.models.effects(op, model)
        if effects & Effect.OBSERVABLE:
            return False
        action = model.action(op) if model.action else None
        if action is not None:
            access = self._of_action(node, action)
        else:
            access = self._of_space(node) if effects and effects in _READ_OR_WRITE else None
        if access is None:
            return False
        self.accesses[id(op)] = access
        named = [x.underlying for x in (*access.reads, *access.writes)]
        if isinstance(action, View | Reshape | Extent | Rank):
            named.append(self.place(action.buffer).underlying)
        elif isinstance(action, Allocate | AddressOf):
            named.append(self.place(op.results[0]).underlying)
        elif action is None:
            # A space may need no more of a buffer than its extents.
            buffers = (x for x in operands_of(op) if self.models.buffer(x.type))
            named += (self.place(buffer).underlying for buffer in buffers)
        for underlying in dict.fromkeys(named):
            underlying.accesses.append(op)
        return True

    def _of_space(self, node: Node) -> Access | None:
        from ....ir.spaces import space_of

        op, space = node.op, space_of(node.op, self.models)
        if space is None:
            return None
        is_pure = not any(self._purities[region].effects for region in op.regions)
        access = space_access(
            op, space, self.models, self.places, self.place, has_pure_regions=is_pure
        )
        if access is not None:
            kinds = zip(node.operands, space.operand_kinds, strict=True)
            self._mix([number for number, kind in kinds if not kind.is_buffer], self._shared)
            self._mix(node.results, self._shared)
        return access

    def _of_action(self, node: Node, action: Action) -> Access | None:
        op, places, place = node.op, self.places, self.place
        match action:
            case Load(buffer, indices):
                self._mix(node.results, self._shared)
                return Access(op, action, [self._cell(buffer, indices, op.results[0].type)])
            case Store(value, buffer, indices):
                return self._store(op, action, value, self._cell(buffer, indices, value.type))
            case Copy(source, target):
                read, written = places.elements(place(source)), places.elements(place(target))
                return Access(op, action, [read], [written], _if_exact(written))
            case CopyBytes(source, target, length):
                read, written = (places.bytes_at(place(x), length) for x in (source, target))
                return Access(op, action, [read], [written], _if_exact(written))
            case FillBytes(byte, buffer, length):
                return self._store(op, action, byte, places.bytes_at(place(buffer), length))
            case Free(buffer) | Lifetime(buffer):
                return Access(op, action, (), [places.anywhere(place(buffer).underlying)])
            case Allocate():
                return self._allocate(node, action)
            case View(buffer):
                self._define_view(node, buffer, places.view(place(buffer), op, action))
            case Reshape(buffer, shape):
                self._define_view(node, buffer, places.reshaped(place(buffer), op.results[0]))
                return Access(op, action, [places.elements(place(shape))])
            case Extent() | Rank():
                pass
            case AddressOf() if underlying := self._global(op, action):
                self._define(node, places.origin(underlying, op.results[0]))
                self._unify(node.results[0], self._shared)
            case _:
                return None
        return Access(op, action)

    def _store(self, op: Operation, action: Action, value: SSAValue, written: Location) -> Access:
        self._mix((self.graph.value_numbers[id(value)],), self._shared)
        return Access(op, action, (), [written], _if_exact(written), value)

    def _allocate(self, node: Node, action: Allocate) -> Access:
        op, (buffer,) = node.op, node.op.results
        underlying = self._new_object(buffer, Kind.ALLOCATION)
        underlying.is_on_stack = action.on_stack
        self._define(node, place := self.places.origin(underlying, buffer, action.sizes))
        if action.element_type is not None and action.count is None:
            sizes = self.places.sizes_of(action.element_type)
            underlying.sizes = None if None in sizes else across(lambda x: x[1], sizes)
        if self.models.is_shared(buffer.type):
            self._mix(node.results, self._shared)
        if action.initial is None:
            return Access(op, action)
        return self._store(
            op, action, action.initial, self.places.cell(place, (), action.initial.type)
        )

    def _define_view(self, node: Node, buffer: SSAValue, place: Place) -> None:
        self._define(node, place)
        self._unify(node.results[0], self.graph.value_numbers[id(buffer)])

    def _define(self, node: Node, place: Place) -> None:
        number = node.results[0]
        if self._places.setdefault(number, place) is not place:
            # It was used before this, its definition, and there its object was not known.
            place.underlying.is_contained = False
        if number not in self._pointers:
            place.underlying.is_contained = False
            self._unify(number, self._shared)

    def _new_object(self, origin: SSAValue | Operation, kind: Kind) -> UnderlyingObject:
        underlying = UnderlyingObject(origin, kind, self.graph)
        underlying.anywhere = self.places.anywhere(underlying).path
        self.objects.append(underlying)
        return underlying

    def _global(self, user: Operation, action: AddressOf) -> UnderlyingObject | None:
        op = self._symbols.resolve(user, action.symbol)
        found = op and self.models.action(op)
        if op is None or not isinstance(found, Global):
            return None
        is_here = found.is_unwritten or (found.initial, found.contents) != (None, None)
        kind = Kind.GLOBAL if is_here else Kind.ARGUMENT
        return self.of_global(op, kind, is_constant=found.is_constant)

    def of_global(self, op: Operation, kind: Kind, *, is_constant: bool) -> UnderlyingObject:
        # A global that only callees name may be edited while this function's facts are kept.
        if (key := (op, kind, is_constant)) not in self._globals:
            self._globals[key] = self._new_object(op, kind)
            self._globals[key].is_constant = is_constant
        return self._globals[key]

    def place(self, buffer: SSAValue) -> Place:
        number = self.graph.value_numbers[id(buffer)]
        if number not in self._places:
            kind = Kind.ARGUMENT if number in self._arguments else Kind.OTHER
            underlying = self._new_object(buffer, kind)
            self._places[number] = self.places.origin(underlying, buffer)
            if self._is_finished:
                self._join_group(underlying)
            elif number in self._arguments or number not in self._pointers:
                self._unify(number, self._shared)
        return self._places[number]

    def _cell(
        self, buffer: SSAValue, indices: Sequence[SSAValue] | Expression, type: Attribute
    ) -> Location:
        return self.places.cell(self.place(buffer), self.indices.of(indices), type)

    def _finish(self) -> None:
        for number in self._arguments:
            self._mix((number,), self._shared)
        for number in self._leaked:
            if number in self._places:
                self._places[number].underlying.is_contained = False
        for underlying in self.objects:
            self._join_group(underlying)
        self._is_finished = True

    def _join_group(self, underlying: UnderlyingObject) -> None:
        if isinstance(underlying.origin, SSAValue):
            number = self.graph.value_numbers[id(underlying.origin)]
            leader = self._leader(number) if number in self._pointers else self._shared
            underlying.join_group(0 if leader == self._shared else leader + 1)


def _if_exact(location: Location) -> Location | None:
    return None if location.is_anywhere else location
