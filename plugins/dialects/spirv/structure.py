"""SPIR-V's modules, functions and control flow."""

from __future__ import annotations

import re
from collections.abc import Callable

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property
from ....ir.attributes import attribute_text
from ....ir.models import Control, Edits, Effect, Function, Jump, OpModel
from ..common.control_flow import (
    branch,
    builtin_function,
    conditional_branch,
    direct_call,
    leave_by,
    switch,
    unreachable,
)
from ..common.families import effects_only
from ..common.value_edits import BUILTIN_SIGNATURE, DROPS_VALUES
from . import edits

_is_exported = re.compile(r"linkage_type\s*=[^,>]*\bExport\b").search


def _function(op: Operation) -> Function:
    function = builtin_function(op)
    linkage = get_property(op, "linkage_attributes")
    is_strong = linkage is None or _is_exported(attribute_text(linkage)) is not None
    arguments = get_property(op, "arg_attrs")
    copies = arguments is not None and "ByVal" in attribute_text(arguments)
    return function._replace(
        visibility=function.visibility if linkage is None else "public",
        is_final=is_strong and not copies,
    )


def _enter_construct(op: Operation) -> Control:
    (body,) = op.regions
    return Control((Jump(None if body.first_block is None else body),))


def _construct(name: str, allowed: Edits | Callable[[Operation], Edits]) -> OpModel:
    resume = leave_by("spirv.mlir.merge")
    return OpModel(name, control=_enter_construct, resume=resume, edits=allowed)


OPS = [
    OpModel("spirv.module", symbol_table=True),
    *effects_only("spirv", "EntryPoint ExecutionMode", effects=Effect.ANY),
    OpModel(
        "spirv.func", properties=("sym_visibility",), function=_function, edits=BUILTIN_SIGNATURE
    ),
    OpModel("spirv.FunctionCall", call=direct_call, edits=DROPS_VALUES),
    OpModel("spirv.Return", returns=True),
    OpModel("spirv.ReturnValue", returns=True, edits=edits.RETURN_VALUE),
    unreachable("spirv.Unreachable"),
    branch("spirv.Branch", edits=edits.BRANCH),
    conditional_branch("spirv.BranchConditional", edits=edits.conditional),
    switch("spirv.Switch", values_key="literals", edits=edits.SWITCH),
    _construct("spirv.mlir.selection", edits.selection),
    _construct("spirv.mlir.loop", edits.LOOP),
    OpModel("spirv.mlir.merge", yields=True, edits=DROPS_VALUES),
]
