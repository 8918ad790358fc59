"""`vector.mask`, under which an op computes something else than it does alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from xdsl.ir import Operation

from ....ir.adapter.nodes import op_name, operands_of
from ....ir.algebra import TRUE, Term
from ....ir.models import Environment
from ....ir.semantics import Unsupported
from ....ir.spaces import Array, SpaceScope


def is_on(at: SpaceScope, mask: Array | None, index: Sequence[Term]) -> Term:
    if mask is None:
        return TRUE
    bit, poison = mask[index]
    at.ub_if(poison, "a lane of the mask is poison")
    return bit


def masked(
    meanings: Mapping[str, Callable[..., Any]], at: SpaceScope, mask: Array, *passthru: Array
) -> Any:
    """`meanings` has the ops that may be inside, each of which takes a keyword `mask`."""
    ops = at.ops(0)
    if len(ops) != 2 or op_name(ops[0]) not in meanings or passthru:
        raise Unsupported("what it masks")
    if tuple(operands_of(ops[1])) != tuple(ops[0].results):
        raise Unsupported("a yield of something else")
    return at.inline(ops[0], meanings[op_name(ops[0])], mask=mask)


def environment_of(op: Operation) -> Environment:
    return Environment(is_verbatim=op_name(op) == "vector.mask")
