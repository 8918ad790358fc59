"""Reading a `dlti` specification, or LLVM's string, into the keys of `Environment.data_layout`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

_entries = re.compile(
    r"(?:!llvm\.ptr(?:<(\d+)>)?|\b([if]\d+))\s*[=,]\s*dense<\[?([\d, ]+)\]?>", re.ASCII
).findall
_endianness = re.compile(r'"dlti\.endianness"\s*[=,]\s*"(big|little)"').search
_part = re.compile(r"(?:p(\d*)|([ifv]\d+|a)0?)((?::\d+)+)", re.ASCII).fullmatch
_MAX_DIGITS = 6


def _entry(space: str, scalar: str, numbers: list[str]) -> Iterator[tuple[str, int]]:
    """A pointer has its size, two alignments and the width of its offsets. The rest have only the
    alignments. All are in bits."""
    if not all(0 < len(x.strip()) <= _MAX_DIGITS for x in numbers):
        return
    sizes = [max(int(x) // 8, 1) for x in numbers]
    if scalar:
        yield "structs" if scalar == "a" else scalar, sizes[0]
    else:
        name = f"p{space or 0}"
        yield name, sizes[0]
        yield f"align {name}", sizes[min(1, len(sizes) - 1)]
        yield f"offset {name}", sizes[3] if len(sizes) > 3 else sizes[0]


@lru_cache(maxsize=64)
def from_dlti(text: str) -> dict[str, int]:
    found = dict(
        x for space, name, bits in _entries(text) for x in _entry(space, name, bits.split(","))
    )
    return found | ({"big": int(order[1] == "big")} if (order := _endianness(text)) else {})


@lru_cache(maxsize=64)
def from_llvm_string(text: str) -> dict[str, int]:
    found: dict[str, int] = {}
    for part in text.split("-"):
        if part in ("e", "E"):
            found["big"] = int(part == "E")
        elif match := _part(part):
            found.update(_entry(match[1], match[2], match[3][1:].split(":")))
    return found
