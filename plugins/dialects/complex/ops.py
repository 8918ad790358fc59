"""The complex dialect. A complex number is laid out as a struct of its two parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, ComplexType
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import OpFactory, operands_of
from ....ir.algebra import FALSE, TRUE, Term, any_of, int_sort
from ....ir.models import Dialect, OpModel
from ....ir.models.parts import Extract
from ....ir.semantics import Aggregate, Lane, Lanes, Scope, Unsupported
from ..arith.ops import DIALECT as ARITH
from ..common.composites import construct_op
from ..common.elementary import angle
from ..common.families import constant_op, fast_math
from ..common.scalars import is_same, join_fields
from . import functions
from .arithmetic import Complex, absolute, divide, known_where, multiply, sign

_fast_math = fast_math("fastmath")


def _by_lanes(
    name: str, function: Callable[..., Sequence[Lane]], scalar: int | None = None, **fields: Any
) -> OpModel:
    """Every operand is a complex number, but that at the position `scalar` need not be."""

    def meaning(at: Scope, *operands: Lanes) -> Sequence[Lane]:
        for position, type in enumerate(at.signature.operand_types):
            is_scalar = position == scalar and operands[position].layout.is_scalar
            if not (is_scalar or isinstance(type, ComplexType)):
                raise Unsupported("an operand that is no complex number")
        _fast_math(at)
        return function(at, *operands)

    return OpModel(f"complex.{name}", meaning=Aggregate(meaning), **fields)


def _op(name: str, function: Callable[..., Sequence[Term]], **fields: Any) -> OpModel:
    """Each part of the result depends on all the parts of the operands."""

    def lanes(at: Scope, *operands: Lanes) -> Sequence[Lane]:
        terms = [[lane.value for lane in operand] for operand in operands]
        poison = any_of(lane.poison for operand in operands for lane in operand)
        result = function(at, *(Complex(*x) if x[1:] else x[0] for x in terms))
        return [Lane(part, poison) for part in result]

    return _by_lanes(name, lanes, **fields)


def _partwise(name: str, primitive: str) -> OpModel:
    def lanes(at: Scope, *operands: Lanes) -> Sequence[Lane]:
        return [
            Lane(at.primitive(primitive, *(x.value for x in row)), any_of(x.poison for x in row))
            for row in zip(*operands, strict=False)
        ]

    return _by_lanes(name, lanes)


def _part(name: str, index: int) -> OpModel:
    def part(op: Operation) -> Extract:
        return Extract(operands_of(op)[0], (index,))

    return _by_lanes(name, lambda at, z: [z[index]], part=part, foreign_constants=True)


def _elementary(
    name: str, function: Callable[..., Complex], exact_at: int | None = None
) -> OpModel:
    """Every lowering agrees at the real number `exact_at`, if neither zero has a sign."""

    def meaning(at: Scope, z: Complex, *others: Any) -> Sequence[Term]:
        is_exact = FALSE
        if exact_at is not None:
            is_exact = is_same(z.re, z.re.like(exact_at)) & is_same(z.im, z.im.like(0))
        return known_where(at, is_exact, function(z, *others))

    return _op(name, meaning)


def _integer_power(at: Scope, z: Complex, n: Complex | Term) -> Sequence[Term]:
    if isinstance(n, Complex):
        raise Unsupported("an exponent that is no integer")
    return known_where(at, FALSE, functions.integer_power(z, n))


def _equal(z: Complex, w: Complex) -> Term:
    return z.re.feq(w.re) & z.im.feq(w.im)


def _bitcast(at: Scope, x: Complex | Term) -> Sequence[Term]:
    """A run takes the real part for the low half, though that depends on the byte order."""
    (layout,), given = at.signature.results, list(x) if isinstance(x, Complex) else [x]
    bits = join_fields([part.bitcast(int_sort(part.width)) for part in given])
    width, half = layout.sort.width, bits.width // 2
    if bits.width != width * layout.size or not (given[1:] or layout.members):
        raise Unsupported("a bitcast to another width, or of no complex number")
    result = [bits.lshr(i * width).trunc(width).bitcast(layout.sort) for i in range(layout.size)]
    reorders = TRUE if len(given) != len(result) else FALSE
    at.unspecified_if(reorders & bits.trunc(half).ne(bits.lshr(half).trunc(half)))
    at.keep_if(any_of(part.is_nan() for part in (*given, *result) if part.sort.is_float))
    return result


def _materialize(build: OpFactory, value: Attribute, type: Attribute) -> Operation | None:
    """The dialect writes its real numbers in arith."""
    if isinstance(value, ArrayAttr) and isinstance(type, ComplexType):
        return build.create("complex.constant", (), (type,), {"value": value})
    return ARITH.materialize and ARITH.materialize(build, value, type)


_WITH_SCALAR_RESULTS = [
    _op("eq", lambda at, z, w: [_equal(z, w)]),
    _op("neq", lambda at, z, w: [~_equal(z, w)]),
    _op("abs", absolute),
    _op("angle", lambda at, z: [angle(at, z.im, z.re)]),
]
_OPS = [
    constant_op("complex.constant"),
    construct_op("complex.create"),
    _part("re", 0),
    _part("im", 1),
    _partwise("add", "fadd"),
    _partwise("sub", "fsub"),
    _partwise("neg", "fneg"),
    _by_lanes("conj", lambda at, z: [z[0], Lane(-z[1].value, z[1].poison)]),
    _op("mul", multiply),
    _op("div", divide),
    _op("sign", sign),
    _op("bitcast", _bitcast, scalar=0),
    *(replace(model, foreign_constants=True) for model in _WITH_SCALAR_RESULTS),
    _elementary("exp", functions.exp, exact_at=0),
    _elementary("expm1", functions.expm1, exact_at=0),
    _elementary("log", functions.log, exact_at=1),
    _elementary("log1p", functions.log1p, exact_at=0),
    _elementary("sin", functions.sin, exact_at=0),
    _elementary("tanh", functions.tanh, exact_at=0),
    _elementary("sqrt", functions.sqrt, exact_at=0),
    # At zero, C and MLIR give these two imaginary parts of opposite signs.
    _elementary("cos", functions.cos),
    _elementary("tan", functions.tan),
    _elementary("rsqrt", functions.rsqrt),
    _elementary("pow", functions.power),
    _op("powi", _integer_power, scalar=1),
]

DIALECT = Dialect("complex", _OPS, materialize=_materialize)
