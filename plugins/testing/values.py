"""Sparse forward analyses against runs: each fact must contain each value that is seen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from xdsl.ir import Block, Operation, SSAValue

from ...dataflow.explanation.reason import value_name
from ...ir.algebra import TRUE, constant
from ...ir.interpreter import Value
from ...ir.semantics import layout_of
from ...solvers.transfers.obligations import allows
from .inputs import lanes_of
from .runs import Run, Start, Subject

_Claim: TypeAlias = tuple[SSAValue, Any]
"""A value and its fact."""


class ValueCheck:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.seen: set[tuple[int, int, int]] = set()
        self.allowed: set[tuple[int, int, int]] = set()
        self.claims: dict[tuple[int, int], tuple[list[_Claim], list[_Claim]]] = {}
        contexts = subject.facts.all_contexts
        self.has_contexts = any(x.facts is not subject.facts.of(x.facts.graph) for x in contexts)

    def check(self, start: Start) -> None:
        __tracebackhide__ = True
        _ValueRun(self, start).go()

    @property
    def count(self) -> int:
        return len(self.seen)


class _ValueRun(Run):
    def __init__(self, check: ValueCheck, start: Start) -> None:
        super().__init__(check.subject, start, is_followed=check.has_contexts)
        self.check = check

    def arrived(self, place: Operation | Block, values: Sequence[Value]) -> None:
        __tracebackhide__ = True
        key = id(place), id(self.activation.facts) if self.is_followed else 0
        if key not in self.check.claims:
            self.check.claims[key] = self.claims_at(place)
        defined, narrowed = self.check.claims[key]
        for (value, fact), held in zip(defined, values, strict=False):
            self.confirm(value, fact, held, value)
        for value, fact in narrowed:
            assert isinstance(place, Operation)
            self.confirm(value, fact, self.interpreter.value_of(value), place)

    def claims_at(self, place: Operation | Block) -> tuple[list[_Claim], list[_Claim]]:
        """About the values that `place` defines, and the operands of which more is known there."""
        __tracebackhide__ = True
        self.require_reachable(place)
        part, narrowed = self.part(place), list[_Claim]()
        if isinstance(place, Operation) and place.results and not place.regions:
            operands = zip(place.operands, part.operands(place), strict=True)
            narrowed = [(value, fact) for value, fact in operands if fact is not part[value]]
        defined = place.args if isinstance(place, Block) else place.results
        return [(value, part[value]) for value in defined], narrowed

    def confirm(self, value: SSAValue, fact: Any, held: Value, place: Operation | SSAValue) -> None:
        __tracebackhide__ = True
        layout, check = self.subject.models.layout(value.type), self.check
        analysis: Any = self.subject.analysis
        if layout is None or layout.members:
            return
        for bits in lanes_of(held):
            if not isinstance(bits, int):
                continue
            check.seen.add((id(place), id(value), bits))
            for each in (fact, self.facts[value]) if check.has_contexts else (fact,):
                if (id(each), id(layout.sort), bits) in check.allowed:
                    continue
                if allows(analysis, each, constant(bits, layout.sort)) is not TRUE:
                    said = "no fact" if each is None else f"the fact {analysis.show(each)}"
                    was = f"{value_name(value)} was {layout_of(layout.sort).show(bits)}"
                    raise self.fail(place, f"{was}, but '{analysis.name}' gives it {said}")
                check.allowed.add((id(each), id(layout.sort), bits))
