"""The alias oracle: the cell that each access names, and the roots that may overlap.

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

from ....dataflow import Analysis, Facts, Solver
from ....dataflow.graph import EdgeKind, Node, Segment
from ....dataflow.scopes import Scopes, region_op_after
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
from .cells import Base, Cell, Family, Kind, Root
from .indices import Indices

_CHANGES = Effect.WRITE | Effect.FREE


class Access(NamedTuple):
    op: Operation
    action: Action
    reads: Cell | None = None
    writes: Cell | None = None


class _Place(NamedTuple):
    root: Root
    indices: tuple[tuple[Base, int], ...] = ()


class Aliasing(Analysis[Any]):
    """Which accesses may overlap. Other analyses and transforms require it."""

    name = "aliasing"
    lattice = Flat()
    requires = (Constants, Purities)

    def solve(self, solver: Solver) -> Aliases:
        return Aliases(self, solver)


class Aliases(Facts[Any]):
    def __init__(self, analysis: Aliasing, solver: Solver) -> None:
        super().__init__(analysis, solver, solver.reachability())
        self.models = solver.models
        self.purities = solver.facts(Purities).snapshot()
        self.constants = solver.facts(Constants).snapshot()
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
    def roots(self) -> list[Root]:
        return self._survey.roots

    def root_of(self, buffer: SSAValue) -> Root:
        """The root of a buffer that one of `accesses` names or defines."""
        return self._survey.place(buffer).root

    def copied(self, family: Family, copy: Copy) -> Family | None:
        """The family of a copy's target that corresponds to one of its source, if one does."""
        source, target = map(self._survey.place, copy)
        if source.indices or target.indices or not (source.root.is_plain and target.root.is_plain):
            return None
        return self._survey.family(target.root, family.bases, family.type)

    def fixed(self, cell: Cell, offsets: tuple[int, ...]) -> Cell:
        """The cell that `cell` is where its indices are the constants `offsets`."""
        return self._survey.cell(cell.root, (None,) * len(offsets), offsets, cell.family.type)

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
        self.roots: list[Root] = []
        self._indices = Indices(aliases.constants)
        self._symbols = Symbols(self.models)
        self._places: dict[int, _Place] = {}
        self._globals: dict[int, Root] = {}
        self._families: dict[Any, Family] = {}
        self._shared = graph.cell_count
        self._leaders = list(range(graph.cell_count + 1))
        self._leaked: list[int] = []
        self._arguments = {cell for routine in graph.routines for cell in routine.entry.parameters}
        layout = self.models.layout
        self._pointers = {
            cell for cell, value in enumerate(graph.values) if value and not layout(value.type)
        }
        self._teams = _teams(aliases)
        for segment in graph.segments:
            self._visit(segment)
        self._finish()

    def _leader(self, cell: int) -> int:
        leaders = self._leaders
        while leaders[cell] != cell:
            leaders[cell] = cell = leaders[leaders[cell]]
        return cell

    def _unify(self, first: int, second: int) -> None:
        low, high = sorted((self._leader(first), self._leader(second)))
        self._leaders[low] = high

    def _mix(self, cells: Iterable[int], other: int) -> None:
        """The pointers among `cells` may be `other`, in a way that no view describes."""
        for cell in cells:
            if cell in self._pointers:
                self._unify(cell, other)
                self._leaked.append(cell)

    def _visit(self, segment: Segment) -> None:
        pointers, shared = self._pointers, self._shared
        for node in segment.nodes:
            model = node.model
            self._find_captures(node)
            action = model and model.action and model.action(node.op)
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
        for cell in self._pointers.intersection(node.operands):
            home = self.scopes.home(cell)
            if home is None or team[home.number] is not team[node.segment.number]:
                self._mix((cell,), self._shared)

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
            reads = self._cell_at(action.buffer, action.indices, op.results[0].type)
            self._mix(node.results, self._shared)
        elif isinstance(action, Store):
            writes = self._cell_at(action.buffer, action.indices, action.value.type)
            self._mix((self.graph.cells[id(action.value)],), self._shared)
        elif isinstance(action, Copy):
            reads, writes = (self.place(buffer).root.whole for buffer in action)
        elif isinstance(action, Free):
            writes = self.place(action.buffer).root.whole
        elif isinstance(action, Allocate):
            (buffer,) = op.results
            self._define(node, _Place(self._new_root(buffer, Kind.ALLOCATION, buffer.type)))
            if self.models.is_shared(buffer.type):
                self._mix(node.results, self._shared)
            if action.initial is not None:
                writes = self._cell_at(buffer, (), action.initial.type)
                self._mix((self.graph.cells[id(action.initial)],), self._shared)
        elif isinstance(action, View):
            root, indices = self.place(action.buffer)
            self._define(node, _Place(root, (*indices, *(self._indices.of(action.indices) or ()))))
            self._unify(node.results[0], self.graph.cells[id(action.buffer)])
        elif isinstance(action, AddressOf):
            root = self._global(op, action)
            if root is None:
                return False
            self._define(node, _Place(root))
            self._unify(node.results[0], self._shared)
        self.accesses[id(op)] = Access(op, action, reads, writes)
        named = action if isinstance(action, Copy) else (getattr(action, "buffer", None),)
        for root in dict.fromkeys(self.place(x or op.results[0]).root for x in named):
            root.accesses.append(op)
        return True

    def _define(self, node: Node, place: _Place) -> None:
        (cell,) = node.results
        if self._places.setdefault(cell, place) is not place:
            # It was used before this, its definition, and there its root was not known.
            place.root.is_contained = False
        if cell not in self._pointers:
            place.root.is_contained = False
            self._unify(cell, self._shared)

    def _new_root(self, origin: SSAValue | Operation, kind: Kind, type: Attribute) -> Root:
        buffer = self.models.buffer(type)
        self.roots.append(Root(origin, kind, is_plain=buffer is None or buffer.is_plain))
        return self.roots[-1]

    def _global(self, user: Operation, action: AddressOf) -> Root | None:
        op = self._symbols.resolve(user, action.symbol)
        if op is None:
            return None
        if id(op) not in self._globals:
            model = self.models.of(op)
            found = model and model.action and model.action(op)
            if not isinstance(found, Global):
                return None
            is_here = found.initial is not None or found.is_unwritten
            root = self._new_root(op, Kind.GLOBAL if is_here else Kind.ARGUMENT, found.type)
            root.is_constant = found.is_constant
            self._globals[id(op)] = root
        return self._globals[id(op)]

    def place(self, buffer: SSAValue) -> _Place:
        cell = self.graph.cells[id(buffer)]
        if cell not in self._places:
            kind = Kind.ARGUMENT if cell in self._arguments else Kind.OTHER
            self._places[cell] = _Place(self._new_root(buffer, kind, buffer.type))
            if cell in self._arguments or cell not in self._pointers:
                self._unify(cell, self._shared)
        return self._places[cell]

    def _cell_at(
        self, buffer: SSAValue, indices: Sequence[SSAValue] | Expression, type: Attribute
    ) -> Cell:
        root, path = self.place(buffer)
        rest = self._indices.of(indices)
        if rest is None:
            return root.whole
        bases = tuple(base for base, _ in (*path, *rest))
        offsets = tuple(offset for _, offset in (*path, *rest))
        return self.cell(root, bases, offsets, type)

    def cell(
        self, root: Root, bases: tuple[Base, ...], offsets: tuple[int, ...], type: Attribute | None
    ) -> Cell:
        return Cell(self.family(root, bases, type, () if root.is_plain else offsets), offsets)

    def family(
        self,
        root: Root,
        bases: tuple[Base, ...],
        type: Attribute | None,
        only: tuple[int, ...] = (),
    ) -> Family:
        """Where different indices may name one cell, each family has `only` one set of offsets."""
        key = (root, bases, type, only)
        family = self._families.get(key)
        if family is None:
            family = self._families[key] = Family(root, bases, type)
        return family

    def _finish(self) -> None:
        for cell in self._arguments:
            self._mix((cell,), self._shared)
        for cell in self._leaked:
            if cell in self._places:
                self._places[cell].root.is_contained = False
        for root in self.roots:
            if isinstance(root.origin, SSAValue):
                leader = self._leader(self.graph.cells[id(root.origin)])
                root.join_group(0 if leader == self._shared else leader + 1)
