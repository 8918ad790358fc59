"""Errors that are the user's to fix, and the places in a source file that they point at."""

from __future__ import annotations

import difflib
import traceback
from collections.abc import Iterable
from typing import NamedTuple


class Position(NamedTuple):
    """A place in a source file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    text: str = ""
    """The whole line, to show under a message."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


_EXCERPT_WIDTH = 160


class KildallError(Exception):
    """Bad input or usage. The command line prints it and exits with 2."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message, position)
        self.message = message
        self.position = position

    def __str__(self) -> str:
        if self.position is None:
            return f"error: {self.message}"
        heading = f"{self.position}: error: {self.message}"
        if not self.position.text.strip():
            return heading
        # Generated IR has lines of megabytes, so show only the part around the column.
        start = max(0, self.position.column - 1 - _EXCERPT_WIDTH // 2)
        excerpt = self.position.text[start : start + _EXCERPT_WIDTH]
        shown = "".join(char if char.isprintable() else " " for char in excerpt)
        return f"{heading}\n{shown}\n{' ' * (self.position.column - 1 - start)}^"


def unknown_name(kind: str, name: str, known: Iterable[str]) -> KildallError:
    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    hint = f" (did you mean '{close[0]}'?)" if close else ""
    return KildallError(f"unknown {kind} '{name}'{hint}; choose from: {', '.join(names)}")


def describe_exception(error: BaseException) -> str:
    """What a plugin's code raised, and where, in one line."""
    frames = traceback.extract_tb(error.__traceback__)
    is_placed = isinstance(error, SyntaxError) or not frames
    place = "" if is_placed else f" (raised at {frames[-1].filename}:{frames[-1].lineno})"
    return f"{type(error).__name__}: {error}{place}"
