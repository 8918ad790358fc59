"""A weak topological order: numbered steps, in which each cycle lies in one run of them.

Such a run is a *component*, and components nest. After Bourdoncle, "Efficient chaotic iteration
strategies with widenings" (1993).
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple


class Component(NamedTuple):
    first: int
    last: int


class WeakOrder:
    def __init__(self, count: int, back_edges: Iterable[tuple[int, int]]) -> None:
        """Each of `back_edges` is a step, and one no earlier that leads to it."""
        lasts: dict[int, int] = {}
        for head, source in back_edges:
            lasts[head] = max(source, lasts.get(head, source))
        self._whole = Component(0, count - 1)
        self._heads = sorted(lasts)
        self._by_head: dict[int, Component] = {}
        self._outer: dict[Component, Component] = {}
        unclaimed: list[Component] = []
        for head in reversed(self._heads):
            last, inner = lasts[head], list[Component]()
            while unclaimed and unclaimed[-1].first <= last:
                inner.append(unclaimed.pop())
                last = max(last, inner[-1].last)
            unclaimed.append(component := self._by_head.setdefault(head, Component(head, last)))
            self._outer.update(dict.fromkeys(inner, component))
        self._tops = unclaimed[::-1]
        self._top_heads = [component.first for component in self._tops]

    def innermost(self, first: int, last: int) -> Component:
        """The smallest component that holds two steps, or else all the steps."""
        position = bisect_right(self._heads, first)
        found = self._by_head[self._heads[position - 1]] if position else None
        while found is not None and found.last < last:
            found = self._outer.get(found)
        return found or self._whole

    def outermost(self, step: int) -> Component | None:
        position = bisect_right(self._top_heads, step)
        found = self._tops[position - 1] if position else None
        return found if found and step <= found.last else None

    @property
    def is_nested(self) -> bool:
        return bool(self._outer)
