"""Parsing the command line, and turning every failure into a message and an exit code."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from ..ir.errors import KildallError, describe_exception
from .streams import dependable_streams

_COMMANDS = {
    "opt": "transform a file",
    "analyze": "print the facts that analyses find",
    "explain": "say why a value has its fact",
    "validate": "decide whether one program refines another",
    "prove": "prove rules and transfer functions",
    "run": "run a function on the interpreter",
    "import-dialect": "write a plugin for the ops of a .td file",
    "plugins": "list the plugins and what each gives",
}
"""Each is a module of this package, with `add_arguments(parser)` and `run(arguments, registry)`."""

BAD_INPUT = 2
_INTERNAL_ERROR = 70
_CLOSED_PIPE = 141


class Refuted(KildallError):
    """A command stops at a refutation, and exits with 1."""


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:  # pyright: ignore
        from importlib.metadata import version

        print(f"kildall {version('kildall')}")
        parser.exit()


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kildall", description="Analyse, prove and rewrite MLIR.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        # Only the chosen command is imported, which keeps start-up short.
        if words[:1] == [name]:
            module = import_module(f".{name.replace('-', '_')}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            _add_common_arguments(command)
    return parser


def _add_common_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("options of every command")
    group.add_argument(
        "--plugin", action="append", default=[], metavar="FILE_OR_MODULE", help="load a plugin"
    )
    group.add_argument(
        "--mlir-opt", metavar="TOOL|none", help="reads syntax that we lack (default: one on PATH)"
    )
    group.add_argument("--index-width", type=int, metavar="N", help="the bits of `index`")
    group.add_argument("--traceback", action="store_true", help="show where an error was raised")


def run_command(argv: Sequence[str], *, owns_process: bool) -> int:
    words, has_output = list(argv), sys.stdout is not None
    with dependable_streams():
        try:
            if not has_output:
                raise KildallError("standard output is closed")
            code = _run(words, owns_process=owns_process)
            sys.stdout.flush()
            sys.stderr.flush()
        except BrokenPipeError:
            return _CLOSED_PIPE
        except Exception as error:
            if "--traceback" in words:
                sys.excepthook(type(error), error, error.__traceback__)
            return _report(error)
    return code


def _run(words: Sequence[str], *, owns_process: bool) -> int:
    try:
        arguments = _parser(words).parse_args(words)
    except SystemExit as stop:
        return int(stop.code or 0)
    from ..plugins import Registry

    arguments.owns_process = owns_process
    if arguments.plugin and "" not in sys.path:
        sys.path.append("")
    return arguments.run(arguments, Registry(arguments.plugin, index_width=arguments.index_width))


def _report(error: Exception) -> int:
    if isinstance(error, OSError):
        place = "" if error.filename is None else f"{error.filename}: "
        error = KildallError(f"{place}{error.strerror or error}")
    elif isinstance(error, MemoryError):
        error = KildallError("out of memory")
    if isinstance(error, KildallError):
        _complain(str(error) if error.position else f"kildall: {error}")
        return 1 if isinstance(error, Refuted) else BAD_INPUT
    _complain(f"kildall: internal error: {describe_exception(error)}")
    return _INTERNAL_ERROR


def _complain(message: str) -> None:
    """The exit code must tell what happened even if the message cannot be written."""
    with suppress(OSError):
        print(message, file=sys.stderr)
