"""Turning what we cannot read into generic form with the user's mlir-opt."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from xdsl.dialects.builtin import UNKNOWN_LOC, FileLineColLoc, ModuleOp, UnknownLoc
from xdsl.ir import Attribute, BlockArgument, Operation

from ..adapter.nodes import blocks_of, walk
from ..attributes.opaque import Alias, with_notes
from ..attributes.scanner import SUFFIX, Source
from ..errors import KildallError
from .positions import FileData, file_data, located, note, set_name

TIMEOUT_SECONDS = 60
"""How long mlir-opt may take, with one second more for each megabyte."""

_FLAGS = ("--allow-unregistered-dialect", "--mlir-print-op-generic", "--mlir-print-debuginfo")
_GROUP = rf"(%{SUFFIX})(?:\s*:\s*([0-9]{{1,9}}))?"
_RESULTS = re.compile(rf"{_GROUP}(?:\s*,\s*{_GROUP})*\s*=\s*\Z")
_LABEL = re.compile(rf"(\^{SUFFIX})\s*(?:\(|:\s*)\Z")
_VALUE = re.compile(f"%{SUFFIX}")
_LOOK_BEHIND = 400


class ToolError(KildallError):
    """mlir-opt could not be run, or did not accept the input."""

    @property
    def lacks_syntax(self) -> bool:
        """Whether the fault is only that this mlir-opt does not know an op."""
        return re.search("for custom op|custom op '.*' is unknown", self.message) is not None


def to_generic(tool: str, data: bytes, source: Source | None, filename: str) -> tuple[str, str]:
    """The generic form of `data`, and the name that its locations give to the input."""
    # Few runs come here, and these imports are slow.
    import subprocess
    import tempfile

    timeout = TIMEOUT_SECONDS + len(data) // 1_000_000
    try:
        # A name of its own tells the locations that mlir-opt makes up from those of the user.
        with tempfile.TemporaryDirectory(prefix="kildall-") as folder:
            path = Path(folder, "input.mlir")
            path.write_bytes(data)
            done = subprocess.run(
                [tool, *_FLAGS, path],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
            )
    except subprocess.TimeoutExpired:
        raise ToolError(f"{tool} did not finish reading {filename} in {timeout} seconds") from None
    except OSError as error:
        raise ToolError(f"cannot run {tool} on {filename}: {error.strerror}") from None
    if done.returncode == 0 and done.stdout.strip():
        return done.stdout.decode(errors="surrogateescape"), str(path)
    complaints = done.stderr.decode(errors="replace")
    match = re.search(rf"{re.escape(str(path))}:(\d+):(\d+): error: (.*)", complaints)
    if match and source:
        position = source.position(source.offset(int(match[1]), int(match[2])))
        raise ToolError(f"{match[3]} (from {Path(tool).name})", position)
    reason = complaints.strip().partition("\n")[0].replace(str(path), filename)
    outcome = f"exited with {done.returncode}" if done.returncode else "printed nothing"
    raise ToolError(f"{tool} {outcome} on {filename}" + (f": {reason}" if reason else ""))


class _Relocator:
    """Points IR that was read from mlir-opt's output at the user's own text."""

    def __init__(self, source: Source | None, input_name: str) -> None:
        self._source = source
        self._input_name = input_name
        self._op_offsets: set[int | None] = set()

    def is_made_up(self, location: Attribute) -> bool:
        return isinstance(location, FileLineColLoc) and location.filename.data == self._input_name

    def _relocate(self, node: Operation | BlockArgument) -> int | None:
        """Drop the position in mlir-opt's output, and return the offset in the user's text."""
        location: Any = node.location
        node.location = UNKNOWN_LOC
        if self.is_made_up(location):
            if self._source:
                offset = self._source.offset(location.line.data, location.column.data)
                node.location = located(self._source, offset)
                return offset
        elif not isinstance(location, UnknownLoc):
            node.location = with_notes(location, _source=None)
        return None

    def _before(self, pattern: re.Pattern[str], offset: int) -> re.Match[str] | None:
        assert self._source is not None
        text = self._source.text
        start = max(offset - _LOOK_BEHIND, 0)
        line = text.rfind("\n", start, offset)
        # A label or a list of results may stand on the line before.
        previous = max(text.rfind("\n", start, max(line, start)), start)
        return pattern.search(text, previous, offset)

    def op(self, op: Operation) -> None:
        offset = self._relocate(op)
        names: list[str] = []
        is_implied = offset is None or offset in self._op_offsets  # By the op around it.
        self._op_offsets.add(offset)
        if op.results and not is_implied and (match := self._before(_RESULTS, offset or 0)):
            note(op.location, "_offset", match.start())
            for name, count in re.findall(_GROUP, match[0]):
                size = min(int(count or 1), len(op.results))
                names += [f"{name}#{index}" for index in range(size)] if size > 1 else [name]
        for index, result in enumerate(op.results):
            self._rename(result, names[index] if len(names) == len(op.results) else None)

    def blocks(self, op: Operation) -> None:
        """Call this once the ops inside `op` have been relocated."""
        for region in op.regions:
            for block in blocks_of(region):
                for argument in block.args:
                    offset = self._relocate(argument)
                    match = self._source and offset and _VALUE.match(self._source.text, offset)
                    self._rename(argument, match[0] if match else None)
                first = block.args[0] if block.args else block.first_op
                offset = getattr(first and first.location, "_offset", None)
                label = None
                if getattr(first and first.location, "_source", None) and offset is not None:
                    label = self._before(_LABEL, offset)
                self._rename(block, label[1] if label else None)
                if label and self._source:
                    note(block, "_location", located(self._source, label.start()))
                else:
                    note(block, "_location", (first or op).location)

    @staticmethod
    def _rename(named: Any, spelling: str | None) -> None:
        named.name_hint = named._spelling = None
        if spelling:
            set_name(named, spelling)


def relocate(module: ModuleOp, source: Source | None, input_name: str) -> None:
    """Give `module`, read from mlir-opt's output, the positions and names of the user's text."""
    data = file_data(module)
    relocator = _Relocator(source, input_name)
    ops = list(walk(module))
    for op in ops:
        relocator.op(op)
    for op in ops:
        relocator.blocks(op)

    def kept(aliases: Any) -> list[Alias]:
        return [
            alias
            for alias in aliases
            if not relocator.is_made_up(alias.value) and not isinstance(alias.value, UnknownLoc)
        ]

    data = FileData(source, kept(data.leading_aliases), kept(data.trailing_aliases), data.resources)
    module.location = with_notes(module.location, _file=data)
