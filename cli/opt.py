"""`kildall opt`: read, run passes, write."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..ir.errors import KildallError
from ..plugins import Registry, Transform, Workspace, to_text
from ..plugins.host.api import transforms_named, verify_after
from ..plugins.host.discovery import BUILTIN
from .commands import BAD_INPUT, Refuted
from .files import add_output_argument, add_split_argument, load, read_parts, write_output
from .limits import add_validation_limits
from .process import reclaim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE")
    parser.add_argument(
        "-p",
        "--passes",
        action="append",
        metavar="PASS,...",
        help="the passes to run (default: default), each with any options, as in "
        "'name{key=1 flag}'; `kildall plugins` lists them",
    )
    parser.add_argument(
        "--patterns",
        action="append",
        metavar="FILE",
        help="rules for `canonicalize`, in Python or PDL; they are run without being proved",
    )
    add_output_argument(parser)
    add_split_argument(parser)
    parser.add_argument(
        "--print-op-generic",
        "--mlir-print-op-generic",
        action="store_true",
        help="write generic form",
    )
    parser.add_argument("--timing", action="store_true", help="print the seconds of each stage")
    parser.add_argument(
        "--validate", action="store_true", help="prove each pass right on the functions it changes"
    )
    add_validation_limits(parser)
    # Unregistered dialects are always allowed, but a command line from mlir-opt should still work.
    parser.add_argument("--allow-unregistered-dialect", action="store_true", help=argparse.SUPPRESS)


class _Timer:
    """The seconds of each stage, by its position, summed over the parts of a file."""

    def __init__(self) -> None:
        self.seconds: dict[tuple[int, str], float] = {}
        self._counted = 0.0

    @contextmanager
    def stage(self, position: int, name: str) -> Iterator[None]:
        """A stage's time leaves out that of the stages inside it."""
        start = time.perf_counter() - self._counted
        yield
        own = time.perf_counter() - self._counted - start
        self._counted += own
        self.seconds[position, name] = self.seconds.get((position, name), 0) + own


def run(arguments: argparse.Namespace, registry: Registry) -> int:
    if arguments.patterns:
        from .rule_files import with_patterns

        registry = with_patterns(arguments, registry)
    passes = transforms_named(arguments.passes or "default", registry)
    if arguments.patterns and not any(_may_run_rules(x.name, registry) for x in passes):
        print("kildall: warning: none of these passes runs the --patterns", file=sys.stderr)
    parts = read_parts(arguments.file, arguments)
    timer, outputs, code = _Timer(), [], 0
    checker = None
    if arguments.validate:
        from .pass_checker import PassChecker

        checker = PassChecker(arguments, lambda: timer.stage(len(passes) + 1, "validate"))
    watch = checker.watch if checker else None
    for source, first_line in parts:
        try:
            outputs.append(
                _transform(source, first_line, passes, arguments, registry, timer, watch)
            )
        except KildallError as error:
            if len(parts) == 1 or isinstance(error, Refuted):
                raise
            print(error, file=sys.stderr)
            outputs.append("")
            code = BAD_INPUT
    if code == 0 or arguments.output == "-":
        with timer.stage(len(passes) + 1, "write"):
            write_output(arguments.output, "\n// -----\n".join(outputs))
    if arguments.timing:
        for (_, name), seconds in sorted(timer.seconds.items()):
            print(f"{name} {seconds:.6f}", file=sys.stderr)
    return code or (checker.finish() if checker else 0)


def _may_run_rules(name: str, registry: Registry) -> bool:
    return name in ("canonicalize", "default") or registry.providers("pass")[name] != BUILTIN


def _transform(
    source: bytes,
    first_line: int,
    passes: list[Transform],
    arguments: argparse.Namespace,
    registry: Registry,
    timer: _Timer,
    watch: Callable[[Workspace], None] | None,
) -> str:
    with timer.stage(0, "read"):
        module = load(arguments.file, arguments, registry, source=source, first_line=first_line)
    work = Workspace(module, registry)
    work.reclaim = reclaim
    if watch:
        watch(work)
    unverified: list[str] = []
    for position, transform in enumerate(passes, 1):
        with timer.stage(position, transform.name):
            if work.run(transform) and not registry.is_built_in(transform):
                unverified.append(transform.name)
            # One plugin's pass may leave the IR for the next to mend.
            if unverified and all(map(registry.is_built_in, passes[position : position + 1])):
                verify_after(",".join(unverified), work)
                unverified.clear()
    with timer.stage(len(passes) + 1, "write"):
        return to_text(module, generic=arguments.print_op_generic, registry=registry)
