"""MLIR 22's cf dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import IntegerArray, String

# fmt: off
SPECS = [
    OpSpec("cf.assert", "arg", "", "msg",
        form="%arg, $msg attr-dict", codecs={"msg": String()}, types={"arg": "i1"}),
    OpSpec("cf.br", "destOperands*", successors="dest", traits="speculatable terminator",
        effects=Effect.NONE,
        form="^dest{(%destOperands* : type(destOperands))} attr-dict"),
    OpSpec("cf.cond_br", "condition trueDestOperands* falseDestOperands*", "",
        "branch_weights? operandSegmentSizes", successors="trueDest falseDest",
        traits="speculatable terminator", effects=Effect.NONE,
        form="%condition {weights($branch_weights)}, ^trueDest{(%trueDestOperands* : "
        "type(trueDestOperands))}, ^falseDest{(%falseDestOperands* : "
        "type(falseDestOperands))} attr-dict",
        codecs={"branch_weights": IntegerArray("i32")}, types={"condition": "i1"}),
    OpSpec("cf.switch", "flag defaultOperands* caseOperands*", "",
        "case_values? case_operand_segments operandSegmentSizes",
        successors="defaultDestination caseDestinations*", traits="speculatable terminator",
        effects=Effect.NONE),
]
# fmt: on
