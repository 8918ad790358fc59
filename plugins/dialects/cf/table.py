"""MLIR 22's cf dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("cf.assert", "arg", "", "msg"),
    OpSpec("cf.br", "destOperands*", successors="dest", traits="speculatable terminator",
        effects=Effect.NONE),
    OpSpec("cf.cond_br", "condition trueDestOperands* falseDestOperands*", "",
        "branch_weights? operandSegmentSizes", successors="trueDest falseDest",
        traits="speculatable terminator", effects=Effect.NONE),
    OpSpec("cf.switch", "flag defaultOperands* caseOperands*", "",
        "case_values? case_operand_segments operandSegmentSizes",
        successors="defaultDestination caseDestinations*", traits="speculatable terminator",
        effects=Effect.NONE),
]
# fmt: on
