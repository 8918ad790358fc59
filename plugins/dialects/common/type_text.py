"""Reading the parameters of another dialect's types from their text."""

from __future__ import annotations

import re
from collections.abc import Callable

from xdsl.ir import Attribute

from ....ir.attributes import attribute_text, parse_type
from ....ir.errors import KildallError

_MAX_BRACKETS = 128
"""Types are taken apart recursively, so one that may nest deeper is left opaque."""

_PUNCTUATION = re.compile(r'"(?:[^"\\]|\\.)*+"|->|[][<>(){},]')


def top_level(text: str, marks: str) -> list[int]:
    """Where `text` has one of `marks` outside every bracket."""
    found: list[int] = []
    depth = 0
    for match in _PUNCTUATION.finditer(text):
        if len(match[0]) == 1:
            if depth == 0 and match[0] in marks:
                found.append(match.start())
            depth += (match[0] in "[<({") - (match[0] in "]>)}")
    return found


def split_list(text: str) -> list[str]:
    """The items of a list that commas separate."""
    commas = top_level(text, ",")
    spans = zip([-1, *commas], [*commas, len(text)], strict=True)
    return [text[start + 1 : end].strip() for start, end in spans] if text.strip() else []


def body_of(type: Attribute, name: str) -> str | None:
    """What stands between the brackets, if `type` is `name<...>`."""
    text = attribute_text(type)
    rest = text[len(name) :].lstrip() if text.startswith(name) else ""
    return rest[1:-1].strip() if rest.startswith("<") else None


def parameters_of(type: Attribute, name: str) -> list[str]:
    """The parameters of `name<...>`; none for another type, or for a very large one."""
    body = body_of(type, name)
    return [] if body is None or body.count("<") > _MAX_BRACKETS else split_list(body)


def type_from(text: str) -> Attribute | None:
    try:
        return parse_type(text)
    except KildallError:
        return None


def repeated(
    text: str, read: Callable[[str], Attribute | None] = type_from
) -> tuple[int, Attribute] | None:
    """The count and the type in `4 x i32`."""
    match = re.fullmatch(r"([0-9]{1,18})\s*x\s*(.*)", text, re.DOTALL)
    element = match and read(match[2])
    return None if match is None or element is None else (int(match[1]), element)
