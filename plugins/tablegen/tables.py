"""Writes the built-in tables: `python -m kildall.plugins.tablegen.tables`."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from .definitions import Definition, NeedsCpp
from .facts import facts_of
from .formats import form_of
from .records import find_tblgen, include_folder, ops_in
from .source import Source

_DIALECTS = Path(__file__).parent.with_name("dialects")
_HEADER = """\
\"""MLIR 22's {} dialect. `python -m kildall.plugins.tablegen.tables` writes this file.\"""

"""
_FILES = """
    AMDGPU/IR/AMDGPU AMX/AMX ArmNeon/ArmNeon ArmSVE/IR/ArmSVE EmitC/IR/EmitC SMT/IR/SMT
    X86Vector/X86Vector ../IR/BuiltinOps **/*Ops
"""
_SKIPPED = re.compile(r"(SMT|SPIRV|Tosa)\w+Ops|VCIXOps").fullmatch
"""The files that cannot be read alone, and a dialect that mlir-opt does not have."""


def _sources() -> list[Path]:
    root = include_folder(find_tblgen()) / "mlir" / "Dialect"
    found = [path for pattern in _FILES.split() for path in sorted(root.glob(f"{pattern}.td"))]
    return [path for path in found if not _SKIPPED(path.stem)]


def _spec(op: Definition) -> dict[str, Any]:
    try:
        return facts_of(op) | form_of(op)
    except NeedsCpp:
        return facts_of(op)


def tables() -> dict[Path, str]:
    """The text of each table, by its file."""
    dialects: dict[str, dict[str, Definition]] = defaultdict(dict)
    for path in _sources():
        for op in map(Definition, ops_in(path)):
            dialects[op.dialect][op.name] = op
    return {
        _DIALECTS / name / "table.py": _HEADER.format(name)
        + Source().module([_spec(ops[key]) for key in sorted(ops)], "....")
        for name, ops in dialects.items()
    }


if __name__ == "__main__":
    for file, text in tables().items():
        file.parent.mkdir(exist_ok=True)
        file.with_name("__init__.py").touch()
        file.write_text(text)
