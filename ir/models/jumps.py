"""Jumps that change a value's type, as those of an op that unwraps its operands do.

Such a jump makes no copy, which is what passes, proofs and the interpreter take a jump for. So the
op gets a model without its control flow, which only sparse analyses look behind.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import TYPE_CHECKING

from xdsl.ir import Operation, Region, SSAValue

from ..adapter.nodes import blocks_of, dialect_of
from ..attributes.sameness import may_be_same
from ..regions import unbounded_jumps
from .control import Computed, Jump
from .declarations import OpModel
from .memory import Effect

if TYPE_CHECKING:
    from .table import Models


@dataclass(frozen=True, eq=False, slots=True)
class Converting(OpModel):
    declared: OpModel | None = None


def may_convert(model: OpModel, models: Models) -> bool:
    """Whether the jumps of an op may pass a value to a parameter of another type."""
    dialect = models.dialects.get(dialect_of(model.name)) if model.control else None
    return dialect is not None and not dialect.keeps_types


def converting(op: Operation, models: Models) -> Converting | None:
    """The model for `op`, if one of its jumps changes a type."""
    model = models.of(op)
    if model is None or model.control is None or not may_convert(model, models):
        return None
    lasts = [block.last_op for region in op.regions for block in blocks_of(region)]
    ends = [(last, models.of(last)) for last in lasts if last is not None]
    resumes = [model.resume(op, x) for x, own in ends if model.resume and own and own.yields]
    controls = [model.control(op), *filter(None, resumes)]
    if not any(_changes_type(op, jump) for control in controls for jump in control.jumps):
        return None
    return _without_control(model, bool(op.regions) and not unbounded_jumps(op, model, models))


def _changes_type(op: Operation, jump: Jump) -> bool:
    block = jump.target.first_block if isinstance(jump.target, Region) else jump.target
    takers: Sequence[SSAValue] = op.results if block is None else block.args
    return any(
        not isinstance(value, Computed) and not may_be_same(value.type, taker.type)
        for value, taker in zip(jump.values, takers, strict=False)
    )


@lru_cache(maxsize=256)
def _without_control(model: OpModel, terminates: bool) -> Converting:
    kept = {field.name: getattr(model, field.name) for field in fields(OpModel)}
    effects = (model.effects or Effect.NONE) if terminates else Effect.ANY
    kept |= dict.fromkeys(("control", "resume", "loop", "edits"))
    return Converting(**kept | {"effects": effects, "terminates": terminates}, declared=model)
