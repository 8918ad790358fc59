"""Sparse forward analyses whose facts pass through `implicit` or `refine` as they are given."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from ..fixpoint.worklist import Worklist
from ..graph.flow import FlowGraph, Segment
from ..results import FunctionValues
from .forward import ForwardPropagation, ForwardRun


class AdjustedPropagation(ForwardPropagation):
    """Past the values, each segment has a fact: the join of all that decides whether it runs."""

    def __init__(self, run: ForwardRun, graph: FlowGraph, worklist: Worklist, member: int) -> None:
        self._is_implicit = run.analysis.overrides("implicit")
        count = graph.value_count + self._is_implicit * len(graph.segments)
        super().__init__(run, graph, count, worklist, member)
        self._choices: dict[int, list[tuple[int, Sequence[int]]]] = {}
        """By the step that defines them, the values that branches choose, with the conditions."""
        for number, conditions in graph.control.choices.items() if self._is_implicit else ():
            self._choices.setdefault(graph.definers[number], []).append((number, conditions))
        self._conditions: dict[int, Sequence[Any]] = {}
        self._chosen: set[int] = set()
        self._refined: set[int] = set()

    def dependents(self, number: int) -> Sequence[int]:
        return super().dependents(number) if number < self.graph.value_count else ()

    def visit(self, step: int) -> None:
        self.step, segment = step, self.graph.segment_at(step)
        is_start = step == segment.start
        if is_start and self._is_implicit:
            self._govern(segment)
        facts: dict[int, list[Any]] = {}
        for number, conditions in self._choices.get(step, ()):
            if id(conditions) not in facts:
                facts[id(conditions)] = self._known(conditions)
            self._conditions[number] = facts[id(conditions)]
            if self.facts[number] is not None:
                self.merge(number, self.facts[number])
        if not (is_start and self._swept[segment.end]):
            super().visit(step)

    def _known(self, numbers: Sequence[int]) -> list[Any]:
        return [fact for number in numbers if (fact := self.read(number, self)) is not None]

    def _govern(self, segment: Segment) -> None:
        control = self.graph.control
        forks = control.deciders[segment]
        numbers = [x for fork in forks for x in (*control.conditions(fork), control.whether(fork))]
        if facts := self._known(numbers):
            super().merge(control.whether(segment), reduce(self.join, facts))

    def _adjusted(self, number: int, fact: Any) -> Any:
        analysis, value = self.run.analysis, self.graph.values[number]
        if conditions := self._conditions.get(number):
            given, fact = fact, analysis.chosen(fact, conditions)
            self._chosen.update(() if fact == given else (number,))
        if value is not None:
            given, fact = fact, analysis.refine(value, fact)
            self._refined.update(() if fact == given else (number,))
        if fact is None:
            raise TypeError("`implicit` and `refine` must return a fact")
        return fact

    def merge(self, number: int, fact: Any, is_head: bool = False) -> None:
        super().merge(number, self._adjusted(number, fact), is_head)

    def shrink(self, number: int, fact: Any) -> bool:
        return fact is not None and super().shrink(number, self._adjusted(number, fact))

    def solution(self) -> FunctionValues[Any]:
        governing = self.facts[self.graph.value_count :]
        del self.facts[self.graph.value_count :]
        found = super().solution()
        found.governing, found.chosen, found.refined = governing, self._chosen, self._refined
        return found
