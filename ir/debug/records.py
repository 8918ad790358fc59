"""A debug op that is outside the IR."""

from __future__ import annotations

from typing import TypeAlias

from xdsl.ir import Block, Operation, SSAValue

from ..adapter.nodes import operands_of
from ..models import Debug, Edits, Models
from ..symbols import references_of

Place: TypeAlias = Operation | Block
"""Before an op, or at the end of a block that has lost its last op."""


class Subject:
    """The value that some records speak of, or another subject that has taken them over."""

    def __init__(self, value: SSAValue | Subject | None) -> None:
        self.value = value

    def current(self) -> SSAValue | None:
        value, passed = self.value, list[Subject]([self])
        while isinstance(value, Subject):
            passed.append(value)
            value = value.value
        for each in passed[:-1]:
            each.value = passed[-1]
        return value


class Record:
    def __init__(self, op: Operation, debug: Debug, subject: Subject | None) -> None:
        self.op = op
        """Without its operand. Several records may share one."""
        self.debug, self.subject = debug, subject
        self.is_stale = False
        """The memory that it points at may no longer hold the variable's value."""

    @property
    def value(self) -> SSAValue | None:
        return self.subject and self.subject.current()


def debug_of(op: Operation, models: Models) -> Debug | None:
    """It goes by the op's name, since no attribute can make a debug op do anything."""
    model = models.by_name(op)
    if model is None or model.edits is None or model.steers or len(operands_of(op)) > 1:
        return None
    return (model.edits if isinstance(model.edits, Edits) else model.edits(op)).debug


def is_fixed(op: Operation, models: Models) -> bool:
    """Whether `op` gives the same anywhere, whatever else is erased."""
    model = None if operands_of(op) else models.of(op)
    return bool(model and (model.constant or model.freezes)) and not references_of(op)
