"""Telling a mistyped name from the name of something else."""

from __future__ import annotations

import re
from collections.abc import Iterable

_KINDS_OF_NUMBER = frozenset("fisu")


def nearest(name: str, known: Iterable[str]) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(name, sorted(known), n=1)), None)


def _agreeing(x: str, y: str) -> int:
    """The length of their common prefix."""
    shorter = min(len(x), len(y))
    return next((at for at in range(shorter) if x[at] != y[at]), shorter)


def is_slip(typed: str, meant: str) -> bool:
    """Whether `typed` differs from `meant` as a slip of the fingers does.

    Sibling ops are often one letter apart too, but at an end of a word, in a digit or in a sign:
    `addi` and `addf`, `or` and `xor`, `conv2d` and `conv3d`, `divsi` and `divui`.
    """
    x, y = (re.sub("[-_.]", "", name).lower() for name in (typed, meant))
    if x == y:
        return typed != meant
    start = _agreeing(x, y)
    after = _agreeing(x[start:][::-1], y[start:][::-1])
    ours, theirs = x[start : len(x) - after], y[start : len(y) - after]
    letters = ours + theirs
    if not letters.isalpha() or len(y) < 3:
        return False
    if len(ours) == 2 and ours == theirs[::-1]:
        return True
    if len(ours) > 1 or len(theirs) > 1:
        return False
    if len(letters) == 1 and start and x[start - 1] == letters:
        return True
    longer = typed if len(x) >= len(y) else meant
    words = re.findall(r"[A-Z]?[^-_.A-Z]+|[A-Z]", longer)
    for word in words:
        if start < len(word):
            is_inside = 0 < start < len(word) - 1 and len(word) > 3 + len(letters)
            return is_inside and not (len(letters) == 2 and set(letters) <= _KINDS_OF_NUMBER)
        start -= len(word)
    return False
