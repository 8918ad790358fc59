"""What can be told of the choice that a branch or a region op makes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ....ir.adapter.nodes import operands_of
from ....ir.algebra import TRUE
from ....ir.models import Control, Models, either_way
from ....ir.semantics import Data, Unknown

Knowledge = Callable[[SSAValue], Data]
"""The bits of a value, or None if it is not known to be a constant."""


class Decision(NamedTuple):
    position: int
    """Of the jump that is taken."""
    computed: Sequence[int | None] = ()


def control_of(op: Operation, models: Models) -> Control:
    model = models.of(op)
    assert model is not None and model.control is not None
    return model.control(op)


def decide(control: Control, models: Models, known: Knowledge) -> Decision | None:
    """The jump that is always taken, unless there is UB. One that surely has UB is left alone."""
    jumps, choice = control
    if choice is None:
        return Decision(0) if len(jumps) == 1 else None
    identities = list(map(id, choice.inputs))
    inputs = [
        bits if isinstance(bits := known(value), int) else Unknown(identities.index(id(value)))
        for value in choice.inputs
    ]
    unknown = [each for each in inputs if isinstance(each, Unknown)]
    if len(inputs) == len(unknown) == 1 or (formula := models.formula(choice)) is None:
        return None
    if unknown:
        outcome = formula.assume(*inputs)
        outputs = None if outcome.ub is TRUE else [lane.value.bits for lane in outcome.results]
    else:
        outputs = formula.fold(*inputs)
    if outputs is None or 1 not in outputs[: len(jumps)]:
        return None
    return Decision(outputs.index(1), outputs[len(jumps) :])


def condition_of(control: Control) -> SSAValue | None:
    """The condition of a choice that goes `either_way`."""
    choice = control.choice
    if choice is None or len(choice.inputs) != 1:
        return None
    (condition,) = choice.inputs
    return condition if choice.function is either_way(condition).function else None


def negated(condition: SSAValue, models: Models) -> SSAValue | None:
    """The value that `condition` is the negation of, in whatever dialect that is said."""
    if not isinstance(condition, OpResult) or len(condition.op.results) != 1:
        return None
    op = condition.op
    known = list(map(models.constant_bits, operands_of(op)))
    if known.count(None) != 1:
        return None
    position = known.index(None)
    source, model = operands_of(op)[position], models.of(op)
    semantics = model and source.type == condition.type and models.semantics(op, model)
    if not semantics or not semantics.formula:
        return None
    for given, expected in ((0, 1), (1, 0), (None, None)):
        known[position] = given
        if semantics.formula.fold(*known) != (expected,):
            return None
    return source
