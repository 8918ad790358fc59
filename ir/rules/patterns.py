"""The contract between the canonicalizer and whatever it runs: rules, and rewrites not proved."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from xdsl.ir import Operation, SSAValue

from ..adapter.nodes import op_name
from ..algebra import Term
from ..editor import Editor
from ..materialize import Materializer
from ..models import Models
from ..semantics import Semantics

_Batch = Callable[[list[Any], "Rewriter"], None]


class Rewriter:
    """What a pattern is handed. This one has no facts; the canonicalizer's may."""

    def __init__(self, editor: Editor, materializer: Materializer | None = None) -> None:
        self.editor = editor
        self.models = editor.models
        self.materializer = materializer or Materializer(editor)
        # Many rules look at the same few ops, so what they see is kept until the next edit.
        self._seen: dict[int, Any] = {}
        self._revision = editor.revision.count
        self.postponed: dict[_Batch, dict[Any, None]] = {}

    def postpone(self, batch: _Batch, item: Hashable) -> None:
        """Have the canonicalizer call `batch(items, rewriter)` once it has no op left to visit.

        This is for work that many edits call for, and that is too costly to do for each.
        """
        self.postponed.setdefault(batch, {})[item] = None

    def _fresh(self) -> dict[int, Any]:
        if self._revision != self.editor.revision.count:
            self._seen, self._revision = {}, self.editor.revision.count
        return self._seen

    def semantics(self, op: Operation) -> Semantics | None:
        """What the op computes, if it has a meaning and no effects."""
        seen = self._fresh()
        if id(op) not in seen:
            model = self.models.of(op)
            seen[id(op)] = self.models.semantics(op, model) if model and not model.effects else None
        return seen[id(op)]

    def splat_bits(self, value: SSAValue) -> int | None:
        """The bits of a constant that is a scalar or a splat."""
        seen = self._fresh()
        if id(value) not in seen:
            data = self.models.constant_bits(value)
            data = data[0] if isinstance(data, tuple) and len(data) == 1 else data
            seen[id(value)] = data if isinstance(data, int) else None
        return seen[id(value)]

    def analyses(self) -> Iterable[Any]:
        """The sparse forward analyses that `fact` can ask."""
        return ()

    def fact(self, analysis: str, value: SSAValue, *, at: Operation) -> Any:
        """What the named analysis knows of `value` where `at` runs, unless it is poison.

        None says nothing, and is all that is known of a value made since the facts were solved.
        """
        return None

    def knows(self, condition: Term, values: Mapping[Term, SSAValue], *, at: Operation) -> bool:
        """Whether `condition` holds where `at` runs, unless one of its variables is poison."""
        if condition.operator == "and":
            return all(self.knows(part, values, at=at) for part in condition.arguments)
        for analysis in self.analyses():
            facts = {x: self.fact(analysis.name, value, at=at) for x, value in values.items()}
            facts = {x: fact for x, fact in facts.items() if fact is not None}
            if facts and analysis.implies(facts, condition):
                return True
        return False


class Pattern(ABC):
    """A local rewrite. Only a `Rule` is proved; `kildall prove` lists the rest as not proved."""

    name: str
    uses_facts: bool = False
    """It calls `Rewriter.fact`."""

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self) or "").partition("\n")[0]

    @property
    def named_ops(self) -> Iterable[str]:
        """The ops that it knows by name, rather than by what their models say."""
        return ()

    @abstractmethod
    def roots(self, models: Models) -> Iterable[str] | None:
        """The names of the ops to try it on, or None for every op."""

    def may_match(self, op: Operation, models: Models) -> bool:
        """Whether to try it on `op`. The answer is used for every op with the same outline."""
        roots = self.roots(models)
        return roots is None or op_name(op) in roots

    @abstractmethod
    def apply(self, op: Operation, rewriter: Rewriter) -> bool:
        """Rewrite at `op` through the rewriter's editor, and say whether anything changed."""


_Rewrite = Callable[[Operation, Rewriter], bool]


class _FunctionPattern(Pattern):
    def __init__(self, function: _Rewrite, roots: tuple[str, ...]) -> None:
        self.name = function.__name__
        self.__doc__ = function.__doc__
        self._function, self._roots = function, roots

    @property
    def named_ops(self) -> Iterable[str]:
        return self._roots

    def roots(self, models: Models) -> Iterable[str] | None:
        return self._roots or None

    def apply(self, op: Operation, rewriter: Rewriter) -> bool:
        return self._function(op, rewriter)


def pattern(*roots: str) -> Callable[[_Rewrite], Pattern]:
    """Make a pattern of `function(op, rewriter) -> bool`, tried on the named ops, or on all."""
    if not all(isinstance(root, str) for root in roots):
        raise TypeError('write @pattern("dialect.op", ...) with the names of ops, or @pattern()')
    return lambda function: _FunctionPattern(function, roots)


def patterns_in(module: object) -> list[Pattern]:
    """The rules and other patterns among a module's globals, in the order of their definitions."""
    found = (each for each in vars(module).values() if isinstance(each, Pattern))
    return list(dict.fromkeys(found))
