"""`kildall analyze`: print the facts that analyses find."""

from __future__ import annotations

import argparse
import sys
from importlib import import_module
from typing import Any

from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.ir import Operation

from ..dataflow import Facts, PointFacts
from ..ir.adapter.nodes import walk
from ..ir.errors import unknown_name
from ..ir.text import position_in_source, source_text
from ..plugins import Registry, to_text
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
        help="the analyses to run (default: constant); `kildall plugins` lists them",
    )


def solve(
    arguments: argparse.Namespace, registry: Registry, *, shows_source: bool = False
) -> tuple[ModuleOp, list[Facts[Any]]]:
    names = [name.strip() for name in ",".join(arguments.analyses or ["constant"]).split(",")]
    for name in names:
        if name not in registry.analyses:
            raise unknown_name("analysis", name, registry.analyses)
    module = load(arguments.file, arguments, registry)
    if source_text(module) is None or (shows_source and any(map(_has_lost_its_line, walk(module)))):
        # With no lines to point at, as in bytecode, the module gets those of our own text.
        text = to_text(module, registry=registry)
        module = load(arguments.file, arguments, registry, source=text)
    manager = registry.analysis_manager(module)
    return module, [manager.facts(name) for name in dict.fromkeys(names)]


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
