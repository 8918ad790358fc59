"""LLVM 22 as the reference: its parser, its verifier and its unoptimised execution."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

LLVM = Path(os.environ.get("LLVM_ROOT", "/usr/lib/llvm-22"))
MLIR_OPT = LLVM / "bin" / "mlir-opt"

needs_llvm = pytest.mark.skipif(not MLIR_OPT.exists(), reason="needs mlir-22-tools")
needs_tblgen = pytest.mark.skipif(
    not (LLVM / "include/mlir/IR/OpBase.td").exists()
    or not (shutil.which("llvm-tblgen-22") or shutil.which("llvm-tblgen")),
    reason="needs llvm-22 and libmlir-22-dev",
)

BUFFERIZED = re.compile(r"(tensor|linalg)\.\w|(?<!> : )tensor<")
"""Finds what needs bufferizing, which the type of a dense attribute does not."""

_TOSA = "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor"

# Lowerings also fold a little, so each of these runs only on a module that needs it.
_EARLY_LOWERINGS = (
    (r"spirv\.\w", "--convert-spirv-to-llvm"),
    (r"tosa\.\w", f"--pass-pipeline=builtin.module(func.func({_TOSA}))"),
    (
        BUFFERIZED,
        "--convert-elementwise-to-linalg",
        "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops",
        "--convert-bufferization-to-memref",
        "--convert-linalg-to-loops",
    ),
    (r"scf\.forall", "--scf-forall-to-for"),
    (r"linearize_index", "--affine-expand-index-ops"),
    (r"vector\.(transfer_|mask|transpose)", "--lower-vector-mask", "--convert-vector-to-scf"),
    (r"complex\.\w", "--convert-complex-to-standard"),
    (r"math\.ipowi", "--convert-math-to-funcs"),
)
_LOWERING = (
    "--arith-expand",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)

# These instructions flush subnormals when they round to bf16.
_FEATURES = ("--mattr=-avx512bf16,-avxneconvert",) if platform.machine() == "x86_64" else ()


def _run(tool, text, *flags, timeout=120):
    command = [LLVM / "bin" / tool, *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, f"{tool} exited with {done.returncode}:\n{done.stderr[:4000]}"
    return done.stdout


def mlir_opt(text, *flags):
    """What mlir-opt prints for `text`, which it must accept."""
    return _run("mlir-opt", text, "--allow-unregistered-dialect", *flags)


def lowered(text, *flags):
    """`text` in the llvm dialect."""
    for pattern, *passes in _EARLY_LOWERINGS:
        if re.search(pattern, text):
            text = mlir_opt(text, *passes, "--mlir-print-op-generic")
    return mlir_opt(text, *_LOWERING, *flags)


def run_mlir(text, *, timeout=120):
    """The words that `@main` prints when compiled without optimisation."""
    libraries = f"--shared-libs={LLVM}/lib/libmlir_c_runner_utils.so.22.1"
    flags = ("-O0", *_FEATURES, "-e", "main", "--entry-point-result=void", libraries)
    return _run("mlir-runner", lowered(text), *flags, timeout=timeout).split()


def file_check(text, path):
    """Assert that `text`, reprinted by mlir-opt, matches the CHECK lines of the file `path`."""
    _run("FileCheck", mlir_opt(text), str(path))
