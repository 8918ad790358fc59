"""Expected facts, written beside the IR.

    %sum = arith.addi %one, %one : i32  // want constant: 2
    ^join(%a: i32, %b: i32):            // want constant: 2; ?
    %r:2 = call @f() : () -> (i32, i32) // want constant: %r#1 = 5  // want liveness: dead; live

A comment alone on its line is about the next line that has code.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...dataflow.analysis import AnalysisRef, name_of
from ...dataflow.labels import UNREACHABLE, Entry, all_entries
from ...ir.adapter.nodes import walk
from ...ir.text import position_in_source, position_of, source_text
from ..host.api import Program, module_of, registry_of
from ..host.registry import Registry

_WANT = re.compile(r"//\s*want\s+([\w-]+):\s*(.*?)\s*(?=//\s*want\s|$)")
_NAMED = re.compile(r"(%[\w$.#-]+|entry|before|after|op) = (.*)")


class _Want(NamedTuple):
    line: int
    analysis: str
    text: str


def _wants(source: str) -> Iterator[_Want]:
    waiting: list[tuple[str, str]] = []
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
    manager, given = registry.analysis_manager(module), {name_of(each): each for each in analyses}
    start = position_of(module)
    failures: list[str] = []
    for name in dict.fromkeys(want.analysis for want in wants):
        facts = manager.facts(given.get(name, name))
        by_line: dict[int, list[Entry]] = defaultdict(list)
        for entry in all_entries(facts):
            if entry.position is not None:
                by_line[entry.position.line].append(entry)
        dead = {
            p.line
            for op in walk(module)
            if not facts.is_reachable(op) and (p := position_in_source(op))
        }
        for line, _, text in (want for want in wants if want.analysis == name):
            if not (_matches(text, by_line[line]) or (text == UNREACHABLE and line in dead)):
                found = "; ".join(f"{entry.name} = {entry.text}" for entry in by_line[line])
                place = f"{start.file if start else ''}:{line}"
                failures.append(f"{place}: want {name}: {text}, but found {found or 'no fact'}")
    if failures:
        raise AssertionError("\n".join(failures))
