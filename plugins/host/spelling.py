"""How a list of passes or analyses is written, as in MLIR: `name{key=1 flag sizes=2,3},other`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...ir.errors import KildallError

_QUOTES = "\"'"


class Word(NamedTuple):
    text: str
    gap: str
    """The commas and spaces before it."""


def _outermost(text: str) -> Iterator[int]:
    """The place of each character that no braces or quotes hold, and of the outermost braces."""
    depth, quote = 0, ""
    for place, char in enumerate(text):
        if quote:
            quote = "" if char == quote else quote
        elif char in _QUOTES and (place == 0 or text[place - 1] in "=,{ "):
            quote = char
        else:
            depth -= char == "}"
            if depth < 0:
                raise KildallError(f"a '}}' closes nothing in: {text}")
            if depth == 0:
                yield place
            depth += char == "{"
    if quote or depth:
        hint = "a shell keeps name{key=1 other=2} whole only inside quotes"
        raise KildallError(f"a {quote or repr('{')} is never closed in: {text} ({hint})")


def split_list(text: str) -> list[str]:
    """What stands between the outermost commas."""
    cuts = [place for place in _outermost(text) if text[place] == ","]
    bounds = zip([-1, *cuts], [*cuts, len(text)], strict=True)
    return [text[start + 1 : end].strip() for start, end in bounds]


def split_nested(text: str) -> list[tuple[tuple[str, ...], str]]:
    """Each pass of `a,func.func(b,c)`, after the names of the parentheses that it is in."""
    found: list[tuple[tuple[str, ...], str]] = []
    around: tuple[str, ...] = ()
    cuts = [place for place in _outermost(text) if text[place] in "(,)"]
    for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True):
        word, mark = text[start + 1 : end].strip(), text[end : end + 1]
        if mark == "(":
            around += (word,)
        elif word:
            found.append((around, word))
        if mark == ")":
            if not around:
                raise KildallError(f"a ')' closes nothing in: {text}")
            around = around[:-1]
    if around:
        raise KildallError(f"a '(' is never closed in: {text}")
    return found


def split_name(text: str) -> tuple[str, str]:
    """A name, and what is in the braces after it."""
    braces = [place for place in _outermost(text) if text[place] in "{}"]
    if not braces:
        return text.strip(), ""
    if rest := text[braces[1] + 1 :].strip():
        raise KildallError(f"expected a comma before '{rest}' in: {text}")
    return text[: braces[0]].strip(), text[braces[0] + 1 : braces[1]]


def words_of(text: str) -> Iterator[Word]:
    """What stands between the outermost commas and spaces."""
    cuts = [place for place in _outermost(text) if text[place] == "," or text[place].isspace()]
    last = start = 0
    for end in (*cuts, len(text)):
        if start < end:
            yield Word(text[start:end], text[last:start])
            last = end
        start = end + 1


def unbraced(text: str) -> str:
    """`text` without the braces around all of it, if it has them."""
    return text[1:-1].strip() if text[:1] == "{" and len([*_outermost(text)]) == 2 else text


def unquoted(text: str) -> str:
    """A value without the quotes or the braces that keep it whole."""
    is_quoted = len(text) > 1 and text[0] in _QUOTES and text.find(text[0], 1) == len(text) - 1
    return text[1:-1] if is_quoted else unbraced(text)
