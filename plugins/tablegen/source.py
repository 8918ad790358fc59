"""Specs as Python source."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

from ...ir.models import Effect

_WIDTH = 100
_POSITIONAL = ("name", "operands", "results", "properties")


def _literal(value: Any) -> str:
    if isinstance(value, Effect):
        return " | ".join(f"Effect.{each.name}" for each in list(value) or [value])
    parts = textwrap.wrap(value, 70, drop_whitespace=False, break_on_hyphens=False) or [""]
    return "\n        ".join(map(json.dumps, parts))


def _spec(facts: Mapping[str, Any]) -> str:
    leading = [facts[key] for key in _POSITIONAL]
    while not leading[-1]:
        leading.pop()
    named = {key: value for key, value in facts.items() if key not in _POSITIONAL and value != ""}
    arguments = [*map(_literal, leading), *(f"{k}={_literal(v)}" for k, v in named.items())]
    lines = [f"    OpSpec({arguments[0]},"]
    for argument in arguments[1:]:
        if len(lines[-1]) + len(argument) + 3 > _WIDTH or "\n" in lines[-1] + argument:
            lines.append(" " * 7)
        lines[-1] += f" {argument},"
    return "\n".join(lines).removesuffix(",") + "),"


def specs_source(ops: Iterable[Mapping[str, Any]], package: str) -> str:
    """The imports from `package`, and the list `SPECS`."""
    body = "\n".join(map(_spec, ops))
    names = "Effect, OpSpec" if "Effect." in body else "OpSpec"
    return (
        f"from {package}ir.models import {names}\n\n# fmt: off\nSPECS = [\n{body}\n]\n# fmt: on\n"
    )
