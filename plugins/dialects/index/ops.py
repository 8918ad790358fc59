"""The index dialect. Its ops must work at any width, so they fold only where widths agree."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import IndexType, IntegerAttr, i1
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import OpFactory
from ....ir.algebra import Term, constant
from ....ir.models import Dialect, OpModel, keywords_of
from ....ir.semantics import INTEGER_PREDICATES, Elementwise, Scope, Unsupported
from ..common.families import constant_op, elementwise, resize

_ops = partial(elementwise, "index")
_PREDICATES = {x: {"pred": f"#index<cmp_predicate {x}>"} for x in INTEGER_PREDICATES}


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
    *_ops(add="add", sub="sub", mul="mul", and_="and", or_="or", xor="xor"),
    *_ops(divs="sdiv", divu="udiv", rems="srem", remu="urem"),
    *_ops(ceildivs="ceil_sdiv", ceildivu="ceil_udiv", floordivs="floor_sdiv"),
    *_ops(maxs="smax", maxu="umax", mins="smin", minu="umin"),
    *_ops(shl="shl", shrs="ashr", shru="lshr"),
    OpModel("index.cmp", meaning=Elementwise(_compare, primitives=_PREDICATES)),
    *_ops(sizeof=lambda at: constant(at.sort.width, at.sort)),
    OpModel("index.casts", meaning=resize(signed=True), foreign_constants=True),
    OpModel("index.castu", meaning=resize(signed=False), foreign_constants=True),
]

_OPS = [
    constant_op("index.constant"),
    constant_op("index.bool.constant"),
    *(replace(model, any_index_width=True) for model in _COMPUTING),
]

DIALECT = Dialect("index", _OPS, materialize=_materialize, is_settled=True)
