"""Ready-made lattices, and ways of building larger ones."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import chain, combinations, islice, product
from typing import Any, Literal

from xdsl.ir import Attribute, Operation, SSAValue

from ...dataflow.fixpoint.lattice import TOP, Lattice, absorbing
from ...ir.attributes import attribute_text
from ...ir.text import op_label, source_name
from .frozen_map import FrozenMap

_MAX_SAMPLES = 32
_Entries = FrozenMap[Any, Any]


def show_item(item: object) -> str:
    """A member of a fact, as its user would write it."""
    if isinstance(item, SSAValue):
        return source_name(item) or f"%{item.name_hint or '?'}"
    if isinstance(item, Operation):
        return op_label(item)
    return attribute_text(item) if isinstance(item, Attribute) else str(item)


def _in_order(texts: Iterable[str]) -> str:
    return "{" + ", ".join(sorted(texts, key=lambda text: (len(text), text))) + "}"


def show_set(items: Iterable[object]) -> str:
    return _in_order(map(show_item, items))


class Flat(Lattice[Any]):
    """One value, or `TOP`. Python calls 0.0 equal to -0.0 and 1 to True; this lattice does not."""

    top = TOP

    def join(self, a: Any, b: Any) -> Any:
        if a is b:
            return a
        same = a.hex() == b.hex() if type(a) is type(b) is float else type(a) is type(b) and a == b
        return a if same else TOP

    def show(self, fact: Any) -> str:
        return show_item(fact)


class Powerset(Lattice[frozenset[Any]]):
    """Frozen sets under union. The top is `universe`; without one it is `TOP`.

    A join with more than `limit` members gives the top, which keeps time and memory linear.
    """

    bottom = frozenset()
    fact_type = frozenset

    def __init__(
        self, universe: Iterable[Hashable] | None = None, *, limit: int | None = None
    ) -> None:
        self.top = None if universe is None else frozenset(universe)
        self.limit = limit

    def join(self, a: frozenset[Any], b: frozenset[Any]) -> frozenset[Any]:
        try:
            both = a if a >= b else b if b >= a else a | b
        except TypeError:
            given = b if isinstance(a, frozenset) else a
            raise TypeError(
                f"it gave {given!r:.60}, but a fact of Powerset is a frozenset"
            ) from None
        return both if self.limit is None or len(both) <= self.limit else self.top or TOP

    def samples(self) -> Iterable[frozenset[Any]]:
        members = sorted(self.top or (), key=show_item)
        subsets = (combinations(members, size) for size in range(1, len(members) + 1))
        return map(frozenset, islice(chain.from_iterable(subsets), _MAX_SAMPLES))

    def show(self, fact: frozenset[Any]) -> str:
        return show_set(fact)


class Map(Lattice[_Entries]):
    """A `FrozenMap` from any keys to facts of `values`, joined key by key.

    A `missing` key means "bottom", nothing yet, or "top", anything. With the second, a join keeps
    only what both sides know, and the empty map is the top.
    """

    fact_type = FrozenMap

    def __init__(self, values: Lattice[Any], *, missing: Literal["bottom", "top"]) -> None:
        if missing not in ("bottom", "top"):
            raise ValueError('`missing` is "bottom" or "top"')
        self.values = values
        self._is_union = missing == "bottom"
        self.top, self.bottom = (None, FrozenMap()) if self._is_union else (FrozenMap(), None)

    def _merge(self, a: _Entries, b: _Entries, method: Callable[[Any, Any], Any]) -> _Entries:
        combine, top = absorbing(method), self.values.top
        if self._is_union:
            return a.merge(b, combine, union=True)
        return a.merge(
            b, lambda x, y: None if (z := combine(x, y)) is TOP or z == top else z, union=False
        )

    def join(self, a: _Entries, b: _Entries) -> _Entries:
        return self._merge(a, b, self.values.join)

    def widen(self, old: _Entries, new: _Entries) -> _Entries:
        return self._merge(old, new, self.values.widen)

    def show(self, fact: _Entries) -> str:
        return _in_order(f"{show_item(key)}: {_show(self.values, fact[key])}" for key in fact)

    def excerpt(self, fact: _Entries, known: _Entries | None, limit: int) -> _Entries | None:
        entries = dict(islice(fact.items_not_in(known or FrozenMap()), limit + 1))
        return None if len(entries) > limit else FrozenMap(entries) if known else fact


class Product(Lattice[tuple[Any, ...]]):
    """Tuples with one fact of each part, joined position by position."""

    fact_type = tuple

    def __init__(self, *parts: Lattice[Any]) -> None:
        self.parts = parts
        self.top = tuple(TOP if part.top is None else part.top for part in parts)
        bottom = tuple(part.bottom for part in parts)
        self.bottom = None if None in bottom else bottom
        self._joins = [absorbing(part.join) for part in parts]
        self._widenings = [absorbing(part.widen) for part in parts]

    def join(self, a: tuple[Any, ...], b: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(join(x, y) for join, x, y in zip(self._joins, a, b, strict=True))

    def widen(self, old: tuple[Any, ...], new: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(widen(x, y) for widen, x, y in zip(self._widenings, old, new, strict=True))

    def samples(self) -> Iterable[tuple[Any, ...]]:
        return islice(product(*(part.samples() for part in self.parts)), _MAX_SAMPLES)

    def show(self, fact: tuple[Any, ...]) -> str:
        return f"({', '.join(map(_show, self.parts, fact))})"


class PerDimension(Lattice[tuple[Any, ...]]):
    """Tuples with a fact of `each` for each dimension. Those of different ranks join to `TOP`."""

    fact_type = tuple

    def __init__(self, each: Lattice[Any]) -> None:
        self.each = each
        self._join, self._widen = absorbing(each.join), absorbing(each.widen)

    def join(self, a: tuple[Any, ...], b: tuple[Any, ...]) -> tuple[Any, ...]:
        is_alike = a is not TOP and b is not TOP and len(a) == len(b)
        return tuple(map(self._join, a, b)) if is_alike else TOP

    def widen(self, old: tuple[Any, ...], new: tuple[Any, ...]) -> tuple[Any, ...]:
        return new if new is TOP else tuple(map(self._widen, old, new))

    def show(self, fact: tuple[Any, ...]) -> str:
        return f"[{', '.join(_show(self.each, each) for each in fact)}]"


def _show(lattice: Lattice[Any], fact: Any) -> str:
    return str(TOP) if fact is TOP else lattice.show(fact)
