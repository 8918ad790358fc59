"""Rewrites that follow from the `range` and `known-bits` analyses.

Facts hold unless a value is poison, and each rewrite here is right for poison too: a constant or
another operand may stand in for it. No op is moved or made, other than constants.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ...dataflow import FunctionValues, ValueFacts, holds
from ...dataflow.graph import FlowGraph, Node
from ...ir.adapter.nodes import dialect_of, op_name, operands_of, successors_of, walk
from ...ir.algebra import BOOL, Term, substitute, subterms
from ...ir.materialize import Materializer, origin_of
from ...ir.removal import DeadOps
from ...ir.semantics import Formula, Semantics, layout_of
from ..host.passes import transform
from ..host.workspace import Workspace
from .unsettled import unsettled

_ANALYSES = ("range", "known-bits")

_IS_FIRST_OPERAND: dict[str, Callable[[Term, Term], Term]] = {
    "smin": Term.sle,
    "smax": Term.sge,
    "umin": Term.ule,
    "umax": Term.uge,
    "and": lambda x, y: (x & ~y).eq(0),
    "or": lambda x, y: (~x & y).eq(0),
    "urem": Term.ult,
    "srem": lambda x, y: x.slt(y) & x.sgt(-y) & y.sgt(0),
}
"""When a primitive gives its first operand."""
_SYMMETRIC = frozenset(("smin", "smax", "umin", "umax", "and", "or"))


@transform("simplify-ranges", requires=_ANALYSES)
def simplify_ranges(work: Workspace) -> None:
    """Replace what ranges and known bits decide: values, comparisons and branch conditions."""
    solved = [work.facts(name) for name in _ANALYSES]
    simplifier = _Simplifier(work, solved)
    for graph in unsettled(work, *solved, step=simplifier.has_distinct):
        simplifier.run(graph)


def _identities(formula: Formula) -> Iterator[tuple[int, Term]]:
    """Each operand that may be the result, with the condition on which it is."""
    name, operands = formula.primitive, [lane.value for lane in formula.inputs]
    if name == "select":
        yield from ((1, operands[0]), (2, ~operands[0]))
    elif name in _IS_FIRST_OPERAND:
        x, y = operands
        yield 0, _IS_FIRST_OPERAND[name](x, y)
        if name in _SYMMETRIC:
            yield 1, _IS_FIRST_OPERAND[name](y, x)
        if name == "and":
            # A range tells that a low mask keeps every bit, where known bits cannot.
            yield 0, x.ule(y) & (y & (y + 1)).eq(0)


def _conditions(semantics: Semantics, formula: Formula) -> list[tuple[int, Term]]:
    """The identities that keep the result's type, and hold at every width of index."""
    signature, narrow = semantics.signature, semantics.narrow and semantics.narrow.formula
    found = list(_identities(formula))
    if narrow:
        lanes = zip(narrow.inputs, formula.inputs, strict=True)
        low_bits = (
            {low.value: whole.value.trunc(low.value.width) for low, whole in lanes} if found else {}
        )
        narrowed = substitute([condition for _, condition in _identities(narrow)], low_bits)
        found = [
            (i, condition & also) for (i, condition), also in zip(found, narrowed, strict=True)
        ]
    # An extent that is not static may be broadcast.
    is_static = signature.results[0].size >= 0
    return [
        x for x in found if is_static and signature.operand_types[x[0]] == signature.result_types[0]
    ]


def _steering_value(formula: Formula, edge: int) -> int | None:
    """A value of a branch's one input on which it takes `edge`."""
    named = {term.bits for term in subterms([formula.outputs[edge]]) if term.bits is not None}
    unnamed = next(bits for bits in count() if bits not in named)
    for bits in (unnamed & formula.inputs[0].value.sort.mask, *sorted(named)[:2], 1):
        if (
            bits <= formula.inputs[0].value.sort.mask
            and (guards := formula.fold(bits))
            and guards[edge]
        ):
            return bits
    return None


def _dialects(facts: FunctionValues[Any]) -> set[str]:
    reached = (node for node in facts.graph.nodes() if facts.live[node.segment.number])
    return set(map(dialect_of, {op_name(node.op) for node in reached}))


class _Solution(NamedTuple):
    analysis: Any
    facts: FunctionValues[Any]


