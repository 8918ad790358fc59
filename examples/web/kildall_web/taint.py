from kildall.dataflow import Site, SparseForward, transfer
from kildall.lattices import Powerset

CLEAN, TAINTED = frozenset(), frozenset({"tainted"})


class Taint(SparseForward):
    """Whether a value may hold data from outside: an argument, memory or an unknown op."""

    name = "taint"
    lattice = Powerset(TAINTED)

    @transfer()
    def propagate(self, *operands: frozenset, site: Site) -> frozenset:
        return TAINTED if site.effects else CLEAN.union(*operands)

    @transfer("web.check")
    def sanitize(self, operand: frozenset) -> frozenset:
        return CLEAN

    def show(self, fact: frozenset) -> str:
        return "tainted" if fact else "clean"
