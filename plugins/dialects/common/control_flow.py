"""The functions, branches and loops that several dialects share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.adapter.nodes import get_property, op_name, operands_of, successors_of
from ....ir.algebra import TRUE, Term
from ....ir.attributes import dense_bits
from ....ir.models import (
    Call,
    Control,
    Edits,
    Expression,
    Function,
    Jump,
    Malformed,
    OpModel,
    by_case,
    either_way,
    integers_of,
    operand_groups,
    required,
    symbol_of,
)
from ....ir.models.properties import split
from ....ir.semantics import Scope
from ....ir.symbols import visibility_of


def single_blocks(op: Operation) -> str | None:
    """What is wrong with an op whose regions may not branch."""
    is_flat = all(region.first_block is region.last_block for region in op.regions)
    return None if is_flat else "has a region with more than one block"


def builtin_function(op: Operation) -> Function:
    """A function whose `function_type` is the builtin one."""
    type = required(op, "function_type")
    if not isinstance(type, FunctionType):
        raise Malformed("needs a function type")
    return Function(type.inputs.data, type.outputs.data, visibility_of(op))


def direct_call(op: Operation) -> Call:
    return Call(symbol_of(required(op, "callee")), operands_of(op))


def _never_reached(at: Scope) -> Sequence[Term]:
    at.ub_if(TRUE, "unreachable code is reached")
    return ()


def unreachable(name: str) -> OpModel:
    return OpModel(name, control=lambda op: Control((), Expression(_never_reached, ())))


def enter_first_region(op: Operation) -> Control:
    return Control((Jump(op.regions[0], operands_of(op)),))


def if_jumps(op: Operation) -> Sequence[Jump]:
    """Into the first region or else the second, which may be empty."""
    then, otherwise = op.regions
    return Jump(then), Jump(None if otherwise.first_block is None else otherwise)


def leave_by(name: str) -> Callable[[Operation, Operation], Control | None]:
    """The operands of the terminator `name` become the results of the op around it."""

    def resume(op: Operation, terminator: Operation) -> Control | None:
        leaves = op_name(terminator) == name
        return Control((Jump(None, operands_of(terminator)),)) if leaves else None

    return resume


def branch(name: str, *, edits: Edits | None = None) -> OpModel:
    def control(op: Operation) -> Control:
        return Control((Jump(successors_of(op)[0], operands_of(op)),))

    return OpModel(name, control=control, edits=edits)


def conditional_branch(
    name: str, *, edits: Edits | Callable[[Operation], Edits] | None = None
) -> OpModel:
    def control(op: Operation) -> Control:
        condition, *forwarded = operand_groups(op, 3)
        return Control(list(map(Jump, successors_of(op), forwarded)), either_way(_only(condition)))

    return OpModel(name, control=control, edits=edits)


def switch(name: str, *, values_key: str = "case_values", edits: Edits | None = None) -> OpModel:
    def control(op: Operation) -> Control:
        selector, default, rest = operand_groups(op, 3)
        forwarded = [default, *split(rest, integers_of(required(op, "case_operand_segments")))]
        cases = _case_values(get_property(op, values_key), len(successors_of(op)) - 1)
        if len(forwarded) != len(successors_of(op)):
            raise Malformed("needs one group of operands for each successor")
        return Control(
            list(map(Jump, successors_of(op), forwarded)), by_case(_only(selector), cases)
        )

    return OpModel(name, control=control, edits=edits)


def _only(operands: Sequence[SSAValue]) -> SSAValue:
    if len(operands) != 1:
        raise Malformed(f"needs one operand to branch on, not {len(operands)}")
    return operands[0]


def _case_values(attribute: Attribute | None, count: int) -> Sequence[int]:
    values = list((attribute is not None and dense_bits(attribute)) or ())
    if len(values) not in (1, count):
        raise Malformed(f"needs {count} case values, not {len(values)}")
    return values if len(values) == count else values * count


def loop_counter(op: Operation) -> SSAValue:
    body = op.regions[0].first_block
    if body is None or not body.args:
        raise Malformed("needs a body whose first argument is the counter")
    return body.args[0]


def counted_step(
    at: Scope, counter: Term, upper: Term, step: Term, *, unsigned: bool = False
) -> Sequence[Term]:
    """The guards of a counted loop's back edge and exit, and the counter's next value.

    Where the counter overflows, MLIR's lowering wraps it and tests again, but its folder ends the
    loop. Both guards then hold, so that analyses, which read no more, commit to neither.
    """
    following, less = counter + step, Term.ult if unsigned else Term.slt
    greatest = counter.like(-1 if unsigned else counter.sort.mask >> 1)
    again, wraps = less(following, upper), less(greatest - step, counter)
    at.ub_if(wraps, "the loop's counter overflows")
    return again, ~again | wraps, following
