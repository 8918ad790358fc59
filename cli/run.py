"""`kildall run`: run one function on the interpreter, printing as mlir-runner would."""

from __future__ import annotations

import argparse
import re
import sys

from xdsl.ir import Operation

from ..ir.adapter.nodes import op_name, walk
from ..ir.errors import KildallError, unknown_name
from ..ir.interpreter import (
    AssertionFailed,
    Exhausted,
    Interpreter,
    ReachedUndefined,
    ReachedUnsupported,
    Stopped,
    format_event,
    format_value,
)
from ..ir.interpreter.arguments import parse_argument
from ..ir.interpreter.interpreter import MAX_STEPS
from ..ir.models import Function, Models
from ..ir.symbols import symbol_name
from ..ir.text import position_of
from ..plugins import Registry
from .files import load

_FAULT = 1
_UNDECIDED = 3
_REPORTS: dict[type[Stopped], tuple[str, int]] = {
    ReachedUndefined: ("undefined behaviour in '{op}': {reason}", _FAULT),
    AssertionFailed: ("assertion failed: {reason}", _FAULT),
    ReachedUnsupported: ("cannot run '{op}': {reason}", _UNDECIDED),
    Exhausted: ("stopped at '{op}': {reason}", _UNDECIDED),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [--entry NAME] [--max-steps N] [ARG ...]"
    parser.add_argument("file", metavar="FILE")
    # With "*", argparse would take no arguments that follow an option.
    parser.add_argument(
        "values",
        nargs="+",
        default=[],
        metavar="ARG",
        help="a number, true, false, poison, or a list such as [1,2] for a vector or a buffer",
    ).required = False
    parser.add_argument(
        "-e", "--entry", metavar="NAME", help="the function to run (default: main, or the only one)"
    )
    parser.add_argument(
        "--max-steps",
        type=int,
        default=MAX_STEPS,
        metavar="N",
        help="stop after this many ops (default: %(default)s)",
    )
    # argparse takes -inf, -1e3 and -0x10 for options.
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)")


def run(arguments: argparse.Namespace, registry: Registry) -> int:
    if arguments.max_steps < 1:
        raise KildallError("--max-steps must be positive")
    module = load(arguments.file, arguments, registry)
    entry, signature = _entry(module, arguments.entry, registry.models)
    models = registry.models.within(entry)
    interpreter = Interpreter(
        models,
        max_steps=arguments.max_steps,
        on_event=lambda event: print(format_event(models, event), end=""),
    )
    types, words = signature.argument_types, arguments.values
    if len(words) != len(types):
        wanted = f"the arguments ({', '.join(map(str, types))})" if types else "no arguments"
        message = f"@{symbol_name(entry)} takes {wanted}, but got {len(words)}"
        raise KildallError(message, position_of(entry))
    values = [
        parse_argument(interpreter, models, entry, *pair) for pair in zip(words, types, strict=True)
    ]
    try:
        results = interpreter.call(entry, values)
    except Stopped as stop:
        template, code = _REPORTS[type(stop)]
        op = stop.op or entry
        message = template.format(op=op_name(op), reason=stop.reason)
        sys.stdout.flush()
        print(KildallError(message, position_of(op)), file=sys.stderr)
        return code
    for result, result_type in zip(results, signature.result_types, strict=True):
        print(format_value(models, result, result_type))
    return 0


def _entry(module: Operation, name: str | None, models: Models) -> tuple[Operation, Function]:
    """The function of that name in the top module, or else the only one in any."""
    functions: dict[str, list[tuple[Operation, Function]]] = {}
    for op in walk(module):
        model = models.of(op)
        if model and model.function and any(region.first_block for region in op.regions):
            functions.setdefault(symbol_name(op) or "", []).append((op, model.function(op)))
    if not functions:
        raise KildallError("the file defines no function")
    if name is None:
        name = next(iter(functions)) if len(functions) == 1 else "main"
    found = functions.get(name) or functions.get(name.removeprefix("@"))
    if found is None:
        raise unknown_name("entry", name, functions)
    found = [each for each in found if each[0].parent_op() is module] or found
    if len(found) > 1:
        raise KildallError(f"several modules define '{name}'", position_of(found[1][0]))
    return found[0]
