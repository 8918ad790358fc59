"""The dialects and their ops' models by name. A lazy dialect is loaded when it is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..adapter.nodes import dialect_of
from .declarations import Dialect, LazyDialect, OpModel


class Dialects(Mapping[str, Dialect]):
    def __init__(self, declared: Iterable[Dialect | LazyDialect]) -> None:
        self.declared = {each.name: each for each in declared}
        self.eager = [each for each in self.declared.values() if isinstance(each, Dialect)]
        """Only these can be `preferred`, or have classes of their own."""
        self._loaded = {each.name: each for each in self.eager}

    def __getitem__(self, name: str) -> Dialect:
        if name not in self._loaded:
            lazy = self.declared[name]
            assert isinstance(lazy, LazyDialect)
            self._loaded.setdefault(name, lazy.load())
        return self._loaded[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self.declared else default

    def __contains__(self, name: object) -> bool:
        return name in self.declared

    def __iter__(self) -> Iterator[str]:
        return iter(self.declared)

    def __len__(self) -> int:
        return len(self.declared)


class OpModels(Mapping[str, OpModel]):
    def __init__(self, dialects: Dialects) -> None:
        self._dialects = dialects
        self._indexed: set[str] = set()
        self._models: dict[str, OpModel] = {}

    def get(self, name: str, default: Any = None) -> Any:
        if name not in self._models and (dialect := dialect_of(name)) not in self._indexed:
            if dialect in self._dialects:
                self._models.update((op.name, op) for op in self._dialects[dialect].ops)
            self._indexed.add(dialect)
        return self._models.get(name, default)

    def __getitem__(self, name: str) -> OpModel:
        return self.get(name) or self._models[name]

    def __iter__(self) -> Iterator[str]:
        return (op.name for dialect in self._dialects.values() for op in dialect.ops)

    def __len__(self) -> int:
        return sum(1 for _ in self)
