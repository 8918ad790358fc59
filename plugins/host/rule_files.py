"""Files of rules: Python, which may be a whole plugin, or PDL."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterable, Sequence
from copy import copy
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from ...dataflow import Analysis, SparseForward
from ...ir.errors import KildallError
from ...ir.rules import Rule
from ...ir.rules.mistakes import check_rule, explain, line_at, raised_in
from ...ir.rules.patterns import Pattern, patterns_in
from .discovery import blaming, import_plugin
from .hooks import PROJECT, hookimpl
from .registry import Registry


class RuleFile(NamedTuple):
    path: str
    patterns: Sequence[Pattern]
    analyses: Sequence[Analysis[Any]] = ()


def is_python(path: str) -> bool:
    return path.endswith(".py")


def plugins_among(paths: Iterable[str]) -> list[str]:
    """The files that have hooks. They may declare the dialects that their rules are about."""
    return [
        path
        for path in filter(is_python, paths)
        if any(_is_hook(*member) for member in vars(_import(path)).items())
    ]


def _is_hook(name: str, member: object) -> bool:
    """With `specname`, a hook may be called anything, and is known by pluggy's mark."""
    is_marked = isinstance(member, FunctionType) and hasattr(member, f"{PROJECT}_impl")
    return is_marked or name.startswith(f"{PROJECT}_")


def _import(path: str) -> Any:
    try:
        return import_plugin(path)
    except (Exception, SystemExit) as error:
        if isinstance(error, KildallError) and error.position:
            raise
        if position := raised_in(str(Path(path).resolve()), error):
            raise KildallError(explain(error), position) from error
        with blaming(path):
            raise


def python_file(path: str, registry: Registry) -> RuleFile:
    """What the file's globals hold, and what its hooks give to `registry`."""
    module = _import(path)
    name = registry.name_of(module)
    given = (
        each for each in registry.rules.values() if registry.providers("rule")[each.name] == name
    )
    patterns = list(dict.fromkeys([*patterns_in(module), *given] if name else patterns_in(module)))
    _refuse_redefinitions(module)
    for pattern in patterns:
        if isinstance(pattern, Rule):
            check_rule(pattern, registry.models)
    if name is None:
        with blaming(path):
            patterns += _xdsl_patterns(module)
    analyses = {
        key: registry.analyses[key]
        for key, by in registry.providers("analysis").items()
        if by == name
    }
    for member in vars(module).values():
        is_own = isinstance(member, type) and member.__module__ == module.__name__
        if name is None and is_own and issubclass(member, SparseForward) and "name" in vars(member):
            with blaming(path):
                analyses[member.name] = member()
    return RuleFile(path, patterns, list(analyses.values()))


def _refuse_redefinitions(module: Any) -> None:
    """Python would drop the first of two rules of one name, which would then seem proved."""
    seen: set[str] = set()
    for statement in ast.parse(Path(module.__file__).read_bytes()).body:
        if isinstance(statement, ast.FunctionDef):
            if statement.name in seen and isinstance(vars(module).get(statement.name), Pattern):
                position = line_at(module.__file__, statement.lineno)
                raise KildallError(f"'{statement.name}' is defined twice", position)
            seen.add(statement.name)


def _xdsl_patterns(module: Any) -> list[Pattern]:
    """Those among its globals, or with none, one of each class that it defines."""
    from xdsl.pattern_rewriter import RewritePattern

    from ...ir.rules.xdsl_patterns import XdslPattern

    members = list(vars(module).values())
    found = [each for each in members if isinstance(each, RewritePattern)] or [
        each()
        for each in members
        if isinstance(each, type) and issubclass(each, RewritePattern)
        if each.__module__ == module.__name__ and not inspect.isabstract(each)
    ]
    return [XdslPattern(each) for each in found]


class RulePlugin:
    """Gives the rules of some files to a registry, each named after its file."""

    def __init__(self, files: Sequence[RuleFile], registry: Registry) -> None:
        self.__name__ = "--patterns"
        self._patterns: dict[str, Pattern] = {}
        for path, patterns, _ in files:
            for pattern in patterns:
                if registry.rules.get(pattern.name) is not pattern:
                    renamed = copy(pattern)
                    renamed.name = f"{path}:{pattern.name}"
                    while renamed.name in self._patterns:
                        renamed.name += "'"
                    self._patterns[renamed.name] = renamed

    @hookimpl
    def kildall_rules(self) -> Iterable[Pattern]:
        return list(self._patterns.values())
