"""The commands' input and output. `-` is a standard stream, and a file is replaced atomically."""

from __future__ import annotations

import argparse
import gc
import os
import re
import shutil
import sys
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from ..ir.errors import KildallError
from ..ir.text import notes_on, split_chunks
from ..plugins import Registry, parse
from .streams import ENCODING, read_to_end

_names_descriptor = re.compile(r"/dev/std(out|err)|/(dev|proc/self)/fd/\d+").fullmatch


def read_bytes(path: str) -> bytes:
    if path != "-":
        return Path(path).read_bytes()
    if sys.stdin is None:
        raise KildallError("standard input is closed")
    return read_to_end(sys.stdin.buffer)


def name_of(path: str) -> str:
    return "<stdin>" if path == "-" else path


def add_split_argument(parser: argparse.ArgumentParser) -> None:
    summary = "treat each `// -----` part on its own"
    parser.add_argument("--split-input-file", action="store_true", help=summary)


def read_parts(path: str, arguments: argparse.Namespace) -> list[tuple[bytes, int]]:
    """The parts of a file, each with its first line. It is all one unless the user says not."""
    data = read_bytes(path)
    if not (arguments.split_input_file and b"// -----" in data):
        return [(data, 1)]
    # Bytes that are not UTF-8 pass through, so that the reader reports them in their part.
    chunks = split_chunks(data.decode(errors="surrogateescape"))
    return [(text.encode(errors="surrogateescape"), line) for text, line in chunks]


def load(
    path: str,
    arguments: argparse.Namespace,
    registry: Registry,
    *,
    source: str | bytes | None = None,
    first_line: int = 1,
) -> ModuleOp:
    """The verified module in the file `path`, or in `source` if that is a part of the file."""
    if arguments.owns_process:
        # The IR lives until we exit, so looking through it for garbage is time lost.
        gc.disable()
    try:
        module = parse(
            read_bytes(path) if source is None else source,
            filename=name_of(path),
            first_line=first_line,
            mlir_opt=arguments.mlir_opt,
            registry=registry,
        )
    finally:
        if arguments.owns_process:
            gc.freeze()
            gc.enable()
    for message, position in notes_on(module):
        print(f"{position}: note: {message}", file=sys.stderr)
    return module


def add_output_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", default="-", metavar="OUT", help="write to this file")


def write_output(path: str, text: str) -> None:
    if path == "-":
        sys.stdout.write(text)
        return
    target = Path(path)
    try:
        if _names_descriptor(path) or (target.exists() and not target.is_file()):
            # A device, a pipe or a file that the shell has opened cannot be replaced.
            with target.open("a", newline="", **ENCODING) as file:
                file.write(text)
        else:
            _replace(target.resolve(), text)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from error


def _replace(target: Path, text: str) -> None:
    scratch = target.with_name(f".kildall-{os.urandom(8).hex()}")
    try:
        with scratch.open("x", newline="", **ENCODING) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
