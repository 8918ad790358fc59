"""Running `mlir-opt`, or a tool built on it, one pass at a time."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..ir.errors import KildallError, Position

# A custom form may not read back, and the next pass would be blamed for that.
_FLAGS = ("--allow-unregistered-dialect", "--mlir-print-op-generic")
_RESTRICTED = re.compile(r"Can't add pass '.*' restricted to '([\w.]+)'|unable to schedule pass")
_MISSPELT = re.compile("does not refer to a registered pass|failed to add `|PassPipeline Parser")
_ONE_MODULE = re.compile(rb'[#!]*"\}(\{#)?')
"""How the lines that are not indented begin: aliases, a module in generic form, and resources."""
_DIAGNOSTIC = re.compile(r"(?m)^(?:.*?input\.mlir:(\d+):(\d+): |.*?)error: (.+)")


class Pass(NamedTuple):
    text: str
    """Its name and its options."""
    anchors: tuple[str, ...] = ()
    """The ops that it is nested in, below the module."""

    def __str__(self) -> str:
        return "(".join((*self.anchors, self.text)) + ")" * len(self.anchors)


class BadPipeline(KildallError):
    """The tool, or what it is asked to run, is at fault whatever the input."""


class ToolFailed(Exception):
    def __init__(self, outcome: str, complaints: str = "") -> None:
        self.complaints, self.diagnostic = complaints, _DIAGNOSTIC.search(complaints)
        reason = self.diagnostic[3] if self.diagnostic else complaints.strip().partition("\n")[0]
        self.reason = reason.rpartition("error: ")[2][:300]
        super().__init__(f"{outcome}: {self.reason}" if reason else outcome)


class PassTool:
    def __init__(self, path: str, timeout: float) -> None:
        """A run may take `timeout` seconds, and one more for each megabyte."""
        self.path, self._timeout = path, timeout
        self._placed: dict[Pass, Pass] = {}

    def command(self, step: Pass | None, file: os.PathLike[str]) -> list[str]:
        # As a flag of its own, a pass's name could be any other option.
        passes = [] if step is None else [f"--pass-pipeline=builtin.module({self.placed(step)})"]
        return [self.path, *_FLAGS, *passes, os.fspath(file)]

    def placed(self, step: Pass) -> Pass:
        """With the nesting that it has turned out to need."""
        return self._placed.get(step, step)

    def reprint(self, text: bytes, filename: str, first_line: int = 1) -> bytes:
        """`text` as the tool prints it, so that only what a pass changes will differ."""
        try:
            return self._run(None, text.removeprefix(b"\xef\xbb\xbf"))
        except ToolFailed as failure:
            name, found = Path(self.path).name, failure.diagnostic
            if not found or not found[1]:
                raise KildallError(f"{name} cannot read {filename}: it {failure}") from None
            position = Position(filename, max(int(found[1]), 1) + first_line - 1, int(found[2]))
            raise KildallError(f"{found[3]} (from {name})", position) from None

    def reads(self, text: bytes) -> bool:
        try:
            self._run(None, text)
        except ToolFailed:
            return False
        return True

    def apply(self, step: Pass, text: bytes) -> bytes:
        try:
            return self._run(step, text)
        except ToolFailed as failure:
            restricted = _RESTRICTED.search(failure.complaints)
            if restricted and not self.placed(step).anchors:
                self._placed[step] = Pass(step.text, (restricted[1] or "any",))
                return self.apply(step, text)
            if restricted or _MISSPELT.search(failure.complaints):
                name = Path(self.path).name
                raise BadPipeline(f"{name} cannot run '{step}': {failure.reason}") from None
            raise

    def _run(self, step: Pass | None, text: bytes) -> bytes:
        """What the tool prints counts, since a script around it may filter that. Only if a pass
        has printed there too, as `transform.print` does, is the IR asked for in a file."""
        printed = self._run_once(step, text, to_file=False)
        return printed if _is_one_module(printed) else self._run_once(step, text, to_file=True)

    def _run_once(self, step: Pass | None, text: bytes, *, to_file: bool) -> bytes:
        seconds = self._timeout + len(text) // 1_000_000
        with tempfile.TemporaryDirectory(prefix="kildall-") as folder:
            names = "input.mlir", "output.mlir", "stdout", "stderr"
            given, output, stdout, errors = (Path(folder, name) for name in names)
            given.write_bytes(text)
            tool, *words = self.command(step, given)
            flags = ("-o", str(output)) if to_file else ()
            code = _wait_for([tool, *flags, *words], stdout, errors, seconds)
            output = output if output.exists() else stdout
            if code is None:
                raise ToolFailed(f"did not end within {seconds:g} seconds")
            if code == 0 and (printed := output.read_bytes()).strip():
                return printed
            raise ToolFailed(_outcome(code), errors.read_text(errors="replace"))


def _is_one_module(text: bytes) -> bool:
    outermost = b"".join(line[:1] for line in text.splitlines() if line[:1] not in b" ^")
    return _ONE_MODULE.fullmatch(outermost) is not None


def _outcome(code: int) -> str:
    if code < 0:
        return f"crashed ({signal.strsignal(-code)})"
    return f"exited with {code}" if code else "printed nothing"


def _wait_for(command: list[str], output: Path, errors: Path, seconds: float) -> int | None:
    """The exit code, or None if time ran out."""
    with output.open("wb") as stdout, errors.open("wb") as stderr:
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, process_group=0
            )
        except OSError as error:
            raise BadPipeline(f"cannot run {command[0]}: {error.strerror}") from None
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
        return process.returncode
    finally:
        if process.returncode is None:
            # The tool may be a script, and the pass that hangs its child.
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
