"""Which values matter: two views of liveness, one of values and one of program points."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from ..dataflow import DenseBackward, Lattice, Passage, Site, SparseBackward, transfer
from .combinators import Flat, Map, show_item, show_set
from .frozen_map import FrozenMap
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

    @transfer()
    def operands(self, *results: bool, site: Site) -> bool:
        return any(results) or not site.facts(Purities)[site.op].is_removable

    def steer(self, unknown: bool, *, site: Site) -> bool:
        """A region op's choices matter only if the op does; a branch's always do."""
        model = site.model
        owner = site.op.parent_op() if model and model.yields else site.op
        if owner is None or not owner.regions or not site.facts(Purities)[owner].is_removable:
            return True
        return any(site.fact(self, result) for result in owner.results)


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
