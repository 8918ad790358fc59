"""MLIR 22's scf dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("scf.condition", "condition args*", traits="placed speculatable terminator",
        effects=Effect.NONE,
        form="(%condition) attr-dict {%args* : type(args)}", types={"condition": "i1"}),
    OpSpec("scf.execute_region", "", "result*", "no_inline?", regions="region",
        traits="recursive-effects"),
    OpSpec("scf.for", "lowerBound upperBound step initArgs*", "results*", "unsignedCmp?",
        regions="region", traits="allocation-scope recursive-effects"),
    OpSpec("scf.forall", "dynamicLowerBound* dynamicUpperBound* dynamicStep* outputs*",
        "results*", "staticLowerBound staticUpperBound staticStep mapping? operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects"),
    OpSpec("scf.forall.in_parallel", regions="region",
        traits="graph placed speculatable terminator", effects=Effect.NONE),
    OpSpec("scf.if", "condition", "results*", regions="thenRegion elseRegion",
        traits="recursive-effects"),
    OpSpec("scf.index_switch", "arg", "results*", "cases",
        regions="defaultRegion caseRegions*", traits="recursive-effects"),
    OpSpec("scf.parallel", "lowerBound* upperBound* step* initVals*", "results*",
        "operandSegmentSizes", regions="region", traits="allocation-scope recursive-effects"),
    OpSpec("scf.reduce", "operands*", regions="reductions*",
        traits="placed recursive-effects terminator",
        form="{(%operands* : type(operands))} region* attr-dict"),
    OpSpec("scf.reduce.return", "result", traits="placed speculatable terminator",
        effects=Effect.NONE,
        form="%result attr-dict : type(result)"),
    OpSpec("scf.while", "inits*", "results*", regions="before after",
        traits="recursive-effects"),
    OpSpec("scf.yield", "results*", traits="placed speculatable terminator",
        effects=Effect.NONE,
        form="attr-dict {%results* : type(results)}"),
]
# fmt: on
