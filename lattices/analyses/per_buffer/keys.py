"""The keys of a state that has a fact for each buffer, and which of them an access reaches.

A key is the origin of an underlying object. A value stands for the buffer that it names now, and
not for those that it named in earlier trips of a loop. Every function has every global.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import TensorType, UnrankedTensorType
from xdsl.ir import Operation, OpResult, SSAValue

from ....dataflow.graph import Node
from ....ir.models import AddressOf, Effect, Free, Global
from ..memory.aliases import Aliases, FunctionAliases
from ..memory.locations import Location, covers
from ..memory.objects import Kind, UnderlyingObject


class Via(NamedTuple):
    """The key of all that a call has done through one parameter, or to the objects of one kind.
    The caller applies that to the buffers which the callee has no names for."""

    way: SSAValue | Kind


ESCAPED, GLOBALS = Via(Kind.OTHER), Via(Kind.GLOBAL)


class Touch(NamedTuple):
    keys: Sequence[Hashable]
    """Those that it may reach."""
    whole: Hashable | None = None
    """The one of which it surely reaches every byte."""


class Keys:
    """Those of one function."""

    def __init__(self, aliases: FunctionAliases, variables: dict[Operation, bool]) -> None:
        """`variables` are the globals that may change, and whether each is defined here."""
        self.aliases, self.variables = aliases, variables
        graph = aliases.graph
        self.parameters = [x for x in graph.entry.values if self.is_buffer(x)]
        self.results = [x for y in graph.calls for x in y.node.op.results if self.is_buffer(x)]
        self._elsewhere = [op for op, is_here in variables.items() if not is_here]
        allocations = [x for x in aliases.objects if x.kind is Kind.ALLOCATION]
        self.allocations = {x.origin for x in allocations}
        self._classes: dict[int, list[Hashable]] = {}
        for each in allocations:
            self._classes.setdefault(each.alias_class, []).append(each.origin)
        self.lasting = [x.origin for x in allocations if x.is_shared and not x.is_on_stack]
        """The allocations that may outlive the function."""
        self._unallocated = [*self.parameters, *self.results, *variables]
        self.escaped = [*self._unallocated, *(x.origin for x in allocations if x.is_shared)]
        self.escaped.append(ESCAPED)
        self.beside_globals = [*self.parameters, *self.results, *self._elsewhere, GLOBALS]
        self._reached: dict[UnderlyingObject, Sequence[Hashable]] = {}

    @staticmethod
    def of(aliases: Aliases, own: FunctionAliases) -> Keys:
        kept = vars(aliases)
        if "per_buffer" not in kept:
            actions = ((x.op, own.models.action(x.op)) for x in aliases.calls.top.nodes())
            variables = {
                op: x.is_unwritten or (x.initial, x.contents) != (None, None)
                for op, x in actions
                if isinstance(x, Global) and not x.is_constant
            }
            kept["per_buffer"] = variables, {}
        variables, found = kept["per_buffer"]
        return found.get(own) or found.setdefault(own, Keys(own, variables))

    def is_buffer(self, value: SSAValue) -> bool:
        is_tensor = isinstance(value.type, TensorType | UnrankedTensorType)
        return not (is_tensor or self.aliases.models.layout(value.type))

    def object_of(self, buffer: SSAValue) -> UnderlyingObject:
        return self.aliases.place(buffer).underlying

    def is_repeated(self, underlying: UnderlyingObject) -> bool:
        """Whether the function may have made several buffers at its origin."""
        graph, origin = self.aliases.graph, underlying.origin
        if not isinstance(origin, OpResult):
            return False
        segment = graph.node_of[id(origin.op)].segment
        return segment in graph.loops.innermost or not graph.scopes.is_ordered(segment)

    def reached(self, underlying: UnderlyingObject) -> Sequence[Hashable]:
        """The keys whose buffers may share a byte with an object."""
        if underlying not in self._reached:
            self._reached[underlying] = self._reach(underlying)
        return self._reached[underlying]

    def _reach(self, underlying: UnderlyingObject) -> Sequence[Hashable]:
        origin, kind = underlying.origin, underlying.kind
        if underlying.is_constant:
            return ()
        if kind is Kind.ALLOCATION:
            return [origin, *(self.results if underlying.is_shared else ())]
        if kind is Kind.GLOBAL:
            return [origin, *self.beside_globals]
        if isinstance(origin, Operation):
            return [*self._unallocated, ESCAPED]
        if kind is Kind.ARGUMENT:
            return [*self._unallocated, Via(origin)]
        objects, is_complete = self.aliases.underlying_objects(origin)
        if is_complete:
            return [*dict.fromkeys(key for each in objects for key in self.reached(each))]
        if underlying.is_shared:
            return self.escaped
        return [key for each in underlying.may_alias for key in self._classes.get(each, ())]

    def is_whole(self, location: Location) -> bool:
        """Whether it is surely all of its object."""
        underlying, origin = location.underlying, location.underlying.origin
        if isinstance(origin, Operation):
            accesses = (self.aliases.accesses[id(op)] for op in underlying.accesses)
            origin = next(x.op.results[0] for x in accesses if isinstance(x.action, AddressOf))
        places, place = self.aliases.places, self.aliases.place(origin)
        everything, buffer = places.elements(place), self.aliases.models.buffer(origin.type)
        if place.is_pointer and buffer and underlying.kind in (Kind.ALLOCATION, Kind.GLOBAL):
            everything = places.cell(place, (), buffer.pointee) if buffer.pointee else everything
        return not location.is_anywhere and covers(location, everything)

    def named_whole(self, buffer: SSAValue) -> Hashable | None:
        """The key of the object that `buffer` is all of, if it is."""
        place = self.aliases.place(buffer)
        origin = place.underlying.origin
        is_whole = origin is buffer or self.is_whole(self.aliases.places.elements(place))
        return origin if is_whole else None

    def touches(self, node: Node, effects: Effect) -> Iterator[Touch]:
        """What an op does with `effects`, apart from the ops inside it."""
        op, aliases = node.op, self.aliases
        access = aliases.accesses.get(id(op))
        if access is not None:
            reads, writes, escaped = access.reads, access.writes, Effect.NONE
        elif op.regions:
            reads, writes, escaped = (), (), aliases.shared_effects(node)
        else:
            reads, writes, escaped = aliases.footprint(op)
        if escaped & effects:
            yield Touch(self.escaped)
        for location in reads if effects & Effect.READ else ():
            is_whole = access and access.action and self.is_whole(location)
            yield self._touch(location.underlying, bool(is_whole))
        for location in writes if effects & Effect.WRITE else ():
            is_whole = access and location is access.overwrites and self.is_whole(location)
            is_freed = access and isinstance(access.action, Free)
            yield self._touch(location.underlying, bool(is_whole or is_freed))

    def _touch(self, underlying: UnderlyingObject, is_whole: bool) -> Touch:
        return Touch(self.reached(underlying), underlying.origin if is_whole else None)
