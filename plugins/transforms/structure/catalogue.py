"""The structural patterns, in the order in which they are tried."""

from . import actions, branches, casts, extracts, inserts, parameters, regions, selects

PATTERNS = [
    regions.inline_region,
    branches.fold_constant_branch,
    actions.erase_true_assertion,
    actions.forward_extent,
    branches.erase_unreachable_blocks,
    regions.splice_region,
    branches.merge_identical_successors,
    branches.avoid_unreachable_successor,
    branches.merge_blocks,
    branches.bypass_empty_blocks,
    branches.invert_negated_condition,
    parameters.simplify_block_arguments,
    parameters.simplify_forwarded_values,
    parameters.simplify_carried_values,
    selects.branch_to_select,
    selects.if_to_select,
    selects.selection_to_select,
    casts.cancel_casts,
    extracts.forward_member,
    inserts.simplify_composite,
]
