"""Facts for programs: one list of entries under each analysis's name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation

from ...dataflow import TOP, Facts
from ...dataflow.call_strings import Case
from ...dataflow.labels import Entry, all_entries, entries_at
from ...ir.adapter.nodes import op_name
from ...ir.symbols import symbol_name
from ...ir.text import position_in_source
from ...plugins import Registry
from .portable import json_text


def _describe(facts: Facts[Any], entry: Entry) -> dict[str, Any]:
    anchor, position = entry.anchor, entry.position
    graph = facts.calls.graph_of(anchor)
    found = {
        "function": symbol_name(graph.op) if graph.is_function else None,
        "op": None if isinstance(anchor, Block) else op_name(anchor),
        "at" if isinstance(entry.subject, str) else "value": entry.name,
        "line": position and position.line,
        "column": position and position.column,
        "reachable": facts.is_reachable(anchor) and entry.fact is not None,
        **_fact(facts, entry),
    }
    if entry.cases:
        found["contexts"] = [_case(facts, entry, case) for case in entry.cases]
    return found


def _fact(facts: Facts[Any], entry: Entry) -> dict[str, Any]:
    is_known = entry.fact is not None and entry.fact is not TOP
    return {
        "fact": None if entry.fact is None else entry.text,
        "data": facts.analysis.to_json(entry.fact) if is_known else None,
    }


def _case(facts: Facts[Any], entry: Entry, case: Case) -> dict[str, Any]:
    entries = entries_at(facts, entry.anchor, case.contexts[0].facts)
    strings, total, is_merged = case.callers
    return {
        **_fact(facts, next(each for each in entries if each.subject == entry.subject)),
        "calls": [list(map(_call, string)) for string in strings],
        "more": total - len(strings),
        "merged": is_merged,
    }


def _call(call: Operation | str) -> object:
    if isinstance(call, str):
        return call
    position = position_in_source(call)
    return {"line": position and position.line, "column": position and position.column}


def render(module: ModuleOp, results: Sequence[Facts[Any]], registry: Registry) -> str:
    document = {
        facts.analysis.name: [_describe(facts, entry) for entry in all_entries(facts)]
        for facts in results
    }
    return json_text(document, indent=1, ensure_ascii=False) + "\n"
