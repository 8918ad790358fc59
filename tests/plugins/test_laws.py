"""`check_laws` must catch a fault in each optional part of a lattice and in each hook."""

import pytest

from kildall.dataflow import DenseForward, SparseBackward, SparseForward, transfer
from kildall.ir.models import Load, Store
from kildall.lattices import Powerset
from kildall.plugins.testing import check_laws
from support.checked import SECRET, DemandedBits, Freed, LastWrite, Secret

PROGRAM = """
func.func private @id(%x: i8) -> i8 { return %x : i8 }
func.func @f(%m: memref<i8>, %x: i8 {secret.secret}, %y: i8) -> i8 {
  %c = arith.cmpi slt, %x, %y : i8
  scf.if %c { memref.store %x, %m[] : memref<i8> }
  %l = memref.load %m[] : memref<i8>
  %r = call @id(%l) : (i8) -> i8
  return %r : i8
}"""


def flip(fact):
    return SECRET - fact


def variant(base, **members):
    return type("Variant", (base,), {"name": "variant", "lattice": Powerset(SECRET), **members})


@pytest.mark.parametrize("analysis", [Secret, Freed, LastWrite, DemandedBits])
def test_right_analyses_are_lawful(analysis):
    check_laws(analysis, PROGRAM)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"leq": lambda _, a, b: a < b}, "leq is not reflexive"),
        ({"leq": lambda _, a, b: a >= b}, "leq does not put a fact below its join"),
        ({"leq": lambda _, a, b: len(a) <= len(b)}, "leq holds though the join is larger"),
        ({"leq": lambda _, a, b: True}, "leq puts top below bottom"),
        ({"narrow": lambda _, old, new: old - new}, "narrow is not between"),
    ],
)
def test_a_wrong_order_or_narrowing_is_caught(members, message):
    with pytest.raises(AssertionError, match=message):
        check_laws(type("Wrong", (Powerset,), members)({1, 2, 3}))


def test_facts_that_leq_calls_the_same_may_differ():
    class Lists(Powerset):
        bottom = ()

        def join(self, a, b):
            return a + b

        def leq(self, a, b):
            return set(a) <= set(b)

    check_laws(Lists(), samples=[(1,), (2,), (2, 1)])


@pytest.mark.parametrize(
    ("base", "members", "culprit"),
    [
        (SparseForward, {"refine": lambda _, value, x: flip(x)}, "`refine`"),
        (SparseBackward, {"refine": lambda _, value, x: flip(x)}, "`refine`"),
        (Secret, {"implicit": lambda _, x, conditions: x | flip(conditions[0])}, "`implicit`"),
        (SparseForward, {"assume": lambda _, p, x, y, *, site: x - y}, "`assume` for '...'"),
        (Secret, {"load": transfer(Load)(lambda _, x: flip(x))}, "the transfer for 'memref.load'"),
        (DenseForward, {"store": transfer(Store)(lambda _, x: flip(x))}, "the transfer for '.*'"),
        (DenseForward, {"assume": lambda _, x, guard: None if x else x}, "`assume`"),
        (DenseForward, {"enter": lambda _, x, call: flip(x)}, "`enter`"),
        (DenseForward, {"leave": lambda _, x, y, call: x - y}, "`leave` at 'func.call'"),
    ],
)
def test_a_hook_that_is_not_monotone_is_caught(base, members, culprit):
    with pytest.raises(AssertionError, match=f"{culprit} is not monotone"):
        check_laws(variant(base, **members), PROGRAM)


@pytest.mark.parametrize("is_right", [True, False])
def test_analyses_that_are_solved_together_are_monotone_in_each_other(is_right):
    class Values(Secret):
        name = "values"

        @transfer(Load)
        def load(self, buffer, *, site):
            return site.state(cells)

    class Cells(DenseForward):
        name, lattice = "cells", Powerset(SECRET)

        @transfer(Store)
        def store(self, state, *, site):
            stored = site.fact(values, site.action.value)
            return None if stored is None else state | (stored if is_right else flip(stored))

    values, cells = Values(), Cells()
    values.requires, cells.requires = (cells,), (values,)
    if is_right:
        check_laws(values, PROGRAM)
        return
    with pytest.raises(AssertionError, match=r"'memref.store' .* with public from 'values' gives"):
        check_laws(values, PROGRAM)


def test_the_two_widths_of_index_are_not_held_against_an_analysis():
    program = """func.func @f(%x: index, %y: index, %a: i8) -> index {
      %large = index.constant 4294967295
      %small = index.constant 5
      %negative_if_narrow = index.constant 2147483648
      %m = index.mins %x, %y
      %b = arith.minsi %a, %a : i8
      return %m : index
    }"""
    check_laws("range", program)
