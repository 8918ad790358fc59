"""MLIR 22's quant dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("quant.dcast", "input", "result", traits="speculatable", effects=Effect.NONE,
        form="%input attr-dict : type(input) to type(result)"),
    OpSpec("quant.qcast", "input", "result", traits="speculatable", effects=Effect.NONE,
        form="%input attr-dict : type(input) to type(result)"),
    OpSpec("quant.scast", "input", "result", traits="speculatable", effects=Effect.NONE,
        form="%input attr-dict : type(input) to type(result)"),
]
# fmt: on
