"""What a value of a sparse backward analysis blames for its fact."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..graph.flow import Edge, Node
from ..sparse.backward import BackwardPropagation, Handover
from .reason import line_words, op_words
from .values import Blame, Causes, Lead, Suspect


class _Demand(NamedTuple):
    """What one use asks of a value."""

    fact: Any
    words: str
    fed: Sequence[Suspect]
    """The values that the use feeds."""


class BackwardCauses(Causes):
    direction = -1

    @cached_property
    def _demands(self) -> dict[int, list[_Demand]]:
        frame = self.whole.reopened.within(self.context)
        assert isinstance(frame, BackwardPropagation)
        demands: dict[int, list[_Demand]] = {}
        receivers: dict[Edge, dict[int, list[Suspect]]] = {}
        for step in frame.live_steps():
            found = self.graph.steps[step]
            for number, fact, edge in frame.demands(step):
                if step in frame.relayed:
                    use = self._handed_over(number, frame.relayed[step])
                elif isinstance(found, Node):
                    use = self._used(found, found.results)
                elif edge is not None:
                    if edge not in receivers:
                        receivers[edge] = self._receivers(edge)
                    use = _passed_on(fact, receivers[edge][number])
                elif found.call is not None and number not in found.inputs:
                    use = self._used(found.call.node, found.call.node.results)
                else:
                    op = self.graph.op_at(step)
                    use = f"it steers {op_words(op)} at {line_words(op)}", ()
                demands.setdefault(number, []).append(_Demand(fact, *use))
        for position, number in enumerate(self.graph.exit.parameters):
            demands[number] = list(self._of_callers(position, frame))
        return demands

    def _used(self, node: Node, fed: Sequence[int]) -> tuple[str, Sequence[Suspect]]:
        return f"{op_words(node.op)} at {line_words(node.op)} uses it", [(self, x) for x in fed]

    def _handed_over(self, number: int, each: Sequence[Handover]) -> tuple[str, Sequence[Suspect]]:
        fed = [taker for x in each if x.number == number for taker, _ in x.takers]
        return self._used(each[0].owner, fed)

    def _receivers(self, edge: Edge) -> dict[int, list[Suspect]]:
        """For each value that an edge or a call forwards, the parameters that receive it."""
        causes, passed, target = self, edge.values, edge.target
        if call := edge.source.call:
            causes = self.whole.within[self.context.callees[call.number]]
            passed, target = call.arguments, causes.graph.entry
        found: dict[int, list[Suspect]] = {}
        for number, parameter in zip(passed, target.parameters, strict=False):
            found.setdefault(number, []).append((causes, parameter))
        return found

    def _of_callers(self, position: int, frame: BackwardPropagation) -> Iterator[_Demand]:
        if self.context.has_unknown_callers:
            words = "it is returned to callers that are not all known"
            yield _Demand(frame.from_outside()[position], words, ())
        for context, call in self.context.callers:
            causes, result = self.whole.within[context], call.node.results[position]
            fact = causes.facts[result]
            yield _Demand(fact, *_passed_on(fact, [(causes, result)]))

    def blame(self, number: int) -> Blame:
        if number in self.part.refined:
            return self.by_hook("refine")
        own, bottom = self.facts[number], self.analysis.lattice.bottom
        demands = [x for x in self._demands.get(number, ()) if x.fact not in (None, bottom)]
        if not demands:
            return Blame(
                "no use asks anything of it" if number in self._demands else "it is unused"
            )
        demands = [demand for demand in demands if demand.fact == own] or demands
        suspects: list[Lead] = []
        for _, words, fed in demands:
            onward = [Lead((causes, x), words) for causes, x in fed if causes.facts[x] != bottom]
            if not onward:
                return Blame(words)
            suspects += onward
        return Blame(demands[0].words, suspects)


def _passed_on(fact: Any, takers: Sequence[Suspect]) -> tuple[str, Sequence[Suspect]]:
    causes, number = next((x for x in takers if x[0].facts[x[1]] == fact), takers[0])
    return f"it is passed on as {causes.name(number)}", [(causes, number)]
