"""MLIR 22's ub dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("ub.poison", "", "result", "value?", defaults={"value": "#ub.poison"},
        traits="constant speculatable", effects=Effect.NONE,
        form="attr-dict{<$value>} : type(result)"),
    OpSpec("ub.unreachable", traits="terminator",
        form="attr-dict"),
]
# fmt: on
