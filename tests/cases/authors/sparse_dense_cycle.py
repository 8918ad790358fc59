# Wanted: %k is clean. docs/plugins.md: analyses "that require each other are solved together".
from kildall.dataflow import DenseForward, SparseForward, transfer
from kildall.lattices import Powerset
from kildall.plugins import Registry, analyze, hookimpl, parse

BAD = frozenset({"tainted"})


class Values(SparseForward):
    name, lattice, requires = "values", Powerset(BAD), ["cells"]

    @transfer("memref.load")
    def load(self, buffer, *, site):
        try:
            state = site.facts("cells").before(site.op)
        except LookupError as error:
            print(error)
            state = site.fact("cells", site.op)
        return BAD if site.op.operands[0] in state else frozenset()

    @transfer("constant")
    def constant(self, bits):
        return frozenset()


class Cells(DenseForward):
    name, lattice, requires = "cells", Powerset(), ["values"]

    def boundary(self, function):
        return frozenset()

    @transfer()
    def other(self, state, *, site):
        if site.name != "memref.store":
            return state
        fact = site.fact("values", site.op.operands[0])
        return None if fact is None else state | {site.op.operands[1]} if fact else state


class Both:
    @hookimpl
    def kildall_analyses(self):
        return [Values(), Cells()]


analyze(
    parse(
        """func.func @f() -> i32 {
  %one = arith.constant 1 : i32
  %m = memref.alloca() : memref<i32>
  memref.store %one, %m[] : memref<i32>
  %k = memref.load %m[] : memref<i32>
  return %k : i32
}""",
        registry=Registry([Both()]),
    ),
    "values",
)
