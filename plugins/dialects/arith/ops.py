"""The arith dialect."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import Signedness
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import OpFactory
from ....ir.attributes import attribute_text, attribute_type, bit_width
from ....ir.models import Dialect, OpModel, integer_of, keywords_of
from ....ir.semantics import FLOAT_PREDICATES, INTEGER_PREDICATES, Scope, Unsupported
from ..common.families import (
    chosen_arm,
    comparison,
    constant_op,
    elementwise,
    fast_math,
    resize,
    signedness_of,
    total,
    unit_flag,
)

_ops = partial(elementwise, "arith")
_exact = unit_flag("isExact", "exact")
_fast_math = fast_math("fastmath")


def _overflow(at: Scope) -> Iterable[str]:
    return keywords_of(at.properties.get("overflowFlags"))


def _rounding(at: Scope) -> Iterable[str]:
    # Mode 0 is to nearest, ties to even.
    if "roundingmode" in at.properties and integer_of(at.properties["roundingmode"]) != 0:
        raise Unsupported("a directed rounding mode")
    return _fast_math(at)


def _materialize(build: OpFactory, value: Attribute, type: Attribute) -> Operation | None:
    if signedness_of(type) is not Signedness.SIGNLESS or attribute_type(value) != type:
        return None
    if not bit_width(type) and attribute_text(type).startswith("!"):
        return None
    return build.create("arith.constant", (), (type,), {"value": value})


_OPS = [
    constant_op("arith.constant"),
    *_ops(_overflow, addi="add", subi="sub", muli="mul", shli="shl"),
    *_ops(_exact, divui="udiv", divsi="sdiv", shrui="lshr", shrsi="ashr"),
    *_ops(remui="urem", remsi="srem", andi="and", ori="or", xori="xor"),
    *_ops(ceildivui="ceil_udiv", ceildivsi="ceil_sdiv", floordivsi="floor_sdiv"),
    *_ops(minsi="smin", maxsi="smax", minui="umin", maxui="umax"),
    *_ops(addui_extended="uadd_extended"),
    *_ops(mulsi_extended="smul_extended", mului_extended="umul_extended"),
    *(replace(model, fold=chosen_arm) for model in _ops(select="select")),
    *_ops(_overflow, trunci="trunc"),
    *_ops(extui="zext", extsi="sext", bitcast="bitcast"),
    *_ops(uitofp="uitofp", sitofp="sitofp", fptoui="fptoui", fptosi="fptosi"),
    *_ops(_fast_math, negf="fneg", extf="fconvert"),
    *_ops(_rounding, truncf="fconvert"),
    *_ops(_fast_math, addf="fadd", subf="fsub", mulf="fmul", divf="fdiv"),
    *_ops(_fast_math, remf="frem", minnumf="fminnum", maxnumf="fmaxnum"),
    *_ops(_fast_math, minimumf="fminimum", maximumf="fmaximum"),
    OpModel("arith.index_cast", meaning=resize(signed=True)),
    OpModel("arith.index_castui", meaning=resize(signed=False)),
    OpModel("arith.cmpi", meaning=comparison(INTEGER_PREDICATES)),
    OpModel("arith.cmpf", meaning=comparison(FLOAT_PREDICATES, _fast_math)),
    # These two work on 8-bit and narrower floats, which have no sort.
    *total("arith", "scaling_extf scaling_truncf"),
]

DIALECT = Dialect("arith", _OPS, materialize=_materialize, preferred=True, is_settled=True)
