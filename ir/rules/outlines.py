"""An op's outline: what it is, and what defines each of its operands.

Few rules can match any one outline, and a program has few outlines. So the rules to try are worked
out once for each, and nothing is spent on a rule until an op that it could match is met.
"""

from __future__ import annotations

from collections.abc import Hashable

from xdsl.ir import Operation, OpResult

from ..adapter.nodes import operands_of

MAX_OUTLINED = 4
"""An op with more operands is known by its name alone."""


def outline_of(op: Operation) -> Hashable:
    """Ops with no operands, as constants are, all count as one kind of definition."""
    operands = operands_of(op)
    if len(operands) > MAX_OUTLINED:
        return op.__class__
    outline: list[object] = [op.__class__]
    for value in operands:
        if type(value) is OpResult:
            outline.append(value.op.__class__ if operands_of(value.op) else OpResult)
        else:
            outline.append(None)
    return tuple(outline)
