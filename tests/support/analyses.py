"""A small analysis that several tests use, and break, and a way to name values."""

from kildall.dataflow import SparseForward, transfer
from kildall.ir import source_name
from kildall.ir.adapter.nodes import values_in
from kildall.ir.algebra import any_of
from kildall.lattices import Powerset


class Parity(SparseForward):
    name = "parity"
    lattice = Powerset({0, 1})

    def contains(self, fact, x):
        return any_of(x.bit(0).eq(bit) for bit in fact)

    @transfer("constant")
    def constant(self, bits):
        return frozenset({bits & 1})

    @transfer("add", "sub", "xor")
    def add(self, a, b):
        return frozenset(i ^ j for i in a for j in b)


def values_by_name(module):
    return {source_name(value): value for value in values_in(module)}
