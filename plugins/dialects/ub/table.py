"""MLIR 22's ub dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("ub.poison", "", "result", "value?", traits="constant speculatable",
        effects=Effect.NONE),
    OpSpec("ub.unreachable", traits="terminator"),
]
# fmt: on
