"""The index dialect. Its ops must work at any width, so they fold only where widths agree."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import IndexType, IntegerAttr, i1
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import OpFactory
from ....ir.algebra import Term, constant
from ....ir.models import Dialect, OpModel, keywords_of
from ....ir.semantics import INTEGER_PREDICATES, Scope, Unsupported
from ..common.families import constant_op, elementwise, resize

_ops = partial(elementwise, "index")


def _compare(at: Scope, x: Term, y: Term) -> Term:
    for predicate in keywords_of(at.properties.get("pred")).intersection(INTEGER_PREDICATES):
        return at.primitive(predicate, x, y)
    raise Unsupported("an unknown predicate")


def _materialize(build: OpFactory, value: Attribute, type: Attribute) -> Operation | None:
    if not isinstance(value, IntegerAttr) or value.type != type:
        return None
    if isinstance(type, IndexType):
        return build.create("index.constant", (), (type,), {"value": value})
    if type == i1:
        return build.create("index.bool.constant", (), (type,), {"value": value})
    return None


_COMPUTING = [
    *_ops(2, add="add", sub="sub", mul="mul", and_="and", or_="or", xor="xor"),
    *_ops(2, divs="sdiv", divu="udiv", rems="srem", remu="urem"),
    *_ops(2, ceildivs="ceil_sdiv", ceildivu="ceil_udiv", floordivs="floor_sdiv"),
    *_ops(2, maxs="smax", maxu="umax", mins="smin", minu="umin"),
    *_ops(2, shl="shl", shrs="ashr", shru="lshr"),
    *_ops(2, "pred", cmp=_compare),
    *_ops(0, sizeof=lambda at: constant(at.sort.width, at.sort)),
    OpModel("index.casts", 1, 1, meaning=resize(signed=True), foreign_constants=True),
    OpModel("index.castu", 1, 1, meaning=resize(signed=False), foreign_constants=True),
]

_OPS = [
    constant_op("index.constant"),
    constant_op("index.bool.constant"),
    *(replace(model, any_index_width=True) for model in _COMPUTING),
]

DIALECT = Dialect(
    "index",
    _OPS,
    materialize=_materialize,
)
