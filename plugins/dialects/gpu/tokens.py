"""The part of a form that makes a gpu op wait for others, and lets others wait for it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ....ir.attributes import parse_type
from ....ir.text import OpSyntax, Reader, Writer
from ....ir.text.forms import Element, Reading, Writing, form, require
from ....ir.text.forms.templates import TypeRule

_TOKEN = parse_type("!gpu.async.token")


class _Tokens(Element):
    """`async [%a, %b]`, where either half is optional. The op's token follows its `results`."""

    operands = ("awaited*",)

    def __init__(self, results: str) -> None:
        self.results = (*results.split(), "token?")

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.types["token"] = [_TOKEN] if reader.accept_word("async") else []
        reading.uses["awaited"] = reader.enclosed("[", reader.operand) if reader.at("[") else []

    def write(self, writer: Writer, writing: Writing) -> str:
        token, awaited = writing.values["token"], writing.values["awaited"]
        require(all(each.type == _TOKEN for each in token))
        return (
            f"{'async' if token else ''} {f'[{writer.values(awaited)}]' if awaited else ''}".strip()
        )


def async_form(
    names: str,
    *template: str | Element,
    results: str = "",
    types: Mapping[str, TypeRule] | None = None,
    **options: Any,
) -> list[OpSyntax]:
    """As `form`, with the tokens before the template. `results` names the others, in order."""
    rules = {"awaited": _TOKEN, **(types or {})}
    return form(names, _Tokens(results), " ", *template, types=rules, **options)
