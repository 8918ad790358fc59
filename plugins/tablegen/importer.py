"""A plugin for the dialects of a user's .td file."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...ir.adapter.nodes import dialect_of
from ...ir.errors import KildallError, Position
from ...ir.models.catalogue import Dialects
from ..dialects import DIALECTS
from .definitions import Definition
from .records import Records, read_records
from .source import Source, string_literal
from .specs import spec_of

_HEADER = '''\
"""Written by `kildall import-dialect`, and yours to edit. Load it with `--plugin`.

An `OpSpec` also takes any field of an `OpModel`, such as `meaning`.
"""

'''
_NEED_CPP = "These ops need C++ for their syntax. Use their generic form, or give them a `form`:"
_HOOK = """

@hookimpl
def kildall_dialects():
{}
"""
_ONE_DIALECT = "    return [Dialect({}, specs=lambda: SPECS)]"
_SEVERAL_DIALECTS = """\
    specs = {}
    for spec in SPECS:
        specs.setdefault(spec.name.partition(".")[0], []).append(spec)
    return [Dialect(name, specs=ops.copy) for name, ops in specs.items()]"""


class Plugin(NamedTuple):
    source: str
    report: str
    """What the user is told: how many ops there are, and which of them lack their custom form."""


def _own_ops(records: Records) -> list[Definition]:
    """Those of the dialects that the file is about, as opposed to ones that it only draws on."""
    ops = [*map(Definition, records.all("Op"))]
    declared = {x["name"] for x in records.all("Dialect") if not x.is_included}
    every = {op.dialect for op in ops}
    written = {op.dialect for op in ops if not op.record.is_included}
    if written:
        # A file that adds to one of MLIR's dialects must not replace what we know of the rest.
        known = Dialects(DIALECTS)
        ops = [op for op in ops if not (op.record.is_included and known.entry(op.name).spec)]
    # A file without ops of its own gathers others, as those of CIRCT do.
    names = written or declared or every.difference(each.name for each in DIALECTS) or every
    own: dict[str, Definition] = {}
    for op in ops:
        if op.dialect in names and own.setdefault(op.name, op) is not op:
            raise KildallError(f"the op '{op.name}' is defined twice", op.record.position)
    if not own:
        raise KildallError("this file defines no ops", Position(str(records.path), 1, 1))
    return [own[name] for name in sorted(own)]


def _listed(reasons: Mapping[str, str]) -> list[str]:
    """In ASCII, so that no name can end a comment."""
    lines = [_NEED_CPP] if reasons else []
    for name, reason in reasons.items():
        text = f"{name}: {reason}".encode("unicode_escape").decode()
        lines += textwrap.wrap(text, 86, initial_indent="  ", subsequent_indent=" " * 6)
    return lines


def import_dialects(path: Path, text: bytes, includes: Sequence[str] = ()) -> Plugin:
    """`text` is what the file at `path` holds."""
    ops = _own_ops(read_records(path, text, includes))
    specs = [*map(spec_of, ops)]
    listed = _listed({arguments["name"]: reason for arguments, reason in specs if reason})
    first, *others = sorted({dialect_of(op.name) for op in ops})
    source = Source("Dialect", "hookimpl").module(
        [arguments for arguments, _ in specs], "kildall.", comment=listed
    )
    hook = _SEVERAL_DIALECTS if others else _ONE_DIALECT.format(string_literal(first))
    forms = sum("form" in arguments for arguments, _ in specs)
    count = f"{len(ops)} op{'s' * (len(ops) != 1)} of {', '.join([first, *others])}"
    report = [f"Imported {count}, {forms} with a custom form.", *listed]
    return Plugin(_HEADER + source + _HOOK.format(hook), "\n".join(report))
