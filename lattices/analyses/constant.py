"""The `constant` analysis: folding on facts, which also finds the code that can run."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from xdsl.ir import Attribute

from ...dataflow import TOP, SparseForward
from ...dataflow.graph.flow import Node, Segment
from ...dataflow.sparse.forward import ForwardPropagation
from ...ir.algebra import TRUE, Term, any_of, constant, int_sort
from ...ir.algebra.identities import notable_values
from ...ir.folding import fold_op
from ...ir.materialize import origin_of
from ...ir.models import OpModel
from ...ir.models.literals import Literal, literal_of
from ...ir.semantics import Elementwise, Layout, Unknown, Unsupported, layout_of
from ..domains.constants import POISON, Constant, ConstantLattice
from .definitions import Definitions, as_operand


class Constants(SparseForward[Any]):
    """Which values are constants, and which code can run."""

    name = "constant"
    lattice = ConstantLattice()

    def contains(self, fact: Any, x: Term) -> Term:
        if fact is TOP or isinstance(fact.value, Attribute):
            return TRUE
        lanes = fact.value if isinstance(fact.value, tuple) else (fact.value,)
        if x.bits is not None and x.bits in lanes:
            return TRUE
        allowed = [bits for bits in dict.fromkeys(lanes) if bits is not None]
        found = any_of(x.bitcast(int_sort(x.width)).eq(bits) for bits in allowed)
        if x.sort.is_float:
            found |= x.is_nan() & any_of(constant(bits, x.sort).is_nan() for bits in allowed)
        return found

    def to_json(self, fact: Any) -> Any:
        bits = None if isinstance(fact.value, Attribute) else fact.value
        return {"bits": bits, "dialects": sorted(fact.dialects)}

    def as_constant(self, fact: Any) -> int | None:
        return fact.value if fact is not TOP and isinstance(fact.value, int) else None

    def evaluator(self, run: ForwardPropagation) -> ConstantFolder:
        return ConstantFolder(run)


class ConstantFolder:
    """Folds on facts alone. The IR is not touched, since the facts are still guesses."""

    def __init__(self, run: ForwardPropagation) -> None:
        self._models = run.graph.models
        self._join = run.join
        self._definitions = Definitions(run)
        self._origin = cache(partial(origin_of, models=self._models))
        self._constants: dict[tuple[OpModel, int, int], tuple[Any, object]] = {}

    def _fact(self, value: Literal, layout: Layout | None, model: OpModel) -> Any:
        if value is None:
            return POISON
        if isinstance(value, tuple) and None in value:
            return TOP
        return tuple.__new__(Constant, (value, layout, *self._origin(model)))

    def evaluate(self, node: Node, operands: list[Any]) -> Any:
        model = node.model
        if model is None:
            return TOP
        if model.meaning is None:
            if model.constant:
                return self._constant_op(node, model)
            return self._folded(node, model, operands) if model.fold else TOP
        numbers, is_elementwise = node.operands, type(model.meaning) is Elementwise
        if model.operands == 2 and numbers[0] != numbers[1] and is_elementwise:
            result = self._binary(node, model, *operands)
            if result is not None:
                return result
        elif 0 < operands.count(TOP) == model.operands == len(set(numbers)) and is_elementwise:
            return TOP
        return self._folded(node, model, operands)

    def _binary(self, node: Node, model: OpModel, x: Any, y: Any) -> Any:
        """A short cut through `_folded` for what most ops are, or None where it does not apply."""
        if x is TOP or y is TOP:
            other = y if x is TOP else x
            if other is TOP:
                return TOP
            is_plain = type(other.value) is int
            return (
                TOP if is_plain and other.value not in notable_values(other.layout.sort) else None
            )
        if type(x.value) is not int or type(y.value) is not int or len(node.results) != 1:
            return None
        semantics = node.semantics(self._models)
        if not (semantics and semantics.formula and semantics.is_scalar) or semantics.narrow:
            return None
        results = semantics.formula.fold(x.value, y.value)
        return self._fact(results[0], semantics.signature.results[0], model) if results else TOP

    def _folded(self, node: Node, model: OpModel, operands: list[Any]) -> Any:
        op, models = node.op, self._models
        semantics = node.semantics(models) if model.meaning else None
        if semantics is None:
            is_distinct = model.meaning and any(x is not TOP and x.is_distinct for x in operands)
            if is_distinct or not model.fold:
                return TOP
        elif formula := semantics.formula:
            if formula.primitive == "select":
                chosen = self._selected(model, semantics.signature.results[0], *operands)
                if chosen is not None:
                    return chosen
            if POISON in operands and formula.is_strict:
                return POISON
        results = fold_op(op, model, semantics, list(map(as_operand, operands)), models)
        if results is None and semantics is None:
            return self._definitions.extent(node)
        if results is None and semantics and semantics.formula is None:
            results = self._definitions.extracted(node, semantics)
        if results is None:
            return TOP
        layouts = semantics.signature.results if semantics else map(models.layout, op.result_types)
        facts = [self._fact(*result, model) for result in zip(results, layouts, strict=True)]
        return facts[0] if len(facts) == 1 else facts

    def _selected(
        self, model: OpModel, layout: Layout, condition: Any, if_true: Any, if_false: Any
    ) -> Any:
        """The arm that `select` passes on, unless that differs from lane to lane."""
        if condition is TOP or condition is POISON:
            arm = self._join(if_true, if_false) if condition is TOP else POISON
        elif condition.value in (0, 1, (0,), (1,)):
            arm = if_true if condition.value in (1, (1,)) else if_false
        else:
            return None
        if arm is TOP or arm is POISON:
            return arm
        if arm.layout is not layout:
            return None
        return arm if arm.is_distinct else self._fact(arm.value, layout, model)

    def _constant_op(self, node: Node, model: OpModel) -> Any:
        assert model.constant is not None
        (result,), models = node.op.results, self._models
        try:
            value, type = model.constant(node.op), result.type
            key = (model, id(value), id(type))
            if key not in self._constants:
                fact = self._fact(literal_of(models, value, type), models.layout(type), model)
                self._constants[key] = fact, value
        except Unsupported:
            return TOP
        return self._constants[key][0]

    def decide(self, segment: Segment, inputs: list[Any]) -> tuple[Sequence[bool] | None, Any]:
        formula, count = segment.formula, len(segment.edges)
        assert formula is not None
        if POISON in inputs:
            return [False] * count, [POISON] * len(segment.computed)
        if inputs and inputs.count(TOP) == len(inputs):
            return None, [TOP] * len(segment.computed)
        if TOP in inputs:
            values = [Unknown(i) if fact is TOP else fact.value for i, fact in enumerate(inputs)]
            outcome = formula.assume(*values)
            outputs = None if outcome.ub is TRUE else [lane.value.bits for lane in outcome.results]
        else:
            outputs = formula.fold(*(fact.value for fact in inputs))
        if outputs is None:
            return None, [TOP] * len(segment.computed)
        computed = [
            TOP if bits is None else Constant(bits, layout_of(term.sort))
            for bits, term in zip(outputs[count:], formula.outputs[count:], strict=True)
        ]
        return [guard != 0 for guard in outputs[:count]], computed
