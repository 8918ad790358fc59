"""`kildall analyze`: print the facts that analyses find."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.ir import Operation

from ..dataflow import Analysis, Facts, PointFacts
from ..ir.adapter.nodes import walk
from ..ir.errors import KildallError
from ..ir.text import position_in_source, source_text
from ..plugins import Registry, to_text
from ..plugins.host.spelling import split_list
from .files import add_output_argument, load, write_output

_MAX_STATE_SHOWN = 100
"""To spell thousands of entries at each of thousands of ops would take gigabytes."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    add_analyses_argument(parser)
    parser.add_argument("--format", choices=("text", "json", "dot", "html"), default="text")
    parser.add_argument(
        "--whole-states",
        action="store_true",
        help=f"do not abridge a dense state of more than {_MAX_STATE_SHOWN} entries",
    )
    add_output_argument(parser)


def add_analyses_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-a",
        "--analyses",
        action="append",
        metavar="NAME,...",
        help="the analyses to run (default: constant), each with any options, as in "
        "'name{key=1 flag}'; `kildall plugins` lists them",
    )


def solve(
    arguments: argparse.Namespace, registry: Registry, *, shows_source: bool = False
) -> tuple[ModuleOp, list[Facts[Any]]]:
    analyses = _chosen(arguments.analyses or ["constant"], registry)
    module = load(arguments.file, arguments, registry)
    if source_text(module) is None or (shows_source and any(map(_has_lost_its_line, walk(module)))):
        # With no lines to point at, as in bytecode, the module gets those of our own text.
        text = to_text(module, registry=registry)
        module = load(arguments.file, arguments, registry, source=text)
    manager = registry.analysis_manager(module)
    # Those with options go first, so that the others mean them by their names.
    order = sorted(analyses, key=lambda name: analyses[name] is registry.analyses.get(name))
    results = {name: manager.facts(analyses[name]) for name in order}
    return module, [results[name] for name in analyses]


def _chosen(lists: Sequence[str], registry: Registry) -> dict[str, Analysis[Any]]:
    chosen: dict[str, Analysis[Any]] = {}
    for spelling in (each for text in lists for each in split_list(text)):
        analysis = registry.analysis(spelling)
        if chosen.setdefault(analysis.name, analysis) is not analysis:
            fault = f"the analysis '{analysis.name}' is given twice, with different options"
            raise KildallError(f"{fault}; a report has one of each name, so run it once for each")
    return chosen


def _has_lost_its_line(op: Operation) -> bool:
    return not isinstance(op.location, UnknownLoc) and position_in_source(op) is None


def run(arguments: argparse.Namespace, registry: Registry) -> int:
    module, results = solve(arguments, registry, shows_source=arguments.format == "html")
    report = import_module(f".reports.{arguments.format}", __package__)
    dense = [facts for facts in results if isinstance(facts, PointFacts)]
    for facts in dense:
        facts.most_shown = None if arguments.whole_states else _MAX_STATE_SHOWN
    write_output(arguments.output, report.render(module, results, registry))
    if any(facts.last_abridged is not None for facts in dense):
        note = f"states of more than {_MAX_STATE_SHOWN} entries are abridged; see --whole-states"
        print(f"kildall: note: {note}", file=sys.stderr)
    return 0
