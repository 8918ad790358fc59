"""Helpers that the tests share."""

from .cases import CASES, CORPUS, ROOT, cases, header, needs_corpus
from .llvm import LLVM, MLIR_OPT, file_check, mlir_opt, needs_llvm, needs_tblgen, run_mlir

__all__ = [
    "CASES",
    "CORPUS",
    "LLVM",
    "MLIR_OPT",
    "ROOT",
    "cases",
    "file_check",
    "header",
    "mlir_opt",
    "needs_corpus",
    "needs_llvm",
    "needs_tblgen",
    "run_mlir",
]
