"""MLIR 22's x86vector dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("x86vector.avx.bcst_to_f32.packed", "a", "dst", effects=Effect.READ,
        form="%a attr-dict : type(a) -> type(dst)"),
    OpSpec("x86vector.avx.cvt.packed.even.indexed_to_f32", "a", "dst", effects=Effect.READ,
        form="%a attr-dict : type(a) -> type(dst)"),
    OpSpec("x86vector.avx.cvt.packed.odd.indexed_to_f32", "a", "dst", effects=Effect.READ,
        form="%a attr-dict : type(a) -> type(dst)"),
    OpSpec("x86vector.avx.dot.i8", "w a b", "dst", traits="speculatable", effects=Effect.NONE,
        form="%w, %a, %b attr-dict : type(a, b) -> type(w, dst)"),
    OpSpec("x86vector.avx.intr.dot", "a b", "res", traits="speculatable", effects=Effect.NONE,
        form="%a, %b attr-dict : type(res, a, b)"),
    OpSpec("x86vector.avx.rsqrt", "a", "b", traits="speculatable", effects=Effect.NONE,
        form="%a attr-dict : type(a, b)"),
    OpSpec("x86vector.avx512.cvt.packed.f32_to_bf16", "a", "dst", traits="speculatable",
        effects=Effect.NONE,
        form="%a attr-dict : type(a) -> type(dst)"),
    OpSpec("x86vector.avx512.dot", "src a b", "dst", traits="speculatable",
        effects=Effect.NONE,
        form="%src, %a, %b attr-dict : type(a, b) -> type(src, dst)"),
    OpSpec("x86vector.avx512.mask.compress", "k a src?", "dst", "constant_src?",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("x86vector.avx512.mask.rndscale", "src k a imm rounding", "dst",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("x86vector.avx512.mask.scalef", "src a b k rounding", "dst", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("x86vector.avx512.vp2intersect", "a b", "k1 k2", traits="speculatable",
        effects=Effect.NONE),
]
# fmt: on
