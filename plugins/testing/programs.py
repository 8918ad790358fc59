"""The programs that a check is given, and the one that it uses when given none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...dataflow import Facts
from ...dataflow.analysis import AnalysisRef
from ..host.api import Program, analyze, module_of, registry_of
from ..host.registry import Registry

_BINARY = (
    *("addi", "subi", "muli", "andi", "ori", "xori", "shli", "shrui", "shrsi"),
    *("minsi", "maxsi", "minui", "maxui"),
    *("divui", "remui", "ceildivui", "divsi", "remsi", "ceildivsi", "floordivsi"),
)
_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_CONSTANTS = (0, 1, 2, 3, 6, -1, -8, 7)

_CONTROL_FLOW = """
func.func private @twice(%x: i4) -> i4 {
  %sum = arith.addi %x, %x : i4
  return %sum : i4
}
func.func @control_flow(%x: i4, %p: i1) -> i4 {
  %zero = arith.constant 0 : i4
  %one = arith.constant 1 : i4
  %three = arith.constant 3 : i4
  %cell = memref.alloca() : memref<i4>
  memref.store %one, %cell[] : memref<i4>
  %total = scf.for %i = %zero to %three step %one iter_args(%sum = %one) -> i4 : i4 {
    %next = func.call @twice(%sum) : (i4) -> i4
    scf.yield %next : i4
  }
  %small = arith.cmpi slt, %x, %three : i4
  cf.cond_br %small, ^store, ^join(%total : i4)
^store:
  memref.store %x, %cell[] : memref<i4>
  cf.br ^join(%x : i4)
^join(%joined: i4):
  %loaded = memref.load %cell[] : memref<i4>
  %chosen = arith.select %p, %joined, %loaded : i4
  %wide = arith.extsi %chosen : i4 to i8
  %unsigned = arith.extui %chosen : i4 to i8
  %narrow = arith.trunci %chosen : i4 to i2
  vector.print %wide : i8
  return %chosen : i4
}
func.func private @put(%into: memref<2xi4>, %at: index, %x: i4) {
  memref.store %x, %into[%at] : memref<2xi4>
  return
}
func.func @buffers(%given: memref<2xi4>, %x: i4, %p: i1) -> i4 {
  %first = arith.constant 0 : index
  %second = arith.constant 1 : index
  %unused = arith.addi %x, %x : i4
  %own = memref.alloc() : memref<2xi4>
  memref.copy %given, %own : memref<2xi4> to memref<2xi4>
  func.call @put(%own, %first, %x) : (memref<2xi4>, index, i4) -> ()
  %loaded = memref.load %own[%first] : memref<2xi4>
  scf.if %p {
    func.call @put(%given, %second, %loaded) : (memref<2xi4>, index, i4) -> ()
  }
  memref.dealloc %own : memref<2xi4>
  %last = memref.load %given[%second] : memref<2xi4>
  return %last : i4
}
"""
_GUARDED = """
func.func @if_PREDICATE(%x: i4, %y: i4) -> i4 {
  %holds = arith.cmpi PREDICATE, %x, %y : i4
  %r = scf.if %holds -> i4 {
    %a = arith.xori %x, %y : i4
    scf.yield %a : i4
  } else {
    %b = arith.ori %x, %y : i4
    scf.yield %b : i4
  }
  return %r : i4
}
"""


def stock_program(*, control_flow_only: bool = False) -> str:
    """Each integer op on an argument, on constants and on their joins, and some control flow."""
    spellings = [f"arith.{name}" for name in _BINARY] + [f"arith.cmpi {p}," for p in _PREDICATES]
    functions = []
    for number, spelling in enumerate(() if control_flow_only else spellings):
        lines = [f"%c{i} = arith.constant {value} : i4" for i, value in enumerate(_CONSTANTS)]
        lines += ["%s0 = arith.select %p, %c1, %c3 : i4", "%s1 = arith.select %q, %c2, %c4 : i4"]
        # Divisors of zero come last, since a run ends at its first undefined behaviour.
        operands = ["%c1", "%c2", "%c3", "%c7", "%s0", "%s1", "%c5", "%x"]
        pairs = [(x, y) for y in operands for x in ("%c0", "%c4", "%s0", "%s1", "%c6", "%x")]
        lines += [f"%r{i} = {spelling} {x}, {y} : i4" for i, (x, y) in enumerate(pairs)]
        body = "\n  ".join([*lines, "return"])
        functions.append(f"func.func @op{number}(%x: i4, %p: i1, %q: i1) {{\n  {body}\n}}")
    guards = (_GUARDED.replace("PREDICATE", predicate) for predicate in _PREDICATES[::2])
    return "\n".join([*functions, _CONTROL_FLOW, *(() if control_flow_only else guards)])


def solved(
    analysis: AnalysisRef, programs: Sequence[Program], registry: Registry | None
) -> Iterator[Facts[Any]]:
    for program in programs or (stock_program(),):
        own = registry or registry_of(program)
        yield analyze(module_of(program, own), analysis, registry=own)
