"""The flow graph for Graphviz: a cluster for each function, and dead code in grey."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation

from ...dataflow import Facts
from ...dataflow.explanation.reason import callers_words, op_words, value_name
from ...dataflow.graph import EdgeKind, FlowGraph, Segment
from ...dataflow.labels import entries_at
from ...ir.adapter.nodes import op_name
from ...ir.text import position_of, source_name
from ...plugins import Registry
from .text import comment

_MAX_LINE = 120
_GREY = ', color="gray70", fontcolor="gray60"'
# Graphviz reads character references even in a quoted string.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "<": "&lt;", ">": "&gt;"})


def _label(lines: Sequence[str]) -> str:
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    return '"' + "".join(f"{line.translate(_ESCAPES)}\\l" for line in printable) + '"'


def _shorten(text: str) -> str:
    return text if len(text) <= _MAX_LINE else f"{text[: _MAX_LINE - 3]}..."


def _op_text(op: Operation) -> str:
    position = position_of(op)
    if position is None or not position.text:
        return op_name(op)
    results = ", ".join(map(value_name, op.results))
    text = position.text[position.column - 1 : position.column + _MAX_LINE].strip()
    if text.startswith(("{", "}")):
        # A terminator that the text leaves implicit has the place of its region.
        return op_name(op)
    return _shorten(f"{results} = {text}" if results and not text.startswith("%") else text)


def _lines(segment: Segment, results: Sequence[Facts[Any]]) -> Iterator[str]:
    def annotated(text: str, anchor: Operation | Block) -> Iterator[str]:
        note = comment(results, anchor, cases=False)
        yield f"{text}  // {_shorten(note)}" if note else text
        for facts in results:
            for entry in entries_at(facts, anchor):
                for case in entry.cases:
                    said = _shorten(f"{facts.analysis.name}: {entry.name} = {case.text}")
                    yield f"    // {said} {callers_words(case.callers)}"

    if segment.block is None:
        yield "exit"
    elif segment.preceding is None:
        yield from annotated(f"{source_name(segment.block) or 'entry'}:", segment.block)
    for node in (*segment.nodes, *filter(None, [segment.exit])):
        yield from annotated(_op_text(node.op), node.op)


def _edges(
    segment: Segment, names: dict[Segment, str], results: Sequence[Facts[Any]]
) -> Iterator[str]:
    parts = [facts.of(segment.graph) for facts in results]
    for edge in segment.edges:
        is_taken = all(x.open[x.graph.second_halves.get(edge.number, edge.number)] for x in parts)
        grey = "" if is_taken else _GREY
        if segment.call:
            entry = results[0].calls.callee(segment.call).entry
            yield f"  {names[segment]} -> {names[entry]} [style=dotted, constraint=false{grey}];"
        if edge.target in names:
            style = "solid" if edge.kind is EdgeKind.JUMP else "dashed"
            yield f"  {names[segment]} -> {names[edge.target]} [style={style}{grey}];"


def _is_shown(segment: Segment) -> bool:
    models = (node.model for node in segment.nodes)
    is_code = any(not (model and (model.function or model.symbol_table)) for model in models)
    return segment.graph.is_function or is_code or segment.exit is not None


def render(module: ModuleOp, results: Sequence[Facts[Any]], registry: Registry) -> str:
    graphs: Sequence[FlowGraph] = results[0].calls.graphs
    clusters = {x: shown for x in graphs if (shown := list(filter(_is_shown, x.segments)))}
    segments = (segment for shown in clusters.values() for segment in shown)
    names = {segment: f"s{number}" for number, segment in enumerate(segments)}
    lines = ["digraph flow {", '  node [shape=box, fontname="monospace", fontsize=10];']
    for number, (graph, shown) in enumerate(clusters.items()):
        lines.append(f"  subgraph cluster_{number} {{")
        title = op_words(graph.op) if graph.is_function else "top level"
        lines.append(f"    label={_label([title])};")
        for segment in shown:
            is_live = all(facts.of(graph).live[segment.number] for facts in results)
            label = _label(list(_lines(segment, results)))
            lines.append(f"    {names[segment]} [label={label}{'' if is_live else _GREY}];")
        lines.append("  }")
    lines += [edge for segment in names for edge in _edges(segment, names, results)]
    return "\n".join([*lines, "}\n"])
