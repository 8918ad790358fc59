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


def _construct(name: str, key: str, allowed: Edits | Callable[[Operation], Edits]) -> OpModel:
    resume = leave_by("spirv.mlir.merge")
    return OpModel(
        name,
        0,
        regions=1,
        properties=(key,),
        control=_enter_construct,
        resume=resume,
        edits=allowed,
    )


OPS = [
    OpModel(
        "spirv.module",
        0,
        0,
        regions=1,
        properties=("addressing_model", "memory_model", "sym_name", "vce_triple"),
        symbol_table=True,
    ),
    *effects_only(
        "spirv", "EntryPoint", 0, "execution_model fn interface", results=0, effects=Effect.ANY
    ),
    *effects_only(
        "spirv", "ExecutionMode", 0, "execution_mode fn values", results=0, effects=Effect.ANY
    ),
    OpModel(
        "spirv.func",
        0,
        0,
        regions=1,
        properties=(
            *("sym_name", "function_type", "function_control", "linkage_attributes"),
            *("arg_attrs", "res_attrs", "sym_visibility"),
        ),
        function=_function,
        edits=BUILTIN_SIGNATURE,
    ),
    OpModel(
        "spirv.FunctionCall",
        results=range(2),
        properties=("callee", "arg_attrs", "res_attrs"),
        call=direct_call,
        edits=DROPS_VALUES,
    ),
    OpModel("spirv.Return", 0, 0, returns=True),
    OpModel("spirv.ReturnValue", 1, 0, returns=True, edits=edits.RETURN_VALUE),
    unreachable("spirv.Unreachable"),
    branch("spirv.Branch", edits=edits.BRANCH),
    conditional_branch("spirv.BranchConditional", "branch_weights", edits=edits.conditional),
    switch("spirv.Switch", values_key="literals", edits=edits.SWITCH),
    _construct("spirv.mlir.selection", "selection_control", edits.selection),
    _construct("spirv.mlir.loop", "loop_control", edits.LOOP),
    OpModel("spirv.mlir.merge", results=0, yields=True, edits=DROPS_VALUES),
]
