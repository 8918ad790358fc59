"""Folding ops whose operands are constant ops, and keeping one of each constant."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, OpResult, SSAValue

from ..adapter.nodes import operands_of
from ..editor import Editor, Listener
from ..folding import VARIES, fold_op
from ..materialize import Materializer, origin_of
from ..models import OpModel
from ..models.literals import Literal
from ..semantics import Structured


class Folder(Listener):
    def __init__(self, editor: Editor, materializer: Materializer) -> None:
        self._editor = editor
        self._models = editor.models
        self._materializer = materializer
        self._literals: dict[int, Literal] = {}
        """By the `id` of an op that has no operands."""

    def modified(self, op: Operation) -> None:
        self._literals.pop(id(op), None)

    erased = modified

    def _literal(self, value: SSAValue) -> Literal:
        if type(value) is not OpResult or operands_of(value.op):
            return None
        op = value.op
        if id(op) not in self._literals:
            model = self._models.of(op)
            self._literals[id(op)] = model and self._models.literal(op, model)
        return self._literals[id(op)]

    def fold(self, op: Operation, model: OpModel) -> None:
        if model.constant:
            self._materializer.share(op, self._literal(op.results[0]))
            return
        results = self._results(op, model)
        if results is None:
            return
        dialects, _ = origin_of(model, self._models)
        pairs: list[tuple[SSAValue, SSAValue]] = []
        for result, literal in zip(op.results, results, strict=True):
            if literal is not None and result.first_use is not None:
                new = self._materializer.stand_in(result, literal, dialects, near=op)
                pairs += [] if new is None else [(result, new)]
        if pairs and len(pairs) == len(results) and not self._models.effects(op, model):
            self._editor.replace(op, [new for _, new in pairs])
        else:
            self._editor.replace_uses(pairs)

    def _results(self, op: Operation, model: OpModel) -> Sequence[Literal] | None:
        values, semantics = operands_of(op), None
        literals = list(map(self._literal, values))
        if model.meaning:
            if 0 < literals.count(None) == len(literals) == len(set(map(id, values))):
                return None
            semantics = self._models.semantics(op, model)
            if semantics is None and not isinstance(model.meaning, Structured):
                return None
            is_select = semantics and semantics.formula and semantics.formula.primitive == "select"
            if is_select and any(map(self._is_distinct, values[1:])):
                return None
        operands = [VARIES if literal is None else literal for literal in literals]
        return fold_op(op, model, semantics, operands, self._models)

    def _is_distinct(self, value: SSAValue) -> bool:
        """Whether `value` is a constant that no other dialect's may stand in for."""
        model = self._models.of(value.op) if type(value) is OpResult else None
        return bool(model and model.constant and origin_of(model, self._models)[1])
