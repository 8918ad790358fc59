"""The flow graph for Graphviz: a cluster for each function, and dead code in grey."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dataflow import Facts
from ...dataflow.explanation.reason import op_words, value_name
from ...dataflow.graph.flow import Edge, EdgeKind, FlowGraph, FunctionGraph, Segment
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
    def annotated(text: str, note: str) -> str:
        return f"{text}  // {_shorten(note)}" if note else text

    if segment.block is None:
        yield "exit"
    elif segment.preceding is None:
        name = source_name(segment.block) or "entry"
        yield annotated(f"{name}:", comment(results, segment.block))
    for node in (*segment.nodes, *filter(None, [segment.exit])):
        yield annotated(_op_text(node.op), comment(results, node.op))


def _edge(edge: Edge, results: Sequence[Facts[Any]]) -> str:
    style = "solid" if edge.kind is EdgeKind.JUMP else "dashed" if edge.is_local else "dotted"
    is_taken = all(
        facts.reachability.open[facts.graph.second_halves.get(edge.number, edge.number)]
        for facts in results
    )
    grey = "" if is_taken else _GREY
    rank = "" if edge.is_local else ", constraint=false"
    return f"  s{edge.source.number} -> s{edge.target.number} [style={style}{rank}{grey}];"


def render(module: ModuleOp, results: Sequence[Facts[Any]], registry: Registry) -> str:
    graph: FlowGraph = results[0].plain_graph
    clusters: dict[FunctionGraph | None, list[Segment]] = {}
    for segment in graph.segments:
        is_code = any(
            not (n.model and (n.model.function or n.model.symbol_table)) for n in segment.nodes
        )
        if segment.function is not None or is_code or segment.exit is not None:
            clusters.setdefault(segment.function, []).append(segment)
    shown = {segment.number for segments in clusters.values() for segment in segments}
    lines = ["digraph flow {", '  node [shape=box, fontname="monospace", fontsize=10];']
    for number, (function, segments) in enumerate(clusters.items()):
        lines.append(f"  subgraph cluster_{number} {{")
        lines.append(f"    label={_label([op_words(function.op) if function else 'top level'])};")
        for segment in segments:
            is_live = all(facts.reachability.live[segment.number] for facts in results)
            label = _label(list(_lines(segment, results)))
            lines.append(f"    s{segment.number} [label={label}{'' if is_live else _GREY}];")
        lines.append("  }")
    for segment in graph.segments:
        edges = [e for e in segment.edges if {segment.number, e.target.number} <= shown]
        lines += [_edge(edge, results) for edge in edges if edge.kind is not EdgeKind.RETURN]
    return "\n".join([*lines, "}\n"])
