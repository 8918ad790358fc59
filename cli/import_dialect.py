"""`kildall import-dialect`: a plugin for the ops of a TableGen file."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..ir.errors import KildallError
from ..plugins import Registry
from ..plugins.tablegen.importer import import_dialects
from .files import add_output_argument, name_of, read_bytes, write_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE.td", help="the file that defines the ops")
    parser.add_argument(
        "-I", action="append", default=[], metavar="DIR", help="look here for included files"
    )
    add_output_argument(parser)


def run(arguments: argparse.Namespace, registry: Registry) -> int:
    file, output = arguments.file, arguments.output
    text = read_bytes(file)
    if "-" not in (file, output) and Path(output).exists() and Path(output).samefile(file):
        raise KildallError(f"the plugin would replace {file}")
    plugin = import_dialects(Path(name_of(file)), text, arguments.I)
    write_output(output, plugin.source)
    print(plugin.report, file=sys.stderr)
    return 0
