"""Reading and writing with every built-in form, and samples of all those forms."""

import re

from kildall.ir.models import Dialect, Models
from kildall.ir.text import read_module, write_module
from kildall.plugins.dialects import DIALECTS

from .cases import ROOT
from .llvm import mlir_opt
from .ops import MODELS

FORMS = {name: dialect.syntax for name, dialect in MODELS.dialects.items() if dialect.syntax}
SYNTAX = MODELS.syntax

_CHOICES = re.compile(r"\{([\w.|]+(?: [\w.|]+)+)\}")


def syntax_with(classes):
    return Models([*DIALECTS, Dialect(classes.name, xdsl=classes)]).syntax


def read(source, **options):
    return read_module(source, SYNTAX, **options)


def write(module, **options):
    return write_module(module, SYNTAX, **options)


def as_mlir_reads(text, *flags):
    """`text` as MLIR understands it, whatever its form, names and aliases."""
    return mlir_opt(text, "--mlir-print-op-generic", "--mlir-print-local-scope", *flags)


def _expand(line):
    """A sample's line stands for one line for each word in braces, as in `arith.{addi subi}`."""
    match = _CHOICES.search(line)
    if match is None:
        return line
    before, after = line[: match.start()], line[match.end() :]
    return "".join(_expand(before + word + after) for word in match[1].split())


SAMPLES = {
    path.stem: "".join(map(_expand, path.read_text().splitlines(keepends=True)))
    for path in sorted((ROOT / "tests" / "plugins" / "syntax" / "samples").glob("*.txt"))
}
