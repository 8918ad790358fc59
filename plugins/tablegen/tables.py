"""Writes the built-in tables: `python -m kildall.plugins.tablegen.tables`."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from .definitions import Definition
from .records import find_tblgen, include_folder, read_records
from .source import Source
from .specs import spec_of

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


def tables() -> dict[Path, str]:
    """The text of each table, by its file."""
    dialects: dict[str, dict[str, Definition]] = defaultdict(dict)
    for path in _sources():
        for op in map(Definition, read_records(path, path.read_bytes()).all("Op")):
            dialects[op.dialect][op.name] = op
    return {
        _DIALECTS / name / "table.py": _HEADER.format(name)
        + Source().module([spec_of(ops[key])[0] for key in sorted(ops)], "....")
        for name, ops in dialects.items()
    }


if __name__ == "__main__":
    for file, text in tables().items():
        file.parent.mkdir(exist_ok=True)
        file.with_name("__init__.py").touch()
        file.write_text(text)
