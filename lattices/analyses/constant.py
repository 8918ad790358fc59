"""The `constant` analysis: folding on facts, which also finds the code that can run."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Operation

from ...dataflow import TOP, Reader, SparseForward
from ...dataflow.graph import Node, Segment
from ...ir.algebra import TRUE, Term, any_of, constant, int_sort
from ...ir.algebra.identities import notable_values
from ...ir.folding import VARIES, fold_op
from ...ir.materialize import origin_of
from ...ir.models import OpModel
from ...ir.models.literals import Literal, literal_of
from ...ir.models.parts import Convert
from ...ir.semantics import Elementwise, Layout, Structured, Unknown, Unsupported, layout_of
from ..domains.constants import POISON, Constant
from ..domains.members import PARTIAL, Converted, MemberLattice, is_small, join, of_lanes, whole
from .conversions import Conversions
from .members import MemberFacts

if TYPE_CHECKING:
    from ...dataflow.graph import Nest
    from .structured import SpaceFolder


class Constants(SparseForward[Any]):
    """Which values are constants, and which code can run."""

    name = "constant"
    lattice = MemberLattice()
    is_local = True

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
        return fact.value if type(fact) is Constant and isinstance(fact.value, int) else None

    def evaluator(self, reader: Reader) -> ConstantFolder:
        return ConstantFolder(reader)

    def conclude(self, facts: list[Any]) -> list[Any]:
        return facts if PARTIAL.isdisjoint(map(type, facts)) else list(map(whole, facts))


def as_operand(fact: Any) -> Literal | Unknown:
    """A constant's fact, as folding takes it."""
    return fact.value if type(fact) is Constant else VARIES


def _is_selection(node: Node, model: OpModel) -> bool:
    """Whether the op picks one of two values whole, which needs no layout for them."""
    if not isinstance(model.meaning, Elementwise) or "select" not in model.meaning.primitives:
        return False
    type = node.op.results[0].type
    return node.op.operand_types == (i1, type, type)


