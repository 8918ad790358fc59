"""Calls to declared functions that may be no events, so that a counterexample cannot rest on them.

A rewrite may add or drop a call that has no effects, and may trade `math.exp` for one to `expf`,
or a print for one to `printI64`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from xdsl.ir import Operation

from ...ir.adapter.nodes import op_name, operands_of
from ...ir.models import Assert, Print
from .alike import doubtful_attributes
from .behaviour import Behaviour, Doubt
from .program import Program, Side
from .sameness import header_of


def _key(program: Program, op: Operation) -> Hashable:
    return program.label(op) if program.is_external_call(op) else header_of(op)


def _surplus(side: Side, other: Side) -> list[Operation]:
    """The ops of which `side` has more than `other`."""
    ours, theirs = (Counter(_key(x.program, op) for op in x.code()) for x in (side, other))
    more = ours - theirs
    return [op for op in side.code() if _key(side.program, op) in more]


def _may_compute(program: Program, call: Operation, other: Program, op: Operation) -> bool:
    """Whether `call` may be how a library does `op`, be it lane by lane or in a wider float."""
    if isinstance(other.models.full.action(op), Print | Assert):
        return True
    given = [program.models.layout(x.type) for x in (*operands_of(call), *call.results)]
    if not call.results or not op.results or None in given:
        return False
    ours, theirs = given[-1], other.models.layout(op.results[-1].type)
    if ours is None or theirs is None:
        return False
    if ours.sort is not theirs.sort and not (ours.sort.is_float and theirs.sort.is_float):
        return False
    model, callee = other.models.of(op), program.callee_of(call)
    if model is None or model.meaning is None:
        return other.is_pure_unknown(op)
    # A library names a function for its op, as `floorf` and `fabs` are, but for `fmod`.
    stem = op_name(op).rpartition(".")[2].lower().strip("f")
    name = program.path_of(callee)[-1].lower() if callee else ""
    return stem in name.replace("fmod", "rem")


def doubtful_calls(side: Side, run: Behaviour, other: Side) -> Iterator[Doubt]:
    program = side.program
    events = [event for event in run.events if program.is_external_call(event.op)]
    if not events:
        return
    rivals, reasons = _surplus(other, side), {}
    for call in filter(program.is_external_call, _surplus(side, other)):
        declared = doubtful_attributes(program, filter(None, (call, program.callee_of(call))))
        if any(each.place is None for _, each in declared):
            reasons[call] = "a call that may have no effects"
        for op in (x for x in rivals if _may_compute(program, call, other.program, x)):
            reasons[call] = f"a call that may stand for {op_name(op)}"
    yield from (Doubt(x.happens, x.op, reasons[x.op]) for x in events if x.op in reasons)
