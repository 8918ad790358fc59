"""Which values matter: two views of liveness, one of values and one of program points."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from ...dataflow import (
    DenseBackward,
    Lattice,
    Passage,
    Site,
    SparseBackward,
    transfer,
)
from ...ir.removal import is_terminator_or_symbol
from ..domains.combinators import Flat, Map, show_item, show_set
from ..domains.frozen_map import FrozenMap
from .purity import Purities


class LivenessLattice(Lattice[bool]):
    top = True
    bottom = False

    def join(self, a: bool, b: bool) -> bool:
        return a or b

    def show(self, fact: bool) -> str:
        return "live" if fact else "dead"


class Liveness(SparseBackward[bool]):
    """Whether a value can affect an effect, termination or a public result."""

    name = "liveness"
    lattice = LivenessLattice()
    requires = (Purities,)
    is_local = True

    @transfer()
    def operands(self, *results: bool, site: Site) -> bool:
        return any(results) or self.matters(site.op, site)

    def steer(self, unknown: bool, *, site: Site) -> bool:
        return self.matters(site.op, site)

    escape = steer

    def needs_call(self, *, site: Site) -> bool:
        return self.matters(site.op, site)

    def matters(self, op: Operation, site: Site) -> bool:
        """Whether `op` must run. A terminator must if the op around it must, or is a function."""
        purities, model = site.local(Purities), site.models.of(op)
        while is_terminator_or_symbol(op, model):
            owner = op.parent_op()
            if owner is None or owner not in purities or not purities[op].is_removable:
                return True
            op, model = owner, site.models.of(owner)
            if model is None or model.function:
                return True
        return not purities[op].is_removable or any(site.fact(self, x) for x in op.results)


_Values = FrozenMap[SSAValue, bool]


class ValueSets(Map):
    def __init__(self) -> None:
        super().__init__(Flat(), missing="bottom")

    def show(self, fact: _Values) -> str:
        return show_set(fact)


class LiveValues(DenseBackward[_Values]):
    """The SSA values that some later op may still read, at each point."""

    name = "live-values"
    lattice = ValueSets()
    is_local = True

    def boundary(self, function: Operation) -> _Values:
        return FrozenMap()

    @transfer()
    def before(self, live: _Values, *, site: Site) -> _Values:
        return self.cross(live, Passage(site.op.operands, site.op.results, ()))

    def about(self, state: _Values, value: SSAValue) -> str:
        return f"{show_item(value)} is {'live' if value in state else 'not live'}"

    def cross(self, state: _Values, passage: Passage) -> _Values:
        for value in passage.defines:
            state = state.without(value)
        for value in passage.reads:
            state = state.set(value, True)
        return state
