"""The records of a .td file, as `llvm-tblgen --dump-json` gives them."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...ir.errors import KildallError, Position

TIMEOUT_SECONDS = 120
_ERROR = re.compile(r"(?m)^(.+?):(\d+):(\d+): error: (.*)")


class Record:
    """One `def`. A field that names another record gives that record."""

    def __init__(self, every: dict[str, Any], name: str) -> None:
        self._every, self._fields = every, every[name]
        self.name = name

    def is_a(self, *classes: str) -> bool:
        return not set(classes).isdisjoint(self._fields["!superclasses"])

    def __getitem__(self, field: str) -> Any:
        """None if it is unset or absent. A dag gives its arguments, each with its name or None."""
        return self._resolved(self._fields.get(field))

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, list):
            return [*map(self._resolved, value)]
        if isinstance(value, dict):
            kind = value["kind"]
            if kind == "def":
                return Record(self._every, value["def"])
            return self._resolved(value["args"]) if kind == "dag" else value["printable"]
        return value

    def all(self, kind: str) -> list[Record]:
        """The records of a class that were read along with this one."""
        return [Record(self._every, name) for name in self._every["!instanceof"].get(kind, ())]

    @property
    def position(self) -> Position | None:
        file, _, line = next(iter(self._fields.get("!locs", ())), "").rpartition(":")
        return Position(file, int(line), 1) if line.isdigit() else None


def find_tblgen() -> str:
    """Version 22 comes first, since an older one cannot read MLIR 22's own files."""
    root = Path(os.environ.get("LLVM_ROOT", "/usr/lib/llvm-22"), "bin")
    tool = (
        shutil.which("llvm-tblgen-22")
        or shutil.which("llvm-tblgen", path=root)
        or shutil.which("llvm-tblgen")
    )
    if tool is None:
        raise KildallError("llvm-tblgen is not on PATH; Debian's package llvm-22 has it")
    return tool


def include_folder(tool: str) -> Path:
    """Where the LLVM that `tool` belongs to keeps MLIR's .td files."""
    return Path(tool).resolve().parent.parent / "include"


def ops_in(path: Path, includes: Sequence[str] = ()) -> Iterator[Record]:
    """Every op that the file defines or includes."""
    tool = find_tblgen()
    folders = [f"-I{folder}" for folder in (*includes, path.parent, include_folder(tool))]
    try:
        done = subprocess.run(
            [tool, "--dump-json", *folders, "--", path],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise KildallError(f"{tool} did not finish {path} in {TIMEOUT_SECONDS} seconds") from None
    if done.returncode:
        complaints = done.stderr.decode(errors="replace")
        if match := _ERROR.search(complaints):
            raise KildallError(match[4], Position(match[1], int(match[2]), int(match[3])))
        raise KildallError(complaints.strip().partition("\n")[0] or f"{tool} failed on {path}")
    every = json.loads(done.stdout)
    return (Record(every, name) for name in every["!instanceof"].get("Op", ()))
