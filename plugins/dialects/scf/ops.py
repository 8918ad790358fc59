"""The scf dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property, op_name, operands_of
from ....ir.algebra import Term
from ....ir.models import (
    Computed,
    Control,
    Dialect,
    Effect,
    Expression,
    Jump,
    Loop,
    Malformed,
    OpModel,
    by_case,
    either_way,
    integers_of,
    required,
)
from ....ir.semantics import Scope, Structured
from ..common.control_flow import (
    counted_step,
    enter_first_region,
    if_jumps,
    leave_by,
    loop_counter,
    single_blocks,
)
from ..common.value_edits import DROPS_VALUES
from . import edits, parallel

_structured = partial(OpModel, check=single_blocks)
_yield_results = leave_by("scf.yield")


def _enter_if(op: Operation) -> Control:
    return Control(if_jumps(op), either_way(op.operands[0]))


def _enter_switch(op: Operation) -> Control:
    cases = integers_of(required(op, "cases"))
    if len(cases) != len(op.regions) - 1:
        raise Malformed(f"has {len(cases)} case values but {len(op.regions) - 1} case regions")
    return Control([Jump(region) for region in op.regions], by_case(op.operands[0], cases))


def _is_unsigned(op: Operation) -> bool:
    return get_property(op, "unsignedCmp") is not None


def _first_trip(at: Scope, unsigned: bool, lower: Term, upper: Term, step: Term) -> Sequence[Term]:
    at.ub_if(step.eq(0) if unsigned else step.sle(0), "the loop's step is not positive")
    runs = lower.ult(upper) if unsigned else lower.slt(upper)
    return runs, ~runs


def _next_trip(at: Scope, unsigned: bool, counter: Term, upper: Term, step: Term) -> Sequence[Term]:
    return counted_step(at, counter, upper, step, unsigned=unsigned)


def _enter_for(op: Operation) -> Control:
    lower, upper, step, *carried = operands_of(op)
    jumps = (Jump(op.regions[0], (lower, *carried)), Jump(None, carried))
    return Control(jumps, Expression(_first_trip, (lower, upper, step), (_is_unsigned(op),)))


def _resume_for(op: Operation, terminator: Operation) -> Control | None:
    if op_name(terminator) != "scf.yield":
        return None
    _, upper, step, *_ = operands_of(op)
    carried = operands_of(terminator)
    jumps = (Jump(op.regions[0], (Computed(0), *carried)), Jump(None, carried))
    return Control(
        jumps, Expression(_next_trip, (loop_counter(op), upper, step), (_is_unsigned(op),))
    )


def _as_given(at: Scope, *terms: Term) -> Sequence[Term]:
    return terms


def _for_loop(op: Operation) -> Loop:
    return Loop(loop_counter(op), Expression(_as_given, operands_of(op)[:3]), _is_unsigned(op))


def _resume_while(op: Operation, terminator: Operation) -> Control | None:
    before, after = op.regions
    if terminator.parent_region() is after:
        is_yield = op_name(terminator) == "scf.yield"
        return Control((Jump(before, operands_of(terminator)),)) if is_yield else None
    if op_name(terminator) != "scf.condition":
        return None
    condition, *values = operands_of(terminator)
    return Control((Jump(after, values), Jump(None, values)), either_way(condition))


_OPS = [
    OpModel("scf.yield", yields=True, edits=DROPS_VALUES),
    OpModel("scf.condition", yields=True, edits=DROPS_VALUES),
    _structured("scf.if", control=_enter_if, resume=_yield_results, edits=edits.IF),
    _structured(
        "scf.index_switch", control=_enter_switch, resume=_yield_results, edits=edits.SWITCH
    ),
    OpModel(
        "scf.execute_region",
        control=enter_first_region,
        resume=_yield_results,
        edits=edits.execute_region,
    ),
    _structured("scf.for", control=_enter_for, resume=_resume_for, loop=_for_loop, edits=edits.FOR),
    _structured("scf.while", control=enter_first_region, resume=_resume_while, edits=edits.WHILE),
    OpModel(
        "scf.parallel",
        meaning=Structured(parallel.parallel),
        rejects=edits.rejects_step,
        effects=Effect.NONE,
        edits=edits.PARALLEL,
    ),
    OpModel(
        "scf.forall", meaning=Structured(parallel.forall), effects=Effect.NONE, edits=edits.PARALLEL
    ),
    OpModel("scf.forall.in_parallel", yields=True, terminates=True),
    # The lowerings to OpenMP and to GPUs match its regions against the reductions that they have.
    OpModel("scf.reduce", yields=True, terminates=True, keeps_body=True),
    OpModel("scf.reduce.return", yields=True),
]

DIALECT = Dialect("scf", _OPS, is_settled=True)
