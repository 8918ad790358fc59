"""The models without what a proof cannot follow.

The encoding and its replay both use these, so that the interpreter never runs an op by a meaning
where the encoding took it for an unknown function or an event.
"""

from __future__ import annotations

from dataclasses import replace

from xdsl.ir import Operation

from ...ir.adapter.nodes import dialect_of, operands_of
from ...ir.algebra import FALSE
from ...ir.models import Allocate, Effect, Free, Models, OpModel
from ...ir.semantics import Formula
from .cells import cell_action


def _is_unknown_function(formula: Formula) -> bool:
    """A primitive with a flag that has no meaning is not one: rules rewrite it by that flag."""
    return formula.is_opaque or (formula.unprovable is not None and formula.primitive is None)


class ProvableModels(Models):
    def __init__(self, full: Models) -> None:
        vars(self).update(vars(full))
        self.full = full
        self._by_op: dict[Operation, OpModel | None] = {}

    def within(self, op: Operation) -> Models:
        return self

    def of(self, op: Operation) -> OpModel | None:
        if op not in self._by_op:
            model = self.full.of(op)
            self._by_op[op] = model and self._provable(op, model)
        return self._by_op[op]

    def _provable(self, op: Operation, model: OpModel) -> OpModel:
        full = self.full
        if model.action and not self._can_follow(op, model):
            model = replace(model, action=None)
        if model.ambient:
            model = replace(model, ambient=None)
        if model.meaning is None:
            return model
        is_total, effects = model.speculatable, full.effects(op, model)
        if not (op.regions or model.freezes):
            semantics = full.semantics(op, model)
            if semantics and semantics.formula and _is_unknown_function(semantics.formula):
                is_total = semantics.formula.outcome.hazard is FALSE
            elif semantics or not self._may_be_unknown(op, model, effects):
                return model
        return replace(model, meaning=None, part=None, effects=effects, speculatable=is_total)

    def _can_follow(self, op: Operation, model: OpModel) -> bool:
        """An open dialect's allocator stays an event, so that no other may stand in for it."""
        action, dialect = cell_action(self.full, op), self.dialects.get(dialect_of(model.name))
        is_open = dialect is not None and dialect.is_open
        return action is not None and not (is_open and isinstance(action, Allocate | Free))

    def _may_be_unknown(self, op: Operation, model: OpModel, effects: Effect) -> bool:
        """Otherwise the meaning is kept, to tell the user what it lacks."""
        dialect = self.dialects.get(dialect_of(model.name))
        layouts = (self.layout(x.type) for x in (*operands_of(op), *op.results))
        is_on_data = not effects and all(layout and layout.size >= 0 for layout in layouts)
        return is_on_data or bool(dialect and dialect.is_open)
