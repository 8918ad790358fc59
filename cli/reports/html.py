"""One self-contained page: the source with its facts, where a click on a value shows why."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from ...dataflow import Facts, Reason
from ...dataflow.call_strings import Case
from ...dataflow.explanation import explainer
from ...dataflow.explanation.reason import callers_words
from ...dataflow.labels import all_entries
from ...ir.adapter.nodes import blocks_of, walk
from ...ir.text import position_in_source, position_of, source_name, source_text
from ...plugins import Registry
from .portable import json_text
from .text import is_dead

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|//.*|%[\w$.-]+(?:#\d+)?')
_MAX_FACT = 200


def _line_of(reason: Reason) -> int:
    position = position_in_source(reason.place)
    return position.line if position else 0


def _bold(fact: str) -> str:
    return f"<b>{escape(fact if len(fact) <= _MAX_FACT else f'{fact[:_MAX_FACT]}...')}</b>"


def _case(case: Case) -> str:
    calls = re.sub(
        r"\bline (\d+)", r'<a href="#L\1">\g<0></a>', escape(callers_words(case.callers))
    )
    return f'<span class="case">{_bold(case.text)} {calls}</span>'


class _Page:
    def __init__(self, module: ModuleOp, results: Sequence[Facts[Any]]) -> None:
        self.results = results
        self.values: dict[SSAValue, int] = {}
        self.named: dict[int, dict[str, int]] = defaultdict(dict)
        """The values that each line mentions, by name."""
        self.notes: dict[int, list[str]] = defaultdict(list)
        self.is_dead: dict[int, bool] = {}
        for op in walk(module):
            self.mention(op, (*op.operands, *op.results), is_dead(results, op))
            for block in (block for region in op.regions for block in blocks_of(region)):
                if source_name(block):
                    self.mention(block, (), is_dead(results, block))
                for argument in block.args:
                    self.mention(argument, (argument,), None)
        for facts in results:
            self.add_notes(facts)

    def mention(self, place: Any, values: Sequence[SSAValue], dead: bool | None) -> None:
        position = position_in_source(place)
        if position is None:
            return
        if dead is not None:
            self.is_dead[position.line] = self.is_dead.get(position.line, True) and dead
        for value in values:
            name, number = source_name(value) or "", self.number(value)
            self.named[position.line][name] = number
            self.named[position.line].setdefault(name.removesuffix("#0"), number)

    def number(self, value: SSAValue) -> int:
        return self.values.setdefault(value, len(self.values))

    def add_notes(self, facts: Facts[Any]) -> None:
        for entry in all_entries(facts):
            if entry.fact is None or entry.position is None:
                continue
            body = f"<i>{escape(facts.analysis.name)}</i> {escape(entry.name)} {_bold(entry.text)}"
            if isinstance(entry.subject, str):
                note = f'<span class="fact">{body}</span>'
            else:
                number = self.number(entry.subject)
                note = f'<button class="fact" data-value="{number}">{body}</button>'
            self.notes[entry.position.line] += [note, *map(_case, entry.cases)]

    def row(self, number: int, line: str) -> str:
        parts, done = [], 0
        for token in _TOKEN.finditer(line) if number in self.named else ():
            if token[0] in self.named[number]:
                value = self.named[number][token[0]]
                parts.append(escape(line[done : token.start()]))
                parts.append(f'<button data-value="{value}">{escape(token[0])}</button>')
                done = token.end()
        code = "".join(parts) + escape(line[done:])
        classes = "line dead" if self.is_dead.get(number) else "line"
        return (
            f'<div class="{classes}" id="L{number}"><span class="number">{number}</span>'
            f"<code>{code}</code><span>{''.join(self.notes.get(number, ()))}</span></div>"
        )

    def explanations(self) -> dict[str, Any]:
        """Each reason once, as its line, its text and its cause, and where each chain starts."""
        numbers: dict[Reason, int] = {}

        def enrol(reason: Reason | None) -> int:
            first = reason
            while reason is not None and reason not in numbers:
                numbers[reason] = len(numbers)
                reason = reason.cause
            return -1 if first is None else numbers[first]

        starts = []
        for facts in self.results:
            reason_for = explainer(facts, count=len(self.values))
            starts.append([facts.analysis.name, [enrol(reason_for(each)) for each in self.values]])
        reasons = [[_line_of(each), each.text, enrol(each.cause)] for each in numbers]
        return {"starts": starts, "reasons": reasons}


def render(module: ModuleOp, results: Sequence[Facts[Any]], registry: Registry) -> str:
    page, position = _Page(module, results), position_of(module)
    lines = (source_text(module) or "").removesuffix("\n").split("\n")
    template = Template(files(__package__ or "").joinpath("page.html").read_text(encoding="utf-8"))
    return template.substitute(
        title=escape(position.file if position else ""),
        analyses=escape(", ".join(facts.analysis.name for facts in results)),
        rows="\n".join(page.row(number, line) for number, line in enumerate(lines, 1)),
        # Inside a script element only a `<` can end the data early.
        data=json_text(page.explanations(), separators=(",", ":")).replace("<", "\\u003c"),
    )
