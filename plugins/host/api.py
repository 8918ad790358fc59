"""Kildall from Python. Each function takes a `registry`, by default that of its module."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TypeAlias, overload

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dataflow import OpFacts, PointFacts, ValueFacts
from ...dataflow.analysis import Results_co, Solves
from ...ir.adapter.nodes import ancestors
from ...ir.attributes.opaque import with_notes
from ...ir.errors import KildallError
from ...ir.purity import Purity
from ...ir.recursion import with_room
from ...ir.text import read_module, write_module
from ...ir.verify import verify
from .passes import Transform
from .registry import Registry, default_registry
from .spelling import split_list
from .workspace import DenseName, SparseName, Workspace

Program: TypeAlias = "ModuleOp | str | os.PathLike[str]"
"""A module, its text, or its file. A string that ends in `.mlir` is a file."""


def chosen_tool(mlir_opt: str | None) -> str | None:
    if mlir_opt is None:
        return shutil.which("mlir-opt") or shutil.which("mlir-opt-22")
    return None if mlir_opt == "none" else mlir_opt


def parse(
    source: str | bytes,
    *,
    filename: str = "<input>",
    first_line: int = 1,
    mlir_opt: str | None = None,
    registry: Registry | None = None,
) -> ModuleOp:
    """The module that `source` holds, verified. A fault raises a located `KildallError`.

    Syntax that we lack goes through the tool `mlir_opt`: by default one on PATH, and with "none"
    none at all.
    """
    registry = registry or default_registry()
    tool = chosen_tool(mlir_opt)

    def verified() -> ModuleOp:
        module = read_module(
            source, registry.syntax, filename=filename, mlir_opt=tool, first_line=first_line
        )
        verify(module, registry.models)
        module.location = with_notes(module.location, _registry=registry)
        return module

    return with_room(verified)


def read(
    path: str | os.PathLike[str], *, mlir_opt: str | None = None, registry: Registry | None = None
) -> ModuleOp:
    """As `parse`, from a file."""
    return parse(Path(path).read_bytes(), filename=str(path), mlir_opt=mlir_opt, registry=registry)


def registry_of(program: Program | Operation) -> Registry:
    """The registry that read a module or the one around an op, or else the default one."""
    ops = (program, *ancestors(program)) if isinstance(program, Operation) else ()
    noted = (getattr(op.location, "_registry", None) for op in ops)
    return next(filter(None, noted), None) or default_registry()


def module_of(program: Program, registry: Registry, filename: str = "<input>") -> ModuleOp:
    if isinstance(program, ModuleOp):
        return program
    if isinstance(program, str) and not program.endswith(".mlir"):
        return parse(program, filename=filename, registry=registry)
    if not isinstance(program, str | os.PathLike):
        raise TypeError(f"expected a module, its text or its file, but got {program!r}")
    return read(program, registry=registry)


def to_text(module: ModuleOp, *, generic: bool = False, registry: Registry | None = None) -> str:
    """The module as MLIR, each op in its custom form where that loses nothing."""
    _require_module(module)
    syntax = (registry or registry_of(module)).syntax
    return with_room(lambda: write_module(module, syntax, generic=generic))


@overload
def analyze(
    module: Operation, analysis: type[Solves[Results_co]], *, registry: Registry | None = None
) -> Results_co: ...
@overload
def analyze(
    module: Operation, analysis: Solves[Results_co], *, registry: Registry | None = None
) -> Results_co: ...
@overload
def analyze(
    module: Operation, analysis: SparseName, *, registry: Registry | None = None
) -> ValueFacts[Any]: ...
@overload
def analyze(
    module: Operation, analysis: DenseName, *, registry: Registry | None = None
) -> PointFacts[Any]: ...
@overload
def analyze(
    module: Operation, analysis: Literal["purity"], *, registry: Registry | None = None
) -> OpFacts[Purity]: ...
@overload
def analyze(module: Operation, analysis: str, *, registry: Registry | None = None) -> Any: ...
def analyze(module: Operation, analysis: Any, *, registry: Registry | None = None) -> Any:
    """The facts of an analysis, given as an object, a class, a name or "name{key=1}"."""
    _require_module(module)
    registry = registry or registry_of(module)
    verify(module, registry.models)
    return registry.analysis_manager(module).facts(registry.configured(analysis))


def optimize(
    module: Operation,
    passes: str | Transform | Iterable[str | Transform] = "default",
    *,
    registry: Registry | None = None,
) -> bool:
    """Run passes, such as "sccp,mine{key=1}", on `module` in place. Says if anything changed."""
    _require_module(module)
    registry = registry or registry_of(module)
    transforms = transforms_named(passes, registry)
    verify(module, registry.models)
    return any(list(map(Workspace(module, registry).run, transforms)))


def verify_after(name: str, work: Workspace) -> None:
    """Blame the pass `name` for any fault in the IR."""
    try:
        verify(work.module, work.registry.models)
    except KildallError as error:
        message = f"pass '{name}' left invalid IR: {error.message}"
        raise KildallError(message, error.position) from None


def sccp(module: Operation, *, registry: Registry | None = None) -> bool:
    """Propagate constants through `module` in place. Says whether anything changed."""
    return optimize(module, "sccp", registry=registry)


def _require_module(module: object) -> None:
    if not isinstance(module, Operation):
        given = type(module).__name__
        raise TypeError(f"expected a module, from read(path) or parse(text), but got a {given}")


def transforms_named(
    passes: str | Transform | Iterable[str | Transform], registry: Registry
) -> list[Transform]:
    found: list[Transform] = []
    for each in [passes] if isinstance(passes, str | Transform) else passes:
        found += map(registry.transform, split_list(each)) if isinstance(each, str) else [each]
    return found
