"""A small analysis that several tests use, and break."""

from kildall.dataflow import SparseForward, transfer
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