class _Simplifier:
    solutions: list[_Solution]
    """Those of the function at hand."""

    def __init__(self, work: Workspace, solved: list[ValueFacts[Any]]) -> None:
        self.editor, self.models, self.solved = work.editor, work.models, solved
        self.materializer = Materializer(work.editor)
        self.dead = DeadOps(work.models)
        self.conditions: dict[Formula, list[tuple[int, Term]]] = {}
        self.relieved: set[int] = set()
        """The values that have lost a use, by `id`."""
        # The facts do not tell whether a value came from a constant that none may stand in for.
        reached = (x for facts in solved[0].parts.values() for x in facts.derived(_dialects))
        self.has_distinct = any(
            x and x.distinct for x in map(self.models.dialects.get, set(reached))
        )

    def run(self, graph: FlowGraph) -> None:
        self.solutions = [_Solution(facts.analysis, facts.of(graph)) for facts in self.solved]
        self.nodes = [
            node
            for node in self.solutions[0].facts.graph.node_of.values()
            if all(facts.is_reachable(node.op) for _, facts in self.solutions)
        ]
        for node in self.nodes:
            if node.model and node.model.constant:
                self.materializer.adopt(node.op, self.models.literal(node.op, node.model))
            elif node.model and node.model.meaning:
                self.bypass(node)
        # Last first, so that no constant is made for an op that is about to be erased.
        for node in reversed(self.nodes):
            if node.op.parent is None:
                continue
            if self.is_spent(node):
                self.relieved.update(id(x) for op in walk(node.op) for x in operands_of(op))
                self.editor.erase(node.op)
            elif operands_of(node.op):
                self.pin_operands(node)

    def bypass(self, node: Node) -> None:
        """Give the users of an op the operand that it is sure to pass on."""
        op, semantics = node.op, node.semantics(self.models)
        if semantics is None or (formula := semantics.formula) is None:
            return
        if any(map(self.materializer.pins.is_kept, op.results)):
            return
        if formula not in self.conditions:
            self.conditions[formula] = _conditions(semantics, formula)
        inputs = [lane.value for lane in formula.inputs]
        for position, condition in self.conditions[formula]:
            for analysis, facts in self.solutions:
                known = dict(zip(inputs, facts.operands(op), strict=True))
                if holds(analysis, condition, known):
                    self.editor.replace_uses([(op.results[0], operands_of(op)[position])])
                    self.relieved.add(id(op.results[0]))
                    return

    def is_spent(self, node: Node) -> bool:
        results, model = node.op.results, node.model
        return (
            not self.relieved.isdisjoint(map(id, results))
            and all(result.first_use is None for result in results)
            and model is not None
            and model.meaning is not None
            and not self.models.effects(node.op, model)
            and self.dead.is_removable(node.op)
        )

    def pin_operands(self, node: Node) -> None:
        op, operands = node.op, list(operands_of(node.op))
        pins = self.decided(node)
        for solution in self.solutions:
            analysis, facts = solution
            for position, fact in enumerate(facts.operands(op)):
                bits = None if fact is None else analysis.as_constant(fact)
                if bits is not None and self.is_worth_pinning(node, operands[position], solution):
                    pins[position] = bits
        for position, bits in sorted(pins.items()):
            operands[position] = self.constant(operands[position], bits) or operands[position]
        gone = [old for old, new in zip(operands_of(op), operands, strict=True) if old is not new]
        if gone:
            self.relieved.update(map(id, gone))
            self.editor.modify(op, operands=operands)

    def is_worth_pinning(self, user: Node, value: SSAValue, solution: _Solution) -> bool:
        """What only a branch tells is not forwarded: the arms might then no longer agree."""
        (analysis, facts), model = solution, user.model
        is_plain_use = model is not None and not model.yields and not successors_of(user.op)
        if is_plain_use or value not in facts or (model and self.is_boolean(value)):
            return True
        return facts[value] is not None and analysis.as_constant(facts[value]) is not None

    def is_boolean(self, value: SSAValue) -> bool:
        return self.models.layout(value.type) is layout_of(BOOL)

    def decided(self, node: Node) -> dict[int, int]:
        """The operand of a branch that can go only one way, and a value that sends it there."""
        op, segment = node.op, node.segment
        if segment.exit is not node or segment.formula is None or len(segment.inputs) != 1:
            return {}
        positions = [i for i, number in enumerate(node.operands) if number == segment.inputs[0]]
        if not positions or segment.computed:
            return {}
        # Which way it goes tells a Boolean's value. Any other value must do nothing but steer.
        if not self.is_boolean(operands_of(op)[positions[0]]) and (
            len(positions) > 1 or not successors_of(op)
        ):
            return {}
        ways = zip(*(facts.takes(op) for _, facts in self.solutions), strict=True)
        taken = [edge for edge, verdicts in enumerate(ways) if all(verdicts)]
        if len(taken) != 1 or len(segment.edges) == 1:
            return {}
        bits = _steering_value(segment.formula, taken[0])
        return {} if bits is None else {positions[0]: bits}

    def constant(self, value: SSAValue, bits: int) -> SSAValue | None:
        """A constant to stand for `value`, unless it is one already or must stay."""
        model = self.models.of(value.op) if isinstance(value, OpResult) else None
        layout = self.models.layout(value.type)
        if layout is None or layout.size <= 0 or (model and model.constant):
            return None
        dialects, is_distinct = (
            origin_of(model, self.models) if model and model.meaning else (frozenset(), False)
        )
        if self.has_distinct and not is_distinct:
            return None
        literal = bits if layout.is_scalar else (bits,)
        # The user's own region may allow no constant, as one that only wraps a loop does.
        owner = value.owner
        near = owner if isinstance(owner, Operation) else owner.first_op
        return near and self.materializer.stand_in(value, literal, dialects, near=near)
