"""LLVM's functions, calls and branches."""

from __future__ import annotations

from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property
from ....ir.models import (
    Call,
    Effect,
    Function,
    Malformed,
    OpModel,
    integers_of,
    keywords_of,
    operand_groups,
    required,
    symbol_of,
)
from ..common.control_flow import branch, conditional_branch, switch, unreachable
from ..common.families import ANY_NUMBER, effects_only
from ..common.function_attributes import with_attributes
from ..common.linkage import copies_an_argument, has_final_linkage, has_local_linkage
from ..common.value_edits import DROPS_VALUES
from . import edits
from .types import function_parts

_FUNCTION = (
    "CConv alignment always_inline arg_attrs arm_in_za arm_inout_za arm_locally_streaming "
    "arm_new_za arm_out_za arm_preserves_za arm_streaming arm_streaming_compatible comdat "
    "convergent denormal_fp_math denormal_fp_math_f32 dso_local fp_contract frame_pointer "
    "function_entry_count function_type garbageCollector inline_hint instrument_function_entry "
    "instrument_function_exit intel_reqd_sub_group_size linkage memory_effects no_infs_fp_math "
    "no_inline no_nans_fp_math no_signed_zeros_fp_math no_unwind optimize_none passthrough "
    "personality prefer_vector_width reciprocal_estimates reqd_work_group_size res_attrs section "
    "sym_name sym_visibility target_cpu target_features tune_cpu unnamed_addr uwtable_kind "
    "vec_type_hint visibility_ vscale_range will_return work_group_size_hint"
)
_CALL = (
    "CConv TailCallKind access_groups alias_scopes always_inline arg_attrs callee convergent "
    "fastmathFlags inline_hint memory_effects no_inline no_unwind noalias_scopes op_bundle_sizes "
    "op_bundle_tags operandSegmentSizes res_attrs tbaa var_callee_type will_return"
)


def _function(op: Operation) -> Function:
    arguments, results, is_variadic = function_parts(required(op, "function_type"))
    visibility = "private" if has_local_linkage(op) else "public"
    is_final = has_final_linkage(op) and not is_variadic and not copies_an_argument(op)
    return with_attributes(op, Function(arguments, results, visibility, is_final))


def _call(op: Operation) -> Call:
    operands, callee = operand_groups(op, 2)[0], get_property(op, "callee")
    if callee is not None:
        return Call(symbol_of(callee), operands)
    if not operands:
        raise Malformed("needs a callee")
    return Call(operands[0], operands[1:])


def _call_effects(op: Operation) -> Effect:
    """An operand bundle means whatever the runtime says, a tail call may have to stay one, and
    what a call promises of memory may stop holding once its callee is specialised."""
    bundles = get_property(op, "op_bundle_sizes")
    is_pinned = "musttail" in keywords_of(get_property(op, "TailCallKind"))
    is_pinned |= any(get_property(op, x) is not None for x in ("convergent", "memory_effects"))
    return (
        Effect.ANY if is_pinned or (bundles is not None and integers_of(bundles)) else Effect.NONE
    )


OPS = [
    OpModel(
        "llvm.func",
        0,
        0,
        regions=1,
        properties=_FUNCTION.split(),
        function=_function,
        edits=edits.function,
    ),
    *effects_only(
        "llvm",
        "call",
        ANY_NUMBER,
        _CALL,
        results=range(2),
        effects=_call_effects,
        call=_call,
        edits=edits.call,
    ),
    OpModel("llvm.return", range(2), 0, returns=True, edits=DROPS_VALUES),
    unreachable("llvm.unreachable"),
    OpModel("llvm.blocktag", 0, 0, properties=("tag",), edits=edits.TAG),
    branch("llvm.br", "loop_annotation", edits=edits.BRANCH),
    conditional_branch(
        "llvm.cond_br", "branch_weights", "loop_annotation", edits=edits.CONDITIONAL
    ),
    switch("llvm.switch", "branch_weights", edits=edits.SWITCH),
    *effects_only("llvm", "module_flags", 0, "flags", results=0, effects=Effect.ANY),
]
