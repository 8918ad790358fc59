"""Checking what plugins declare of dialects, and putting the declarations of each in layers."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cache, partial
from itertools import combinations
from typing import Any, NamedTuple

from xdsl.ir import Dialect as XdslDialect

from ...ir.adapter.nodes import dialect_of
from ...ir.attributes import parse_attribute
from ...ir.errors import KildallError, unknown_name
from ...ir.models import Dialect, Edits, Effect, LazyDialect, OpModel, OpSpec
from ...ir.models.catalogue import Layers, ops_claimed, settings_of
from ...ir.models.specs import TRAITS, names_in
from ...ir.semantics import Aggregate, Elementwise, Structured
from .discovery import BUILTIN, blaming


def _is_names(value: object) -> bool:
    is_listed = isinstance(value, Collection) and not isinstance(value, str)
    return is_listed and all(isinstance(each, str) for each in value)  # pyright: ignore


def _instance_of(kind: type) -> Any:
    return lambda value: isinstance(value, kind)


_KINDS = {
    "Aggregate": (_instance_of(Aggregate), "Aggregate(function)"),
    "Callable": (callable, "a function"),
    "Collection": (_is_names, "a list of names"),
    "Edits": (_instance_of(Edits), "Edits(...)"),
    "Effect": (_instance_of(Effect), "an Effect, such as Effect.NONE"),
    "Elementwise": (_instance_of(Elementwise), "primitive(name), Elementwise(function)"),
    "Iterable": (_instance_of(Iterable), "a list"),
    "Structured": (_instance_of(Structured), "Structured(function)"),
    "XdslDialect": (_instance_of(XdslDialect), "an xdsl.ir.Dialect"),
    "bool": (_instance_of(int), "True or False"),
    "int": (_instance_of(int), "a number"),
    "range": (_instance_of(range), "a range such as at_least(1)"),
    "str": (_instance_of(str), "a string"),
}
"""For each type that a field may be annotated with, its test and its description."""


@cache
def _kinds_in(annotation: str) -> list[tuple[Any, str]]:
    while "[" in annotation:
        annotation = re.sub(r"\[[^][]*\]", "", annotation)
    return [_KINDS[name] for name in re.findall(r"\w+", annotation) if name != "None"]


def _check_fields(declared: OpModel | Dialect) -> None:
    for field in fields(declared):
        value = getattr(declared, field.name)
        if value is not field.default:
            kinds = _kinds_in(str(field.type))
            if not any(test(value) for test, _ in kinds):
                wanted = " or ".join(text for _, text in kinds)
                raise KildallError(
                    f"the `{field.name}` of '{declared.name}' must be {wanted}, not {value!r}"
                )


def _checked_ops(dialect: str, ops: Iterable[Any], kind: type) -> tuple[Any, ...]:
    found: dict[str, Any] = {}
    for op in ops:
        if not isinstance(op, kind):
            raise KildallError(f"expected {kind.__name__} objects, but got {op!r}")
        if isinstance(op, OpModel):
            _check_fields(op)
        elif isinstance(op, OpSpec):
            _check_spec(op)
        name: str = op.name  # pyright: ignore
        if dialect_of(name) != dialect:
            raise KildallError(f"the op '{name}' is not of the dialect '{dialect}'")
        if found.setdefault(name, op) is not op:
            raise KildallError(
                f"the op '{name}' has two {'models' if kind is OpModel else 'specs'}"
            )
    return tuple(found.values())


def _check_spec(spec: OpSpec) -> None:
    if spec.written or not isinstance(spec.effects, Effect | None):
        known = [field.name for field in fields(OpModel)]
        for key in spec.written.keys() - known:
            raise unknown_name(f"field of '{spec.name}' called", key, known)
        _check_fields(OpModel(spec.name, effects=spec.effects, **spec.written))
    for key in ("operands", "results", "regions", "successors"):
        if not isinstance(getattr(spec, key), str):
            raise KildallError(f"the `{key}` of '{spec.name}' must be a string of names")
    if callable(spec.effects):
        raise KildallError(f"only an OpModel may give a function as the `effects` of '{spec.name}'")
    named = names_in(f"{spec.operands} {spec.results}")
    for name in (x for names in spec.accesses.values() for x in names if x not in named):
        raise unknown_name(f"operand or result of '{spec.name}' called", name, named)
    if not _is_names(spec.defaults.values()):
        raise KildallError(f"the `defaults` of '{spec.name}' must be the text of attributes")
    for trait in spec.traits - TRAITS:
        raise unknown_name(f"trait of '{spec.name}' called", trait, TRAITS)


def _check_defaults(spec: OpSpec) -> None:
    for key, text in spec.defaults.items():
        try:
            parse_attribute(text)
        except KildallError as error:
            raise KildallError(
                f"the default of `{key}` in '{spec.name}': {error.message}"
            ) from None


def _checked(plugin: str, dialect: Any) -> Dialect:
    if not isinstance(dialect, Dialect):
        raise KildallError(f"expected Dialect objects, but got {dialect!r}")
    _check_fields(dialect)
    load = dialect.specs

    @cache
    def specs() -> Sequence[OpSpec]:
        with blaming(plugin):
            return _checked_ops(dialect.name, load() if load else (), OpSpec)

    ops = _checked_ops(dialect.name, dialect.ops, OpModel)
    return replace(dialect, ops=ops, specs=load and specs)


class Declaration(NamedTuple):
    plugin: str
    declared: Dialect | LazyDialect

    def load(self) -> Dialect:
        declared = self.declared
        with blaming(self.plugin):
            if not isinstance(declared, LazyDialect):
                return _checked(self.plugin, declared)
            dialect = _checked(self.plugin, declared.load())
            if dialect.name != declared.name or dialect.preferred or dialect.xdsl:
                needs = "one of that name, which is not `preferred` and has no `xdsl` classes"
                raise KildallError(f"the lazy dialect '{declared.name}' must load {needs}")
        return dialect


def _claims(dialect: Dialect) -> Iterator[tuple[str, str]]:
    """What no second plugin may also give."""
    specs = (dialect.specs or list)()
    for op in (*dialect.ops, *(spec for spec in specs if spec.written)):
        yield "model", op.name
    for op in (*specs, *(dialect.xdsl.operations if dialect.xdsl else ())):
        yield "definition", op.name
    for form in (dialect.syntax or list)():
        yield "custom form", form.name
    for key in settings_of(dialect):
        yield f"`{key}`", dialect.name


def _layers(declarations: Sequence[Declaration]) -> list[Dialect]:
    """The built-in one first, and then so that the order of the plugins does not matter."""
    loaded = [(each.plugin, each.load()) for each in declarations]
    others = [pair for pair in loaded if pair[0] != BUILTIN]
    for plugin, dialect in others:
        # Checked now, and not when a file first needs them.
        for spec in (dialect.specs or list)():
            with blaming(plugin):
                _check_defaults(spec)
    for (first, lower), (second, upper) in combinations(others, 2):
        with blaming(first):
            claimed = set(_claims(lower))
        with blaming(second):
            for kind, name in claimed.intersection(_claims(upper)):
                raise KildallError(f"plugin '{first}' also gives the {kind} of '{name}'")
    # A model lies above the spec or the class of its op, whichever plugin gives those.
    definitions = [replace(x, ops=_own(x, True), syntax=None) for _, x in others if len(others) > 1]
    models = [replace(x, ops=_own(x, False), specs=None, xdsl=None) for _, x in others]
    built_in = [dialect for plugin, dialect in loaded if plugin == BUILTIN]
    return built_in + ([*definitions, *models] if definitions else [x for _, x in others])


def _own(dialect: Dialect, wanted: bool) -> list[OpModel]:
    """The models of the ops that the same declaration also defines, or else the others."""
    defined = ops_claimed(replace(dialect, ops=()))
    return [op for op in dialect.ops if (op.name in defined) == wanted]


def layered(declarations: Iterable[Declaration]) -> Iterator[Layers]:
    by_name: dict[str, list[Declaration]] = {}
    for each in declarations:
        by_name.setdefault(each.declared.name, []).append(each)
    for name, alike in by_name.items():
        is_lazy = all(isinstance(each.declared, LazyDialect) for each in alike)
        yield Layers(name, partial(_layers, alike), is_lazy)
