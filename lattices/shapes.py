"""Shapes as facts, and what the meanings of ops say of them.

A dynamic extent is `TOP`, and so is a shape of unknown rank. An `index` may become an extent, so
its fact is the shape that has just that one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import (
    IndexType,
    ShapedType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
)
from xdsl.ir import Operation, SSAValue

from ..dataflow import TOP, Site
from ..ir.algebra import TRUE, Term, constant, substitute
from ..ir.models import Models
from ..ir.selection import is_selection
from ..ir.semantics import Lane
from ..ir.spaces import Space, space_of
from ..ir.spaces.dependence import dynamic_extents
from ..ir.spaces.steps import Check, Over, Pack, Read, Write
from .domains.combinators import Flat, PerDimension

__all__ = ["ShapeLattice", "fits", "result_shapes", "shape_of", "within_type"]

_LONGEST = 1 << 31
"""Shorter extents are the same at every width of an index."""


class ShapeLattice(PerDimension):
    top = TOP
    """With this, transfer functions see the other operands beside one that is unknown."""

    def __init__(self) -> None:
        super().__init__(Flat())


_SHAPES = ShapeLattice()


def shape_of(value: SSAValue) -> Any:
    """The shape that its type states. That of a scalar is empty."""
    type = value.type
    if isinstance(type, UnrankedTensorType | UnrankedMemRefType):
        return TOP
    extents = type.get_shape() if isinstance(type, ShapedType) else ()
    scalable = type.get_scalable_dims() if isinstance(type, VectorType) else [False] * len(extents)
    return tuple(TOP if n < 0 or scales else n for n, scales in zip(extents, scalable, strict=True))


def within_type(value: SSAValue, shape: Any) -> Any:
    """What the type of `value` states, with `shape` for what that leaves open."""
    stated = shape_of(value)
    if stated is TOP or not isinstance(value.type, ShapedType):
        return shape
    if shape is TOP or len(shape) != len(stated):
        return stated
    return tuple(y if x is TOP else x for x, y in zip(stated, shape, strict=True))


def result_shapes(operands: Sequence[Any], site: Site) -> list[Any]:
    """A shape for each result of the op, by its meaning, from those of its operands."""
    op, model, models = site.op, site.model, site.models
    unknown = [TOP] * len(op.results)
    if model is None:
        return unknown
    if is_selection(models, op, model):
        return [_SHAPES.join(*operands[1:])]
    if all(isinstance(x.type, IndexType) for x in (*op.operands, *op.results)):
        return _index_arithmetic(op, operands, site) or unknown
    unranked = [y for x, y in zip(op.operands, operands, strict=True) if shape_of(x) is TOP]
    space = None if TOP in unranked else space_of(op, models, tuple(map(len, unranked)))
    if space is None:
        return unknown
    known, made = _known(op, space, operands), _made(space)
    return [
        _shape([lane.value] if isinstance(value.type, IndexType) else made.get(lane), known)
        for value, lane in zip(op.results, space.results, strict=True)
    ]


def fits(op: Operation, models: Models) -> bool:
    """Whether the op has a meaning at its types, which breaks no rule on extents.

    Verifiers may want the extents that must be equal to be spelt alike, so those are all static
    or all dynamic.
    """
    space = space_of(op, models)
    if space is None or any(x.bits is not None for x in space.same_extents.values()):
        return False
    made = _made(space)
    for value, lane in zip(op.results, space.results, strict=True):
        if lane in made and within_type(value, _shape(made[lane], {})) != shape_of(value):
            return False
    indices = [_held(x, models) if isinstance(x.type, IndexType) else TOP for x in op.operands]
    checks = [x.condition for x in space.steps if type(x) is Check and x.outcome != "kept"]
    checks += (x for loop in space.steps if type(loop) is Over for x in _overruns(loop))
    return not any(x is TRUE for x in substitute(checks, _known(op, space, indices)))


def _overruns(loop: Over) -> list[Term]:
    """Whether each access is out of bounds in the loop's first trip, and in its last."""
    if not all(x.trips for x in loop.dimensions):
        return []
    accesses = (step for step in loop.steps if type(step) is Read or type(step) is Write)
    beyond = [i.uge(n) for x in accesses for i, n in zip(x.indices, x.array.extents, strict=True)]
    first = {x.counter: x.lower for x in loop.dimensions}
    last = {x.counter: x.lower + x.step * ((x.trips or 1) - 1) for x in loop.dimensions}
    return [*substitute(beyond, first), *substitute(beyond, last)]


def _made(space: Space) -> dict[Lane, Sequence[Term]]:
    return {step.whole: step.array.extents for step in space.steps if type(step) is Pack}


def _index_arithmetic(op: Operation, operands: Sequence[Any], site: Site) -> list[Any] | None:
    if not operands:
        return [_held(result, site.models) for result in op.results]
    semantics = site.node.semantics(site.models)
    if semantics is None or semantics.formula is None:
        return None
    known = _given(op, semantics.formula.inputs, operands)
    return [_shape([term], known) for term in semantics.formula.sure_outputs]


def _held(index: SSAValue, models: Models) -> Any:
    bits = models.constant_bits(index)
    return (bits,) if isinstance(bits, int) and bits < _LONGEST else TOP


def _given(op: Operation, lanes: Sequence[Lane], operands: Sequence[Any]) -> dict[Term, Term]:
    return {
        lane.value: constant(fact[0], lane.value.sort)
        for value, lane, fact in zip(op.operands, lanes, operands, strict=True)
        if isinstance(value.type, IndexType) and fact is not TOP and fact[0] is not TOP
    }


def _known(op: Operation, space: Space, operands: Sequence[Any]) -> dict[Term, Term]:
    known = _given(op, space.operands, operands)
    for term, (position, dimension) in dynamic_extents(space).items():
        if (shape := operands[position]) is not TOP and shape[dimension] is not TOP:
            known[term] = constant(shape[dimension], term.sort)
    return known


def _shape(extents: Sequence[Term] | None, known: dict[Term, Term]) -> Any:
    if extents is None:
        return TOP
    numbers = (term.bits for term in substitute(extents, known))
    return tuple(TOP if n is None or n >= _LONGEST else n for n in numbers)
