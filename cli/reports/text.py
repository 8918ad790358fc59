"""The IR again, with each op's facts in a comment beside it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation

from ...dataflow import Facts
from ...dataflow.labels import UNREACHABLE, entries_at
from ...ir.text import write_module
from ...plugins import Registry


def is_dead(results: Sequence[Facts[Any]], place: Operation | Block) -> bool:
    return not all(facts.is_reachable(place) for facts in results)


def comment(results: Sequence[Facts[Any]], anchor: Operation | Block, *, cases: bool = True) -> str:
    """Such as `constant: 5 | range: [5, 5]`, naming values where that is needed."""
    if is_dead(results, anchor):
        return UNREACHABLE
    parts: list[str] = []
    for facts in results:
        entries = entries_at(facts, anchor)
        is_plain = len(entries) == 1 and isinstance(anchor, Operation)
        texts = [
            ("" if is_plain else f"{x.name} = ") + (x.in_full if cases else x.text) for x in entries
        ]
        if texts:
            parts.append(f"{facts.analysis.name}: {'; '.join(texts)}")
    # A fact may quote the user's text, and a line break would end the comment.
    return " ".join(" | ".join(parts).splitlines())


def render(module: ModuleOp, results: Sequence[Facts[Any]], registry: Registry) -> str:
    return write_module(module, registry.syntax, annotate=lambda at: comment(results, at) or None)
