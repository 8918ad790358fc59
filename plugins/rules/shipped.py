"""The rules that we ship, by theme. At each op they are tried in this order."""

from ...ir.rules.patterns import patterns_in
from ...ir.rules.rewrites import unchecked

with unchecked():
    from ..dialects.spirv import rules as spirv_peepholes
    from ..dialects.tosa import rules as tosa_selects
    from . import arithmetic, bitwise, casts, comparisons, floating_point, selects

THEMES = (
    arithmetic,
    bitwise,
    comparisons,
    selects,
    casts,
    floating_point,
    spirv_peepholes,
    tosa_selects,
)
RULES = [rule for theme in THEMES for rule in patterns_in(theme)]
