"""`kildall validate --pipeline`: another tool's passes, each checked against its own input."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from textwrap import indent
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from ..ir.errors import KildallError
from ..plugins import Registry, parse
from ..plugins.host.spelling import split_name, split_nested
from ..solvers.validation import FunctionVerdict, Options, Validation, validate_changes
from ..solvers.verdicts import Verdict, exit_code, tally, weakest
from .pass_tool import Pass, PassTool, ToolFailed

is_reproducer = re.compile(r"\d+-[\w-]*\.mlir").fullmatch


def passes_of(pipeline: str) -> list[Pass]:
    found = [
        Pass(text, anchors[anchors[:1] in (("builtin.module",), ("any",)) :])
        for anchors, text in split_nested(pipeline)
    ]
    if not found:
        raise KildallError("--pipeline names no pass")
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

    @property
    def verdict(self) -> Verdict:
        return Verdict.UNKNOWN if self.failure else self.validation.verdict

    def as_json(self) -> dict[str, Any]:
        before, after, *_ = *map(str, self.files), None, None
        files = {"input": before, "output": after, "command": self.command or None}
        own = {"pass": self.name, "verdict": self.verdict, "failure": self.failure, **files}
        return self.validation.as_json() | own

    def __str__(self) -> str:
        functions = self.validation.functions
        summary = tally(x.verdict for x in functions) or "no function changed"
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


@dataclass
class _Stage:
    """The IR between two passes. Messages point into `path`, where it is saved if there are any."""

    text: bytes
    path: Path
    registry: Registry

    @cached_property
    def module(self) -> ModuleOp:
        return parse(self.text, filename=str(self.path), mlir_opt="none", registry=self.registry)

    def save(self) -> Path:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self.text)
        return self.path


class Pipeline:
    def __init__(
        self, passes: Sequence[Pass], tool: PassTool, registry: Registry, options: Options
    ) -> None:
        self._passes, self.tool, self._registry, self._options = passes, tool, registry, options

    def check(self, text: bytes, folder: Path) -> Iterator[PassReport]:
        """`text` is as the tool prints it, and `folder` is for reproducers."""
        # All the passes run first, so that a misspelt one does not wait for the proofs.
        outputs, failure = self._outputs(text)
        before = _Stage(text, folder / "0-input.mlir", self._registry)
        for number, step in enumerate(self._passes, 1):
            if number > len(outputs):
                yield self._report(number, step, [before], failure=failure)
                return
            name = re.sub(r"[^\w-]", "", split_name(step.text)[0])
            after = _Stage(outputs[number - 1], folder / f"{number}-{name}.mlir", self._registry)
            yield (report := self._compare(number, step, before, after))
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
            return self._report(number, step, [])
        try:
            modules = before.module, after.module
        except KildallError as error:
            failure = "printed IR that the tool itself does not read"
            with suppress(KildallError):
                self.tool.reprint(after.text, str(after.path))
                failure = None
            found = [FunctionVerdict("module", Verdict.UNSUPPORTED, f"it cannot be read: {error}")]
            return self._report(number, step, [before, after], Validation(found), failure)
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
