"""Applying a sparse forward analysis's transfer functions to ops, guards and loop counters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, Protocol

from ..ir.algebra import Sort, Term, subterms
from ..ir.semantics import PRIMITIVES, Formula
from .analysis import EVERY_OP, Site
from .graph import Node, Segment
from .lattice import TOP
from .refinement import Assumption, Counter

if TYPE_CHECKING:
    from .forward import ForwardPropagation, SparseForward

_Transfer = Callable[..., Any]

_SAME_AT_ANY_INDEX_WIDTH = frozenset(
    ("add", "sub", "mul", "and", "or", "xor", "trunc", "sext", "zext")
)


class Evaluator(Protocol):
    def evaluate(self, node: Node, operands: list[Any]) -> Any:
        """One fact for all the node's results, a list of them, or None for "no value yet"."""
        ...

    def decide(self, segment: Segment, inputs: list[Any]) -> tuple[Sequence[bool] | None, Any]:
        """Which edges may be taken (None for all), and the facts of the computed cells."""
        ...


class TransferEvaluator:
    def __init__(self, analysis: SparseForward[Any], run: ForwardPropagation) -> None:
        self._analysis = analysis
        self._run = run
        self._models = run.graph.models
        self._bound: dict[int, _Transfer] = {}
        self._decides = analysis.overrides("as_constant")
        self._knows_primitives = any(key in PRIMITIVES for key in analysis.transfers)

    def evaluate(self, node: Node, operands: list[Any]) -> Any:
        if self._run.hides_top and any(fact is TOP for fact in operands):
            return TOP
        transfer = self._bound.get(node.step)
        if transfer is None:
            transfer = self._bound[node.step] = self._bind(node)
        return transfer(*operands)

    def decide(self, segment: Segment, inputs: list[Any]) -> tuple[Sequence[bool] | None, Any]:
        assert segment.formula is not None and segment.exit is not None
        guards = len(segment.edges) if self._decides else 0
        if not guards and not segment.computed:
            return None, ()
        transfer = self._bound.get(segment.end)
        if transfer is None:
            outputs = segment.formula.outputs
            terms = [*outputs[:guards], *outputs[len(segment.edges) :]]
            site = Site(self._run, segment.exit, segment.end)
            transfer = self._bound[segment.end] = self._through(segment.formula, terms, site)
        facts = transfer(*inputs)
        taken = [f is TOP or self._analysis.as_constant(f) != 0 for f in facts[:guards]]
        return taken or None, facts[guards:]

    def _bind(self, node: Node) -> _Transfer:
        analysis, site = self._analysis, Site(self._run, node, node.step)
        if isinstance(node, Assumption):
            return self._assumption(node, site.narrowed((node.sort, node.sort), node.sort))
        if isinstance(node, Counter):
            bounds = self._through(node.formula, node.formula.outputs, site)
            sort = node.formula.outputs[0].sort
            site = site.narrowed((sort,) * 3, sort, node.flags)
            return lambda *facts: analysis.counter(*bounds(*facts), site=site)
        found = analysis.bind(site.name, site)
        if found is None and not node.op.regions:
            found = self._by_meaning(node, site) or analysis.bind(EVERY_OP, site)
        unknowns = [self._run.unknown(result._type) for result in node.op.results]
        answer = unknowns[0] if len(unknowns) == 1 else unknowns
        return found or (lambda *_: answer)

    def _by_meaning(self, node: Node, site: Site) -> _Transfer | None:
        if node.model and node.model.constant:
            return self._constant_op(node, site)
        semantics = node.semantics(self._models) if self._knows_primitives else None
        if semantics is None or (formula := semantics.formula) is None:
            return None
        if semantics.narrow and formula.primitive not in _SAME_AT_ANY_INDEX_WIDTH:
            return None
        sorts = [lane.value.sort for lane in formula.inputs]
        exact = site.narrowed(sorts, formula.outputs[0].sort, formula.flags)
        if formula.primitive and (found := self._analysis.bind(formula.primitive, exact)):
            return found
        if EVERY_OP in self._analysis.transfers:
            return None
        return self._through(formula, formula.outputs, site)

    def _constant_op(self, node: Node, site: Site) -> _Transfer | None:
        assert node.model is not None
        layout = self._models.layout(node.op.results[0].type)
        if layout is None or layout.members or "constant" not in self._analysis.transfers:
            return None
        literal = self._models.literal(node.op, node.model)
        lanes = literal if isinstance(literal, tuple) else (literal,)
        values = [bits for bits in dict.fromkeys(lanes) if isinstance(bits, int)]
        if not values:
            return None
        fact = reduce(self._run.join, (self._constant(bits, layout.sort, site) for bits in values))
        return lambda: fact

    def _constant(self, bits: int, sort: Sort, site: Site) -> Any:
        transfer = self._analysis.bind("constant", site.narrowed((), sort))
        fact = transfer(bits) if transfer else None
        return self._analysis.unknown(sort) if fact is None else fact

    def _assumption(self, node: Assumption, site: Site) -> _Transfer:
        assume, predicate = self._analysis.assume, node.predicate
        if node.bits is None:
            return lambda x, y: assume(predicate, x, y, site=site)
        other = self._constant(node.bits, node.sort, site)
        return lambda x: x if other is TOP else assume(predicate, x, other, site=site)

    def _through(self, formula: Formula, outputs: Sequence[Term], site: Site) -> _Transfer:
        """A transfer function for terms, made of those for their operators."""
        analysis, hides_top = self._analysis, self._run.hides_top
        positions = {lane.value: index for index, lane in enumerate(formula.inputs)}
        plan: list[tuple[_Transfer | None, list[int], Any]] = []
        for term in subterms(outputs, positions):
            transfer, default = None, analysis.unknown(term.sort)
            arguments = [positions[argument] for argument in term.arguments]
            if term.bits is not None and "constant" in analysis.transfers:
                default = self._constant(term.bits, term.sort, site)
            elif term.operator != "variable":
                exact = site.narrowed([argument.sort for argument in term.arguments], term.sort)
                transfer = analysis.bind(term.operator, exact) or analysis.bind(EVERY_OP, exact)
            positions[term] = len(positions)
            plan.append((transfer, arguments, default))
        wanted = [positions[output] for output in outputs]

        def through(*inputs: Any) -> list[Any]:
            facts = list(inputs)
            for transfer, arguments, default in plan:
                operands = [facts[position] for position in arguments]
                is_hidden = hides_top and any(fact is TOP for fact in operands)
                fact = transfer(*operands) if transfer and not is_hidden else None
                fact = fact[0] if type(fact) is list else fact
                facts.append(default if fact is None else fact)
            return [facts[position] for position in wanted]

        return through
