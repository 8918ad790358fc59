"""How affine's ops are edited.

Dimensions and symbols stay valid: a counter only ever becomes a constant, ops only move outwards,
and neither a carried value nor a nested op's result is a dimension to begin with.
"""

from ....ir.models import Edits
from ..common.value_edits import (
    carried_slots,
    carry_as_operands,
    carry_through_empty_regions,
    drop_values,
    yielded_slots,
)

IF = Edits(
    slots=yielded_slots("affine.yield"),
    drop=drop_values,
    carry=carry_through_empty_regions,
    inlines=True,
)
FOR = Edits(
    slots=carried_slots, drop=drop_values, carry=carry_as_operands, inlines=True, frees_stack=True
)
PARALLEL = Edits(frees_stack=True)
