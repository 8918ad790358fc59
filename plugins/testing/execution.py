"""Soundness against real runs, for each of the four kinds of analysis."""

from __future__ import annotations

from ...dataflow import PointFacts, SparseBackward, SparseForward
from ...dataflow.analysis import AnalysisRef
from ...ir.interpreter import Handler
from ..host.api import Program
from ..host.registry import Registry
from .demands import DemandCheck
from .programs import solved
from .runs import Subject
from .states import StateCheck
from .values import ValueCheck


def check_execution(
    analysis: AnalysisRef,
    *programs: Program,
    runs: int = 12,
    handler: Handler | None = None,
    registry: Registry | None = None,
) -> int:
    """Run each public function, and assert that the facts hold, in the context of each call.

    A sparse forward analysis needs `contains`. A dense one may have `holds`, and a sparse backward
    one `demanded`. A function with arguments runs `runs` times, on seeded ones. A run counts as far
    as it gets before UB or an op that cannot be run, which gets a warning. `handler` runs the ops
    that have no meaning. Gives the number of values or states that were checked.
    """
    __tracebackhide__ = True
    checked = 0
    for facts in solved(analysis, programs, registry):
        is_forward = isinstance(facts.analysis, SparseForward)
        subject = Subject(facts, handler, invents=not is_forward)
        if isinstance(facts, PointFacts):
            check = StateCheck(subject)
        elif isinstance(facts.analysis, SparseBackward):
            check = DemandCheck(subject)
        else:
            assert is_forward, "only the four kinds of analysis can be checked against runs"
            assert facts.analysis.overrides("contains"), (
                "a sparse forward analysis needs `contains`; for taint use `check_dependence`"
            )
            check = ValueCheck(subject)
        for start in subject.starts(runs):
            check.check(start)
        checked += check.count
        subject.warn()
    assert checked, "no run came to any fact that claims something, so nothing was checked"
    return checked
