"""MLIR 22's affine dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("affine.apply", "mapOperands*", "result", "map", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("affine.delinearize_index", "linear_index dynamic_basis*", "multi_index*",
        "static_basis", traits="speculatable", effects=Effect.NONE),
    OpSpec("affine.for", "lowerBoundOperands* upperBoundOperands* inits*", "results*",
        "lowerBoundMap upperBoundMap step operandSegmentSizes", regions="region",
        traits="allocation-scope recursive-effects"),
    OpSpec("affine.if", "operand*", "results*", "condition", regions="thenRegion elseRegion",
        traits="recursive-effects"),
    OpSpec("affine.linearize_index", "multi_index* dynamic_basis*", "linear_index",
        "static_basis disjoint? operandSegmentSizes", defaults={"disjoint": "false"},
        native="disjoint", traits="speculatable", effects=Effect.NONE),
    OpSpec("affine.load", "memref indices*", "result", "map", reads="memref"),
    OpSpec("affine.max", "operands*", "result", "map", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("affine.min", "operands*", "result", "map", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("affine.parallel", "mapOperands*", "results*",
        "reductions lowerBoundsMap lowerBoundsGroups upperBoundsMap "
        "upperBoundsGroups steps",
        regions="region", traits="allocation-scope recursive-effects"),
    OpSpec("affine.prefetch", "memref indices*", "", "isWrite localityHint isDataCache map"),
    OpSpec("affine.store", "value memref indices*", "", "map", writes="memref"),
    OpSpec("affine.vector_load", "memref indices*", "result", "map", reads="memref"),
    OpSpec("affine.vector_store", "value memref indices*", "", "map", writes="memref"),
    OpSpec("affine.yield", "operands*", traits="speculatable terminator", effects=Effect.NONE,
        form="attr-dict {%operands* : type(operands)}"),
]
# fmt: on
