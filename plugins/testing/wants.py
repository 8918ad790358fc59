"""Expected facts, written beside the IR.

    %sum = arith.addi %one, %one : i32  // want constant: 2
    ^join(%a: i32, %b: i32):            // want constant: 2; ?
    %r:2 = call @f() : () -> (i32, i32) // want constant: %r#1 = 5  // want liveness: dead; live
    %y = arith.addi %x, %x : i32        // want constant from %first: 4  // want constant: ?

After `from` comes a call, as one of its results, the function that has it, or its line. Several
that lead one to the next are joined by `>`. A comment alone on its line is about the next line
that has code.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from xdsl.ir import Operation

from ...dataflow import Facts
from ...dataflow.analysis import AnalysisRef, name_of
from ...dataflow.explanation.reason import op_words, value_name
from ...dataflow.graph import CallSite, FlowGraph
from ...dataflow.labels import UNREACHABLE, Entry, all_entries, entries_at
from ...ir.adapter.nodes import walk
from ...ir.text import position_in_source, position_of, source_text
from ..host.api import Program, module_of, registry_of
from ..host.registry import Registry

_WANT = re.compile(
    r"//\s*want\s+([\w-]+(?:\{.*?\})?)(?:\s+from\s+([^:]+?))?\s*:\s*(.*?)\s*(?=//\s*want\s|$)"
)
_NAMED = re.compile(r"(%[\w$.#-]+|entry|before|after|op) = (.*)")


class _Want(NamedTuple):
    line: int
    analysis: str
    calls: str
    text: str


def _wants(source: str) -> Iterator[_Want]:
    waiting: list[tuple[str, str, str]] = []
    lines = source.split("\n")
    for number, line in enumerate(lines, 1):
        waiting += _WANT.findall(line)
        if line.partition("//")[0].strip() or number == len(lines):
            yield from (_Want(number, *want) for want in waiting)
            waiting = []


def _matches(wanted: str, entries: Sequence[Entry]) -> bool:
    if wanted == "; ".join(entry.text for entry in entries):
        return bool(entries)
    named = [_NAMED.fullmatch(part.strip()) for part in wanted.split(";")]
    found = {(entry.name, entry.text) for entry in entries}
    return all(match and match.groups() in found for match in named)


def check_wants(program: Program, *analyses: AnalysisRef, registry: Registry | None = None) -> None:
    """Assert each `// want NAME: FACT` comment. `analyses` are any that the registry lacks."""
    __tracebackhide__ = True
    registry = registry or registry_of(program)
    module = module_of(program, registry)
    wants = list(_wants(source_text(module) or ""))
    assert wants, "the program has no `// want NAME: FACT` comment"
    given, start = {name_of(each): each for each in analyses}, position_of(module)
    manager = registry.analysis_manager(module)
    failures: list[str] = []
    for name in dict.fromkeys(want.analysis for want in wants):
        # One with options would stand for its name from then on, so it has a manager of its own.
        own = registry.analysis_manager(module) if "{" in name else manager
        lines = _Lines(own.facts(registry.configured(given.get(name, name))))
        for want in (want for want in wants if want.analysis == name):
            if fault := lines.fault(want):
                place = f"{start.file if start else ''}:{want.line}"
                calls = want.calls and f" from {want.calls}"
                failures.append(f"{place}: want {name}{calls}: {want.text}, but {fault}")
    if failures:
        raise AssertionError("\n".join(failures))


class _Lines:
    def __init__(self, facts: Facts[Any]) -> None:
        self.facts = facts
        self.entries: dict[int, list[Entry]] = defaultdict(list)
        self.ops: dict[int, list[Operation]] = defaultdict(list)
        for entry in all_entries(facts):
            if entry.position is not None:
                self.entries[entry.position.line].append(entry)
        for op in walk(facts.calls.root):
            if position := position_in_source(op):
                self.ops[position.line].append(op)

    def fault(self, want: _Want) -> str | None:
        facts, entries, ops = self.facts, self.entries[want.line], self.ops[want.line]
        part: Any = facts
        if want.calls and (entries or ops):
            graph = facts.calls.graph_of(entries[-1].anchor if entries else ops[-1])
            try:
                part = facts.called_from(*self._calls(graph, want.calls))
            except LookupError as error:
                return error.args[0]
            anchors = dict.fromkeys(
                x.anchor for x in entries if facts.calls.graph_of(x.anchor) is graph
            )
            here = {(x.anchor, x.subject) for x in entries}
            found = (entry for anchor in anchors for entry in entries_at(facts, anchor, part))
            entries = [entry for entry in found if (entry.anchor, entry.subject) in here]
            ops = [op for op in ops if facts.calls.graph_of(op) is graph]
        is_dead = want.text == UNREACHABLE and not all(map(part.is_reachable, ops))
        if is_dead or _matches(want.text, entries):
            return None
        return f"found {'; '.join(f'{x.name} = {x.in_full}' for x in entries) or 'no fact'}"

    def _calls(self, graph: FlowGraph, text: str) -> list[Operation]:
        found: list[Operation] = []
        for name in reversed([each.strip() for each in text.split(">")]):
            calls = [call for call in self.facts.calls.callers(graph) if name in _names(call)]
            if len(calls) != 1:
                raise LookupError(f"'{name}' names {len(calls)} calls of {op_words(graph.op)}")
            found.insert(0, calls[0].node.op)
            graph = calls[0].node.segment.graph
        return found


def _names(call: CallSite) -> list[str]:
    op, position = call.node.op, position_in_source(call.node.op)
    results = [name for x in map(value_name, op.results) for name in (x, x.partition("#")[0])]
    lines = [str(position.line), f"line {position.line}"] if position else []
    return [op_words(call.node.segment.graph.op), *results, *lines]
