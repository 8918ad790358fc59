"""`kildall plugins`: what is loaded, and from where."""

from __future__ import annotations

import argparse
import textwrap

from ..plugins import Registry

_MAX_RULES_NAMED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the options of every command."""


def run(arguments: argparse.Namespace, registry: Registry) -> int:
    for plugin in registry.plugins:
        print(plugin)
        given = {
            kind: [name for name, owner in registry.providers(kind).items() if owner == plugin]
            for kind in ("analysis", "rule", "pass")
        }
        if dialects := {x.declared.name for x in registry.declarations if x.plugin == plugin}:
            _print_wrapped("dialects", ", ".join(sorted(dialects)))
        if rules := given["rule"]:
            many = f"{len(rules)}, which `kildall prove` lists"
            _print_wrapped("rules", many if len(rules) > _MAX_RULES_NAMED else ", ".join(rules))
        for kind in ("analysis", "pass"):
            for name in given[kind]:
                _print_wrapped(f"{kind} {name}", registry.summary(kind, name))
                for option in registry.options(kind, name).by_key.values():
                    _print_wrapped("", f"  {option}")
    return 0


def _print_wrapped(heading: str, text: str) -> None:
    lines = textwrap.wrap(text, 74) or [""]
    print(f"  {heading:<23} " + f"\n{'':26}".join(lines))
