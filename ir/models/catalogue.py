"""The dialects and their ops by name. Nothing of a dialect is loaded until it is asked for.

A dialect may be declared in layers, of which a later one wins, op by op.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ..adapter.nodes import dialect_of
from ..errors import KildallError, describe_exception
from .declarations import Dialect, LazyDialect, OpModel
from .memory import Effect
from .specs import OpSpec
from .versions import Shape
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from ..text import OpSyntax

_BY_OP = ("name", "ops", "specs", "syntax")


def settings_of(dialect: Dialect) -> dict[str, Any]:
    """What a declaration says of the whole dialect, as opposed to single ops."""
    given = ((x, getattr(dialect, x.name)) for x in fields(Dialect) if x.name not in _BY_OP)
    return {field.name: value for field, value in given if value != field.default}


def ops_claimed(dialect: Dialect) -> set[str]:
    """The ops of which a declaration gives a model, a spec or a class."""
    classes = dialect.xdsl.operations if dialect.xdsl else ()
    return {op.name for op in (*dialect.ops, *(dialect.specs or list)(), *classes)}


class Layers(NamedTuple):
    """All the declarations of one dialect, the lowest first."""

    name: str
    load: Callable[[], Sequence[Dialect]]
    is_lazy: bool

    @classmethod
    def of(cls, declared: Layers | Dialect | LazyDialect) -> Layers:
        if isinstance(declared, Dialect):
            return cls(declared.name, lambda: [declared], is_lazy=False)
        if isinstance(declared, LazyDialect):
            return cls(declared.name, lambda: [declared.load()], is_lazy=True)
        return declared


class Entry(NamedTuple):
    """All that the layers say of one op."""

    model: OpModel | None = None
    spec: OpSpec | None = None
    is_redefined: bool = False
    """A layer above that of the spec gives the model, and so says what shape the op has."""


class _Layer:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.models = {op.name: op for op in dialect.ops}
        self.classes = {op.name for op in dialect.xdsl.operations} if dialect.xdsl else ()

    @cached_property
    def specs(self) -> dict[str, OpSpec]:
        return {spec.name: spec for spec in (self.dialect.specs or list)()}

    @cached_property
    def forms(self) -> dict[str, OpSyntax]:
        try:
            return {form.name: form for form in (self.dialect.syntax or list)()}
        except Exception as error:
            name, fault = self.dialect.name, describe_exception(error)
            raise KildallError(f"the `syntax` of the dialect '{name}' failed: {fault}") from error

    def over(self, lower: Entry, name: str) -> Entry:
        model, spec = self.models.get(name), self.specs.get(name)
        if spec is not None:
            return Entry(spec.complete(model, spec.properties) if model else spec.model(), spec)
        if name in self.classes or (model and lower.spec is None):
            return Entry(model)
        if model is None or lower.spec is None:
            return lower
        if model.effects is None and not (model.computes or model.steers):
            # The model below may correct the spec. Of a call or the like, effects are not all.
            below = lower.spec.model() and lower.model
            is_plain = below and not (below.steers or below.regions)
            model = replace(model, effects=below.effects if below and is_plain else Effect.ANY)
        # Its author may not know of a property that is optional, such as `volatile`.
        return Entry(lower.spec.complete(model, sorted(lower.spec.required)), lower.spec, True)


def _vocabulary(layers: Sequence[_Layer]) -> Vocabulary:
    """The last one given. An op that a later layer defines anew may be another primitive."""
    *_, last = (index for index, layer in enumerate(layers) if layer.dialect.vocabulary)
    found = cast("Callable[[], Vocabulary]", layers[last].dialect.vocabulary)()
    taken = {name for layer in layers[last + 1 :] for name in ops_claimed(layer.dialect)}
    return found._replace(spellings=[x for x in found.spellings if x.name not in taken])


class Dialects(Mapping[str, Dialect]):
    """Each dialect's written models and settings, with its layers merged."""

    def __init__(self, declared: Iterable[Layers | Dialect | LazyDialect]) -> None:
        self._declared = {each.name: Layers.of(each) for each in declared}
        self._loaded: dict[str, tuple[Dialect, Sequence[_Layer]]] = {}
        self._entries: dict[str, Entry] = {}
        self.eager = [self[name] for name, each in self._declared.items() if not each.is_lazy]
        """Only these can be `preferred`, or have classes of their own."""

    def _load(self, name: str) -> tuple[Dialect, Sequence[_Layer]]:
        if name not in self._loaded:
            dialects = self._declared[name].load()
            layers = [*map(_Layer, dialects)]
            ops = {name: op for layer in layers for name, op in layer.models.items()}
            settings = {key: value for x in dialects for key, value in settings_of(x).items()}
            if settings.get("vocabulary"):
                settings["vocabulary"] = partial(_vocabulary, layers)
            merged = replace(dialects[0], ops=tuple(ops.values()), **settings)
            self._loaded.setdefault(name, (merged, layers))
        return self._loaded[name]

    def _layers(self, name: str) -> Sequence[_Layer]:
        return self._load(name)[1] if name in self._declared else ()

    def entry(self, name: str) -> Entry:
        """What is known of the op called `name`."""
        if name not in self._entries:
            entry = Entry()
            for layer in self._layers(dialect_of(name)):
                entry = layer.over(entry, name)
            self._entries.setdefault(name, entry)
        return self._entries[name]

    def op_names(self, dialect: str) -> Iterable[str]:
        layers = self._layers(dialect)
        return dict.fromkeys(name for layer in layers for name in (*layer.models, *layer.specs))

    def form(self, name: str) -> OpSyntax | None:
        """The custom form of the op called `name`. A written one comes before a generated one."""
        spec = self.entry(name).spec
        for layer in reversed(self._layers(dialect_of(name))):
            if form := layer.forms.get(name):
                return form.with_spec(spec) if spec else form
            if spec and layer.specs.get(name) is spec:
                return spec.syntax().with_spec(spec)
            if name in layer.classes:
                break
        return None

    def shape(self, name: str) -> Shape | None:
        """What the op called `name` is like in the version that its spec describes."""
        model, spec, is_redefined = self.entry(name)
        if spec is None or is_redefined:
            return None
        return Shape(spec, model, is_settled=self[dialect_of(name)].is_settled)

    def overridden(self, dialect: str) -> set[str]:
        """The ops of which a layer above the lowest speaks."""
        return {name for x in self._layers(dialect)[1:] for name in ops_claimed(x.dialect)}

    def has_written_forms(self, dialect: str) -> bool:
        return any(layer.dialect.syntax for layer in self._layers(dialect))

    def __getitem__(self, name: str) -> Dialect:
        return self._load(name)[0]

    def get(self, name: str, default: Any = None) -> Any:
        return self._load(name)[0] if name in self._declared else default

    def __contains__(self, name: object) -> bool:
        return name in self._declared

    def __iter__(self) -> Iterator[str]:
        return iter(self._declared)

    def __len__(self) -> int:
        return len(self._declared)


class OpModels(Mapping[str, OpModel]):
    def __init__(self, dialects: Dialects) -> None:
        self._dialects = dialects
        self._models: dict[str, OpModel | None] = {}

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self._models[name] or default
        except KeyError:
            return self._models.setdefault(name, self._dialects.entry(name).model) or default

    def __getitem__(self, name: str) -> OpModel:
        if (model := self.get(name)) is None:
            raise KeyError(name)
        return model

    def __iter__(self) -> Iterator[str]:
        return filter(
            self.get, (x for name in self._dialects for x in self._dialects.op_names(name))
        )

    def __len__(self) -> int:
        return sum(1 for _ in self)
