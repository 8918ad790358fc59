"""Mistakes in a Python rule, found before it is proved or run, and the lines that they are on."""

from __future__ import annotations

import difflib
import linecache
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..adapter.nodes import dialect_of
from ..algebra import FALSE, SortError
from ..attributes import attribute_text
from ..errors import KildallError, Position, describe_exception, unknown_name
from ..models import Models
from ..models.literals import element_of
from ..semantics import Unsupported
from .expressions import Op
from .instances import Instance
from .rewrites import Rewrite
from .variants import Lexicon, lexicon_of

if TYPE_CHECKING:
    from .definitions import Rule

_LIKENESS = 0.9
"""An unknown op whose name is less like any other may be real, and is only unsupported."""


def line_at(file: str, line: int) -> Position:
    text = linecache.getline(file, line).rstrip()
    return Position(file, line, len(text) - len(text.lstrip()) + 1, text)


def raised_in(file: str, error: BaseException) -> Position | None:
    """The innermost line of `file` that `error` passed through."""
    if isinstance(error, SyntaxError) and error.filename == file and error.lineno:
        return line_at(file, error.lineno)
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    return line_at(file, lines[-1]) if lines else None


def explain(error: BaseException) -> str:
    if isinstance(error, KildallError):
        return error.message
    if isinstance(error, SyntaxError):
        return error.msg
    is_ours = type(error) in (TypeError, ValueError, SortError)
    return str(error) if is_ours else describe_exception(error)


def blame(name: str, position: Position | None, error: Exception) -> KildallError:
    """`error` as a mistake of the rule that is defined at `position`."""
    place = position and (raised_in(position.file, error) or line_at(*position[:2]))
    return KildallError(f"rule '{name}': {explain(error)}", place)


@contextmanager
def blaming_rule(name: str, position: Position | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise blame(name, position, error) from error


def check_rule(rule: Rule, models: Models) -> None:
    """Raise if some rewrite is misspelt, or is ill-typed at all of the rule's types."""
    lexicon = lexicon_of(models)
    with blaming_rule(rule.name, rule.position):
        for type in (type for domain in rule.domains.values() for type in domain):
            if element_of(type) != type:
                element = attribute_text(element_of(type))
                raise ValueError(f"declare {element}, which stands for {attribute_text(type)} too")
        for rewrite in rule.rewrites:
            for op in (*rewrite.matched_ops, *rewrite.built_ops):
                _check_spelling(op, lexicon)
            _check_types(rule, rewrite, lexicon)


def _check_spelling(op: Op, lexicon: Lexicon) -> None:
    if op.name is None:
        return
    model = lexicon.models.ops.get(op.name)
    if model is None:
        siblings = [name for name in lexicon.models.ops if dialect_of(name) == dialect_of(op.name)]
        for close in difflib.get_close_matches(op.name, siblings, n=1, cutoff=_LIKENESS):
            raise ValueError(f"unknown op '{op.name}' (did you mean '{close}'?)")
        return
    if isinstance(model.operands, int) and model.operands != len(op.inputs):
        raise ValueError(f"{op.name} takes {model.operands} operands, not {len(op.inputs)}")
    for key in op.properties:
        if key not in model.properties:
            raise ValueError(f"{op.name} has no flag or property '{key}'")
    if op.primitive is not None and not lexicon.spellings(op, dialect_of(op.name)):
        known = (spelling.primitive for spelling in lexicon.spellings_of(op.name))
        raise unknown_name("predicate", op.primitive, known)


def _check_types(rule: Rule, rewrite: Rewrite, lexicon: Lexicon) -> None:
    mistake: BaseException | None = None
    for chosen in rule.choices(rewrite):
        for dialect in lexicon.dialects(rewrite.source):
            try:
                if Instance(rewrite, lexicon, dialect, chosen).guard is not FALSE:
                    return
            except Unsupported as error:
                if isinstance(error.__cause__, SortError):
                    mistake = error.__cause__
    if mistake:
        raise mistake
