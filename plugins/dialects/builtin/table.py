"""MLIR 22's builtin dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("builtin.module", "", "", "sym_name? sym_visibility?", regions="bodyRegion",
        traits="graph isolated symbol symbol-table"),
    OpSpec("builtin.unrealized_conversion_cast", "inputs*", "outputs*", traits="speculatable",
        effects=Effect.NONE),
]
# fmt: on
