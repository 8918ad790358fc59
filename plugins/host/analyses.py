"""An analysis as a plugin declares it, and the others of its class that options make."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, NoReturn

from ...dataflow import Analysis, AnalysisManager, Lattice
from ...ir.errors import KildallError
from ...lattices import Flat
from .discovery import blaming
from .options import Options


class _Unmade(Analysis[Any]):
    """Holds the name of a class that cannot be made without its options."""

    lattice = Flat()

    def __init__(self, name: str, options: Options) -> None:
        self.name, self._options = name, options

    def solve(self, manager: AnalysisManager) -> NoReturn:
        self._options.read("")
        raise AssertionError("an option is required")


class DeclaredAnalysis:
    def __init__(self, plugin: str, item: Any) -> None:
        self._plugin, self._item = plugin, item
        self.kind: type = item if isinstance(item, type) else type(item)
        self.name: str = getattr(item, "name", self.kind.__name__)
        self._made: dict[str, Analysis[Any]] = {}
        if item is not self.kind:
            self.plain = _checked(item)
        elif hasattr(item, "name") and any(x.is_required for x in self.options.by_key.values()):
            self.plain = _Unmade(self.name, self.options)
        else:
            self.plain = _checked(item())
        self.name = self.plain.name

    @cached_property
    def _arguments(self) -> inspect.BoundArguments:
        """Those with which the plugin made its own object. They stand where no option is given."""
        positional, named = getattr(self._item, "made_with", None) or ((), {})
        return inspect.signature(partial(self.kind.__init__, None)).bind_partial(
            *positional, **named
        )

    @cached_property
    def options(self) -> Options:
        given = self._arguments.arguments
        return Options(f"analysis '{self.name}'", self.kind.__init__, given, keyword_only=False)

    def with_options(self, text: str) -> Analysis[Any]:
        """The same values give the same object, since results are kept by object."""
        if not text.strip() and not isinstance(self.plain, _Unmade):
            return self.plain
        values = self.options.read(text)
        key = repr(sorted(values.items()))
        if key not in self._made:
            bound = self._arguments.signature.bind_partial()
            bound.arguments.update(self._arguments.arguments, **values)
            with blaming(self._plugin):
                self._made.setdefault(key, _checked(self.kind(*bound.args, **bound.kwargs)))
        return self._made[key]


def _checked(analysis: Any) -> Analysis[Any]:
    if not isinstance(analysis, Analysis):
        raise KildallError(f"expected Analysis objects, but got {analysis!r}")
    if not isinstance(getattr(analysis, "name", None), str):
        raise KildallError(f"the analysis {type(analysis).__name__} has no `name`")
    if not isinstance(getattr(analysis, "lattice", None), Lattice):
        needs = "a `lattice` that is an instance of a Lattice, such as Flat()"
        raise KildallError(f"the analysis '{analysis.name}' needs {needs}")
    if isinstance(analysis.requires, str) or not isinstance(analysis.requires, Iterable):
        needs = "a tuple, such as `requires = (Aliasing,)` with its comma"
        raise KildallError(f"the `requires` of the analysis '{analysis.name}' must be {needs}")
    return analysis
