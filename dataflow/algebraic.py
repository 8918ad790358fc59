"""Sparse forward analyses of integers whose transfer functions are written in the algebra.

Each function is traced once for each sort and set of flags, on facts made of variables. The terms
that it builds are compiled to Python to run, and given to Z3 to prove, so what runs is what is
proved.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache, wraps
from typing import Any

from ..ir.algebra import TRUE, Sort, Term, compile_terms, constant, variable
from ..ir.semantics import PRIMITIVES
from .analysis import EVERY_OP, Site
from .forward import SparseForward
from .lattice import TOP, Fact, Lattice
from .terms import primitive_formula
from .transfers import one_each

_Function = Callable[..., Any]
_remember = lru_cache(maxsize=1024)
"""Programs apply one function to the same facts again and again."""


class AlgebraicForward(SparseForward[Fact]):
    """A fact is a `NamedTuple` of bit patterns, whose last field is `sort: Any = None`.

    Define `everything`, `join`, `contains` and transfer functions. These, and the optional
    `assume`, `counter`, `nothing`, `tighten` and `only_value`, see facts whose fields are terms,
    and leave `sort` to be filled in. The fact for a value that is not an integer is `TOP`.
    """

    def everything(self, sort: Sort) -> Fact:
        """The fact that allows every value. Its terms give each field its sort."""
        raise NotImplementedError

    def nothing(self, sort: Sort) -> Fact | None:
        """The fact that allows no value, if there is one: only poison has it."""
        return None

    def join(self, a: Fact, b: Fact) -> Fact:
        raise NotImplementedError

    def tighten(self, fact: Fact) -> Fact:
        """The best form of a fact. It is applied to every result, and proved only once."""
        return fact

    def only_value(self, fact: Fact) -> tuple[Term, Term]:
        """Whether `fact` allows just one value, and that value. With this, facts decide
        branches, and a primitive whose operands are all known is simply computed."""
        raise NotImplementedError

    def widen(self, old: Fact, new: Fact) -> Fact:
        """As `Lattice.widen`, on bit patterns. It needs no proof: `new` is joined to its answer."""
        return new

    def describe(self, fact: Fact) -> str:
        """A fact of bit patterns as text."""
        return str(tuple(fact)[:-1])  # pyright: ignore[reportArgumentType]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, adapt in _ADAPTERS.items():
            if name in vars(cls):
                setattr(cls, name, wraps(vars(cls)[name])(adapt(vars(cls)[name])))

    @cached_property
    def lattice(self) -> Lattice[Any]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return _CompiledLattice(self)

    @cached_property
    def domain(self) -> Callable[[Sort], Domain]:
        """The facts about integers of one sort."""
        return lru_cache(maxsize=None)(lambda sort: Domain(self, sort))

    @cached_property
    def _compiled(self) -> dict[Hashable, _Function]:
        return {}

    @property
    def reads_sites(self) -> bool:
        return EVERY_OP in self.transfers

    def overrides(self, method: str) -> bool:
        return super().overrides("only_value" if method == "as_constant" else method)

    def unknown(self, sort: Sort | None) -> Any:
        return TOP if sort is None or sort.is_float else self.domain(sort).everything

    def as_constant(self, fact: Any) -> int | None:
        return None if fact is TOP else self.domain(fact.sort).as_constant(fact)

    def traced(self, key: str, site: Site) -> _Function | None:
        """The transfer function for `key` as it is written, on facts made of terms."""
        return super().bind(key, site)

    def bind(self, key: str, site: Site) -> _Function | None:
        if key not in self.transfers:
            return None
        if key != "constant" and key not in PRIMITIVES:
            return self._bind_op(key, site)
        signature = (key, site.sort, site.flags, *site.operand_sorts)
        if signature not in self._compiled:
            if site.sort is None or any(x.is_float for x in (site.sort, *site.operand_sorts)):
                return None
            self._compiled[signature] = _remember(self._bind_primitive(key, site, site.sort))
        return self._compiled[signature]

    def _bind_primitive(self, key: str, site: Site, sort: Sort) -> _Function:
        method = self.traced(key, site)
        assert method is not None
        if key == "constant":
            domain, bits = self.domain(sort), variable("bits", sort)
            compute = compile_terms([bits], domain.terms(method(bits)))
            return lambda bits: domain.tighten(domain.fact(compute(bits)))
        formula = primitive_formula(key, tuple(site.operand_sorts), sort, site.flags)
        sorts = [output.sort for output in formula.outputs]
        general = self._compile(method, site.operand_sorts, sorts, is_strict=key != "select")
        if key == "select" or not self.overrides("only_value") or "constant" not in self.transfers:
            return general
        exactly: list[Any] = [self.bind("constant", site.narrowed((), each)) for each in sorts]
        nothings = [self.domain(each).nothing for each in sorts]

        def transfer(*facts: Any) -> Any:
            values = list(map(self.as_constant, facts))
            if None in values:
                return general(*facts)
            results = formula.fold(*values)
            if results is None or None in results:
                return general(*facts) if None in nothings else _unwrapped(nothings)
            return _unwrapped([fact(bits) for fact, bits in zip(exactly, results, strict=True)])

        return transfer

    def _bind_op(self, key: str, site: Site) -> _Function | None:
        if site.sort is not None:  # One step of a meaning, for a transfer function of every op.
            operands, results = list(site.operand_sorts), [site.sort]
        else:
            op, layout = site.op, site.models.layout
            operands, results = (
                [x.sort if (x := layout(value._type)) and not x.members else None for value in each]
                for each in (op._operands, op.results)
            )
        sorts = [sort for sort in (*operands, *results) if sort and not sort.is_float]
        method = self.traced(key, site)
        if method is None or len(sorts) < len(operands) + len(results):
            return None
        count = len(operands)
        if self.transfers[key][1]:  # It may read the op, so no other op can share its trace.
            return self._compile(method, sorts[:count], sorts[count:])
        return self._shared((key, count, *sorts), method, sorts[:count], sorts[count:])

    def _shared(
        self, key: Hashable, method: _Function, operands: Sequence[Sort], results: Sequence[Sort]
    ) -> _Function:
        if key not in self._compiled:
            self._compiled[key] = _remember(self._compile(method, operands, results))
        return self._compiled[key]

    def _compile(
        self,
        method: _Function,
        operand_sorts: Sequence[Sort],
        result_sorts: Sequence[Sort],
        *,
        is_strict: bool = False,
    ) -> _Function:
        """`method` on bit patterns. If `is_strict`, a poison operand gives poison."""
        operands = list(map(self.domain, operand_sorts))
        results = list(map(self.domain, result_sorts))
        inputs = [domain.variables(index) for index, domain in enumerate(operands)]
        traced = zip(results, one_each(method(*inputs), len(results)), strict=True)
        compute = compile_terms(
            [term for fact in inputs for term in fact[:-1]],
            [term for domain, fact in traced for term in domain.terms(fact)],
        )

        def run(*facts: Any) -> Any:
            fields: list[int] = []
            for domain, fact in zip(operands, facts, strict=True):
                if is_strict and fact == domain.nothing:
                    return _unwrapped([each.nothing for each in results])
                fields += (domain.everything if fact is TOP else fact)[:-1]
            bits = compute(*fields)
            size = len(bits) // len(results)
            return _unwrapped(
                [
                    domain.tighten(domain.fact(bits[index * size : (index + 1) * size]))
                    for index, domain in enumerate(results)
                ]
            )

        return run


def _unwrapped(facts: list[Any]) -> Any:
    return facts[0] if len(facts) == 1 else facts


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
        return _remember(lambda fact: self.fact(compute(*fact[:-1])))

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

        return _remember(as_constant)

    @cached_property
    def contains(self) -> _Function:
        fact, x = self.variables(0), variable("x", self._sort)
        return compile_terms([*fact[:-1], x], [self._analysis.contains(fact, x)])


class _CompiledLattice(Lattice[Any]):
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


# The engine and tests call these three with bit patterns, and the prover with terms.


def _is_traced(fact: Any) -> bool:
    return fact is not TOP and isinstance(fact[0], Term)


def _adapt_contains(method: _Function) -> _Function:
    def contains(self: AlgebraicForward[Any], fact: Any, x: Term) -> Term:
        if fact is TOP:
            return TRUE
        domain = self.domain(x.sort)
        if x.bits is None or _is_traced(fact):
            return method(self, domain.fact(domain.terms(fact)), x)
        return constant(domain.contains(*fact[:-1], x.bits)[0], TRUE.sort)

    return contains


def _adapt_assume(method: _Function) -> _Function:
    def assume(self: AlgebraicForward[Any], predicate: str, x: Any, y: Any, *, site: Site) -> Any:
        if _is_traced(x):
            return method(self, predicate, x, y, site=site)
        sorts = site.operand_sorts
        fact = self._shared(
            ("assume", predicate, site.sort),
            lambda x, y: method(self, predicate, x, y, site=site),
            sorts,
            sorts[:1],
        )(x, y)
        return None if fact == self.domain(sorts[0]).nothing else fact

    return assume


def _adapt_counter(method: _Function) -> _Function:
    def counter(self: AlgebraicForward[Any], *bounds: Any, site: Site) -> Any:
        if _is_traced(bounds[0]):
            return method(self, *bounds, site=site)
        sorts = site.operand_sorts
        key = ("counter", site.flags, site.sort)
        return self._shared(key, lambda *x: method(self, *x, site=site), sorts, sorts[:1])(*bounds)

    return counter


_ADAPTERS = {"contains": _adapt_contains, "assume": _adapt_assume, "counter": _adapt_counter}
