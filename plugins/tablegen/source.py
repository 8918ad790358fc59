"""Specs as Python source."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...ir.models import Effect

_WIDTH = 100
_POSITIONAL = ("name", "operands", "results", "properties")
_HOMES = {"attribute_type": "ir.attributes", "Dialect": "ir.models", "hookimpl": "plugins"}
_HOMES |= {"Effect": "ir.models", "OpSpec": "ir.models"}
"""The packages of the names that are not from `ir.text.forms`."""


@dataclass(frozen=True)
class Name:
    """Something that the source imports."""

    text: str


@dataclass(frozen=True)
class Call:
    """With a `label`, the result is kept in a constant of about that name, for ops to share."""

    function: str
    arguments: tuple[Any, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""

    @property
    def is_bare_case(self) -> bool:
        return self.function == "Enum" and self.arguments[1].endswith(" {}>")

    @property
    def opens_with_bracket(self) -> bool:
        if self.function == "Enum":
            return self.arguments[1].endswith(("<{}>", "({})>", "[{}]>"))
        return self.function in ("Array", "IntegerArray", "Parameters")


def string_literal(text: str) -> str:
    """Python's spelling of `text`, in ASCII."""
    if '"' in text and "'" not in text:
        return ascii(text)
    return '"' + text.encode("unicode_escape").decode().replace('"', '\\"') + '"'


def _filled(opener: str, items: Iterable[str], closer: str, lead: int = 0) -> str:
    """As many items on each line as fit, at any depth that a spec has, or after `lead` columns."""
    lines = [opener]
    for item in items:
        is_tall = "\n" in item or "\n" in lines[-1]
        margin = max(22, lead) if len(lines) == 1 else 22
        if is_tall or len(lines[-1]) + len(item) + len(closer) > _WIDTH - margin:
            lines.append(item.replace("\n", "\n    ") + ",")
        else:
            lines[-1] += " " * (lines[-1] != opener) + item + ","
    return "\n    ".join(lines).removesuffix(",") + closer


class Source:
    """Spells values, and keeps the imports and constants that they need."""

    def __init__(self, *imported: str) -> None:
        self._imported = {"OpSpec", *imported}
        self._constants: dict[str, str] = {}

    def _call(self, call: Call) -> str:
        self._imported.add(call.function)
        named = (f"{key}={self._value(value)}" for key, value in call.options.items())
        items = [*map(self._value, call.arguments), *named]
        text = _filled(f"{call.function}(", items, ")", 5 + len(call.label) * 5 // 4)
        if call.label and text not in self._constants:
            words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Za-z][a-z]*\d*", call.label)
            name = "_" + "_".join(words).upper()
            while name in self._constants.values():
                name += "_"
            self._constants[text] = name
        return self._constants[text] if call.label else text

    def _value(self, value: Any) -> str:
        match value:
            case Call():
                return self._call(value)
            case Name():
                self._imported.add(value.text)
                return value.text
            case Effect():
                self._imported.add("Effect")
                return " | ".join(f"Effect.{each.name}" for each in list(value) or [value])
            case dict():
                pairs = (f"{string_literal(k)}: {self._value(v)}" for k, v in value.items())
                return _filled("{", pairs, "}")
            case tuple():
                return _filled("(", map(self._value, value), ")")
            case str():
                return "\n".join(map(string_literal, _wrapped(value)))
            case _:
                return repr(value)

    def _spec(self, facts: Mapping[str, Any]) -> str:
        leading = [facts[key] for key in _POSITIONAL]
        while not leading[-1]:
            leading.pop()
        named = {k: v for k, v in facts.items() if k not in _POSITIONAL and v not in ("", {})}
        arguments = [
            *map(self._value, leading),
            *(f"{k}={self._value(v)}" for k, v in named.items()),
        ]
        lines = [f"OpSpec({arguments[0]},"]
        for argument in arguments[1:]:
            is_full = len(lines[-1]) + len(argument) + 11 > _WIDTH or "\n" in lines[-1] + argument
            if is_full or argument.startswith("form="):
                lines.append(f"{argument},")
            else:
                lines[-1] += f" {argument},"
        return "    " + "\n".join(lines).replace("\n", "\n        ").removesuffix(",") + "),"

    def _imports(self, package: str) -> str:
        homes: dict[str, list[str]] = {}
        for name in sorted(self._imported, key=lambda name: (name[0].islower(), name.lower())):
            homes.setdefault(_HOMES.get(name, "ir.text.forms"), []).append(name)
        text = ""
        for home, names in sorted(homes.items()):
            line = f"from {package}{home} import {', '.join(names)}\n"
            # With a last comma, an import is in order at any width of line.
            tall = "".join(f"    {name},\n" for name in names)
            text += line if len(line) <= 88 else f"from {package}{home} import (\n{tall})\n"
        return text

    def module(
        self, ops: Iterable[Mapping[str, Any]], package: str, comment: Iterable[str] = ()
    ) -> str:
        """The imports from `package`, and the list `SPECS` with the lines of `comment` above."""
        body = "\n".join(map(self._spec, ops))
        constants = "".join(f"{name} = {text}\n" for text, name in self._constants.items())
        above = constants + "\n" * bool(constants) + "".join(f"# {line}\n" for line in comment)
        specs = f"{above}SPECS = [\n{body}\n]"
        return f"{self._imports(package)}\n# fmt: off\n{specs}\n# fmt: on\n"


def _wrapped(text: str) -> list[str]:
    """`text` in pieces that are short even with their escapes."""
    pieces = [""]
    for word in re.findall(r"(?s)[!#-\[\]-~]{1,60} ?|.", text):
        if len(string_literal(pieces[-1] + word)) > 76:
            pieces.append("")
        pieces[-1] += word
    return pieces
