"""Soundness against real runs: each fact must contain each value that the interpreter sees."""

from __future__ import annotations

import math
import random
import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dataflow import SparseForward, ValueFacts
from ...dataflow.analysis import AnalysisRef
from ...dataflow.explanation.reason import value_name
from ...ir.adapter.nodes import op_name
from ...ir.algebra import TRUE, Sort, constant
from ...ir.interpreter import Interpreter, ReachedUnsupported, Stopped, Value
from ...ir.semantics import layout_of
from ...ir.spaces.values import Tensor
from ...ir.text import position_of
from ...solvers.transfers.obligations import allows
from ..host.api import Program, analyze, module_of, registry_of
from ..host.registry import Registry
from .programs import stock_program

_MAX_STEPS = 20_000
_DYNAMIC_EXTENT = 4
_MAX_LANES = 64
"""A larger argument is a splat."""

_Claim: TypeAlias = tuple[SSAValue, Any]
"""A value and its fact."""


def check_execution(
    analysis: AnalysisRef, *programs: Program, runs: int = 12, registry: Registry | None = None
) -> int:
    """Run each public function, and assert that the facts of a sparse forward analysis hold.

    A function with arguments runs `runs` times, on seeded ones. A run counts as far as it gets
    before UB or an op with no meaning, which gets a warning. Gives the number of distinct values
    that were checked.
    """
    __tracebackhide__ = True
    checked = 0
    for program in programs or (stock_program(),):
        own = registry or registry_of(program)
        facts = analyze(module_of(program, own), analysis, registry=own)
        solved = facts.analysis
        is_checkable = isinstance(solved, SparseForward) and solved.overrides("contains")
        assert is_checkable, "only a sparse forward analysis with `contains` can be checked so"
        watcher = _Watcher(facts)
        for function in facts.calls.functions.values():
            if facts.calls.has_unknown_callers(function):
                types = function.declaration.argument_types
                for _ in range(runs if types else 1):
                    watcher.run(function.op, types)
        checked += len(watcher.seen)
        for obstacle in watcher.obstacles:
            warnings.warn(obstacle, stacklevel=2)
    assert checked, "no run computed any value, so nothing was checked"
    return checked


class _Watcher:
    def __init__(self, facts: ValueFacts[Any]) -> None:
        self.facts, self.models = facts, facts.calls.models
        self.random = random.Random(0)
        self.seen: set[tuple[int, int, int]] = set()
        self.obstacles: dict[str, None] = {}
        self.interpreter = Interpreter(self.models)
        self.claims: dict[int, tuple[list[_Claim], list[_Claim]]] = {}

    def run(self, function: Operation, types: Sequence[Attribute]) -> None:
        __tracebackhide__ = True
        self.interpreter = Interpreter(self.models, max_steps=_MAX_STEPS, observer=self.observe)
        try:
            self.interpreter.call(function, [self.argument(type) for type in types])
        except Stopped as stop:
            if isinstance(stop, ReachedUnsupported) and stop.op is not None:
                place = f"{position_of(stop.op)}: cannot run '{op_name(stop.op)}'"
                self.obstacles[f"{place}, so a run checks nothing after it: {stop.reason}"] = None

    def argument(self, type: Attribute) -> Value:
        if (buffer := self.models.buffer(type)) and buffer.shape is not None and buffer.is_plain:
            shape = [_DYNAMIC_EXTENT if extent < 0 else extent for extent in buffer.shape]
            elements = [self.argument(buffer.element_type) for _ in range(7)]
            return self.interpreter.allocate(
                buffer.element_type, shape, lambda at: elements[at % 7]
            )
        layout = self.models.layout(type)
        if layout is not None and layout.size < 0 and isinstance(type, TensorType):
            shape = [_DYNAMIC_EXTENT if extent < 0 else extent for extent in layout.shape]
            size = math.prod(shape)
            lanes = [self.bits(layout.sort) for _ in range(size if size <= _MAX_LANES else 1)]
            return Tensor(shape, tuple(lanes))
        if layout is not None and layout.size > _MAX_LANES and not layout.members:
            return (self.bits(layout.sort),)
        if layout is None or not 0 < layout.size <= _MAX_LANES:
            return None
        return layout.normalize([self.bits(layout.sort_at(lane)) for lane in range(layout.size)])

    def bits(self, sort: Sort) -> int:
        edges = (0, 1, sort.mask, sort.sign_bit, sort.sign_bit - 1)
        small, any_at_all = self.random.randrange(-4, 12), self.random.getrandbits(sort.width)
        return self.random.choice((self.random.choice(edges), small, small, any_at_all)) & sort.mask

    def observe(self, place: Operation | Block, values: Sequence[Value]) -> None:
        __tracebackhide__ = True
        if id(place) not in self.claims:
            self.claims[id(place)] = self.claims_at(place)
        defined, narrowed = self.claims[id(place)]
        for (value, fact), held in zip(defined, values, strict=False):
            self.confirm(value, fact, held, value)
        for value, fact in narrowed:
            assert isinstance(place, Operation)
            self.confirm(value, fact, self.interpreter.value_of(value), place)

    def claims_at(self, place: Operation | Block) -> tuple[list[_Claim], list[_Claim]]:
        """About the values that `place` defines, and the operands of which more is known there."""
        __tracebackhide__ = True
        facts = self.facts
        if not facts.is_reachable(place):
            raise AssertionError(f"{position_of(place)}: this ran, but is said to be unreachable")
        defined = place.args if isinstance(place, Block) else place.results
        narrowed: list[_Claim] = []
        if isinstance(place, Operation) and place.results and not place.regions:
            operands = zip(place.operands, facts.operands(place), strict=True)
            narrowed = [(value, fact) for value, fact in operands if fact is not facts[value]]
        return [(value, facts[value]) for value in defined], narrowed

    def confirm(self, value: SSAValue, fact: Any, held: Value, place: Operation | SSAValue) -> None:
        __tracebackhide__ = True
        layout = self.models.layout(value.type)
        analysis: Any = self.facts.analysis
        if layout is None or layout.members:
            return
        lanes = held.elements if isinstance(held, Tensor) else held
        for bits in lanes if isinstance(lanes, tuple | list) else (lanes,):
            if not isinstance(bits, int) or (id(place), id(value), bits) in self.seen:
                continue
            self.seen.add((id(place), id(value), bits))
            if allows(analysis, fact, constant(bits, layout.sort)) is not TRUE:
                said = "no fact" if fact is None else f"the fact {analysis.show(fact)}"
                raise AssertionError(
                    f"{position_of(place)}: {value_name(value)} was "
                    f"{layout_of(layout.sort).show(bits)}, but '{analysis.name}' gives it {said}"
                )
