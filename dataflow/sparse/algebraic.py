"""Sparse forward analyses of integers whose transfer functions are written in the algebra.

Each function is traced once for each sort and set of flags, on facts made of variables. The terms
that it builds are compiled to Python to run, and given to Z3 to prove, so what runs is what is
proved.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache, partial, wraps
from typing import Any, NoReturn

from ...ir.adapter.nodes import operands_of
from ...ir.algebra import TRUE, Sort, Term, compile_terms, constant, variable
from ...ir.semantics import PRIMITIVES, primitive_formula
from ..analysis import EVERY_OP, Analysis
from ..fixpoint.lattice import TOP, Fact, Lattice
from ..site import Site
from .analyses import SparseForward
from .compiled import CompiledLattice, Domain, remember
from .terms import NOWHERE
from .transfers import one_each

_Function = Callable[..., Any]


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
            owner = next(base for base in cls.__mro__ if name in vars(base))
            if owner is cls or not issubclass(owner, Analysis):  # It may come from a mixin.
                setattr(cls, name, wraps(vars(owner)[name])(adapt(vars(owner)[name])))

    @cached_property
    def lattice(self) -> Lattice[Any]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return CompiledLattice(self)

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

    @property
    def may_see_ir(self) -> bool:
        """A primitive is traced apart from any op, so only another function can see the IR."""
        keys = self.transfers.keys() - {*PRIMITIVES, "constant"}
        sees_ops = any(self.transfers[key][1] for key in keys)
        return sees_ops or self.overrides("entry") or self.overrides("refine")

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
            self._compiled[signature] = remember(self._bind_primitive(key, site, site.sort))
        return self._compiled[signature]

    def _bind_primitive(self, key: str, site: Site, sort: Sort) -> _Function:
        method = self.traced(key, _signature_of(site))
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
                [x.sort if (x := layout(value.type)) and not x.members else None for value in each]
                for each in (operands_of(op), op.results)
            )
        sorts = [sort for sort in (*operands, *results) if sort and not sort.is_float]
        method = self.traced(key, site if site.sort else _TracedSite(site))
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
            self._compiled[key] = remember(self._compile(method, operands, results))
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


def _signature_of(site: Site) -> Site:
    """One trace serves many ops, so it must not see any one of them."""
    assert site.sort is not None
    return NOWHERE.narrowed(site.operand_sorts, site.sort, site.flags)


class _TracedSite(Site):
    def __init__(self, site: Site) -> None:
        super().__init__(site._run, site.node)

    def fact(self, analysis: Any, value: Any) -> NoReturn:
        raise TypeError("a function in the algebra is traced once, so it cannot follow a fact")


def _unwrapped(facts: list[Any]) -> Any:
    return facts[0] if len(facts) == 1 else facts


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
            lambda x, y: method(self, predicate, x, y, site=_signature_of(site)),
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
        traced = partial(method, self, site=_signature_of(site))
        return self._shared(key, traced, sorts, sorts[:1])(*bounds)

    return counter


_ADAPTERS = {"contains": _adapt_contains, "assume": _adapt_assume, "counter": _adapt_counter}
