"""Incremental solving against solving from scratch, under seeded edits."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from xdsl.ir import Operation, SSAValue

from ...dataflow import Facts
from ...dataflow.analysis import AnalysisRef
from ...dataflow.explanation.reason import line_words, op_words, value_name
from ...dataflow.labels import all_entries
from ...ir.adapter.nodes import op_name, ops_of, walk
from ...ir.editor import Editor
from ...ir.errors import KildallError
from ...ir.verify import verify
from ..host.api import Program, module_of, parse, registry_of, to_text
from ..host.registry import Registry
from ..host.workspace import Workspace
from .programs import stock_program

_TRIES_AN_EDIT = 20


def check_edits(
    analysis: AnalysisRef, *programs: Program, edits: int = 25, registry: Registry | None = None
) -> None:
    """Edit a copy of each program at random, and assert after each edit that the facts which are
    kept are those that solving anew gives. They are not if `is_local` is an empty promise."""
    __tracebackhide__ = True
    made = 0
    for program in programs or (stock_program(control_flow_only=True),):
        own = registry or registry_of(program)
        module = module_of(program, own)
        if module is program:
            module = parse(to_text(module, registry=own), registry=own)
        work, wanted = Workspace(module, own), own.configured(analysis)
        work.facts(wanted)
        for edit in _edits(work.editor, edits):
            fresh = own.analysis_manager(module).facts(wanted)
            _compare(work.facts(wanted), fresh, edit)
            made += 1
    assert made, "no edit could be made, so nothing was checked"


def _compare(kept: Facts[Any], fresh: Facts[Any], edit: str) -> None:
    __tracebackhide__ = True
    for ours, theirs in zip(all_entries(kept), all_entries(fresh), strict=True):
        if ours.in_full != theirs.in_full:
            raise AssertionError(
                f"{ours.position}: after {edit}, '{kept.analysis.name}' keeps {ours.name} = "
                f"{ours.in_full}, but from scratch it finds {theirs.in_full}. If it looks beyond "
                "the function that it is in, it must not say `is_local`"
            )


def _edits(editor: Editor, count: int) -> Iterator[str]:
    """Makes them one by one, and says what each was. The IR stays valid."""
    random = Random(0)
    functions = [x for x in walk(editor.root) if (y := editor.models.of(x)) and y.function]
    for _ in range(count * _TRIES_AN_EDIT):
        # A small function is edited as often as a large one.
        ops = list(walk(random.choice(functions or [editor.root])))[1:]
        edit = random.choice((_reroute, _reroute, _imitate, _erase, _repeat))
        if ops and (words := edit(editor, op := random.choice(ops), random)):
            yield f"{words} {op_words(op)} at {line_words(op)}"
            if not (count := count - 1):
                return


def _unless_invalid(editor: Editor, undo: Callable[[], None], words: str) -> str | None:
    try:
        verify(editor.root, editor.models)
    except KildallError:
        return undo()
    return words


def _earlier(op: Operation) -> Sequence[SSAValue]:
    """The values of its block that it may use."""
    assert op.parent is not None
    ops = ops_of(op.parent)
    return [*op.parent.args, *(x for each in ops[: ops.index(op)] for x in each.results)]


def _reroute(editor: Editor, op: Operation, random: Random) -> str | None:
    old = list(op.operands)
    at = random.randrange(len(old)) if old else 0
    others = [x for x in _earlier(op) if old and x.type == old[at].type and x is not old[at]]
    if not others:
        return None
    value = random.choice(others)
    editor.modify(op, operands=[*old[:at], value, *old[at + 1 :]])
    words = f"making {value_name(value)} operand {at} of"
    return _unless_invalid(editor, lambda: editor.modify(op, operands=old), words)


def _imitate(editor: Editor, op: Operation, random: Random) -> str | None:
    """As when a constant gets another value, or a call another callee."""
    old = dict(op.properties)
    others = [
        other
        for other in walk(editor.root)
        if op_name(other) == op_name(op) and other.result_types == op.result_types
        if other.properties != old and other.properties.keys() == old.keys()
    ]
    if not others:
        return None
    editor.modify(op, properties=(other := random.choice(others)).properties)
    words = f"giving the properties of {line_words(other)} to"
    return _unless_invalid(editor, lambda: editor.modify(op, properties=old), words)


def _is_loose(op: Operation) -> bool:
    return op.next_op is not None and "sym_name" not in (*op.properties, *op.attributes)


def _erase(editor: Editor, op: Operation, random: Random) -> str | None:
    if not _is_loose(op) or any(result.first_use for result in op.results):
        return None
    editor.erase(op)
    return "erasing"


def _repeat(editor: Editor, op: Operation, random: Random) -> str | None:
    if not _is_loose(op):
        return None
    copy = editor.clone(op, before=op)
    return _unless_invalid(editor, lambda: editor.erase(copy), "repeating")
