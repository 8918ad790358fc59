"""The laws that the engine relies on: a lattice's, and the monotonicity of transfer functions."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from ...dataflow import TOP, Analysis, Lattice, PointFacts, ValueFacts
from ...dataflow.analysis import EVERY_OP, AnalysisRef
from ...dataflow.graph import FlowGraph, Node
from ...dataflow.propagation import Propagation
from ...ir.adapter.nodes import op_name
from ...ir.semantics import Structured
from ...ir.text import position_of
from ..host.api import Program, analyze, module_of
from ..host.registry import Registry, default_registry
from .programs import stock_program

_MAX_SAMPLES = 14
_TRIALS_FOR_EACH_KIND_OF_OP = 300

_Binary = Callable[[Any, Any], Any]


def check_laws(
    subject: AnalysisRef | Lattice[Any],
    *programs: Program,
    samples: Iterable[Any] = (),
    registry: Registry | None = None,
) -> None:
    """Assert the lattice laws and, for an analysis, that its transfer functions are monotone.

    They are tried on `samples`, on the lattice's own, and on the facts that the analysis finds in
    `programs`. The default program has every integer op; give others to reach the rest.
    """
    __tracebackhide__ = True
    samples = list(samples)
    if isinstance(subject, Lattice):
        _check_lattice(subject, subject.join, _distinct([*samples, *subject.samples()]), str)
        return
    registry = registry or default_registry()
    for program in programs or (stock_program(),):
        module = module_of(program, registry)
        analysis = _resolve(subject, registry)
        given = [*samples, *analysis.lattice.samples()]
        if given:
            # A broken join may well keep the engine from converging, so it is tried first.
            _check_lattice(analysis.lattice, analysis.lattice.join, _distinct(given), analysis.show)
        facts = analyze(module, analysis, registry=registry)
        if isinstance(facts, ValueFacts | PointFacts):
            _Monotonicity(facts, given).check()
        else:
            nodes = (node for graph in facts.calls.graphs for node in graph.nodes())
            seen = [fact for node in nodes for _, fact in facts.labels(node.op)]
            lattice = analysis.lattice
            _check_lattice(lattice, lattice.join, _distinct([*given, *seen]), analysis.show)


def _resolve(subject: AnalysisRef, registry: Registry) -> Analysis[Any]:
    if isinstance(subject, str):
        return registry.analyses[subject]
    return subject() if isinstance(subject, type) else subject


def _distinct(facts: Iterable[Any]) -> list[Any]:
    """Some of `facts`, spread evenly. They need not be hashable."""
    found: list[Any] = []
    for fact in facts:
        if fact is not None and len(found) < 16 * _MAX_SAMPLES and fact not in found:
            found.append(fact)
    return found[:: -(-len(found) // _MAX_SAMPLES) or 1]


def _check_lattice(
    lattice: Lattice[Any], join: _Binary, samples: Sequence[Any], show: Callable[[Any], str]
) -> None:
    __tracebackhide__ = True
    assert samples, "there are no facts to try the laws on: give some as `samples`"
    ends = [end for end in (lattice.bottom, lattice.top) if end is not None]
    samples = [*samples, *(end for end in ends if end not in samples)]
    widen = lattice.widen

    def covers(a: Any, b: Any) -> bool:
        return join(a, b) == a

    laws: dict[str, Callable[..., bool]] = {
        "join is not idempotent": lambda a: join(a, a) == a,
        "join is not commutative": lambda a, b: join(a, b) == join(b, a),
        "join is not associative": lambda a, b, c: join(join(a, b), c) == join(a, join(b, c)),
        "top does not cover everything": lambda a: lattice.top is None or covers(lattice.top, a),
        "bottom is not below everything": lambda a: (
            lattice.bottom is None or covers(a, lattice.bottom)
        ),
        "widen does not cover the join": lambda a, b: (
            join(a, b) is TOP or covers(widen(a, join(a, b)), join(a, b))
        ),
    }
    for failure, law in laws.items():
        for facts in product(samples, repeat=law.__code__.co_argcount):
            if not law(*facts):
                raise AssertionError(f"{failure}, for {' and '.join(map(show, facts))}")


class _Monotonicity:
    """Raises one input of a transfer function at a time, and sees that no output falls."""

    def __init__(self, facts: ValueFacts[Any] | PointFacts[Any], given: Sequence[Any]) -> None:
        run = facts.analysis.begin(facts.manager)
        assert run is not None
        self.run, self.analysis, self.join, self.facts = run, facts.analysis, run.join, facts
        self.random = random.Random(0)
        self.is_dense = isinstance(facts, PointFacts)
        seen: dict[Hashable, list[Any]] = {}
        for part in facts.parts.values():
            if self.is_dense:
                seen.setdefault(None, []).extend(part.facts)
                continue
            for value, fact in zip(part.graph.values, part.facts, strict=True):
                if value is not None:
                    seen.setdefault(value.type, [run.unknown(value.type)]).append(fact)
        self.samples = {group: _distinct([*found, *given]) for group, found in seen.items()}

    def check(self) -> None:
        __tracebackhide__ = True
        for samples in filter(None, self.samples.values()):
            _check_lattice(self.analysis.lattice, self.join, samples, self.analysis.show)
        kinds: dict[Hashable, list[Node]] = {}
        for graph in (part.graph for part in self.facts.parts.values()):
            for node in (node for segment in graph.segments for node in segment.nodes):
                if type(node) is Node and (self.is_dense or self.has_transfer(node)):
                    kind = op_name(node.op), node.semantics(graph.models)
                    kinds.setdefault(kind, []).append(node)
        for nodes in kinds.values():
            for _ in range(_TRIALS_FOR_EACH_KIND_OF_OP):
                self.try_raising(self.random.choice(nodes))

    def has_transfer(self, node: Node) -> bool:
        """What is derived for an index space gives up on long reductions, as widening does."""
        keys = (op_name(node.op), EVERY_OP)
        is_own = not self.analysis.transfers.keys().isdisjoint(keys)
        is_derived = node.model and isinstance(node.model.meaning, Structured) and not is_own
        return bool(node.operands and node.results and not is_derived)

    def groups(self, node: Node) -> Iterator[tuple[object, Hashable]]:
        """Each input of the node's transfer function, and the group of facts that it can have."""
        if self.is_dense:
            yield None, None
            return
        for value in node.op.operands if self.run.direction > 0 else node.op.results:
            yield value, value.type

    def frame(self, graph: FlowGraph) -> Propagation:
        frame = getattr(self.run, "frame", None)
        return frame if frame and frame.graph is graph else self.run.reopen(self.facts.of(graph))

    def try_raising(self, node: Node) -> None:
        __tracebackhide__ = True
        inputs = list(self.groups(node))
        low = {name: self.random.choice(self.samples[group]) for name, group in inputs}
        name, group = self.random.choice(inputs)
        high = {**low, name: self.join(low[name], self.random.choice(self.samples[group]))}
        arguments = [[facts[name] for name, _ in inputs] for facts in (low, high)]
        frame = self.frame(node.segment.graph)
        below, above = (frame.transfer(node, facts) for facts in arguments)
        for x, y in zip(below, above, strict=True):
            if x is not None and (y is None or self.join(x, y) != y):
                first, second = (", ".join(map(self.analysis.show, facts)) for facts in arguments)
                raise AssertionError(
                    f"{position_of(node.op)}: the transfer for '{op_name(node.op)}' is not "
                    f"monotone: ({first}) gives {self.analysis.show(x)}, but the larger "
                    f"({second}) gives {'no fact' if y is None else self.analysis.show(y)}"
                )
