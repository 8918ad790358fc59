"""Reading the files of rules that `kildall prove` and `kildall opt --patterns` are given."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from ..ir.errors import KildallError
from ..ir.rules import Rule
from ..ir.rules.pdl import rules_from_pdl
from ..plugins import Registry
from ..plugins.host.rule_files import RuleFile, RulePlugin, is_python, plugins_among, python_file
from .files import load


def load_rule_files(
    paths: Sequence[str], arguments: argparse.Namespace, registry: Registry
) -> tuple[list[RuleFile], Registry]:
    """The files' contents, and a registry that also has those of them that are plugins."""
    if plugins := plugins_among(paths):
        registry = Registry([*arguments.plugin, *plugins], index_width=arguments.index_width)
    files: list[RuleFile] = []
    for path in paths:
        file = python_file(path, registry) if is_python(path) else _pdl(path, arguments, registry)
        if not file.patterns and not file.analyses:
            wanted = "rule or analysis" if is_python(path) else "pdl.pattern"
            raise KildallError(f"{path} has no {wanted}")
        files.append(file)
    return files, registry


def _pdl(path: str, arguments: argparse.Namespace, registry: Registry) -> RuleFile:
    module = load(path, arguments, registry)
    return RuleFile(path, rules_from_pdl(module, registry.models))


def with_patterns(arguments: argparse.Namespace, registry: Registry) -> Registry:
    """A registry that also has the rules of each `--patterns` file."""
    files, registry = load_rule_files(arguments.patterns, arguments, registry)
    for file in files:
        for rule in file.patterns:
            if isinstance(rule, Rule) and rule.unsupported:
                raise KildallError(
                    f"'{rule.name}' cannot be run: {rule.unsupported}", rule.position
                )
    plugins = [*arguments.plugin, *plugins_among(arguments.patterns), RulePlugin(files, registry)]
    return Registry(plugins, index_width=arguments.index_width)
