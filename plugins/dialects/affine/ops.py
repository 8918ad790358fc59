"""The affine dialect. What its maps and sets compute is in `affine_maps`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineConstraintKind, AffineExpr, AffineMap, AffineSet

from ....ir.adapter.nodes import op_name, operands_of
from ....ir.algebra import Term, all_of, any_of
from ....ir.models import (
    Computed,
    Control,
    Dialect,
    Effect,
    Expression,
    Jump,
    Load,
    Loop,
    Malformed,
    OpModel,
    Store,
    integer_of,
    operand_groups,
    required,
)
from ....ir.semantics import Elementwise, Lane, Scope, Structured
from ....ir.spaces import Array, SpaceScope
from ..common.control_flow import counted_step, if_jumps, leave_by, loop_counter, single_blocks
from ..common.families import effects_only
from ..common.hints import prefetch
from ..common.indices import rejects_in_division
from ..common.shaped import index_count_error
from ..common.value_edits import DROPS_VALUES
from ..vector import transfers
from . import edits, linearization
from .maps import dispute_overflow, evaluate
from .parallel import parallel

_ops = partial(effects_only, "affine")

_RELATIONS = {
    AffineConstraintKind.eq: Term.eq,
    AffineConstraintKind.ge: Term.sge,
    AffineConstraintKind.le: Term.sle,
}


def _decisive(at: Scope, expression: AffineExpr, dimensions: int, inputs: Sequence[Term]) -> Term:
    """A subscript, a bound or a side of a constraint, in which poison is UB."""
    value = evaluate(at, expression, dimensions, inputs).value
    at.ub_if(at.withdraw_poison(), "an affine expression overflows")
    return value


def _results(at: Scope, map: AffineMap, *inputs: Term) -> Sequence[Term]:
    return [_decisive(at, result, map.num_dims, inputs) for result in map.results]


def _check_inputs(owner: AffineMap | AffineSet, count: int) -> None:
    expected = owner.num_dims + owner.num_symbols
    if count != expected:
        raise Malformed(f"needs {expected} dimension and symbol operands, not {count}")


def _map_of(attribute: Attribute | None, inputs: int, *, may_be_empty: bool = False) -> AffineMap:
    if not isinstance(attribute, AffineMapAttr) or not (may_be_empty or attribute.data.results):
        raise Malformed("needs an affine map with a result")
    _check_inputs(attribute.data, inputs)
    return attribute.data


def _reduction(name: str, combine: Callable[[Term, Term], Term] | None) -> OpModel:
    """An op that combines the results of a map; without `combine`, there must be just one."""

    def check(op: Operation) -> str | None:
        map = _map_of(required(op, "map"), len(operands_of(op)))
        return None if combine or len(map.results) == 1 else "needs a map with one result"

    def meaning(at: Scope, *inputs: Term) -> Term:
        map = _map_of(at.properties.get("map"), len(inputs))
        lanes = [evaluate(at, result, map.num_dims, inputs) for result in map.results]
        at.inherited_poison = any_of(lane.poison for lane in lanes)
        return reduce(combine, (lane.value for lane in lanes)) if combine else lanes[0].value

    return OpModel(name, check=check, meaning=Elementwise(meaning))


def _subscripts(op: Operation, inputs: Sequence[SSAValue]) -> Expression:
    map = _map_of(required(op, "map"), len(inputs), may_be_empty=True)
    return Expression(_results, inputs, (map,))


def _start(at: SpaceScope, inputs: Sequence[Lane]) -> list[Lane]:
    map = _map_of(at.properties.get("map"), len(inputs), may_be_empty=True)
    sorts = [at.index_sort] * len(map.results)
    return at.apply(lambda scope, *terms: _results(scope, map, *terms), *inputs, sort=sorts)


def _vector_load(at: SpaceScope, buffer: Array, *inputs: Lane) -> Array | Lane:
    return transfers.load(at, buffer, *_start(at, inputs))


def _vector_store(at: SpaceScope, vector: Array, buffer: Array, *inputs: Lane) -> None:
    transfers.store(at, vector, buffer, *_start(at, inputs))


def _check_access(op: Operation, position: int) -> str | None:
    buffer, *inputs = operands_of(op)[position:]
    map = _map_of(required(op, "map"), len(inputs), may_be_empty=True)
    return index_count_error(buffer, len(map.results))


def _in_set(at: Scope, set: AffineSet, *inputs: Term) -> Sequence[Term]:
    for each in set.constraints:
        # MLIR moves one side over to the other.
        if each.rhs != AffineExpr.constant(0) or each.kind is AffineConstraintKind.le:
            dispute_overflow(at, each.lhs - each.rhs, set.num_dims, inputs, whole=True)
    holds = all_of(
        _RELATIONS[each.kind](
            *(_decisive(at, side, set.num_dims, inputs) for side in (each.lhs, each.rhs))
        )
        for each in set.constraints
    )
    return holds, ~holds


def _enter_if(op: Operation) -> Control:
    condition = required(op, "condition")
    if not isinstance(condition, AffineSetAttr):
        raise Malformed("needs an affine set for its condition")
    _check_inputs(condition.data, len(operands_of(op)))
    return Control(if_jumps(op), Expression(_in_set, operands_of(op), (condition.data,)))


def _bounds(
    at: Scope, lower: AffineMap, upper: AffineMap, step: int, *inputs: Term
) -> Sequence[Term]:
    split = lower.num_dims + lower.num_symbols
    start = reduce(Term.smax, _results(at, lower, *inputs[:split]))
    return start, reduce(Term.smin, _results(at, upper, *inputs[split:])), start.like(step)


def _first_trip(
    at: Scope, lower: AffineMap, upper: AffineMap, step: int, *inputs: Term
) -> Sequence[Term]:
    start, end, _ = _bounds(at, lower, upper, step, *inputs)
    return start.slt(end), start.sge(end), start


def _next_trip(
    at: Scope, upper: AffineMap, step: int, counter: Term, *inputs: Term
) -> Sequence[Term]:
    end = reduce(Term.smin, _results(at, upper, *inputs))
    return counted_step(at, counter, end, counter.like(step))


def _loop_bounds(op: Operation) -> Expression:
    lower, upper, _ = operand_groups(op, 3)
    step = integer_of(required(op, "step"))
    if step <= 0:
        raise Malformed("needs a positive step")
    lower_map = _map_of(required(op, "lowerBoundMap"), len(lower))
    upper_map = _map_of(required(op, "upperBoundMap"), len(upper))
    return Expression(_bounds, (*lower, *upper), (lower_map, upper_map, step))


def _trip_jumps(op: Operation, carried: Sequence[SSAValue]) -> Sequence[Jump]:
    return Jump(op.regions[0], (Computed(0), *carried)), Jump(None, carried)


def _enter_for(op: Operation) -> Control:
    choice = _loop_bounds(op)._replace(function=_first_trip)
    return Control(_trip_jumps(op, operand_groups(op, 3)[2]), choice)


def _resume_for(op: Operation, terminator: Operation) -> Control | None:
    if op_name(terminator) != "affine.yield":
        return None
    inputs = (loop_counter(op), *operand_groups(op, 3)[1])
    choice = Expression(_next_trip, inputs, _loop_bounds(op).arguments[1:])
    return Control(_trip_jumps(op, operands_of(terminator)), choice)


_OPS = [
    _reduction("affine.apply", None),
    _reduction("affine.min", Term.smin),
    _reduction("affine.max", Term.smax),
    OpModel("affine.yield", yields=True, edits=DROPS_VALUES),
    OpModel(
        "affine.if",
        check=single_blocks,
        control=_enter_if,
        resume=leave_by("affine.yield"),
        edits=edits.IF,
    ),
    OpModel(
        "affine.for",
        check=single_blocks,
        control=_enter_for,
        resume=_resume_for,
        loop=lambda op: Loop(loop_counter(op), _loop_bounds(op)),
        edits=edits.FOR,
    ),
    OpModel(
        "affine.load",
        check=lambda op: _check_access(op, 0),
        effects=Effect.READ,
        action=lambda op: Load(operands_of(op)[0], _subscripts(op, operands_of(op)[1:])),
    ),
    OpModel(
        "affine.store",
        check=lambda op: _check_access(op, 1),
        effects=Effect.WRITE,
        action=lambda op: Store(
            op.operands[0], op.operands[1], _subscripts(op, operands_of(op)[2:])
        ),
    ),
    *_ops("parallel", meaning=Structured(parallel), edits=edits.PARALLEL),
    prefetch("affine.prefetch"),
    *_ops("vector_load", effects=Effect.READ, meaning=Structured(_vector_load)),
    *_ops("vector_store", effects=Effect.WRITE, meaning=Structured(_vector_store)),
]


def _guarded(model: OpModel) -> OpModel:
    return model if model.yields else replace(model, rejects=rejects_in_division)


DIALECT = Dialect("affine", [*map(_guarded, _OPS), *linearization.OPS], is_settled=True)
