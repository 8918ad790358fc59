"""`kildall explain`: the chain of source lines from a value to the cause of its fact."""

from __future__ import annotations

import argparse
import re

from xdsl.ir import Block, Operation, SSAValue

from ..dataflow import Reason, explain
from ..ir.adapter.nodes import ancestors, values_in, walk
from ..ir.errors import KildallError
from ..ir.symbols import symbol_name
from ..ir.text import position_in_source, source_name
from ..plugins import Registry
from .analyze import add_analyses_argument, solve

_SHOWN_AT_EACH_END = 4
_MAX_LINE = 160


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("value", metavar="VALUE", help="%%name, @function:%%name or LINE:COLUMN")
    add_analyses_argument(parser)
    parser.add_argument("--full", action="store_true", help="show every step of a long chain")


def run(arguments: argparse.Namespace, registry: Registry) -> int:
    module, results = solve(arguments, registry)
    value = _find(module, arguments.value)
    for facts in results:
        if len(results) > 1:
            print(f"{facts.analysis.name}:")
        chain = explain(facts, value)
        hidden = 0 if arguments.full else len(chain) - 2 * _SHOWN_AT_EACH_END
        for step, reason in enumerate(chain):
            if hidden < 2 or not 0 <= step - _SHOWN_AT_EACH_END < hidden:
                _print(reason)
            elif step == _SHOWN_AT_EACH_END:
                print(f"... {hidden} more steps, which --full shows")
    return 0


def _print(reason: Reason) -> None:
    position = reason.position
    print(f"{position}: {reason.text}" if position else reason.text)
    if position and position.text:
        print(f"    {position.text.strip()[:_MAX_LINE]}")


def _is_inside(value: SSAValue, function: str) -> bool:
    owner = value.owner
    op = owner.parent_op() if isinstance(owner, Block) else owner
    return op is not None and function in map(symbol_name, (op, *ancestors(op)))


def _is_named(value: SSAValue, name: str) -> bool:
    return source_name(value) in (name, f"{name}#0")


def _find(module: Operation, wanted: str) -> SSAValue:
    if place := re.fullmatch(r"(\d{1,12})(?::(\d{1,12}))?", wanted):
        return _find_at(module, int(place[1]), int(place[2] or 1))
    named = re.fullmatch(r'(?:@"?(.*?)"?:)?%?([^%:@]+)', wanted)
    if named is None:
        raise KildallError(f"'{wanted}' is not %name, @function:%name or LINE:COLUMN")
    function, name = named[1], f"%{named[2]}"
    found = [
        value
        for value in values_in(module)
        if _is_named(value, name) and (function is None or _is_inside(value, function))
    ]
    if not found:
        raise KildallError(f"no value is named {name}{f' in @{function}' if function else ''}")
    if len(found) > 1:
        places = [f"{p.line}:{p.column}" for value in found[:8] if (p := position_in_source(value))]
        raise KildallError(
            f"{len(found)} values are named {name}; say @function:{name}, "
            f"or give a place such as {', '.join(places)}"
        )
    return found[0]


def _find_at(module: Operation, line: int, column: int) -> SSAValue:
    """The value whose name is at that place, or else the nearest one that the line defines."""
    defined = [
        (abs(position.column - column), value)
        for value in values_in(module)
        if (position := position_in_source(value)) and position.line == line
    ]
    mentioned = [value for _, value in defined]
    text = ""
    for op in walk(module):
        if (position := position_in_source(op)) and position.line == line:
            mentioned += op.operands
            text = position.text
    for token in re.finditer(r"%[\w$.-]+(?:#\d+)?", text):
        if token.start() < column <= token.end():
            defined = [(0, value) for value in mentioned if _is_named(value, token[0])] or defined
    if not defined:
        raise KildallError(f"there is no value at {line}:{column}")
    return min(defined, key=lambda candidate: candidate[0])[1]
