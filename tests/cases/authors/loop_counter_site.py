# Wanted: runs; docs/plugins.md says a sparse transfer may return "a list with one each".
from kildall.dataflow import SparseForward, transfer
from kildall.lattices import Powerset
from kildall.plugins import analyze, parse


class PerResult(SparseForward):
    name, lattice = "per-result", Powerset({"x"})

    @transfer()
    def any(self, *operands, site):
        return [frozenset() for _ in site.op.results]


analyze(
    parse("func.func @f(%n: index) {\n scf.for %i = %n to %n step %n {}\n return\n}"), PerResult()
)
