"""`kildall validate`, and the same check after each pass of `kildall opt --validate`."""

from __future__ import annotations

import argparse
import errno
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from ..ir.errors import KildallError
from ..plugins import Registry, Workspace
from ..plugins.host.validation import validate_each_pass
from ..solvers.validation import Options, Validation, validate_modules, validate_pairs
from ..solvers.verdicts import Verdict, exit_code, tally
from .commands import Refuted
from .files import load, write_output
from .limits import add_validation_limits
from .reports.portable import json_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE")
    parser.add_argument(
        "after", nargs="?", metavar="AFTER", help="without it, @tgt is checked against @src"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_validation_limits(parser)
    parser.add_argument(
        "--dump-smt",
        nargs="?",
        const="-",
        metavar="FILE",
        help="write the queries as SMT-LIB (default: to standard error)",
    )


def _options(arguments: argparse.Namespace) -> Options:
    return Options(
        arguments.unroll, arguments.timeout, arguments.jobs, max_memory=arguments.max_memory
    )


@contextmanager
def _dumping(path: str | None) -> Iterator[Callable[[str], object] | None]:
    if path is None:
        yield None
        return
    # Workers append whole queries to one scratch file.
    with tempfile.TemporaryFile("a+b", buffering=0) as scratch:

        def append(query: str) -> None:
            data = query.encode(errors="backslashreplace")
            if scratch.write(data) < len(data):
                raise OSError(errno.ENOSPC, "cannot write all the queries", tempfile.gettempdir())

        yield append
        scratch.seek(0)
        queries = scratch.read().decode()
    if path == "-":
        sys.stderr.write(queries)
    else:
        write_output(path, queries)


def run(arguments: argparse.Namespace, registry: Registry) -> int:
    if arguments.before == arguments.after == "-":
        raise KildallError("only one of the two files can be standard input")
    if (arguments.dump_smt or "").endswith(".mlir"):
        raise KildallError(
            f"--dump-smt would overwrite {arguments.dump_smt}; put it after the files"
        )
    before = load(arguments.before, arguments, registry)
    after = None if arguments.after is None else load(arguments.after, arguments, registry)
    with _dumping(arguments.dump_smt) as dump:
        options = replace(_options(arguments), dump=dump)
        if after is None:
            validation = validate_pairs(before, registry.models, options)
        else:
            validation = validate_modules(before, after, registry.models, options)
    print(json_text(validation.as_json(), indent=2) if arguments.format == "json" else validation)
    return validation.exit_code


class PassChecker:
    """Checks each pass of the workspaces that it watches, and reports on standard error."""

    def __init__(
        self, arguments: argparse.Namespace, timed: Callable[[], AbstractContextManager[object]]
    ) -> None:
        self._options, self._timed = _options(arguments), timed
        self._verdicts: list[Verdict] = []

    def watch(self, work: Workspace) -> None:
        validate_each_pass(work, self._options, self._report, self._timed)

    def _report(self, name: str, validation: Validation) -> None:
        verdicts = [function.verdict for function in validation.functions]
        self._verdicts += verdicts
        for function in validation.functions:
            if function.verdict is not Verdict.PROVED:
                print(f"pass '{name}': {function}", file=sys.stderr)
        if Verdict.REFUTED in verdicts:
            raise Refuted(f"pass '{name}' changed what the program does, so nothing was written")

    def finish(self) -> int:
        """Sum up, and give the exit code."""
        print(f"validation: {tally(self._verdicts) or 'no function changed'}", file=sys.stderr)
        return exit_code(self._verdicts)
