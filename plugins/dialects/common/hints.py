"""Ops that only speak to the optimiser or the cache. They run, and no pass moves or erases them."""

from __future__ import annotations

from ....ir.models import Effect, OpModel
from ....ir.semantics import Lane, Structured, Unsupported
from ....ir.spaces import SpaceScope


def prefetch(name: str) -> OpModel:
    """It does nothing, whatever its address."""
    return OpModel(name, meaning=Structured(lambda at, *_: None), effects=Effect.ANY, varies=True)


def assumption(name: str) -> OpModel:
    """Its first operand must be true. What any others promise is not checked."""
    return OpModel(name, meaning=Structured(_assume), effects=Effect.ANY, varies=True)


def _assume(at: SpaceScope, condition: Lane, *_: object) -> None:
    if not isinstance(condition, Lane) or condition.value.width != 1:
        raise Unsupported("a condition that is not a boolean")
    at.ub_if(condition.poison | ~condition.value, "the assumption does not hold")
