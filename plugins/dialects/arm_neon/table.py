"""MLIR 22's arm_neon dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("arm_neon.2d.sdot", "a b c", "res", traits="speculatable", effects=Effect.NONE,
        form="%a, %b, %c attr-dict : type(b), type(c) to type(res, a)"),
    OpSpec("arm_neon.intr.bfmmla", "acc src1 src2", "res", traits="speculatable",
        effects=Effect.NONE,
        form="%acc, %src1, %src2 attr-dict : type(src1, src2) to type(res, acc)"),
    OpSpec("arm_neon.intr.sdot", "a b c", "res", traits="speculatable", effects=Effect.NONE,
        form="%a, %b, %c attr-dict : type(b), type(c) to type(res, a)"),
    OpSpec("arm_neon.intr.smmla", "acc src1 src2", "res", traits="speculatable",
        effects=Effect.NONE,
        form="%acc, %src1, %src2 attr-dict : type(src1, src2) to type(res, acc)"),
    OpSpec("arm_neon.intr.smull", "a b", "res", traits="speculatable", effects=Effect.NONE,
        form="%a, %b attr-dict : type(a, b) to type(res)"),
    OpSpec("arm_neon.intr.ummla", "acc src1 src2", "res", traits="speculatable",
        effects=Effect.NONE,
        form="%acc, %src1, %src2 attr-dict : type(src1, src2) to type(res, acc)"),
    OpSpec("arm_neon.intr.usmmla", "acc src1 src2", "res", traits="speculatable",
        effects=Effect.NONE,
        form="%acc, %src1, %src2 attr-dict : type(src1, src2) to type(res, acc)"),
]
# fmt: on
