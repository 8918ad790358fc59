"""Rules: rewrites that are written once, and then both run and proved.

@rule(types=integers)
def divide_by_power_of_two(x: Value, c: Const):
    return Rewrite(arith.divsi(x, c), arith.shrui(x, c.log2()),
                   when=c.is_power_of_two() & c.sgt(0) & known(x.sge(0)))
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, overload

from xdsl.ir import Attribute, Operation

from ..adapter.nodes import op_name
from ..errors import Position
from ..models import Models
from .expressions import Bool, Const, Type, Value
from .matching import Matcher, Matchers
from .patterns import Pattern, Rewriter
from .rewrites import Rewrite
from .types import Types, integers
from .variants import general, lexicon_of

_KINDS = {kind.__name__: kind for kind in (Value, Const, Bool, Type)}


class Rule(Pattern):
    """One or more rewrites, tried in order, and the types that each type variable may be."""

    def __init__(
        self,
        name: str,
        rewrites: Sequence[Rewrite],
        domains: Mapping[Type, Types],
        *,
        summary: str = "",
        position: Position | None = None,
        unsupported: str | None = None,
        note: str = "",
    ) -> None:
        self.name, self.rewrites, self.domains = name, rewrites, domains
        self.__doc__, self.position = summary, position
        self.unsupported = unsupported
        """Why a pattern that was imported has no rewrites."""
        self.note = note
        """What a reader of its proof should also know."""
        self._root_labels = {rewrite.source.label for rewrite in rewrites}
        self._matchers: Matchers | None = None

    @cached_property
    def uses_facts(self) -> bool:  # pyright: ignore[reportIncompatibleVariableOverride]
        return any(x.kind == "known" for each in self.rewrites for x in each.questions)

    @property
    def named_ops(self) -> Iterable[str]:
        ops = (op for each in self.rewrites for op in (*each.matched_ops, *each.built_ops))
        return {op.name for op in ops if op.name}

    @property
    def summary(self) -> str:
        return (self.__doc__ or "").partition("\n")[0]

    def __repr__(self) -> str:
        return f"<rule {self.name}>"

    def choices(self, rewrite: Rewrite) -> Iterator[dict[Type, Attribute]]:
        """Every way to give types to the rewrite's type variables."""
        variables = [type for type in self.domains if type in rewrite.type_variables]
        for types in product(*(self.domains[variable] for variable in variables)):
            yield dict(zip(variables, types, strict=True))

    def roots(self, models: Models) -> Iterable[str]:
        lexicon = lexicon_of(models)
        return dict.fromkeys(
            spelling.name
            for rewrite in self.rewrites
            for dialect in lexicon.dialects(rewrite.source)
            for spelling in lexicon.spellings(rewrite.source, dialect)
        )

    def _matchers_at(self, op: Operation, models: Models) -> list[Matcher]:
        matchers = self._matchers  # Read once: a thread with other models may replace it.
        if matchers is None or matchers.lexicon.models is not models:
            matchers = self._matchers = Matchers(self.rewrites, self.domains, lexicon_of(models))
        return matchers.at(op)

    def may_match(self, op: Operation, models: Models) -> bool:
        labels = lexicon_of(models).labels_of(op_name(op))
        return not labels.isdisjoint(self._root_labels) and bool(self._matchers_at(op, models))

    def apply(self, op: Operation, rewriter: Rewriter) -> bool:
        for matcher in self._matchers_at(op, general(rewriter.models)):
            found = matcher.find(op)
            if found is not None and matcher.replace(found[0], found[1], rewriter):
                return True
        return False


@overload
def rule(types: Callable[..., Any], /) -> Rule: ...
@overload
def rule(types: Types = integers, **others: Types) -> Callable[[Callable[..., Any]], Rule]: ...
def rule(types: Any = integers, **others: Types) -> Any:
    """Make a rule of a function that returns a `Rewrite`, or yields several.

    Each parameter is annotated as a `Value`, a `Const`, a `Bool` or a `Type`. Values and constants
    have one of `types`. A `Type` is one of those given under its name here, or else is their type.
    """
    if inspect.isfunction(types):
        return rule()(types)
    if not all(isinstance(each, Types) for each in (types, *others.values())):
        raise TypeError("write @rule(types=...) with sets of types, such as integers or widths(8)")

    def make(function: Callable[..., Any]) -> Rule:
        code = function.__code__
        position = Position(code.co_filename, code.co_firstlineno, 1)
        main, declared = Type("type"), {name: Type(name) for name in others}
        try:
            returned = function(*_arguments(function, main, declared))
            rewrites = list(returned) if isinstance(returned, Iterable) else [returned]
            if not rewrites or not all(isinstance(each, Rewrite) for each in rewrites):
                raise TypeError("it must return a Rewrite")
        except Exception as error:
            from .mistakes import blame  # Start-up does without it.

            raise blame(function.__name__, position, error) from error
        domains = {main: types} | {declared[name]: each for name, each in others.items()}
        summary = inspect.cleandoc(function.__doc__ or "")
        return Rule(function.__name__, rewrites, domains, summary=summary, position=position)

    return make


def _arguments(function: Callable[..., Any], main: Type, declared: Mapping[str, Type]) -> list[Any]:
    code = function.__code__
    names = code.co_varnames[: code.co_argcount]
    for name in declared.keys() - set(names):
        raise TypeError(f"it declares types for '{name}', which is not a parameter")
    arguments: list[Any] = []
    for name in names:
        annotation = function.__annotations__.get(name)
        kind = _KINDS.get(getattr(annotation, "__name__", str(annotation)).rpartition(".")[2])
        if kind is None:
            raise TypeError(f"annotate '{name}' as one of: {', '.join(_KINDS)}")
        type = declared.get(name, main)
        arguments.append(kind(name, type) if issubclass(kind, Value | Const) else type)
    return arguments
