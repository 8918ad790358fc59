"""Purity is three facts, because erasing an op and running it early ask different things."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from .adapter.nodes import operands_of, successors_of
from .algebra import FALSE, Term, substitute
from .models import Effect, Models, OpModel
from .semantics import Data, Formula, Lane, Semantics, Unknown

_LEAVES_A_TRACE = Effect.WRITE | Effect.FREE | Effect.OBSERVABLE
_MAX_DISTINCT_LANES = 256


class Purity(NamedTuple):
    effects: Effect = Effect.NONE
    may_ub: bool = False
    """It may trigger undefined behaviour, or give what its specification leaves undefined."""
    may_not_terminate: bool = False

    @property
    @cache  # noqa: B019 (there are few purities, and operations on flags are slow)
    def is_removable(self) -> bool:
        """Whether it may be erased when its results are unused."""
        return not (self.effects & _LEAVES_A_TRACE or self.may_not_terminate)

    @property
    def is_speculatable(self) -> bool:
        """Whether it may run where it would not have run."""
        return self == PURE

    @cache  # noqa: B019
    def __or__(self, other: Purity) -> Purity:
        may_not_terminate = self.may_not_terminate or other.may_not_terminate
        both = Purity(self.effects | other.effects, self.may_ub or other.may_ub, may_not_terminate)
        return PURE if both == PURE else both

    def __str__(self) -> str:
        words = [str(effect.name).lower() for effect in Effect if effect in self.effects]
        words = ["any effect"] if self.effects == Effect.ANY else words
        words += ["may-ub"] * self.may_ub + ["may-not-terminate"] * self.may_not_terminate
        return ", ".join(words) or "pure"


PURE = Purity()
IMPURE = Purity(Effect.ANY, may_ub=True, may_not_terminate=True)
_MAY_UB = Purity(may_ub=True)


def purity_of(op: Operation, model: OpModel | None, models: Models) -> Purity:
    """What can be said of an op alone. The `purity` analysis also sees into regions and calls."""
    if model is None or model.call or op.regions or successors_of(op):
        return IMPURE
    return own_purity(op, model, models)


def own_purity(op: Operation, model: OpModel, models: Models) -> Purity:
    """The op's own part, leaving out its control flow, its regions and its callee."""
    effects = models.effects(op, model)
    if effects == Effect.ANY:
        return IMPURE
    is_safe = models.speculatable(op, model) or model.constant is not None
    if not is_safe and (semantics := models.semantics(op, model)) is not None:
        is_safe = _has_no_hazard(semantics, op, models) and (
            semantics.narrow is None or _has_no_hazard(semantics.narrow, op, models)
        )
    if not effects:
        return PURE if is_safe else _MAY_UB
    return Purity(effects, not is_safe)


def _operands(operands: Sequence[SSAValue], models: Models) -> list[Data | Unknown]:
    """Only a constant op counts as known: a fact from an analysis may be about poison."""
    known = map(models.constant_bits, operands)
    return [Unknown(index) if data is None else data for index, data in enumerate(known)]


def is_safe_on_constants(formula: Formula, operands: Sequence[SSAValue], models: Models) -> bool:
    """Whether `formula` has no hazard, whatever the operands that are not constants may be."""
    return is_ruled_out(formula.outcome.hazard, formula, operands, models)


def is_ruled_out(
    condition: Term, formula: Formula, operands: Sequence[SSAValue], models: Models
) -> bool:
    """Whether the constants among `operands` make a condition on the formula's inputs false."""
    if condition is FALSE:
        return True
    choices = [
        (data,) if isinstance(data, int | Unknown) or data is None else tuple(dict.fromkeys(data))
        for data in _operands(operands, models)
    ]
    if math.prod(map(len, choices)) > _MAX_DISTINCT_LANES:
        return False
    return all(_is_false(condition, formula, lanes) for lanes in product(*choices))


@lru_cache(maxsize=4096)
def _is_false(condition: Term, formula: Formula, lanes: tuple[int | Unknown | None, ...]) -> bool:
    known: dict[Term, Term] = {}
    for formal, bits in zip(formula.inputs, lanes, strict=True):
        if not isinstance(bits, Unknown):
            known.update(zip(formal, Lane.of(bits, formal.value.sort), strict=True))
    return substitute([condition], known)[0] is FALSE


def _has_no_hazard(semantics: Semantics, op: Operation, models: Models) -> bool:
    if semantics.formula:
        return is_safe_on_constants(semantics.formula, operands_of(op), models)
    outcome = semantics.assume(_operands(operands_of(op), models))
    return outcome is not None and outcome.hazard is FALSE
