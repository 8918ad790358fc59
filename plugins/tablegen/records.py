"""The records of a .td file, as `llvm-tblgen --dump-json` gives them."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...ir.errors import KildallError, Position

TIMEOUT_SECONDS = 120
_STDIN = "<stdin>"
_ERROR = re.compile(r"(?m)^(.+?):(\d+):(\d+): error: (.*)(?:\n(.*)\n *~*\^)?")
_MISSING = re.compile(r"(?i)could not find include file '(.*)'").match


class Records:
    """Every `def` of the file at `path`, and of those that it includes."""

    def __init__(self, fields: dict[str, Any], path: Path) -> None:
        self.fields, self.path = fields, path

    def all(self, kind: str) -> list[Record]:
        return [Record(self, name) for name in self.fields["!instanceof"].get(kind, ())]


class Record:
    """One `def`. A field that names another record gives that record."""

    def __init__(self, records: Records, name: str) -> None:
        self.records, self.name = records, name
        self._fields = records.fields[name]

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
                return Record(self.records, value["def"])
            return self._resolved(value["args"]) if kind == "dag" else value["printable"]
        return value

    @property
    def is_included(self) -> bool:
        return not any(each.startswith(f"{_STDIN}:") for each in self._fields.get("!locs", ()))

    @property
    def position(self) -> Position | None:
        """The tool gives only the last name of an included file."""
        file, _, line = next(iter(self._fields.get("!locs", ())), "").rpartition(":")
        file = str(self.records.path) if file == _STDIN else file
        return Position(file, int(line), 1) if line.isdigit() else None


def find_tblgen() -> str:
    """Version 22 comes first, since an older one cannot read MLIR 22's own files."""
    tool = shutil.which("llvm-tblgen-22") or shutil.which("llvm-tblgen")
    if tool is None:
        raise KildallError("llvm-tblgen is not on PATH; Debian's package llvm-22 has it")
    return tool


def include_folder(tool: str) -> Path:
    """Where the LLVM that `tool` belongs to keeps MLIR's .td files."""
    return Path(tool).resolve().parent.parent / "include"


def _plain(text: bytes) -> bytes:
    return text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")


def _fault(complaints: str, tool: str, path: Path) -> KildallError:
    match = _ERROR.search(complaints)
    if match is None:
        return KildallError(f"{tool} failed on {path}: {complaints.strip()[:200] or 'no message'}")
    message = match[4]
    if missing := _MISSING(message):
        message = f"cannot find '{missing[1]}'; name its folder with -I"
        if missing[1].startswith("mlir/"):
            message += ", or install libmlir-22-dev, which has MLIR's own .td files"
    file = str(path) if match[1] == _STDIN else match[1]
    return KildallError(message, Position(file, int(match[2]), int(match[3]), match[5] or ""))


def _copy_without_mark(file: Path, folders: Sequence[Path], scratch: Path) -> bool:
    """Whether `file` has a byte-order mark, and now a copy in `scratch` that has none."""
    if not file.is_file() or not (text := file.read_bytes()).startswith(BOM_UTF8):
        return False
    names = [file.relative_to(folder) for folder in folders if file.is_relative_to(folder)]
    copies = [scratch / x for x in names if ".." not in x.parts and not (scratch / x).exists()]
    for copy in copies:
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(_plain(text))
    return bool(copies)


def read_records(path: Path, text: bytes, includes: Sequence[str] = ()) -> Records:
    """`text` is what the file at `path` holds."""
    tool = str(Path(find_tblgen()).absolute())
    folders = [Path(x).absolute() for x in (".", *includes, path.parent, include_folder(tool))]
    # The tool looks first in its own folder, where we put the included files that it cannot read.
    with TemporaryDirectory() as scratch:
        while True:
            try:
                done = subprocess.run(
                    [tool, "--dump-json", *(f"-I{folder}" for folder in folders)],
                    input=_plain(text),
                    capture_output=True,
                    timeout=TIMEOUT_SECONDS,
                    cwd=scratch,
                )
            except subprocess.TimeoutExpired:
                message = f"{tool} did not finish {path} in {TIMEOUT_SECONDS} seconds"
                raise KildallError(message) from None
            if not done.returncode:
                break
            if done.returncode < 0:
                raise KildallError(f"{tool} crashed on {path}; does a file include itself?")
            fault = _fault(done.stderr.decode(errors="replace"), tool, path)
            file = fault.position and Path(fault.position.file)
            if not (file and file != path and _copy_without_mark(file, folders, Path(scratch))):
                raise fault
    try:
        fields = json.loads(done.stdout.decode(errors="replace"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or "!instanceof" not in fields:
        raise KildallError(f"{tool} gave no records for {path}")
    return Records(fields, path)