class ConstantFolder:
    """Folds on facts alone. The IR is not touched, since the facts are still guesses."""

    def __init__(self, reader: Reader) -> None:
        self._models = reader.models
        self._members = MemberFacts(self._models)
        self._conversions = Conversions(reader, self._members)
        self._reader = reader
        self._origin = cache(partial(origin_of, models=self._models))
        self._constants: dict[tuple[OpModel, int, int], tuple[Any, object]] = {}

    @cached_property
    def _spaces(self) -> SpaceFolder:
        from .structured import SpaceFolder

        return SpaceFolder(self._reader, self.evaluate)

    def of_nest(self, nest: Nest, inputs: list[Any]) -> list[Any]:
        return self._spaces.of_nest(nest, inputs)

    def _fact(self, value: Literal, layout: Layout | None, model: OpModel) -> Any:
        if value is None:
            return POISON
        if isinstance(value, tuple) and None in value:
            return of_lanes(value, layout) if layout and is_small(layout) else TOP
        return tuple.__new__(Constant, (value, layout, *self._origin(model)))

    def _made_by(self, model: OpModel, fact: Any) -> Any:
        """`fact`, in the dialect of the op that gives it."""
        if type(fact) is not Constant or fact.is_distinct or fact.layout is None:
            return fact
        return self._fact(fact.value, fact.layout, model)

    def evaluate(self, node: Node, operands: list[Any]) -> Any:
        model = node.model
        if model is None:
            return TOP
        if type(model.meaning) is Elementwise:
            numbers = node.operands
            if model.operands == 2 and numbers[0] != numbers[1]:
                if (result := self._binary(node, model, *operands)) is not None:
                    return result
            elif 0 < operands.count(TOP) == model.operands == len(set(numbers)):
                return TOP
        elif model.meaning and node.op.regions:
            return TOP
        if model.part is None and PARTIAL.isdisjoint(map(type, operands)):
            return self._of_wholes(node, model, operands)
        facts = self._of_members(node, model, operands)
        if facts is not None:
            return facts[0] if len(facts) == 1 else list(facts)
        return self._of_wholes(node, model, list(map(whole, operands)))

    def _of_members(self, node: Node, model: OpModel, operands: list[Any]) -> Sequence[Any] | None:
        """The results' facts, where members or a cast's origin say more than folding does."""
        part = model.part and model.part(node.op)
        if isinstance(part, Convert):
            if facts := self._conversions.cast(node, operands):
                return facts
        elif operands and operands.count(TOP) == len(operands):
            return [TOP]
        elif part is not None and (facts := self._members.evaluate(node, part, operands)):
            return [self._made_by(model, fact) for fact in facts]
        if PARTIAL.isdisjoint(map(type, operands)):
            return None
        if _is_selection(node, model):
            return [self._chosen(node, model, operands)]
        return self._by_lanes(node, model, operands)

    def _by_lanes(self, node: Node, model: OpModel, operands: list[Any]) -> Sequence[Any] | None:
        semantics = node.semantics(self._models)
        facts = semantics and self._members.by_lanes(semantics, operands)
        if not facts or all(fact is TOP for fact in facts):
            return None
        return [self._made_by(model, fact) for fact in facts]

    def _of_wholes(self, node: Node, model: OpModel, operands: list[Any]) -> Any:
        if model.meaning is None:
            if model.constant:
                return self._constant_op(node, model)
            if model.fold:
                return self._folded(node, model, operands)
            return self._described(node, model) if model.action and node.results[1:] else TOP
        return self._folded(node, model, operands)

    def _binary(self, node: Node, model: OpModel, x: Any, y: Any) -> Any:
        """A short cut through `_folded` for what most ops are, or None where it does not apply."""
        if x is TOP or y is TOP:
            other = y if x is TOP else x
            if other is TOP:
                return TOP
            if type(other) is not Constant or type(other.value) is not int or not other.layout:
                return None
            return None if other.value in notable_values(other.layout.sort) else TOP
        if type(x) is not Constant or type(y) is not Constant:
            return None
        if type(x.value) is not int or type(y.value) is not int or len(node.results) != 1:
            return None
        semantics = node.semantics(self._models)
        if not (semantics and semantics.formula and semantics.is_scalar) or semantics.narrow:
            return None
        results = semantics.formula.fold(x.value, y.value)
        return self._fact(results[0], semantics.signature.results[0], model) if results else TOP

    def _is_dynamic(self, op: Operation) -> bool:
        layouts = map(self._models.layout, (*op.operand_types, *op.result_types))
        return any(layout and layout.size < 0 for layout in layouts)

    def _folded(self, node: Node, model: OpModel, operands: list[Any]) -> Any:
        op, models = node.op, self._models
        semantics = node.semantics(models) if model.meaning else None
        if semantics is None:
            if _is_selection(node, model):
                return self._chosen(node, model, operands)
            is_distinct = model.meaning and any(x is not TOP and x.is_distinct for x in operands)
            has_space = type(model.meaning) is Structured and not op.regions
            if is_distinct or not (model.fold or has_space):
                return TOP
        elif formula := semantics.formula:
            if formula.primitive == "select":
                chosen = self._selected(model, semantics.signature.results[0], *operands)
                if chosen is not None:
                    return chosen
            if POISON in operands and formula.is_strict:
                return POISON
        is_dynamic = (
            model.meaning and not (semantics and semantics.is_scalar) and self._is_dynamic(op)
        )
        if is_dynamic and (facts := self._spaces.of_op(node, operands)):
            return [self._made_by(model, fact) for fact in facts]
        results = fold_op(op, model, semantics, list(map(as_operand, operands)), models)
        if results is None and semantics is None:
            return self._described(node, model) if model.action else TOP
        if results is None and semantics and not semantics.is_scalar:
            is_mixed = 0 < operands.count(TOP) < len(operands)
            if is_mixed and (facts := self._by_lanes(node, model, operands)):
                return facts[0] if len(facts) == 1 else facts
        if results is None:
            return TOP
        layouts = semantics.signature.results if semantics else map(models.layout, op.result_types)
        facts = [self._fact(*result, model) for result in zip(results, layouts, strict=True)]
        return facts[0] if len(facts) == 1 else facts

    def _described(self, node: Node, model: OpModel) -> list[Any]:
        return [self._made_by(model, x) for x in self._conversions.descriptors.results(node.op)]

    def _chosen(self, node: Node, model: OpModel, operands: list[Any]) -> Any:
        return self._selected(model, self._models.layout(node.op.results[0].type), *operands) or TOP

    def _selected(
        self, model: OpModel, layout: Layout | None, condition: Any, if_true: Any, if_false: Any
    ) -> Any:
        """The arm that `select` passes on, unless that differs from lane to lane."""
        if condition is TOP or condition is POISON:
            arm = join(if_true, if_false) if condition is TOP else POISON
        elif condition.value in (0, 1, (0,), (1,)):
            arm = if_true if condition.value in (1, (1,)) else if_false
        else:
            return None
        if arm is TOP or arm is POISON or type(arm) is Converted:
            return arm
        return self._made_by(model, arm) if arm.layout is layout else None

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
