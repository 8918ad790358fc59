"""`kildall validate --pipeline`: another tool's passes, each checked against its own input."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from textwrap import indent
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..ir.adapter.nodes import children_of, op_name
from ..ir.errors import KildallError
from ..plugins import Registry, parse
from ..plugins.host.spelling import split_name, split_nested
from ..solvers.validation import FunctionVerdict, Options, Validation, validate_changes
from ..solvers.verdicts import Verdict, exit_code, tally, weakest
from .pass_tool import Pass, PassTool, ToolFailed

_is_op_name = re.compile(r"any|[\w$-]+\.[\w$.-]+").fullmatch


def passes_of(pipeline: str) -> list[Pass]:
    found = [Pass(text, anchors) for anchors, text in split_nested(pipeline)]
    if not found:
        raise KildallError("--pipeline names no pass")
    for step in found:
        split_name(step.text)
        for anchor in step.anchors:
            if not _is_op_name(anchor):
                wanted = "the name of an op, such as func.func,"
                raise KildallError(f"expected {wanted} but found '{anchor}' in: {pipeline}")
    # Beside a pass that it does not hold, `builtin.module(...)` means a nested module.
    if all(step.anchors[:1] in (("builtin.module",), ("any",)) for step in found):
        return [Pass(text, anchors[1:]) for text, anchors in found]
    return found


@dataclass(frozen=True)
class PassReport:
    number: int
    name: str
    validation: Validation
    """Of the functions that the pass changed."""
    failure: str | None = None
    """How the tool ended, if it gave no output."""
    files: Sequence[Path] = ()
    """Its input and any output, which are saved unless it is proved."""
    command: Sequence[str] = ()
    ran: bool = True
    """False if the input has no op of the kind that the pass is nested in."""

    @property
    def verdict(self) -> Verdict:
        return Verdict.UNKNOWN if self.failure else self.validation.verdict

    def as_json(self) -> dict[str, Any]:
        before, after, *_ = *map(str, self.files), None, None
        files = {"input": before, "output": after, "command": self.command or None}
        own = {"pass": self.name, "verdict": self.verdict, "failure": self.failure, **files}
        return self.validation.as_json() | own | {"ran": self.ran}

    def __str__(self) -> str:
        functions = self.validation.functions
        idle = "no function changed" if self.ran else "there is no op for it to run on"
        summary = tally(x.verdict for x in functions) or idle
        details = [str(x) for x in functions if x.verdict is not Verdict.PROVED]
        if self.failure or self.verdict is Verdict.REFUTED:
            details.append(f"to run it again: {shlex.join(self.command)}")
        details += (f"its {x}: {y}" for x, y in zip(("input", "output"), self.files, strict=False))
        heading = f"pass {self.number}, {self.name}: "
        heading += f"failed: it {self.failure}" if self.failure else summary
        return "\n".join([heading, *(indent(x, "  ") for x in details)])


@dataclass(frozen=True)
class PipelineReport:
    passes: Sequence[PassReport]
    """As far as the first that is refuted or fails."""

    @property
    def verdict(self) -> Verdict:
        return weakest(x.verdict for x in self.passes)

    @property
    def exit_code(self) -> int:
        return exit_code([self.verdict])

    def as_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "passes": [x.as_json() for x in self.passes]}


class _Stage:
    """The IR between two passes. Messages point into `path`, where it is saved if there are any."""

    def __init__(self, text: bytes, wanted: Path, registry: Registry) -> None:
        self.text, self._wanted, self._registry = text, wanted, registry

    @cached_property
    def path(self) -> Path:
        """Never that of another text, which may be the input or a reproducer since edited."""
        paths = (self._wanted.with_suffix(f".{n}.mlir" if n > 1 else ".mlir") for n in count(1))
        return next(x for x in paths if not os.path.lexists(x) or self._is_in(x))

    def _is_in(self, path: Path) -> bool:
        return path.is_file() and os.access(path, os.R_OK) and path.read_bytes() == self.text

    @cached_property
    def module(self) -> ModuleOp:
        return parse(self.text, filename=str(self.path), mlir_opt="none", registry=self._registry)

    def save(self) -> Path:
        if not self._is_in(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("xb") as file:
                file.write(self.text)
        return self.path

    def may_hold(self, anchors: Sequence[str]) -> bool:
        """Whether a pass nested so could have anything to run on."""
        try:
            return not anchors or _holds(self.module, anchors)
        except KildallError:
            return True


def _holds(op: Operation, anchors: Sequence[str]) -> bool:
    return not anchors or any(
        x.regions and anchors[0] in ("any", op_name(x)) and _holds(x, anchors[1:])
        for x in children_of(op)
    )


class Pipeline:
    def __init__(
        self, passes: Sequence[Pass], tool: PassTool, registry: Registry, options: Options
    ) -> None:
        self._passes, self.tool, self._registry, self._options = passes, tool, registry, options
        self.has_run = False
        """Whether any pass has had an op to run on, in any text."""

    def check(self, text: bytes, folder: Path) -> Iterator[PassReport]:
        """`text` is as the tool prints it, and `folder` is for reproducers."""
        # All the passes run first, so that a misspelt one does not wait for the proofs.
        outputs, failure = self._outputs(text)
        # The tool has read each text but the last, and the next pass is not to blame for that one.
        texts = [text, *outputs]
        is_read = texts[-1] in texts[:-1] or self.tool.reads(texts[-1])
        if not (is_read or outputs):
            raise KildallError(f"{self.tool.path} does not read the input as it prints it itself")
        before = _Stage(text, folder / "0-input.mlir", self._registry)
        for number, step in enumerate(self._passes, 1):
            if number > len(outputs):
                self.has_run = True
                yield self._report(number, step, [before], failure=failure)
                return
            name = re.sub(r"[^\w-]", "", split_name(step.text)[0])
            after = _Stage(outputs[number - 1], folder / f"{number}-{name}.mlir", self._registry)
            if number == len(outputs) and not is_read:
                failure = "printed IR that the tool itself does not read"
                report = self._report(number, step, [before, after], failure=failure)
            else:
                report = self._compare(number, step, before, after)
            self.has_run |= report.ran
            yield report
            if report.failure or report.verdict is Verdict.REFUTED:
                return
            before = before if after.text == before.text else after

    def _outputs(self, text: bytes) -> tuple[list[bytes], str | None]:
        found = [text]
        try:
            for step in self._passes:
                found.append(self.tool.apply(step, found[-1]))
        except ToolFailed as failure:
            return found[1:], str(failure)
        return found[1:], None

    def _compare(self, number: int, step: Pass, before: _Stage, after: _Stage) -> PassReport:
        if before.text == after.text:
            ran = before.may_hold(self.tool.placed(step).anchors)
            return replace(self._report(number, step, []), ran=ran)
        try:
            modules = before.module, after.module
        except KildallError as error:
            found = [FunctionVerdict("module", Verdict.UNSUPPORTED, f"it cannot be read: {error}")]
            return self._report(number, step, [before, after], Validation(found))
        validation = validate_changes(*modules, self._registry.models, self._options, uncalled=True)
        return self._report(number, step, [] if validation else [before, after], validation)

    def _report(
        self,
        number: int,
        step: Pass,
        to_save: Sequence[_Stage],
        validation: Validation | None = None,
        failure: str | None = None,
    ) -> PassReport:
        files = [stage.save() for stage in to_save]
        command = self.tool.command(step, files[0]) if files else ()
        validation = Validation([]) if validation is None else validation
        return PassReport(number, str(self.tool.placed(step)), validation, failure, files, command)
