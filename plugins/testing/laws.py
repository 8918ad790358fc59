"""The laws that the engine relies on: a lattice's, and that transfers and hooks are monotone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any

from ...dataflow import TOP, Analysis, Companion, Lattice, PointFacts, ValueFacts
from ...dataflow.analysis import AnalysisRef
from ...dataflow.fixpoint.lattice import absorbing, defines
from ...dataflow.reopening import solved_with
from ..host.api import Program
from ..host.registry import Registry, default_registry
from .monotonicity import Monotonicity, Samples, distinct
from .programs import solved


def check_laws(
    subject: AnalysisRef | Lattice[Any],
    *programs: Program,
    samples: Iterable[Any] = (),
    registry: Registry | None = None,
) -> None:
    """Assert the lattice laws and, for an analysis, that its transfers and hooks are monotone.

    They are tried on `samples`, on the lattice's own, and on the facts that the analysis finds in
    `programs`. The default program has every integer op; give others to reach the rest. Analyses
    that are solved together with it are checked too.
    """
    __tracebackhide__ = True
    samples = list(samples)
    if isinstance(subject, Lattice):
        _check_lattice(subject, distinct([*samples, *subject.samples()]), str)
        return
    analysis = _resolve(subject, registry or default_registry())
    if given := [*samples, *analysis.lattice.samples()]:
        # A broken join may well keep the engine from converging, so it is tried first.
        _check_lattice(analysis.lattice, distinct(given), analysis.show)
    for facts in solved(analysis, programs, registry):
        if not isinstance(facts, ValueFacts | PointFacts):
            nodes = (node for graph in facts.calls.graphs for node in graph.nodes())
            seen = [fact for node in nodes for _, fact in facts.labels(node.op)]
            _check_lattice(analysis.lattice, distinct([*given, *seen]), analysis.show)
            continue
        own = (x for x in solved_with(facts) if not isinstance(x.analysis, Companion))
        group = {x: Samples(x, samples if x is facts else ()) for x in own}
        for member, found in group.items():
            for each in filter(None, found.for_laws()):
                _check_lattice(member.analysis.lattice, each, member.analysis.show)
        for member in group:
            Monotonicity(member, group).check()


def _resolve(subject: AnalysisRef, registry: Registry) -> Analysis[Any]:
    if isinstance(subject, str):
        return registry.analysis(subject)
    return subject() if isinstance(subject, type) else subject


def _check_lattice(
    lattice: Lattice[Any], samples: Sequence[Any], show: Callable[[Any], str]
) -> None:
    __tracebackhide__ = True
    assert samples, "there are no facts to try the laws on: give some as `samples`"
    ends = [end for end in (lattice.bottom, lattice.top) if end is not None]
    samples = [*samples, *(end for end in ends if end not in samples)]
    for failure, law in _laws(lattice).items():
        for facts in product(samples, repeat=law.__code__.co_argcount):
            if not law(*facts):
                raise AssertionError(f"{failure}, for {' and '.join(map(show, facts))}")


def _laws(lattice: Lattice[Any]) -> dict[str, Callable[..., bool]]:
    top, bottom, has_leq = lattice.top, lattice.bottom, defines(lattice, "leq")
    join = absorbing(lattice.join) if top is None else lattice.join

    def leq(a: Any, b: Any) -> bool:
        if top is None and (a is TOP or b is TOP):
            return b is TOP
        return lattice.leq(a, b)

    def same(a: Any, b: Any) -> bool:
        return a == b or (has_leq and leq(a, b) and leq(b, a))

    def narrows(new: Any, old: Any) -> bool:
        return old is TOP or (leq(new, found := lattice.narrow(old, new)) and leq(found, old))

    order: dict[str, Callable[..., bool]] = {
        "leq is not reflexive": lambda a: leq(a, a),
        "leq is not transitive": lambda a, b, c: not (leq(a, b) and leq(b, c)) or leq(a, c),
        "leq does not put a fact below its join": lambda a, b: leq(a, join(a, b)),
        "leq holds though the join is larger": lambda a, b: not leq(a, b) or leq(join(a, b), b),
        "leq puts top below bottom": lambda a: (
            a != top or a == bottom or bottom is None or not leq(a, bottom)
        ),
    }
    return {
        **(order if has_leq else {}),
        "join is not idempotent": lambda a: same(join(a, a), a),
        "join is not commutative": lambda a, b: same(join(a, b), join(b, a)),
        "join is not associative": lambda a, b, c: same(join(join(a, b), c), join(a, join(b, c))),
        "top does not cover everything": lambda a: top is None or leq(a, top),
        "bottom is not below everything": lambda a: bottom is None or leq(bottom, a),
        "widen does not cover the join": lambda a, b: (
            join(a, b) is TOP or leq(join(a, b), lattice.widen(a, join(a, b)))
        ),
        "narrow is not between a fact and its join": lambda a, b: narrows(a, join(a, b)),
    }
