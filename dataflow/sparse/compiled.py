"""The lattice of an analysis that is written in the algebra, compiled one sort at a time."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from ...ir.algebra import Sort, Term, compile_terms, variable
from ..fixpoint.lattice import TOP, Lattice

if TYPE_CHECKING:
    from .algebraic import AlgebraicForward

_Function = Callable[..., Any]

remember = lru_cache(maxsize=1024)
"""Programs apply one function to the same facts again and again."""


class Domain:
    """The facts of one analysis about one sort, as terms and as bit patterns."""

    def __init__(self, analysis: AlgebraicForward[Any], sort: Sort) -> None:
        self._analysis, self._sort = analysis, sort
        self._model = analysis.everything(sort)
        if getattr(self._model, "_fields", ("",))[-1] != "sort":
            raise TypeError("a fact must be a NamedTuple whose last field is `sort: Any = None`")
        self.everything = self._evaluated(self._model)
        nothing = analysis.nothing(sort)
        self.nothing = nothing and self._evaluated(nothing)

    def _evaluated(self, fact: Any) -> Any:
        return self.fact([term.bits for term in self.terms(fact)])

    def fact(self, fields: Sequence[Any]) -> Any:
        return tuple.__new__(type(self._model), (*fields, self._sort))

    def terms(self, fact: Any) -> list[Term]:
        """The fields of a fact as terms, whether they are terms or numbers."""
        if fact is TOP:
            return list(self._model[:-1])
        if not isinstance(fact, type(self._model)):
            raise TypeError(f"expected a {type(self._model).__name__}, not {fact!r}")
        return [model.like(x) for model, x in zip(self._model[:-1], fact[:-1], strict=True)]

    def variables(self, name: Hashable) -> Any:
        """A fact that stands for all."""
        fields = zip(self._model._fields, self._model[:-1], strict=False)
        return self.fact([variable((name, field), model.sort) for field, model in fields])

    def _on_bits(self, function: _Function, count: int) -> _Function:
        facts = [self.variables(index) for index in range(count)]
        return compile_terms([x for fact in facts for x in fact[:-1]], function(*facts))

    @cached_property
    def tighten(self) -> _Function:
        compute = self._on_bits(lambda fact: self.terms(self._analysis.tighten(fact)), 1)
        return remember(lambda fact: self.fact(compute(*fact[:-1])))

    @cached_property
    def join(self) -> _Function:
        compute = self._on_bits(lambda a, b: self.terms(self._analysis.join(a, b)), 2)
        return lambda a, b: self.fact(compute(*a[:-1], *b[:-1]))

    @cached_property
    def as_constant(self) -> _Function:
        if not self._analysis.overrides("only_value"):
            return lambda fact: None
        compute = self._on_bits(self._analysis.only_value, 1)

        def as_constant(fact: Any) -> int | None:
            is_known, bits = compute(*fact[:-1])
            return bits if is_known else None

        return remember(as_constant)

    @cached_property
    def contains(self) -> _Function:
        fact, x = self.variables(0), variable("x", self._sort)
        return compile_terms([*fact[:-1], x], [self._analysis.contains(fact, x)])


class CompiledLattice(Lattice[Any]):
    top = TOP

    def __init__(self, analysis: AlgebraicForward[Any]) -> None:
        self._analysis = analysis

    def join(self, a: Any, b: Any) -> Any:
        if a is TOP or b is TOP or a.sort is not b.sort:
            return TOP
        return a if a == b else self._analysis.domain(a.sort).join(a, b)

    def widen(self, old: Any, new: Any) -> Any:
        widened = new if new is TOP else self._analysis.widen(old, new)
        if widened is new:
            return new
        domain = self._analysis.domain(new.sort)
        return self.join(new, domain.tighten(domain.fact(widened[:-1])))

    def show(self, fact: Any) -> str:
        if fact is TOP or fact == self._analysis.domain(fact.sort).everything:
            return "?"
        is_poison = fact == self._analysis.domain(fact.sort).nothing
        return "poison" if is_poison else self._analysis.describe(fact)
